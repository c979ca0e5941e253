"""What one cell adds to a criterion, remembered so that lnΓ is rarely computed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Floats, Ints, int64
from imsetlp.runtime.jit import rare_step, step

# (the cell's count, the number of cells in its table, a parameter); zero for an empty cell
CellTerm = Callable[[float, float, float], float]

_SLOTS = 2**17


class Memo(NamedTuple):
    """A direct-mapped cache. Each size of table owns a stretch of slots, indexed by the count."""

    owner: Ints  # the size of the table, as the bits of a float
    term: Floats
    unit: float
    parameter: float


class Stretch(NamedTuple):
    """The memo as tables with so many cells see it."""

    memo: Memo
    first: np.uint64
    cells: float


def new_memo(unit: float, parameter: float) -> Memo:
    # A stretch may begin at the last slot. Pages that are never used cost nothing.
    return Memo(np.zeros(2 * _SLOTS, np.int64), np.empty(2 * _SLOTS), unit, parameter)


@step
def stretch_of(memo: Memo, cells: float) -> Stretch:
    bits = np.float64(cells).view(np.int64)
    first = ((bits ^ (bits >> 37)) * 0x2545F4914F6CDD1D >> 40) & (_SLOTS - 1)
    return Stretch(memo, np.uint64(first), cells)


@step
def term_of(term: CellTerm, stretch: Stretch, count: int) -> float:
    memo, slot = stretch.memo, stretch.first + np.uint64(count)
    if np.uint64(count) < _SLOTS and memo.owner[slot] == np.float64(stretch.cells).view(np.int64):
        return float(memo.term[slot])
    return _compute(term, memo, slot, count, stretch.cells)


@step
def sum_of_terms(
    term: CellTerm, stretch: Stretch, counts: Ints, first: int, end: int, stride: int
) -> float:
    """Of counts[first:end:stride]. It takes them from the memo unchecked, and checks at the end."""
    memo, key, last = stretch.memo, np.float64(stretch.cells).view(np.int64), _SLOTS - 1
    owner, known = memo.owner[stretch.first :], memo.term[stretch.first :]
    total, spare, wrong, largest = 0.0, 0.0, int64(0), int64(0)
    at = first
    while at < end:
        count = counts[np.uint64(at)]
        slot = np.uint64(count & last)
        # Two sums take turns, so that an addition need not wait for the last.
        total, spare = spare + known[slot], total
        wrong, largest, at = wrong | owner[slot] ^ key, largest | count, at + stride
    if not wrong and largest <= last:
        return float(total + spare)
    total, spare = 0.0, 0.0
    for at in range(first, end, stride):
        total, spare = spare + term_of(term, stretch, counts[at]), total
    return float(total + spare)


@rare_step
def _compute(term: CellTerm, memo: Memo, slot: np.uint64, count: int, cells: float) -> float:
    value = term(count * memo.unit, cells, memo.parameter)
    if count < _SLOTS:
        memo.owner[slot], memo.term[slot] = np.float64(cells).view(np.int64), value
    return value
