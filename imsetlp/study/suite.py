"""A graded, seeded set of instances for the authors of solvers, with what is known of each."""

import itertools
import json
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import pandas as pd

import imsetlp
from imsetlp.data import DiscreteColumn, Table
from imsetlp.errors import InputError, check_distinct, check_number, check_whole
from imsetlp.formats import SUITE, json_text
from imsetlp.mip import CutClass
from imsetlp.mip.export import export
from imsetlp.mip.relaxation import FamilyRelaxation
from imsetlp.networks.fitted.loading import read_network
from imsetlp.networks.fixed.random_networks import random_network
from imsetlp.runtime.files import write_atomically
from imsetlp.runtime.watch import Watch
from imsetlp.scores.catalogue import Score
from imsetlp.scores.jkl import read_jkl
from imsetlp.solvers.incumbent import tolerance
from imsetlp.study.instance import Instance
from imsetlp.study.methods import EXACT, Method, RunSettings, warm_up
from imsetlp.study.resampling import sampled_table
from imsetlp.study.runs.sources import network_file, stem

MANIFEST = "manifest.json"

_DEFAULT_VARIABLES = (10, 15, 20, 30, 45)
_GRADES = ("easy", "medium", "hard")
# An instance goes up a grade at each of these numbers of families.
_FAMILIES_FOR_A_GRADE = (1000, 4000)


def write_suite(
    folder: str | os.PathLike[str],
    *,
    variables: Sequence[int] = (),
    networks: Sequence[str | os.PathLike[str]] = (),
    rows: Sequence[int] = (200, 2000),
    score: Score = None,
    max_parents: int = 3,
    seed: int = 0,
    time_limit: float = 60,
    progress: Callable[[int, int], object] | None = None,
) -> pd.DataFrame:
    """Write instances as .jkl and .mps files, a manifest, and a study file that runs them.

    Each network is sampled at each number of `rows`. Returns the manifest's instances.

    Args:
        folder: A new or empty folder.
        variables: The sizes of random networks. With no `networks`, by default 10 to 45.
        networks: Files of networks with parameters, such as BIF, or names such as "pgmpy:alarm".
        score: By default BDeu for categories, and as in `learn` otherwise.
        time_limit: Seconds for imsetlp to prove each optimum, and to find each root bound.
        progress: Called with the number of instances written, and the number in all.

    >>> write_suite("suite", variables=[5], rows=[100])[["name", "variables", "status"]]
              name  variables   status
    0  random5_100          5  optimal
    """
    folder, seed = Path(folder), check_whole("seed", seed, least=0)
    settings = RunSettings(seed, check_number("time_limit", time_limit, above=0), threads=1)
    max_parents = check_whole("max_parents", max_parents, least=0)
    sizes = [check_whole("rows", size, least=1) for size in rows]
    sources = list(_networks(variables or (() if networks else _DEFAULT_VARIABLES), networks, seed))
    check_distinct("the instance", [f"{name}_{size}" for name, _ in sources for size in sizes])
    _make_empty(folder)
    entries = []
    for (name, network), size in itertools.product(sources, sizes):
        table = sampled_table(network, size, seed, "any")
        criterion = score or ("bdeu" if _is_discrete(table) else None)
        instance = Instance(table, criterion, max_parents, None)
        entries.append(_written(folder, f"{name}_{size}", instance, settings) | {"rows": size})
        if progress:
            progress(len(entries), len(sources) * len(sizes))
    about = {"imsetlp": imsetlp.__version__, "max_parents": max_parents, **settings._asdict()}
    manifest = SUITE.header() | about | {"instances": entries}
    write_atomically(folder / MANIFEST, f"{json_text(manifest)}\n".encode())
    write_atomically(folder / "study.toml", _study_file(entries, time_limit).encode())
    return pd.DataFrame(entries)


def _networks(
    variables: Sequence[int], files: Sequence[str | os.PathLike[str]], seed: int
) -> Iterator[tuple[str, Any]]:
    for count in variables:
        yield f"random{count}", random_network(count, seed=seed)
    for given in files:
        file = network_file(os.fspath(given), Path())
        yield stem(file), read_network(file)


def _is_discrete(table: Table) -> bool:
    return all(isinstance(column, DiscreteColumn) for column in table.columns)


def _make_empty(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot write in this folder: {error.strerror}") from None
    if any(folder.iterdir()):
        raise InputError(f"{folder}: it is not empty; choose a new folder")


def _written(folder: Path, name: str, instance: Instance, settings: RunSettings) -> dict[str, Any]:
    """Write one instance, and find what the manifest says of it from its file of scores."""
    scores, problem = folder / f"{name}.jkl", instance.problem()
    export(
        instance.data, scores, numbered=True, score=instance.score, max_parents=instance.max_parents
    )
    export(scores, folder / f"{name}.mps")
    listed = Instance(scores, None, None, None)
    warm_up(Method(EXACT))
    answer = Method(EXACT).run(listed, settings)
    if answer.status == "interrupted":
        raise KeyboardInterrupt
    optimum = answer.score if answer.status == "optimal" else None
    bounds = {cuts: _root_bound(scores, cuts, settings.time_limit) for cuts in get_args(CutClass)}
    families = listed.problem().data_record()["parent_sets"]
    return {
        "name": name,
        "variables": len(problem.names),
        "families": families,
        "criterion": problem.criterion_record(),
        "grade": _grade(families, optimum, bounds["rank"]),
        "status": answer.status,
        "optimum": optimum,
        "best": answer.score,
        "bound": answer.bound,
        **{f"root_bound_{cuts}": bound for cuts, bound in bounds.items()},
        "seconds": answer.seconds,
    }


def _root_bound(scores: Path, cuts: CutClass, time_limit: float | None) -> float | None:
    """None if the time runs out, as it may on a wide table, where cluster rows converge slowly."""
    relaxation, watch = FamilyRelaxation(read_jkl(scores)), Watch(time_limit)
    watch.run(lambda: relaxation.solve("family", cuts, watch))
    if watch.reason == "interrupted":
        raise KeyboardInterrupt
    return None if watch.stopped else relaxation.bound()


def _grade(families: int, optimum: float | None, root_bound: float | None) -> str:
    if optimum is None or root_bound is None:
        return _GRADES[-1]
    needs_branching = root_bound - optimum > tolerance(optimum)
    steps = needs_branching + sum(families >= many for many in _FAMILIES_FOR_A_GRADE)
    return _GRADES[min(steps, len(_GRADES) - 1)]


def _study_file(entries: list[dict[str, Any]], time_limit: float) -> str:
    top = f'title = "Solvers compared"\nmethods = ["exact"]\ntime_limit = {time_limit:g}\n'
    # A string in JSON is one in TOML too.
    files = (json.dumps(f"{entry['name']}.jkl", ensure_ascii=False) for entry in entries)
    return top + "".join(f"\n[[data]]\nfile = {file}\n" for file in files)
