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
    load_cells,
    new_indicators,
    new_tally,
    split_cells,
    sum_terms,
    tally_pays,
)
from imsetlp.scores.counting.terms import CellTerm, Memo, new_memo
from imsetlp.scores.subsets import Subsets, add_member, count_subsets, number_with

_MOST_TASKS = 128
# In sets times rows.
_LEAST_TASK_WORK, _LEAST_TALLY_WORK = 2e7, 1e6


class _Task(NamedTuple):
    """The sets that consist of `prefix` and of any columns from `start` on."""

    prefix: tuple[int, ...]
    start: int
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
    tallied = subsets.max_size < subsets.n and subsets.total * len(rows.weight) > _LEAST_TALLY_WORK
    pointer, indicators = function_pointer(term), new_indicators(rows) if tallied else None
    local, lock, depths = threading.local(), threading.Lock(), subsets.max_size + 1

    def run(task: _Task) -> None:
        if not hasattr(local, "space"):
            memo = new_memo(rows.unit, parameter)
            path = _Path(np.empty(depths, np.int64), np.empty((depths, depths), np.int64))
            tally = indicators and new_tally(rows, indicators)
            local.space = memo, new_partitions(rows, depths), tally, path
        prefix = np.array([*task.prefix, task.start])
        _walk(pointer, rows, subsets, prefix, sums, watch.stop, *local.space)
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
    room = subsets.max_size - len(prefix)
    for start in range(prefix[-1] + 1 if prefix else 0, subsets.n + 1):
        sets = count_subsets(subsets.n - start, room)
        # The last two columns of a set are counted together, so no task ends between them.
        if sets <= max(1, largest) or room <= 2:
            yield _Task(prefix, start, sets)
            return
        yield from _tasks(subsets, (*prefix, start), largest)


@kernel
def _walk(
    term: CellTerm,
    rows: Rows,
    subsets: Subsets,
    prefix: Ints,
    sums: Floats,
    stop: Flags,
    memo: Memo,
    parts: Partitions,
    tally: Tally | None,
    path: _Path,
) -> None:
    """Store the sum of each set that starts with `prefix`, whose last entry is the next column.

    The path holds the set in hand, and `parts` the rows as that set divides them into cells. Each
    step adds `column` to the set, stores its sum and descends, or goes back up if no column is
    left. Most sets lie in the last two levels, which a tally counts together where that pays.
    `loaded` is the width of the tally's counts for the set in hand, or 0 if it has none yet.
    """
    floor, depth, column, loaded = len(prefix) - 1, int64(0), prefix[0], int64(0)
    while not stop[0]:
        if column == subsets.n:
            if depth == floor:
                return
            depth -= 1
            column = path.column[depth] + 1
        elif (
            tally is not None
            and depth == subsets.max_size - 2
            and tally_pays(rows, tally, parts, depth, column)
        ):
            if not loaded:
                loaded = load_cells(rows, tally, parts, depth, column)
            _extend(rows, path, depth, column)
            _sum_last_two(term, memo, rows, subsets, parts, tally, path, depth, loaded, sums)
            column += 1
        else:
            deeper = depth < floor or (depth + 1 < subsets.max_size and column + 1 < subsets.n)
            number = number_with(subsets, path.members[depth], depth, rows.variable[column])
            sums[number] = split(term, memo, rows, parts, depth, column, deeper)
            if deeper:
                _extend(rows, path, depth, column)
                depth += 1
                loaded *= depth > subsets.max_size - 2
            column = prefix[depth] if deeper and depth <= floor else column + 1


@step
def _extend(rows: Rows, path: _Path, depth: int, column: int) -> None:
    path.column[depth] = column
    add_member(path.members, depth, rows.variable[column])


@step
def _sum_last_two(
    term: CellTerm,
    memo: Memo,
    rows: Rows,
    subsets: Subsets,
    parts: Partitions,
    tally: Tally,
    path: _Path,
    depth: int,
    loaded: int,
    sums: Floats,
) -> None:
    """Store the sum of the set at the end of the path, and of that set with each later column."""
    column, end = path.column[depth], tally.indicators.end
    filled = split_cells(rows, tally, parts.occupied[depth], loaded, column)
    for other in range(column, subsets.n):
        added = other > column
        cells = parts.cells[depth] * rows.arity[column] * (rows.arity[other] if added else 1.0)
        lanes = end[other + 1], end[other + 1 - added]
        size = depth + added
        number = number_with(subsets, path.members[size], size, rows.variable[other])
        sums[number] = sum_terms(term, memo, tally, filled, lanes, cells, parts.alone[depth])
