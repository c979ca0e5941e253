"""A column as labels and codes, so that later work is done once a label and not once a cell."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imsetlp.data.labels import label_of
from imsetlp.errors import InputError

MISSING = -1
_COUNTING_RANGE = 2**12
_FIRST_ROWS = 2**14


@dataclass(frozen=True, eq=False)
class Cells:
    """Row i holds `labels[codes[i]]`, or nothing if its code is MISSING.

    The labels are all numbers or all text. They are distinct and in use, with two exceptions:
    `declared` labels need not occur, and `fractional` ones are the cells themselves, unsorted.
    Once rows have been dropped, `kept` marks those of the source that remain.
    """

    name: str
    labels: NDArray[Any]
    codes: NDArray[np.int32]
    declared: bool = False
    kept: NDArray[np.bool_] | None = None
    ordered: bool = False

    @property
    def numeric(self) -> bool:
        return self.labels.dtype != object

    @property
    def fractional(self) -> bool:
        return _has_fractions(self.labels)

    @property
    def empty(self) -> NDArray[np.bool_]:
        return self.codes < 0

    @property
    def labels_are_rows(self) -> bool:
        return self.codes is _row_numbers(len(self.codes))

    def texts(self) -> list[str]:
        labels = self.labels.tolist()
        return list(map(label_of, labels) if self.numeric else labels)

    def counts(self, weights: NDArray[np.float64] | None = None) -> NDArray[Any]:
        return np.bincount(self.codes + 1, weights, minlength=len(self.labels) + 1)[1:]

    def first_row(self, code: int) -> str:
        """Where a label first occurs, for a message."""
        row = np.argmax(self.codes == code)
        return f"data row {(row if self.kept is None else np.flatnonzero(self.kept)[row]) + 1}"

    def relabelled(self, labels: NDArray[Any]) -> Self:
        """With a new label for each old one: equal labels merge, and None or NaN is missing."""
        places, distinct = pd.factorize(labels)
        return replace(self, labels=distinct, codes=recoded(self.codes, places))

    def without(self, unwanted: NDArray[np.bool_]) -> Self:
        """With the marked labels gone, and their cells missing."""
        if not unwanted.any():
            return self
        places = np.cumsum(~unwanted, dtype=np.int32) - 1
        places[unwanted] = MISSING
        codes = places if self.labels_are_rows else recoded(self.codes, places)
        rest = replace(self, labels=self.labels[~unwanted], codes=codes)
        # With the last fraction gone, equal numbers must share a label.
        return rest.relabelled(rest.labels) if self.fractional and not rest.fractional else rest

    def at(self, rows: NDArray[np.bool_]) -> "Cells":
        """The cells in the marked rows, none of which is missing."""
        if self.fractional:
            return replace(numeric_cells(self.name, self.labels[self.codes[rows]]), kept=rows)
        cells = replace(self, codes=self.codes[rows], kept=rows)
        return cells if self.declared else _without_unused(cells)


@dataclass(frozen=True)
class Sheet:
    """The columns of a source as they stand, and what was found out about its format."""

    columns: list[Cells]
    format: dict[str, Any] = field(default_factory=dict)


def recoded(codes: NDArray[Any], places: Sequence[int] | NDArray[Any]) -> NDArray[np.int32]:
    """Each code replaced by its place. MISSING stays, as it indexes the last entry."""
    lookup = np.empty(len(places) + 1, np.int32)
    lookup[:-1], lookup[-1] = places, MISSING
    return lookup.take(codes)


def cells_of(name: str, column: "pd.Series[Any]") -> Cells:
    values = column.array
    if isinstance(values, pd.Categorical):
        cells = coded_cells(name, values.categories.tolist(), values.codes, declared=True)
        return replace(cells, ordered=bool(values.ordered))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return numeric_cells(name, np.array(values))
    try:
        codes, labels = column.factorize()
    except (TypeError, NotImplementedError):
        raise InputError(f"column {name!r} holds lists or other compound values") from None
    return coded_cells(name, labels.tolist(), codes)


def coded_cells(
    name: str, values: Iterable[object], codes: NDArray[Any], declared: bool = False
) -> Cells:
    """The cells in which row i holds value number `codes[i]`."""
    labels = np.array([label_of(value) or None for value in values], dtype=object)
    cells = Cells(name, labels, codes.astype(np.int32, copy=False), declared)
    distinct = all(labels) and len(set(labels)) == len(labels)
    return cells if distinct else cells.relabelled(labels)


def numeric_cells(name: str, values: NDArray[Any]) -> Cells:
    """The cells may keep `values` as their labels, so nothing else should own it."""
    if _has_fractions(values):
        cells = Cells(name, values.astype(np.float64, copy=False), _row_numbers(len(values)))
        return cells.without(np.isnan(values))
    if values.dtype.kind == "i" and len(values):
        low, high = int(values.min()), int(values.max())
        if high - low < _COUNTING_RANGE:  # Counting is several times faster than hashing.
            offsets = np.subtract(values, values.dtype.type(low), dtype=np.int32, casting="unsafe")
            return _without_unused(Cells(name, low + np.arange(high - low + 1), offsets))
    codes, labels = pd.factorize(values.astype(values.dtype.newbyteorder("="), copy=False))
    return Cells(name, labels, codes.astype(np.int32))


def _without_unused(cells: Cells) -> Cells:
    # The first rows nearly always hold every label.
    if np.bincount(cells.codes[:_FIRST_ROWS], minlength=len(cells.labels)).all():
        return cells
    return cells.without(cells.counts() == 0)


@lru_cache(maxsize=1)
def _row_numbers(rows: int) -> NDArray[np.int32]:
    """The codes that all the fractional columns of a table share."""
    return np.arange(rows, dtype=np.int32)


def _has_fractions(values: NDArray[Any]) -> bool:
    if values.dtype.kind != "f":
        return False
    # The first few values nearly always settle it.
    return any((np.floor(part) < part).any() for part in (values[:16], values))
