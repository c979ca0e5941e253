"""Finding the cuts that a point violates, from the cheapest search to the dearest.

`Effort` says which search is next, and when a node has had enough.
"""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints, Words, int64
from imsetlp.runtime.jit import kernel
from imsetlp.runtime.threads import mapped
from imsetlp.solvers.branch_and_cut.clusters import violated_clusters
from imsetlp.solvers.branch_and_cut.cuts import Cuts, blank_cuts, joined
from imsetlp.solvers.branch_and_cut.point import Point
from imsetlp.solvers.branch_and_cut.polymatroid import (
    Cone,
    Simplex,
    cone_of,
    lowest_rank,
    new_simplex,
)
from imsetlp.solvers.branch_and_cut.selection import VIOLATED, most_useful
from imsetlp.solvers.branch_and_cut.shrinking import (
    UNDECIDED,
    Growth,
    add_class,
    draw_classes,
    new_growth,
    project,
)
from imsetlp.solvers.branch_and_cut.tightening import tighten


class Level(NamedTuple):
    draws: tuple[tuple[int, int, int], ...]  # (classes, variables before shrinking, tries)
    refinements: tuple[tuple[int, int], ...]  # of binding cuts: (classes with the new one, tries)
    steps: int  # of tightening, for each cut
    temperature: float
    least_classes: int  # of the binding cuts that are varied


LEVELS = (
    Level(((4, 4, 7), (4, 6, 14), (5, 5, 4), (5, 7, 4)), (), 60, 0.03, 3),
    Level(
        ((5, 7, 15), (5, 13, 15), (5, 20, 15), (6, 14, 5)),
        ((3, 15), (4, 20), (5, 30), (6, 10)),
        900,
        0.035,
        1,
    ),
    Level(((5, 17, 10), (6, 8, 6), (6, 14, 10), (6, 22, 10)), ((6, 20),), 1400, 0.04, 1),
    Level(((6, 17, 10), (7, 14, 3), (7, 25, 3)), ((7, 4),), 2400, 0.05, 1),
)
_REFINE = 0  # in a plan, in place of the number of variables
_UNDECIDED_A_DRAW = 20  # The tries above are for this many variables with a fractional choice.
_VARIED_A_VARIABLE, _LEAST_VARIED = 4, 100  # how many of the newest binding cuts may be varied
# Seconds on the fixed scale: for a round, and for a step of tightening.
_SECONDS_A_ROUND, _SECONDS_A_STEP = 1e-3, 1e-7
# The same for a draw, which costs this many times more with each class.
_SECONDS_A_DRAW, _GROWTH_A_CLASS = 2e-8, 5
_SECONDS_A_BATCH, _MOST_BATCHES = 4e-3, 8  # for the threads
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # sets the batches' random numbers apart

# Shares of the gap that a few rounds, and a pass through the levels, must close.
_STALL, _WORTH_ANOTHER_PASS = 0.1, 0.02
_CHEAP_LEVELS = 2  # The others wait until these have stalled.
# A stall is judged over so many rounds. The root gets more, since its cuts serve every node.
_ROUNDS_AT_ROOT, _ROUNDS_BELOW = 3, 2


class Separator:
    def __init__(self, random: Words, stop: Flags, threads: int = 1) -> None:
        self._random, self._stop, self._threads = random, stop, threads
        self.work = 0.0  # in seconds, on a fixed scale

    def separate(self, point: Point, binding: Cuts, retired: Cuts, level: Level) -> Cuts:
        """Try clusters, retired cuts, variations of the binding cuts, and new rank functions."""
        most = max(_LEAST_VARIED, _VARIED_A_VARIABLE * point.families.n)
        varied = binding.take(np.flatnonzero(binding.classes >= level.least_classes)[-most:])
        plan = _plan(point, level)
        seconds = _SECONDS_A_DRAW * int(plan[:, 2] @ _GROWTH_A_CLASS ** plan[:, 0])
        seconds += _SECONDS_A_STEP * level.steps * varied.size
        # The batches do not depend on the threads, so neither do the cuts.
        batches = min(_MOST_BATCHES, 1 + int(seconds / _SECONDS_A_BATCH))
        seeds = self._random + np.arange(1, batches + 1, dtype=np.uint64) * _GOLDEN

        def search(batch: int) -> Cuts:
            own = plan.copy()
            own[:, 2] = (plan[:, 2] + batch) // batches
            random, stop = seeds[batch:][:1], self._stop
            fresh = _fresh_rank_cuts(point, binding, own, random, stop)
            cuts = joined([varied.take(slice(batch, None, batches)), fresh])
            tighten(point, cuts, level.steps, level.temperature, random, stop)
            return cuts

        ranked = mapped(search, range(batches), min(batches, self._threads))
        self._random[0], fresh = seeds[0], sum(cuts.size for cuts in ranked) - varied.size
        self.work += _SECONDS_A_ROUND + seconds + _SECONDS_A_STEP * level.steps * fresh
        return most_useful(
            point, joined([violated_clusters(point, self._random), retired, *ranked])
        )


def _plan(point: Point, level: Level) -> Ints:
    """The level's draws and refinements, with more tries the more variables are undecided."""
    refinements = ((classes, _REFINE, tries) for classes, tries in level.refinements)
    plan = np.array([*level.draws, *refinements])
    undecided = np.count_nonzero(new_growth(point).undecided > UNDECIDED)
    plan[:, 2] = plan[:, 2] * undecided // _UNDECIDED_A_DRAW
    return plan


def _fresh_rank_cuts(point: Point, binding: Cuts, plan: Ints, random: Words, stop: Flags) -> Cuts:
    cuts, growth, found = blank_cuts(plan[:, 2].sum(), point.families.n), new_growth(point), 0
    for classes, size, tries in plan.tolist():
        cone, room = cone_of(classes), cuts.take(slice(found, found + tries))
        room.classes[:], room.rank[:] = classes, 0.0
        if size == _REFINE:
            if not len(coarser := binding.label[binding.classes == classes - 1]):
                continue
            room.label[:] = np.random.default_rng(random[0]).choice(coarser, tries)
        space = growth, new_simplex(cone), np.empty(1 << classes)
        found += _draw_each(point, cone, size, room, *space, random, stop)
    return cuts.take(slice(found))


@kernel
def _draw_each(
    point: Point,
    cone: Cone,
    size: int,
    cuts: Cuts,
    growth: Growth,
    simplex: Simplex,
    u: Floats,
    random: Words,
    stop: Flags,
) -> int:
    """Try new labels once for each of the cuts. Fill the first with those that are violated."""
    found = int64(0)
    for cut in range(0 if stop[0] else len(cuts.classes)):
        classes, label = cuts.classes[cut], cuts.label[found]
        for variable in range(len(label)):
            label[variable] = cuts.label[cut, variable]
        if size == _REFINE:
            drawn = add_class(point, growth, classes, label, random)
        else:
            drawn = draw_classes(point, growth, size, classes, label, random)
        if drawn and not stop[0]:
            project(point, label, u)
            found += lowest_rank(cone, simplex, u, cuts.rank[found], random) < VIOLATED
    return found


class Effort:
    """Moves to a dearer level of separation when the bound stalls, and gives up when all have."""

    def __init__(self, at_root: bool) -> None:
        self._level, self._levels = 0, _CHEAP_LEVELS
        self._at_root, self.stalls = at_root, 0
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
        self.stalls += 1
        gain, self._bound_before_pass = self._bound_before_pass - bound, bound
        if gain > _WORTH_ANOTHER_PASS * gap:
            return True
        # The dearest levels are the last resort before branching.
        exhausted, self._levels = self._levels == len(LEVELS), len(LEVELS)
        return not exhausted
