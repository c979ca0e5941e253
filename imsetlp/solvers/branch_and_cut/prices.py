"""The bound that multipliers on the cuts give. It holds whatever the LP solver has done."""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.scores.families import Families
from imsetlp.solvers.branch_and_cut.cuts import Cuts

_SECONDS_A_PARENT, _SECONDS_A_FAMILY = 0.4e-9, 15e-9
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


def prices_of(families: Families, origin: Ints, cuts: Cuts, y: Floats) -> Prices:
    value = families.score + cuts.weighted_sum(families, y)
    peak = families.best_of_each(value)
    # Large multipliers cancel in the bound, and must not take its last digits with them.
    rounding = _ROUNDING * (np.abs(peak) + y.sum() / families.n)
    return Prices(families, origin, cuts, y, peak + rounding, peak[families.child] - value)


def pricing_seconds(families: Families, cuts: Cuts) -> float:
    """What `prices_of` and the choice of entering families take, on the fixed scale."""
    coefficients = np.count_nonzero(cuts.label[:, :-1], axis=0) @ np.diff(families.start)
    each = _SECONDS_A_PARENT * (1 + families.parents.shape[1])
    return float(each * coefficients + _SECONDS_A_FAMILY * families.size)
