"""What is believed about a continuous variable: a regression for each state of its parents."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.labels import quoted
from imsetlp.errors import InputError
from imsetlp.networks.fitted.cases import Cases
from imsetlp.networks.fixed.drawing import Columns, configurations
from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.scores.gaussian.moments import Moments, moments_of
from imsetlp.scores.gaussian.normal_wishart import NormalWishart

# A residual sum of squares below this share of the total is mostly rounding error.
_COLLINEAR = 1e-13


@dataclass(frozen=True, eq=False)
class Regressions:
    """A normal-Wishart on the l variables `(*regressors, child)`, for each configuration.

    The first axis of each array runs over the configurations of the discrete parents `given`.
    `freedom` is α_w − n + l, and `scale` is that block of T, or after data of R.
    """

    child: str
    regressors: tuple[str, ...]
    given: tuple[str, ...]
    arities: tuple[int, ...]
    alpha_mu: Floats
    freedom: Floats
    mean: Floats
    scale: Floats

    @property
    def parents(self) -> tuple[str, ...]:
        return self.given + self.regressors

    @cached_property
    def slopes(self) -> Floats:
        return -self._whitening[:, -1, :-1] / self._whitening[:, -1, -1:]

    @cached_property
    def intercepts(self) -> Floats:
        return np.asarray(self.mean[:, -1] - (self.slopes * self.mean[:, :-1]).sum(axis=1))

    @cached_property
    def noise(self) -> Floats:
        """The predictive variance of one more row whose regressors are at their mean."""
        return self._residual / (self.freedom - 2) * (1 + 1 / self.alpha_mu)

    def check(self) -> None:
        """Refuse a posterior that gives no finite predictions."""
        if not (self.freedom > 2).all():
            raise InputError(f"too few rows give {self.child!r} a variance; raise --alpha-w")
        try:
            precisions = np.diagonal(self._whitening, 0, 1, 2) ** 2
            sound = (precisions * np.diagonal(self.scale, 0, 1, 2) < 1 / _COLLINEAR).all()
        except np.linalg.LinAlgError:
            sound = np.False_
        if not sound:
            raise InputError(
                f"the columns {quoted(self._continuous)} are collinear, or too large, on the "
                "scale of the prior; rescale them, or leave one out"
            )

    def places(self, columns: Columns) -> Ints:
        return configurations(columns, self.given, self.arities)

    def updated(self, cases: Cases) -> Self:
        alpha_mu, freedom = self.alpha_mu.copy(), self.freedom.copy()
        mean, scale = self.mean.copy(), self.scale.copy()
        for j, moments in self._moments(cases):
            after = NormalWishart(alpha_mu[j], freedom[j], mean[j], scale[j]).given(moments)
            alpha_mu[j], freedom[j] = after.alpha_mu, after.alpha_w
            mean[j], scale[j] = after.mean, after.scale
        return replace(self, alpha_mu=alpha_mu, freedom=freedom, mean=mean, scale=scale)

    def log_probability(self, columns: Columns) -> Floats:
        """The density of Student's t, which widens as the regressors leave their mean."""
        from scipy.special import gammaln

        j = self.places(columns)
        offsets = [columns[name] - self.mean[j, k] for k, name in enumerate(self._continuous)]
        *leverages, residual = (
            sum(self._whitening[j, i, k] * offsets[k] for k in range(i + 1)) ** 2
            for i in range(len(offsets))
        )
        width = 1 + 1 / self.alpha_mu[j] + sum(leverages)
        half = (self.freedom + 1) / 2
        constant = gammaln(half) - gammaln(half - 0.5) - np.log(math.pi * self._residual) / 2
        return np.asarray(constant[j] - np.log(width) / 2 - half[j] * np.log1p(residual / width))

    def joint_log_probability(self, cases: Cases) -> float:
        after = self.updated(cases)
        after.check()
        gain = (after._log_normalisers() - self._log_normalisers()).sum()
        return float(gain) - cases.total / 2 * math.log(math.pi)

    def draw(self, columns: Columns, rows: int, random: np.random.Generator) -> NDArray[Any]:
        j = self.places(columns)
        values = random.standard_normal(rows)
        values *= np.sqrt(self.noise)[j]
        values += self.intercepts[j]
        for name, slopes in zip(self.regressors, self.slopes.T, strict=True):
            values += slopes[j] * columns[name]
        return values

    def summary(self, tails: tuple[float, float]) -> dict[str, Floats]:
        """The mean and two quantiles of the intercept, each slope and the residual variance.

        The first have t distributions, and the last an inverse gamma.
        """
        from scipy.special import gammainccinv, stdtrit

        whitening = self._whitening[:, :-1, :-1]
        origin = 1 / self.alpha_mu + ((whitening @ self.mean[:, :-1, None]) ** 2).sum(axis=(1, 2))
        spreads = np.column_stack([origin, (whitening**2).sum(axis=1)])
        errors = np.sqrt(spreads * (self._residual / self.freedom)[:, None])
        terms = np.column_stack([self.intercepts, self.slopes])
        summary = {"estimate": np.column_stack([terms, self._residual / (self.freedom - 2)])}
        for side, tail in zip(("lower", "upper"), tails, strict=True):
            variance = self._residual / 2 / gammainccinv(self.freedom / 2, tail)
            ends = terms + errors * stdtrit(self.freedom, tail)[:, None]
            summary[side] = np.column_stack([ends, variance])
        return summary

    @property
    def _continuous(self) -> tuple[str, ...]:
        return (*self.regressors, self.child)

    @cached_property
    def _whitening(self) -> Floats:
        """The inverse of the Cholesky factor of `scale`. Its last row is the regression."""
        units = np.sqrt(np.abs(np.diagonal(self.scale, 0, 1, 2)))[:, None, :]
        correlations = self.scale / units / units.transpose(0, 2, 1)
        return np.asarray(np.linalg.inv(np.linalg.cholesky(correlations)) / units)

    @property
    def _residual(self) -> Floats:
        """The part of the child's `scale` that the regressors leave unexplained."""
        return self._whitening[:, -1, -1] ** -2

    def _log_normalisers(self) -> Floats:
        from scipy.special import gammaln

        regressors = np.log(np.diagonal(self._whitening, 0, 1, 2)[:, :-1]).sum(axis=1)
        child = gammaln(self.freedom / 2) - self.freedom / 2 * np.log(self._residual)
        return np.asarray(child + regressors - np.log(self.alpha_mu) / 2)

    def _moments(self, cases: Cases) -> Iterator[tuple[int, Moments]]:
        """Each configuration that occurs, with the moments of its rows."""
        if not self.given:
            yield 0, cases.moments(self._continuous)
            return
        values = np.column_stack([cases.columns[name] for name in self._continuous])
        places = self.places(cases.columns)
        order = np.argsort(places)
        occurring, starts = np.unique(places[order], return_index=True)
        for j, rows in zip(occurring.tolist(), np.split(order, starts[1:]), strict=True):
            yield (
                j,
                moments_of(values[rows], None if cases.weights is None else cases.weights[rows]),
            )
