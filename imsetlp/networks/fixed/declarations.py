"""What the readers and writers of network files share."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from imsetlp.errors import InputError
from imsetlp.networks.fixed.discrete import DiscreteNetwork
from imsetlp.networks.inference.elimination import check_cells
from imsetlp.runtime.arrays import Floats

# A quote that follows a letter or a digit, as in 5", opens no string.
STRING = r'(?<!\w)"[^"]*"'
_PIECE = re.compile(rf'{STRING}|[{{}};]|[^{{}};"]+|"')
_COLUMN_PIXELS, _ROW_PIXELS = 140, 100


class Declarations:
    """The variables and tables of a file, checked as they come."""

    def __init__(self) -> None:
        self.states: dict[str, list[str]] = {}
        self._parents: dict[str, Sequence[str]] = {}
        self._tables: dict[str, Floats] = {}

    def add_variable(self, name: str, states: list[str]) -> None:
        if name in self.states:
            raise InputError(f"the variable {name!r} is declared twice")
        if not states:
            raise InputError(f"the variable {name!r} has no states")
        self.states[name] = states

    def shape(self, name: str, parents: Sequence[str]) -> list[int]:
        """That of the variable's table, with the axes (parents…, variable)."""
        if undeclared := [member for member in (name, *parents) if member not in self.states]:
            raise InputError(f"the variable {undeclared[0]!r} is not declared")
        shape = [len(self.states[member]) for member in (*parents, name)]
        check_cells(f"the table of {name!r}", shape)
        return shape

    def add_table(self, name: str, parents: Sequence[str], cells: Floats | list[str]) -> None:
        """In `cells` the variable's own state changes fastest, and its first parent's slowest."""
        if name in self._tables:
            raise InputError(f"the table of {name!r} is there twice")
        shape = self.shape(name, parents)
        try:
            self._tables[name] = np.array(cells, np.float64).reshape(shape)
        except ValueError:
            raise InputError(f"the table of {name!r} needs {np.prod(shape):,} numbers") from None
        self._parents[name] = parents

    def network(self) -> DiscreteNetwork:
        if not self.states:
            raise InputError("it is not a network: it declares no variable")
        parents = {name: self._parents.get(name, ()) for name in self.states}
        return DiscreteNetwork(parents, self.states, self._tables)


def blocks(text: str, comment: str) -> Iterator[tuple[str, list[str]]]:
    """Each `head { statement; … }` of a text, without what the pattern `comment` matches."""
    text = re.sub(f"({STRING})|{comment}", lambda found: found[1] or " ", text)
    head, pending, depth = "", "", 0
    statements: list[str] = []
    for piece in _PIECE.findall(text):
        depth += (piece == "{") - (piece == "}")
        if (piece, depth) == ("{", 1):
            head, statements, pending = pending.strip(), [], ""
        elif (piece, depth) == ("}", 0):
            yield head, [statement for statement in (*statements, pending.strip()) if statement]
            pending = ""
        elif (piece, depth) == (";", 1):
            statements.append(pending.strip())
            pending = ""
        else:
            pending += piece
    if depth or pending.strip():
        raise InputError("it is not a network in BIF, NET or XML, or it is cut short")


def one_of(labels: Collection[str]) -> str:
    """A pattern with one group, for any of the labels, in quotes or not. The longest wins."""
    return f'"?({"|".join(map(re.escape, sorted(labels, key=len, reverse=True)))})"?'


def family_pattern(names: Collection[str]) -> re.Pattern[str]:
    """A pattern whose matches are the members of a family, written `child | parent, parent`.

    Programs write names with spaces unquoted, so only the declared names tell where one ends.
    """
    return re.compile(rf"{one_of(names)}(?![^\s,|])|([^\s,|]+)")


def family_in(text: str, pattern: re.Pattern[str]) -> tuple[str, list[str]]:
    """The child and its parents."""
    members = [declared or unknown for declared, unknown in pattern.findall(text)] or [""]
    return members[0], members[1:]


def rows_of(network: DiscreteNetwork, name: str, separator: str = " ") -> list[str]:
    """A variable's distribution under each configuration of its parents, with every digit."""
    table = network.tables[name]
    return [separator.join(map(repr, row)) for row in table.reshape(-1, table.shape[-1]).tolist()]


def positions(network: DiscreteNetwork) -> Mapping[str, tuple[int, int]]:
    """Places in pixels, with each variable a row below its parents, for editors that draw them."""
    row: dict[str, int] = {}
    filled = [0] * len(network.names)
    places = {}
    for name in network.dag.topological_order:
        row[name] = max((row[parent] + 1 for parent in network.parents[name]), default=0)
        places[name] = filled[row[name]] * _COLUMN_PIXELS, row[name] * _ROW_PIXELS
        filled[row[name]] += 1
    return places
