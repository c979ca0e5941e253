"""Counting by splitting the cells of a partition of the rows by one more column."""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Floats, Indices, Ints, int64
from imsetlp.runtime.jit import step
from imsetlp.scores.counting.rows import Rows
from imsetlp.scores.counting.terms import CellTerm, Memo, stretch_of, term_of

_LARGEST_DIRECT_TABLE = 2**21


class Partitions(NamedTuple):
    """The partition at each depth of the walk, and work space.

    A row of weight one that is alone in its cell stays alone, so it is set aside.
    """

    row: Indices  # [depth, k]: the rows not set aside
    cell: Indices  # [depth, k]: the cell of each
    size: Ints  # how many such rows
    occupied: Ints  # how many cells they fill
    alone: Ints  # how many rows are set aside
    cells: Floats  # the product of the arities
    slot: Indices  # where each row was counted
    counts: Ints  # by slot; all zero between splits
    owner: Ints  # by slot: the key that holds it, when keys are hashed
    renamed: Indices  # by slot: the new cell


def new_partitions(rows: Rows, depths: int) -> Partitions:
    size = len(rows.weight)
    slots = max(2 << size.bit_length(), min(size * int(rows.seen.max()), _LARGEST_DIRECT_TABLE))
    parts = Partitions(
        row=np.empty((depths, size), np.uint32),
        cell=np.zeros((depths, size), np.uint32),
        size=np.full(depths, size),
        occupied=np.ones(depths, np.int64),
        alone=np.zeros(depths, np.int64),
        cells=np.ones(depths),
        slot=np.empty(size, np.uint32),
        counts=np.zeros(slots, np.int64),
        owner=np.empty(2 << size.bit_length(), np.int64),
        renamed=np.empty(slots, np.uint32),
    )
    parts.row[0] = np.arange(size)
    return parts


@step
def split(
    term: CellTerm, memo: Memo, rows: Rows, parts: Partitions, depth: int, column: int, keep: bool
) -> float:
    """Sum the terms of the cells after a split. With `keep`, store them one level deeper."""
    slots = parts.occupied[depth] * rows.seen[column]
    if slots <= len(parts.counts):
        _count_directly(rows, parts, depth, column)
    else:
        _count_hashed(rows, parts, depth, column)
    cells = parts.cells[depth] * rows.arity[column]
    if keep:
        _keep_cells(parts, depth)
        parts.cells[depth + 1] = cells
    return _drain_counts(term, memo, parts, depth, slots, cells)


@step
def _count_directly(rows: Rows, parts: Partitions, depth: int, column: int) -> None:
    codes, states = rows.codes[column], np.uint32(rows.seen[column])
    row, cell = parts.row[depth], parts.cell[depth]
    for k in range(parts.size[depth]):
        slot = np.uint32(cell[k] * states + codes[row[k]])
        parts.slot[k] = slot
        parts.counts[slot] += rows.weight[row[k]]


@step
def _count_hashed(rows: Rows, parts: Partitions, depth: int, column: int) -> None:
    last = len(parts.owner) - 1
    for k in range(parts.size[depth]):
        row = parts.row[depth, k]
        key = int64(parts.cell[depth, k]) * rows.seen[column] + rows.codes[column, row]
        slot = (key * 0x2545F4914F6CDD1D >> 30) & last
        while parts.counts[slot] and parts.owner[slot] != key:
            slot = (slot + 1) & last
        parts.owner[slot] = key
        parts.slot[k] = slot
        parts.counts[slot] += rows.weight[row]


@step
def _keep_cells(parts: Partitions, depth: int) -> None:
    """Number the new cells and set lone rows aside, without a branch to mispredict."""
    size, row, cell = parts.size[depth], parts.row[depth + 1], parts.cell[depth + 1]
    kept = np.uint32(0)
    for k in range(size):
        slot = parts.slot[k]
        row[kept] = parts.row[depth, k]
        cell[kept] = slot
        parts.renamed[slot] = 0
        kept = np.uint32(kept + (parts.counts[slot] > 1))
    occupied = 0
    for k in range(int64(kept)):
        name = int64(parts.renamed[cell[k]])
        occupied += name == 0
        name += occupied * (name == 0)
        parts.renamed[cell[k]] = name
        cell[k] = name - 1
    parts.size[depth + 1] = kept
    parts.occupied[depth + 1] = occupied
    parts.alone[depth + 1] = parts.alone[depth] + size - kept


@step
def _drain_counts(
    term: CellTerm, memo: Memo, parts: Partitions, depth: int, slots: int, cells: float
) -> float:
    """Sum the terms and clear the counts, by slot or by row, whichever are fewer."""
    stretch, size = stretch_of(memo, cells), parts.size[depth]
    total = parts.alone[depth] * term_of(term, stretch, int64(1))
    for k in range(min(slots, size)):
        slot = np.uint32(k) if slots <= size else parts.slot[k]
        total += term_of(term, stretch, parts.counts[slot])
        parts.counts[slot] = 0
    return float(total)
