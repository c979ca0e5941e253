"""The joint distribution of a few unknown variables, in rows that give all their neighbours.

Categories are summed out by variable elimination. Measurements are integrated out in closed form,
once for each configuration of the unknown categories that share a family with them. A logistic
family with an unknown parent has no closed form, and is averaged over fixed points.
"""

import functools
import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.labels import quoted
from imsetlp.errors import InputError
from imsetlp.networks.inference.drawing import Columns
from imsetlp.networks.inference.elimination import MOST_CELLS, Factor, eliminate, elimination_steps
from imsetlp.networks.inference.families import Conditional, LinearConditional, States, members
from imsetlp.networks.inference.rows import Rows
from imsetlp.runtime.arrays import Floats

_ROW = 0  # The axis of the rows, under a key that no variable has.
# The points over which logistic families are averaged. They give about two decimals.
_POINTS = 256
# Where exact sums are too large, the draws for each row, and the least that they must be worth.
_DRAWS, _LEAST_EFFECTIVE_DRAWS = 2**14, 100


class _Normal(NamedTuple):
    """The unknown measurements, given their regressions: mean + root · (standard normal)."""

    log_evidence: Floats
    mean: Floats
    root: Floats
    gain: Floats  # How the mean moves with each regression's standardised residual.


class Component:
    """The `unknown` variables, with the `families` in which they occur, parents first."""

    def __init__(
        self,
        families: Sequence[Conditional],
        unknown: Sequence[str],
        states: States,
        also_known: Sequence[str] = (),
        seed: int | None = None,
    ) -> None:
        """Each `seed` gives an independent estimate of whatever is not exact."""
        self.families, self.unknown, self.states, self._seed = families, unknown, states, seed
        present = {name for family in families for name in members(family)}.difference(unknown)
        self.known = [*present, *also_known]
        self._arity = {name: len(states[name]) for name in unknown if name in states}
        self._measurements = [name for name in unknown if name not in states]
        linked = [f for f in families if not set(members(f)).isdisjoint(self._measurements)]
        self._others = [f for f in families if f not in linked]
        self._linear = [cast(LinearConditional, f) for f in linked if f.child not in states]
        self._logistic = [f for f in linked if f.child in states]
        self._switches = self._categories_in(*linked)

    def log_table(self, rows: Rows, kept: Sequence[str] = ()) -> Floats:
        """ln P(the known children, `kept` | the known parents), with the axes (row, *kept)."""
        order, cells = self._plan(kept)
        if cells > MOST_CELLS:
            return np.array([self._sampled_table(row, kept) for row in rows.each()])
        tables = []
        for block in rows.blocks(cells):
            logs = self._integrated(block)[0] if self._measurements else None
            tables.append(self._eliminated(block, logs, order, kept))
        return np.concatenate(tables)

    def moments(self, rows: Rows, name: str) -> Floats:
        """A measurement's mean and standard deviation in each row."""
        order, cells = self._plan(self._switches)
        place, answers = self._measurements.index(name), []
        if cells > MOST_CELLS:
            draws = map(self._weighted_draws, rows.each())
            return np.concatenate(
                [mixed_moments(w[None], x[name][None], np.zeros(1)) for x, w in draws]
            )
        for block in rows.blocks(cells):
            logs, means, variances = self._integrated(block, place)
            answers.append(
                mixed_moments(
                    self._eliminated(block, logs, order, self._switches), means, variances
                )
            )
        return np.concatenate(answers)

    def effort(self, kept: Sequence[str], moments: bool) -> tuple[bool, int]:
        """Whether `log_table`, and if asked `moments`, are exact, and about a row's cells."""
        cells = max(self._plan(kept)[1], self._plan(self._switches)[1] if moments else 0)
        if cells > MOST_CELLS:
            return False, _DRAWS * len(self.families)
        return not self._logistic, cells + len(self.families)

    def redraw(self, rows: Rows, random: np.random.Generator) -> dict[str, NDArray[Any]]:
        """A step of Gibbs sampling, from the values that `rows` holds for the unknown variables.

        The draw is exact but for logistic families of unknown measurements. It leaves those out,
        and then Metropolis's rule accepts or rejects it.
        """
        _, cells = self._plan(list(self._arity))
        parts = [self._redrawn(block, random) for block in rows.blocks(cells)]
        return {name: np.concatenate([part[name] for part in parts]) for name in self.unknown}

    def _redrawn(self, block: Rows, random: np.random.Generator) -> dict[str, NDArray[Any]]:
        drawn = dict(block.columns)
        if kept := list(self._arity):
            grid = self._grid(block, self._switches)
            logs = self._normal(grid).log_evidence if self._measurements else None
            table = self._eliminated(block, logs, [], kept)
            cells = (table + random.gumbel(size=table.shape)).reshape(len(block), -1).argmax(axis=1)
            drawn.update(zip(kept, np.unravel_index(cells, table.shape[1:]), strict=True))
        if self._measurements:
            normal = self._normal(drawn)
            noise = random.standard_normal((len(block), len(self._measurements), 1))
            values = normal.mean + (normal.root @ noise)[..., 0]
            drawn.update(zip(self._measurements, values.T, strict=True))
        if not self._logistic:
            return drawn
        new, old = (
            sum(f.log_probability(x) for f in self._logistic) for x in (drawn, block.columns)
        )
        accepted = new - old > -random.exponential(size=len(block))
        return {name: np.where(accepted, drawn[name], block.columns[name]) for name in self.unknown}

    def _categories_in(self, *families: Conditional) -> list[str]:
        return list(dict.fromkeys(m for f in families for m in members(f) if m in self._arity))

    def _plan(self, kept: Sequence[str]) -> tuple[list[str], int]:
        """The order in which to sum out categories, and the cells of a row's largest array."""
        scopes = [self._switches, *map(self._categories_in, self._others)]
        shapes = dict(elimination_steps(scopes, self._arity, kept))
        tables = map(math.prod, [[self._arity[name] for name in kept], *shapes.values()])
        integral = len(self._linear) * len(self._measurements)
        terms = (name for family in self._logistic for name in members(family))
        integral += _POINTS * sum(len(self.states.get(name, [name])) for name in terms)
        switches = math.prod(self._arity[name] for name in self._switches)
        return list(shapes), max(*tables, switches * integral)

    def _grid(self, block: Rows, scope: Sequence[str]) -> dict[str, NDArray[Any]]:
        """The columns, with an axis after that of the rows for each category of the scope."""
        _, *codes = np.indices([1, *(self._arity[name] for name in scope)], sparse=True)
        shape = (-1,) + (1,) * len(scope)
        known = {name: block.columns[name].reshape(shape) for name in self.known}
        return known | dict(zip(scope, codes, strict=True))

    def _eliminated(
        self, block: Rows, integrated: Floats | None, order: Sequence[str], kept: Sequence[str]
    ) -> Floats:
        scopes = [(self._categories_in(family), family) for family in self._others]
        logs = [
            (scope, family.log_probability(self._grid(block, scope))) for scope, family in scopes
        ]
        if integrated is not None:
            logs.append((self._switches, integrated))
        # A family need not vary along every axis: a parent with one state gives it no term.
        factors = [
            Factor((_ROW, *scope), values + np.zeros([1, *(self._arity[name] for name in scope)]))
            for scope, values in logs
        ]
        axes: list[Hashable] = [_ROW, *kept]
        table = eliminate(factors, order, axes)
        return np.broadcast_to(table, (len(block), *table.shape[1:]))

    def _normal(self, columns: Columns) -> _Normal:
        """The residuals design · unknown + offsets are standard normal: least squares solves it."""
        weights, values, deviations = zip(
            *(family.equation(columns, self._measurements) for family in self._linear), strict=True
        )
        design = np.stack(np.broadcast_arrays(*weights), axis=-2)
        offsets = np.stack(np.broadcast_arrays(*values), axis=-1)[..., None]
        basis, triangle = np.linalg.qr(design)
        root = np.linalg.inv(triangle)
        gain = -root @ basis.mT
        mean = gain @ offsets
        misfit = ((design @ mean + offsets) ** 2).sum(axis=(-2, -1))
        constant = (len(self._measurements) - len(self._linear)) * math.log(2 * math.pi)
        volume = np.log(abs(np.diagonal(root, 0, -2, -1))).sum(-1) - sum(map(np.log, deviations))
        return _Normal((constant - misfit) / 2 + volume, mean[..., 0], root, gain)

    def _integrated(self, block: Rows, place: int | None = None) -> tuple[Floats, Floats, Floats]:
        """By row and switches: the log evidence, and one measurement's mean and variance."""
        grid = self._grid(block, self._switches)
        logs, means, root, gain = self._normal(grid)
        mean, variance = means[..., place or 0], (root[..., place or 0, :] ** 2).sum(axis=-1)
        if self._logistic:
            points = means[..., None] + root @ normal_points(
                len(self._measurements), _POINTS, self._seed
            )
            columns = {name: values[..., None] for name, values in grid.items()}
            columns.update(zip(self._measurements, np.moveaxis(points, -2, 0), strict=True))
            weights = np.asarray(sum(family.log_probability(columns) for family in self._logistic))
            logs = logs + np.logaddexp.reduce(weights, axis=-1) - math.log(_POINTS)
            mean, variance = _weighted_moments(weights, points[..., place or 0, :])
        if place is not None:
            grid.update(zip(self._measurements, np.moveaxis(means, -1, 0), strict=True))
            for k, family in enumerate(self._linear):
                variance = variance + gain[..., place, k] ** 2 * family.slope_variance(grid)
        return logs, mean, variance

    def _weighted_draws(self, row: Rows) -> tuple[Columns, Floats]:
        """Likelihood weighting, for one row. The seed is fixed, so that answers repeat."""
        random = np.random.default_rng(self._seed or 0)
        logs = np.full(_DRAWS, -math.log(_DRAWS))
        values = {name: row.columns[name].repeat(_DRAWS) for name in self.known}
        for family in self.families:
            if family.child in self.unknown:
                values[family.child] = family.draw(values, _DRAWS, random)
            else:
                logs += family.log_probability(values)
        if np.isneginf(logs).all() or 1 / (shares_of(logs) ** 2).sum() < _LEAST_EFFECTIVE_DRAWS:
            raise InputError(
                f"a row lacks too many linked variables to sum them out: {quoted(self.unknown)}, "
                "and the rest is too improbable to sample them; give more of them"
            )
        return values, logs

    def _sampled_table(self, row: Rows, kept: Sequence[str]) -> Floats:
        values, logs = self._weighted_draws(row)
        table = np.full([1, *(self._arity[name] for name in kept)], -np.inf)
        np.logaddexp.at(table, (np.zeros(_DRAWS, int), *(values[name] for name in kept)), logs)
        return np.asarray(table[0])


def shares_of(logs: Floats) -> Floats:
    """Probabilities along the last axis, from their logarithms up to a constant."""
    odds = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def _weighted_moments(logs: Floats, values: Floats) -> tuple[Floats, Floats]:
    shares = shares_of(logs)
    mean = (shares * values).sum(axis=-1)
    return mean, (shares * (values - mean[..., None]) ** 2).sum(axis=-1)


def mixed_moments(logs: Floats, means: Floats, variances: Floats) -> Floats:
    """The mean and standard deviation of a mixture over all axes but the first."""
    logs, means, variances = (
        np.broadcast_to(own, logs.shape).reshape(len(logs), -1) for own in (logs, means, variances)
    )
    mean, between = _weighted_moments(logs, means)
    return np.column_stack([mean, np.sqrt(between + (shares_of(logs) * variances).sum(axis=1))])


@functools.lru_cache
def normal_points(dimensions: int, count: int, seed: int | None) -> Floats:
    """[dimension, point]: a symmetric Latin hypercube with the moments of a standard normal.

    With no seed, each point lies in the middle of its stratum.
    """
    from scipy.special import ndtri

    random, half = np.random.default_rng(seed or 0), count // 2
    shape = dimensions, half
    offsets = np.full(shape, 0.5) if seed is None else 1 - random.random(shape)
    quantiles = ndtri((np.arange(half) + offsets) / count)
    points = random.permuted(quantiles, axis=1) * random.choice([-1, 1], quantiles.shape)
    left, _, right = np.linalg.svd(points, full_matrices=False)
    whitened = left @ right * math.sqrt(half)
    return np.hstack([whitened, -whitened])
