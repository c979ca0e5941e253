"""What is believed about a category: a Dirichlet for each configuration of its parents."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imsetlp.networks.inference.component import shares_of
from imsetlp.networks.inference.drawing import Columns, configurations, draw_states
from imsetlp.networks.inference.elimination import check_cells
from imsetlp.networks.inference.parameters import LEAST_PROBABILITY, Probabilities
from imsetlp.networks.inference.rows import Rows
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

    def updated(self, rows: Rows) -> Self:
        return replace(self, alpha=self.alpha + self._counts(rows))

    def log_probability(self, columns: Columns) -> Floats:
        return np.log(self.probabilities.take(self._cells(columns)))

    def joint_log_probability(self, rows: Rows) -> float:
        counts = self._counts(rows)
        return _log_rising(self.alpha, counts) - _log_rising(self.alpha.sum(-1), counts.sum(-1))

    def draw(self, columns: Columns, count: int, random: np.random.Generator) -> NDArray[Any]:
        return draw_states(self.probabilities, self.parents, columns, count, random)

    @property
    def size(self) -> int:
        return self.alpha.size

    def drawn(self, count: int, random: np.random.Generator | None) -> Probabilities:
        """So many tables from the posterior or, with no `random`, the mean one."""
        if not random:
            return Probabilities(self.child, self.parents, self.probabilities[None])
        # With a small α a gamma draw rounds to 0. So take Γ(α + 1) · U^(1/α), in logarithms.
        shape = count, *self.alpha.shape
        logs = np.log(random.gamma(self.alpha + 1, size=shape))
        logs -= random.exponential(size=shape) / self.alpha
        return Probabilities(self.child, self.parents, shares_of(logs).clip(LEAST_PROBABILITY))

    def summary(self, tails: tuple[float, float]) -> dict[str, Floats]:
        return _beta_summary(self.alpha, self.alpha.sum(axis=-1, keepdims=True), tails)

    def _cells(self, columns: Columns) -> Ints:
        return configurations(columns, (*self.parents, self.child), self.alpha.shape)

    def _counts(self, rows: Rows) -> NDArray[Any]:
        counts = np.bincount(self._cells(rows.columns), rows.weights, self.alpha.size)
        return counts.reshape(self.alpha.shape)


@dataclass(frozen=True, eq=False)
class SparseTable:
    """A Dirichlet table that is too large to hold, with the same `prior` α in every cell.

    `cells` lists those that have rows, in rising order, as codes of `(*parents, child)`.
    """

    child: str
    parents: tuple[str, ...]
    shape: tuple[int, ...]
    prior: float
    cells: Ints
    counts: Floats

    @property
    def probabilities(self) -> Floats:
        check_cells(f"the table of {self.child!r}", self.shape)
        alpha = np.full(self.shape, self.prior)
        alpha[tuple(self.cells.T)] += self.counts
        return DirichletTable(self.child, self.parents, alpha).probabilities

    def updated(self, rows: Rows) -> Self:
        new = np.column_stack([rows.columns[name] for name in (*self.parents, self.child)])
        cells, places = np.unique(np.vstack([self.cells, new]), axis=0, return_inverse=True)
        counts = np.bincount(places.ravel(), np.append(self.counts, rows.weights))
        return replace(self, cells=cells, counts=counts.astype(np.float64))

    def log_probability(self, columns: Columns) -> Floats:
        codes = [columns[name] for name in (*self.parents, self.child)]
        alpha = self.prior + _looked_up(self._by_cell, codes)
        return np.log(alpha / (self._prior_total + _looked_up(self._by_parents, codes[:-1])))

    def joint_log_probability(self, rows: Rows) -> float:
        return self.updated(rows)._log_evidence() - self._log_evidence()

    def draw(self, columns: Columns, count: int, random: np.random.Generator) -> NDArray[Any]:
        """Copy one of the rows with the same parents or, by the prior's share, take any state."""
        parents = [columns[name] for name in self.parents]
        seen = _looked_up(self._by_parents, parents)
        earlier = _looked_up(self._by_parents.cumsum(), parents) - seen
        point = random.random(count) * (seen + self._prior_total)
        copied = self.cells[:, -1].take(
            np.searchsorted(self.counts.cumsum(), earlier + point, side="right"), mode="clip"
        )
        fresh = random.integers(self.shape[-1], size=count)
        return np.where(point < seen, copied, fresh).astype(np.int32)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def drawn(self, count: int, random: np.random.Generator | None) -> Self:
        """The mean probabilities. The table's `size` keeps anyone from asking for draws."""
        assert random is None
        return self

    def summary(self, tails: tuple[float, float]) -> dict[str, Floats]:
        """For the `cells` alone."""
        totals = self._prior_total + _looked_up(self._by_parents, list(self.cells.T[:-1]))
        return _beta_summary(self.prior + self.counts, totals, tails)

    @property
    def _prior_total(self) -> float:
        return self.prior * self.shape[-1]

    @cached_property
    def _by_cell(self) -> "pd.Series[float]":
        return pd.Series(self.counts, pd.MultiIndex.from_arrays(list(self.cells.T)))

    @cached_property
    def _by_parents(self) -> "pd.Series[float]":
        parents, places = np.unique(self.cells[:, :-1], axis=0, return_inverse=True)
        totals = np.bincount(places.ravel(), self.counts)
        return pd.Series(totals, pd.MultiIndex.from_arrays(list(parents.T)))

    def _log_evidence(self) -> float:
        totals = self._by_parents.to_numpy()
        cells = _log_rising(np.full(len(self.counts), self.prior), self.counts)
        return cells - _log_rising(np.full(len(totals), self._prior_total), totals)


def _looked_up(counts: "pd.Series[float]", codes: list[NDArray[Any]]) -> Floats:
    """The count of each combination of codes, which is 0 if it is not listed."""
    spread = np.broadcast_arrays(*codes)
    places = counts.index.get_indexer(pd.MultiIndex.from_arrays([own.ravel() for own in spread]))
    return np.append(counts.to_numpy(), 0.0)[places].reshape(spread[0].shape)


def _beta_summary(alpha: Floats, totals: Floats, tails: tuple[float, float]) -> dict[str, Floats]:
    """Each probability's mean and two quantiles. Alone, it has a beta distribution."""
    from scipy.special import betaincinv

    rest = totals - alpha
    lower, upper = (np.where(rest > 0, betaincinv(alpha, rest, tail), 1) for tail in tails)
    return {"probability": alpha / totals, "lower": lower, "upper": upper, "alpha": alpha}


def _log_rising(alpha: Floats, counts: NDArray[Any]) -> float:
    """Σ lnΓ(α + d) − lnΓ(α)."""
    from scipy.special import gammaln

    occupied = counts > 0
    return float((gammaln(alpha[occupied] + counts[occupied]) - gammaln(alpha[occupied])).sum())
