"""A sketch for other programs: as an edge list, in DOT and in GraphML."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from imsetlp.data.writing import csv_blocks
from imsetlp.errors import InputError
from imsetlp.formats import GRAPH
from imsetlp.report.sketch import Edge, Measure, Sketch
from imsetlp.report.style import FONTS, LOOKS, line_width
from imsetlp.report.words import spelt

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def edge_list(sketch: Sketch) -> bytes:
    """A row for each edge, and one with no `to` for each isolated variable."""
    import pandas as pd

    rows: list[tuple[str, str | None, str]] = [(e.tail, e.head, e.kind) for e in sketch.edges]
    rows += [(name, None, "isolated") for name in sketch.isolated]
    frame = pd.DataFrame(rows, columns=["from", "to", "kind"], dtype=object).astype("category")
    if sketch.measure:
        frame[sketch.measure] = pd.Series([edge.value for edge in sketch.edges], dtype=float)
    return b"".join(csv_blocks(frame))


def dot(sketch: Sketch) -> bytes:
    lines = [
        f"// {GRAPH.mark}",
        "digraph network {",
        f'  node [shape=box, style=rounded, fontname="{FONTS[0]}"];',
        *(f"  {_dot_node(name, sketch.label(name))};" for name in sketch.names),
        *(f"  {_dot_edge(edge, sketch.measure)};" for edge in sketch.edges),
        "}\n",
    ]
    return "\n".join(lines).encode(errors="backslashreplace")


def _dot_node(name: str, text: str) -> str:
    # Graphviz reads "&lt;" in a label as "<".
    label = "\n".join(map(spelt, text.split("\n"))).replace("&", "&amp;")
    plain = text == name and name.isidentifier()
    return _dot_string(name) + ("" if plain else f" [label={_dot_string(label)}]")


def _dot_edge(edge: Edge, measure: Measure | None) -> str:
    look = LOOKS[edge.kind]
    attributes = {"kind": edge.kind, "color": look.colour}
    if not edge.directed:
        attributes["dir"] = "none"
    if look.dashed:
        attributes["style"] = "dashed"
    if look.hollow:
        attributes["arrowhead"] = "empty"
    if measure and edge.value is not None:
        width = line_width(edge.value, measure)
        attributes |= {measure: str(edge.value), "label": edge.label, "penwidth": f"{width:.2f}"}
    listed = ", ".join(f'{key}="{value}"' for key, value in attributes.items())
    return f"{_dot_string(edge.tail)} -> {_dot_string(edge.head)} [{listed}]"


def _dot_string(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{spelt(escaped)}"'


def graphml(sketch: Sketch) -> bytes:
    """An open edge is written both ways, as pcalg and bnlearn write an undirected one.

    GraphML's own `directed="false"` will not do: NetworkX refuses a mixed graph, and a reader that
    ignores the attribute would show an arrow.
    """
    ids = {name: _in_xml(name) for name in sketch.names}
    if len(set(ids.values())) < len(ids):
        raise InputError("GraphML cannot tell a control character from its escape; save as .json")
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    keys = [("format", "graph", "string"), ("label", "node", "string"), ("kind", "edge", "string")]
    if sketch.measure:
        keys.append((sketch.measure, "edge", "double"))
    for key, owner, kind in keys:
        SubElement(root, "key", {"id": key, "for": owner, "attr.name": key, "attr.type": kind})
    graph = SubElement(root, "graph", edgedefault="directed")
    _add_data(graph, "format", GRAPH.mark)
    for name in sketch.names:
        _add_data(SubElement(graph, "node", id=ids[name]), "label", _in_xml(sketch.label(name)))
    for edge in sketch.edges:
        ends = ids[edge.tail], ids[edge.head]
        for source, target in [ends] if edge.directed else [ends, ends[::-1]]:
            element = SubElement(graph, "edge", source=source, target=target)
            _add_data(element, "kind", edge.kind)
            if sketch.measure and edge.value is not None:
                _add_data(element, sketch.measure, str(edge.value).replace("inf", "Infinity"))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True) + b"\n")


def _in_xml(text: str) -> str:
    return spelt(text, lambda character: not _NOT_IN_XML.match(character))


def _add_data(owner: Element, key: str, text: str) -> None:
    SubElement(owner, "data", key=key).text = text
