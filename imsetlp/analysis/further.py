"""The answers that follow the best network: runners-up, margins and the posterior.

Each is imported only when it is asked for, to keep the start quick.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from imsetlp.problem import Problem
from imsetlp.request import Request
from imsetlp.runtime.watch import Watch
from imsetlp.scores.candidates import Candidates
from imsetlp.solvers.best_network import BestNetwork
from imsetlp.solvers.optimum import Found, Optimum

if TYPE_CHECKING:
    from imsetlp.solvers.branch_and_cut.cuts import Cuts

# The most counted work for sampling the posterior. Under a time limit it is a share of the time
# that is left, which allows for a slow machine.
_SAMPLING_SECONDS, _SHARE_FOR_SAMPLING = 40.0, 0.6


class FurtherAnswers:
    """What cannot be answered is refused at once. Another thread may ask for the `fields`."""

    def __init__(self, problem: Problem, request: Request, watch: Watch) -> None:
        self._problem, self._request, self._watch = problem, request, watch
        self._fields: dict[str, Any] = {}
        self._ranked: Callable[[], dict[str, Any]] = dict
        if request.posterior:
            from imsetlp.analysis.posterior import check_posterior

            check_posterior(problem)

    def fields(self) -> dict[str, Any]:
        """The result's optional fields, as far as they are known."""
        return self._fields | self._ranked()

    def work_out(self, search: BestNetwork, optimum: Optimum) -> None:
        request, watch = self._request, self._watch
        if watch.stopped or not request.follow_ups:
            return
        candidates, covers = search.space()
        best = optimum.found()
        if watch.stopped or best is None:
            return
        if covers and request.follow_ups.keys() != {"posterior"}:
            self._fields["covers"] = covers
        best = best._replace(bound=best.score)
        if request.top or request.within is not None:
            with watch.phase("ranking"), watch.muted():
                self._rank(candidates, best, optimum.cuts)
        if request.margins or request.knowledge_cost:
            with watch.phase("margins"), watch.muted():
                self._vary(candidates, best, optimum.cuts)
        if request.posterior:
            with watch.phase("posterior"):
                self._find_posterior(candidates, best)

    def _find_posterior(self, candidates: Candidates, best: Found) -> None:
        from imsetlp.analysis.posterior import MOST_VARIABLES, posterior

        problem, request, watch = self._problem, self._request, self._watch
        if request.posterior != "sample" and len(problem.names) <= MOST_VARIABLES:
            self._fields["posterior"] = posterior(problem, best.dag, watch)
            return
        from imsetlp.analysis.sampling.record import sampled_fields
        from imsetlp.analysis.sampling.sampler import sample

        if (promising := candidates.families(problem.constraints, 0.0, 0.0)) is None:
            return
        seconds = request.effort * _SAMPLING_SECONDS
        if watch.time_limit is not None:
            seconds = _SHARE_FOR_SAMPLING * watch.seconds_left
        if found := sample(problem, best.dag, promising, request.seed, seconds, watch):
            self._fields |= sampled_fields(found, problem.names)

    def _rank(self, candidates: Candidates, best: Found, cuts: "Cuts | None") -> None:
        from imsetlp.analysis.ranking import Ranking

        ranking = Ranking(self._problem, best, self._request.top, self._request.within)
        self._ranked = ranking.record
        ranking.run(candidates, cuts, self._watch)

    def _vary(self, candidates: Candidates, best: Found, cuts: "Cuts | None") -> None:
        from imsetlp.analysis.margins import Variations

        request, method = self._request, self._request.exact_method
        variations = Variations(self._problem, candidates, best, cuts, method, self._watch)
        if request.knowledge_cost:
            self._fields["knowledge_cost"] = variations.knowledge_cost()
        if request.margins:
            self._fields["margins"] = variations.margins()
