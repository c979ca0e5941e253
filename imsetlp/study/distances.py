"""How far one graph lies from another, up to Markov equivalence."""

from collections.abc import Set
from typing import TypeVar

from imsetlp.graphs import DAG, Arrow, EssentialGraph, essential_graph
from imsetlp.graphs.equivalence import comparable_dags
from imsetlp.interop.graphs import GraphSource, read_graph
from imsetlp.interop.tables import with_isolated

Item = TypeVar("Item")


def distances(graph: GraphSource, reference: GraphSource) -> dict[str, float | None]:
    """The distances between two graphs' equivalence classes.

    `shd` counts the pairs that the essential graphs join differently (Tsamardinos, Brown and
    Aliferis, 2006). Arrows are the compelled ones; a share of nothing is None. `imset_distance`
    counts the sets on which the characteristic imsets differ.

    >>> found = distances("[A][B|A][C|B]", reference="[A][C][B|A:C]")
    >>> found["shd"], found["imset_distance"], found["arrow_precision"], found["arrow_recall"]
    (2, 1, None, 0.0)
    """
    one, other = read_graph(graph), read_graph(reference)
    dags = comparable_dags(with_isolated(one, other.names), with_isolated(other, one.names))
    found, wanted = (_links(essential_graph(dag)) for dag in dags)
    found_arrows, wanted_arrows = ({*filter(None, links.values())} for links in (found, wanted))
    return {
        "shd": len({pair for pair, _ in found.items() ^ wanted.items()}),
        "adjacency_precision": _share(found.keys(), wanted.keys()),
        "adjacency_recall": _share(wanted.keys(), found.keys()),
        "arrow_precision": _share(found_arrows, wanted_arrows),
        "arrow_recall": _share(wanted_arrows, found_arrows),
        "imset_distance": sum(_shared_sets(dag, dag) for dag in dags) - 2 * _shared_sets(*dags),
    }


def _links(graph: EssentialGraph) -> dict[frozenset[str], Arrow | None]:
    """Each adjacent pair, with its arrow if that is compelled."""
    open_edges = dict.fromkeys(map(frozenset, graph.edges))
    return open_edges | {frozenset(arrow): arrow for arrow in graph.arrows}


def _share(these: Set[Item], among: Set[Item]) -> float | None:
    return len(these & among) / len(these) if these else None


def _shared_sets(one: DAG, other: DAG) -> int:
    """The number of sets, singletons too, at which both characteristic imsets are 1.

    In each graph, just one member of such a set has all the others as parents. Given those two
    members, the rest is any subset of what else their families share: no set need be listed.
    """
    count = 0
    for child, parents in one.parents.items():
        family = {child, *parents}
        for other_child in family:
            shared = family.intersection((other_child, *other.parents[other_child]))
            if child in shared:
                count += 2 ** len(shared - {child, other_child})
    return count
