"""Partially directed graphs, as other programs give them."""

from collections.abc import Iterable
from contextlib import suppress

from imsetlp.data.labels import label_of, quoted
from imsetlp.errors import InputError
from imsetlp.graphs import DAG, Arrow, essential_graph
from imsetlp.graphs.essential import extended

Pairs = Iterable[tuple[object, object]]


class NoExtensionError(InputError):
    """A partially directed graph stands for no DAG."""


class Extension(DAG):
    """One DAG of a partially directed graph. It remembers which directions were only chosen."""

    def __init__(self, dag: DAG, open_edges: Iterable[Arrow]) -> None:
        super().__init__(dag.parents)
        self.open_edges = tuple(sorted({(min(edge), max(edge)) for edge in open_edges}))


def extension_of(nodes: Iterable[object], arrows: Pairs, edges: Pairs = ()) -> DAG:
    """A DAG with these arrows, and the edges turned to make no cycle and no new immorality.

    All such DAGs are Markov equivalent (Dor and Tarsi, 1992).

    >>> extension_of("ABC", arrows=[("A", "B")], edges=[("C", "B")]).arrows
    (('A', 'B'), ('B', 'C'))
    """
    name = _names_of(nodes)
    parents: dict[str, set[str]] = {label: set() for label in name.values()}
    for tail, head in arrows:
        parents[name[head]].add(name[tail])
    try:
        directed = DAG(parents)
    except InputError as cycle:
        raise NoExtensionError(str(cycle)) from None
    open_edges = [(name[one], name[other]) for one, other in edges]
    return (
        Extension(extended(directed, open_edges, _refuse), open_edges) if open_edges else directed
    )


def drawn_dag(names: list[str], is_open: dict[Arrow, bool]) -> DAG:
    """The DAG of a file's edges, each of which is marked as open or not.

    Open edges stay as they are written if they can, so that a result's own DAG comes back.
    """
    arrows, edges = split_pairs(pair for pair in is_open if not is_open[pair])
    # Of an open edge that is written both ways, the first way counts.
    edges |= {*{frozenset(pair): pair for pair in reversed(is_open) if is_open[pair]}.values()}
    with suppress(InputError):
        as_written = extension_of(names, arrows | edges)
        if edges.isdisjoint(essential_graph(as_written).arrows):
            return Extension(as_written, edges)
    return extension_of(names, arrows, edges)


def split_pairs(pairs: Iterable[Arrow]) -> tuple[set[Arrow], set[Arrow]]:
    """The arrows and the open edges, where an open edge is listed as two opposite arrows."""
    listed = set(pairs)
    both_ways = {(head, tail) for tail, head in listed if tail != head} & listed
    return listed - both_ways, both_ways


def _names_of(nodes: Iterable[object]) -> dict[object, str]:
    """Each node's name, spelt as a column's would be."""
    nodes_by_name: dict[str, object] = {}
    for node in nodes:
        if (other := nodes_by_name.setdefault(label_of(node), node)) != node:
            raise InputError(f"the variables {other!r} and {node!r} would have the same name")
    return {node: name for name, node in nodes_by_name.items()}


def _refuse(names: list[str]) -> None:
    raise NoExtensionError(
        f"the open edges among {quoted(names)} cannot be directed "
        "without a cycle or a new immorality"
    )
