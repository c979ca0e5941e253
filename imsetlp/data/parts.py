"""A column's share of one block of rows, and the shares joined into its cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imsetlp.data.cells import Cells, coded_cells, numeric_cells
from imsetlp.data.labels import in_state_order
from imsetlp.names import places

_WORD = np.dtype(np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_EXACT_WHOLE_NUMBERS = 2**53
_FEW_LABELS = 100


@dataclass(frozen=True, eq=False)
class Part:
    """Numbers, with NaN for missing; or, where there are labels, their codes."""

    values: NDArray[Any]
    labels: list[str] | None = None

    @property
    def empty(self) -> NDArray[np.bool_]:
        if self.labels is None:
            return np.asarray(np.isnan(self.values))
        blank = [not label or label.isspace() for label in self.labels]
        return np.take(blank, self.values) if any(blank) else np.zeros(len(self.values), bool)

    def occurrences(self, character: str) -> int:
        in_label = [label.count(character) for label in self.labels or []]
        return int(np.bincount(self.values) @ in_label) if any(in_label) else 0


def part_of(column: "pd.Series[Any]", label_type: np.dtype[Any] | None) -> Part | None:
    """None if the cells do not fit the type: a word among numbers, or a label cut short."""
    if label_type is None:
        return Part(_narrowed(column.to_numpy())) if column.dtype.kind in "iuf" else None
    if label_type.kind == "S":
        return _unpacked(np.ascontiguousarray(column.array, label_type))
    codes, labels = pd.factorize(column.to_numpy())
    return Part(_narrowed(codes), labels.tolist())


def joined(name: str, *parts: Part) -> Cells | None:
    """None if the column must be read again, as text, for its cells to keep their meaning."""
    if all(part.labels is not None for part in parts):
        return _joined_labels(name, parts)
    if any(part.labels is not None for part in parts):
        return None
    values = np.concatenate([part.values for part in parts])
    if values.dtype.kind == "f":
        # Gaps, and other blocks, turn whole numbers into floats, which round long identifiers.
        whole = [part.values for part in parts if part.values.dtype.kind != "f"]
        suspects = [values] if np.isnan(values).any() else whole
        if any((np.abs(some) >= _EXACT_WHOLE_NUMBERS).any() for some in suspects):
            return None
    return numeric_cells(name, values)


def _joined_labels(name: str, parts: Sequence[Part]) -> Cells:
    labels = tuple(dict.fromkeys(label for part in parts for label in part.labels or []))
    if len(labels) <= _FEW_LABELS:
        labels = in_state_order(labels)  # That saves coding the column again.
    known = places(labels)
    codes, start = np.empty(sum(len(part.values) for part in parts), np.int32), 0
    for part in parts:
        own = np.array([known[label] for label in part.labels or []], np.int32)
        end = start + len(part.values)
        own.take(part.values, out=codes[start:end], mode="clip")  # Unchecked, and so unbuffered.
        start = end
    return coded_cells(name, labels, codes)


def _unpacked(packed: NDArray[np.bytes_]) -> Part | None:
    """Labels of a fixed width hash as integers, several times faster than as text."""
    words = packed.view(_WORD).reshape(len(packed), -1)
    keys = words[:, 0]
    for word in words.T[1:]:
        keys = keys * _MIXER + word
    codes, distinct = pd.factorize(keys, size_hint=2**8)
    if words.shape[1] > 1:
        examples = np.empty(len(distinct), np.intp)
        examples[codes] = np.arange(len(codes))
        distinct = words[examples]
        if not np.array_equal(distinct.take(codes, axis=0), words):
            return None
    labels = distinct.view(packed.dtype).ravel().tolist()
    if max(map(len, labels)) == packed.itemsize:
        return None
    return Part(_narrowed(codes), [label.decode() for label in labels])


def _narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """Small whole numbers in a byte each, since every part is kept until the last is read."""
    small = values.dtype.kind == "i" and 0 <= np.bitwise_or.reduce(values) < 2**7
    return values.astype(np.int8) if small else values
