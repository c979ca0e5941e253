"""The methods and graphs of a comparison, each as a call that gives its answer."""

import os
import pickle
from collections.abc import Callable, Mapping
from contextlib import chdir, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import cloudpickle

from imsetlp.errors import InputError, check_distinct, located
from imsetlp.graphs import DAG
from imsetlp.interop.graphs import GraphSource, read_graph
from imsetlp.interop.partial import NoExtensionError
from imsetlp.interop.tables import with_isolated
from imsetlp.problem import TableProblem
from imsetlp.runtime.processes import Outcome, Task, outcome_of
from imsetlp.scores.columns import check_names
from imsetlp.study.instance import Instance
from imsetlp.study.methods import (
    EXACT,
    FINISHED,
    OWN_METHODS,
    PATIENCE_SECONDS,
    Answer,
    Method,
    RunSettings,
    scored,
)
from imsetlp.study.pools.local import WorkerCache

MethodLike: TypeAlias = str | Callable[..., Any]
Contestant: TypeAlias = Callable[[], Answer]

# A first run also imports modules, which would be much of a run shorter than this.
_SHORT_SECONDS = 2


@dataclass(frozen=True)
class Contest:
    """What all the contestants of a comparison share."""

    instance: Instance
    problem: TableProblem
    settings: RunSettings
    workers: WorkerCache

    def contestants(self, methods: Any, graphs: Any) -> dict[str, Contestant]:
        """Each row's name and call. Everything is checked and imported, but nothing has run."""
        named_methods = _named(methods, "method")
        entries = [
            *((name, self.method(method)) for name, method in named_methods),
            *((name, self._given(graph)) for name, graph in _named(graphs, "graph")),
        ]
        names = [name for name, _ in entries]
        check_distinct("the row's name", names, "; list it once, or name the rows")
        if not entries:
            raise InputError("there is nothing to compare; give --methods or --graph (graphs=)")
        if EXACT in names and (EXACT, EXACT) not in named_methods:
            raise InputError(f"only the exact solver's row can be called {EXACT!r}")
        return dict(entries)

    def method(self, given: MethodLike) -> Contestant:
        if isinstance(given, str) and given in OWN_METHODS:
            return partial(self._run_own, Method(given))
        if not callable(given) and ":" not in str(given):
            raise InputError(
                f"there is no method {given!r}; choose from {', '.join(OWN_METHODS)}, "
                "an adapter such as pgmpy:hc, or module:function"
            )
        method = Method("function", function=given) if callable(given) else Method(given)
        method.learner()  # A name that cannot be imported is told now.
        return partial(
            self._run_here if self.settings.time_limit is None else self._run_watched, method
        )

    def graph(self, source: GraphSource) -> DAG:
        """The DAG, provided that its variables are the table's."""
        dag = with_isolated(read_graph(source), self.problem.names)
        with located(source) if isinstance(source, str | os.PathLike) else nullcontext():
            check_names(self.problem.table, dag)
        return dag

    def _given(self, source: GraphSource) -> Contestant:
        try:
            return partial(scored, Answer("given", self.graph(source)), self.problem)
        except NoExtensionError as error:
            return partial(Answer, "no_dag", note=str(error))

    def _run_own(self, method: Method) -> Answer:
        answer = self._run_here(method)
        if answer.status in FINISHED and (answer.seconds or 0) < _SHORT_SECONDS:
            again = self._run_here(method)
            answer = answer if again.status == "time_limit" else again
        return scored(answer, self.problem) if answer.dag else answer

    def _run_here(self, method: Method) -> Answer:
        return _answer_of(outcome_of(partial(method.run, self.instance, self.settings)))

    def _run_watched(self, method: Method) -> Answer:
        """Run a learner in another process, which is the only place where it can be stopped."""
        limit = self.settings.time_limit
        try:
            call = cloudpickle.dumps(
                partial(_run_in, Path.cwd(), method, self.instance, self.settings)
            )
        except (pickle.PicklingError, TypeError):
            answer = self._run_here(method)
            note = "it cannot be sent to another process, so the time limit could not stop it"
            return replace(answer, note=answer.note or note)
        outcome = self.workers.run(Task(call, patience=PATIENCE_SECONDS))
        if outcome.failure == "hung":
            note = f"it was stopped at the time limit of {limit:g} s, with no graph"
            return Answer("time_limit", seconds=limit, note=note)
        return _answer_of(outcome)


def _run_in(folder: Path, method: Method, instance: Instance, settings: RunSettings) -> Answer:
    """A learner finds its module and its files where the comparison was started."""
    with chdir(folder):
        return method.run(instance, settings)


def _answer_of(outcome: Outcome) -> Answer:
    return Answer(outcome.failure, note=outcome.message) if outcome.failure else outcome.value


def _named(given: Any, noun: str) -> list[tuple[str, Any]]:
    if isinstance(given, Mapping):
        return [(str(name), item) for name, item in given.items()]
    items = given if isinstance(given, list | tuple) else [given]
    return [(_name_of(item) or f"{noun} {place}", item) for place, item in enumerate(items, 1)]


def _name_of(item: object) -> str | None:
    """A file's or a function's name. A model string is too long for one, and a lambda has none."""
    name = str(item) if isinstance(item, str | os.PathLike) else getattr(item, "__name__", "<")
    return None if name.startswith(("[", "<")) else name
