"""The search for the best network that a problem allows, and for as much proof as it can afford.

There are three ways to the families that a best network can have: score them all, score those that
no bound rules out, or price them on demand. Branch and cut then proves the optimum. Where none of
the three fits the budget, a search over orders finds the network, and the proof covers the networks
up to some number of parents.
"""

import functools
import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from imsetlp.graphs import DAG
from imsetlp.knowledge.subproblems import local_constraints_around
from imsetlp.problem import Problem, TableProblem
from imsetlp.runtime.budget import Budget
from imsetlp.runtime.watch import Watch
from imsetlp.scores.candidates import Candidates, JoinedCandidates, ListedCandidates
from imsetlp.scores.families import Families, LocalScores, distinct, joined_families, smallest
from imsetlp.scores.parent_limit import count_families
from imsetlp.solvers.incumbent import tolerance
from imsetlp.solvers.listing import (
    Listing,
    cheapest_listing,
    check_has_optimum,
    helping_limit,
    is_priced_series,
    listing_seconds,
    plain_listing,
    quick_limit,
    refuse_listing,
)
from imsetlp.solvers.optimum import Found, Optimum, Prove, by_own_solver
from imsetlp.solvers.solve import Method, Search, shared_cuts
from imsetlp.solvers.tuning import LISTING, SEARCH

if TYPE_CHECKING:
    from imsetlp.solvers.branch_and_cut.cuts import Cuts
    from imsetlp.solvers.column_generation import PricedCandidates
    from imsetlp.solvers.heuristics.order_search import OrderSearch

# The most families with which column generation starts, and the most that it looks through.
_FIRST_POOL = 10_000
_MOST_SMALL = 500_000


class Demands(NamedTuple):
    """What the caller needs of the search."""

    method: Method = "auto"
    gap: float = 0.0
    seed: int = 0
    by_programme: Prove | None = None  # a general solver, in place of our own
    reuses_families: bool = False  # under other constraints, for margins or runners-up
    cuts: "Cuts | None" = None  # to start from: those of a similar problem


class Space(NamedTuple):
    """The families among which further answers are sought. The best network is optimal there."""

    candidates: Candidates
    covers: str | None  # which networks those make, or None if they make all that matter


class BestNetwork:
    """`seconds` is the budget of counted work, if the problem has one.

    Another thread may ask `optimum` what has been found at any time.
    """

    def __init__(
        self, problem: Problem, optimum: Optimum, demands: Demands, watch: Watch, seconds: float
    ) -> None:
        check_has_optimum(problem)
        self._problem, self._optimum, self._demands, self._watch = problem, optimum, demands, watch
        self._constraints, self._seconds = problem.search_constraints, seconds
        self.budget = Budget(seconds if problem.budgeted else math.inf)
        self.within_limit = functools.cache(lambda limit: problem.candidates(limit, watch))
        self.candidates: Candidates | None = None  # all that matter, once they are listed
        self.priced: PricedCandidates | None = None
        self.proved_limit: int | None = None  # no network with at most so many parents is better
        self._listing: Listing | None = None
        self._order_search: OrderSearch | None = None

    @property
    def settled(self) -> bool:
        found = self._optimum.found()
        if found is None or found.bound is None:
            return False
        return found.bound - found.score <= max(self._demands.gap, tolerance(found.score))

    def score(self) -> LocalScores | None:
        """The families that can be in a best network, or None if they are out of reach."""
        problem, watch, seconds = self._problem, self._watch, self.budget.seconds
        plain = plain_listing(problem, watch, seconds)
        # A first network is for a run that may be stopped before the families are listed.
        short = min(SEARCH.short_seconds, SEARCH.share_for_a_start * (watch.time_limit or math.inf))
        if plain is None or plain.seconds > short:
            self._search_orders(LISTING.quick_seconds * SEARCH.share_for_a_start)
        reused = plain and (self._demands.reuses_families or self._demands.by_programme)
        self._listing = listing = plain if reused else cheapest_listing(problem, watch, seconds)
        if not reused and self._can_price(listing) and (scores := self._price(listing)):
            return scores
        if listing is None:
            self._refuse_unless_budgeted()
            return None
        if listing.seconds > short:
            self._search_orders(listing.seconds * SEARCH.share_for_a_start)
        self.budget.spend(listing.seconds)
        self.candidates = listing.candidates()
        scores = self.candidates.local_scores(self._constraints)
        if not self._constraints.local:
            around = local_constraints_around(self._constraints, problem.witness)
            self._optimum.guess(self.candidates, around)
        return scores

    def solve(self, scores: LocalScores) -> None:
        """Prove the optimum over the families that `score` gave, as far as the budget goes."""
        assert self.candidates is not None
        if self.candidates is not self.priced or not self.settled:
            prove = self._demands.by_programme or self._prover(scores, self._demands.gap)
            budget = self.proof_budget()
            if self._listing and self._listing.bounded and not self._constraints.local:
                prove = _charging(prove, budget, SEARCH.share_to_list_again * self._listing.seconds)
            self._optimum.search(self.candidates, prove, self._demands.gap, self.best_dag, budget)

    def proof_budget(self) -> Budget:
        return self.budget.part(SEARCH.share_for_a_proof * self.budget.left)

    def go_on_unproven(self) -> None:
        """Find as good a network as the budget allows, and prove it best up to a parent limit."""
        unlimited = self.budget.seconds == math.inf or self._demands.by_programme
        if self.settled or self._watch.stopped or unlimited:
            return
        done = self._order_search.budget.spent if self._order_search else 0.0
        self._search_orders(done + SEARCH.share_for_orders * self.budget.left)
        if self._order_search is None:
            return
        self._bound_by_saturation()
        limit = self._prove_limits()
        # Larger families have been of no use where the best network stays below the proved limit.
        if _most_parents(self.best_dag or self._problem.witness) >= (self.proved_limit or 0):
            budget = self.budget.part(
                1 + SEARCH.share_for_the_pool * self._order_search.budget.spent
            )
            self._solve_within(self._pool(limit, self._met()), budget)

    def space(self) -> Space:
        """All families if they are quick to list again. Otherwise those near the best network."""
        listing, problem = self._listing, self._problem
        if listing and self.candidates and self.candidates is not self.priced and self.settled:
            slow = listing.bounded and listing.seconds > SEARCH.repeatable_seconds
            if not (slow and problem.budgeted):
                return Space(self.candidates, None)
        limit = max(self.proved_limit or 0, quick_limit(problem, self._watch))
        pool = self._pool(limit, self._met())
        if self._solve_within(pool, Budget(SEARCH.share_for_a_limit * self._seconds)):
            sets = f"the parent sets of at most {limit} and the larger ones that the search met"
            return Space(pool, sets)
        pool = ListedCandidates(self._near_best(), problem.constraints, problem.witness)
        self._solve_within(pool, Budget())
        return Space(pool, "the parent sets one change away from those that the search found")

    @property
    def best_dag(self) -> DAG | None:
        found = self._optimum.found()
        return found and found.dag

    def _search_orders(self, seconds: float) -> None:
        """Let the search over orders go on, until it has done so much work in all."""
        from imsetlp.solvers.heuristics.methods import first_network, landscape_of, order_search

        if self._order_search is None and not self._watch.stopped:
            problem, land = self._problem, landscape_of(self._problem, self._watch)
            best = first_network(problem, land, self.best_dag, self._optimum.offer)
            if best.score > -np.inf:
                budget = self.budget.part(SEARCH.share_for_orders * self._seconds)
                random = np.random.default_rng(self._demands.seed)
                search = order_search(problem, land, best, self.within_limit, random, budget)
                self._order_search = search
        if self._order_search:
            self._order_search.run(seconds)

    def _can_price(self, listing: Listing | None) -> bool:
        problem, worth = self._problem, SEARCH.worth_pricing_seconds
        if is_priced_series(problem):
            worth = SEARCH.worth_pricing_a_series
        return (
            isinstance(problem, TableProblem)
            and self._demands.by_programme is None
            and (listing is None or listing.seconds > worth)
            and (len(problem.names) <= SEARCH.most_to_price or not (listing or problem.budgeted))
            and problem.forms.regression is not None
        )

    def _price(self, listing: Listing | None) -> LocalScores | None:
        """Column generation. Where there is a listing, it gets no longer than that would take."""
        from imsetlp.solvers.column_generation import PricedCandidates

        seconds = SEARCH.share_for_a_proof * self.budget.left
        if listing:
            seconds = min(listing.seconds, seconds - listing.seconds)
        usual = SEARCH.least_search_seconds + SEARCH.seconds_a_pair * len(self._problem.names) ** 2
        self._search_orders(min(usual, SEARCH.share_for_orders * seconds))
        if self._order_search is None or (start := self.best_dag) is None or self._watch.stopped:
            return None
        assert isinstance(self._problem, TableProblem)
        small = self.within_limit(helping_limit(self._problem, self._watch))
        if (families := small.families(self._constraints, 0.0, 0.0)) is None:
            return None
        known = self._met(), smallest(families, _MOST_SMALL)
        budget = self.budget.part(seconds - self._order_search.budget.spent)
        self.priced = PricedCandidates(
            self._problem, *known, start, self._watch, budget, self._optimum.learn_from
        )
        if scores := self.priced.local_scores(self._constraints):
            self.candidates = self.priced
        return scores

    def _refuse_unless_budgeted(self) -> None:
        """With a time limit, a run that cannot reach the proof can still do its best."""
        if self._watch.stopped:
            return
        if self._demands.by_programme or not (self._problem.budgeted or self._watch.time_limit):
            refuse_listing(self._problem, self._watch)
        self.budget.seconds = self._seconds

    def _prover(self, scores: LocalScores, gap: float) -> Prove:
        method, cuts = self._demands.method, self._demands.cuts
        if self._constraints.about_paths:
            cuts = shared_cuts(scores.families, method, self._watch, cuts)
        return by_own_solver(method, gap, cuts)

    def _bound_by_saturation(self) -> None:
        problem, found = self._problem, self._optimum.found()
        if isinstance(problem, TableProblem) and problem.forms.regression and found:
            rewards = float(problem.arrow_scores.clip(min=0).sum())
            bound = problem.forms.regression.saturated_bound() + rewards
            self._optimum.learn_from(found._replace(bound=bound))

    def _prove_limits(self) -> int:
        """Solve under one parent limit after another. Return the highest that was scored."""
        problem, n, scored = self._problem, len(self._problem.names), 0
        share = SEARCH.share_for_a_limit * self._seconds
        lowest = max(1, _most_parents(problem.witness))
        for limit in range(lowest, problem.max_parents):
            seconds = listing_seconds(problem, limit, self._watch)
            many = limit > 1 and count_families(n, limit) > SEARCH.families_a_second * self._seconds
            if many or seconds > min(share, self.budget.left) or self._watch.stopped:
                break
            self.budget.spend(seconds)
            solving, scored = self.budget.part(share), limit
            if not self._solve_within(self.within_limit(limit), solving):
                break
            self.proved_limit = limit
            if SEARCH.growth_a_limit * solving.spent > share:
                break
        return scored

    def _solve_within(self, candidates: Candidates, budget: Budget) -> bool:
        """Take the best network of some families, and say whether none of theirs is better."""
        own, best = Optimum(self._constraints, self._watch), self._optimum.found()
        with self._watch.muted():
            if best:
                own.offer(best.dag, best.score)
            if (scores := candidates.local_scores(self._constraints)) is not None:
                own.search(candidates, self._prover(scores, 0.0), 0.0, self.best_dag, budget)
        self._optimum.cuts = own.cuts or self._optimum.cuts
        if found := own.found():
            self._optimum.offer(found.dag, found.score)
        return found is not None and found.proven

    def _pool(self, limit: int, larger: Families) -> Candidates:
        listed = ListedCandidates(larger, self._problem.constraints, self._problem.witness)
        return JoinedCandidates(self.within_limit(limit), listed)

    def _met(self) -> Families:
        """The families that the searches have met."""
        parts = [self._near_best()]
        if self._order_search:
            parts.append(self._order_search.families(_FIRST_POOL))
        if self.priced:
            parts.append(self.priced.pool.listed)
        return distinct(joined_families(parts))

    def _near_best(self) -> Families:
        from imsetlp.solvers.heuristics.methods import landscape_of

        problem, search = self._problem, self._order_search
        land = search.land if search else landscape_of(problem, self._watch)
        return land.families_near(problem.constraints.parents_in(self.best_dag or problem.witness))


def _most_parents(dag: DAG) -> int:
    return max(map(len, dag.parents.values()))


def _charging(prove: Prove, budget: Budget, seconds: float) -> Prove:
    """The same prover, which also counts the listing of each subproblem's families."""

    def charged(scores: LocalScores, search: Search) -> Found:
        budget.spend(seconds)
        return prove(scores, search)

    return charged
