"""One method on one instance: the step that comparisons and studies repeat."""

import functools
import math
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, get_args

from numba.core import event

from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.interop.partial import NoExtensionError
from imsetlp.learn import learn
from imsetlp.networks.fixed.random_networks import random_network
from imsetlp.problem import Problem
from imsetlp.runtime.processes import set_deadline
from imsetlp.solvers.heuristics import Heuristic
from imsetlp.study.instance import Instance
from imsetlp.study.learners import Learner, learner_named
from imsetlp.study.programs import Program

EXACT = "exact"
HEURISTICS: tuple[str, ...] = get_args(Heuristic)
_EXACT_METHODS = {EXACT: "auto", "ilp": "ilp", "dp": "dp"}
# The arguments that make `learn` use each of imsetlp's own methods.
OWN_METHODS: dict[str, dict[str, Any]] = {
    **{name: {"method": method} for name, method in _EXACT_METHODS.items()},
    "plain-hc": {"method": "hc", "restarts": 0},
    **{name: {"method": name} for name in HEURISTICS},
}
# The statuses of a method that ended as planned.
FINISHED = ("optimal", "unproven", "heuristic")
# A worker gets this long for what is not timed: starting, importing and compiling.
PATIENCE_SECONDS = 900

# A method that stops itself at the time limit gets this much longer to hand in its network.
_GRACE_SECONDS, _GRACE_SHARE = 2.0, 0.1


class RunSettings(NamedTuple):
    """How a method runs, as opposed to what it is asked."""

    seed: int
    time_limit: float | None
    threads: int


@dataclass(frozen=True)
class Answer:
    """How a run ended. Only an exact method has a `bound`, and `note` explains the unusual."""

    status: str
    dag: DAG | None = None
    score: float | None = None
    bound: float | None = None
    seconds: float | None = None
    note: str | None = None


@dataclass(frozen=True)
class Method:
    """One of imsetlp's own methods, a formulation on a solver, a learner or an outside program.

    A learner is an adapter's name, "module:function" or a `function`. `module` is the file of a
    learner that lies beside a study's file, and travels with the method to other machines.
    """

    name: str
    formulation: str | None = None
    solver: str | None = None
    module: Path | None = None
    function: Callable[..., Any] | None = None
    program: Program | None = None

    @property
    def foreign(self) -> bool:
        """Whether it is someone else's learner, called from Python."""
        known = self.name in OWN_METHODS or self.solver or self.program
        return self.function is not None or not known

    @property
    def exact(self) -> bool:
        if self.program:
            return self.program.optimal is not None
        return not self.foreign and (self.solver is not None or self.name in _EXACT_METHODS)

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that make `learn` use this method."""
        if self.solver:
            return {"formulation": self.formulation, "solver": self.solver}
        return OWN_METHODS[self.name]

    def learner(self, **settings: Any) -> Learner:
        """Import a foreign method. The settings are those of `learner_named`."""
        with chdir(self.module.parent) if self.module else nullcontext():
            return learner_named(self.function or self.name, **settings)

    def run(self, instance: Instance, settings: RunSettings) -> Answer:
        """Time the method. In a worker, it is ended from outside if it overruns the time limit."""
        if self.program:
            return _run_program(self.program, instance, settings)
        if self.foreign:
            return self._run_learner(instance, settings)
        with timed(_with_grace(settings.time_limit)) as stopwatch:
            result = learn(instance.data, **instance.options, **settings._asdict(), **self.options)
        note = result.proof.statement if result.status == "unproven" else None
        return Answer(
            result.status, result.dag, result.score, result.bound, stopwatch.seconds, note
        )

    def _run_learner(self, instance: Instance, settings: RunSettings) -> Answer:
        problem, limit = instance.problem(), settings.time_limit
        asked = instance.options | {"max_parents": problem.limit_in_force}
        learner = self.learner(**asked, time_limit=limit, seed=settings.seed)
        try:
            with timed(_with_grace(limit) if learner.stops_itself else limit) as stopwatch:
                dag = learner(instance.data)
        except NoExtensionError as error:
            return Answer("no_dag", seconds=stopwatch.seconds, note=str(error))
        return scored(Answer("heuristic", dag, seconds=stopwatch.seconds), problem)


def _run_program(program: Program, instance: Instance, settings: RunSettings) -> Answer:
    """Only the command is timed. The network is scored here, whatever the program says of it."""
    problem, limit = instance.problem(), settings.time_limit
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as name:
        program.write_input(instance, folder := Path(name))
        with timed(_with_grace(limit) if program.takes("time_limit") else limit) as stopwatch:
            done = program.run(folder, **settings._asdict())
        try:
            dag, claimed = program.read_answer(done, folder, problem.names)
        except InputError as error:
            return Answer("crashed", seconds=stopwatch.seconds, note=str(error))
    status = "optimal" if claimed else "unproven" if program.optimal else "heuristic"
    answer = scored(Answer(status, dag, seconds=stopwatch.seconds), problem)
    return replace(answer, bound=answer.score) if answer.status == "optimal" else answer


@functools.cache
def warm_up(method: Method) -> None:
    """Solve a toy, so that no run is timed while it imports. `exact` may turn to either solver."""
    toy = random_network(5).sample(300, seed=0)
    for each in (Method("ilp"), Method("dp")) if method.name == EXACT else (method,):
        learn(toy, max_parents=2, threads=1, **each.options)


def scored(answer: Answer, problem: Problem) -> Answer:
    """The answer with its graph's score. It is "outside" if the problem does not allow it."""
    dag = answer.dag
    assert dag is not None
    breach = problem.breach(dag)
    if set(dag.names) != set(problem.names):
        note = f"the graph does not fit the table: {breach}"
        return replace(answer, status="crashed", dag=None, note=note)
    score = -math.inf if problem.model_constraints.breach(dag) else problem.score_of(dag)
    if score == -math.inf:
        note = breach or "the criterion has no score for one of its families"
        return replace(answer, status="outside", note=note)
    if breach:
        return replace(answer, status="outside", score=score, note=breach)
    return replace(answer, score=score)


class Stopwatch(event.Listener):  # type: ignore[misc]
    """Seconds of work. It stands still while numba compiles a kernel or loads one.

    numba calls `on_start` and `on_end` around each such pause. The worker's deadline follows.
    """

    def __init__(self, limit: float) -> None:
        self.seconds, self._limit = 0.0, limit
        self._since, self._pauses, self._lock = 0.0, 1, threading.Lock()

    def on_start(self, _event: object = None) -> None:
        with self._lock:
            self._pauses += 1
            if self._pauses == 1:
                self.seconds += time.perf_counter() - self._since
                set_deadline(None)

    def on_end(self, _event: object = None) -> None:
        with self._lock:
            self._pauses -= 1
            if self._pauses == 0:
                set_deadline(self._limit - self.seconds)
                self._since = time.perf_counter()


@contextmanager
def timed(limit: float | None) -> Iterator[Stopwatch]:
    """Time the block. A worker in which it outlasts the limit is ended from outside."""
    stopwatch = Stopwatch(math.inf if limit is None else limit)
    with event.install_listener("numba:compiler_lock", stopwatch):
        stopwatch.on_end()
        try:
            yield stopwatch
        finally:
            stopwatch.on_start()


def _with_grace(time_limit: float | None) -> float | None:
    return None if time_limit is None else time_limit * (1 + _GRACE_SHARE) + _GRACE_SECONDS
