"""The search tree, and the loop of cuts at each of its nodes."""

import heapq
import itertools
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Bytes, Ints
from imsetlp.runtime.bits import random_state
from imsetlp.runtime.budget import Budget
from imsetlp.runtime.watch import Watch
from imsetlp.solvers.branch_and_cut.branching import branches
from imsetlp.solvers.branch_and_cut.clusters import likely_pairs
from imsetlp.solvers.branch_and_cut.cuts import Cuts, blank_cuts, joined
from imsetlp.solvers.branch_and_cut.finishing import Finisher
from imsetlp.solvers.branch_and_cut.master import Master
from imsetlp.solvers.branch_and_cut.point import Point
from imsetlp.solvers.branch_and_cut.prices import Prices
from imsetlp.solvers.branch_and_cut.proof import ProofNode
from imsetlp.solvers.branch_and_cut.rounding import Rounding
from imsetlp.solvers.branch_and_cut.separation import Effort, Separator
from imsetlp.solvers.incumbent import Incumbent

# Each drop puts its multipliers in the proof, so one has to leave at most this share of families.
_WORTH_A_STEP = 0.5


class _Node(NamedTuple):
    bound: float
    allowed: Bytes  # the families, one bit each
    rows: Cuts
    proof: ProofNode | None  # its node in the proof tree, if one is kept


class BranchAndCut:
    """Every decision rests on a count of work and never on a clock, so a run repeats exactly.

    With a `proof`, the root of an empty tree, all that the incumbent's bound rests on goes there.
    """

    def __init__(
        self, incumbent: Incumbent, watch: Watch, budget: Budget, proof: ProofNode | None = None
    ) -> None:
        self._incumbent, self._watch, self._budget, self._charged = incumbent, watch, budget, 0.0
        self._master = Master(incumbent.families, watch)
        self._separator = Separator(random_state(), watch.stop)
        self._rounding = Rounding(incumbent, watch)
        self._proof, self._drops = proof, True
        # The search over prefixes leaves no proof, so with one only its networks count.
        self._primal = incumbent.primal_copy() if proof else incumbent
        self._finisher = Finisher(self._primal, watch)
        self._root_prices: Prices | None = None
        self._open: list[tuple[float, int, _Node]] = []
        self._numbers = itertools.count()

    def run(self, cuts: Cuts | None = None) -> None:
        """Search until the incumbent is settled, the watch stops or the budget is spent."""
        families = self._incumbent.families
        self._master.add_cuts(likely_pairs(families) if cuts is None else cuts)
        self._push(0.0, np.arange(families.size), blank_cuts(0, families.n), self._proof)
        while self._open and not self._done:
            self._process(heapq.heappop(self._open)[-1])
            if not self._done:
                self._report_bound(-np.inf)

    def root_prices(self, cuts: Cuts | None = None) -> Prices:
        """Cut at the root until the LP itself proves the optimum or stalls.

        No family is dropped, so that the prices also bound problems that are a little different.
        """
        self._finisher.enabled = self._drops = False
        self._master.add_cuts(likely_pairs(self._incumbent.families) if cuts is None else cuts)
        self._cut(0.0, None)
        assert self._root_prices is not None
        return self._root_prices

    @property
    def _cutting_work(self) -> float:
        return self._master.work + self._separator.work

    @property
    def _done(self) -> bool:
        return self._incumbent.settled or self._watch.stopped or self._budget.exhausted

    def _charge(self) -> None:
        work = self._cutting_work + self._master.pricing_work
        work += self._finisher.work + self._rounding.work
        self._budget.spend(work - self._charged)
        self._charged = work

    def _push(self, bound: float, live: Ints, rows: Cuts, proof: ProofNode | None) -> None:
        allowed = np.zeros(self._incumbent.families.size, np.bool_)
        allowed[live] = True
        node = _Node(bound, np.packbits(allowed), rows, proof)
        heapq.heappush(self._open, (-bound, -next(self._numbers), node))

    def _report_bound(self, in_hand: float) -> None:
        best_open = self._open[0][-1].bound if self._open else -np.inf
        self._incumbent.bound_the_rest(max(in_hand, best_open))

    def _process(self, node: _Node) -> None:
        live = np.flatnonzero(np.unpackbits(node.allowed))
        if len(live) == self._incumbent.families.n:
            self._settle_network(live, node.proof)
            return
        self._master.restrict(live)
        self._master.replace_branch_rows(node.rows)
        if unfinished := self._cut(node.bound, node.proof):
            self._branch(node, *unfinished)

    def _settle_network(self, choice: Ints, proof: ProofNode | None) -> None:
        if not self._rounding.offer_if_acyclic(choice) and proof:
            proof.note_cycle(self._incumbent.families.take(choice), self._incumbent.threshold)

    def _branch(self, node: _Node, bound: float, prices: Prices, point: Point) -> None:
        if prices.families.size == prices.families.n:
            self._push(bound, prices.origin, node.rows, node.proof)
            return
        disjunction, *sides = branches(prices, point)
        proofs = node.proof.split(disjunction) if node.proof else (None, None)
        for side, proof in zip(sides, proofs, strict=True):
            if np.logical_or.reduceat(side.keep, prices.families.start[:-1]).all():
                self._push(bound, prices.origin[side.keep], joined([node.rows, side.rows]), proof)

    def _dropped(self, prices: Prices, proof: ProofNode | None, last: bool) -> Prices:
        """Less the families that cannot improve on the best network."""
        kept = prices.above(self._incumbent.threshold) if self._drops else prices
        if proof and kept is not prices:
            if not last and kept.families.size > _WORTH_A_STEP * prices.families.size:
                return prices
            proof.note_drop(prices)
        return kept

    def _cut(self, bound: float, proof: ProofNode | None) -> tuple[float, Prices, Point] | None:
        """Add cuts while they pay. Return the last state if the node is still open."""
        incumbent, master = self._incumbent, self._master
        at_root = self._root_prices is None
        effort = Effort(at_root)
        while True:
            prices, point = master.solve(incumbent.choice, incumbent.threshold)
            bound = min(bound, prices.bound)
            if proof:
                proof.note_bound(prices)
            if at_root or self._root_prices is None:
                self._root_prices, incumbent.cuts = prices, prices.cuts
            if bound > incumbent.threshold:
                self._rounding.improve(point, self._cutting_work)
            self._report_bound(bound)
            if proof:
                self._primal.offer(incumbent.choice)
            self._finisher.attempt(self._root_prices, self._cutting_work)
            self._charge()
            if self._done or bound <= incumbent.threshold:
                return None
            last = not effort.continues(bound, bound - incumbent.score)
            prices = self._dropped(prices, proof, last)
            if last:
                return bound, prices, point
            master.restrict(prices.origin)
            master.add_cuts(
                self._separator.separate(point, prices.cuts, master.retired, effort.level)
            )
