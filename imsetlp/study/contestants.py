"""The methods and graphs of a comparison, and what each answers to the one question."""

import math
import os
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias, get_args

from imsetlp.errors import InputError, located
from imsetlp.graphs import DAG
from imsetlp.interop.graphs import GraphSource, read_graph
from imsetlp.interop.partial import NoExtensionError
from imsetlp.learn import learn
from imsetlp.problem import Problem, TableProblem
from imsetlp.runtime.jit import COMPILE_CLOCK
from imsetlp.scores.columns import check_names
from imsetlp.solvers.heuristics import Heuristic
from imsetlp.study.learners import learner_named
from imsetlp.study.tasks import one_line

MethodLike: TypeAlias = str | Callable[..., Any]

EXACT = "exact"
HEURISTICS: tuple[str, ...] = get_args(Heuristic)
# What `learn` calls each of imsetlp's own methods.
OWN_METHODS = {EXACT: "auto"} | {name: name for name in ("ilp", "dp", *HEURISTICS)}
# The statuses of a method that ended as planned.
FINISHED = ("optimal", "heuristic")
_SHORT_SECONDS = 2


@dataclass(frozen=True)
class Answer:
    """A graph, or a `note` of why there is none. Only an exact method has a `bound`."""

    status: str
    dag: DAG | None = None
    bound: float | None = None
    seconds: float | None = None
    note: str | None = None


Contestant: TypeAlias = Callable[[], Answer]


def method_contestant(
    method: MethodLike, problem: TableProblem, running: Mapping[str, Any]
) -> Contestant:
    """A method, checked and imported but not yet run. `running` has more of `learn`'s options."""
    asked: dict[str, Any] = {
        "score": problem.criterion,
        "max_parents": problem.limit_in_force,
        "knowledge": problem.knowledge,
    }
    if isinstance(method, str) and method in OWN_METHODS:
        return partial(_own, problem, {"method": OWN_METHODS[method], **asked, **running})
    if not callable(method) and ":" not in str(method):
        raise InputError(
            f"there is no method {method!r}; choose from {', '.join(OWN_METHODS)}, "
            "an adapter such as pgmpy:hc, or module:function"
        )
    learner = learner_named(method, time_limit=running["time_limit"], seed=running["seed"], **asked)
    return partial(_foreign, partial(learner, problem.table), running["time_limit"])


def graph_contestant(graph: GraphSource, problem: TableProblem) -> Contestant:
    try:
        return partial(Answer, "given", graph_for(graph, problem))
    except NoExtensionError as error:
        return partial(Answer, "no_dag", note=str(error))


def graph_for(graph: GraphSource, problem: TableProblem) -> DAG:
    """The DAG, provided that its variables are the table's."""
    dag = read_graph(graph)
    with located(graph) if isinstance(graph, str | os.PathLike) else nullcontext():
        check_names(problem.table, dag)
    return dag


def scored(answer: Answer, problem: Problem) -> tuple[Answer, float | None]:
    """The score by the question's criterion, and the answer, marked if it lies outside."""
    if (dag := answer.dag) is None:
        return answer, None
    breach = problem.breach(dag)
    if set(dag.names) != set(problem.names):
        note = f"the graph does not fit the table: {breach}"
        return replace(answer, status="crashed", dag=None, note=note), None
    score = -math.inf if problem.model_constraints.breach(dag) else problem.score_of(dag)
    if score == -math.inf:
        note = breach or "the criterion has no score for one of its families"
        return replace(answer, status="outside", note=note), None
    return replace(answer, status="outside", note=breach) if breach else answer, score


def _own(problem: TableProblem, options: Mapping[str, Any]) -> Answer:
    def run() -> Answer:
        result = learn(problem.table, **options)
        return Answer(result.status, result.dag, result.bound)

    first = _timed(run)
    # A first run also loads compiled code, which would be most of a short one.
    if first.status not in FINISHED or (first.seconds or 0) >= _SHORT_SECONDS:
        return first
    second = _timed(run)
    return first if second.status == "time_limit" else second


def _foreign(search: Callable[[], DAG], time_limit: float | None) -> Answer:
    answer = _timed(lambda: Answer("heuristic", search()))
    if time_limit is not None and (answer.seconds or 0) > time_limit and not answer.note:
        return replace(answer, note=f"it ran past the time limit of {time_limit:g} s")
    return answer


def _timed(run: Contestant) -> Answer:
    """The answer with its seconds, less those of compiling. A failure is an answer too."""
    began = time.perf_counter() - COMPILE_CLOCK.seconds
    try:
        answer = run()
    except NoExtensionError as error:
        answer = Answer("no_dag", note=str(error))
    except InputError as error:
        return Answer("refused", note=str(error))
    except (Exception, SystemExit) as error:
        return Answer("crashed", note=one_line(error))
    except KeyboardInterrupt:
        return Answer("interrupted")
    return replace(answer, seconds=time.perf_counter() - COMPILE_CLOCK.seconds - began)
