"""Ruling out the families that no network above a threshold has, by cutting and by probing.

Cuts lower the bound, and each fall drops families. Many are then left at no loss, because the LP is
degenerate, so each of those is probed: it is tried as its variable's only choice.
"""

import numpy as np

from imsetlp.runtime.arrays import Ints
from imsetlp.runtime.bits import random_state
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import Families
from imsetlp.solvers.branch_and_cut.clusters import likely_pairs
from imsetlp.solvers.branch_and_cut.cuts import Cuts
from imsetlp.solvers.branch_and_cut.master import Master
from imsetlp.solvers.branch_and_cut.point import Point
from imsetlp.solvers.branch_and_cut.prices import Prices, prices_of
from imsetlp.solvers.branch_and_cut.separation import LEVELS, Effort, Level, Separator

# A probe goes on cutting while each round closes this share of what is left.
_PROGRESS = 0.2
# An LP solution that lacks more than this of one family for each variable cannot be cut further.
_FEASIBILITY = 1e-6


class Sieve:
    """It starts from `cuts` that served a similar problem, and gives up after `most_work`."""

    def __init__(
        self,
        families: Families,
        cuts: Cuts | None,
        threshold: float,
        most_work: float,
        watch: Watch,
    ) -> None:
        self._families, self._most_work, self._watch = families, most_work, watch
        best = families.score[families.best]
        self._threshold, self._offset = threshold - best.sum(), best.sum()
        self._master = Master(families._replace(score=families.score - best[families.child]), watch)
        self._master.add_cuts(likely_pairs(families) if cuts is None else cuts)
        self._separator = Separator(random_state(), watch.stop)

    def cut(self, live: Ints, ceiling: float) -> Prices:
        """Prices for those families that stay, once the bound has stalled or met the ceiling."""
        effort, threshold = Effort(at_root=True), self._threshold
        while True:
            prices, point = self._solve(live)
            if prices.bound <= max(threshold, ceiling - self._offset) or self._spent:
                break
            if not effort.continues(prices.bound, prices.bound - threshold):
                break
            live = prices.above(threshold).origin
            self._add_cuts(prices, point, effort.level)
        return prices_of(self._families.take(live), live, prices.cuts, prices.y)

    def probe(self, live: Ints) -> Ints:
        """The families that stay."""
        child, alive = self._families.child[live], np.ones(len(live), np.bool_)
        for place in range(len(live)):
            if self._spent:
                break
            rivals = alive & (child == child[place])
            rivals[place] = False
            if rivals.any():
                alive[place] = self._can_exceed(live[alive & ~rivals])
        return live[alive]

    @property
    def _spent(self) -> bool:
        return self._watch.stopped or self._master.work + self._separator.work > self._most_work

    def _can_exceed(self, live: Ints) -> bool:
        before = np.inf
        while True:
            prices, point = self._solve(live)
            if (excess := prices.bound - self._threshold) <= 0:
                return False
            if excess > (1 - _PROGRESS) * before or point.x.sum() < self._families.n - _FEASIBILITY:
                return True
            if not self._add_cuts(prices, point, LEVELS[0]):
                return True
            before = excess

    def _solve(self, live: Ints) -> tuple[Prices, Point]:
        self._master.restrict(live)
        return self._master.solve(self._families.best, self._threshold)

    def _add_cuts(self, prices: Prices, point: Point, level: Level) -> int:
        cuts = self._separator.separate(point, prices.cuts, self._master.retired, level)
        self._master.add_cuts(cuts)
        return cuts.size
