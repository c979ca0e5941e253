"""The depth-first walk over subsets of the columns."""

import math
import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints, int64
from imsetlp.runtime.jit import function_pointer, kernel, step
from imsetlp.runtime.watch import Watch
from imsetlp.scores.counting.partitions import Partitions, new_partitions, split
from imsetlp.scores.counting.rows import Rows
from imsetlp.scores.counting.tallies import (
    Tally,
    lay_out,
    new_lanes,
    new_tally,
    pack,
    split_packed,
    sum_parts,
    tally_pays,
)
from imsetlp.scores.counting.terms import CellTerm, Memo, new_memo, stretch_of, term_of
from imsetlp.scores.subsets import Subsets, add_member, count_subsets, number_with

_MOST_TASKS = 128
# In sets times rows.
_LEAST_TASK_WORK, _LEAST_TALLY_WORK = 2e8, 1e6
_TALLIED = 3  # columns of a set


class _Task(NamedTuple):
    """The sets that consist of `prefix`, a column from `start` up to `end`, and any later ones."""

    prefix: tuple[int, ...]
    start: int
    end: int
    sets: int


class _Path(NamedTuple):
    column: Ints  # chosen at each depth
    members: Ints  # [depth]: the variables chosen so far, rising


def sum_cell_terms(
    rows: Rows, subsets: Subsets, term: CellTerm, parameter: float, watch: Watch
) -> Floats:
    """For every subset, the sum of `term` over the occupied cells of its marginal table.

    The sums are the same to the last bit on any number of threads. They are incomplete if the
    watch has stopped.
    """
    sums = np.empty(subsets.total)
    sums[0] = term(rows.total, 1.0, parameter)
    if subsets.max_size == 0:
        return sums
    # Without a tally, the walk is compiled without that half of its code.
    large = subsets.total * len(rows.weight) > _LEAST_TALLY_WORK
    lanes = new_lanes(rows) if large and 1 < subsets.max_size < subsets.n else None
    pointer = function_pointer(term)
    local, lock, depths = threading.local(), threading.Lock(), subsets.max_size + 1

    def run(task: _Task) -> None:
        if not hasattr(local, "space"):
            memo = new_memo(rows.unit, parameter)
            path = _Path(np.empty(depths, np.int64), np.empty((depths, depths), np.int64))
            tally = lanes and new_tally(rows, lanes)
            local.space = memo, new_partitions(rows, depths), tally, path
        prefix = np.array([*task.prefix, task.start])
        _walk(pointer, rows, subsets, prefix, task.end, sums, watch.stop, *local.space)
        with lock:
            watch.report(sets_scored=watch.progress.sets_scored + task.sets)

    watch.report(sets_scored=0, sets_to_score=subsets.total)
    largest = max(subsets.total / _MOST_TASKS, _LEAST_TASK_WORK / len(rows.weight))
    watch.map(run, list(_tasks(subsets, (), largest)))
    return sums


def predicted_walk_seconds(rows: Rows, max_size: int) -> float:
    """A rough cost of the walk on one thread, on a fixed scale."""
    n, size = len(rows.seen), len(rows.weight)
    # The chance that two rows agree in a typical column decides how soon rows stand alone.
    agreement = np.exp(
        np.mean([np.log(np.square(np.bincount(c) / size).sum()) for c in rows.codes])
    )
    states, seconds = float(rows.seen.mean()), 0.0
    for members in range(1, max_size + 1):
        scanned = 20 + 2 * size * min(1.0, 4 * size * agreement ** (members - 1) + 0.05)
        if members >= max_size - 1 and max_size <= 8:
            scanned = min(scanned, 20 + states**members * (2 + size / 2000))
        seconds += 1e-9 * scanned * min(math.comb(n, members), 10**200)
    return float(seconds)


def _tasks(subsets: Subsets, prefix: tuple[int, ...], largest: float) -> Iterator[_Task]:
    """The last columns of a set are counted together, so no task's prefix reaches into them."""
    room, start, sets = subsets.max_size - len(prefix), prefix[-1] + 1 if prefix else 0, 1
    for column in range(start, subsets.n):
        own = count_subsets(subsets.n - column - 1, room - 1)
        if own > max(1, largest) and room > _TALLIED:
            yield from _tasks(subsets, (*prefix, column), largest)
            start = column + 1
        elif (sets := sets + own) > largest or column + 1 == subsets.n:
            yield _Task(prefix, start, column + 1, sets)
            start, sets = column + 1, 0


@kernel
def _walk(
    term: CellTerm,
    rows: Rows,
    subsets: Subsets,
    prefix: Ints,
    end: int,
    sums: Floats,
    stop: Flags,
    memo: Memo,
    parts: Partitions,
    tally: Tally | None,
    path: _Path,
) -> None:
    """Store the sum of each set of a task. The last entry of `prefix` is its start.

    The path holds the set in hand, and `parts` the rows as that set divides them into cells. Each
    step adds `column` to the set, stores its sum and descends, or goes back up if no column is
    left. Most sets lie in the last three levels, which a tally counts together where that pays.
    `words` says how many it has laid out for the set in hand: 0 if none yet, and -1 if it cannot.
    """
    floor, depth, column, words = len(prefix) - 1, int64(0), prefix[0], int64(0)
    tally_depth, packed = max(0, subsets.max_size - _TALLIED), False
    while not stop[0]:
        if column == (end if depth == floor else subsets.n):
            if depth == floor:
                return
            depth -= 1
            column = path.column[depth] + 1
            continue
        if (
            tally is not None
            and depth == tally_depth
            and tally.lanes.end[column] <= tally.lanes.used
        ):
            words = words or lay_out(rows, tally, parts, depth)
            if words >= 0 and tally_pays(rows, tally, parts, depth, column, words):
                if not packed:
                    pack(rows, tally, parts, depth, column, words)
                    packed = True
                _sum_last_three(term, memo, rows, subsets, parts, tally, path, depth, column, sums)
                column += 1
                continue
        deeper = depth < floor or (depth + 1 < subsets.max_size and column + 1 < subsets.n)
        number = number_with(subsets, path.members[depth], depth, rows.variable[column])
        sums[number] = split(term, memo, rows, parts, depth, column, deeper)
        if deeper:
            _extend(rows, path, depth, column)
            depth += 1
            if depth <= tally_depth:
                words, packed = int64(0), False
        column = prefix[depth] if deeper and depth <= floor else column + 1


@step
def _extend(rows: Rows, path: _Path, depth: int, column: int) -> None:
    path.column[depth] = column
    add_member(path.members, depth, rows.variable[column])


@step
def _sum_last_three(
    term: CellTerm,
    memo: Memo,
    rows: Rows,
    subsets: Subsets,
    parts: Partitions,
    tally: Tally,
    path: _Path,
    depth: int,
    first: int,
    sums: Floats,
) -> None:
    """Store the sums of the set in hand with one more column, and with up to two after that."""
    end, stretch = tally.lanes.end, stretch_of(memo, parts.cells[depth] * rows.arity[first])
    cells, alone, total = split_packed(term, stretch, tally, parts.occupied[depth], first)
    number = number_with(subsets, path.members[depth], depth, rows.variable[first])
    sums[number] = total + parts.alone[depth] * term_of(term, stretch, int64(1))
    _extend(rows, path, depth, first)
    for second in range(first, subsets.n - 1 if subsets.max_size >= _TALLIED else first + 1):
        # The first round has no second column, and "splits" by the lane that holds every row.
        size, states, table_cells = depth + 1, (int64(0), int64(1)), stretch.cells
        if second > first:
            _extend(rows, path, depth + 1, second)
            size, states = depth + 2, (end[second + 1], end[second])
            table_cells *= rows.arity[second]
        lone = sum_parts(term, memo, rows, tally, cells, states, second, table_cells)
        lone += parts.alone[depth] + alone
        for last in range(second + 1, subsets.n):
            number = number_with(subsets, path.members[size], size, rows.variable[last])
            own = stretch_of(memo, table_cells * rows.arity[last])
            sums[number] = tally.total[last] + lone * term_of(term, own, int64(1))
