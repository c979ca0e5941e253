"""The graph in a model string, an edge list or GraphML."""

import csv
import io
import re
from contextlib import suppress
from xml.etree import ElementTree

from imsetlp.data.files import decoded
from imsetlp.errors import InputError
from imsetlp.graphs import DAG, Arrow, essential_graph
from imsetlp.interop.partial import extension_of, split_pairs

_FAMILY = r"\[([^\[\]|]+)(?:\|([^\[\]|]+))?\]\s*"


def from_model_string(text: str) -> DAG:
    if rest := re.sub(_FAMILY, "", text.strip()):
        raise InputError(f"a model string looks like [A][B|A][C|A:B], which {rest[:40]!r} does not")
    parents: dict[str, list[str]] = {}
    for child, tails in re.findall(_FAMILY, text):
        if child in parents:
            raise InputError(f"the model string gives {child!r} twice")
        parents[child] = tails.split(":") if tails else []
    return DAG(parents)


def from_edge_list(content: bytes) -> DAG:
    """CSV with the columns `from`, `to` and perhaps `kind`. No `to` marks an isolated variable."""
    reader = csv.DictReader(io.StringIO(decoded(content, "utf-8"), newline=""), restval="")
    try:
        rows = [[cell.strip() for cell in (r["from"], r["to"], r.get("kind", ""))] for r in reader]
    except (KeyError, csv.Error):
        raise InputError('an edge list needs the columns "from" and "to", with commas') from None
    if not rows or not all(tail for tail, _, _ in rows):
        raise InputError('an edge list needs rows, each with a name under "from"')
    names = [name for tail, head, _ in rows for name in (tail, head) if name]
    return _drawn(names, {(tail, head): kind == "open" for tail, head, kind in rows if head})


def from_graphml(content: bytes) -> DAG:
    try:
        root = ElementTree.fromstring(content)
    except ElementTree.ParseError as error:
        raise InputError(f"it is not GraphML ({error})") from None
    if root.find("{*}graph[@edgedefault='directed']") is None:
        raise InputError("it holds no directed graph")
    kinds = {key.get("id") for key in root.iterfind("{*}key[@attr.name='kind']")}
    names = [node.get("id", "") for node in root.iterfind(".//{*}node")]
    is_open = {
        (edge.get("source", ""), edge.get("target", "")): edge.get("directed") == "false"
        or any(data.get("key") in kinds and data.text == "open" for data in edge)
        for edge in root.iterfind(".//{*}edge")
    }
    for unknown in sorted({name for pair in is_open for name in pair}.difference(names)):
        raise InputError(f"an edge ends at {unknown!r}, which is not a node")
    return _drawn(names, is_open)


def _drawn(names: list[str], is_open: dict[Arrow, bool]) -> DAG:
    """Open edges stay as they are written if they can, so a result's own DAG comes back."""
    arrows, edges = split_pairs(pair for pair in is_open if not is_open[pair])
    # Of an open edge that is written both ways, the first way counts.
    edges |= {*{frozenset(pair): pair for pair in reversed(is_open) if is_open[pair]}.values()}
    with suppress(InputError):
        as_written = extension_of(names, arrows | edges)
        if edges.isdisjoint(essential_graph(as_written).arrows):
            return as_written
    return extension_of(names, arrows, edges)
