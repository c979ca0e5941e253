"""Where a study's tables come from: files, and samples from networks."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from imsetlp.data import Accepts, ReadingOptions, Table, read_table
from imsetlp.data.files import extension
from imsetlp.errors import InputError, check_whole, located
from imsetlp.graphs import DAG
from imsetlp.interop.graphs import read_graph
from imsetlp.networks.fitted.loading import read_network
from imsetlp.networks.fixed.random_networks import random_network
from imsetlp.study.keys import check_distinct, list_of, path_of, table_of, text_of
from imsetlp.study.resampling import Resampler

_READING = tuple(ReadingOptions.__annotations__)
_KINDS = ("file", "network", "random")
SOURCE_KEYS = (*_KINDS, "name", "rows", "truth", *_READING)
_RANDOM_KEYS = [key for key in inspect.signature(random_network).parameters if key != "seed"]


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


def source_of(keys: dict[str, Any], folder: Path) -> Source:
    if len(kinds := keys.keys() & _KINDS) != 1:
        raise InputError("give just one of file, network and random")
    if (kind := kinds.pop()) != "file":
        for key in sorted(keys.keys() & {"truth", *_READING}):
            raise InputError(f"{key} goes with file, not with {kind}")
        if "rows" not in keys:
            raise InputError("say how many rows to draw, as in rows = [100, 1000]")
    draw: Callable[[Any, int, Accepts], Sample]
    if kind == "random":
        name, draw = "random", partial(_sampled, _random_networks(keys[kind]))
    else:
        path = path_of(kind, keys[kind], folder)
        name = path.name[: path.name.lower().rfind(extension(path))] or path.name
        draw = _from_file(path, keys, folder) if kind == "file" else _from_network(path)
    return Source(text_of("name", keys.get("name", name)), _sizes(keys), draw)


def _sizes(keys: dict[str, Any]) -> list[int] | list[None]:
    if "rows" not in keys:
        return [None]
    sizes = list_of("rows", keys["rows"], lambda size: check_whole("a size", size, least=1))
    check_distinct("the size", sizes)
    return sizes


def _random_networks(given: object) -> Callable[[int], Any]:
    with located("random"):
        if "variables" not in (options := table_of(given, _RANDOM_KEYS)):
            raise InputError("say how many variables, as in random = { variables = 20 }")
        random_network(**options)
    return lambda seed: random_network(**options, seed=seed)


def _from_network(path: Path) -> Callable[[int, int, Accepts], Sample]:
    network = read_network(path)
    return partial(_sampled, lambda _seed: network)


def _sampled(network_of: Callable[[int], Any], rows: int, seed: int, accepts: Accepts) -> Sample:
    network = network_of(seed)
    frame = network.sample(rows, seed=seed)
    # The kinds are known, so that no doubt about them needs settling.
    discrete = list(frame.select_dtypes("category"))
    continuous = [name for name in frame if name not in discrete]
    table = read_table(frame, accepts, na=[], discrete=discrete, continuous=continuous)
    return Sample(table, network.dag)


def _from_file(
    path: Path, keys: dict[str, Any], folder: Path
) -> Callable[[int | None, int, Accepts], Sample]:
    truth = read_graph(path_of("truth", keys["truth"], folder)) if "truth" in keys else None
    if extension(path) in (".jkl", ".json"):
        for key in sorted(keys.keys() & {"rows", *_READING}):
            raise InputError(f"{path} holds scores, so {key} does not apply")
        return lambda *_: Sample(path, truth)
    reading: Any = {key: keys[key] for key in _READING if key in keys}
    tables: dict[Accepts, Table] = {}

    def draw(rows: int | None, seed: int, accepts: Accepts) -> Sample:
        if accepts not in tables:
            tables[accepts] = read_table(path, accepts, **reading)
        if rows is None:
            return Sample(tables[accepts], truth)
        return Sample(
            Resampler(tables[accepts]).subsample(rows, np.random.default_rng(seed)), truth
        )

    return draw
