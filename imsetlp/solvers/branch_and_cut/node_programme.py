"""The linear programme of one node through its rounds of cuts: how to solve it, when to stop."""

from typing import TYPE_CHECKING

from imsetlp.runtime.arrays import Ints
from imsetlp.runtime.bits import random_state
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import Families
from imsetlp.solvers import lp
from imsetlp.solvers.branch_and_cut.cuts import Cuts
from imsetlp.solvers.branch_and_cut.first_order import FirstOrderMaster, WarmStart
from imsetlp.solvers.branch_and_cut.point import Point
from imsetlp.solvers.branch_and_cut.prices import Prices
from imsetlp.solvers.branch_and_cut.separation import Effort, Separator

if TYPE_CHECKING:
    from imsetlp.solvers.branch_and_cut.master import Master

# The middle of a wide best face hides cuts that its corners show. So once separation has stalled at
# every level this often, each accurate round is followed by some with perturbed scores.
_STALLS_BEFORE_PERTURBING, _PERTURBED_ROUNDS = 2, 2
# The error of a round's bound is small or large from these shares of the gap.
_SMALL_ERROR, _LARGE_ERROR = 0.12, 0.6
_STUCK_ROUNDS = 4  # with a large error, over which the gap has not halved
# The simplex method takes over at the first stall if there are so few binding cuts, or so few
# families for each variable on a dense tableau. It is the last resort on fewer, or in a tiny gap.
_FEW_CUTS, _FEW_DENSE_FAMILIES, _FEW_FAMILIES, _TINY_GAP = 400, 80, 15, 1e-2


class NodeProgramme:
    """The first-order method solves it until that stalls, and then the simplex method if it can."""

    def __init__(self, families: Families, watch: Watch) -> None:
        self._families, self._watch = families, watch
        self._rough = FirstOrderMaster(families, watch)
        self._exact: Master | None = None
        self._separator = Separator(random_state(), watch.stop, watch.threads)
        self._earlier_work = 0.0  # of the simplex method, at other nodes

    @property
    def work(self) -> float:
        exact = self._earlier_work + (self._exact.work if self._exact else 0.0)
        return exact + self._rough.work + self._separator.work

    def begin(self, start: WarmStart, live: Ints, rows: Cuts, at_root: bool) -> None:
        """Turn to a node that allows these families, and has these rows of branches."""
        self._earlier_work += self._exact.work if self._exact else 0.0
        self._exact, self._at_root, self._effort = None, at_root, Effort(at_root)
        self._perturbed_left, self._perturbed = 0, False
        self._rough_gaps: list[float] = []  # of the latest rounds with a large error
        self._rough.resume(start)
        self._rough.restrict(live)
        self._rough.add_cuts(rows)

    def warm_start(self) -> WarmStart:
        return self._rough.warm_start()

    def solve(self, incumbent: Ints, threshold: float) -> tuple[Prices, Point]:
        if self._exact:
            return self._exact.solve(incumbent, threshold)
        self._perturbed = self._perturbed_left > 0
        self._perturbed_left -= self._perturbed
        return self._rough.solve(incumbent, threshold, self._perturbed)

    def continues(self, prices: Prices, gap: float) -> bool:
        """Whether another round will pay, after the one that gave these prices."""
        if self._perturbed:
            return True
        error = 0.0 if self._exact else self._rough.error
        pays = self._effort.continues(prices.bound - error, gap)
        if self._effort.stalls >= _STALLS_BEFORE_PERTURBING and error < _SMALL_ERROR * gap:
            self._perturbed_left = _PERTURBED_ROUNDS
        gaps = self._rough_gaps = [*self._rough_gaps, gap] if error > _LARGE_ERROR * gap else []
        stuck = len(gaps) >= _STUCK_ROUNDS and gap > gaps[-_STUCK_ROUNDS] / 2
        early = self._effort.stalls > 0 and _suits_simplex(prices)
        if self._exact is None and (early or stuck or not pays) and _affords_simplex(prices, gap):
            self._turn_exact()
            return True
        return pays

    def cut(self, prices: Prices, point: Point) -> None:
        """Keep the families that have these prices, and add cuts that the point violates."""
        master, level = self._exact or self._rough, self._effort.level
        master.restrict(prices.origin)
        master.add_cuts(self._separator.separate(point, prices.cuts, master.retired, level))

    def _turn_exact(self) -> None:
        from imsetlp.solvers.branch_and_cut.master import Master

        self._exact, self._effort = Master(self._families, self._watch), Effort(self._at_root)
        self._exact.add_cuts(self._rough.cuts)
        self._exact.retired = self._rough.retired


def _suits_simplex(prices: Prices) -> bool:
    n, size = prices.families.n, prices.families.size
    small_tableau = n <= lp.MOST_FOR_A_TABLEAU and size <= _FEW_DENSE_FAMILIES * n
    return prices.cuts.size <= _FEW_CUTS or small_tableau


def _affords_simplex(prices: Prices, gap: float) -> bool:
    few_families = prices.families.size <= _FEW_FAMILIES * prices.families.n
    return _suits_simplex(prices) or few_families or gap < _TINY_GAP
