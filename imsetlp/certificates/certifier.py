"""The best network, found by a search that keeps its proof."""

import json
import os
from contextlib import nullcontext, suppress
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
from imsetlp.runtime.files import write_atomically
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import LocalScores, admits_a_network
from imsetlp.solvers.optimum import Found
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

    def run(self, scores: LocalScores, gap: float, start: DAG | None) -> None:
        """Search until the bound is within `gap` or the watch stops."""
        problem, watch = self._problem, self._watch
        if not admits_a_network(scores.families):
            return
        with nullcontext() if problem.constraints.local else watch.muted():
            search = Search(scores.families, watch)
            for dag in filter(None, [problem.witness, start]):
                if (choice := scores.choice_within(dag)) is not None:
                    search.offer(choice)
            adjacencies = len(problem.constraints.adjacent)
            writer = ProofWriter(search, scores.families, scores.reward, adjacencies)
            self._work = _Work(scores, search, writer)
            search.prove(gap, writer.trees)
        if not watch.stopped and self.found() is None:
            raise InputError(
                f"{_OPTION} found no network that has the required adjacencies within "
                f"{scores.reward:.3g} of the best score; if there is one, require their arrows"
            )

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
        """Write the proof as it stands. False, with no proof there, if scoring did not finish."""
        if self._work is None:
            _remove_older_certificate(Path(path).resolve())
            return False
        found = self.found()
        score = found.score if found and found.dag == dag else self._problem.score_of(dag)
        proof, bound = self._work.writer.proof(score)
        claim = written.Claim(
            parents=parent_lists(dag),
            score=score,
            bound=bound,
            status=written.status_of(score, bound),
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


def _remove_older_certificate(path: Path) -> None:
    """It would pass for this run's. Any other file stays."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                opening = file.read(100)
            if CERTIFICATE.name.encode() in opening:
                path.unlink()


def _checker_knows(problem: TableProblem) -> bool:
    try:
        restored = criterion_of(whole_record(problem.criterion, problem.table))
    except InputError:
        return False
    return type(restored) is type(problem.criterion)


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
