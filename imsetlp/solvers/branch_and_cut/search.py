"""The search tree, and the loop of cuts at each of its nodes."""

import functools
import heapq
import itertools
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Bytes, Ints
from imsetlp.runtime.budget import Budget
from imsetlp.runtime.threads import both
from imsetlp.runtime.watch import Watch
from imsetlp.solvers.branch_and_cut.branching import branches
from imsetlp.solvers.branch_and_cut.clusters import likely_pairs
from imsetlp.solvers.branch_and_cut.cuts import Cuts, blank_cuts, joined
from imsetlp.solvers.branch_and_cut.finishing import Finisher
from imsetlp.solvers.branch_and_cut.first_order import WarmStart, cold_start
from imsetlp.solvers.branch_and_cut.node_programme import NodeProgramme
from imsetlp.solvers.branch_and_cut.point import Point
from imsetlp.solvers.branch_and_cut.prices import Prices
from imsetlp.solvers.branch_and_cut.proof import ProofNode
from imsetlp.solvers.branch_and_cut.rounding import Rounding
from imsetlp.solvers.incumbent import Incumbent

# Each drop puts its multipliers in the proof, so one has to leave at most this share of families.
_WORTH_A_STEP = 0.5
# Each takes up to a megabyte. With more nodes open, a new one starts where its parent did.
_MOST_WARM_STARTS = 500
# After so much counted work, networks are sought beside the next solve, and so one round late.
_LONG_SECONDS = 0.5


class _Node(NamedTuple):
    bound: float
    allowed: Bytes  # the families, one bit each
    rows: Cuts  # those of its branches
    start: WarmStart
    proof: ProofNode | None  # its node in the proof tree, if one is kept

    @property
    def live(self) -> Ints:
        return np.flatnonzero(np.unpackbits(self.allowed))


class BranchAndCut:
    """Every decision rests on a count of work and never on a clock, so a run repeats exactly.

    With a `proof`, the root of an empty tree, all that the incumbent's bound rests on goes there.
    """

    def __init__(
        self, incumbent: Incumbent, watch: Watch, budget: Budget, proof: ProofNode | None = None
    ) -> None:
        self._incumbent, self._watch, self._budget, self._charged = incumbent, watch, budget, 0.0
        self._programme = NodeProgramme(incumbent.families, watch)
        self._rounding = Rounding(incumbent, watch)
        self._proof, self._drops = proof, True
        # The search over prefixes leaves no proof, so with one only its networks count.
        self._primal = incumbent.primal_copy() if proof else incumbent
        self._finisher = Finisher(self._primal, watch)
        self._root_prices: Prices | None = None
        self._unsearched: tuple[Prices, Point] | None = None  # for networks
        self._open: list[tuple[float, int, _Node]] = []
        self._numbers = itertools.count()

    def run(self, cuts: Cuts | None = None) -> None:
        """Search until the incumbent is settled, the watch stops or the budget is spent."""
        self._push(self._root(cuts))
        while self._open and not self._done:
            self._process(heapq.heappop(self._open)[-1])
            if not self._done:
                self._report_bound(-np.inf)

    def root_prices(self, cuts: Cuts | None = None) -> Prices:
        """Cut at the root until the LP itself proves the optimum or stalls.

        No family is dropped, so that the prices also bound problems that are a little different.
        """
        self._finisher.enabled = self._drops = False
        self._cut(self._root(cuts))
        assert self._root_prices is not None
        return self._root_prices

    @property
    def _done(self) -> bool:
        return self._incumbent.settled or self._watch.stopped or self._budget.exhausted

    def _charge(self) -> None:
        work = self._programme.work + self._finisher.work + self._rounding.work
        self._budget.spend(work - self._charged)
        self._charged = work

    def _root(self, cuts: Cuts | None) -> _Node:
        families = self._incumbent.families
        start = cold_start(families, likely_pairs(families) if cuts is None else cuts)
        everything = self._allowing(np.arange(families.size))
        return _Node(0.0, everything, blank_cuts(0, families.n), start, self._proof)

    def _allowing(self, live: Ints) -> Bytes:
        allowed = np.zeros(self._incumbent.families.size, np.bool_)
        allowed[live] = True
        return np.packbits(allowed)

    def _push(self, node: _Node) -> None:
        heapq.heappush(self._open, (-node.bound, -next(self._numbers), node))

    def _report_bound(self, in_hand: float) -> None:
        best_open = self._open[0][-1].bound if self._open else -np.inf
        self._incumbent.bound_the_rest(max(in_hand, best_open))

    def _process(self, node: _Node) -> None:
        if len(node.live) == self._incumbent.families.n:
            self._settle_network(node.live, node.proof)
        elif unfinished := self._cut(node):
            self._branch(node, *unfinished)

    def _settle_network(self, choice: Ints, proof: ProofNode | None) -> None:
        if not self._rounding.offer_if_acyclic(choice) and proof:
            proof.note_cycle(self._incumbent.families.take(choice), self._incumbent.threshold)

    def _branch(self, node: _Node, bound: float, prices: Prices, point: Point) -> None:
        if prices.families.size == prices.families.n:
            self._push(node._replace(bound=bound, allowed=self._allowing(prices.origin)))
            return
        start = self._programme.warm_start() if len(self._open) < _MOST_WARM_STARTS else node.start
        disjunction, *sides = branches(prices, point, node.rows)
        proofs = node.proof.split(disjunction) if node.proof else (None, None)
        for side, proof in zip(sides, proofs, strict=True):
            if np.logical_or.reduceat(side.keep, prices.families.start[:-1]).all():
                allowed = self._allowing(prices.origin[side.keep])
                self._push(_Node(bound, allowed, joined([node.rows, side.rows]), start, proof))

    def _dropped(self, prices: Prices, proof: ProofNode | None, last: bool) -> Prices:
        """Less the families that cannot improve on the best network."""
        kept = prices.above(self._incumbent.threshold) if self._drops else prices
        if proof and kept is not prices:
            if not last and kept.families.size > _WORTH_A_STEP * prices.families.size:
                return prices
            proof.note_drop(prices)
        return kept

    def _cut(self, node: _Node) -> tuple[float, Prices, Point] | None:
        """Add cuts while they pay. Return the last state if the node is still open."""
        incumbent, programme, at_root = self._incumbent, self._programme, self._root_prices is None
        bound, proof = node.bound, node.proof
        programme.begin(node.start, node.live, node.rows, at_root)
        while True:
            prices, point = self._solve()
            if proof:
                proof.note_bound(prices)
            if self._root_prices is None or (at_root and prices.bound < self._root_prices.bound):
                self._root_prices, incumbent.cuts = prices, prices.cuts
            self._report_bound(bound := min(bound, prices.bound))
            self._unsearched = (prices, point) if bound > incumbent.threshold else None
            if self._charged < _LONG_SECONDS:
                self._seek_networks(programme.work)
            self._charge()
            if self._done or bound <= incumbent.threshold:
                return None
            last = not programme.continues(prices, bound - incumbent.score)
            prices = self._dropped(prices, proof, last)
            if last:
                return bound, prices, point
            programme.cut(prices, point)

    def _solve(self) -> tuple[Prices, Point]:
        incumbent, work = self._incumbent, self._programme.work
        solve = functools.partial(self._programme.solve, incumbent.choice, incumbent.threshold)
        if self._unsearched is None:
            return solve()
        return both(solve, lambda: self._seek_networks(work), self._watch.threads)

    def _seek_networks(self, cutting_work: float) -> None:
        """From the last solution: by rounding its point, and by a search over prefixes."""
        if self._unsearched and self._root_prices:
            self._rounding.improve(*self._unsearched, cutting_work)
            self._primal.offer(self._incumbent.choice)
            self._finisher.attempt(self._root_prices, cutting_work)
        self._unsearched = None
