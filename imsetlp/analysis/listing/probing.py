"""Ruling out families one at a time, by the bound on the networks that have them.

The root's prices leave many families at no loss, because the LP is degenerate.
"""

import numpy as np

from imsetlp.runtime.bits import random_state
from imsetlp.runtime.watch import Watch
from imsetlp.solvers.branch_and_cut.master import Master
from imsetlp.solvers.branch_and_cut.prices import Prices
from imsetlp.solvers.branch_and_cut.separation import LEVELS, Separator

# Cutting goes on while each round closes this share of what is left.
_PROGRESS = 0.2
# An LP solution that lacks more than this of one family for each variable cannot be cut further.
_FEASIBILITY = 1e-6


def probed(prices: Prices, threshold: float, most_work: float, watch: Watch) -> Prices:
    """The prices without those families that probing shows to be in no network above the threshold.

    Each family in turn is fixed as its variable's only choice, and the LP is solved again.
    """
    families = prices.families
    best = families.score[families.best]
    master = Master(families._replace(score=families.score - best[families.child]), watch)
    master.add_cuts(prices.cuts)
    separator, threshold = Separator(random_state(), watch.stop), threshold - best.sum()

    def can_exceed() -> bool:
        before = np.inf
        while True:
            found, point = master.solve(families.best, threshold)
            if (excess := found.bound - threshold) <= 0:
                return False
            if excess > (1 - _PROGRESS) * before or point.x.sum() < families.n - _FEASIBILITY:
                return True
            if not (cuts := separator.separate(point, found.cuts, master.retired, LEVELS[0])).size:
                return True
            master.add_cuts(cuts)
            before = excess

    alive = np.ones(families.size, np.bool_)
    for family in range(families.size):
        if watch.stopped or master.work + separator.work > most_work:
            break
        rivals = alive & (families.child == families.child[family])
        rivals[family] = False
        if rivals.any():
            master.restrict(np.flatnonzero(alive & ~rivals))
            alive[family] = can_exceed()
    return prices.take(alive)
