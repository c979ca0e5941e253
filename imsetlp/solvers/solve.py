"""Solving a problem, one component at a time, by the method that suits each."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from imsetlp.errors import InputError
from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.runtime.budget import Budget
from imsetlp.runtime.memory import fits_in_memory, in_units
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import Families, admits_a_network
from imsetlp.solvers import dynamic
from imsetlp.solvers.components import components
from imsetlp.solvers.forest import best_forest
from imsetlp.solvers.heuristics.annealing import quick_choice
from imsetlp.solvers.incumbent import Incumbent, tolerance

if TYPE_CHECKING:
    from imsetlp.solvers.branch_and_cut.cuts import Cuts
    from imsetlp.solvers.branch_and_cut.proof import ProofNode

Method = Literal["auto", "ilp", "dp"]

# Below this, the dynamic programme is done before the linear programme has got going.
_INSTANT_SECONDS = 0.07
_MOST_FOR_FALLBACK = 26
_SECONDS_FOR_SHARED_CUTS = 2.0
# Up to this, it is worth running for the network alone, where its bound is of no use.
_SECONDS_FOR_A_START = 0.1
# To split a problem into components and to guess a network, on the fixed scale.
_SECONDS_A_SEARCH, _SECONDS_A_FAMILY = 2e-3, 5e-7


class Solution(NamedTuple):
    choice: Ints
    score: float
    bound: float


class Search:
    """The search for the best network. Another thread may ask for its `solution` at any time.

    It stops when the `budget` is spent, or once no network can beat the `cutoff`.
    """

    def __init__(
        self,
        families: Families,
        watch: Watch,
        budget: Budget | None = None,
        cutoff: float = -np.inf,
    ) -> None:
        self._families, self._watch, self._cutoff = families, watch, cutoff
        self._budget = Budget(whole=budget)
        self._budget.spend(_SECONDS_A_SEARCH + _SECONDS_A_FAMILY * families.size)
        self._ceiling = float(families.score[families.best].sum())
        self.parts = sorted(components(families), key=lambda part: len(part.variables))
        self.incumbents = [
            Incumbent(p.families, p.real_network(), self._report) for p in self.parts
        ]

    def offer(self, choice: Ints) -> None:
        """Start from a network."""
        for part, incumbent in zip(self.parts, self.incumbents, strict=True):
            incumbent.offer(part.own_choice(choice))

    def guess(self) -> Solution:
        """A good network, found quickly."""
        for incumbent in self.incumbents:
            if not incumbent.settled:
                incumbent.offer(quick_choice(incumbent.families))
        return self.solution()

    def solution(self) -> Solution:
        """The best network so far, and a bound."""
        closed, bound = not any(incumbent.gap for incumbent in self.incumbents), self._bound
        choice = np.empty(self._families.n, np.int64)
        for part, incumbent in zip(self.parts, self.incumbents, strict=True):
            choice[part.variables] = part.origin[incumbent.choice]
        score = float(self._families.score[choice].sum())
        return Solution(choice, score, score if closed else max(score, bound))

    def run(self, method: Method, gap: float, cuts: "Cuts | None" = None) -> Solution:
        """Search until the bound is within `gap` of a network, or the watch stops.

        `cuts` are rank cuts that have served a similar problem.
        """
        unsettled = self._share_out(gap)
        if method == "dp" and unsettled:
            _check_dynamic_programme_fits(unsettled[-1].families.n)
        for incumbent in unsettled:
            if method == "ilp" or not _is_instant(incumbent.families):
                incumbent.offer(quick_choice(incumbent.families))
        for part, incumbent in zip(self.parts, self.incumbents, strict=True):
            if not incumbent.settled:
                own_cuts = None if cuts is None else cuts.within(part.variables)
                _settle(incumbent, method, own_cuts, self._watch, self._budget)
        return self.solution()

    def cuts(self) -> "Cuts | None":
        """The rank cuts that `run` ended its roots with, or None if it had no use for any."""
        n, pairs = self._families.n, zip(self.parts, self.incumbents, strict=True)
        found = [own.cuts.placed_at(part.variables, n) for part, own in pairs if own.cuts]
        if not found:
            return None
        from imsetlp.solvers.branch_and_cut.cuts import joined

        return joined(found)

    def prove(self, gap: float, proofs: "list[ProofNode]") -> None:
        """As `run`, but only multipliers give bounds, and they are kept in a tree for each part."""
        from imsetlp.solvers.branch_and_cut.search import BranchAndCut

        self._share_out(gap)
        self.guess()
        for incumbent, proof in zip(self.incumbents, proofs, strict=True):
            if not incumbent.settled and not self._watch.stopped:
                _head_start(incumbent, proof, self._watch)
            if not incumbent.settled and not self._watch.stopped:
                BranchAndCut(incumbent, self._watch, self._budget, proof).run()

    def multipliers(self, cuts: "Cuts | None" = None) -> "tuple[Cuts, Floats]":
        """The rank cuts behind the root's bound, and their multipliers. Nothing is branched on."""
        from imsetlp.solvers.branch_and_cut.cuts import blank_cuts, joined
        from imsetlp.solvers.branch_and_cut.search import BranchAndCut

        self._share_out(0.0)
        n = self._families.n
        found, y = [blank_cuts(0, n)], [np.empty(0)]
        for part, incumbent in zip(self.parts, self.incumbents, strict=True):
            if part.families.n > 1:
                own_cuts = None if cuts is None else cuts.within(part.variables)
                prices = BranchAndCut(incumbent, self._watch, self._budget).root_prices(own_cuts)
                found.append(prices.cuts.placed_at(part.variables, n))
                y.append(prices.y)
        return joined(found), np.concatenate(y)

    def _share_out(self, gap: float) -> list[Incumbent]:
        """Divide the gap and the tolerance among the unsettled incumbents, and return those."""
        unsettled = [incumbent for incumbent in self.incumbents if not incumbent.settled]
        for incumbent in unsettled:
            # Every score lies below the ceiling, so this is within the final score's tolerance.
            incumbent.tolerance = 0.5 * tolerance(min(0.0, self._ceiling)) / len(unsettled)
            incumbent.allowed_gap = gap / len(unsettled)
        return unsettled

    @property
    def _bound(self) -> float:
        return self._ceiling + sum(incumbent.bound for incumbent in self.incumbents)

    def _report(self) -> None:
        score = self._ceiling + sum(incumbent.score for incumbent in self.incumbents)
        self._watch.report(score=score, bound=self._bound)
        if self._bound <= self._cutoff:
            self._budget.close()


def root_multipliers(
    families: Families, watch: Watch, seconds: float = np.inf, start: "Cuts | None" = None
) -> "tuple[Cuts, Floats]":
    """The rank cuts behind the root's bound after so much work, and their multipliers."""
    with watch.muted():
        search = Search(families, watch, Budget(seconds))
        search.guess()
        return search.multipliers(start)


def root_cuts(families: Families, watch: Watch) -> "Cuts":
    """Those cuts, for other solvers to start from."""
    return root_multipliers(families, watch)[0]


def shared_cuts(
    families: Families, method: Method, watch: Watch, start: "Cuts | None" = None
) -> "Cuts | None":
    """Cuts from which to start on problems like this one, if they will need any."""
    if method == "dp" or (method == "auto" and _is_instant(families)):
        return None
    if not admits_a_network(families):
        return None
    return root_multipliers(families, watch, _SECONDS_FOR_SHARED_CUTS, start)[0]


def _is_instant(families: Families) -> bool:
    return dynamic.predicted_seconds(families.n) <= _INSTANT_SECONDS


def _check_dynamic_programme_fits(n: int) -> None:
    if not fits_in_memory(size := dynamic.memory_needed(n)):
        raise InputError(
            f"the dynamic programme over {n} variables needs {in_units(size)} of memory, more "
            "than there is; --method ilp (method='ilp') would fit"
        )


def _head_start(incumbent: Incumbent, proof: "ProofNode", watch: Watch) -> None:
    """The optimum where it is cheap to find, and for a forest its proof too."""
    families, choice = incumbent.families, None
    if families.parents.shape[1] == 1:
        from imsetlp.solvers.branch_and_cut.ascent import forest_prices

        proof.note_bound(prices := forest_prices(families, watch.stop))
        incumbent.bound_the_rest(prices.bound)
        choice = best_forest(families, watch.stop)
    elif dynamic.predicted_seconds(families.n) <= _SECONDS_FOR_A_START:
        choice = dynamic.best_choice(families, watch.stop)
    if choice is not None:
        incumbent.offer(choice)


def _settle(
    incumbent: Incumbent, method: Method, cuts: "Cuts | None", watch: Watch, budget: Budget
) -> None:
    families, seconds = incumbent.families, dynamic.predicted_seconds(incumbent.families.n)
    exhaustive: Callable[..., Ints | None] = dynamic.best_choice
    if method == "auto" and families.parents.shape[1] == 1:
        exhaustive, seconds = best_forest, 0.0
    elif method == "ilp" or (method == "auto" and not _is_instant(families)):
        from imsetlp.solvers.branch_and_cut.search import BranchAndCut

        # Once it has cost as much as the dynamic programme would, that is the safer bet.
        can_fall_back = method == "auto" and families.n <= _MOST_FOR_FALLBACK
        if not incumbent.settled and not watch.stopped and not budget.exhausted:
            share = budget.part(seconds if can_fall_back else np.inf)
            BranchAndCut(incumbent, watch, share).run(cuts)
        if not can_fall_back:
            return
    if incumbent.settled or watch.stopped:
        return
    budget.spend(seconds)
    if (choice := exhaustive(families, watch.stop)) is not None:
        incumbent.tolerance = 0.0  # It discards nothing.
        incumbent.offer(choice)
        incumbent.bound_the_rest(-np.inf)
