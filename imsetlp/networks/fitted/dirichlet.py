"""What is believed about a discrete variable: a Dirichlet for each state of its parents."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from imsetlp.networks.fitted.cases import Cases
from imsetlp.networks.fixed.drawing import Columns, configurations, draw_states
from imsetlp.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class DirichletTable:
    """`alpha` holds α_ijk + d_ijk, with the axes `(*parents, child)`."""

    child: str
    parents: tuple[str, ...]
    alpha: Floats

    @cached_property
    def probabilities(self) -> Floats:
        """The posterior mean, which is also the predictive distribution of one more row."""
        return np.asarray(self.alpha / self.alpha.sum(axis=-1, keepdims=True))

    def updated(self, cases: Cases) -> Self:
        return replace(self, alpha=self.alpha + self._counts(cases))

    def log_probability(self, columns: Columns) -> Floats:
        return np.log(self.probabilities.take(self._cells(columns)))

    def joint_log_probability(self, cases: Cases) -> float:
        counts = self._counts(cases)
        return _log_rising(self.alpha, counts) - _log_rising(self.alpha.sum(-1), counts.sum(-1))

    def draw(self, columns: Columns, rows: int, random: np.random.Generator) -> NDArray[Any]:
        return draw_states(self.probabilities, self.parents, columns, rows, random)

    def summary(self, tails: tuple[float, float]) -> dict[str, Floats]:
        """Each probability's mean and two quantiles. Alone, it has a beta distribution."""
        from scipy.special import betaincinv

        rest = self.alpha.sum(axis=-1, keepdims=True) - self.alpha
        lower, upper = (np.where(rest > 0, betaincinv(self.alpha, rest, tail), 1) for tail in tails)
        mean = self.probabilities
        return {"probability": mean, "lower": lower, "upper": upper, "alpha": self.alpha}

    def _cells(self, columns: Columns) -> Ints:
        return configurations(columns, (*self.parents, self.child), self.alpha.shape)

    def _counts(self, cases: Cases) -> NDArray[Any]:
        counts = np.bincount(self._cells(cases.columns), cases.weights, self.alpha.size)
        return counts.reshape(self.alpha.shape)


def _log_rising(alpha: Floats, counts: NDArray[Any]) -> float:
    """Σ lnΓ(α + d) − lnΓ(α)."""
    from scipy.special import gammaln

    occupied = counts > 0
    return float((gammaln(alpha[occupied] + counts[occupied]) - gammaln(alpha[occupied])).sum())
