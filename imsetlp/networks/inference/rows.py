"""Coded rows, as the families of a network take them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from imsetlp.data import Table
from imsetlp.data.table import entries_of
from imsetlp.names import places
from imsetlp.networks.inference.drawing import Columns
from imsetlp.runtime.arrays import Flags, Floats, Ints

# Work on many rows goes a block at a time, so that its arrays take about 8 MB each.
BLOCK_CELLS = 2**20


class Scatter(NamedTuple):
    """Rows in summary. `root` is triangular, and rootᵀ·root = Σ w (x − mean)(x − mean)ᵀ.

    It comes from the rows by QR. Their covariance would lose a residual of 1e-14 of the variance.
    """

    total: float
    mean: Floats
    root: Floats


def triangular_root(matrix: Floats) -> Floats:
    """The square, upper triangular R with RᵀR = matrixᵀ·matrix, and no negative diagonal entry."""
    root = np.zeros((matrix.shape[1],) * 2)
    root[: len(matrix)] = np.linalg.qr(matrix, mode="r")
    return np.asarray(root * np.where(root.diagonal() < 0, -1, 1)[:, None])


def scatter_of(values: Floats, weights: Floats) -> Scatter:
    """`values` has a row for each weight, and the weights are positive."""
    # Measured from one of its values, a constant column has a scatter of exactly zero.
    total, centred = float(weights.sum()), values - values[0]
    shift = weights @ centred / total
    centred -= shift
    centred *= np.sqrt(weights)[:, None]
    return Scatter(total, values[0] + shift, triangular_root(centred))


@dataclass(frozen=True, eq=False)
class Rows:
    """By variable, the codes of a category or the values of a measurement. A blank is −1 or NaN."""

    columns: Columns
    weights: Floats

    @staticmethod
    def of(table: Table) -> "Rows":
        columns = {column.name: entries_of(column) for column in table.columns}
        return Rows(columns, np.ones(table.rows) if table.weights is None else table.weights)

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def total(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def blanks(self) -> dict[str, Flags]:
        """A mark on each blank, for the columns that have any."""
        marks = {
            name: np.isnan(values) if values.dtype.kind == "f" else values < 0
            for name, values in self.columns.items()
        }
        return {name: blank for name, blank in marks.items() if blank.any()}

    def present(self, names: Iterable[str]) -> Flags:
        """A mark on each row that has all of these variables."""
        marks = np.ones(len(self), np.bool_)
        for name in names:
            if name not in self.columns:
                marks[:] = False
            elif name in self.blanks:
                marks &= ~self.blanks[name]
        return marks

    def at(self, index: Ints | Flags | slice, names: Iterable[str] | None = None) -> "Rows":
        """Some of the rows, with all columns or the named ones."""
        kept = self.columns if names is None else names
        return Rows({name: self.columns[name][index] for name in kept}, self.weights[index])

    def blocks(self, cells_for_a_row: int) -> Iterator["Rows"]:
        size = max(1, BLOCK_CELLS // cells_for_a_row)
        return (self.at(slice(start, start + size)) for start in range(0, len(self), size))

    def each(self) -> Iterator["Rows"]:
        return (self.at(slice(row, row + 1)) for row in range(len(self)))

    def scatter(self, names: Sequence[str]) -> Scatter:
        """That of some measurements. One pass over the rows serves every family."""
        place, (total, mean, root) = self._all_measurements
        members = [place[name] for name in names]
        return Scatter(total, mean[members], triangular_root(root[: max(members) + 1, members]))

    @cached_property
    def _all_measurements(self) -> tuple[dict[str, int], Scatter]:
        names = [name for name, values in self.columns.items() if values.dtype.kind == "f"]
        counted = self if self.weights.all() else self.at(self.weights > 0, names)
        values = np.stack([counted.columns[name] for name in names]).T
        return places(names), scatter_of(values, counted.weights)


def groups_of(keys: NDArray[Any]) -> Iterator[Ints]:
    """The places of the equal keys, a group at a time."""
    order = np.argsort(keys, kind="stable")
    ranked = keys[order]
    return iter(np.split(order, np.flatnonzero(ranked[1:] != ranked[:-1]) + 1) if len(keys) else ())


def equal_rows(marks: Flags) -> Iterator[Ints]:
    """The places of the equal rows of a matrix, a group at a time."""
    keys = np.ascontiguousarray(np.packbits(marks, axis=1))
    return groups_of(keys.view(f"V{keys.shape[1]}").ravel())
