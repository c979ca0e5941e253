"""The graph in another library's object, which is known by its class and needs no import."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.interop.partial import NoExtensionError, extension_of, split_pairs

_TAIL, _HEAD = -1, 1  # causal-learn's marks for the ends of an edge


def foreign_graph(given: object) -> DAG | None:
    """The DAG of an object of NetworkX, pgmpy, pyAgrum or causal-learn; None for any other."""
    for library in _libraries_of(given):
        if read := _READERS.get(library):
            try:
                return read(given)
            except (AttributeError, TypeError):
                raise InputError(f"a {type(given).__name__} holds no directed graph") from None
    return None


def check_library(given: object, library: str) -> None:
    if library not in _libraries_of(given):
        raise InputError(f"expected an object of {library}, not {type(given).__name__}")


def _libraries_of(given: object) -> list[str]:
    return [kind.__module__.partition(".")[0] for kind in type(given).__mro__]


def _of_networkx(graph: Any) -> DAG:
    if not graph.is_directed():
        raise InputError(f"a {type(graph).__name__} has no directions; give a DiGraph")
    return extension_of(graph.nodes, graph.edges())


def _of_pgmpy(model: Any) -> DAG:
    graph = getattr(model, "causal_graph_", model)
    if hasattr(graph, "undirected_edges"):
        return extension_of(graph.nodes, *split_pairs(graph.edges()))
    return _of_networkx(graph)


def _of_pyagrum(model: Any) -> DAG:
    name = {
        node: model.variable(node).name() if hasattr(model, "variable") else model.nameFromId(node)
        for node in model.nodes()
    }
    edges = model.edges() if hasattr(model, "edges") else ()
    arrows, edges = ([(name[a], name[b]) for a, b in pairs] for pairs in (model.arcs(), edges))
    return extension_of(name.values(), arrows, edges)


def _of_causal_learn(found: Any) -> DAG:
    graph = getattr(found, "G", found)
    # A Dag's get_node_names() gives methods in place of names.
    names, arrows, edges = [node.get_name() for node in graph.get_nodes()], [], []
    for (i, one), (j, other) in combinations(enumerate(names), 2):
        marks = graph.graph[i, j], graph.graph[j, i]
        if marks == (_TAIL, _TAIL):
            edges.append((one, other))
        elif marks in ((_TAIL, _HEAD), (_HEAD, _TAIL)):
            arrows.append((one, other) if marks[0] == _TAIL else (other, one))
        elif any(marks):
            raise NoExtensionError("it has an edge with two heads, or with an unknown end")
    return extension_of(names, arrows, edges)


_READERS: dict[str, Callable[[Any], DAG]] = {
    "networkx": _of_networkx,
    "pgmpy": _of_pgmpy,
    "pyagrum": _of_pyagrum,
    "causallearn": _of_causal_learn,
}
