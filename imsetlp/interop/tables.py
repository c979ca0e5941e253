"""The graph in a table: a list of edges, bnlearn's table of strengths, or an adjacency matrix."""

from collections.abc import Iterable
from itertools import dropwhile

from imsetlp.data.labels import label_of, number_of
from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.graphs.edge_tables import extent
from imsetlp.interop.partial import drawn_dag

Row = list[str]

_END_COLUMNS = (("from", "to"), ("source", "target"))
_ENTRIES = {"0": False, "1": True, "false": False, "true": True}
# An edge of a bootstrap counts if most resamples have it, in the direction that most of those give.
_MAJORITY = 0.5


class EdgeList(DAG):
    """A DAG from a source that names only the variables that have an edge."""

    __slots__ = ()


def with_isolated(dag: DAG, names: Iterable[str]) -> DAG:
    """The DAG, with those of `names` that its source had no way to list."""
    return DAG({**dict.fromkeys(names, ()), **dag.parents}) if isinstance(dag, EdgeList) else dag


def from_pairs(pairs: Iterable[object]) -> DAG:
    """The DAG of (tail, head) pairs."""
    rows = [["from", "to"]]
    for pair in pairs:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"a list of edges holds (tail, head) pairs, not {pair!r:.60}")
        rows.append([label_of(end) for end in pair])
    return from_rows(rows)


def from_rows(rows: list[Row]) -> DAG:
    """The DAG of an edge list or a matrix. A title may stand above the header."""
    for place, row in enumerate(rows):
        columns, body = [cell.lower() for cell in row], rows[place + 1 :]
        for tail, head in _END_COLUMNS:
            if tail in columns and head in columns:
                columns[columns.index(tail)], columns[columns.index(head)] = "from", "to"
                return _from_edges(_aligned(columns, body), body)
    header, *body = [*dropwhile(lambda row: extent(row) < extent(rows[-1]) - 1, rows)] or [[]]
    return _from_matrix(_aligned(header, body), body)


def _aligned(header: Row, body: list[Row]) -> Row:
    """R's write.table gives the names of its rows no cell in the header."""
    return ["", *header] if body and all(extent(row) > len(header) for row in body) else header


def _from_edges(columns: Row, body: list[Row]) -> DAG:
    if any(extent(row) > len(columns) for row in body):
        raise InputError("a row of the edge list has more cells than its header")
    rows = [dict(zip(columns, row + [""] * len(columns), strict=False)) for row in body]
    if not all(row["from"] for row in rows):
        raise InputError('each row of an edge list needs a name under "from"')
    names = [name for row in rows for name in (row["from"], row["to"]) if name]
    edges = [row for row in rows if row["to"]]
    if "strength" in columns:
        edges = _supported(edges, has_directions="direction" in columns)
    dag = drawn_dag(names, {(row["from"], row["to"]): row.get("kind") == "open" for row in edges})
    # Our own lists have a row for each isolated variable.
    return dag if "kind" in columns and names else EdgeList(dag.parents)


def _supported(rows: list[dict[str, str]], has_directions: bool) -> list[dict[str, str]]:
    """bnlearn's boot.strength lists every ordered pair, and its arc.strength a network's arcs."""
    if has_directions:
        return [
            row
            for row in rows
            if _share(row["strength"]) > _MAJORITY and _share(row["direction"]) >= _MAJORITY
        ]
    pairs = {(row["from"], row["to"]) for row in rows}
    if any((head, tail) in pairs for tail, head in pairs):
        raise InputError(
            'it gives strengths for pairs both ways, and no "direction"; keep only the rows '
            'of the edges, without the column "strength"'
        )
    return rows


def _share(cell: str) -> float:
    share = number_of(cell.replace(",", "."))
    if share is None or not 0 <= share <= 1:
        raise InputError(f"a strength or a direction must be from 0 to 1, not {cell[:60]!r}")
    return share


def _from_matrix(header: Row, body: list[Row]) -> DAG:
    """A 1 is an arrow from the variable of its row to that of its column."""
    width = extent(header)
    names = tails = header[width - len(body) : width]
    if not body or width - len(body) not in (0, 1) or any(extent(row) != width for row in body):
        raise InputError(
            'a table of a graph needs the columns "from" and "to", or else must be a square '
            "adjacency matrix under a row of names"
        )
    if len(set(names)) < len(names) or not all(names):
        raise InputError("each column of an adjacency matrix needs a name of its own")
    if len(names) < width:
        labels = [row[0] for row in body]
        if set(labels) == set(names):
            tails = labels
        elif not all(label.isdecimal() for label in labels):  # Mere row numbers name nothing.
            raise InputError("the rows and the columns of the adjacency matrix have other names")
    arrows = [
        (tail, head)
        for tail, row in zip(tails, body, strict=True)
        for head, cell in zip(names, row[width - len(names) : width], strict=True)
        if _is_arrow(cell)
    ]
    return drawn_dag(names, dict.fromkeys(arrows, False))


def _is_arrow(cell: str) -> bool:
    number = number_of(cell)  # As NumPy's 1.000e+00.
    if (entry := _ENTRIES.get(cell.lower() if number is None else label_of(number))) is None:
        raise InputError(f"an adjacency matrix holds only 0 and 1, not {cell[:60]!r}")
    return entry
