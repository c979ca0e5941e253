"""A column as labels and codes, so that later work is done once a label and not once a cell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.labels import label_of
from imsetlp.names import places

if TYPE_CHECKING:
    import pandas as pd

MISSING = -1
# Whole numbers within this range are told apart by counting, which is faster than sorting.
_COUNTING_RANGE = 2**16
# So many rows nearly always hold every label of a column.
_FIRST_ROWS = 2**14


@dataclass(frozen=True, eq=False)
class Cells:
    """Row i holds `labels[codes[i]]`, or nothing if its code is MISSING.

    The labels are all numbers or all text. They are distinct and in use, with two exceptions:
    `declared` labels need not occur, and `fractional` ones are the cells themselves, unsorted.
    """

    name: str
    labels: NDArray[Any]
    codes: NDArray[np.int32]
    declared: bool = False
    ordered: bool = False
    # What the source stored: "integer", "float", "boolean", "text", or "compound" for lists and
    # the like, whose cells are not read. A text file stores no types.
    stored: str | None = None
    # Once rows have been dropped, a mark on those of the source that remain.
    kept: NDArray[np.bool_] | None = None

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
        """With a new label for each old one: equal labels merge, and empty text is missing."""
        if labels.dtype != object:
            distinct, new_codes = np.unique(labels, return_inverse=True)
            return replace(self, labels=distinct, codes=recoded(self.codes, new_codes))
        place = places(dict.fromkeys(filter(None, labels)))
        if len(place) == len(labels):
            return replace(self, labels=labels)
        codes = recoded(self.codes, [place.get(label, MISSING) for label in labels])
        return replace(self, labels=np.array(list(place), object), codes=codes)

    def without(self, unwanted: NDArray[np.bool_]) -> Self:
        """With the marked labels gone, and their cells missing."""
        if not unwanted.any():
            return self
        new_codes = np.cumsum(~unwanted, dtype=np.int32) - 1
        new_codes[unwanted] = MISSING
        codes = new_codes if self.labels_are_rows else recoded(self.codes, new_codes)
        rest = replace(self, labels=self.labels[~unwanted], codes=codes)
        # With the last fraction gone, equal numbers must share a label.
        return rest.relabelled(rest.labels) if self.fractional and not rest.fractional else rest

    def at(self, rows: NDArray[np.bool_]) -> "Cells":
        """The cells in the marked rows."""
        codes = self.codes[rows]
        if self.fractional:
            values = np.append(self.labels, np.nan).take(codes)
            return replace(numeric_cells(self.name, values), stored=self.stored, kept=rows)
        cells = replace(self, codes=codes, kept=rows)
        return cells if self.declared else _without_unused(cells)


@dataclass(frozen=True)
class Sheet:
    """The columns of a source as they stand, and what was found out about its format."""

    columns: list[Cells]
    format: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Whether the parser may have met this word for missing among numbers.
    held: Callable[[str], bool] = lambda word: False
    # The number of rows behind a covariance matrix, whose columns are then made up.
    sample_size: int | None = None

    @property
    def rows(self) -> int:
        return len(self.columns[0].codes) if self.columns else 0


def recoded(codes: NDArray[Any], new_codes: Sequence[int] | NDArray[Any]) -> NDArray[np.int32]:
    """Each code replaced by its new one. MISSING stays, as it indexes the last entry."""
    lookup = np.empty(len(new_codes) + 1, np.int32)
    lookup[:-1], lookup[-1] = new_codes, MISSING
    return lookup.take(codes)


def pandas_cells(name: str, column: "pd.Series[Any]") -> Cells:
    if column.dtype.name == "category":
        own = column.cat
        cells = coded_cells(name, own.categories.tolist(), own.codes.to_numpy())
        return replace(cells, declared=True, ordered=bool(own.ordered))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return numeric_cells(name, np.array(column))
    try:
        codes, labels = column.factorize()
    except (TypeError, NotImplementedError):
        return _compound_cells(name, len(column))
    return coded_cells(name, labels.tolist(), codes)


def arrow_cells(name: str, column: Any) -> Cells:
    """From a ChunkedArray. A dictionary declares its states."""
    from pyarrow import types

    kind = column.type
    if types.is_integer(kind) or types.is_floating(kind):
        return numeric_cells(name, *_numbers_in(column.chunks))
    if types.is_nested(kind) or hasattr(kind, "storage_type"):
        return _compound_cells(name, len(column))
    declared = types.is_dictionary(kind)
    chunks = (column.unify_dictionaries() if declared else column.dictionary_encode()).chunks
    codes, nulls = _numbers_in([chunk.indices for chunk in chunks])
    if nulls is not None:
        codes = np.where(nulls, MISSING, codes.astype(np.int32))
    cells = coded_cells(name, chunks[-1].dictionary.to_pylist(), codes)
    return replace(cells, declared=declared, ordered=declared and kind.ordered)


def _numbers_in(chunks: list[Any]) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """The values of Arrow arrays, and a mark on the nulls. Arrow's `to_numpy` imports pandas."""
    dtype = np.dtype(str(chunks[0].type).replace("halffloat", "half").replace("float", "single"))
    values, nulls = [], []
    for chunk in filter(len, chunks):
        (valid, stored), start, end = chunk.buffers(), chunk.offset, chunk.offset + len(chunk)
        values.append(np.frombuffer(stored, dtype, end)[start:])
        nulls.append(
            np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")[start:end] == 0
            if chunk.null_count
            else np.zeros(len(chunk), bool)
        )
    has_nulls = any(chunk.null_count for chunk in chunks)
    return np.concatenate(values), np.concatenate(nulls) if has_nulls else None


def coded_cells(name: str, values: Sequence[object], codes: NDArray[Any]) -> Cells:
    """The cells in which row i holds value number `codes[i]`."""
    labels = np.array(["" if value is None else label_of(value) for value in values], object)
    cells = Cells(name, labels, codes.astype(np.int32, copy=False), stored=_type_of(values))
    return cells.relabelled(labels)


def numeric_cells(name: str, values: NDArray[Any], nulls: NDArray[np.bool_] | None = None) -> Cells:
    """The cells may keep `values` as their labels, so nothing else should own it."""
    stored = "float" if values.dtype.kind == "f" else "integer"
    if stored == "float":
        nulls = np.isnan(values) if nulls is None else nulls | np.isnan(values)
        values[nulls] = np.nan  # R's NA is a NaN that would raise warnings.
        if _has_fractions(values):
            labels = values.astype(np.float64, copy=False)
            return Cells(name, labels, _row_numbers(len(values)), stored=stored).without(nulls)
    if nulls is None or not nulls.any():
        return replace(_whole_cells(name, values), stored=stored)
    present, codes = _whole_cells(name, values[~nulls]), np.full(len(values), MISSING, np.int32)
    codes[~nulls] = present.codes
    return replace(present, codes=codes, stored=stored)


def with_unseen_states(cells: Cells, arity: int) -> Cells:
    """Declared with so many states, for a format that counts them but names only those in use."""
    unseen = [f"(unseen {number + 1})" for number in range(arity - len(cells.labels))]
    labels = np.array([*cells.texts(), *unseen], object)
    return replace(cells, labels=labels, declared=True, stored="text" if unseen else cells.stored)


def _whole_cells(name: str, values: NDArray[Any]) -> Cells:
    low, high = (float(values.min()), float(values.max())) if len(values) else (0, np.inf)
    if high - low < _COUNTING_RANGE and abs(low) < 2**30:
        offsets = np.subtract(values, np.int32(low), dtype=np.int32, casting="unsafe")
        return _without_unused(Cells(name, np.arange(int(low), int(high) + 1), offsets))
    labels, codes = np.unique(values, return_inverse=True)
    return Cells(name, labels, codes.astype(np.int32))


def _compound_cells(name: str, rows: int) -> Cells:
    return Cells(name, np.array(["…"], object), np.zeros(rows, np.int32), stored="compound")


def _type_of(values: Sequence[object]) -> str:
    types = set(map(type, values)) - {type(None)}
    for name, base in (("boolean", (bool, np.bool_)), ("integer", Integral), ("float", Real)):
        if types and all(issubclass(own, base) for own in types):
            return name
    return "text"


def _without_unused(cells: Cells) -> Cells:
    if replace(cells, codes=cells.codes[:_FIRST_ROWS]).counts().all():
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
