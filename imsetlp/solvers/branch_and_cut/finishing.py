"""When to search over prefixes, and how widely."""

from imsetlp.runtime.watch import Watch
from imsetlp.solvers.branch_and_cut.prefixes import Prefixes
from imsetlp.solvers.branch_and_cut.prices import Prices
from imsetlp.solvers.incumbent import Incumbent

_MOST_VARIABLES = 256  # With more, even the narrowest search is dear, and closes little.
_WIDEST_LAYER = 2**23  # sets times variables
# The first probe follows so many seconds of cutting, and each later one this many times as many.
_FIRST_PROBE_SECONDS, _PROBE_SPACING = 0.015, 2
_PROBE_FALL = 6  # A probe also follows once the gap is this many times smaller than at the last.
# Were all its layers full, a search would take these multiples of the work on cuts: a probe, and
# one that is meant to end the proof. That has few full layers if it succeeds.
_PROBE_SHARE, _WIDE_SHARE = 0.07, 4.0
_MOST_OVERRUN = 2  # A wide search gives up at this multiple of the work on cuts.
_GROWTH = 0.3  # How much of the gap a search closes grows about as this power of its width.
_SECONDS_A_PAIR = 3e-8  # for each unit of width and pair of variables, until a probe has shown it
_SECONDS_A_LAYER = 3e-5  # of any width


class Finisher:
    """Narrow probes find good networks, and foretell when a wide search would end the proof."""

    def __init__(self, incumbent: Incumbent, watch: Watch) -> None:
        self._incumbent, self._watch = incumbent, watch
        self.enabled = incumbent.families.n <= _MOST_VARIABLES
        self._next_probe, self._probed_gap = _FIRST_PROBE_SECONDS, 0.0
        self._reach = 0.0  # how much of the gap a search of width one would close
        self._seconds_a_width = _SECONDS_A_PAIR * incumbent.families.n**2
        self.work = 0.0  # in seconds, on a fixed scale

    def attempt(self, prices: Prices, other_work: float) -> None:
        incumbent = self._incumbent
        if not self.enabled or incumbent.settled:
            return
        gap = prices.bound - incumbent.score
        if other_work > self._next_probe or _PROBE_FALL * gap < self._probed_gap:
            self._next_probe, self._probed_gap = _PROBE_SPACING * other_work, gap
            width = self._width(_PROBE_SHARE * other_work)
            self._seconds_a_width = self._search(prices, width, other_work) / width
        width = self._width(_WIDE_SHARE * other_work)
        within_reach = self._reach * width**_GROWTH > prices.bound - incumbent.score
        if within_reach and self.work < other_work and not incumbent.settled:
            self._search(prices, width, _MOST_OVERRUN * other_work)

    def _width(self, seconds: float) -> int:
        widest = _WIDEST_LAYER // self._incumbent.families.n
        return min(1 + int(seconds / self._seconds_a_width), widest)

    def _search(self, prices: Prices, width: int, most_work: float) -> float:
        incumbent = self._incumbent
        prefixes = Prefixes(prices.above(incumbent.threshold), incumbent.threshold, self._watch)
        choice, bound = prefixes.search(width, most_work)
        self.work += prefixes.work + _SECONDS_A_LAYER * incumbent.families.n
        self._reach = (prices.bound - bound) / width**_GROWTH
        if choice is not None:
            incumbent.offer(choice)
        incumbent.bound_the_rest(bound)
        return prefixes.work
