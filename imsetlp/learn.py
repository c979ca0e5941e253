"""From a table to a proven network."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Unpack

from imsetlp.answers.job import Job
from imsetlp.answers.request import Request
from imsetlp.data import ReadingOptions
from imsetlp.data.writing import check_destination
from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.interop.graphs import GraphSource, read_graph
from imsetlp.mip import FormulationName
from imsetlp.problem import KnowledgeSource, ListedProblem, Problem, TableProblem, pose
from imsetlp.report.claims import LISTED_SETS, proof_of
from imsetlp.result import Result
from imsetlp.result_parts import Settings, Snapshot, Status
from imsetlp.runtime.watch import Progress, Watch
from imsetlp.scores.catalogue import Score
from imsetlp.scores.parent_limit import ParentLimit
from imsetlp.solvers.heuristics import Heuristic
from imsetlp.solvers.optimum import Found
from imsetlp.solvers.solve import Method

_MOST_HISTORY = 200


def learn(
    data: object,
    *,
    score: Score = None,
    max_parents: ParentLimit = "auto",
    knowledge: KnowledgeSource = None,
    start: GraphSource | None = None,
    time_limit: float | None = None,
    gap: float = 0.0,
    threads: int | None = None,
    method: Method | Heuristic = "auto",
    seed: int = 0,
    formulation: FormulationName | None = None,
    solver: str | None = None,
    knowledge_cost: bool = False,
    top: int | None = None,
    within: float | None = None,
    margins: bool = False,
    posterior: bool = False,
    certificate: str | os.PathLike[str] | None = None,
    progress: Callable[[Progress], object] | None = None,
    **reading: Unpack[ReadingOptions],
) -> Result:
    """Find the Bayesian network with the highest score, and a bound that proves it.

    Args:
        data: A DataFrame, a 2-D array, a data vector, or the path of a table or of a .jkl file.
        score: The criterion, or its name. By default BDeu for categories, BGe for measurements,
            and conditional Gaussian BIC for both together.
        max_parents: A limit on each variable's parents; None for no limit; "auto" for no limit
            where that is affordable, and otherwise the highest limit that is.
        knowledge: A `Knowledge`, or the path of a file of it. The network obeys all of it.
        start: A graph or an earlier result. The network is no worse.
        time_limit: Seconds after which the best network so far is returned, as it is on Ctrl-C.
        gap: Stop once the bound is within this many score units of the best network.
        threads: By default, one for each core. The result does not depend on it.
        method: "ilp" for branch and cut, "dp" for dynamic programming, "auto" for the cheaper;
            or a heuristic, which proves nothing: "hc", "tabu", "ges" or "order".
        seed: For a heuristic.
        formulation: "standard", "characteristic" or "family": in place of `method`, hand that
            integer programme to a general solver. "family" if only `solver` is given.
        solver: "highs", which is the default, "cbc", "scip", or another that PuLP finds.
        knowledge_cost: Also find how much more the best network would score with no knowledge.
        top: Also list this many of the best equivalence classes.
        within: Also list the classes within this much of the best: up to `top`, or else 1,000.
        margins: Also find the score that is lost without each edge, and without each direction.
        posterior: Also find each arrow's probability over all DAGs, for up to 18 variables.
        certificate: Write a proof to this file, for `verify`.
        progress: Called with a `Progress` about ten times a second.
        **reading: How to read the table: `na`, `missing`, `columns` and the others.

    Raises:
        InputError: If the data or a setting cannot be used.

    >>> result = learn({"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10})
    >>> result.status, result.essential_graph.edges
    ('optimal', (('rain', 'wet'),))
    """
    proof = (
        None
        if certificate is None
        else check_destination(Path(certificate), data, knowledge, start)
    )
    follow_ups = knowledge_cost, top, within, margins, posterior
    request = Request(gap, method, formulation, solver, seed, *follow_ups, proof)
    watch = Watch(time_limit, threads)
    with watch.phase("reading"):
        problem = pose(
            data, score, max_parents, watch.threads, knowledge, request.heuristic, **reading
        )
        job = Job(problem, request, _first_graph(start, problem), watch)
    found = watch.run(job.run, progress, job.found)
    status, settings = _status(found, request, watch), _settings(problem, request, watch)
    if proof:
        settings["certificate"] = job.certifier.save(proof, found.dag)
    listed, answers = isinstance(problem, ListedProblem), job.follow_ups()
    return Result(
        status,
        *found,
        proof=proof_of(status, settings, listed=listed),
        settings=settings,
        covers=LISTED_SETS if listed and answers.keys() & {"margins", "top"} else None,
        data=problem.data_record(),
        seconds=watch.seconds | {"total": watch.elapsed},
        history=_history(found, watch),
        table=problem.table if isinstance(problem, TableProblem) else None,
        **answers,
    )


def _first_graph(start: GraphSource | None, problem: Problem) -> DAG | None:
    dag = None if start is None else read_graph(start)
    if dag and (breach := problem.breach(dag)):
        raise InputError(f"the start (--start, start=) does not fit the question: {breach}")
    return dag


def _status(found: Found, request: Request, watch: Watch) -> Status:
    if found.proven:
        return "optimal"
    return watch.reason or ("heuristic" if request.heuristic else "gap_limit")


def _settings(problem: Problem, request: Request, watch: Watch) -> Settings:
    knowledge: dict[str, Any] = (
        {"knowledge": problem.knowledge.to_dict()} if problem.knowledge else {}
    )
    return Settings(
        score=problem.criterion_record(),
        max_parents=problem.limit_in_force,
        **knowledge,
        time_limit=watch.time_limit,
        threads=watch.threads,
        **request.record(),
    )


def _history(found: Found, watch: Watch) -> list[Snapshot]:
    changes = watch.history[:: 1 + len(watch.history) // _MOST_HISTORY]
    ended = watch.history[-1].seconds if changes else watch.elapsed
    last = Progress(seconds=ended, score=found.score, bound=found.bound)
    return [Snapshot(seconds=p.seconds, score=p.score, bound=p.bound) for p in [*changes, last]]
