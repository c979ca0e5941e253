"""Graphs for bnlearn and NetworkX, and what the conversions for pgmpy and pyAgrum share."""

from typing import Any, Protocol, TypeAlias, runtime_checkable

from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.interop.graphs import GraphSource, read_graph
from imsetlp.interop.objects import check_library
from imsetlp.networks.fixed import DiscreteNetwork, GaussianNetwork
from imsetlp.runtime.extras import needing

Model: TypeAlias = DiscreteNetwork | GaussianNetwork | DAG

_PUNCTUATION = frozenset("[]|:")


def model_string(graph: GraphSource) -> str:
    """The DAG as bnlearn writes it, with parents before their children.

    >>> model_string({"A": ["B", "C"], "B": [], "C": []})
    '[B][C][A|B:C]'
    """
    dag = read_graph(graph)
    for name in dag.names:
        if not name or _PUNCTUATION.intersection(name):
            raise InputError(
                f"a model string cannot hold the name {name!r}, since [ ] | and : part its names; "
                "rename the column, or save as .json"
            )
    families = ((name, ":".join(dag.parents[name])) for name in dag.topological_order)
    return "".join(f"[{name}|{given}]" if given else f"[{name}]" for name, given in families)


def to_networkx(graph: GraphSource) -> Any:
    """The DAG as a `networkx.DiGraph`.

    >>> graph = to_networkx("[A][B|A][C]")
    >>> list(graph.nodes), list(graph.edges)
    (['A', 'B', 'C'], [('A', 'B')])
    """
    with needing("interop"):
        from networkx import DiGraph
    return filled(DiGraph(), read_graph(graph))


def from_networkx(graph: Any) -> DAG:
    """The DAG of a `networkx.DiGraph`, with its nodes as text.

    >>> import networkx
    >>> from_networkx(networkx.DiGraph([(1, 2)]))
    DAG({'1': (), '2': ('1',)})
    """
    check_library(graph, "networkx")
    return read_graph(graph)


def filled(empty: Any, dag: DAG) -> Any:
    """A graph of NetworkX, or of a library built on it, with the DAG's variables and arrows."""
    empty.add_nodes_from(dag.names)
    empty.add_edges_from(dag.arrows)
    return empty


@runtime_checkable
class _Fitted(Protocol):
    names: tuple[str, ...]
    states: dict[str, tuple[str, ...]]

    def to_discrete(self) -> DiscreteNetwork: ...

    def to_gaussian(self) -> GaussianNetwork: ...


def model_of(source: GraphSource, library: str) -> Model:
    """A network at fixed parameters, or the DAG of anything that is no network."""
    if isinstance(source, DiscreteNetwork | GaussianNetwork):
        return source
    if not isinstance(source, _Fitted):
        return read_graph(source)
    if 0 < len(source.states) < len(source.names):
        raise InputError(
            f"{library} has no network of both discrete and continuous variables; "
            "convert its .dag alone, or fit it with --discretize (discretize=)"
        )
    return source.to_discrete() if source.states else source.to_gaussian()
