"""A graph as the pictures and the graph files see it, whatever it came from."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from imsetlp.graphs import GraphLike, essential_graph
from imsetlp.result_parts import ResultRecord

# What orients an edge. Nothing orients an open one.
Kind = Literal["compelled", "experiment", "knowledge", "criterion", "open"]
Measure = Literal["margin", "frequency"]


@dataclass(frozen=True)
class Edge:
    """An arrow from `tail` to `head`, unless it is open. `value` is in the sketch's measure."""

    tail: str
    head: str
    kind: Kind = "compelled"
    value: float | None = None

    @property
    def directed(self) -> bool:
        return self.kind != "open"

    @property
    def label(self) -> str:
        if self.value is None:
            return ""
        return f"{self.value:.3g}" if self.value < 100 else f"{self.value:.0f}"


@dataclass(frozen=True)
class Sketch:
    """Variables, and at most one edge between any two. The arrows may form cycles.

    >>> sketch = Sketch(("A", "B", "C"), (Edge("A", "B", "open", 0.5),), "frequency")
    >>> sketch.isolated
    ('C',)
    """

    names: tuple[str, ...]
    edges: tuple[Edge, ...]
    measure: Measure | None = None
    focus: frozenset[str] = frozenset()  # The variables that are drawn in a bold outline.
    labels: Mapping[str, str] = field(default_factory=dict)  # What is drawn in place of a name.
    page: tuple[float, float] | None = None  # The width and the height to fit, in pixels.

    def label(self, name: str) -> str:
        return self.labels.get(name, name)

    @property
    def isolated(self) -> tuple[str, ...]:
        linked = {name for edge in self.edges for name in (edge.tail, edge.head)}
        return tuple(name for name in self.names if name not in linked)


def arrow_kinds(
    dag: GraphLike,
    arrows: Iterable[Sequence[str]],
    by_knowledge: Iterable[Sequence[str]],
    by_experiments: Iterable[Sequence[str]],
) -> dict[tuple[str, ...], Kind]:
    """What orients each of the `arrows` in the essential graph that a problem gives the DAG."""
    # Each group lies within the arrows, and overrules those before it.
    groups: dict[Kind, Iterable[Sequence[str]]] = {
        "criterion": arrows,
        "compelled": essential_graph(dag).arrows,
        "experiment": by_experiments,
        "knowledge": by_knowledge,
    }
    return {tuple(arrow): kind for kind, group in groups.items() for arrow in group}


def sketch_of(result: ResultRecord) -> Sketch:
    """A saved result's essential graph. Each open edge has its ends as in the result's DAG."""
    essential, parents = result.essential_graph, result.parents
    otherwise: Kind = "open" if result.settings.score_equivalent else "criterion"
    parts = ("arrows", "by_knowledge", "by_experiments")
    kinds = arrow_kinds(parents, *(essential.get(part, ()) for part in parts))
    if "lags" in result.data:  # Time is part of the data, and of no criterion.
        kinds = {arrow: "compelled" if own == "criterion" else own for arrow, own in kinds.items()}
    # A margin of None says that no network does without the edge.
    margins = {
        frozenset((m.tail, m.head)): math.inf if m.adjacency is None else m.adjacency
        for m in result.margins or ()
    }

    def edge(tail: str, head: str) -> Edge:
        kind = kinds.get((tail, head), otherwise)
        return Edge(tail, head, kind, margins.get(frozenset((tail, head))))

    edges = tuple(edge(tail, head) for head, tails in parents.items() for tail in tails)
    return Sketch(tuple(parents), edges, "margin" if margins else None)
