"""Finding the cuts that a point violates, from the cheapest search to the dearest.

`Effort` says which search is next, and when a node has had enough.
"""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Words
from imsetlp.solvers.branch_and_cut.clusters import violated_clusters
from imsetlp.solvers.branch_and_cut.cuts import Cuts, blank_cuts, joined
from imsetlp.solvers.branch_and_cut.point import Point
from imsetlp.solvers.branch_and_cut.polymatroid import cone_of, lowest_rank, new_simplex
from imsetlp.solvers.branch_and_cut.selection import VIOLATED, most_useful
from imsetlp.solvers.branch_and_cut.shrinking import UNDECIDED, draw_classes, new_growth
from imsetlp.solvers.branch_and_cut.tightening import tighten


class Level(NamedTuple):
    draws: tuple[tuple[int, int, int], ...]  # (classes, variables before shrinking, tries)
    steps: int  # of tightening, for each cut
    temperature: float
    least_classes: int  # of the binding cuts that are varied


LEVELS = (
    Level(((4, 4, 7), (4, 8, 14), (5, 6, 7), (5, 10, 7)), 200, 0.03, 3),
    Level(((5, 7, 15), (5, 13, 15), (5, 20, 15), (6, 14, 5)), 900, 0.035, 1),
    Level(((5, 17, 15), (6, 8, 10), (6, 14, 15), (6, 22, 15)), 2000, 0.04, 1),
    Level(((6, 17, 15), (7, 14, 10), (7, 25, 10)), 4400, 0.05, 1),
)
_UNDECIDED_A_DRAW = 20  # The tries above are for this many variables with a fractional choice.
_VARIED_A_VARIABLE, _LEAST_VARIED = 4, 200  # how many of the newest binding cuts may be varied
# Seconds on the fixed scale: for a round, and for a step of tightening.
_SECONDS_A_ROUND, _SECONDS_A_STEP = 1e-3, 1e-7
# The same for a draw, which costs this many times more with each class.
_SECONDS_A_DRAW, _GROWTH_A_CLASS = 2e-8, 5

# Shares of the gap that a few rounds, and a pass through the levels, must close.
_STALL, _WORTH_ANOTHER_PASS = 0.1, 0.02
_CHEAP_LEVELS = 2  # The others wait until these have stalled.
# A stall is judged over so many rounds. The root gets more, since its cuts serve every node.
_ROUNDS_AT_ROOT, _ROUNDS_BELOW = 3, 2


class Separator:
    def __init__(self, random: Words, stop: Flags) -> None:
        self._random, self._stop = random, stop
        self.work = 0.0  # in seconds, on a fixed scale

    def separate(self, point: Point, binding: Cuts, retired: Cuts, level: Level) -> Cuts:
        """Try clusters, retired cuts, variations of the binding cuts, and new rank functions."""
        most = max(_LEAST_VARIED, _VARIED_A_VARIABLE * point.families.n)
        varied = binding.take(np.flatnonzero(binding.classes >= level.least_classes)[-most:])
        ranked = joined([varied, self._fresh_rank_cuts(point, level)])
        tighten(point, ranked, level.steps, level.temperature, self._random, self._stop)
        self.work += _SECONDS_A_ROUND + _SECONDS_A_STEP * level.steps * ranked.size
        return most_useful(point, joined([violated_clusters(point, self._random), retired, ranked]))

    def _fresh_rank_cuts(self, point: Point, level: Level) -> Cuts:
        n, growth = point.families.n, new_growth(point)
        scale = np.count_nonzero(growth.undecided > UNDECIDED) / _UNDECIDED_A_DRAW
        plan = [(classes, size, int(tries * scale)) for classes, size, tries in level.draws]
        cuts, found = blank_cuts(sum(tries for *_, tries in plan), n), 0
        for classes, size, tries in plan:
            cone, u = cone_of(classes), np.empty(1 << classes)
            simplex = new_simplex(cone)
            self.work += tries * _SECONDS_A_DRAW * _GROWTH_A_CLASS**classes
            for _ in range(tries):
                if self._stop[0]:
                    break
                if draw_classes(point, growth, size, classes, cuts.label[found], u, self._random):
                    cuts.classes[found], cuts.rank[found] = classes, 0.0
                    found += (
                        lowest_rank(cone, simplex, u, cuts.rank[found], self._random) < VIOLATED
                    )
        return cuts.take(slice(found))


class Effort:
    """Moves to a dearer level of separation when the bound stalls, and gives up when all have."""

    def __init__(self, at_root: bool) -> None:
        self._level, self._levels = 0, _CHEAP_LEVELS
        self._at_root = at_root
        self._rounds = _ROUNDS_AT_ROOT if at_root else _ROUNDS_BELOW
        self._bounds: list[float] = []
        self._bound_before_pass = float("inf")

    @property
    def level(self) -> Level:
        return LEVELS[self._level]

    def continues(self, bound: float, gap: float) -> bool:
        self._bounds.append(bound)
        recent = self._bounds[-1 - self._rounds :]
        if len(recent) <= self._rounds or recent[0] - bound > _STALL * gap:
            return True
        if not self._at_root:
            return False
        self._level, self._bounds = (self._level + 1) % self._levels, [bound]
        if self._level:
            return True
        gain, self._bound_before_pass = self._bound_before_pass - bound, bound
        if gain > _WORTH_ANOTHER_PASS * gap:
            return True
        # The dearest levels are the last resort before branching.
        exhausted, self._levels = self._levels == len(LEVELS), len(LEVELS)
        return not exhausted
