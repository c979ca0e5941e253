"""The weight, mean and scatter of rows, to the last bit whatever their order."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from imsetlp.data import ContinuousColumn, Table
from imsetlp.errors import InputError
from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.threads import one_blas_thread
from imsetlp.scores.columns import named, once_per_table, weights_of
from imsetlp.scores.gaussian.gram import Gram

# Squares of numbers in this range neither overflow nor vanish.
_NARROWEST, _LARGEST = 1e-100, 1e100


class Moments(NamedTuple):
    total: float
    mean: Floats
    scatter: Floats  # Σ w (x − mean)(x − mean)ᵀ


def sorted_rows(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The rows that have weight, and their weights, in an order that their contents alone set."""
    rows = np.ascontiguousarray(np.column_stack([values, weights]), np.float64)
    order = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().argsort()
    rows = rows.take(order[weights[order] > 0], axis=0)
    return rows[:, :-1], rows[:, -1].copy()


def moments_of(values: Floats, weights: Floats | None) -> Moments:
    """`values` has one row for each case."""
    values, weights = sorted_rows(values, np.ones(len(values)) if weights is None else weights)
    if not len(weights):
        return Moments(0.0, np.zeros(values.shape[1]), np.zeros((values.shape[1],) * 2))
    # Measured from one of its values, a constant column has a scatter of exactly zero.
    total, centred = float(weights.sum()), values - values[0]
    shift = np.einsum("r,rc->c", weights, centred) / total
    centred -= shift
    centred *= np.sqrt(weights)[:, None]
    with one_blas_thread(scipy_too=False):
        return Moments(total, values[0] + shift, centred.T @ centred)


def triangular_factor(blocks: Iterable[Floats]) -> Floats:
    """F such that FᵀF = XᵀX, where X is the blocks of rows one above another."""
    factor = None
    with one_blas_thread(scipy_too=False):
        for block in blocks:
            rows = block if factor is None else np.vstack([factor, block])
            factor = np.linalg.qr(rows, mode="r")
    return np.asarray(factor)


def measurements(table: Table) -> Floats:
    """[row, column], for a table that has no discrete column."""
    values = np.stack([cast(ContinuousColumn, column).values for column in table.columns])
    huge = np.abs(values).max(axis=1) > _LARGEST
    spread = np.ptp(values.clip(-_LARGEST, _LARGEST), axis=1)
    if len(extreme := np.flatnonzero(huge | ((spread > 0) & (spread < _NARROWEST)))):
        raise InputError(
            f"the values of {named(table, extreme)} exceed 1e100 or vary by less than 1e-100; "
            "change their unit"
        )
    return values.T


@once_per_table
def table_moments(table: Table) -> Moments:
    return moments_of(measurements(table), weights_of(table))


@once_per_table
def table_scatter(table: Table) -> Gram:
    """The scatter matrix, backed by the centred rows."""
    _, mean, scatter = table_moments(table)
    copy = replace(table)  # What is remembered must not keep the table itself alive.

    def factor() -> Floats:
        values, weights = sorted_rows(measurements(copy), weights_of(copy))
        # The mean is rounded, so the rows are centred once more.
        centred = values - mean
        centred -= np.average(centred, axis=0, weights=weights)
        return triangular_factor([centred * np.sqrt(weights)[:, None]])

    return Gram(scatter, factor)


def sample_variances(table: Table) -> Floats:
    total, _, scatter = table_moments(table)
    # Fractional weights may add up to less than one row.
    return scatter.diagonal() / max(total - 1, total / 2)


def refuse_constants(
    table: Table, advice: str = "--discrete (discrete=) reads them as categories"
) -> None:
    if len(constant := np.flatnonzero(table_moments(table).scatter.diagonal() == 0)):
        raise InputError(
            f"there is no variance in {named(table, constant)}; "
            f"--drop (drop=) leaves columns out, and {advice}"
        )
