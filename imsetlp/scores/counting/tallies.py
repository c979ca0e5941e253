"""Counting the last three columns of a set, for all choices of the last one at once.

The rows of each cell of the earlier columns are packed into words, with one *lane* of words for
each state of each later column. Two lanes pick out the rows of a finer cell. Counting their bits in
all lanes side by side splits that cell by every later column.
"""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Bytes, Floats, Ints, Words, aligned, int64
from imsetlp.runtime.bits import bit, lowest_bit
from imsetlp.runtime.jit import rare_step, step
from imsetlp.runtime.lanes import COUNTED_LANES, add_lanes, count_lanes, subtract_lanes
from imsetlp.scores.counting.partitions import Partitions
from imsetlp.scores.counting.rows import MOST_INDICATORS, Rows
from imsetlp.scores.counting.terms import CellTerm, Memo, Stretch, stretch_of, sum_of_terms, term_of

# Room for counts, and for words beyond twice those that the rows fill. Unused pages cost nothing.
_MOST_COUNTS, _SPARE_WORDS = 2**21, 2**20
# The rows of `counts`: zeros, what is left of a cell, a batch of parts, and then the cells.
_ZEROS, _REST, _FIRST_PART, _FIRST_CELL = 0, 1, 2, 66
# In units of one row scanned: to count one lane of one word, to add a term, and to start on a part.
_COST_A_WORD, _COST_A_TERM, _COST_A_PART = 0.03, 0.15, 8.0


class Lanes(NamedTuple):
    """Lane 0 holds every row. The last column's states come next, then the one's before it.

    If there is no room for all the columns, the first ones have no lanes.
    """

    holds: Bytes  # [row, lane], flat
    used: int
    width: int  # lanes a row
    end: Ints  # by column: where its lanes end, and those of the column before begin
    planes: int  # bits in the heaviest row's weight


class Tally(NamedTuple):
    """One thread's work space. A row is packed once for each power of two in its weight."""

    lanes: Lanes  # shared by all threads
    words: Words  # [word, lane], flat
    shift: Ints  # by word: each of its rows weighs 2**shift
    first_word: Ints  # by packed cell
    next_bit: Ints  # [packed cell, plane], flat
    counts: Ints  # [cell, lane], flat
    packed_cell: Ints  # by cell: the one that it lies in
    own_lane: Ints  # by cell: the lane that picks out its rows there
    total: Floats  # by column: the terms so far of the table that it extends


def new_lanes(rows: Rows) -> Lanes:
    size, end = len(rows.weight), np.append(1 + np.cumsum(rows.seen[::-1])[::-1], 1)
    used = int(end[end <= max(1, MOST_INDICATORS // size)].max())
    # An odd number of cache lines a row spreads the rows over the whole cache.
    width = -(-used // COUNTED_LANES) * COUNTED_LANES + COUNTED_LANES // 2
    holds, row = np.zeros(size * width, np.uint8), np.arange(size) * width
    holds[row] = 1
    for column in np.flatnonzero(end[:-1] <= used):
        holds[end[column + 1] :][row + rows.codes[column]] = 1
    return Lanes(holds, used, width, end, int(rows.weight.max()).bit_length())


def new_tally(rows: Rows, lanes: Lanes) -> Tally:
    words = int(np.bitwise_count(rows.weight).sum()) // 32 + _SPARE_WORDS // lanes.width + 1
    cells = _FIRST_CELL + 1 + _MOST_COUNTS // lanes.width
    return Tally(
        lanes,
        words=aligned(words * lanes.width, np.uint64),
        shift=np.empty(words, np.int64),
        first_word=np.empty(words + 1, np.int64),
        next_bit=np.empty(words * lanes.planes, np.int64),
        counts=aligned(cells * lanes.width, np.int64, np.zeros),
        packed_cell=np.empty(cells, np.int64),
        own_lane=np.empty(cells, np.int64),
        total=np.empty(len(rows.seen)),
    )


@rare_step
def pack(rows: Rows, tally: Tally, parts: Partitions, depth: int, column: int, words: int) -> None:
    """Fill the words that are laid out for the cells at a depth, from this column on."""
    lanes = tally.lanes
    width = -(-lanes.end[column] // COUNTED_LANES) * COUNTED_LANES
    for word in range(words):
        for lane in range(word * lanes.width, word * lanes.width + width):
            tally.words[np.uint64(lane)] = 0
    for k in range(parts.size[depth]):
        row, cell = parts.row[depth, k], parts.cell[depth, k]
        weight = rows.weight[row]
        while weight:
            group = np.uint64(cell * lanes.planes + lowest_bit(np.uint64(weight)))
            at, own = (tally.next_bit[group] >> 6) * lanes.width, bit(tally.next_bit[group] & 63)
            add_lanes(tally.words, at, lanes.holds, row * lanes.width, int64(own), width)
            tally.next_bit[group] += 1
            weight &= weight - 1


@rare_step
def lay_out(rows: Rows, tally: Tally, parts: Partitions, depth: int) -> int:
    """Give each plane of each cell its own words. Count them, or give -1 if they are too many."""
    planes, cells, words = tally.lanes.planes, parts.occupied[depth], int64(0)
    if cells > len(tally.shift):
        return int64(-1)
    for group in range(cells * planes):
        tally.next_bit[group] = 0
    for k in range(parts.size[depth]):
        weight, first = rows.weight[parts.row[depth, k]], parts.cell[depth, k] * planes
        while weight:
            tally.next_bit[np.uint64(first + lowest_bit(np.uint64(weight)))] += 1
            weight &= weight - 1
    for cell in range(cells):
        tally.first_word[cell] = words
        for plane in range(planes):
            end = words + (tally.next_bit[cell * planes + plane] + 63 >> 6)
            if end > len(tally.shift):
                return int64(-1)
            for word in range(words, end):
                tally.shift[word] = plane
            tally.next_bit[cell * planes + plane], words = words << 6, end
    tally.first_word[cells] = words
    return words


@step
def tally_pays(
    rows: Rows, tally: Tally, parts: Partitions, depth: int, column: int, words: int
) -> bool:
    """Whether a tally beats a scan, for the sets that have `column` next."""
    size, packed, later = parts.size[depth], parts.occupied[depth], len(rows.seen) - column - 1
    if min(packed * rows.seen[column], size) + _FIRST_CELL >= len(tally.packed_cell):
        return False
    # A typical set then goes on with a column that has this many states, and these lanes after it.
    lanes = tally.lanes.end[column + 1]
    states, after = lanes / (later + 1), lanes / 2
    possible = packed * rows.seen[column] * states
    a_part = _COST_A_PART + after * (_COST_A_TERM + _COST_A_WORD * words / max(1, packed))
    return bool(possible * size / (2 * possible + size + 1) * a_part < (1 + later / 2) * size)


@step
def split_packed(
    term: CellTerm, stretch: Stretch, tally: Tally, packed: int, column: int
) -> tuple[int, int, float]:
    """Split the packed cells by a column, and count the later lanes in each new cell.

    Return how many cells have several rows, how many have one, and the sum of their terms.
    """
    end, cell, alone, total = tally.lanes.end, int64(_FIRST_CELL), int64(0), 0.0
    for whole in range(packed):
        for lane in range(end[column + 1], end[column]):
            tally.packed_cell[cell], tally.own_lane[cell] = whole, lane
            _count(tally, cell, cell, lane, end[column + 1])
            count = tally.counts[cell * tally.lanes.width]
            total += term_of(term, stretch, count)
            cell, alone = cell + (count > 1), alone + (count == 1)
    return cell - _FIRST_CELL, alone, total


@step
def sum_parts(
    term: CellTerm,
    memo: Memo,
    rows: Rows,
    tally: Tally,
    cells: int,
    states: tuple[int, int],
    column: int,
    table_cells: float,
) -> int:
    """Split the cells by a range of lanes, and then by each column after this one.

    Leave the sums of terms in `total`, but for the rows that were alone, which are counted. The
    last part of a cell needs no counting, since it is what the others leave.
    """
    counts, width, lanes = tally.counts, tally.lanes.width, tally.lanes.end[column + 1]
    part, alone = int64(_FIRST_PART), int64(0)
    for later in range(column + 1, len(tally.total)):
        tally.total[np.uint64(later)] = 0.0
    for cell in range(_FIRST_CELL, _FIRST_CELL + cells):
        rest = cell
        for state in range(states[0], states[1]):
            count = counts[np.uint64(cell * width + state)]
            if count <= 1:
                alone += count
                continue
            if count < counts[np.uint64(rest * width)]:
                _count(tally, part, cell, state, lanes)
                subtract_lanes(counts, _REST * width, rest * width, part * width, lanes)
                rest = _REST
            else:
                subtract_lanes(counts, part * width, rest * width, _ZEROS, lanes)
            part += 1
            if part == _FIRST_CELL:
                _add_terms(term, memo, rows, tally, part, column, table_cells)
                part = int64(_FIRST_PART)
    _add_terms(term, memo, rows, tally, part, column, table_cells)
    return alone


@step
def _add_terms(
    term: CellTerm, memo: Memo, rows: Rows, tally: Tally, end: int, column: int, cells: float
) -> None:
    """Those of a batch of parts, a lane at a time: then the sum stays in a register."""
    width = tally.lanes.width
    for later in range(np.uint64(column + 1), np.uint64(len(tally.total))):
        stretch, total = stretch_of(memo, cells * rows.arity[later]), 0.0
        for lane in range(tally.lanes.end[later + np.uint64(1)], tally.lanes.end[later]):
            first = _FIRST_PART * width + lane
            total += sum_of_terms(term, stretch, tally.counts, first, end * width, width)
        tally.total[later] += total


@step
def _count(tally: Tally, target: int, cell: int, lane: int, lanes: int) -> None:
    """Fill a row of `counts` with the weight in each lane of a cell's rows in one lane."""
    whole, width = np.uint64(tally.packed_cell[np.uint64(cell)]), tally.lanes.width
    words = tally.first_word[whole], tally.first_word[whole + np.uint64(1)]
    masks = tally.own_lane[np.uint64(cell)], lane
    count_lanes(tally.counts, target * width, tally.words, width, words, masks, tally.shift, lanes)
