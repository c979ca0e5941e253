"""The graph in bnlearn's model string, in Tetrad's text or in GraphML."""

import re
from xml.etree.ElementTree import Element

from imsetlp.data.labels import label_of
from imsetlp.errors import InputError
from imsetlp.graphs import DAG, Arrow
from imsetlp.interop.partial import NoExtensionError, drawn_dag, extension_of

TETRAD_NODES = re.compile(r"(?m)^[ \t]*Graph Nodes:")

_FAMILY = r"\[([^\[\]|]+)(?:\|([^\[\]|]+))?\]\s*"
_TETRAD_EDGE = re.compile(r"(?:\d+\.\s*)?(.+?)\s+([<o.-][-.][>o.-])\s+(.+)")


def from_model_string(text: str) -> DAG:
    if rest := re.sub(_FAMILY, "", text.strip()):
        raise InputError(f"a model string looks like [A][B|A][C|A:B], which {rest[:40]!r} does not")
    parents: dict[str, list[str]] = {}
    for child, tails in re.findall(_FAMILY, text):
        if child in parents:
            raise InputError(f"the model string gives {child!r} twice")
        parents[child] = tails.split(":") if tails else []
    return DAG(parents)


def from_tetrad(text: str) -> DAG:
    """The sections `Graph Nodes:` and `Graph Edges:`, which causal-learn prints too."""
    listed = re.split("[;,]", ";".join(_tetrad_section(text, "Graph Nodes:")))
    # A latent variable stands in round brackets.
    names = [re.sub(r"^\((.*)\)$", r"\1", name.strip()) for name in listed if name.strip()]
    arrows: list[Arrow] = []
    edges: list[Arrow] = []
    for line in _tetrad_section(text, "Graph Edges:"):
        if not (found := _TETRAD_EDGE.fullmatch(line)):
            raise InputError(f"expected an edge such as '1. A --> B', not {line[:60]!r}")
        one, mark, other = _named(found[1], names), found[2], _named(found[3], names)
        if mark in ("-->", "<--"):
            arrows.append((one, other) if mark == "-->" else (other, one))
        elif mark == "---":
            edges.append((one, other))
        elif mark != "...":  # A bootstrap lists so the edges that it rejects.
            raise NoExtensionError(f"{one} {mark} {other} has two heads, or an unknown end")
    return extension_of(names, arrows, edges)


def _tetrad_section(text: str, heading: str) -> list[str]:
    """The lines from the heading to the next blank line or heading."""
    section = []
    for line in map(str.strip, text.partition(heading)[2].splitlines()[1:]):
        if not line or (line.startswith("Graph ") and line.endswith(":")):
            break
        section.append(line)
    return section


def _named(text: str, names: list[str]) -> str:
    """The variable with which the text begins. An edge's properties may follow it."""
    for name in sorted(names, key=len, reverse=True):
        if f"{text} ".startswith((f"{name} ", f'"{name}" ')):
            return name
    raise InputError(f"an edge ends at {text[:60]!r}, which is not a node")


def from_graphml(root: Element) -> DAG:
    """`root` has its tags out of their namespace."""
    if root.find("graph[@edgedefault='directed']") is None:
        raise InputError("it holds no directed graph")
    name = _node_names(root)
    is_open: dict[Arrow, bool] = {}
    edges = root.findall(".//edge")
    for edge, kind in zip(edges, _attribute(root, edges, "kind"), strict=True):
        tail, head = edge.get("source", ""), edge.get("target", "")
        if unknown := [end for end in (tail, head) if end not in name]:
            raise InputError(f"an edge ends at {unknown[0]!r}, which is not a node")
        is_open[name[tail], name[head]] = kind == "open" or edge.get("directed") == "false"
    return drawn_dag(list(name.values()), is_open)


def _node_names(root: Element) -> dict[str, str]:
    """By id. Where ids only count the nodes, as igraph's and Gephi's do, data hold the names."""
    nodes = root.findall(".//node")
    ids = [node.get("id", "") for node in nodes]
    if all(re.fullmatch(r"n?\d+", each) for each in ids):
        for attribute in ("name", "label"):
            names = [label_of(name) for name in _attribute(root, nodes, attribute)]
            if all(names) and len(set(names)) == len(ids):
                return dict(zip(ids, names, strict=True))
    return {each: each for each in ids}


def _attribute(root: Element, elements: list[Element], attribute: str) -> list[str]:
    """Each element's value of the attribute, or "" if it has none."""
    keys = {key.get("id") for key in root.iterfind(f"key[@attr.name='{attribute}']")}
    values = ([data.text or "" for data in each if data.get("key") in keys] for each in elements)
    return ["".join(own) for own in values]
