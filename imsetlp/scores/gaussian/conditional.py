"""The maximised Gaussian log-likelihood, with one distribution in each cell of the categories."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from imsetlp.data import Table
from imsetlp.runtime.arrays import Flags, Floats, Indices, Ints, Shorts
from imsetlp.runtime.jit import kernel, step
from imsetlp.runtime.watch import Watch
from imsetlp.scores.columns import (
    are_discrete,
    arities,
    categories,
    once_per_table,
    part_of,
    weights_of,
)
from imsetlp.scores.gaussian.determinants import (
    Cholesky,
    add_log_determinants,
    log_determinant,
    new_cholesky,
)
from imsetlp.scores.gaussian.moments import measurements, moments_of, sorted_rows
from imsetlp.scores.grouping import Grouping, cell_end, cell_starts, new_grouping, sort_rows
from imsetlp.scores.subsets import Subsets

# Rows that agree in all categories are pooled, if that leaves at most this share of them.
_WORTH_POOLING = 1 / 20


class MixedRows(NamedTuple):
    """The rows that have weight, in an order that their contents alone set.

    One row may stand for a pool of `size` rows, by their mean and scatter.
    """

    codes: Shorts  # [discrete column, row]
    arity: Ints
    values: Floats  # [row, continuous column]
    weight: Floats
    size: Ints
    scatter: Floats  # [row, column, column]; empty if no rows are pooled


@once_per_table
def mixed_rows(table: Table) -> MixedRows:
    discrete = part_of(table, np.flatnonzero(are_discrete(table)))
    values = measurements(part_of(table, np.flatnonzero(~are_discrete(table))))
    columns = [column.codes for column in categories(discrete)]
    rows, weight = sorted_rows(np.column_stack([*columns, values]), weights_of(table))
    codes = np.ascontiguousarray(rows[:, : len(columns)].T, np.uint16)
    values = np.ascontiguousarray(rows[:, len(columns) :])
    size, scatter = np.ones(len(weight), np.int64), np.empty((0, 0, 0))
    return _pooled(MixedRows(codes, np.array(arities(discrete)), values, weight, size, scatter))


def _pooled(rows: MixedRows) -> MixedRows:
    """The categories lead in the order of the rows, so each pool is a run."""
    starts = cell_starts(rows.codes)
    if len(starts) > _WORTH_POOLING * len(rows.weight):
        return rows
    pools = map(moments_of, np.split(rows.values, starts[1:]), np.split(rows.weight, starts[1:]))
    weight, mean, scatter = map(np.array, zip(*pools, strict=True))
    codes, size = np.ascontiguousarray(rows.codes[:, starts]), np.add.reduceat(rows.size, starts)
    return MixedRows(codes, rows.arity, mean, weight, size, scatter)


def unfitted_groups(table: Table) -> Iterator[str]:
    """The families that one or two categories rule out, each with the states that are the cause."""
    discrete = categories(part_of(table, np.flatnonzero(are_discrete(table))))
    measured = part_of(table, np.flatnonzero(~are_discrete(table)))
    present = weights_of(table) > 0
    values, sound = measurements(measured)[present], []
    for column in discrete:
        codes, name = column.codes[present], column.name
        rows = np.bincount(codes, minlength=len(column.states))
        rarest = int(np.argmin(np.where(rows > 0, rows, len(codes) + 1)))
        has = f"the state {column.states[rarest]!r} has only"
        if rows[rarest] == 1:
            yield f"every arrow from {name!r} to a measurement, as {has} one row"
            continue
        sound.append(column)
        if rows[rarest] <= len(measured.columns):
            yield (
                f"families with {name!r} and {rows[rarest]} or more measurements, "
                f"as {has} {rows[rarest]} rows"
            )
        some_row = np.empty(len(rows), np.int64)
        some_row[codes] = np.arange(len(codes))
        for other, own in zip(measured.names, values.T, strict=True):
            varies = np.bincount(codes, own != own[some_row[codes]], len(rows)) > 0
            if len(constant := np.flatnonzero((rows > 0) & ~varies)):
                yield (
                    f"families with both {name!r} and {other!r}, which is constant in the state "
                    f"{column.states[constant[0]]!r}"
                )
    for one, two in itertools.combinations(sound, 2):
        cell = one.codes[present].astype(np.int64) * len(two.states) + two.codes[present]
        cells, rows = np.unique(cell, return_counts=True)
        if rows.min() == 1:
            first, second = divmod(int(cells[rows.argmin()]), len(two.states))
            yield (
                f"{one.name!r} and {two.name!r} as joint parents of a measurement, as the states "
                f"{one.states[first]!r} and {two.states[second]!r} meet in only one row"
            )


def weighted_log_determinants(
    rows: MixedRows, given: Ints, subsets: Subsets, watch: Watch
) -> Floats:
    """[set of discrete columns, set of continuous ones]: Σ_cells N_j ln det(S_j / N_j).

    It is NaN where the scatter S_j of some cell is singular.
    """
    sums, n = np.zeros((len(given), subsets.total)), subsets.n
    space = new_grouping(rows.codes, rows.arity), new_cholesky(subsets), np.empty((n + 2, n))
    _sum_over_cells(rows, given, subsets, sums, watch.stop, *space)
    return sums


def weighted_log_determinant(
    rows: MixedRows, given: Sequence[int], members: Sequence[int]
) -> float:
    """The same for one pair of sets."""
    cell = np.zeros(len(rows.weight), np.int64)
    for column in given:
        cell = np.unique(cell * rows.arity[column] + rows.codes[column], return_inverse=True)[1]
    values, terms = rows.values[:, members], []
    for own in np.split(np.argsort(cell, kind="stable"), np.cumsum(np.bincount(cell))[:-1]):
        if rows.size[own].sum() <= len(members):
            return math.nan
        total, _, scatter = moments_of(values[own], rows.weight[own])
        if len(rows.scatter):
            scatter += rows.scatter[own].sum(axis=0)[np.ix_(members, members)]
        terms.append(total * log_determinant(scatter / total, range(len(members))))
    return math.fsum(terms)


@kernel
def _sum_over_cells(
    rows: MixedRows,
    given: Ints,
    subsets: Subsets,
    sums: Floats,
    stop: Flags,
    groups: Grouping,
    cholesky: Cholesky,
    space: Floats,
) -> None:
    """For each set of categories, sort the rows into cells and walk each cell's covariance.

    `fewest` is the number of rows in the smallest cell so far. At 1, no set can be fitted.
    """
    for k in range(len(given)):
        if stop[0]:
            return
        sort_rows(groups, given[k])
        start, fewest = 0, subsets.max_size + 1
        while start < len(rows.weight) and fewest > 1 and not stop[0]:
            end = cell_end(groups, given[k], start)
            total = _covariance(rows, groups.order[start:end], space)
            add_log_determinants(space[2:], total, subsets, sums[k], cholesky, stop)
            size = 0
            for row in groups.order[start:end]:
                size += rows.size[row]
            start, fewest = end, min(fewest, size)
        # Rounding must not hide that a cell has too few rows.
        for number in range(subsets.first[fewest], sums.shape[1]):
            sums[k, number] = math.nan


@step
def _covariance(rows: MixedRows, cell: Indices, space: Floats) -> float:
    """Leave the upper triangle in `space[2:]`, and return the weight of the cell."""
    shift, centred, covariance, origin = space[0], space[1], space[2:], rows.values[cell[0]]
    n, total = len(origin), 0.0
    for i in range(n + 2):
        for j in range(n):
            space[i, j] = 0.0
    for row in cell:
        total += rows.weight[row]
        for i in range(n):
            shift[i] += rows.weight[row] * (rows.values[row, i] - origin[i])
    for i in range(n):
        shift[i] /= total
    for row in cell:
        share = rows.weight[row] / total
        for j in range(n):
            centred[j] = rows.values[row, j] - origin[j] - shift[j]
            for i in range(j + 1):
                covariance[i, j] += share * centred[i] * centred[j]
        for i in range(rows.scatter.shape[1]):
            for j in range(i, n):
                covariance[i, j] += rows.scatter[row, i, j] / total
    return total
