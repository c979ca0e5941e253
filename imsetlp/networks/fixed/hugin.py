"""Hugin's NET language, for networks of discrete chance nodes."""

import re

from imsetlp.errors import InputError
from imsetlp.networks.fixed.declarations import (
    Declarations,
    blocks,
    family_in,
    family_pattern,
    positions,
    rows_of,
)
from imsetlp.networks.fixed.discrete import DiscreteNetwork
from imsetlp.networks.fixed.spelling import Rule

# The language allows any string as a state, but pgmpy splits them at spaces, commas and round
# brackets, and looks for keywords within words. pyAgrum reads only ASCII, and bnlearn cuts at "%".
_KEYWORD = (
    r"^(?:net|potential|data|experience|discrete|continuous|decision|utility|function|class)$"
)
_IN_A_STATE = r"[A-Za-z0-9_.<>=+/\[\]-]"
NAMES = Rule(r"[A-Za-z_][A-Za-z0-9_]*", r"[A-Za-z0-9_]", f"{_KEYWORD}|node$")
STATES = Rule(f"{_IN_A_STATE}+", _IN_A_STATE, r"/(?=/)|data(?==)")

_HEAD = re.compile(r"net|(?:discrete\s+)?node\s+(.+)|potential\s*\((.*)\)", re.DOTALL)
_STATE = re.compile(r'"([^"]*)"|([^\s()",]+)')


def is_net(text: str) -> bool:
    return re.search(r"(?m)(?:^|\})[ \t]*(?:net\s*\{|potential\s*\()", text) is not None


def format_net(network: DiscreteNetwork) -> str:
    lines = ["net", "{", "}"]
    place = positions(network)
    bottom = max(y for _, y in place.values())  # Hugin's y rises.
    for name, states in network.states.items():
        listed, (x, y) = " ".join(f'"{state}"' for state in states), place[name]
        attributes = [f"  position = ({x} {bottom - y});", f"  states = ( {listed} );"]
        lines += [f"node {name}", "{", *attributes, "}"]
    for name, parents in network.parents.items():
        given = f" | {' '.join(parents)}" if parents else ""
        lines += [f"potential ( {name}{given} )", "{", f"  data = {_nested(network, name)};", "}"]
    return "\n".join(lines)


def _nested(network: DiscreteNetwork, name: str) -> str:
    """The table, with a level of brackets for each axis."""
    groups = [f"({row})" for row in rows_of(network, name)]
    for size in reversed(network.tables[name].shape[:-1]):
        starts = range(0, len(groups), size)
        groups = ["(" + "\n    ".join(groups[start : start + size]) + ")" for start in starts]
    return groups[0]


def parse_net(text: str) -> DiscreteNetwork:
    declared, families = Declarations(), []
    for head, statements in blocks(text, comment="%.*"):
        if not (found := _HEAD.fullmatch(head)):
            raise InputError(f"it has {head[:60]!r}, and only discrete chance nodes can be read")
        pairs = (statement.partition("=") for statement in statements)
        attributes = {key.strip(): value for key, _, value in pairs}
        if found[1]:
            states = _STATE.findall(attributes.get("states", ""))
            declared.add_variable(found[1], [quoted or bare for quoted, bare in states])
        elif found[2]:
            families.append((found[2], attributes.get("data", "")))
    pattern = family_pattern(declared.states)
    for family, data in families:
        declared.add_table(*family_in(family, pattern), re.findall(r"[^\s()]+", data))
    return declared.network()
