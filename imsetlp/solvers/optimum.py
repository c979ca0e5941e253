"""The best network that obeys the knowledge."""

import heapq
import itertools
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from imsetlp.graphs import DAG
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.subproblems import Subproblem
from imsetlp.runtime.budget import Budget
from imsetlp.runtime.watch import Watch
from imsetlp.scores.candidates import Candidates
from imsetlp.scores.families import LocalScores, admits_a_network
from imsetlp.solvers.incumbent import tolerance
from imsetlp.solvers.solve import Method, Search, Solution

if TYPE_CHECKING:
    from imsetlp.solvers.branch_and_cut.cuts import Cuts


class Found(NamedTuple):
    dag: DAG
    score: float
    bound: float | None = None

    @classmethod
    def of(cls, scores: LocalScores, solution: Solution) -> "Found":
        return cls(scores.dag(solution.choice), solution.score, solution.bound)

    @property
    def proven(self) -> bool:
        return self.bound is not None and self.bound - self.score <= tolerance(self.score)

    def less(self, rewards: float) -> "Found":
        bound = None if self.bound is None else self.bound - rewards
        return Found(self.dag, self.score - rewards, bound)


# Solves for the best DAG of some families, by running their search or in some other way.
Prove = Callable[[LocalScores, Search], Found]


def by_own_solver(method: Method, gap: float, cuts: "Cuts | None" = None) -> Prove:
    return lambda scores, search: Found.of(scores, search.run(method, gap, cuts))


class Optimum:
    """Another thread may ask what has been `found` at any time.

    Solvers know nothing of paths, so a subproblem whose best DAG does not obey is split.
    """

    def __init__(self, constraints: Constraints, watch: Watch) -> None:
        self._constraints, self._watch = constraints, watch
        self._best: Found | None = None
        self.cuts: Cuts | None = None  # of a search that has ended, for similar problems
        self._ceiling = np.inf  # a bound that was proved in some other way
        # The search in hand, and a bound on the networks that it does not cover.
        self._going: tuple[Callable[[], Found | None], float] = lambda: None, np.inf

    def found(self) -> Found | None:
        peek, bound = self._going
        best = self._best
        if (latest := peek()) is not None:
            bound = max(bound, np.inf if latest.bound is None else latest.bound)
            best = self._better(latest)
        if best is None:
            return None
        bound = min(bound, self._ceiling)
        return best._replace(bound=max(bound, best.score) if bound < np.inf else None)

    def offer(self, dag: DAG, score: float) -> None:
        if score > (self._best.score if self._best else -np.inf):
            self._best = Found(dag, score)
            self._watch.report(score=score)

    def learn_from(self, found: Found) -> None:
        """Take the network if it obeys, and the bound, which must hold for all that do."""
        if self._obeys(found.dag):
            self.offer(found.dag, found.score)
        if found.bound is not None and found.bound < self._ceiling:
            self._ceiling = found.bound
            self._watch.report(bound=found.bound)

    def follow(self, peek: Callable[[], Found | None]) -> None:
        """Let one search over all the networks supply the bound."""
        self._going = lambda: peek() or self._best, -np.inf

    def guess(self, candidates: Candidates, local: Constraints) -> None:
        """Offer a good network, under constraints on single families that make all obey."""
        if (scores := _feasible(candidates.local_scores(local))) is not None:
            with self._watch.muted():
                found = Found.of(scores, Search(scores.families, self._watch).guess())
            self.offer(found.dag, found.score - self._rewards(scores))

    def search(
        self,
        candidates: Candidates,
        prove: Prove,
        gap: float,
        start: DAG | None,
        budget: Budget | None = None,
    ) -> None:
        """Best first, until the bound is within `gap` of a network, or the work is cut short."""
        numbers, closed, budget = itertools.count(), -np.inf, budget or Budget()
        waiting = [(-np.inf, next(numbers), Subproblem.whole(self._constraints))]
        while waiting and not self._within(gap, -waiting[0][0]):
            scores = candidates.local_scores(waiting[0][-1].constraints)
            cut_short = self._watch.stopped or budget.exhausted
            if scores is None or (cut_short and waiting[0][0] > -np.inf):
                return
            ceiling, _, subproblem = heapq.heappop(waiting)
            if _feasible(scores):
                others = max(closed, -waiting[0][0]) if waiting else closed
                found = self._solve(scores, prove, start, -ceiling, others, budget)
                assert found.bound is not None
                self._best = self._better(found)
                if self._obeys(found.dag):
                    closed = max(closed, found.bound)
                else:
                    for smaller in subproblem.without(found.dag):
                        heapq.heappush(waiting, (-found.bound, -next(numbers), smaller))
            self._going = lambda: None, max(closed, -waiting[0][0]) if waiting else closed
            if now := self.found():
                self._watch.report(score=now.score, bound=now.bound)

    def _solve(
        self,
        scores: LocalScores,
        prove: Prove,
        start: DAG | None,
        ceiling: float,
        others: float,
        budget: Budget,
    ) -> Found:
        def adjusted(found: Found) -> Found:
            found = found.less(self._rewards(scores))
            return found._replace(
                bound=min(ceiling, np.inf if found.bound is None else found.bound)
            )

        with nullcontext() if self._constraints.local else self._watch.muted():
            known = self._best.score - 2 * tolerance(self._best.score) if self._best else -np.inf
            search = Search(scores.families, self._watch, budget, known + self._rewards(scores))
            if start is not None and (choice := scores.choice_within(start)) is not None:
                search.offer(choice)
            self._going = lambda: adjusted(Found.of(scores, search.solution())), others
            found = prove(scores, search)
            self.cuts = self.cuts or search.cuts()
            return adjusted(found)

    def _better(self, found: Found) -> Found | None:
        """A tie goes to the search, so that the answer does not depend on what came before it."""
        best = self._best
        if best and best.score > found.score + tolerance(found.score) / 4:
            return best
        return found if self._obeys(found.dag) else best

    def _obeys(self, dag: DAG) -> bool:
        return self._constraints.local or self._constraints.breach(dag) is None

    def _rewards(self, scores: LocalScores) -> float:
        return scores.reward * len(self._constraints.adjacent)

    def _within(self, gap: float, bound: float) -> bool:
        best = self._best
        return best is not None and bound - best.score <= max(gap, tolerance(best.score) * 0.9)


def _feasible(scores: LocalScores | None) -> LocalScores | None:
    return scores if scores and admits_a_network(scores.families) else None
