"""A graph, from whatever holds one."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from imsetlp.data.files import contents, decoded, extension
from imsetlp.errors import InputError, located
from imsetlp.formats import RESULT
from imsetlp.graphs import DAG, EssentialGraph, GraphLike, as_dag
from imsetlp.interop.objects import foreign_graph
from imsetlp.interop.partial import extension_of
from imsetlp.interop.texts import from_edge_list, from_graphml, from_model_string

GraphSource: TypeAlias = GraphLike | EssentialGraph | str | os.PathLike[str]

_READERS = {".csv": from_edge_list, ".graphml": from_graphml}


def read_graph(graph: GraphSource) -> DAG:
    """The DAG of a mapping of parents, a result, a model string, a file or a library's object.

    The file may be a saved result or network, JSON with only `parents`, BIF, a CSV edge list,
    GraphML or a model string. The object may be of NetworkX, pgmpy, pyAgrum or causal-learn.
    A partially directed graph gives one of the DAGs that it stands for.

    >>> read_graph("[A][C|A:B][B]").arrows
    (('A', 'C'), ('B', 'C'))
    """
    return read_with_record(graph)[0]


def read_with_record(graph: GraphSource) -> tuple[DAG, dict[str, Any]]:
    """The DAG, and from the file of a saved result all else that it holds."""
    if isinstance(graph, EssentialGraph):
        return extension_of(graph.names, graph.arrows, graph.edges), {}
    if not isinstance(graph, str | os.PathLike):
        return foreign_graph(graph) or as_dag(graph), {}
    if isinstance(graph, str) and graph.lstrip().startswith("[") and not os.path.isfile(graph):  # noqa: PTH113 (Path.is_file raises on a long name)
        return from_model_string(graph), {}
    if extension(path := Path(graph)) == ".bif":
        from imsetlp.networks.fixed import read_bif

        return read_bif(path).dag, {}
    with located(path):
        return _from_file(contents(path), extension(path))


def _from_file(content: bytes, suffix: str) -> tuple[DAG, dict[str, Any]]:
    text = decoded(content, None).strip()
    if text.startswith("["):
        return from_model_string(text), {}
    if text.startswith("{") or suffix not in _READERS:
        return _from_json(text)
    return _READERS[suffix](content), {}


def _from_json(text: str) -> tuple[DAG, dict[str, Any]]:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"it is not JSON, a model string, or a .bif, .csv or .graphml file ({error})"
        ) from None
    parents = _parents_in(record)
    if not isinstance(parents, Mapping) or not all(map(_is_names, parents.values())):
        raise InputError('it needs "parents", with a list of names for each variable')
    if not RESULT.claims(record):
        return DAG(parents), {}
    RESULT.check(record)
    return DAG(parents), record


def _parents_in(record: Any) -> object:
    match record:
        case {"parents": parents}:
            return parents
        case {"cpds": dict(nodes)}:  # A Gaussian network.
            return {name: _parents_in(node) for name, node in nodes.items()}
    return None


def _is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)
