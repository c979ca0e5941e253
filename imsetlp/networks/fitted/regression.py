"""What is believed about a measurement: a linear regression for each group of rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.labels import quoted
from imsetlp.errors import InputError
from imsetlp.networks.fitted.design import Design
from imsetlp.networks.inference.drawing import Columns, configurations
from imsetlp.networks.inference.elimination import check_cells
from imsetlp.networks.inference.parameters import Linear
from imsetlp.networks.inference.rows import Rows, Scatter, groups_of, scatter_of, triangular_root
from imsetlp.runtime.arrays import Floats, Ints

# A residual below this share of a column's spread is mostly rounding error.
_COLLINEAR = 1e-14


@dataclass(frozen=True, eq=False)
class Regressions:
    """For each group, a normal-Wishart on the l terms of `design` and the child, which is last.

    The groups are the configurations of the discrete parents `given`, and run along the first axis
    of each array. A discrete parent in `design` only shifts the child's mean. `freedom` is
    α_w − n + l. `root` is triangular, and rootᵀ·root is that block of T, or after data of R.
    """

    child: str
    design: Design
    given: tuple[str, ...]
    arities: tuple[int, ...]
    alpha_mu: Floats
    freedom: Floats
    mean: Floats
    root: Floats

    @property
    def parents(self) -> tuple[str, ...]:
        return self.given + self.design.parents

    @property
    def categories(self) -> dict[str, int]:
        """The arity of each discrete parent."""
        return {**self.design.categories, **dict(zip(self.given, self.arities, strict=True))}

    @property
    def size(self) -> int:
        """The numbers in one set of `drawn`."""
        return math.prod(self.categories.values()) * (self.design.size + 2)

    @cached_property
    def slopes(self) -> Floats:
        return -self._whitening[:, :-1, -1] / self._whitening[:, -1:, -1]

    @cached_property
    def intercepts(self) -> Floats:
        return np.asarray(self.mean[:, -1] - (self.slopes * self.mean[:, :-1]).sum(axis=1))

    @cached_property
    def noise(self) -> Floats:
        """The predictive variance of one more row whose terms are at their mean."""
        return self._residual / (self.freedom - 2) * (1 + 1 / self.alpha_mu)

    def check(self) -> None:
        """Refuse a posterior that gives no finite predictions."""
        if not (self.freedom > 2).all():
            raise InputError(f"too few rows give {self.child!r} a variance; raise --alpha-w")
        if not (np.diagonal(self.root, 0, 1, 2) > _COLLINEAR * abs(self.root).max(axis=1)).all():
            raise InputError(
                f"the columns {quoted([*self.design.parents, self.child])} are collinear, or too "
                "large, on the scale of the prior; rescale them, or leave one out"
            )

    def updated(self, rows: Rows) -> Self:
        alpha_mu, freedom = self.alpha_mu.copy(), self.freedom.copy()
        mean, root = self.mean.copy(), self.root.copy()
        for j, seen in group_scatters(self.child, self.design, self.given, self.arities, rows):
            offset, share = seen.mean - mean[j], seen.total / (alpha_mu[j] + seen.total)
            between = offset * math.sqrt(alpha_mu[j] * share)
            root[j] = triangular_root(np.vstack([seen.root, root[j], between]))
            mean[j] += offset * share
            alpha_mu[j] += seen.total
            freedom[j] += seen.total
        after = replace(self, alpha_mu=alpha_mu, freedom=freedom, mean=mean, root=root)
        after.check()
        return after

    def log_probability(self, columns: Columns) -> Floats:
        """The density of Student's t, which widens as the terms leave their mean."""
        j = self._groups(columns)
        squares = self._whitened(j, self.design.matrix(columns, self.child)) ** 2
        width = 1 + 1 / self.alpha_mu[j] + squares[..., :-1].sum(axis=-1)
        tail = (self.freedom[j] + 1) / 2 * np.log1p(squares[..., -1] / width)
        return np.asarray(self._log_peaks[j] - np.log(width) / 2 - tail)

    def joint_log_probability(self, rows: Rows) -> float:
        gain = (self.updated(rows)._log_normalisers() - self._log_normalisers()).sum()
        return float(gain) - rows.total / 2 * math.log(math.pi)

    def equation(self, columns: Columns, unknown: Sequence[str]) -> tuple[Floats, Floats, Floats]:
        """The standardised residual, as a linear function of some unknown measurements.

        Returns its weights on them along a last axis, its value where they are 0, and the standard
        deviation by which it was divided.
        """
        j, deviation = self._groups(columns), np.sqrt(self.noise)
        own = np.column_stack([-self.slopes, np.ones(len(deviation))]) / deviation[:, None]
        weights = np.zeros((len(own), len(unknown)))
        for place, name in enumerate(reversed((*self.design.measurements, self.child)), 1):
            if name in unknown:
                weights[:, unknown.index(name)] = own[:, -place]
        values = self.design.matrix({**columns, **dict.fromkeys(unknown, np.zeros(1))}, self.child)
        return weights[j], ((values - self.mean[j]) * own[j]).sum(axis=-1), deviation[j]

    def slope_variance(self, columns: Columns) -> Floats:
        """What doubt about the slopes adds to the variance of a row, as a share of `noise`."""
        j = self._groups(columns)
        squares = self._whitened(j, self.design.matrix(columns, self.child))[..., :-1] ** 2
        return np.asarray(squares.sum(axis=-1) / (1 + 1 / self.alpha_mu[j]))

    def draw(self, columns: Columns, count: int, random: np.random.Generator) -> NDArray[Any]:
        j = self._groups(columns)
        values = random.standard_normal(count)
        values *= np.sqrt(self.noise)[j]
        values += self.intercepts[j]
        if self.design.categories:
            return np.asarray(values + (self.design.matrix(columns) * self.slopes[j]).sum(axis=-1))
        for name, slopes in zip(self.design.measurements, self.slopes.T, strict=True):
            values += slopes[j] * columns[name]
        return values

    def drawn(self, count: int, random: np.random.Generator | None) -> Linear:
        """So many sets of parameter values from the posterior or, with no `random`, the fitted."""
        slopes, levels, variances = self.slopes[None], self.mean[None, :, -1], self.noise[None]
        if random:
            variances = self._residual / random.chisquare(self.freedom, (count, len(self.freedom)))
            noise = (
                random.standard_normal((count, *self.mean.shape)) * np.sqrt(variances)[..., None]
            )
            slopes = slopes + (self._whitening[:, :-1, :-1] @ noise[..., :-1, None])[..., 0]
            levels = levels + noise[..., -1] / np.sqrt(self.alpha_mu)
        categories = tuple(sorted(self.categories))
        shape, grid = self._configurations(categories)
        j = np.broadcast_to(self._groups(grid), math.prod(shape))
        offsets = (self.design.matrix(grid, self.child) - self.mean[j])[:, :-1]
        intercepts = levels[:, j] + (slopes[:, j] * offsets).sum(axis=-1)
        measurements = self.design.measurements
        places = enumerate(measurements, self.design.size - len(measurements))
        return Linear(
            self.child,
            categories,
            intercepts.reshape(count, *shape),
            {name: slopes[:, j, place].reshape(count, *shape) for place, name in places},
            variances[:, j].reshape(count, *shape),
        )

    def summary(self, categories: Sequence[str], tails: tuple[float, float]) -> dict[str, Floats]:
        """The mean and two quantiles of the intercept, each slope and the residual variance.

        The first have t distributions, and the last an inverse gamma. There is a row for each
        configuration of all the discrete parents, which `categories` puts in order.
        """
        from scipy.special import gammainccinv, stdtrit

        shape, grid = self._configurations(categories)
        count, first = math.prod(shape), self.design.size - len(self.design.measurements)
        j = np.broadcast_to(self._groups(grid), count)
        origin = self.design.matrix(grid, self.child)
        intercepts = self.intercepts[j] + (origin[:, :-1] * self.slopes[j]).sum(axis=1)
        leverage = 1 / self.alpha_mu[j] + (self._whitened(j, origin)[:, :-1] ** 2).sum(axis=1)
        spreads = (self._whitening[:, first:-1, :-1] ** 2).sum(axis=2)[j]
        residual, freedom = self._residual[j], self.freedom[j]
        errors = np.sqrt(np.column_stack([leverage, spreads]) * (residual / freedom)[:, None])
        terms = np.column_stack([intercepts, self.slopes[j, first:]])
        summary = {"estimate": np.column_stack([terms, residual / (freedom - 2)])}
        for side, tail in zip(("lower", "upper"), tails, strict=True):
            variance = residual / 2 / gammainccinv(freedom / 2, tail)
            ends = terms + errors * stdtrit(freedom, tail)[:, None]
            summary[side] = np.column_stack([ends, variance])
        return summary

    def _configurations(self, categories: Sequence[str]) -> tuple[list[int], Columns]:
        """The discrete parents' arities, and a row for each configuration. Measurements are 0."""
        shape = [self.categories[name] for name in categories]
        check_cells(f"the coefficients of {self.child!r}", [*shape, self.design.size + 2])
        codes = np.indices(shape).reshape(len(shape), count := math.prod(shape))
        zeros = dict.fromkeys((*self.design.measurements, self.child), np.zeros(count))
        return shape, {**dict(zip(categories, codes, strict=True)), **zeros}

    def _groups(self, columns: Columns) -> Ints:
        return configurations(columns, self.given, self.arities)

    def _whitened(self, j: Ints, values: Floats) -> Floats:
        """The values, in coordinates in which their group's scatter is the identity."""
        offsets = values - self.mean[j]
        if not self.given:
            return np.asarray(offsets @ self._whitening[0])
        coordinates = range(offsets.shape[-1])
        return np.stack([(offsets * self._whitening[j, :, k]).sum(-1) for k in coordinates], -1)

    @cached_property
    def _whitening(self) -> Floats:
        """The inverse of `root`. Its last column is the regression."""
        return np.asarray(np.linalg.inv(self.root))

    @property
    def _residual(self) -> Floats:
        """The part of the child's scatter that the terms leave unexplained."""
        return self.root[:, -1, -1] ** 2

    @cached_property
    def _log_peaks(self) -> Floats:
        from scipy.special import gammaln

        gammas = gammaln((self.freedom + 1) / 2) - gammaln(self.freedom / 2)
        return np.asarray(gammas - np.log(math.pi * self._residual) / 2)

    def _log_normalisers(self) -> Floats:
        from scipy.special import gammaln

        terms = np.log(np.diagonal(self.root, 0, 1, 2)[:, :-1]).sum(axis=1)
        child = gammaln(self.freedom / 2) - self.freedom / 2 * np.log(self._residual)
        return np.asarray(child - terms - np.log(self.alpha_mu) / 2)


def group_scatters(
    child: str, design: Design, given: Sequence[str], arities: Sequence[int], rows: Rows
) -> Iterator[tuple[int, Scatter]]:
    """Each group that has rows, with the scatter of their terms and the child."""
    if rows.total and not given and not design.categories:
        yield 0, rows.scatter([*design.measurements, child])
    elif rows.total:
        rows = rows.at(rows.weights > 0, [*given, *design.parents, child])
        groups = np.broadcast_to(configurations(rows.columns, given, arities), len(rows))
        values = design.matrix(rows.columns, child)
        for members in groups_of(groups):
            yield int(groups[members[0]]), scatter_of(values[members], rows.weights[members])
