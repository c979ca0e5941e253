"""The bound that multipliers on the cuts give. It holds whatever the LP solver has done."""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints, int64
from imsetlp.runtime.jit import kernel, step
from imsetlp.scores.families import Families
from imsetlp.solvers.branch_and_cut.cuts import Cuts

_SECONDS_A_COEFFICIENT, _SECONDS_A_FAMILY = 0.35e-9, 15e-9
_ROUNDING = 2.0**-49  # the relative error that a peak is allowed: eight units in the last place


class Prices(NamedTuple):
    """For any y ≥ 0, no network beats Σ_i max_P (score[i,P] + Σ_c y_c a_c[i,P]) − Σ_c y_c."""

    families: Families
    origin: Ints  # each family's index in the whole problem
    cuts: Cuts
    y: Floats
    peak: Floats  # by variable: the maximum above
    loss: Floats  # by family: how far it falls short of its peak

    @property
    def bound(self) -> float:
        return float(self.peak.sum() - self.y.sum())

    def above(self, threshold: float) -> "Prices":
        """Less the families that can be in no network that scores above the threshold."""
        return self.take(self.bound - self.loss > threshold)

    def take(self, keep: Flags) -> "Prices":
        if keep.all():
            return self
        families = self.families.take(keep)
        return self._replace(families=families, origin=self.origin[keep], loss=self.loss[keep])


def prices_of(families: Families, origin: Ints, cuts: Cuts, y: Floats, threads: int = 1) -> Prices:
    value = families.score + cuts.weighted_sum(families, y, threads)
    peak = families.best_of_each(value)
    # Large multipliers cancel in the bound, and must not take its last digits with them.
    rounding = _ROUNDING * (np.abs(peak) + y.sum() / families.n)
    return Prices(families, origin, cuts, y, peak + rounding, peak[families.child] - value)


def pricing_seconds(families: Families, cuts: Cuts) -> float:
    """What `prices_of` and the choice of the next columns take, on the fixed scale."""
    coefficients = np.count_nonzero(cuts.label[:, :-1], axis=0) @ np.diff(families.start)
    return float(_SECONDS_A_COEFFICIENT * coefficients + _SECONDS_A_FAMILY * families.size)


def least_of_each(families: Families, values: Floats, most: Ints) -> Flags:
    """For each variable, so many families with the least values."""
    keep = np.zeros(families.size, np.bool_)
    _mark_least(families.start, values, most, np.empty(most.max(), np.int64), keep)
    return keep


@kernel
def _mark_least(start: Ints, values: Floats, most: Ints, heap: Ints, keep: Flags) -> None:
    """`heap` holds the least so far, with the greatest of them on top."""
    for variable in range(len(most)):
        first, size = start[variable], min(most[variable], start[variable + 1] - start[variable])
        for place in range(size - 1, -1, -1):
            _sink(values, heap, size, place, first + place)
        for index in range(first + size, start[variable + 1]):
            if values[np.uint64(index)] < values[np.uint64(heap[0])]:
                _sink(values, heap, size, int64(0), index)
        for index in heap[:size]:
            keep[index] = True


@step
def _sink(values: Floats, heap: Ints, size: int, place: int, index: int) -> None:
    while 2 * place + 1 < size:
        below = 2 * place + 1
        below += below + 1 < size and values[heap[below + 1]] > values[heap[below]]
        if values[heap[below]] <= values[index]:
            break
        heap[place], place = heap[below], below
    heap[place] = index
