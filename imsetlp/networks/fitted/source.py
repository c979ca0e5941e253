"""What a result lends to a fit: its criterion, its knowledge, and the way its table was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from imsetlp.data import ReadingOptions, Table, read_table
from imsetlp.data.experiments import targets_in
from imsetlp.data.known import KIND_OPTIONS, read_known
from imsetlp.errors import InputError
from imsetlp.graphs import DAG, Arrow, essential_graph
from imsetlp.graphs.essential import separated_arrows
from imsetlp.interop.graphs import GraphSource, read_with_record
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.orienting import known_arrows
from imsetlp.knowledge.statements import Knowledge
from imsetlp.names import places
from imsetlp.scores.catalogue import Score, accepted_by, criterion_from_settings


@dataclass(frozen=True)
class FittingSource:
    """A graph, with the parts of a result that a fit uses. They are empty for a bare graph."""

    dag: DAG
    settings: Mapping[str, Any]
    data: Mapping[str, Any]
    top: Sequence[Mapping[str, Any]]
    criterion: Score
    table: Table | None
    open_edges: tuple[Arrow, ...]
    knowledge: Knowledge
    network_score: float | None
    sampling: Mapping[str, Any]

    @property
    def parents(self) -> Mapping[str, tuple[str, ...]]:
        return self.dag.parents

    def score(self, given: Score = None) -> Score:
        """The result's criterion, unless another is given."""
        if given is not None:
            return given
        if self.criterion is None and (record := self.settings.get("score")):
            return criterion_from_settings(record)
        return self.criterion

    @property
    def criterion_is_known(self) -> bool:
        """A saved result does not hold a prior that came from a table, a network or a function."""
        try:
            return self.score() is not None
        except InputError:
            return False

    def read(self, data: object, score: Score, reading: ReadingOptions) -> Table:
        """The table, with its blanks, read as the result's was unless `reading` differs."""
        if "columns" in self.data and data is not self.table:
            try:
                data, reading = _as_before(data, self.data, reading)
            except (LookupError, TypeError, AttributeError):
                raise InputError("the result's record of its data is damaged") from None
        return read_table(data, accepted_by(score), blanks=True, **reading)

    @property
    def stands_for_a_class(self) -> bool:
        """Whether an equivalent DAG may be fitted instead. A user's own is taken as it is."""
        score = self.settings.get("score") or {}
        return bool(self.settings and score.get("score_equivalent", True))

    def constraints_on(self, dag: DAG) -> Constraints | None:
        """What another member of the DAG's class must obey: the knowledge, and the experiments."""
        place, separated = places(dag.names), separated_arrows(dag, targets_in(self.data))
        if not (self.knowledge or separated):
            return None
        return Constraints.of(self.knowledge, dag.names).requiring(
            (place[a], place[b]) for a, b in separated
        )

    def open_edges_of(self, dag: DAG) -> tuple[Arrow, ...]:
        """Those of the source's own graph, or of one of a result's runners-up."""
        if set(dag.arrows) == set(self.dag.arrows):
            return self.open_edges
        constraints = self.constraints_on(dag)
        return essential_graph(dag, known_arrows(dag, constraints) if constraints else []).edges


def fitting_source(graph: "GraphSource | FittingSource") -> FittingSource:
    if isinstance(graph, FittingSource):
        return graph
    dag, saved = read_with_record(graph)
    settings, data = (saved.get(key, getattr(graph, key, {})) for key in ("settings", "data"))
    top = saved.get("top", getattr(graph, "top", None)) or ()
    criterion, table = (getattr(graph, key, None) for key in ("criterion", "table"))
    if "essential_graph" in saved:
        edges = saved["essential_graph"]["edges"]
    elif settings:
        edges = cast(Any, graph).essential_graph.edges
    else:
        edges = getattr(graph, "open_edges", getattr(dag, "open_edges", ()))
    known = getattr(graph, "knowledge", None) or Knowledge(**settings.get("knowledge") or {})
    edges = tuple(map(tuple, edges))
    score, sampling = (saved.get(key, getattr(graph, key, None)) for key in ("score", "sampling"))
    parts = criterion, table, edges, known, score if settings else None, sampling or {}
    return FittingSource(dag, settings, data, top, *parts)


def _as_before(
    data: object, earlier: Mapping[str, Any], reading: ReadingOptions
) -> tuple[object, ReadingOptions]:
    """The data and the options that read it as a result's table was read."""
    needs_weights = earlier["weights"] and "weights" not in reading and not isinstance(data, Table)
    if needs_weights and earlier["weights"] is True:
        raise InputError("the result was learnt with weights; give weights=, or weights=None")
    if needs_weights:
        reading = reading | {"weights": earlier["weights"]}
    given = {option: value for option, value in reading.items() if value is not None}
    if given.keys().isdisjoint(KIND_OPTIONS):
        return read_known(data, earlier, blanks=True, experiments=True, **reading).table, {}
    defaults = {
        "columns": list(earlier["columns"]),
        "na": earlier["na"],
        "missing": earlier["missing"],
    }
    return data, cast(ReadingOptions, defaults | given)
