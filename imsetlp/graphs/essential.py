"""From a DAG to the essential graph of its equivalence class, and from open edges back to a DAG."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

from imsetlp.errors import InputError
from imsetlp.graphs.dag import DAG, Arrow, GraphLike, as_dag
from imsetlp.names import places


@dataclass(frozen=True)
class EssentialGraph:
    """Compelled `arrows` as (tail, head) and open `edges`, all in the order of `names`.

    `by_knowledge` lists those of the arrows that the data alone would leave open, and
    `by_experiments` those that observation alone would.
    """

    names: tuple[str, ...]
    arrows: tuple[Arrow, ...]
    edges: tuple[tuple[str, str], ...]
    by_knowledge: tuple[Arrow, ...] = field(default=(), repr=False)
    by_experiments: tuple[Arrow, ...] = field(default=(), repr=False)


def essential_graph(graph: GraphLike, known: Iterable[Arrow] = ()) -> EssentialGraph:
    """Split a DAG's arrows into those that every equivalent DAG shares, and open edges.

    `known` lists arrows of the DAG that background knowledge orients. Only the equivalent DAGs
    that have those arrows then count.

    >>> chain = {"A": [], "B": ["A"], "C": ["B"]}
    >>> essential_graph(chain).edges
    (('A', 'B'), ('B', 'C'))
    >>> essential_graph(chain, known=[("A", "B")]).arrows
    (('A', 'B'), ('B', 'C'))
    """
    dag = as_dag(graph)
    compelled = _compelled_parents(dag)
    if known_arrows := list(known):
        _MeekClosure(dag, compelled).add(known_arrows)
    place = places(dag.names)
    arrows, edges = [], []
    for tail, head in dag.arrows:
        if tail in compelled[head]:
            arrows.append((tail, head))
        else:
            edges.append(sorted((place[tail], place[head])))
    named_edges = tuple((dag.names[low], dag.names[high]) for low, high in sorted(edges))
    return EssentialGraph(dag.names, tuple(arrows), named_edges)


def separated_arrows(graph: GraphLike, targets: Iterable[Collection[str]]) -> list[Arrow]:
    """The arrows of which some experiment set one end and not the other.

    With these as `known`, `essential_graph` gives the interventional essential graph of Hauser and
    Bühlmann (2012). `targets` holds the variables that each experiment set.

    >>> separated_arrows({"A": [], "B": ["A"], "C": ["B"]}, [[], ["A", "B"]])
    [('B', 'C')]
    """
    sets = [set(own) for own in targets]
    return [(a, b) for a, b in as_dag(graph).arrows if any((a in s) != (b in s) for s in sets)]


def _compelled_parents(dag: DAG) -> dict[str, set[str]]:
    """Chickering's (1995) labelling, in which a variable's last parent settles all its arrows."""
    rank = places(dag.topological_order)
    parents = {name: set(tails) for name, tails in dag.parents.items()}
    compelled: dict[str, set[str]] = {name: set() for name in rank}
    for name in rank:
        if tails := parents[name]:
            last = max(tails, key=rank.__getitem__)
            reversible = compelled[last] <= tails and tails - {last} <= parents[last]
            compelled[name] |= compelled[last] if reversible else tails
    return compelled


class _MeekClosure:
    """Adds arrows to `parents`, an essential graph's, with all that Meek's (1995) rules imply.

    Rule 3 starts from an immorality. New arrows make none, so the graph stays closed under it.
    """

    def __init__(self, dag: DAG, parents: dict[str, set[str]]) -> None:
        self.dag_arrows = set(dag.arrows)
        self.parents = parents
        self.children: dict[str, set[str]] = {name: set() for name in dag.names}
        self.open: dict[str, set[str]] = {name: set() for name in dag.names}
        self.adjacent: dict[str, set[str]] = {name: set() for name in dag.names}
        for tail, head in dag.arrows:
            self.adjacent[tail].add(head)
            self.adjacent[head].add(tail)
            if tail in parents[head]:
                self.children[tail].add(head)
            else:
                self.open[tail].add(head)
                self.open[head].add(tail)

    def add(self, known: list[Arrow]) -> None:
        for arrow in known:
            if not isinstance(arrow, tuple | list) or tuple(arrow) not in self.dag_arrows:
                raise InputError(f"the known arrow {arrow!r} is not an arrow of the graph")
        pending = list(known)
        while pending:
            tail, head = pending.pop()
            if head in self.open[tail]:
                self.open[tail].remove(head)
                self.open[head].remove(tail)
                self.parents[head].add(tail)
                self.children[tail].add(head)
                pending.extend(self._consequences(tail, head))

    def _consequences(self, tail: str, head: str) -> Iterator[Arrow]:
        # Rule 1: no new immorality.
        yield from ((head, other) for other in self.open[head] - self.adjacent[tail])
        for child in self.children[head]:
            yield from self._beside_path(tail, head, child)
        for parent in self.parents[tail]:
            yield from self._beside_path(parent, tail, head)

    def _beside_path(self, first: str, middle: str, last: str) -> Iterator[Arrow]:
        if last in self.adjacent[first]:
            # Rule 2: no cycle.
            yield first, last
        else:
            # Rule 4: last → other would force first → other, a new immorality.
            for other in self.adjacent[first] & self.open[last] & self.adjacent[middle]:
                yield other, last


def extended(
    directed: DAG, edges: Iterable[Arrow], at_impasse: Callable[[list[str]], None] | None = None
) -> DAG:
    """Direct the open edges of a partially directed graph, as Dor and Tarsi (1992) do.

    Take away, again and again, a sink at which its open edges can point with no new immorality.
    If there is none, `at_impasse` gets the variables that are left, and may raise. Otherwise the
    sink that makes the fewest is taken.

    >>> extended(DAG({"A": [], "B": ["A"], "C": []}), [("C", "B")]).arrows
    (('A', 'B'), ('B', 'C'))
    """
    parents = {name: set(tails) for name, tails in directed.parents.items()}
    neighbours: dict[str, set[str]] = {name: set() for name in parents}
    for one, other in edges:
        neighbours[one].add(other)
        neighbours[other].add(one)
    around = {v: {v, *parents[v], *directed.children[v], *neighbours[v]} for v in parents}

    def sinks() -> Iterator[str]:
        return (v for v in reversed(around) if around[v].isdisjoint(directed.children[v]))

    def new_immoralities(sink: str) -> Iterator[int]:
        """How many each of its open edges would be part of."""
        return (len(around[sink] - around[other]) for other in neighbours[sink] & around[sink])

    while around:
        last = next((sink for sink in sinks() if not any(new_immoralities(sink))), None)
        if last is None:
            if at_impasse:
                at_impasse(list(around))
            last = min(sinks(), key=lambda sink: sum(new_immoralities(sink)))
        parents[last] |= neighbours[last] & around[last]
        for other in around.pop(last) - {last}:
            around[other].remove(last)
    return DAG(parents)
