"""The best network, found by a search that keeps its proof."""

import json
import math
import os
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from imsetlp.certificates import format as written
from imsetlp.certificates.criteria import criterion_of, whole_record
from imsetlp.certificates.data import Source, data_record
from imsetlp.certificates.writing import ProofWriter
from imsetlp.errors import InputError
from imsetlp.formats import CERTIFICATE
from imsetlp.graphs import DAG
from imsetlp.graphs.dag import parent_lists
from imsetlp.problem import ListedProblem, Problem, TableProblem
from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.budget import Budget
from imsetlp.runtime.files import write_atomically
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import LocalScores, admits_a_network
from imsetlp.solvers.best_network import BestNetwork
from imsetlp.solvers.branch_and_cut.cuts import Cuts
from imsetlp.solvers.optimum import Found, Optimum
from imsetlp.solvers.solve import Search

_OPTION = "--certificate (certificate=)"


def _check_certifiable(problem: Problem) -> None:
    """Refuse a question whose answer the checker could not follow."""
    if problem.constraints.about_paths:
        raise InputError(f"{_OPTION} does not go with knowledge about ancestors (A~>B)")
    if isinstance(problem, TableProblem) and not _checker_knows(problem):
        raise InputError(
            f"{_OPTION} does not go with a score of your own, which the checker cannot compute; "
            "export its scores as a .jkl file, and certify that"
        )


class _Work(NamedTuple):
    scores: LocalScores
    search: Search
    writer: ProofWriter


class Certifier:
    """`found` and `save` may be called from another thread while `run` goes on."""

    def __init__(self, problem: Problem, watch: Watch) -> None:
        _check_certifiable(problem)
        self._problem, self._watch = problem, watch
        self._record = _record_of(problem)
        self._work: _Work | None = None
        self._limit: int | None = None
        self._pricing: tuple[Cuts, Floats] | None = None

    def solve(self, best: BestNetwork, scores: LocalScores, optimum: Optimum, gap: float) -> None:
        """In place of `best.solve`: the same search, with its proof kept."""
        if best.priced and best.candidates is best.priced and best.priced.proof:
            self._pricing = best.priced.proof[:2]
        start, budget = best.best_dag, best.proof_budget()
        optimum.follow(self.found)
        self.run(scores, gap, start, budget)
        if not self._watch.stopped and not budget.exhausted and self._work and not self.found():
            raise InputError(
                f"{_OPTION} found no network that has the required adjacencies within "
                f"{scores.reward:.3g} of the best score; if there is one, require their arrows"
            )

    def solve_within_limit(self, best: BestNetwork, found: Found) -> None:
        """Prove again that no network within the proved limit beats the one that was found."""
        if (limit := best.proved_limit) is None:
            return
        if scores := best.within_limit(limit).local_scores(self._problem.search_constraints):
            self._limit, rewards = limit, scores.reward * len(self._problem.constraints.adjacent)
            cutoff = found.score + rewards - 2 * written.tolerance(found.score)
            with self._watch.muted():
                self.run(scores, 0.0, found.dag, Budget(best.budget.seconds), cutoff)

    def run(
        self,
        scores: LocalScores,
        gap: float,
        start: DAG | None,
        budget: Budget | None = None,
        cutoff: float = -math.inf,
    ) -> None:
        """Search until the bound is within `gap` or below `cutoff`, or the work is cut short."""
        problem, watch = self._problem, self._watch
        if not admits_a_network(scores.families):
            return
        with nullcontext() if problem.constraints.local else watch.muted():
            search = Search(scores.families, watch, budget, cutoff)
            for dag in filter(None, [problem.witness, start]):
                if (choice := scores.choice_within(dag)) is not None:
                    search.offer(choice)
            adjacencies = len(problem.constraints.adjacent)
            writer = ProofWriter(search, scores.families, scores.reward, adjacencies)
            self._work = _Work(scores, search, writer)
            search.prove(gap, writer.trees)

    def found(self) -> Found | None:
        """The best network so far, its score, and the bound that a certificate would prove."""
        if self._work is None:
            return None
        (scores, search, writer), constraints = self._work, self._problem.constraints
        solution = search.solution()
        if constraints.breach(dag := scores.dag(solution.choice)):
            return None
        score = solution.score - len(constraints.adjacent) * scores.reward
        return Found(dag, score, writer.bound(score))

    def save(self, path: str | os.PathLike[str], dag: DAG) -> bool:
        """Write the proof as it stands. If there is none yet, leave the file alone and say so."""
        if self._work is None:
            return False
        found = self.found()
        score = found.score if found and found.dag == dag else self._problem.score_of(dag)
        proof, bound = self._work.writer.proof(score, self._pricing)
        if self._limit is not None:
            proof["max_parents"] = self._limit
        claim = written.Claim(
            parents=parent_lists(dag),
            score=score,
            bound=bound,
            status=written.status_of(score, bound, proof),
        )
        certificate = written.Certificate(
            format=CERTIFICATE.name,
            format_version=CERTIFICATE.version,
            question=self._record,
            claim=claim,
            proof=proof,
        )
        text = json.dumps(certificate, allow_nan=False, separators=(",", ":"))
        write_atomically(Path(path), f"{text}\n".encode())
        return True


def _checker_knows(problem: TableProblem) -> bool:
    try:
        restored = criterion_of(whole_record(problem.criterion, problem.table))
    except InputError:
        return False
    return type(restored) is type(problem.criterion.plain)


def _record_of(problem: Problem) -> written.Question:
    criterion = {}
    if isinstance(problem, TableProblem):
        criterion = whole_record(problem.criterion, problem.table)
    return written.Question(
        data=data_record(_source_of(problem)),
        criterion=criterion,
        max_parents=problem.max_parents,
        knowledge=problem.knowledge.to_dict(),
    )


def _source_of(problem: Problem) -> Source:
    if isinstance(problem, TableProblem):
        return problem.table
    if isinstance(problem, ListedProblem):
        return problem.listed
    vector = problem.data_vector(None, Watch())
    assert vector is not None
    return vector
