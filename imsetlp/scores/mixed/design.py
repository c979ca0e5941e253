"""A mixed table as one matrix of products, of indicator columns and measurements."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from imsetlp.data import Column, ContinuousColumn, DiscreteColumn, Table
from imsetlp.data.table import entries_of
from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.scores.columns import (
    categories,
    once_per_table,
    part_of,
    recoded,
    state_counts,
    weights_of,
)
from imsetlp.scores.gaussian.gram import Gram
from imsetlp.scores.gaussian.moments import (
    measurements,
    sample_variances,
    sorted_rows,
    table_moments,
    triangular_factor,
)
from imsetlp.scores.gaussian.precision import MOST_TIMES_RESIDUAL, prior_variances

# The work grows with the cube of a category's indicators, so its rarest states share the last one.
MOST_INDICATORS = 256
# Below this share of the variance, what a category leaves of a measurement is rounding.
_EXACT = 1e-13
# Half the logarithm of this, 3.5, outweighs the other differences between those two networks.
_MOST_WIDENING = 1e-3
# Bounds the memory for indicator columns, which only a factor of the rows needs.
_ROWS_AT_ONCE = 8192

# The name of each scale with its steps, from the lowest.
Scales = tuple[tuple[str, tuple[str, ...]], ...]


class Parts(NamedTuple):
    """A table, split by how its columns are scored. Scales count as measurements."""

    is_category: Flags
    categories: Table
    measured: Table


class Design(NamedTuple):
    """Columns of indicators for each category, and then a column for each measurement.

    `gram` is the identity plus their scatter, in units that make the prior the identity.
    """

    gram: Gram
    variable: Ints  # the table's columns in that order
    start: Ints  # where the block of each of them begins, and then the width of the matrix
    log_scale: Floats  # ln T_ii by the table's columns, and 0 for a category

    def columns(self, members: Sequence[int]) -> list[int]:
        """The columns of the matrix that some of the table's columns have, categories first."""
        places = np.flatnonzero(np.isin(self.variable, members))
        return [column for p in places for column in range(self.start[p], self.start[p + 1])]


@once_per_table
def parts_of(table: Table, scales: Scales, normal_scores: bool) -> Parts:
    if normal_scores:
        table.require_real_rows("normal scores")
    steps = dict(scales)
    is_category = np.array(
        [isinstance(c, DiscreteColumn) and c.name not in steps for c in table.columns], np.bool_
    )
    measured = tuple(
        ContinuousColumn(column.name, _values(table, column, steps, normal_scores))
        for column in part_of(table, np.flatnonzero(~is_category)).columns
    )
    return Parts(
        is_category, part_of(table, np.flatnonzero(is_category)), replace(table, columns=measured)
    )


@once_per_table
def design_of(table: Table, scales: Scales, normal_scores: bool) -> Design:
    """For a table that has both categories and measurements."""
    is_category, discrete, measured = parts_of(table, scales, normal_scores)
    total, mean, scatter = table_moments(measured)
    states = [_indicated(table, column) for column in categories(discrete)]
    widths = [int(own.max()) + 1 for own in states] + [1] * len(mean)
    start = np.cumsum([0, *widths])
    rows, weights = sorted_rows(
        np.column_stack([*states, measurements(measured) - mean]), weights_of(table)
    )
    codes = np.ascontiguousarray(rows[:, : len(states)].T, np.int64)
    values = np.ascontiguousarray(rows[:, len(states) :].T)

    products = _products(codes, values, weights, start, scatter)
    prior = _prior(products, start[: len(states) + 1], measured, total)
    # The indicators are centred too, so that no category stands in for the overall mean.
    means = np.append(products.diagonal()[: start[len(states)]] / total, np.zeros(len(mean)))
    products -= total * np.outer(means, means)

    def factor() -> Floats:
        data = triangular_factor(_dense_rows(codes, values, weights, start, means))
        return np.vstack([np.diag(np.sqrt(prior)), data])

    variable = np.argsort(~is_category, kind="stable")
    log_scale = np.zeros(len(variable))
    log_scale[~is_category] = np.log(prior[start[len(states)] :])
    gram = Gram(products + np.diag(prior), factor).scaled(np.sqrt(prior))
    return Design(gram, variable, start, log_scale)


def _values(
    table: Table, column: Column, steps: Mapping[str, Sequence[str]], normal_scores: bool
) -> Floats:
    """The measurements or the steps of a scale, or else the normal quantiles of their mid-ranks."""
    if isinstance(column, DiscreteColumn):
        column = recoded(column, steps[column.name], "the criterion's scale")
    values = entries_of(column).astype(np.float64)
    if not normal_scores:
        return values
    from scipy.special import ndtri

    place = np.unique(values, return_inverse=True)[1]
    counts = np.bincount(place, table.weights)
    middles = (counts.cumsum() - counts / 2) / counts.sum()
    # Only a value whose rows have no weight can stand at 0 or 1.
    return np.asarray(ndtri(np.where(counts > 0, middles, 0.5))[place])


def _indicated(table: Table, column: DiscreteColumn) -> Ints:
    """The indicator of each row: the rank of its state, from the most frequent."""
    by_frequency = np.lexsort((np.array(column.states), -state_counts(table, column)))
    return np.asarray(np.minimum(np.argsort(by_frequency), MOST_INDICATORS - 1)[column.codes])


def _products(codes: Ints, values: Floats, weights: Floats, start: Ints, scatter: Floats) -> Floats:
    """XᵀX, counted block by block, so that no indicator column is ever built."""
    products, first_measured = np.zeros((start[-1],) * 2), start[len(codes)]
    products[first_measured:, first_measured:] = scatter
    weighted = values * weights
    for one, own in enumerate(codes):
        block, width = products[start[one] : start[one + 1]], start[one + 1] - start[one]
        for other in range(one, len(codes)):
            states = start[other + 1] - start[other]
            counts = np.bincount(own * states + codes[other], weights, width * states)
            block[:, start[other] : start[other + 1]] = counts.reshape(width, states)
        for column, measurement in enumerate(weighted, first_measured):
            block[:, column] = np.bincount(own, measurement, width)
    return np.triu(products) + np.triu(products, 1).T


def _prior(products: Floats, start: Ints, measured: Table, total: float) -> Floats:
    """The diagonal of the prior: the weight in rows of each state's effect, and then T.

    An effect weighs one row, and T is BGe's. Both are lowered where a category's groups lie so
    far apart that the prior would swamp the spread within them.
    """
    variances, scatter = prior_variances(measured), products.diagonal()[start[-1] :]
    weights = np.ones(start[-1])
    for block in map(slice, start, start[1:]):
        counts, sums = products.diagonal()[block], products[block, start[-1] :]
        occupied = counts > 0
        if (groups := occupied.sum()) >= total:
            continue
        between = (sums[occupied] ** 2 / counts[occupied, None]).sum(axis=0)
        within = (1 - between / scatter) * total / (total - groups)
        exact = within < _EXACT
        most = np.where(exact, np.inf, MOST_TIMES_RESIDUAL * within * sample_variances(measured))
        variances = np.minimum(variances, most)
        weights[block] = _effect_weight(np.where(exact, 0.5 / total, within).min(), groups, total)
    return np.append(weights, variances / 2)


def _effect_weight(within: float, groups: int, total: float) -> float:
    """For a category that leaves only this share of some measurement's variance."""
    weight = min(1.0, MOST_TIMES_RESIDUAL * within)
    # Such a measurement is nearly the category itself, so a cause of the one fits about as well as
    # a cause of the other. A wider prior still makes the measurement the child.
    weight *= max(weight, _MOST_WIDENING) ** (1 / max(1, groups - 1))
    # Shrinking the groups' means leaves a correlation of weight · groups / (N · within) between
    # their measurements. It must stay under 1 / √N, which is chance.
    return min(weight, math.sqrt(total) * within / groups)


def _dense_rows(
    codes: Ints, values: Floats, weights: Floats, start: Ints, means: Floats
) -> Iterator[Floats]:
    for first in range(0, len(weights), _ROWS_AT_ONCE):
        own = slice(first, first + _ROWS_AT_ONCE)
        rows = np.zeros((len(weights[own]), start[-1]))
        np.put_along_axis(rows, codes[:, own].T + start[: len(codes)], 1.0, axis=1)
        rows[:, start[len(codes)] :] = values[:, own].T
        yield (rows - means) * np.sqrt(weights[own, None])
