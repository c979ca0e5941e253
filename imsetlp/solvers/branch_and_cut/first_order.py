"""The linear programme, solved roughly by a first-order method.

Any multipliers give a true bound, and cuts need no exact vertex. So a few hundred cheap steps do
the work of thousands of pivots, and since their points are central, the cuts are deeper.
"""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.runtime.jit import kernel
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import Families
from imsetlp.solvers.branch_and_cut.cuts import Cuts, blank_cuts, coefficient, joined, retiring
from imsetlp.solvers.branch_and_cut.point import Point, point_of
from imsetlp.solvers.branch_and_cut.prices import Prices, least_of_each, prices_of, pricing_seconds
from imsetlp.solvers.lp.primal_dual import (
    GROUP,
    NO_COLUMN,
    Blocks,
    blank_blocks,
    iterate,
    whole_groups,
)
from imsetlp.solvers.lp.programme import LARGEST_COST

_STEPS = 110  # in a pass, after which the columns are chosen again
_COLUMNS_A_USED_ONE, _MOST_COLUMNS = 2, 8 * GROUP  # of one variable
_SIFTED = 8  # Of many families, only this multiple of the columns is priced between passes.
# Passes end once the bound's error is down to a share of the fall in the LP's value since the last
# solve, or to a share of the gap, which is larger after the usual number of passes.
_SHARE_OF_FALL, _SHARE_OF_GAP, _LATE_SHARE_OF_GAP = 0.7, 0.03, 0.25
_USUAL_PASSES, _MOST_PASSES, _PERTURBED_PASSES = 6, 22, 2
_PERTURBATION = 2.0  # of a score at most, as a multiple of the gap for each variable
_LEAST_WEIGHT = 0.003  # of a family in the point
_BALANCE_BIAS = 0.55  # The balance of steps follows this share of y's move over x's.
_BALANCE_OF_MULTIPLIERS = 0.02  # Below this share of their sum for each variable, y stands still.
_LEAST_BALANCE, _MOST_BALANCE = 0.08, 20.0  # as multiples of the gap for each variable
_LEAST_GAP, _FIRST_LENGTH = 1e-3, 0.2
# Seconds on the fixed scale. To set up a pass, and each group of entries; for each in a step.
_SECONDS_A_PASS, _SECONDS_A_NEW_GROUP = 3e-4, 8e-8
_SECONDS_A_GROUP, _SECONDS_A_VARIABLE = 2.7e-9, 4e-8


class WarmStart(NamedTuple):
    """Where the method stood."""

    cuts: Cuts
    y: Floats
    used: Ints  # the families with a weight
    x: Floats
    balance: float


def cold_start(families: Families, cuts: Cuts) -> WarmStart:
    return WarmStart(cuts, np.zeros(cuts.size), families.best, np.ones(families.n), 0.0)


class FirstOrderMaster:
    """`error` is about how far the last bound lay above the value of the linear programme."""

    def __init__(self, families: Families, watch: Watch) -> None:
        self._families, self._watch, self._random = families, watch, np.random.default_rng(0)
        self._live, self._candidates = np.arange(families.size), families
        self._x, self._anchor = np.zeros(families.size), np.zeros(families.size, np.bool_)
        self.cuts = self.retired = blank_cuts(0, families.n)
        self._length, self.work, self.error = _FIRST_LENGTH, 0.0, 0.0
        self.resume(cold_start(families, self.cuts))

    def resume(self, start: WarmStart) -> None:
        self.retired = retiring(self.cuts.take(self.cuts.hold_everywhere), self.retired)
        self.cuts, self._y, self._balance = start.cuts, start.y, start.balance
        self._x[:] = 0.0
        self._x[start.used] = start.x
        self._value = self._bound = np.inf

    def warm_start(self) -> WarmStart:
        """Without the rows of branches."""
        used, rows = np.flatnonzero(self._x), self.cuts.hold_everywhere
        return WarmStart(self.cuts.take(rows), self._y[rows], used, self._x[used], self._balance)

    def restrict(self, live: Ints) -> None:
        """Allow these families only."""
        if not np.array_equal(live, self._live):
            self._live, self._candidates = live, self._families.take(live)

    def add_cuts(self, cuts: Cuts) -> None:
        self.cuts, self._y = joined([self.cuts, cuts]), np.append(self._y, np.zeros(cuts.size))

    def solve(self, incumbent: Ints, threshold: float, perturbed: bool) -> tuple[Prices, Point]:
        """Step until the bound is good enough to cut by, or is down to the threshold.

        With `perturbed` scores the point is near a corner of the best face, and the bound is poor.
        """
        near = prices = self._price(self._candidates, self._live)
        self._set_anchors(incumbent)
        self._bound = min(self._bound, prices.bound)
        gap = max(self._bound - threshold, _LEAST_GAP) / prices.families.n
        least = _BALANCE_OF_MULTIPLIERS * self._y.sum() / prices.families.n
        self._balance = min(max(self._balance, least, _LEAST_BALANCE * gap), _MOST_BALANCE * gap)
        noise = _PERTURBATION * gap * self._random.random(len(self._x)) if perturbed else None
        if sifting := prices.families.size > 2 * _SIFTED * GROUP * prices.families.n:
            near = self._nearest(prices, _SIFTED)
        moves = np.zeros(2)
        for done in range(_PERTURBED_PASSES if perturbed else _MOST_PASSES):
            last_y = self._pass(self._nearest(near, 1), noise, moves)
            near = self._price(near.families, near.origin)
            if self._is_good_enough(near, threshold, late=done + 1 >= _USUAL_PASSES):
                break
        if moves.all() and not perturbed:
            self._balance *= np.sqrt(_BALANCE_BIAS * moves[1] / moves[0])
        prices = self._price(self._candidates, self._live) if sifting else near
        self.error = self._error_of(prices)
        self._value = prices.bound - self.error
        self._retire((last_y == 0) & self.cuts.hold_everywhere)
        return prices, self._point(near.origin)

    def _set_anchors(self, incumbent: Ints) -> None:
        """Without some network among the columns, the multipliers would grow with no end."""
        self._anchor[:] = False
        self._anchor[incumbent] = self._anchor[self._live[self._candidates.worst]] = True

    def _is_good_enough(self, prices: Prices, threshold: float, late: bool) -> bool:
        error, gap = self._error_of(prices), prices.bound - threshold
        fall = min(self._value, self._bound) - (prices.bound - error)
        enough = max(_SHARE_OF_FALL * min(fall, gap), _SHARE_OF_GAP * max(fall, gap))
        enough = max(enough, _LATE_SHARE_OF_GAP * gap) if late else enough
        return bool(gap <= 0 or error < enough or self._watch.stopped)

    def _error_of(self, prices: Prices) -> float:
        return float((self._x[prices.origin] * prices.loss).sum())

    def _price(self, families: Families, origin: Ints) -> Prices:
        binding = np.flatnonzero(self._y)
        cuts = self.cuts.take(binding)
        self.work += (seconds := pricing_seconds(families, cuts))
        return prices_of(families, origin, cuts, self._y[binding], self._watch.threads_for(seconds))

    def _nearest(self, prices: Prices, times: int) -> Prices:
        """So many times the usual number of columns: those in use, and those that lose least."""
        families, x = prices.families, self._x[prices.origin]
        distance = np.where(x > 0, -x, prices.loss)
        distance[self._anchor[prices.origin]] = -1.0
        used = np.bincount(families.child[x > 0], minlength=families.n)
        most = whole_groups(np.clip(_COLUMNS_A_USED_ONE * used, 1, _MOST_COLUMNS))
        return prices.take(least_of_each(families, distance, times * most))

    def _pass(self, columns: Prices, noise: Floats | None, moves: Floats) -> Floats:
        """Move x and y to the mean of some steps. Add up how far each goes; return the last y."""
        families, blocks = columns.families, _blocks(columns.families, self.cuts)
        place = np.arange(families.size) + (blocks.first_column - families.start)[families.child]
        score, x = np.zeros((2, blocks.first_column[-1]), np.float32)
        score[:], x[place] = NO_COLUMN, self._x[columns.origin]
        score[place] = -np.minimum(columns.loss, LARGEST_COST)
        if noise is not None:
            score[place] += noise[columns.origin]
        # A variable may have lost some or all of the families that had its weight.
        x[place[families.best]] += np.maximum(0, 1 - np.add.reduceat(x, blocks.first_column[:-1]))
        last, self._length = iterate(
            blocks, score, x, self._y, self._balance, self._length, _STEPS, self._watch.stop
        )
        x_move = np.add.reduceat(np.square(last.mean_x - x), blocks.first_column[:-1]) / last.x_step
        y_move = np.square(last.mean_y - self._y) / last.y_step
        self._x[columns.origin], self._y = last.mean_x[place], last.mean_y
        groups = float((np.diff(blocks.first_line) * np.diff(blocks.first_column)).sum()) / GROUP
        a_step = _SECONDS_A_GROUP * groups + _SECONDS_A_VARIABLE * families.n
        self.work += _SECONDS_A_PASS + _SECONDS_A_NEW_GROUP * groups + _STEPS * a_step
        moves += np.sqrt([x_move.sum(), y_move.sum()])
        return last.y

    def _retire(self, idle: Flags) -> None:
        self.retired = retiring(self.cuts.take(idle), self.retired)
        self.cuts, self._y = self.cuts.take(~idle), self._y[~idle]

    def _point(self, among: Ints) -> Point:
        used = among[self._x[among] > _LEAST_WEIGHT]
        families, x = self._families.take(used), self._x[used]
        return point_of(families, x / np.bincount(families.child, x)[families.child])


def _blocks(families: Families, cuts: Cuts) -> Blocks:
    variable, cut = np.divmod(np.flatnonzero(cuts.label[:, :-1].T != 0), max(1, cuts.size))
    lines = np.bincount(variable, minlength=families.n)
    blocks = blank_blocks(np.diff(families.start), lines, cut.astype(np.uint32))
    _fill_lines(families, cuts, blocks)
    return blocks


@kernel
def _fill_lines(families: Families, cuts: Cuts, blocks: Blocks) -> None:
    for child in range(len(families.start) - 1):
        at = blocks.first_entry[child] - families.start[child]
        for cut in blocks.row[blocks.first_line[child] : blocks.first_line[child + 1]]:
            label, rank = cuts.label[cut], cuts.rank[cut]
            for family in range(families.start[child], families.start[child + 1]):
                blocks.by_line[np.uint64(at + family)] = coefficient(families, family, label, rank)
            at += blocks.first_column[child + 1] - blocks.first_column[child]
