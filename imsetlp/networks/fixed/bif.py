"""The Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and pyAgrum write it."""

import re
from itertools import product

import numpy as np

from imsetlp.errors import InputError
from imsetlp.names import places
from imsetlp.networks.fixed.declarations import (
    STRING,
    Declarations,
    blocks,
    family_in,
    family_pattern,
    one_of,
    rows_of,
)
from imsetlp.networks.fixed.discrete import DiscreteNetwork
from imsetlp.networks.fixed.spelling import Rule
from imsetlp.runtime.arrays import Floats

# pyAgrum reserves its keywords, and takes "1e" for the start of a number. pgmpy takes "table1" for
# a keyword and a number, and ignores the case of names. bnlearn ends a name at "." or "-".
_START = r"(?:[A-Za-z_]|[0-9]+[A-DF-Za-df-z_])"
_IN_A_NAME, _IN_A_STATE = r"[A-Za-z0-9_]", r"[A-Za-z0-9_.-]"
_KEYWORD = r"^(?:network|variable|probability|property|type|discrete|table|default)$"
_BEFORE_A_NUMBER = r"(?:table|default)(?=[0-9eE])"
NAMES = Rule(
    f"{_START}{_IN_A_NAME}*", _IN_A_NAME, f"{_KEYWORD}|{_BEFORE_A_NUMBER}", ignores_case=True
)
STATES = Rule(f"{_START}{_IN_A_STATE}*|[+-]?[0-9]+", _IN_A_STATE, _KEYWORD)

# Within a word, as in "a//b", these marks are part of an unquoted label.
_COMMENT = r"(?<![^\s;{}])(?://.*|/\*[\s\S]*?\*/)"
_HEAD = re.compile(r"network\b.*|variable\s+(.+)|probability\s*\((.*)\)", re.DOTALL)
_TYPE = re.compile(r"type\s+discrete\s*\[\s*(\d{1,9})\s*\]\s*=?\s*\{(.*)\}", re.DOTALL)
# Unquoted states may hold commas, as in "(0,5], (5,9]" and "(0, 5], (5, 9]". The declared number
# of states tells which of these separates them.
_SEPARATORS = (r",\s", r",", r"(?<=[\])]),", r"\s")


def format_bif(network: DiscreteNetwork) -> str:
    lines = ["network unknown {", "}"]
    for name, states in network.states.items():
        declaration = f"  type discrete [ {len(states)} ] {{ {', '.join(states)} }};"
        lines += [f"variable {name} {{", declaration, "}"]
    for name, parents in network.parents.items():
        given = f" | {', '.join(parents)}" if parents else ""
        lines.append(f"probability ( {name}{given} ) {{")
        configurations = product(*(network.states[parent] for parent in parents))
        for configuration, row in zip(configurations, rows_of(network, name, ", "), strict=True):
            start = f"({', '.join(configuration)})" if parents else "table"
            lines.append(f"  {start} {row};")
        lines.append("}")
    return "\n".join(lines)


def parse_bif(text: str) -> DiscreteNetwork:
    declared, families = Declarations(), []
    for head, statements in blocks(text, _COMMENT):
        if not (found := _HEAD.fullmatch(head)):
            raise InputError(f"{head[:60]!r} is not BIF")
        body = [statement for statement in statements if not statement.startswith("property")]
        if found[1]:
            name = _unquoted(found[1])
            declared.add_variable(name, _states_of(name, body))
        elif found[2]:
            families.append((found[2], body))
    pattern = family_pattern(declared.states)
    for family, body in families:
        name, parents = family_in(family, pattern)
        declared.add_table(name, parents, _table_of(name, parents, body, declared))
    return declared.network()


def _states_of(name: str, body: list[str]) -> list[str]:
    if len(body) == 1 and (found := _TYPE.fullmatch(body[0])):
        for separator in _SEPARATORS:
            pieces = re.findall(
                rf"((?:{STRING}|(?!{separator}).)*)(?:{separator}|$)", found[2], re.S
            )
            states = [_unquoted(piece) for piece in pieces if piece.strip()]
            if len(states) == int(found[1]):
                return states
    raise InputError(f"the variable {name!r} needs 'type discrete [ K ] {{ K states }};'")


def _table_of(name: str, parents: list[str], body: list[str], declared: Declarations) -> Floats:
    shape = declared.shape(name, parents)
    codes = [places(declared.states[parent]) for parent in parents]
    row = re.compile(r"\(\s*" + r"[\s,]+".join(map(one_of, codes)) + r"\s*\)([^)]*)")
    table, default = np.full(shape, np.nan), np.full(shape[-1], np.nan)
    for statement in body:
        try:
            if found := row.fullmatch(statement):
                *labels, numbers = found.groups()
                place = tuple(code[label] for code, label in zip(codes, labels, strict=True))
                table[place] = _numbers(numbers, shape[-1:])
            elif statement.startswith("default"):
                default = _numbers(statement.removeprefix("default"), shape[-1:])
            else:  # In a whole table, the child's state changes slowest.
                cells = _numbers(statement.removeprefix("table"), [shape[-1], *shape[:-1]])
                table[...] = np.moveaxis(cells, 0, -1)
        except ValueError:
            raise InputError(
                f"in the table of {name!r}, {statement[:60]!r} does not fit the states"
            ) from None
    table = np.where(np.isnan(table), default, table)
    if np.isnan(table).any():
        raise InputError(f"the table of {name!r} lacks a row")
    return table


def _unquoted(text: str) -> str:
    label = text.strip()
    return label[1:-1] if re.fullmatch(STRING, label) else label


def _numbers(text: str, shape: list[int]) -> Floats:
    return np.array(text.replace(",", " ").split(), dtype=np.float64).reshape(shape)
