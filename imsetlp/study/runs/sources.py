"""Where a study's tables come from: files, and samples from networks."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from imsetlp.data import Accepts, Table, read_table
from imsetlp.data.files import extension
from imsetlp.errors import InputError, check_distinct, located
from imsetlp.graphs import DAG
from imsetlp.interop.graphs import read_graph
from imsetlp.networks.fitted.loading import read_network
from imsetlp.networks.fixed.random_networks import random_network
from imsetlp.runtime.extras import needing
from imsetlp.scores.jkl import holds_local_scores
from imsetlp.study.resampling import Resampler, sampled_table
from imsetlp.study.runs.study_file import DataTable, Keys, check_keys, check_known, listed, path_in

_RANDOM_KEYS = [key for key in inspect.signature(random_network).parameters if key != "seed"]
_STANDARD_PREFIX = "pgmpy:"


class Sample(NamedTuple):
    """A table, or a file of scores, and the graph behind it if that is known."""

    data: Table | Path
    truth: DAG | None


@dataclass(frozen=True)
class Source:
    """`draw(rows, seed, accepts)` always gives the same sample. None rows is the whole file."""

    name: str
    sizes: list[int] | list[None]
    draw: Callable[[Any, int, Accepts], Sample]
    holds_scores: bool = False


def source_of(table: DataTable, folder: Path) -> Source:
    kinds = [kind for kind in ("file", "network", "random") if getattr(table, kind) is not None]
    if len(kinds) != 1:
        raise InputError("give just one of file, network and random")
    sizes: list[int] | list[None] = [None] if table.rows is None else listed(table.rows)
    check_distinct("the size", sizes)
    if table.file is not None:
        path = path_in(folder, table.file)
        draw = _from_file(path, table, folder)
        return Source(table.name or stem(path), sizes, draw, _holds_scores(path))
    if for_files := ["truth"] if table.truth else list(table.reading):
        raise InputError(f"{for_files[0]} goes with file, not with {kinds[0]}")
    if table.rows is None:
        raise InputError("say how many rows to draw, as in rows = [100, 1000]")
    if table.network is not None:
        path = network_file(table.network, folder)
        return Source(table.name or stem(path), sizes, _from_network(path))
    networks = _random_networks(table.random or {})
    return Source(table.name or "random", sizes, partial(_sampled, networks))


def network_file(given: str, folder: Path) -> Path:
    """A path, or a standard network such as "pgmpy:alarm", which comes with that library."""
    if not given.startswith(_STANDARD_PREFIX):
        return path_in(folder, given)
    with needing("interop"):
        shipped = Path(str(resources.files("pgmpy")), "utils", "example_models")
    files = {stem(path): path for end in ("bif.gz", "json") for path in shipped.glob(f"*.{end}")}
    name = check_known("standard network", given.removeprefix(_STANDARD_PREFIX), sorted(files))
    return files[name]


def _holds_scores(path: Path) -> bool:
    """Local scores, or a data vector."""
    return holds_local_scores(path) or extension(path) == ".json"


def stem(path: Path) -> str:
    """The name without its extension, which may be a double one such as .csv.gz."""
    return path.name[: path.name.lower().rfind(extension(path))] or path.name


def _random_networks(options: Keys) -> Callable[[int], Any]:
    with located("random"):
        if "variables" not in check_keys(options, _RANDOM_KEYS):
            raise InputError("say how many variables, as in random = { variables = 20 }")
        random_network(**options)
    return lambda seed: random_network(**options, seed=seed)


def _from_network(path: Path) -> Callable[[int, int, Accepts], Sample]:
    network = read_network(path)
    return partial(_sampled, lambda _seed: network)


def _sampled(network_of: Callable[[int], Any], rows: int, seed: int, accepts: Accepts) -> Sample:
    network = network_of(seed)
    return Sample(sampled_table(network, rows, seed, accepts), network.dag)


def _from_file(
    path: Path, table: DataTable, folder: Path
) -> Callable[[int | None, int, Accepts], Sample]:
    truth = read_graph(path_in(folder, table.truth)) if table.truth else None
    if _holds_scores(path):
        if for_tables := ["rows"] if table.rows else list(table.reading):
            raise InputError(f"{path} holds scores, so {for_tables[0]} does not apply")
        return lambda *_: Sample(path, truth)
    tables: dict[Accepts, Table] = {}

    def draw(rows: int | None, seed: int, accepts: Accepts) -> Sample:
        if accepts not in tables:
            tables[accepts] = read_table(path, accepts, **table.reading)
        if rows is None:
            return Sample(tables[accepts], truth)
        return Sample(
            Resampler(tables[accepts]).subsample(rows, np.random.default_rng(seed)), truth
        )

    return draw
