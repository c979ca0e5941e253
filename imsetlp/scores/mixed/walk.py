"""The mixed criterion on every set, by extending a Cholesky factor a block at a time."""

import math
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints, int64
from imsetlp.runtime.jit import kernel, step
from imsetlp.scores.gaussian.determinants import SINGULAR
from imsetlp.scores.mixed.design import Design
from imsetlp.scores.subsets import Subsets, add_member, number_with


class Terms(NamedTuple):
    """What the l measurements C of a set add to the value of its categories D:

    by_size[l] + Σ_C by_member − weight[l] · ln det M_{D∪C} + weight[0] · ln det M_D
    """

    by_size: Floats
    by_member: Floats
    weight: Floats


class _Blocks(NamedTuple):
    matrix: Floats
    variable: Ints
    start: Ints
    categories: int


class _Path(NamedTuple):
    """Work space. The set at a depth has that many members."""

    factor: Floats  # [row, column]: one row for each column of the members' blocks
    residual: Floats  # [depth, column]: what the members leave of the diagonal
    cancelled: Floats  # [depth, column]: the size of the terms whose difference that is
    log_det: Floats
    fixed: Floats  # the terms of the set's value that further measurements do not change
    rows: Ints  # how many rows of the factor are filled
    measured: Ints  # how many members are measurements
    following: Ints  # the next block to try
    members: Ints  # [depth]: the variables, rising


def add_measured_sets(
    design: Design, categories: int, terms: Terms, subsets: Subsets, values: Floats, stop: Flags
) -> None:
    """Fill in the sets that have a measurement, given the values of the sets that have none.

    A set that rounding has spoilt gets NaN.
    """
    depths, width = subsets.max_size + 1, len(design.gram.matrix)
    widest = np.sort(np.diff(design.start))[::-1][: subsets.max_size]
    residual, cancelled = np.tile(design.gram.matrix.diagonal(), (2, depths, 1))
    log_det, fixed = np.zeros((2, depths))
    rows, measured, following = np.zeros((3, depths), np.int64)
    factor, members = np.zeros((widest.sum(), width)), np.zeros((depths, depths), np.int64)
    path = _Path(factor, residual, cancelled, log_det, fixed, rows, measured, following, members)
    fixed[0] = values[0]
    blocks = _Blocks(design.gram.matrix, design.variable, design.start, categories)
    if subsets.max_size:
        _walk(blocks, terms, subsets, path, values, stop)


@kernel
def _walk(
    blocks: _Blocks, terms: Terms, subsets: Subsets, path: _Path, values: Floats, stop: Flags
) -> None:
    """Visit the sets depth first. Categories come first, so they are a prefix of every path."""
    depth = int64(0)
    while depth >= 0 and not stop[0]:
        block, last = path.following[depth], depth + 1 == subsets.max_size
        if last:
            block = max(block, blocks.categories)
        if block == subsets.n:
            depth -= 1
            continue
        path.following[depth] = path.following[depth + 1] = block + 1
        variable = blocks.variable[block]
        number = number_with(subsets, path.members[depth], depth, variable)
        if last:
            path.log_det[depth + 1] = path.log_det[depth] + math.log(
                _pivot(path, depth, blocks.start[block])
            )
        else:
            _descend(blocks, path, depth, block, depth + 2 == subsets.max_size)
        log_det = path.log_det[depth + 1]
        if block < blocks.categories:
            path.measured[depth + 1] = 0
            path.fixed[depth + 1] = values[number] + terms.weight[0] * log_det
        else:
            size = path.measured[depth + 1] = path.measured[depth] + 1
            path.fixed[depth + 1] = path.fixed[depth] + terms.by_member[variable]
            values[number] = (
                path.fixed[depth + 1] + terms.by_size[size] - terms.weight[size] * log_det
            )
        depth += not last


@step
def _pivot(path: _Path, depth: int, column: int) -> float:
    pivot = path.residual[depth, column]
    return pivot if pivot > SINGULAR * path.cancelled[depth, column] else math.nan


@step
def _descend(blocks: _Blocks, path: _Path, depth: int, block: int, one_more: bool) -> None:
    """Add a block to the path. With only `one_more` member to come, that is a measurement."""
    first, end, width = blocks.start[block], blocks.start[block + 1], len(blocks.matrix)
    wanted = max(end, blocks.start[blocks.categories]) if one_more else end
    for column in range(first, width):
        path.residual[depth + 1, column] = path.residual[depth, column]
        path.cancelled[depth + 1, column] = path.cancelled[depth, column]
    log_det, row = path.log_det[depth], path.rows[depth]
    for column in range(first, end):
        pivot = _pivot(path, depth + 1, column)
        log_det += math.log(pivot)
        for begin, until in ((column + 1, end), (wanted, width)):
            _eliminate(blocks.matrix, path, depth + 1, row, column, pivot, begin, until)
        row += 1
    path.log_det[depth + 1], path.rows[depth + 1] = log_det, row
    add_member(path.members, depth, blocks.variable[block])


@step
def _eliminate(
    matrix: Floats,
    path: _Path,
    depth: int,
    row: int,
    column: int,
    pivot: float,
    begin: int,
    until: int,
) -> None:
    """Work out a stretch of the factor's next row, and take it off those columns' residuals."""
    entries, root = path.factor[row], math.sqrt(pivot)
    for later in range(begin, until):
        entries[later] = matrix[column, later]
    for above in range(row):
        multiple = path.factor[above, column]
        for later in range(begin, until):
            entries[later] -= multiple * path.factor[above, later]
    for later in range(begin, until):
        entry = entries[later] / root
        entries[later] = entry
        path.residual[depth, later] -= entry * entry
        path.cancelled[depth, later] += entry * entry / pivot * path.cancelled[depth, column]
