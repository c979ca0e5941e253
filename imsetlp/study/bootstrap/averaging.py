"""What many essential graphs have in common, and one network that stands for them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from imsetlp.graphs import DAG, Arrow, EssentialGraph
from imsetlp.graphs.essential import extended
from imsetlp.graphs.reachability import ancestors
from imsetlp.names import places


class Tally(NamedTuple):
    """How many graphs have tail → head, head → tail, and the edge with its direction open."""

    tail: str
    head: str
    forward: int
    backward: int
    open: int

    @property
    def total(self) -> int:
        return self.forward + self.backward + self.open

    @property
    def direction(self) -> float:
        """The share of those graphs that lead from tail to head. An open edge counts a half."""
        return (self.forward + self.open / 2) / self.total

    @property
    def directed(self) -> bool:
        """Whether most of the graphs that have the edge have it as this arrow."""
        return 2 * self.forward > self.total


class Average(NamedTuple):
    """`arrows` and `edges` are the DAG's, and `left_out` would each have closed a cycle."""

    dag: DAG
    arrows: list[Arrow]
    edges: list[Arrow]
    left_out: list[Arrow]


def tallies(graphs: Sequence[EssentialGraph]) -> list[Tally]:
    """One for each pair that any graph joins, the most frequent first, in its usual direction."""
    arrows = Counter(arrow for graph in graphs for arrow in graph.arrows)
    edges = Counter(frozenset(edge) for graph in graphs for edge in graph.edges)
    place = places(graphs[0].names)
    found = []
    for pair in {*map(frozenset, arrows), *edges}:
        tail, head = sorted(pair, key=place.__getitem__)
        if arrows[head, tail] > arrows[tail, head]:
            tail, head = head, tail
        found.append(Tally(tail, head, arrows[tail, head], arrows[head, tail], edges[pair]))
    return sorted(found, key=lambda t: (-t.total, -t.forward, place[t.tail], place[t.head]))


def average(names: Sequence[str], kept: Sequence[Tally]) -> Average:
    """Join the edges into a DAG. Of the arrows on a cycle, the least frequent gives way."""
    parents: dict[str, list[str]] = {name: [] for name in names}
    arrows, left_out = [], []
    for tail, head, *_ in sorted((t for t in kept if t.directed), key=lambda t: -t.forward):
        if head in ancestors(parents, [tail]):
            left_out.append((tail, head))
        else:
            parents[head].append(tail)
            arrows.append((tail, head))
    edges = [(tally.tail, tally.head) for tally in kept if not tally.directed]
    # An average may have no extension without a new immorality, so an impasse is no error.
    return Average(extended(DAG(parents), edges), arrows, edges, left_out)
