"""A graph, from whatever holds one."""

import json
import os
from collections.abc import Collection, Mapping, Sequence, Set
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from imsetlp.data.files import contents, decoded, extension
from imsetlp.data.labels import label_of
from imsetlp.errors import InputError, located
from imsetlp.formats import FITTED_NETWORK, RESULT
from imsetlp.graphs import DAG, Arrow, EssentialGraph, GraphLike, as_dag, essential_graph
from imsetlp.graphs.edge_tables import rows_by_line
from imsetlp.interop.objects import foreign_graph
from imsetlp.interop.partial import Extension, extension_of
from imsetlp.interop.tables import from_pairs, from_rows
from imsetlp.interop.texts import TETRAD_NODES, from_graphml, from_model_string, from_tetrad

if TYPE_CHECKING:
    import pandas as pd

GraphSource: TypeAlias = Union[
    GraphLike, EssentialGraph, str, os.PathLike[str], Collection[Sequence[object]], "pd.DataFrame"
]

_TABLE_EXTENSIONS = (".csv", ".tsv", ".txt")


def read_graph(graph: GraphSource) -> DAG:
    """The DAG of a mapping of parents, a list of edges, a result, a model string or a file.

    The file may be a saved result or network, a network in BIF, NET, XDSL or XMLBIF, an edge list,
    an adjacency matrix, GraphML, Tetrad's text, JSON with only `parents`, or a model string. An
    edge list or a matrix may also be a DataFrame, and any graph or network of NetworkX, pgmpy,
    pyAgrum or causal-learn will do. A partially directed graph gives one of its DAGs.

    >>> read_graph("[A][C|A:B][B]") == read_graph([("A", "C"), ("B", "C")])
    True
    """
    return read_with_record(graph)[0]


def read_with_record(graph: GraphSource) -> tuple[DAG, dict[str, Any]]:
    """The DAG, and from the file of a saved result all else that it holds."""
    if not isinstance(graph, str | os.PathLike):
        return _from_object(graph), {}
    if isinstance(graph, str) and graph.lstrip().startswith("[") and not os.path.isfile(graph):  # noqa: PTH113 (Path.is_file raises on a long name)
        return from_model_string(graph), {}
    with located(path := Path(graph)):
        content = contents(path)
        text = decoded(content, None).strip(" \r\n")
        if text.lstrip().startswith("{"):
            return _from_json(text)
        return _from_file(content, text, extension(path)), {}


def _from_object(graph: Any) -> DAG:
    import pandas as pd

    if isinstance(graph, EssentialGraph):
        return extension_of(graph.names, graph.arrows, graph.edges)
    if isinstance(graph, pd.DataFrame):
        rows = [["", *graph.columns], *graph.astype(object).fillna("").itertuples()]
        return from_rows([[label_of(cell) for cell in row] for row in rows])
    # The edges of a NetworkX graph are a set, and a mapping too.
    if isinstance(graph, list | tuple | Set):
        return from_pairs(graph)
    return foreign_graph(graph) or as_dag(graph)


def _from_file(content: bytes, text: str, suffix: str) -> DAG:
    if text.lstrip().startswith("["):
        return from_model_string(text)
    if TETRAD_NODES.search(text):
        return from_tetrad(text)
    if suffix in _TABLE_EXTENSIONS:
        return from_rows(list(rows_by_line(text).values()))

    from imsetlp.networks.fixed.files import NETWORK_EXTENSIONS, network_in
    from imsetlp.networks.fixed.xml_formats import xml_root

    if text.startswith("<") or suffix == ".graphml":
        root = xml_root(content)
        return from_graphml(root) if root.tag == "graphml" else network_in(content).dag
    if suffix in NETWORK_EXTENSIONS:
        return network_in(content).dag
    raise InputError(
        "it is not JSON, a model string, Tetrad's graph, a network (.bif, .net, .xdsl, .bifxml), "
        "or a .csv or .graphml file"
    )


def _from_json(text: str) -> tuple[DAG, dict[str, Any]]:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not JSON ({error})") from None
    parents = _parents_in(record)
    if not isinstance(parents, Mapping) or not all(map(_is_names, parents.values())):
        raise InputError('it needs "parents", with a list of names for each variable')
    if FITTED_NETWORK.claims(record):
        return Extension(dag := DAG(parents), saved_open_edges(dag, record)), {}
    if not RESULT.claims(record):
        return DAG(parents), {}
    RESULT.check(record)
    return DAG(parents), record


def saved_open_edges(dag: DAG, record: Mapping[str, Any]) -> tuple[Arrow, ...]:
    """Those of a fitted network. Version 1 does not list them, so it settles no direction."""
    if "open_edges" not in record:
        return essential_graph(dag).edges
    possible = [list(pair) for a, b in dag.arrows for pair in ((a, b), (b, a))]
    edges = record["open_edges"]
    if not isinstance(edges, list) or not all(edge in possible for edge in edges):
        raise InputError("its open edges are damaged")
    return tuple(map(tuple, edges))


def _parents_in(record: Any) -> object:
    match record:
        case {"parents": parents}:
            return parents
        case {"cpds": dict(nodes)}:  # A Gaussian network.
            return {name: _parents_in(node) for name, node in nodes.items()}
    return None


def _is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)
