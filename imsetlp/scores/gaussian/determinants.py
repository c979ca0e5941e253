"""ln det M_AA for every set A, by extending a Cholesky factor along a depth-first walk."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints, int64
from imsetlp.runtime.jit import kernel, step
from imsetlp.runtime.watch import Watch
from imsetlp.scores.subsets import Subsets, rough_count

# A column is collinear with others if its residual variance is below this share of the variances
# that cancelled to leave it, as rounding errors grow with those.
SINGULAR = 1e-10
# One logarithm and a share of an elimination, on the fixed scale of `predicted_seconds`.
_SECONDS_A_SET = 2e-8


class Cholesky(NamedTuple):
    """Work space, by depth."""

    factor: Floats  # [depth, column]
    residual: Floats  # [depth, column]: what the members so far leave of the diagonal
    cancelled: Floats  # [depth, column]: the size of the terms whose difference that is
    log_det: Floats
    rank: Ints  # of the members so far, among the sets of their size
    following: Ints  # the next column to try


def new_cholesky(subsets: Subsets) -> Cholesky:
    depths = subsets.max_size + 1
    factor, residual, cancelled = np.empty((3, depths, subsets.n))
    rank, following = np.zeros((2, depths), np.int64)
    return Cholesky(factor, residual, cancelled, np.zeros(depths), rank, following)


def log_determinants(matrix: Floats, subsets: Subsets, watch: Watch) -> Floats:
    """NaN for a set whose matrix is singular, or too nearly so to be trusted."""
    is_diagonal = np.count_nonzero(matrix) == np.count_nonzero(matrix.diagonal() > 0) == len(matrix)
    if is_diagonal and not watch.stopped:
        return subsets.fold(np.add, np.log(matrix.diagonal()))
    sums = np.zeros(subsets.total)
    _walk(np.ascontiguousarray(matrix), subsets, sums, new_cholesky(subsets), watch.stop)
    return sums


def log_determinant(matrix: Floats, members: Sequence[int]) -> float:
    """The same for one set."""
    block = matrix[np.ix_(members, members)]
    try:
        factor = np.linalg.cholesky(block)
        growth = np.square(np.linalg.inv(factor / np.sqrt(block.diagonal())[:, None])).sum(axis=1)
    except np.linalg.LinAlgError:
        return math.nan
    return 2 * math.fsum(np.log(factor.diagonal())) if (SINGULAR * growth < 1).all() else math.nan


def extended_log_determinants(matrix: Floats, members: Sequence[int], extras: Ints) -> Floats:
    """The same for one set with each of some other columns."""
    columns = np.array([*members, *extras])
    rows, residual = matrix[np.ix_(columns[: len(members)], columns)], matrix.diagonal()[columns]
    cancelled = residual.copy()
    for place, row in enumerate(rows):
        pivot = residual[place] if residual[place] > SINGULAR * cancelled[place] else math.nan
        later, slope = slice(place + 1, None), row[place + 1 :] / pivot
        rows[later, later] -= row[later][: len(rows) - place - 1, None] * slope
        residual[later] -= row[later] * slope
        cancelled[later] += slope**2 * cancelled[place]
    logs = np.log(np.where(residual > SINGULAR * cancelled, residual, math.nan))
    return np.asarray(logs[: len(members)].sum() + logs[len(members) :])


def determinant_seconds(n: int, max_size: int) -> float:
    return _SECONDS_A_SET * rough_count(n, max_size)


@kernel
def _walk(matrix: Floats, subsets: Subsets, sums: Floats, space: Cholesky, stop: Flags) -> None:
    add_log_determinants(matrix, 1.0, subsets, sums, space, stop)


@step
def add_log_determinants(
    matrix: Floats, weight: float, subsets: Subsets, sums: Floats, space: Cholesky, stop: Flags
) -> None:
    """Add `weight` times each subset's log determinant to its sum.

    The sets are visited depth first, with their members rising. A set's determinant is that of
    the set without its last member, times what the others leave of that member's variance.
    """
    for column in range(subsets.n):
        space.residual[0, column] = space.cancelled[0, column] = matrix[column, column]
    depth = space.following[0] = int64(0)
    while depth >= 0 and subsets.max_size > 0 and not stop[0]:
        column = space.following[depth]
        if column == subsets.n:
            depth -= 1
            continue
        pivot = space.residual[depth, column]
        if not pivot > SINGULAR * space.cancelled[depth, column]:
            pivot = math.nan
        space.log_det[depth + 1] = space.log_det[depth] + math.log(pivot)
        space.rank[depth + 1] = space.rank[depth] + subsets.binomial[depth + 1, column]
        sums[subsets.first[depth + 1] + space.rank[depth + 1]] += weight * space.log_det[depth + 1]
        space.following[depth] = space.following[depth + 1] = column + 1
        if depth + 1 < subsets.max_size:
            _eliminate(matrix, space, depth, column, math.sqrt(pivot))
            depth += 1


@step
def _eliminate(matrix: Floats, space: Cholesky, depth: int, column: int, root: float) -> None:
    """Work out the factor's row for a new member, and take it off the later columns' residuals."""
    for later in range(column + 1, len(matrix)):
        entry = matrix[column, later]
        for above in range(depth):
            entry -= space.factor[above, column] * space.factor[above, later]
        space.factor[depth, later] = entry = entry / root
        space.residual[depth + 1, later] = space.residual[depth, later] - entry * entry
        inherited = (entry / root) ** 2 * space.cancelled[depth, column]
        space.cancelled[depth + 1, later] = space.cancelled[depth, later] + inherited
