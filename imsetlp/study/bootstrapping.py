"""How firmly the data hold each edge: the optimal networks of resamples."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from statistics import mode
from typing import Any, Unpack

import numpy as np
import pandas as pd

from imsetlp.data import ReadingOptions, Table
from imsetlp.errors import InputError, check_number, check_whole
from imsetlp.formats import json_text
from imsetlp.graphs import DAG, Arrow, EssentialGraph
from imsetlp.graphs.dag import parent_lists
from imsetlp.interop.graphs import read_graph
from imsetlp.knowledge.constraints import Constraints
from imsetlp.learn import learn
from imsetlp.problem import KnowledgeSource, Problem, TableProblem, pose
from imsetlp.report.outputs import save_graph
from imsetlp.report.sketch import Edge, Sketch, arrow_kinds
from imsetlp.report.svg import svg
from imsetlp.result import Result
from imsetlp.scores.catalogue import Score
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.custom import LocalScore, SetScore
from imsetlp.scores.parent_limit import ParentLimit
from imsetlp.study.averaging import Average, Tally, average, tallies
from imsetlp.study.bootstrap_text import summary
from imsetlp.study.packing import Files
from imsetlp.study.pools import outcomes, pool_for
from imsetlp.study.resampling import Resampler
from imsetlp.study.tasks import Task

FORMAT, FORMAT_VERSION = "imsetlp-bootstrap", 1

_SETTINGS = ("score", "max_parents", "knowledge", "time_limit")
_COLUMNS = ["from", "to", "frequency", "direction", "forward", "backward", "open", "in_result"]


@dataclass(frozen=True, repr=False)
class Bootstrap:
    """The essential graph and the status of each resample, beside the whole table's `result`.

    The averaged network has the edges of more than the share `threshold` of the resamples.
    `dataclasses.replace(it, threshold=0.8)` averages anew, with no learning.
    """

    result: Result
    graphs: tuple[EssentialGraph, ...]
    statuses: tuple[str, ...]
    seed: int
    threshold: float

    def __post_init__(self) -> None:
        _check_threshold(self.threshold)

    @property
    def optimal(self) -> int:
        """How many of the resamples' networks were proved optimal."""
        return self.statuses.count("optimal")

    @property
    def edges(self) -> pd.DataFrame:
        """A row for each pair that any resample joins, the most frequent first.

        `frequency` is the share of resamples that join it: the sum of `forward`, `backward` and
        `open`. `direction` is the share of those that lead from `from` to `to`, where an open
        edge counts a half. `in_result` says whether the whole table's network joins the pair.
        """
        return pd.DataFrame(self._edge_records(), columns=_COLUMNS)

    @property
    def dag(self) -> DAG:
        """The averaged network."""
        return self._average.dag

    @property
    def parents(self) -> dict[str, list[str]]:
        """Each variable's parents in the averaged network."""
        return parent_lists(self.dag)

    def to_dict(self) -> dict[str, Any]:
        """The bootstrap in the plain types of JSON."""
        constraints = Constraints.of(self.result.knowledge, self.dag.names)
        parts = ("arrows", "edges", "left_out")
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "resamples": len(self.graphs),
            "optimal": self.optimal,
            "statuses": dict(sorted(Counter(self.statuses).items())),
            "seed": self.seed,
            "edges": self._edge_records(),
            "parents": self.parents,
            "averaged": {
                "threshold": self.threshold,
                **{part: [list(pair) for pair in getattr(self._average, part)] for part in parts},
                "against_knowledge": constraints.breach(self.dag),
            },
            "settings": {key: self.result.settings.get(key) for key in _SETTINGS},
            "data": self.result.data,
        }

    def to_json(self) -> str:
        return json_text(self.to_dict())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON, or the averaged network as .svg, .png, .pdf, .dot, .graphml or .csv."""
        save_graph(path, self._sketch(), self.to_dict())

    def __repr__(self) -> str:
        return summary(self.to_dict())

    def _repr_svg_(self) -> str:
        return str(svg(self._sketch()))

    @cached_property
    def _tallies(self) -> list[Tally]:
        return tallies(self.graphs)

    @cached_property
    def _average(self) -> Average:
        kept = [t for t in self._tallies if t.total / len(self.graphs) > self.threshold]
        return average(self.result.dag.names, kept)

    def _edge_records(self) -> list[dict[str, Any]]:
        count, joined = len(self.graphs), {*map(frozenset, self.result.dag.arrows)}

        def values(t: Tally) -> tuple[object, ...]:
            shares = t.forward / count, t.backward / count, t.open / count
            in_result = frozenset((t.tail, t.head)) in joined
            return t.tail, t.head, t.total / count, t.direction, *shares, in_result

        return [dict(zip(_COLUMNS, values(tally), strict=True)) for tally in self._tallies]

    def _sketch(self) -> Sketch:
        share = {frozenset((t.tail, t.head)): t.total / len(self.graphs) for t in self._tallies}
        directed = {(t.tail, t.head) for t in self._tallies if t.directed}
        kinds = [arrow_kinds(read_graph(g), g.arrows, g.by_knowledge) for g in self.graphs]

        def edge(arrow: Arrow) -> Edge:
            """An arrow is of the kind that it has in the most resamples."""
            kind = mode(k[arrow] for k in kinds if arrow in k) if arrow in directed else "open"
            return Edge(*arrow, kind, share[frozenset(arrow)])

        return Sketch(self.dag.names, tuple(map(edge, self.dag.arrows)), "frequency")


def bootstrap(
    data: object,
    *,
    resamples: int = 100,
    seed: int = 0,
    threshold: float = 0.5,
    score: Score = None,
    max_parents: ParentLimit = "auto",
    knowledge: KnowledgeSource = None,
    time_limit: float | None = None,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], object] | None = None,
    **reading: Unpack[ReadingOptions],
) -> Bootstrap:
    """Learn the optimal network of each resample (Friedman, Goldszmidt and Wyner, 1999).

    Every resample keeps the whole table's states, criterion and parent limit. The arguments that
    are not listed here are `learn`'s.

    Args:
        seed: The same seed gives the same resamples, wherever they are learnt.
        threshold: The averaged network has the edges of more than this share of the resamples.
        time_limit: Seconds for each resample. One that reaches it counts with its best network.
        threads: For each resample. By default 1.
        workers: How many local processes. By default, and at most, as many as the cores allow.
        scheduler: The address of a Dask scheduler, to use in their place.
        progress: Called with the number of resamples learnt, and the number in all.

    >>> found = bootstrap({"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10}, resamples=5)
    >>> found.optimal
    5
    >>> found.edges[["from", "to", "frequency", "direction"]]
       from   to  frequency  direction
    0  rain  wet        1.0        0.5
    """
    resamples = check_whole("resamples", resamples, least=1)
    seed = check_whole("seed", seed, least=0)
    threshold = _check_threshold(threshold)
    threads = 1 if threads is None else check_whole("threads", threads, least=1)
    place = pool_for(workers, scheduler, threads)
    problem = pose(data, score, None, threads, on_demand=True, **reading)
    table, criterion = _resamplable(problem)
    resampler, files = Resampler(table), Files()
    settings: dict[str, Any] = {"score": criterion, "time_limit": time_limit}
    learnt: dict[int, tuple[EssentialGraph, str]] = {}
    with place as pool:
        result = learn(table, max_parents=max_parents, knowledge=knowledge, **settings)
        if result.status == "interrupted":
            raise KeyboardInterrupt
        settings |= {"max_parents": result.settings["max_parents"], "knowledge": result.knowledge}

        def task(number: int) -> Task:
            resample = resampler.resample(np.random.default_rng([seed, number]))
            return Task(files.packed(_learn, resample, settings | {"threads": threads}), threads)

        for number, outcome in outcomes(pool, ((k, task(k)) for k in range(resamples))):
            if outcome.failure:
                raise InputError(f"resample {number + 1} failed: {outcome.message}")
            learnt[number] = outcome.value
            if progress:
                progress(len(learnt), resamples)
    graphs, statuses = zip(*(learnt[number] for number in range(resamples)), strict=True)
    return Bootstrap(result, graphs, statuses, seed, threshold)


def _resamplable(problem: Problem) -> tuple[Table, Criterion]:
    if not isinstance(problem, TableProblem):
        raise InputError("the bootstrap needs the table itself, and not its scores")
    if isinstance(problem.criterion, SetScore | LocalScore):
        raise InputError("a score function does not see the rows, so resampling cannot change it")
    return problem.table, problem.criterion


def _learn(resample: Table, settings: dict[str, Any]) -> tuple[EssentialGraph, str]:
    result = learn(resample, **settings)
    return result.essential_graph, result.status


def _check_threshold(threshold: float) -> float:
    if (share := check_number("threshold", threshold, least=0)) >= 1:
        raise InputError(f"threshold must be a share below 1, not {threshold!r}")
    return share
