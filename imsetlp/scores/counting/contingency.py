"""The contingency table of a set that grows and shrinks by one column at a time.

Each cell also counts the states of every other column, one lane for each. So one pass over the
cells gives the value of the set with any further column, and no row is read for that. Adding a
column moves only the rows that are not in its most frequent state.

The value of a set is a sum over its cells: of N ln N for a likelihood, and of lnΓ(α + N) − lnΓ(α)
for BDeu. A family's *fit* is its value less that of its parents.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imsetlp.runtime.arrays import Bytes, Floats, Indices, Ints, Words, aligned, int64
from imsetlp.runtime.jit import step
from imsetlp.runtime.lanes import BLOCK_BYTES, add_lanes
from imsetlp.scores.counting.rows import MOST_INDICATORS, Rows
from imsetlp.scores.counting.terms import Memo, Stretch, new_memo, stretch_of, term_of
from imsetlp.scores.gamma import likelihood_term, uniform_dirichlet_term

MOST_MEMBERS = 64
_MOST_COUNTS = 2**26  # Pages that are never used cost nothing.

# Seconds on the fixed scale: to move a row, to add a block of lanes, and to look up a cell's term.
_SECONDS_A_ROW, _SECONDS_A_BLOCK, _SECONDS_A_TERM = 4e-9, 1.1e-9, 1.4e-9
_TERMS_A_CALL = 10


class CellScore(NamedTuple):
    """BDeu with an equivalent sample size, or, if that is 0, a penalised likelihood."""

    ess: float
    penalty: float  # for each free parameter


class Indicators(NamedTuple):
    """Each row with a lane for each state, but for each column's first and most frequent one.

    Lane 0 counts every row. The last column's states come next, then the one's before it.
    """

    lanes: Bytes  # [row, lane], flat
    width: int  # lanes a row
    end: Ints  # by column: where its lanes end, and those of the column before begin
    block: int  # lanes a block
    rare_start: Ints  # by column: where its rows begin in `rare`
    rare: Indices  # for each column, the rows that are not in its first state


class CountedTable(NamedTuple):
    """What all threads share."""

    rows: Rows
    indicators: Indicators
    score: CellScore


class Contingency(NamedTuple):
    """One thread's work space. Columns are numbered as in `rows`, and a depth counts members."""

    rows: Rows
    indicators: Indicators
    score: CellScore
    memo: Memo
    counts: NDArray[np.unsignedinteger]  # [cell, lane], flat
    cell_of: Indices  # by row
    origin: Indices  # by cell: the one that it was split from
    state: Indices  # by cell: its state in the column that split it off
    part: Indices  # [cell, state], flat: the new cells of the split in hand, and otherwise 0
    merged: Indices  # by cell: where it goes when a member is summed out
    merged_counts: Ints
    member: Ints  # by depth: the column that came next
    size: Ints  # by depth: how many cells are in use. Some of them may be empty.
    cells: Floats  # by depth: how many cells the whole table has
    filled: Words  # the offsets in `counts` of the cells that hold more than one row
    term: Floats  # of each of those
    found: Ints  # how many of those there are, and how many cells hold one row
    work: Floats  # seconds on the fixed scale, in its only entry


def new_indicators(rows: Rows) -> Indicators | None:
    """None if they would not fit."""
    size, total = len(rows.weight), int(rows.weight.sum())
    block = BLOCK_BYTES // (2 if total < 2**16 else 4 if total < 2**32 else 8)
    end = np.append(1 + np.cumsum(rows.seen[::-1] - 1)[::-1], 1)
    width = -(-int(end[0]) // block) * block
    if width > max(block, MOST_INDICATORS // size):
        return None
    lanes = np.zeros((size, width), np.uint8)
    lanes[:, :1] = 1
    rare = [np.flatnonzero(codes != 0) for codes in rows.codes]
    for column, row in enumerate(rare):
        lanes.ravel()[row * width + rows.codes[column].take(row) + (end[column + 1] - 1)] = 1
    rare_start, every_rare = np.cumsum([0, *map(len, rare)]), np.concatenate(rare)
    return Indicators(lanes.ravel(), width, end, block, rare_start, every_rare.astype(np.uint32))


def new_contingency(counted: CountedTable) -> Contingency:
    """The table of the empty set."""
    rows, indicators, score = counted
    capacity = min(len(indicators.rare) + 1, _MOST_COUNTS // indicators.width)
    wide_enough = np.dtype(f"u{BLOCK_BYTES // indicators.block}")
    counts = aligned(capacity * indicators.width, wide_enough, np.zeros)
    counts[0] = rows.weight.sum()
    for column, codes in enumerate(rows.codes):
        by_state = np.zeros(rows.seen[column], np.int64)
        np.add.at(by_state, codes, rows.weight)
        counts[indicators.end[column + 1] : indicators.end[column]] = by_state[1:]
    origin, state, merged = np.zeros((3, capacity), np.uint32)
    return Contingency(
        rows,
        indicators,
        score,
        new_memo(rows.unit, score.ess),
        counts,
        cell_of=np.zeros(len(rows.weight), np.uint32),
        origin=origin,
        state=state,
        part=np.zeros(capacity * int(rows.seen.max()), np.uint32),
        merged=merged,
        merged_counts=np.zeros(capacity, np.int64),
        member=np.zeros(MOST_MEMBERS + 2, np.int64),
        size=np.ones(MOST_MEMBERS + 2, np.int64),
        cells=np.ones(MOST_MEMBERS + 2),
        filled=np.empty(capacity, np.uint64),
        term=np.empty(capacity),
        found=np.zeros(2, np.int64),
        work=np.zeros(1),
    )


@step
def split_by(table: Contingency, depth: int, column: int) -> bool:
    """Add a column to the set of `depth` members, unless there is no room for its cells."""
    rows, indicators = table.rows, table.indicators
    rare = indicators.rare[indicators.rare_start[column] : indicators.rare_start[column + 1]]
    codes, states, width = rows.codes[column], rows.seen[column], indicators.width
    before = size = table.size[depth]
    if depth > MOST_MEMBERS or size + min(len(rare), size * (states - 1)) > len(table.origin):
        return False
    for row in rare:
        slot = np.uint64(table.cell_of[row] * states + codes[row])
        if not table.part[slot]:
            table.part[slot] = size
            table.origin[size], table.state[size] = table.cell_of[row], codes[row]
            size += 1
        cell = table.cell_of[row] = table.part[slot]
        add_lanes(
            table.counts, cell * width, indicators.lanes, row * width, rows.weight[row], width
        )
    for new in range(before, size):
        add_lanes(table.counts, table.origin[new] * width, table.counts, new * width, -1, width)
        table.part[table.origin[new] * states + table.state[new]] = 0
    table.size[depth + 1], table.cells[depth + 1] = size, table.cells[depth] * rows.arity[column]
    table.member[depth] = column
    blocks = (len(rare) + 3 * (size - before)) * (width // indicators.block)
    table.work[0] += _SECONDS_A_ROW * len(rare) + _SECONDS_A_BLOCK * blocks
    return True


@step
def merge(table: Contingency, depth: int) -> None:
    """Undo the last split, which leaves a set of `depth` members."""
    indicators, width, column = table.indicators, table.indicators.width, table.member[depth]
    for row in indicators.rare[indicators.rare_start[column] : indicators.rare_start[column + 1]]:
        table.cell_of[row] = table.origin[table.cell_of[row]]
    for new in range(table.size[depth], table.size[depth + 1]):
        add_lanes(table.counts, table.origin[new] * width, table.counts, new * width, 1, width)
        add_lanes(table.counts, new * width, table.counts, new * width, -1, width)


@step
def set_value(table: Contingency, depth: int) -> float:
    """The value of the set in hand. This also lists its cells, which `fit_of` needs."""
    filled, alone, width = int64(0), int64(0), table.indicators.width
    for offset in range(np.uint64(0), np.uint64(table.size[depth] * width), np.uint64(width)):
        table.filled[np.uint64(filled)] = offset
        filled += table.counts[offset] > 1
        alone += table.counts[offset] == 1
    table.found[0], table.found[1] = filled, alone
    stretch = terms_for(table, table.cells[depth])
    value = alone * term_of(cell_term, stretch, int64(1))
    for k in range(filled):
        table.term[k] = term_of(cell_term, stretch, int64(table.counts[table.filled[k]]))
        value += table.term[k]
    table.work[0] += _SECONDS_A_TERM * (_TERMS_A_CALL + table.size[depth] + filled)
    return float(value)


@step
def fit_of(table: Contingency, depth: int, child: int, floor: float) -> float:
    """The fit of a column given the set in hand, or minus infinity if it is below the floor.

    No cell adds to the fit, so the sum can stop as soon as it is too low.
    """
    first, last = table.indicators.end[child + 1], table.indicators.end[child]
    stretch = terms_for(table, table.cells[depth] * table.rows.arity[child])
    fit, done = 0.0, 0
    if table.score.ess:
        given = terms_for(table, table.cells[depth])
        fit = table.found[1] * term_of(cell_term, stretch, int64(1))
        fit -= table.found[1] * term_of(cell_term, given, int64(1))
    while done < table.found[0] and fit >= floor:
        offset = table.filled[np.uint64(done)]
        left, own = int64(table.counts[offset]), -table.term[np.uint64(done)]
        for lane in range(offset + np.uint64(first), offset + np.uint64(last)):
            own += term_of(cell_term, stretch, int64(table.counts[lane]))
            left -= int64(table.counts[lane])
        fit += own + term_of(cell_term, stretch, left)
        done += 1
    table.work[0] += _SECONDS_A_TERM * (_TERMS_A_CALL + done * (1 + last - first))
    return fit if fit >= floor else -np.inf


@step
def value_without(table: Contingency, depth: int, place: int) -> float:
    """The value of the set in hand less one member. The splits are replayed on cells, not rows."""
    merged, size = table.merged, int64(1)
    for level in range(depth):
        states, new = table.rows.seen[table.member[level]], table.size[level : level + 2]
        for cell in range(new[0], new[1]):
            slot = merged[table.origin[cell]] * states + table.state[cell]
            if level != place and not table.part[slot]:
                table.part[slot] = size
                size += 1
            merged[cell] = merged[table.origin[cell]] if level == place else table.part[slot]
        for cell in range(new[0], new[1]):
            table.part[merged[table.origin[cell]] * states + table.state[cell]] = 0
    for cell in range(table.size[depth]):
        table.merged_counts[merged[cell]] += int64(table.counts[cell * table.indicators.width])
    stretch = terms_for(table, table.cells[depth] / table.rows.arity[table.member[place]])
    value = 0.0
    for cell in range(size):
        value += term_of(cell_term, stretch, table.merged_counts[cell])
        table.merged_counts[cell] = 0
    table.work[0] += _SECONDS_A_TERM * (_TERMS_A_CALL + 8 * table.size[depth])
    return value


@step
def occupied_with(table: Contingency, column: int) -> int:
    """How many cells would hold a row if the set in hand had one more column."""
    first, last = table.indicators.end[column + 1], table.indicators.end[column]
    occupied = table.found[1]
    for offset in table.filled[: table.found[0]]:
        left = int64(table.counts[offset])
        for lane in range(offset + np.uint64(first), offset + np.uint64(last)):
            left -= int64(table.counts[lane])
            occupied += table.counts[lane] > 0
        occupied += left > 0
    table.work[0] += _SECONDS_A_TERM * (_TERMS_A_CALL + table.found[0] * (1 + last - first))
    return int64(occupied)


@step
def penalty_of(table: Contingency, child: int, cells: float) -> float:
    """For a family whose parents have so many configurations."""
    return float(table.score.penalty * (table.rows.arity[child] - 1) * cells)


@step
def cell_term(count: float, cells: float, ess: float) -> float:
    return uniform_dirichlet_term(count, cells, ess) if ess else likelihood_term(count, cells, 0.0)


@step
def terms_for(table: Contingency, cells: float) -> Stretch:
    """A likelihood's terms are the same for tables of any size."""
    return stretch_of(table.memo, cells if table.score.ess else 1.0)
