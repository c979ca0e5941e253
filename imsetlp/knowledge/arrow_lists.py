"""Whitelists, blacklists and superstructures: tables with one edge a row, as in bnlearn."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from imsetlp.data.labels import label_of, quoted
from imsetlp.errors import InputError, located
from imsetlp.graphs import Arrow
from imsetlp.graphs.edge_tables import extent, rows_by_line
from imsetlp.knowledge.statements import ADJACENCY, ARROW, Knowledge
from imsetlp.names import nearest_name

Role = Literal["require", "forbid", "allow"]
Rows = dict[int, list[str]]  # by line

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("required", "require", "whitelist"), "require"),
    **dict.fromkeys(("forbidden", "forbid", "blacklist"), "forbid"),
    **dict.fromkeys(("allowed", "allow"), "allow"),
}
# The usual header, and those that R and pandas give to two columns with no names.
_HEADERS = [("from", "to"), ("v1", "v2"), ("var1", "var2"), ("x1", "x2"), ("0", "1")]


class _Layout(NamedTuple):
    tail: int = 0
    head: int = 1
    type: int = 2
    width: int = 3


def from_arrow_list(text: str, names: tuple[str, ...], role: Role | None) -> Knowledge:
    variables = dict.fromkeys(names)
    layout, body = _layout(rows_by_line(text), variables)
    arrows: dict[Role, list[Arrow]] = {"require": [], "forbid": [], "allow": []}
    for line, row in body.items():
        with located(f"line {line}"):
            cells = row + [""] * (layout.width + 1)
            ends = cells[layout.tail], cells[layout.head]
            if extent(row) > layout.width or not all(ends):
                raise InputError(
                    "expected a row of a from/to table, or Tetrad's /knowledge, "
                    f"not {' | '.join(row)[:60]!r}"
                )
            tails, heads = ([variable(end, variables)] for end in ends)
            own = _role_of(cells[layout.type], role)
            arrows[own] += arrows_between(tails, heads, required=own == "require")
    allowed = arrows["allow"] if arrows["allow"] or role == "allow" else None
    return Knowledge(require=_links(arrows["require"]), forbid=arrows["forbid"], allow=allowed)


def _layout(rows: Rows, names: Collection[str]) -> tuple[_Layout, Rows]:
    """Where the columns are, and the rows below any title and header."""
    if not rows:
        raise InputError("the file is empty")
    for line, row in rows.items():
        header, like_arrow = [cell.lower() for cell in row], sum(c in names for c in row) >= 2
        if ends := next((ends for ends in _HEADERS if set(ends) <= set(header)), None):
            if like_arrow and row[0] and ends != _HEADERS[0]:
                raise InputError(
                    f"line {line} may be a header or an arrow; begin the file with from,to"
                )
            body = {below: cells for below, cells in rows.items() if below > line}
            return _under(header, ends, list(body.values())), body
        if any(cell in names for cell in row):
            break
    return _Layout(), rows


def _under(header: list[str], ends: tuple[str, str], body: list[list[str]]) -> _Layout:
    # R's write.table gives its row numbers no cell in the header.
    numbered = all(row[0].isdecimal() and extent(row) > len(header) for row in body)
    header = [""] * numbered + header
    tail, head = map(header.index, ends)
    typed = [place for place, name in enumerate(header) if name in ("type", "kind")] or [
        place
        for row in body
        for place, cell in enumerate(row)
        if place not in (tail, head) and cell.lower() in _ROLES
    ]
    return _Layout(tail, head, typed[0] if typed else len(header), len(header))


def _role_of(word: str, role: Role | None) -> Role:
    if word and word.lower() not in _ROLES:
        raise InputError(f"the type is {word[:60]!r}, and must be required, forbidden or allowed")
    if (own := _ROLES.get(word.lower(), role)) is None:
        raise InputError(
            "nothing says whether the arrow is required or forbidden; give the file with "
            "--whitelist, --blacklist or --superstructure (role= of read_knowledge), "
            "or add a column 'type'"
        )
    if role not in (None, own):
        raise InputError(f"the type is {word!r}; give such a file with --knowledge (knowledge=)")
    return own


def _links(arrows: list[Arrow]) -> list[tuple[str, str, str]]:
    """A pair that is listed both ways must be adjacent, in either direction."""
    listed = set(arrows)
    return [
        (min(a, b), ADJACENCY, max(a, b)) if (b, a) in listed else (a, ARROW, b) for a, b in arrows
    ]


def variable(word: str, names: Collection[str]) -> str:
    """The variable that a word names. Tetrad and R both write a period for a name's space."""
    if (name := label_of(word)) in names:
        return name
    if len(spaced := [known for known in names if known.replace(" ", ".") == name]) == 1:
        return spaced[0]
    nearest = nearest_name(name, names, likeness=0.4)
    hint = f"did you mean {nearest!r}?" if nearest else f"there are {quoted(names)}"
    raise InputError(f"{name[:60]!r} is not a variable; {hint}")


def arrows_between(tails: list[str], heads: list[str], required: bool) -> list[tuple[str, str]]:
    """From each tail to each head. A loop is left out, unless it is all that is required."""
    arrows = [(tail, head) for tail in tails for head in heads if tail != head]
    if required and not arrows:
        raise InputError(f"it requires an arrow from {tails[0]!r} to itself")
    return arrows
