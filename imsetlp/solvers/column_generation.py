"""The families that a best Gaussian network can have, out of all parent sets.

The linear programme is solved over a pool of families, and its multipliers give each cut a price.
Pricing then finds, for each variable, the families whose score plus price is at or near the
highest, its *peak*. Those join the pool, and the round repeats. Whatever the multipliers,

    the sum of the peaks, less the sum of the multipliers,

bounds every network. A family that falls short of its peak by more than the gap between that bound
and a known network can be in no better one. So once pricing has looked that deep, the pool holds a
best network, and branch and cut can finish the proof.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from imsetlp.graphs import DAG
from imsetlp.knowledge.constraints import Constraints
from imsetlp.problem import TableProblem
from imsetlp.runtime.arrays import Flags, Floats
from imsetlp.runtime.budget import Budget
from imsetlp.runtime.threads import one_blas_thread
from imsetlp.runtime.watch import Watch
from imsetlp.scores.candidates import Candidates, ListedCandidates, obeying_families
from imsetlp.scores.families import (
    Families,
    LocalScores,
    admits_a_network,
    any_network,
    distinct,
    joined_families,
    no_families,
)
from imsetlp.scores.gaussian.pricing import ChildPrices, Priced, Wanted, price, wanted_cases
from imsetlp.scores.pruning import undominated
from imsetlp.solvers.branch_and_cut.cuts import Cuts, blank_cuts
from imsetlp.solvers.branch_and_cut.prices import pricing_seconds
from imsetlp.solvers.incumbent import tolerance
from imsetlp.solvers.optimum import Found
from imsetlp.solvers.solve import Search
from imsetlp.solvers.tuning import PRICING

_MOST_JOINING = 50  # of the small families in one round, for each variable
_SECONDS_A_FAMILY = 1.5e-6  # on the fixed scale, to sort the pool and prune it


class Multipliers(NamedTuple):
    """Those of the pool's linear programme, and the peaks as far as they are known."""

    cuts: Cuts
    y: Floats
    peak: Floats

    @property
    def bound(self) -> float:
        return float(self.peak.sum() - self.y.sum())

    def losses(self, families: Families) -> Floats:
        """How far each family's score plus price falls short of its peak."""
        values = families.score + self.cuts.weighted_sum(families, self.y)
        return np.asarray(self.peak[families.child] - values)


class PricedCandidates(Candidates):
    """Each list of families comes from column generation, which starts from the last one's pool.

    `small` are further families, too many for the pool, among which to look before any search.
    `announce` hears of the networks and bounds that are found for the first list.
    """

    def __init__(
        self,
        problem: TableProblem,
        pool: Families,
        small: Families,
        start: DAG,
        watch: Watch,
        budget: Budget,
        announce: Callable[[Found], None],
    ) -> None:
        super().__init__(problem.constraints, problem.witness)
        self._problem, self._watch, self._budget = problem, watch, budget
        self.pool, self._small = ListedCandidates(pool, self.constraints, self.witness), small
        self._best, self._announce = start, announce
        self._first: tuple[Constraints, float, Families] | None = None
        self._cuts: Cuts | None = None
        self.proof: Multipliers | None = None  # those with which the first list was complete

    def landmarks(self, child: int, parents: list[int]) -> tuple[float, float]:
        return self.pool.landmarks(child, parents)

    def families(self, constraints: Constraints, reward: float, slack: float) -> Families | None:
        if self._first and self._first[0] is constraints and self._first[1] == slack:
            return self._first[2]
        with self._watch.muted(), one_blas_thread(scipy_too=False):
            known = self.pool.listed, self._small
            pricer = _Pricer(self._problem, constraints, reward, slack, *known, self._watch)
            families = self._generate(pricer) if admits_a_network(pricer.pool) else pricer.pool
        if not reward:
            self.pool.listed = distinct(joined_families([self.pool.listed, pricer.pool]))
        if families is not None:
            self._first = self._first or (constraints, slack, families)
        return families

    def _generate(self, pricer: "_Pricer") -> Families | None:
        budget = self._budget.part((1 - PRICING.share_for_a_bound) * self._budget.left)
        unit, seconds = self._problem.parent_cost, PRICING.first_cutting_seconds
        depth, latest = PRICING.usual_depth * unit, None
        columns, tight = pricer.pool, no_families(pricer.pool.n)
        most = PRICING.first_columns
        while not self._watch.stopped and not budget.exhausted:
            if latest is not None:
                most += PRICING.more_columns
                columns = self._columns(pricer.pool, latest, most, tight)
            solved, score = self._solve(pricer, columns, cutting := budget.part(seconds))
            tight = distinct(joined_families([tight, columns.take(solved.losses(columns) < 1e-6)]))
            latest = pricer.known_peaks(solved, depth, budget)
            little = max(PRICING.settled_share * (solved.bound - score), depth / 2)
            if latest.bound - solved.bound > little:
                continue
            exact = pricer.near_peaks(latest, depth, budget, little)
            if exact is not None:
                self._report(pricer, score, exact.bound)
            if cutting.exhausted and latest.bound - score > PRICING.easy_depth * unit:
                seconds *= PRICING.cutting_growth
            elif exact and (exact.bound - score <= depth or exact.bound - latest.bound <= little):
                return self._list(pricer, exact, score, depth, budget)
        if latest is not None:
            self._report(pricer, score, pricer.loose_bound(latest, self._budget))
        return None

    def _columns(self, pool: Families, prices: Multipliers, most: int, tight: Families) -> Families:
        """Each variable's families of least loss. Those that were ever at a peak stay too."""
        order = np.lexsort((prices.losses(pool), pool.child))
        keep = self._anchors(pool)
        keep[order[np.arange(pool.size) - pool.start[pool.child] < most]] = True
        return distinct(joined_families([pool.take(keep), tight]))

    def _anchors(self, pool: Families) -> Flags:
        """Families that make a network, and one as good as the best if that obeys."""
        anchors = np.zeros(pool.size, np.bool_)
        choice = LocalScores(self._problem.names, pool).choice_within(self._best)
        anchors[any_network(pool) if choice is None else choice] = anchors[pool.worst] = True
        return anchors

    def _solve(
        self, pricer: "_Pricer", columns: Families, budget: Budget
    ) -> tuple[Multipliers, float]:
        """Solve the linear programme, and return its multipliers and the best network's score."""
        search = self._search(columns, budget)
        self._cuts, y = search.multipliers(self._cuts)
        peak = columns.best_of_each(columns.score + self._cuts.weighted_sum(columns, y))
        return Multipliers(self._cuts, y, peak), self._note(pricer, columns, search)

    def _list(
        self, pricer: "_Pricer", exact: Multipliers, score: float, done: float, budget: Budget
    ) -> Families | None:
        """Price as deep as the gap. A better network makes that less deep, so look for one."""
        if exact.bound - score > done:
            search = self._search(pricer.pool, budget.part(budget.spent))
            search.run("auto", 0.0, exact.cuts)
            score = self._note(pricer, pricer.pool, search)
        depth = exact.bound - score + pricer.slack + 2 * tolerance(score)
        if depth > PRICING.greatest_depth * self._problem.parent_cost and budget.left < np.inf:
            return None
        if depth > done and pricer.near_peaks(exact, depth, budget, np.inf) is None:
            return None
        self.proof, pool = self.proof or exact, pricer.pool
        # A certificate's checker allows more for rounding, and must find all that it lists.
        return pool.take((exact.losses(pool) <= depth + done) | self._anchors(pool))

    def _search(self, families: Families, budget: Budget) -> Search:
        search = Search(families, self._watch, budget)
        choice = LocalScores(self._problem.names, families).choice_within(self._best)
        if choice is None:
            search.guess()
        else:
            search.offer(choice)
        return search

    def _note(self, pricer: "_Pricer", families: Families, search: Search) -> float:
        solution = search.solution()
        self._best = LocalScores(self._problem.names, families).dag(solution.choice)
        self._report(pricer, solution.score, np.inf)
        return solution.score

    def _report(self, pricer: "_Pricer", score: float, bound: float) -> None:
        if self._first is None:
            rewards = pricer.reward * len(self.constraints.adjacent)
            self._announce(Found(self._best, score, bound).less(rewards))


class _Pricer:
    """Adds to a pool the families that obey some constraints, and that prices make attractive."""

    def __init__(
        self,
        problem: TableProblem,
        constraints: Constraints,
        reward: float,
        slack: float,
        pool: Families,
        small: Families,
        watch: Watch,
    ) -> None:
        assert problem.forms.regression is not None
        self._regression, self._watch = problem.forms.regression, watch
        self.pool, self._small = (
            obeying_families(own, constraints, reward) for own in (pool, small)
        )
        self.reward, self.slack = reward, slack
        arrows = problem.arrow_scores + reward * constraints.neighbours()
        self._cases = wanted_cases(constraints.limited_to(problem.max_parents), arrows, slack)
        # With the least families that obey, the pool has a network if there is any.
        least = [case._replace(max_parents=len(case.required)) for case in self._cases]
        free = Multipliers(blank_cuts(0, pool.n), np.empty(0), np.zeros(pool.n))
        self._price(free, least, Budget())

    def known_peaks(self, prices: Multipliers, depth: float, budget: Budget) -> Multipliers:
        """The peaks among all the families that are known. Small ones near them join the pool."""
        prices = self._over_pool(prices)
        losses = prices.losses(self._small)
        if len(near := np.flatnonzero(losses <= depth)):
            near = near[np.argsort(losses[near], kind="stable")[: _MOST_JOINING * self.pool.n]]
            self._add([self._small.take(np.sort(near))], budget)
        budget.spend(sum(pricing_seconds(own, prices.cuts) for own in (self.pool, self._small)))
        return self._over_pool(prices)

    def _over_pool(self, prices: Multipliers) -> Multipliers:
        return prices._replace(peak=prices.peak + self.pool.best_of_each(-prices.losses(self.pool)))

    def near_peaks(
        self, prices: Multipliers, depth: float, budget: Budget, enough: float
    ) -> Multipliers | None:
        """Add all families within `depth` of their peak, and return the true peaks.

        Searches that are cut short get more time. None if the budget is spent before all have
        finished, or if the peaks have risen by `enough` to make new prices the better buy.
        """
        peak, cases, seconds = prices.peak.copy(), self._cases, PRICING.first_seconds
        while cases and not self._watch.stopped and not budget.exhausted:
            seconds = min(seconds, budget.left / len(cases) + PRICING.first_seconds)
            cases = [
                case._replace(least=peak[case.child] - depth, depth=depth, most_seconds=seconds)
                for case in cases
            ]
            outcomes = self._price(prices, cases, budget)
            np.maximum.at(peak, [case.child for case in cases], [own.peak for own in outcomes])
            cases = [case for case, own in zip(cases, outcomes, strict=True) if not own.finished]
            if cases and (peak - prices.peak).sum() > enough:
                return None
            seconds *= PRICING.growth
        return None if cases else prices._replace(peak=peak)

    def loose_bound(self, prices: Multipliers, budget: Budget) -> float:
        """It is far quicker to show that no family passes a peak by much than to find the peak."""
        peak, cases, allowance = prices.peak.copy(), self._cases, 0.0
        while cases and not self._watch.stopped and not budget.exhausted:
            seconds = budget.left / len(cases) / 3
            cases = [
                case._replace(least=peak[case.child] + allowance, depth=0.0, most_seconds=seconds)
                for case in cases
            ]
            outcomes = self._price(prices, cases, budget)
            np.maximum.at(peak, [case.child for case in cases], [own.peak for own in outcomes])
            cases = [case for case, own in zip(cases, outcomes, strict=True) if not own.finished]
            allowance = 2 * allowance + 2
        return np.inf if cases else prices._replace(peak=peak).bound

    def _price(self, prices: Multipliers, cases: list[Wanted], budget: Budget) -> list[Priced]:
        def search(case: Wanted) -> Priced:
            own = ChildPrices.of(case.child, prices.cuts.label, prices.cuts.rank, prices.y)
            return price(self._regression, own, case, self._watch.stop)

        outcomes = self._watch.map(search, cases)
        budget.spend(sum(own.seconds for own in outcomes))
        self._add([own.families for own in outcomes], budget)
        return outcomes

    def _add(self, found: list[Families], budget: Budget) -> None:
        self.pool = undominated(distinct(joined_families([self.pool, *found])), self.slack)
        budget.spend(_SECONDS_A_FAMILY * self.pool.size)
