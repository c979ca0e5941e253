"""Counting the last two columns of a set for all choices of the last one at once.

Each row is written as indicators, one lane for each state. Adding up the rows of a cell, a block of
lanes at a time, counts its split by every later column. A column's first state is its most
frequent, and is never counted: it is what the others leave.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imsetlp.runtime.arrays import Bytes, Indices, Ints, Words, int64
from imsetlp.runtime.jit import step
from imsetlp.runtime.lanes import BLOCK_BYTES, add_lanes
from imsetlp.scores.counting.bitsets import (
    MOST_CELLS,
    Bitsets,
    cells_to_bitsets,
    common_weight,
    new_bitsets,
)
from imsetlp.scores.counting.partitions import Partitions
from imsetlp.scores.counting.rows import Rows
from imsetlp.scores.counting.terms import CellTerm, Memo, stretch_of, term_of

Counts = NDArray[np.unsignedinteger]

_INDICATOR_BYTES = 2**28
_TALLY_ENTRIES = 2**19


class Indicators(NamedTuple):
    """Lane 0 counts every row. The last column's states come next, then the one's before it."""

    lanes: Bytes  # [row, lane], flat
    width: int  # lanes a row
    end: Ints  # by column: where its lanes end, and those of the column before begin
    block: int  # lanes a block
    rare_start: Ints  # by column: where its rows begin in `rare`
    rare: Indices  # for each column, the rows that are not in its first state
    bitsets: Bitsets


class Tally(NamedTuple):
    """One thread's work space."""

    indicators: Indicators  # shared by all threads
    cell_of: Indices  # by row; rows that are set aside share one cell after the others
    whole: Counts  # [cell, lane], flat
    split: Counts  # [cell, state, lane], flat
    filled: Ints  # the offsets in `split` of the cells that hold a row
    cell_words: Words  # [cell, word]: the cells as bitsets, when they are few
    part_words: Words


def new_indicators(rows: Rows) -> Indicators:
    size, total = len(rows.weight), int(rows.weight.sum())
    block = BLOCK_BYTES // (2 if total < 2**16 else 4 if total < 2**32 else 8)
    end = np.append(1 + np.cumsum(rows.seen[::-1] - 1)[::-1], 1)
    room = max(block, _INDICATOR_BYTES // size)
    width = -(-int(end[end <= room].max(initial=0)) // block) * block
    lanes = np.zeros((size, width), np.uint8)
    lanes[:, :1] = 1
    rare = [np.flatnonzero(codes != 0).astype(np.uint32) for codes in rows.codes]
    for column in np.flatnonzero(end[:-1] <= width):
        row = rare[column].astype(np.int64)
        lanes.ravel()[row * width + rows.codes[column].take(row) + (end[column + 1] - 1)] = 1
    rare_start = np.cumsum([0, *map(len, rare)])
    return Indicators(
        lanes.ravel(), width, end, block, rare_start, np.concatenate(rare), new_bitsets(rows, width)
    )


def new_counts(indicators: Indicators, entries: int) -> Counts:
    """Zeros that are wide enough for any count, and start on a cache line."""
    counts = np.zeros(entries + BLOCK_BYTES, f"u{BLOCK_BYTES // indicators.block}")
    return counts[-counts.ctypes.data % BLOCK_BYTES // counts.itemsize :][:entries]


def new_tally(rows: Rows, indicators: Indicators) -> Tally:
    size, words = (
        len(rows.weight),
        np.empty((MOST_CELLS + 2, len(indicators.bitsets.shift)), np.uint64),
    )
    return Tally(
        indicators,
        np.empty(size, np.uint32),
        new_counts(indicators, _TALLY_ENTRIES),
        new_counts(indicators, _TALLY_ENTRIES),
        np.empty(size, np.int64),
        words[1:],
        words[0],
    )


@step
def _width_after(indicators: Indicators, column: int) -> int:
    return int(-(-indicators.end[column + 1] // indicators.block) * indicators.block)


@step
def tally_pays(rows: Rows, tally: Tally, parts: Partitions, depth: int, column: int) -> bool:
    """Whether a tally beats a scan, for the splits by `column` and by each later column."""
    indicators = tally.indicators
    width, size = _width_after(indicators, column), parts.size[depth]
    cells, later = (parts.occupied[depth] + 1) * rows.seen[column], len(rows.seen) - column - 1
    if width > indicators.width or cells * width > _TALLY_ENTRIES:
        return False
    adding = min(_filling_costs(rows, indicators, parts.occupied[depth], column))
    adding += cells * (1 + width / indicators.block)
    summing = 0.4 * cells * size / (cells + size) * (indicators.end[column + 1] + later)
    return bool(adding + summing < (later + 2) * size)


@step
def _filling_costs(
    rows: Rows, indicators: Indicators, occupied: int, column: int
) -> tuple[float, float]:
    """Of adding rows and of intersecting bitsets, in units of one row scanned."""
    lanes, words = indicators.end[column + 1], len(indicators.bitsets.shift)
    rare = indicators.rare_start[column + 1] - indicators.rare_start[column]
    by_rows = rare * (1.0 + 0.5 * lanes / indicators.block)
    if not words or occupied > MOST_CELLS or indicators.end[column] > len(indicators.bitsets.words):
        return by_rows, np.inf
    return by_rows, occupied * (rows.seen[column] - 1) * lanes * (3 + 0.06 * words)


@step
def load_cells(rows: Rows, tally: Tally, parts: Partitions, depth: int, column: int) -> int:
    """Count the states after `column` in each cell, and return the width of those counts."""
    indicators = tally.indicators
    width, occupied = _width_after(indicators, column), parts.occupied[depth]
    for entry in range(occupied * width):
        tally.whole[entry] = 0
    for row in range(len(tally.cell_of)):
        tally.cell_of[row] = occupied
    for k in range(parts.size[depth]):
        row, cell = parts.row[depth, k], parts.cell[depth, k]
        tally.cell_of[row] = cell
        add_lanes(
            tally.whole,
            cell * width,
            indicators.lanes,
            row * indicators.width,
            rows.weight[row],
            width,
        )
    if occupied <= MOST_CELLS:
        cells_to_bitsets(indicators.bitsets, tally.cell_of, occupied, tally.cell_words)
    return width


@step
def split_cells(rows: Rows, tally: Tally, occupied: int, loaded: int, column: int) -> int:
    """Split the loaded cells by `column`, and return how many of the parts hold a row."""
    indicators = tally.indicators
    width, states = _width_after(indicators, column), rows.seen[column]
    for entry in range(occupied * states * width):
        tally.split[entry] = 0
    by_rows, by_bitsets = _filling_costs(rows, indicators, occupied, column)
    if by_rows < by_bitsets:
        _add_rows(rows, tally, column, width)
    else:
        _intersect(tally, occupied, column, width)
    filled = 0
    for cell in range(occupied):
        first = cell * states * width
        add_lanes(tally.split, first, tally.whole, cell * loaded, 1, width)
        for state in range(states - 1, -1, -1):
            part = first + state * width
            if tally.split[part]:
                tally.filled[filled] = part
                filled += 1
                if state:
                    add_lanes(tally.split, first, tally.split, part, -1, width)
    return filled


@step
def _add_rows(rows: Rows, tally: Tally, column: int, width: int) -> None:
    indicators, states, codes = tally.indicators, rows.seen[column], rows.codes[column]
    for k in range(indicators.rare_start[column], indicators.rare_start[column + 1]):
        row = indicators.rare[np.uint64(k)]
        at = (tally.cell_of[row] * states + codes[row]) * width
        add_lanes(
            tally.split, at, indicators.lanes, row * indicators.width, rows.weight[row], width
        )


@step
def _intersect(tally: Tally, occupied: int, column: int, width: int) -> None:
    indicators = tally.indicators
    words, shift, lanes = (
        indicators.bitsets.words,
        indicators.bitsets.shift,
        indicators.end[column + 1],
    )
    states = indicators.end[column] - lanes + 1
    for cell in range(occupied):
        for state in range(1, states):
            counts, own = tally.split[(cell * states + state) * width :], words[lanes + state - 1]
            for word in range(len(shift)):
                tally.part_words[word] = tally.cell_words[cell, word] & own[word]
            for lane in range(lanes):
                counts[lane] = common_weight(tally.part_words, words[lane], shift)
                if counts[0] == 0:
                    break


@step
def sum_terms(
    term: CellTerm,
    memo: Memo,
    tally: Tally,
    filled: int,
    lanes: tuple[int, int],
    cells: float,
    alone: int,
) -> float:
    """The sum of terms when the parts are split by the column that has this range of lanes."""
    stretch = stretch_of(memo, cells)
    total, firsts = alone * term_of(term, stretch, int64(1), cells), 0.0
    for part in tally.filled[:filled]:
        left = int64(tally.split[np.uint64(part)])
        for lane in range(np.uint64(part + lanes[0]), np.uint64(part + lanes[1])):
            count = int64(tally.split[lane])
            total += term_of(term, stretch, count, cells)
            left -= count
        firsts += term_of(term, stretch, left, cells)
    return float(total + firsts)
