"""Counting one set of columns with each of many others. Nothing here waits for a compiler."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from imsetlp.data import Table
from imsetlp.runtime.arrays import Floats, Ints, Words
from imsetlp.scores.counting.rows import Rows, rows_of
from imsetlp.scores.counting.terms import CellTerm

# Beyond so many cells in a typical table, a scan of the rows beats intersecting sets of them.
_MOST_CELLS, _MOST_STATES = 400, 32
_LARGEST_WEIGHT = 2**32
_BLOCK_WORDS, _SLOTS = 2**15, 2**16


class OccupiedCells(NamedTuple):
    """The occupied cells of several tables."""

    table: Ints  # the table of each cell
    weight: Ints  # in multiples of the rows' unit


class Counter:
    """Marginal tables of the rows. Variables are numbered as in the table."""

    def __init__(self, rows: Rows) -> None:
        self._rows, self._column = rows, np.argsort(rows.variable)
        self._seen, self._states = rows.seen[self._column], float(rows.seen.mean())
        self._has_bitsets = rows.weight.max() < _LARGEST_WEIGHT and self._states <= _MOST_STATES
        if self._has_bitsets:
            row, self._word_weight = _rows_by_bit(rows.weight)
            self._everything = np.packbits(row[None] >= 0, axis=1, bitorder="little").view(
                np.uint64
            )
            self._own = [self._bitsets_of(column, row) for column in self._column]
            # The count of a variable's most frequent state is what the others leave.
            self._lanes = np.concatenate([own[1:] for own in self._own])
            self._owner = np.repeat(np.arange(len(self._seen)), self._seen - 1)

    def extended(self, members: Sequence[int], extras: Ints) -> OccupiedCells:
        """The table of the members with each of the extras, which rise."""
        cells = self._cell_bitsets(members) if self._has_bitsets else None
        if cells is None:
            return self._scanned(members, extras)
        wanted = np.zeros(len(self._seen), np.bool_)
        wanted[extras] = True
        lanes = self._lanes[wanted[self._owner]]
        common = self._common_weights(cells, np.concatenate([self._everything, lanes]))
        states = self._seen[extras] - 1
        running, end = common.cumsum(axis=1), states.cumsum()
        left = common[:, :1] - (running[:, end] - running[:, end - states])
        counts, tables = np.hstack([left, common[:, 1:]]), np.arange(len(extras))
        cell, lane = counts.nonzero()
        return OccupiedCells(
            np.concatenate([tables, tables.repeat(states)])[lane], counts[cell, lane]
        )

    def _bitsets_of(self, column: int, row: Ints) -> Words:
        states = np.arange(self._rows.seen[column], dtype=np.uint16)
        holds = self._rows.codes[column].take(row) == states[:, None]
        bits: Words = np.packbits(holds, axis=1, bitorder="little").view(np.uint64)
        return bits & self._everything

    def _cell_bitsets(self, members: Sequence[int]) -> Words | None:
        """The rows of each occupied cell, unless the cells are too many."""
        cells = self._everything
        for member in members:
            if len(cells) * self._seen[member] * self._states > _MOST_CELLS:
                return None
            cells = (cells[:, None] & self._own[member]).reshape(-1, cells.shape[1])
            cells = cells[cells.any(axis=1)]
        return cells

    def _common_weights(self, cells: Words, lanes: Words) -> Ints:
        common, step = np.empty((len(cells), len(lanes)), np.int64), 1 + _BLOCK_WORDS // lanes.size
        for start in range(0, len(cells), step):
            rows = np.bitwise_count(cells[start : start + step, None] & lanes)
            common[start : start + step] = rows @ self._word_weight
        return common

    def _scanned(self, members: Sequence[int], extras: Ints) -> OccupiedCells:
        cell, counts = np.zeros(len(self._rows.weight), np.int64), []
        for member in members:
            cell = self._split(cell, member)
        weight = self._rows.weight.astype(np.float64)
        for extra in extras:
            own = np.bincount(self._split(cell, extra), weight)
            counts.append(own[own > 0].astype(np.int64))
        return OccupiedCells(
            np.arange(len(extras)).repeat([*map(len, counts)]), np.concatenate(counts)
        )

    def _split(self, cell: Ints, variable: int) -> Ints:
        """The cell of each row after one more variable, renumbered if most numbers go unused."""
        key: Ints = cell * self._seen[variable] + self._rows.codes[self._column[variable]]
        return key if key.max() < 4 * len(key) else np.unique(key, return_inverse=True)[1]


def _rows_by_bit(weight: Ints) -> tuple[Ints, Floats]:
    """The row that each bit of a bitset stands for, or -1; and what the bits of each word weigh.

    A row appears once for each power of two in its weight.
    """
    planes = [
        np.flatnonzero(weight >> shift & 1) for shift in range(int(weight.max()).bit_length())
    ]
    padded = [np.pad(plane, (0, -len(plane) % 64), constant_values=-1) for plane in planes]
    shift = np.arange(len(planes)).repeat([len(plane) // 64 for plane in padded])
    return np.concatenate(padded), np.exp2(shift, dtype=np.float64)


_COUNTERS: WeakKeyDictionary[Table, Counter] = WeakKeyDictionary()


def counter_of(table: Table) -> Counter:
    """Built once for as long as the table lives."""
    if table not in _COUNTERS:
        _COUNTERS[table] = Counter(rows_of(table))
    return _COUNTERS[table]


class TermSums:
    """Sums of a term over the cells of tables. Terms are kept in a direct-mapped cache."""

    def __init__(self, term: CellTerm, parameter: float, unit: float) -> None:
        self._term, self._parameter, self._unit = term, parameter, unit
        self._owner, self._value = np.zeros(_SLOTS, np.complex128), np.empty(_SLOTS)

    def __call__(self, counts: OccupiedCells, cells: Floats) -> Floats:
        """`cells` says how many each table has, occupied or not."""
        offset = (np.log(cells) * 1e9).astype(np.int64)
        slot = (counts.weight + offset[counts.table]) & (_SLOTS - 1)
        key, terms = counts.weight + 1j * cells[counts.table], self._value[slot]
        if len(new := np.flatnonzero(self._owner[slot] != key)):
            term, unit, parameter = self._term, self._unit, self._parameter
            terms[new] = [term(k.real * unit, k.imag, parameter) for k in key[new].tolist()]
            self._owner[slot[new]], self._value[slot[new]] = key[new], terms[new]
        return np.asarray(np.bincount(counts.table, terms, len(cells)), np.float64)
