"""What `bootstrap` returns, and the same read back from its file."""

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from statistics import mode
from typing import Any, NamedTuple

import pandas as pd

from imsetlp.errors import InputError, check_number
from imsetlp.formats import BOOTSTRAP, JsonObject, json_text, load_json, output_extension
from imsetlp.graphs import DAG, Arrow, EssentialGraph
from imsetlp.graphs.dag import parent_lists
from imsetlp.interop.graphs import read_graph
from imsetlp.knowledge.constraints import Constraints
from imsetlp.names import places
from imsetlp.report.outputs import GRAPH_EXTENSIONS, check_view, save_graph
from imsetlp.report.sketch import Edge, Kind, Sketch, arrow_kinds
from imsetlp.report.svg import svg
from imsetlp.report.view import View
from imsetlp.result import Result
from imsetlp.study.bootstrap.averaging import Tally, average, tallies
from imsetlp.study.bootstrap.text import summary

_COLUMNS = ["from", "to", "frequency", "direction", "forward", "backward", "open", "in_result"]
_GRAPH_PARTS = ("arrows", "edges", "by_knowledge", "by_experiments")


class Resample(NamedTuple):
    """What was learnt from one resample."""

    graph: EssentialGraph
    status: str
    proved_limit: int | None = None  # as `Proof.max_parents`


class EdgeFrequencies(ABC):
    """What a bootstrap can tell and write, whether it was just run or read from a file."""

    @property
    @abstractmethod
    def _record(self) -> JsonObject: ...

    @property
    def optimal(self) -> int:
        """How many of the resamples' networks were proved optimal."""
        return int(self._record["optimal"])

    @property
    def complete(self) -> bool:
        """False if it was interrupted before all the resamples that were asked for."""
        return bool(self._record["resamples"] >= self._record.get("requested", 0))

    @property
    def edges(self) -> pd.DataFrame:
        """A row for each pair that any resample joins, the most frequent first.

        `frequency` is the share of resamples that join it: the sum of `forward`, `backward` and
        `open`. `direction` is the share of those that lead from `from` to `to`, where an open
        edge counts a half. `in_result` says whether the whole table's network joins the pair.
        """
        return pd.DataFrame(self._record["edges"], columns=_COLUMNS)

    @property
    def dag(self) -> DAG:
        """The averaged network."""
        return DAG(self._record["parents"])

    @property
    def parents(self) -> dict[str, list[str]]:
        """Each variable's parents in the averaged network."""
        return parent_lists(self.dag)

    def to_dict(self) -> JsonObject:
        """The bootstrap in the plain types of JSON."""
        return deepcopy(self._record)

    def to_json(self) -> str:
        return json_text(self._record)

    def save(self, path: str | os.PathLike[str], **view: Any) -> None:
        """Write JSON, or the averaged network as .svg, .png, .pdf, .dot, .graphml or .csv.

        A picture takes `around`, `steps`, `blanket`, `labels` and `page`, as in `Result.save`.
        """
        check_view(path, View(**view), output_extension(path, GRAPH_EXTENSIONS))
        save_graph(path, View(**view).of(self._sketch()), self._record)

    def __repr__(self) -> str:
        return summary(self._record)

    def _repr_svg_(self) -> str:
        return str(svg(self._sketch()))

    def _sketch(self) -> Sketch:
        averaged, dag = self._record["averaged"], self.dag
        shares = {frozenset((e["from"], e["to"])): e["frequency"] for e in self._record["edges"]}
        # Files from before 0.4 do not say what orients an arrow.
        kinds = averaged.get("kinds", ["compelled"] * len(averaged["arrows"]))
        kind = dict(zip(map(tuple, averaged["arrows"]), kinds, strict=True))
        edges = (Edge(*a, kind.get(a, "open"), shares[frozenset(a)]) for a in dag.arrows)
        return Sketch(dag.names, tuple(edges), "frequency")


@dataclass(frozen=True, repr=False)
class Bootstrap(EdgeFrequencies):
    """The essential graph and the status of each resample, beside the whole table's `result`.

    The averaged network has the edges of more than the share `threshold` of the resamples.
    `dataclasses.replace(it, threshold=0.8)` averages anew, with no learning. `numbers` says which
    of the `requested` resamples these are, which is all of them unless the run was interrupted.
    For a resample that is not optimal, `proved_limits` has the parent limit within which no network
    scores more, if one is known.
    """

    result: Result
    graphs: tuple[EssentialGraph, ...]
    statuses: tuple[str, ...]
    seed: int
    threshold: float
    numbers: tuple[int, ...]
    requested: int
    settings: JsonObject
    data_digest: str
    proved_limits: tuple[int | None, ...]

    def __post_init__(self) -> None:
        check_threshold(self.threshold)

    @cached_property
    def _record(self) -> JsonObject:
        names, counted = self.result.dag.names, tallies(self.graphs)
        found = average(names, [t for t in counted if t.total / len(self.graphs) > self.threshold])
        parts = ("arrows", "edges", "left_out")
        breach = Constraints.of(self.result.knowledge, names).breach(found.dag)
        learnt = zip(self.numbers, self.statuses, self.proved_limits, self.graphs, strict=True)
        return {
            **BOOTSTRAP.header(),
            "resamples": len(self.graphs),
            "requested": self.requested,
            "optimal": self.statuses.count("optimal"),
            "statuses": dict(sorted(Counter(self.statuses).items())),
            "seed": self.seed,
            "edges": self._edge_records(counted),
            "parents": parent_lists(found.dag),
            "averaged": {
                "threshold": self.threshold,
                **{part: [list(pair) for pair in getattr(found, part)] for part in parts},
                "kinds": self._usual_kinds(found.arrows),
                "against_knowledge": breach,
            },
            "settings": self.settings,
            "data": self.result.data,
            "data_digest": self.data_digest,
            "learnt": [
                {"number": number, "status": status, "proved_limit": limit, **_encoded(graph)}
                for number, status, limit, graph in learnt
            ],
        }

    def _edge_records(self, counted: Iterable[Tally]) -> list[JsonObject]:
        count, joined = len(self.graphs), {*map(frozenset, self.result.dag.arrows)}

        def values(t: Tally) -> tuple[object, ...]:
            shares = t.forward / count, t.backward / count, t.open / count
            in_result = frozenset((t.tail, t.head)) in joined
            return t.tail, t.head, t.total / count, t.direction, *shares, in_result

        return [dict(zip(_COLUMNS, values(tally), strict=True)) for tally in counted]

    def _usual_kinds(self, arrows: Iterable[Arrow]) -> list[Kind]:
        """What orients each arrow in the most resamples."""
        kinds = [
            arrow_kinds(read_graph(g), g.arrows, g.by_knowledge, g.by_experiments)
            for g in self.graphs
        ]
        return [mode(kind[arrow] for kind in kinds if arrow in kind) for arrow in arrows]


class SavedBootstrap(EdgeFrequencies):
    """A bootstrap from its JSON file, which does not hold the whole table's result."""

    def __init__(self, record: JsonObject) -> None:
        BOOTSTRAP.check(record)
        self._saved = record
        # Whatever cannot be printed, drawn or resumed is damaged.
        summary(record), self._sketch(), self.complete, resamples_in(record)

    @property
    def _record(self) -> JsonObject:
        return self._saved


def read_bootstrap(path: str | os.PathLike[str]) -> SavedBootstrap:
    """Open a bootstrap that was saved as JSON. It has `edges`, `dag`, `parents` and `save`."""
    return load_json(path, SavedBootstrap, "a bootstrap in JSON")


def resamples_in(record: JsonObject) -> dict[int, Resample]:
    """The finished resamples by their numbers. Files from before 0.4 hold none."""
    names = tuple(record["parents"])
    return {
        int(entry["number"]): Resample(
            _decoded(entry, names), str(entry["status"]), entry.get("proved_limit")
        )
        for entry in record.get("learnt", ())
    }


def check_threshold(threshold: float) -> float:
    if (share := check_number("threshold", threshold, least=0)) >= 1:
        raise InputError(f"threshold must be a share below 1, not {threshold!r}")
    return share


def _encoded(graph: EssentialGraph) -> dict[str, str]:
    """Pairs are written as "0-3 2-3", by the variables' places, to keep the file small."""
    place = places(graph.names)
    return {
        part: " ".join(f"{place[tail]}-{place[head]}" for tail, head in getattr(graph, part))
        for part in _GRAPH_PARTS
        if part != "by_experiments" or graph.by_experiments
    }


def _decoded(entry: JsonObject, names: Sequence[str]) -> EssentialGraph:
    def pairs(text: str) -> tuple[Arrow, ...]:
        ends = (pair.split("-") for pair in text.split())
        return tuple((names[int(tail)], names[int(head)]) for tail, head in ends)

    entry = {"by_experiments": "", **entry}
    return EssentialGraph(tuple(names), *(pairs(entry[part]) for part in _GRAPH_PARTS))
