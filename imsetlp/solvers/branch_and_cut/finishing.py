"""When to search over prefixes, and how widely."""

import numpy as np

from imsetlp.runtime.watch import Watch
from imsetlp.solvers.branch_and_cut.prefixes import search_prefixes, work_a_set
from imsetlp.solvers.branch_and_cut.prices import Prices
from imsetlp.solvers.incumbent import Incumbent

_MOST_VARIABLES = 64  # With more, the searches cost more than they close.
_FULL_LAYERS = 8  # about as many as a search that succeeds has
_WIDEST_LAYER = 2**23  # sets times variables
_PROBE_SHARE = 0.015  # a probe's width, over that of a search that is meant to end the proof
# The first probe follows so many seconds of cutting, and each later one this many times as many.
_FIRST_PROBE_SECONDS, _PROBE_SPACING = 0.008, 2
_MOST_OVERRUN = 2  # A wide search gives up at this multiple of the work on cuts.
# How much of the gap a search closes grows about as this power of its width.
_GROWTH = 0.3


class Finisher:
    """Narrow probes find good networks, and foretell when a wide search would end the proof."""

    def __init__(self, incumbent: Incumbent, watch: Watch) -> None:
        self._incumbent, self._watch = incumbent, watch
        self.enabled = incumbent.families.n <= _MOST_VARIABLES
        self._next_probe, self._reach = _FIRST_PROBE_SECONDS, 0.0
        self.work = 0.0  # in seconds, on a fixed scale

    def attempt(self, prices: Prices, other_work: float) -> None:
        incumbent = self._incumbent
        if not self.enabled or incumbent.settled:
            return
        prices = prices.above(incumbent.threshold)
        width = int(other_work / (_FULL_LAYERS * work_a_set(prices)))
        width = min(width, _WIDEST_LAYER // incumbent.families.n)
        if other_work > self._next_probe:
            self._next_probe = _PROBE_SPACING * other_work
            self._search(prices, 1 + int(width * _PROBE_SHARE), np.inf)
        within_reach = self._reach * width**_GROWTH > prices.bound - incumbent.score
        if within_reach and self.work < other_work and not incumbent.settled:
            self._search(prices, width, _MOST_OVERRUN * other_work)

    def _search(self, prices: Prices, width: int, most_work: float) -> None:
        incumbent = self._incumbent
        outcome = search_prefixes(prices, incumbent.threshold, width, most_work, self._watch.stop)
        self.work += outcome.work
        self._reach = (prices.bound - outcome.bound) / width**_GROWTH
        if outcome.choice is not None:
            incumbent.offer(outcome.choice)
        incumbent.bound_the_rest(outcome.bound)
