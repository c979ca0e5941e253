"""One run of a study, as its worker does it."""

import functools
import platform
from contextlib import suppress
from importlib import metadata
from typing import Any

import imsetlp
from imsetlp.graphs import DAG
from imsetlp.graphs.dag import parent_lists
from imsetlp.study.distances import distances
from imsetlp.study.instance import Instance
from imsetlp.study.methods import Method, RunSettings, warm_up

_LIBRARIES = ("numpy", "scipy", "numba", "highspy", "pulp")


def perform(
    method: Method, instance: Instance, truth: DAG | None, settings: RunSettings
) -> dict[str, Any]:
    """The columns that the run adds to its row."""
    if not (method.foreign or method.program):
        warm_up(method)
    answer = method.run(instance, settings)
    columns = {
        "status": answer.status,
        "message": answer.note,
        "score": answer.score,
        "bound": answer.bound,
        "seconds": answer.seconds,
        "versions": _versions(method),
    }
    if answer.dag is None:
        return columns
    if truth:
        columns |= {f"truth_{key}": value for key, value in distances(answer.dag, truth).items()}
    return columns | {"arrows": len(answer.dag.arrows), "parents": parent_lists(answer.dag)}


def check_learner(method: Method) -> None:
    """Import it as its runs will."""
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
