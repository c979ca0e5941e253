"""One run of a study, as its worker does it."""

import functools
import platform
from contextlib import suppress
from importlib import metadata
from typing import Any, NamedTuple

import imsetlp
from imsetlp.graphs import DAG
from imsetlp.graphs.dag import parent_lists
from imsetlp.interop.partial import NoExtensionError
from imsetlp.knowledge.statements import Knowledge
from imsetlp.learn import learn
from imsetlp.networks.fixed.random_networks import random_network
from imsetlp.problem import pose
from imsetlp.scores.criterion import Criterion
from imsetlp.study.contestants import EXACT, Answer, scored
from imsetlp.study.distances import distances
from imsetlp.study.methods import Method
from imsetlp.study.sources import Sample
from imsetlp.study.worker import timed

# imsetlp's own methods stop themselves at the limit, and get this long to hand in their best.
_GRACE_SECONDS, _GRACE_SHARE = 2.0, 0.1
_LIBRARIES = ("numpy", "scipy", "numba", "highspy", "pulp")


class Run(NamedTuple):
    sample: Sample
    method: Method
    criterion: Criterion | None
    max_parents: int | None
    knowledge: Knowledge
    seed: int
    time_limit: float
    threads: int


def perform(run: Run) -> dict[str, Any]:
    """The columns that the run adds to its row."""
    dag, columns = _by_learner(run) if run.method.foreign else _by_imsetlp(run)
    columns["versions"] = _versions(run.method)
    if dag is None:
        return columns
    if run.sample.truth:
        columns |= {f"truth_{key}": x for key, x in distances(dag, run.sample.truth).items()}
    return columns | {"arrows": len(dag.arrows), "parents": parent_lists(dag)}


def check_learner(method: Method) -> None:
    method.learner()


@functools.cache
def _versions(method: Method) -> dict[str, str | None]:
    found: dict[str, str | None] = {"imsetlp": imsetlp.__version__}
    found |= {"python": platform.python_version(), "platform": platform.platform()}
    for library in (*_LIBRARIES, *method.name.split(":")[:-1]):
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    if method.solver:
        from imsetlp.mip.catalogue import version

        found[method.solver] = version(method.solver)
    return found


def _by_imsetlp(run: Run) -> tuple[DAG, dict[str, Any]]:
    _warm_up(run.method)
    with timed(run.time_limit * (1 + _GRACE_SHARE) + _GRACE_SECONDS) as stopwatch:
        result = learn(
            run.sample.data,
            score=run.criterion,
            max_parents=run.max_parents,
            knowledge=run.knowledge,
            seed=run.seed,
            time_limit=run.time_limit,
            threads=run.threads,
            **run.method.options,
        )
    figures = {"score": result.score, "bound": result.bound, "seconds": stopwatch.seconds}
    return result.dag, {"status": result.status, **figures}


@functools.cache
def _warm_up(method: Method) -> None:
    """Solve a toy, so that no run is timed while it imports. `exact` may turn to either solver."""
    toy = random_network(5).sample(300, seed=0)
    for each in (Method("ilp"), Method("dp")) if method.name == EXACT else (method,):
        learn(toy, max_parents=2, threads=1, **each.options)


def _by_learner(run: Run) -> tuple[DAG | None, dict[str, Any]]:
    """The graph is scored afresh, and is "outside" if the question does not allow it."""
    data, limit = run.sample.data, run.max_parents
    learner = run.method.learner(
        score=run.criterion, max_parents=limit, knowledge=run.knowledge, seed=run.seed
    )
    problem = pose(data, run.criterion, limit, run.threads, run.knowledge, on_demand=True)
    try:
        with timed(run.time_limit) as stopwatch:
            dag = learner(data)
    except NoExtensionError as error:
        return None, {"status": "no_dag", "message": str(error), "seconds": stopwatch.seconds}
    answer, score = scored(Answer("heuristic", dag), problem)
    figures = {"score": score, "seconds": stopwatch.seconds}
    return answer.dag, {"status": answer.status, "message": answer.note, **figures}
