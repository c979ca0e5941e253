"""Answering a question: the best network, and then whatever else was requested."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from imsetlp.answers.request import Request
from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.knowledge.cases import case_around
from imsetlp.mip.prover import by_programme
from imsetlp.problem import Problem
from imsetlp.runtime.watch import Watch
from imsetlp.scores.candidates import Candidates
from imsetlp.scores.families import LocalScores
from imsetlp.solvers.optimum import Found, Optimum, Prove, by_own_solver
from imsetlp.solvers.solve import shared_cuts


class Job:
    """What cannot be done is refused at once. Other threads may look in while it runs.

    The less usual answers are imported on demand, to keep the start quick.
    """

    def __init__(self, problem: Problem, request: Request, start: DAG | None, watch: Watch):
        self._problem, self._request, self._start, self._watch = problem, request, start, watch
        self._constraints = problem.sparing(problem.constraints)
        self._optimum = Optimum(self._constraints, watch)
        self._by_programme: Prove | None = None
        self._follow_ups: list[Callable[[], dict[str, Any]]] = []
        if request.formulation and request.solver:
            programme = request.formulation, request.solver
            self._by_programme = by_programme(problem, *programme, request.gap, watch)
        if request.heuristic:
            from imsetlp.answers.heuristic import check_heuristic

            check_heuristic(problem, request.method)
        if request.posterior:
            from imsetlp.analysis.posterior import check_posterior

            check_posterior(problem)
        if request.certificate:
            from imsetlp.certificates.certifier import Certifier

            self.certifier = Certifier(problem, watch)

    def found(self) -> Found | None:
        return self._optimum.found()

    def follow_ups(self) -> dict[str, Any]:
        """The result's optional fields, as far as they are known."""
        return {key: value for record in list(self._follow_ups) for key, value in record().items()}

    def run(self) -> Found:
        if self._start:
            self._optimum.offer(self._start, self._start_score())
        if self._request.heuristic:
            self._search_locally()
        else:
            self._search_exactly()
        if self.found() is None:
            self._optimum.offer(
                self._problem.witness, self._problem.score_of(self._problem.witness)
            )
        if (best := self.found()) is None:
            cause = "stopped before it found a" if self._watch.stopped else "found no"
            raise InputError(
                f"the search {cause} network that obeys the knowledge among the parent sets that "
                "have a score"
            )
        if best.proven and self._request.follow_ups:
            self._follow_up(best)
        return best

    @cached_property
    def _candidates(self) -> Candidates:
        return self._problem.candidates(self._problem.max_parents, self._watch)

    def _start_score(self) -> float:
        assert self._start is not None
        if (score := self._problem.score_of(self._start)) == -np.inf:
            raise InputError("the start has a parent set that has no score")
        return score

    def _search_locally(self) -> None:
        from imsetlp.answers.heuristic import search

        method, seed = self._request.method, self._request.seed
        search(self._problem, method, seed, self._start, self._watch, self._optimum.offer)

    def _search_exactly(self) -> None:
        problem, watch, optimum = self._problem, self._watch, self._optimum
        with watch.phase("scoring"):
            safe = case_around(self._constraints, problem.witness)
            for limit in problem.preview_limits():
                optimum.guess(problem.candidates(limit, watch), safe)
            scores = self._candidates.local_scores(self._constraints)
            if not self._constraints.local:
                optimum.guess(self._candidates, safe)
        if scores is None:
            return
        with watch.phase("solving"):
            if self._request.certificate:
                optimum.follow(self.certifier.found)
                self.certifier.run(scores, self._request.gap, self._start)
            else:
                optimum.search(
                    self._candidates, self._prover(scores), self._request.gap, self._start
                )

    def _prover(self, scores: LocalScores) -> Prove:
        method, gap = self._request.exact_method, self._request.gap
        if self._by_programme or not self._constraints.about_paths:
            return self._by_programme or by_own_solver(method, gap)
        return by_own_solver(method, gap, shared_cuts(scores.families, method, self._watch))

    def _follow_up(self, best: Found) -> None:
        request = self._request
        fields: dict[str, Any] = {}
        self._follow_ups.append(fields.copy)
        if request.top or request.within is not None:
            self._rank(best)
        if request.margins or request.knowledge_cost:
            self._vary(best, fields)
        if request.posterior:
            from imsetlp.analysis.posterior import posterior

            with self._watch.phase("posterior"):
                fields["posterior"] = posterior(self._problem, best.dag, self._watch)

    def _rank(self, best: Found) -> None:
        from imsetlp.analysis.ranking import Ranking

        ranking = Ranking(self._problem, best, self._request.top, self._request.within)
        self._follow_ups.append(ranking.record)
        with self._watch.phase("ranking"), self._watch.muted():
            ranking.run(self._candidates, self._watch)

    def _vary(self, best: Found, fields: dict[str, Any]) -> None:
        from imsetlp.analysis.margins import Variations

        problem, request, watch = self._problem, self._request, self._watch
        with watch.phase("margins"), watch.muted():
            variations = Variations(problem, self._candidates, best, request.exact_method, watch)
            if request.knowledge_cost:
                fields["knowledge_cost"] = variations.knowledge_cost()
            if request.margins:
                fields["margins"] = variations.margins()
