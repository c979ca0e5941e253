"""From a table to the best network: read, score, solve, and work out the further answers."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np

from imsetlp.analysis.further import FurtherAnswers
from imsetlp.blanks import advice_on_blanks, fill_blanks
from imsetlp.data import ReadingOptions, Table
from imsetlp.data.writing import check_destination
from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.interop.graphs import GraphSource, read_graph
from imsetlp.interop.tables import with_isolated
from imsetlp.mip import FormulationName
from imsetlp.problem import (
    KnowledgeSource,
    ListedProblem,
    Problem,
    Scored,
    TableProblem,
    pose,
    read,
)
from imsetlp.report.claims import LISTED_SETS, proof_of
from imsetlp.request import Request
from imsetlp.result import Result
from imsetlp.result_parts import Imputation, Settings, Snapshot, Status
from imsetlp.runtime.watch import Progress, Watch
from imsetlp.scores.catalogue import Score
from imsetlp.scores.parent_limit import ParentLimit, asked_limit
from imsetlp.solvers.best_network import BestNetwork, Demands
from imsetlp.solvers.heuristics import Heuristic
from imsetlp.solvers.optimum import Found, Optimum
from imsetlp.solvers.solve import Method
from imsetlp.solvers.tuning import SEARCH
from imsetlp.solvers.warming import warming

if TYPE_CHECKING:
    from imsetlp.certificates.certifier import Certifier
    from imsetlp.networks.fitted.structural_em import Completion
    from imsetlp.solvers.branch_and_cut.cuts import Cuts

_MOST_HISTORY = 200


def learn(
    data: object,
    *,
    score: Score = None,
    max_parents: ParentLimit = "auto",
    knowledge: KnowledgeSource = None,
    start: GraphSource | None = None,
    time_limit: float | None = None,
    effort: float = 1.0,
    gap: float = 0.0,
    threads: int | None = None,
    method: Method | Heuristic = "auto",
    seed: int = 0,
    restarts: int | None = None,
    formulation: FormulationName | None = None,
    solver: str | None = None,
    knowledge_cost: bool = False,
    top: int | None = None,
    within: float | None = None,
    margins: bool = False,
    posterior: bool | Literal["sample"] = False,
    certificate: str | os.PathLike[str] | None = None,
    progress: Callable[[Progress], object] | None = None,
    **reading: Unpack[ReadingOptions],
) -> Result:
    """Find the Bayesian network with the highest score, and a bound that proves it.

    Args:
        data: A DataFrame, a 2-D array, a data vector, or the path of a table or of a .jkl file.
        score: The criterion, or its name. The default suits the kinds of the table's columns.
        max_parents: "auto" seeks the best of all networks, and gives up the proof after about a
            minute's work. A limit on each variable's parents, or None for none, runs to the proof.
        knowledge: A `Knowledge`, or the path of a file of it. The network obeys all of it.
        start: A graph or an earlier result. The network is no worse.
        time_limit: Seconds after which the best network so far is returned, as it is on Ctrl-C.
            It takes the place of the minute that "auto" allows.
        effort: Scales that minute. Work is counted and not timed, so the answer repeats.
        gap: Stop once the bound is within this many score units of the best network.
        threads: By default, one for each core. The result does not depend on it.
        method: "ilp" for branch and cut, "dp" for dynamic programming, "auto" for the cheaper;
            or a heuristic, which proves nothing: "hc", "tabu", "ges" or "order".
        seed: For a heuristic, for a search that ends unproven, for sampling and for blanks.
        restarts: For "hc" and "tabu". By default 100.
        formulation: "standard", "characteristic" or "family": in place of `method`, hand that
            integer programme to a general solver. "family" if only `solver` is given.
        solver: "highs", which is the default, "cbc", "scip", or another that PuLP finds.
        knowledge_cost: Also find how much more the best network would score with no knowledge.
        top: Also list this many of the best equivalence classes.
        within: Also list the classes within this much of the best: up to `top`, or else 1,000.
        margins: Also find the score that is lost without each edge, and without each direction.
        posterior: Also find each arrow's probability over all DAGs. It is exact for up to 18
            variables, and sampled for more, or if this is "sample".
        certificate: Write a proof to this file, for `verify`.
        progress: Called with a `Progress` about ten times a second.
        **reading: How to read the table: `na`, `missing`, `columns` and the others.

    Raises:
        InputError: If the data or a setting cannot be used.

    >>> result = learn({"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10})
    >>> result.status, result.essential_graph.edges
    ('optimal', (('rain', 'wet'),))
    """
    inputs = data, knowledge, start
    path = None if certificate is None else check_destination(Path(certificate), *inputs)
    follow_ups = knowledge_cost, top, within, margins, posterior
    request = Request(gap, effort, method, formulation, solver, seed, restarts, *follow_ups, path)
    limit, watch = asked_limit(max_parents), Watch(time_limit, threads)

    with watch.phase("reading"):
        source = read(data, score, watch.threads, blanks=True, **reading)
    return answer(source, score, limit, knowledge, request, watch, start, progress)[0]


def answer(
    source: Table | Scored,
    score: Score,
    limit: ParentLimit,
    knowledge: KnowledgeSource,
    request: Request,
    watch: Watch,
    start: GraphSource | None = None,
    progress: Callable[[Progress], object] | None = None,
    cuts: "Cuts | None" = None,
) -> "tuple[Result, Cuts | None]":
    """`learn`, once the data are read. The cuts of one run can start another on its variables."""
    completion = None
    if isinstance(source, Table) and source.blanks:
        _check_before_filling(source, score, limit, knowledge, start, request, watch)
        seconds, seed = _budget(request, watch), request.seed
        completion = fill_blanks(source, score, limit, knowledge, watch, seconds, seed, progress)
        problem: Problem = TableProblem(*completion[:2], limit, knowledge, watch)
    else:
        problem = pose(source, score, limit, watch, knowledge)

    run = _Run(problem, request, watch, _start_in(start, problem), completion, cuts)
    if request.heuristic:
        found = watch.run(run.heuristically, progress, run.found)
    else:
        with warming(len(problem.names), watch.threads):
            found = watch.run(run.exactly, progress, run.found)
    return run.result(found, source if isinstance(source, Table) else None), run.cuts


class _Run:
    """What cannot be done is refused at once. Another thread may ask what has been `found`."""

    def __init__(
        self,
        problem: Problem,
        request: Request,
        watch: Watch,
        start: DAG | None,
        completion: "Completion | None",
        cuts: "Cuts | None",
    ) -> None:
        self._problem, self._request, self._watch = problem, request, watch
        self._completion, self._seconds = completion, _budget(request, watch)
        self._optimum = Optimum(problem.search_constraints, watch)
        self._further = FurtherAnswers(problem, request, watch)
        self._certifier = _certifier(problem, request, watch)
        self._search: BestNetwork | None = None
        self._first_cuts = cuts
        self.found = self._optimum.found
        self._starts = [dag for dag in (start, completion and completion.dag) if dag]

    @property
    def cuts(self) -> "Cuts | None":
        return self._optimum.cuts

    def exactly(self) -> Found:
        """Score the families, solve over them, and work out the further answers."""
        watch, optimum, certifier = self._watch, self._optimum, self._certifier
        search = self._search = BestNetwork(
            self._problem, optimum, self._demands(), watch, self._seconds
        )
        self._offer(*self._starts)
        with watch.phase("scoring"):
            scores = search.score()
        with watch.phase("solving"):
            if scores is not None and certifier:
                certifier.solve(search, scores, optimum, self._request.gap)
            elif scores is not None:
                search.solve(scores)
            search.go_on_unproven()
        self._check_found()
        self._further.work_out(search, optimum)
        if certifier and scores is None:
            certifier.solve_within_limit(search, self._check_found())
        return self._check_found()

    def heuristically(self) -> Found:
        from imsetlp.solvers.heuristics.methods import check_heuristic, search

        request, offer = self._request, self._optimum.offer
        check_heuristic(self._problem, request.method)
        self._offer(*self._starts)
        start = found.dag if (found := self.found()) else None
        how = self._watch, offer, self._seconds, request.restarts
        search(self._problem, request.method, request.seed, start, *how)
        return self._check_found()

    def result(self, found: Found, table: Table | None) -> Result:
        problem, watch, fields = self._problem, self._watch, self._further.fields()
        status, settings = self._status(found), _settings(problem, self._request, watch)
        if self._certifier and self._request.certificate:
            settings["certificate"] = self._certifier.save(self._request.certificate, found.dag)
        listed = isinstance(problem, ListedProblem)
        if listed and fields.keys() & {"margins", "top"}:
            fields["covers"] = LISTED_SETS
        proved = self._search.proved_limit if self._search else None
        proof = proof_of(status, settings, listed=listed, max_parents=proved)
        data = problem.data_record()
        if (completion := self._completion) and table:
            data["rows"] = table.rows
            counts = {key: getattr(completion, key) for key in ("blanks", "rounds", "settled")}
            fields["imputation"] = Imputation(**counts, exact=found.proven)
            if fields.keys() & {"margins", "top", "posterior"}:
                fields["covers"] = f"{fields.get('covers', 'all networks')}, on the filled-in table"
            advice = advice_on_blanks(table, status, found.proven)
            found, proof = found._replace(bound=None), proof_of(status, settings, next_step=advice)
        elif isinstance(problem, TableProblem):
            table = problem.table
        return Result(
            status,
            *found,
            proof=proof,
            settings=settings,
            data=data,
            seconds=watch.seconds | {"total": watch.elapsed},
            history=_history(found, watch),
            table=table,
            **fields,
        )

    def _demands(self) -> Demands:
        request, by_programme = self._request, None
        if request.formulation and request.solver:
            from imsetlp.mip.prover import prover

            programme = request.formulation, request.solver
            by_programme = prover(self._problem, *programme, request.gap, self._watch)
        reuses = bool(request.follow_ups)
        how = request.exact_method, request.gap, request.seed
        return Demands(*how, by_programme, reuses, self._first_cuts)

    def _offer(self, *dags: DAG) -> None:
        for dag in dags:
            self._optimum.offer(dag, self._problem.score_of(dag))

    def _check_found(self) -> Found:
        if self.found() is None:
            self._offer(self._problem.witness)
        if (found := self.found()) is None:
            cause = "stopped before it found a" if self._watch.stopped else "found no"
            raise InputError(
                f"the search {cause} network that obeys the knowledge among the parent sets that "
                "have a score"
            )
        return found

    def _status(self, found: Found) -> Status:
        if found.proven and not self._completion:
            return "optimal"
        if self._watch.reason and not found.proven:
            return self._watch.reason
        if self._request.heuristic:
            return "heuristic"
        # A general solver may stop at a gap of its own.
        within_gap = self._request.solver or (self._search and self._search.settled)
        return "gap_limit" if within_gap and not self._completion else "unproven"


def _budget(request: Request, watch: Watch) -> float:
    return request.effort * SEARCH.seconds if watch.time_limit is None else watch.time_limit


def _check_before_filling(
    table: Table,
    score: Score,
    max_parents: ParentLimit,
    knowledge: KnowledgeSource,
    start: GraphSource | None,
    request: Request,
    watch: Watch,
) -> None:
    """Refuse at once what would be refused after the rounds of EM."""
    from imsetlp.networks.fitted.imputation import filled_at_random

    if request.certificate:
        raise InputError(
            f"{table.source}: it has blanks, and a certificate is checked against complete rows; "
            "give --missing drop (missing='drop')"
        )
    if start is not None or request.posterior:
        filled = filled_at_random(table, np.random.default_rng(request.seed))
        problem = pose(filled, score, max_parents, watch, knowledge)
        FurtherAnswers(problem, request, watch)
        _start_in(start, problem)


def _start_in(start: GraphSource | None, problem: Problem) -> DAG | None:
    if start is None:
        return None
    dag = with_isolated(read_graph(start), problem.names)
    if breach := problem.breach(dag):
        raise InputError(f"the start (--start, start=) does not fit the question: {breach}")
    if problem.score_of(dag) == -np.inf:
        raise InputError("the start has a parent set that has no score")
    return dag


def _certifier(problem: Problem, request: Request, watch: Watch) -> "Certifier | None":
    if request.certificate is None:
        return None
    from imsetlp.certificates.certifier import Certifier

    return Certifier(problem, watch)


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
