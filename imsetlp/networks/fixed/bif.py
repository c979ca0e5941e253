"""The Bayesian Interchange Format, read and written."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, product
from pathlib import Path

import numpy as np

from imsetlp.data.files import contents
from imsetlp.data.writing import write_plain
from imsetlp.errors import InputError, located
from imsetlp.names import places
from imsetlp.networks.fixed.discrete import DiscreteNetwork
from imsetlp.networks.fixed.elimination import check_cells
from imsetlp.runtime.arrays import Floats

_TOKEN = re.compile(r'//[^\n]*|/\*.*?\*/|("[^"]*"|[{}();|,]|[^\s{}();|,"]+)', re.DOTALL)
_ARITY = re.compile(r"typediscrete\[(\d+)\]")
# What other programs' readers trip over. pgmpy takes "table1" for a keyword and a number.
_NOT_IN_NAME = re.compile(r"[^\w.-]|(?:(?<=table)|(?<=default))[\deE.-]")
_NOT_IN_STATE = re.compile(r"[^\w .<>=+/%-]|(?<=/)/|^ | $")

Statement = list[str]
States = dict[str, list[str]]


def read_bif(path: str | os.PathLike[str]) -> DiscreteNetwork:
    """Read a discrete network from a BIF file, which may be compressed."""
    with located(path):
        try:
            return _network_of(contents(Path(path)).decode("utf-8-sig"))
        except UnicodeError as error:
            raise InputError(str(error)) from None


def write_bif(
    network: DiscreteNetwork, path: str | os.PathLike[str], *, rename: bool = False
) -> None:
    """Write a BIF file, with every digit of the probabilities.

    A name or a state that BIF cannot hold is refused, unless `rename` allows "_" in place of each
    character at fault.
    """
    names, states = spellings({name: network.states[name] for name in network.names}, rename)
    lines = ["network unknown {", "}"]
    for name, labels in states.items():
        declaration = f"  type discrete [ {len(labels)} ] {{ {', '.join(labels)} }};"
        lines += [f"variable {names[name]} {{", declaration, "}"]
    for name, parents in network.parents.items():
        given = f" | {', '.join(names[parent] for parent in parents)}" if parents else ""
        lines.append(f"probability ( {names[name]}{given} ) {{")
        rows = network.tables[name].reshape(-1, len(states[name])).tolist()
        for labels_of_row, row in zip(
            product(*map(states.__getitem__, parents)), rows, strict=True
        ):
            start = f"({', '.join(labels_of_row)})" if parents else "table"
            lines.append(f"  {start} {', '.join(map(repr, row))};")
        lines.append("}")
    write_plain(Path(path), "\n".join([*lines, ""]).encode())


def spellings(states: Mapping[str, Iterable[str]], rename: bool) -> tuple[dict[str, str], States]:
    """Each variable's name and states as BIF holds them, or a refusal."""
    names = dict(zip(states, _spelt(states, _NOT_IN_NAME, rename), strict=True))
    labels = {name: _spelt(states[name], _NOT_IN_STATE, rename) for name in names}
    if len({name.lower() for name in names.values()}) < len(names):
        raise InputError("names in BIF must differ in more than letter case; save as .json")
    return names, labels


def _spelt(labels: Iterable[str], at_fault: re.Pattern[str], rename: bool) -> list[str]:
    originals: dict[str, str] = {}
    for label in labels:
        spelling = at_fault.sub("_", label) or "_"
        if spelling != label and not rename:
            raise InputError(
                f"BIF cannot hold the name {label!r}; save as .json, which holds any name, or "
                f"allow {spelling!r} with --rename (rename=True)"
            )
        if (other := originals.setdefault(spelling, label)) != label:
            raise InputError(f"{other!r} and {label!r} would both be {spelling!r}; save as .json")
    return [f'"{spelling}"' if " " in spelling else spelling for spelling in originals]


def _network_of(text: str) -> DiscreteNetwork:
    states: States = {}
    families: dict[str, tuple[list[str], list[Statement]]] = {}
    for head, body in _blocks(text):
        match [token.strip('"') for token in head if token not in ("|", ",")]:
            case ["network", *_]:
                pass
            case ["variable", name] if name not in states:
                states[name] = _states_of(name, body)
            case ["probability", "(", name, *given, ")"] if name not in families:
                families[name] = given, body
            case _:
                raise InputError(f"{' '.join(head)[:60]!r} is not BIF, or it is there twice")
    if not states:
        raise InputError("it is not a BIF file: it declares no variable")
    for name, (given, _) in families.items():
        for member in (name, *given):
            if member not in states:
                raise InputError(f"the variable {member!r} is not declared")
    parents = {name: families[name][0] if name in families else [] for name in states}
    tables = {name: _table_of(name, *family, states) for name, family in families.items()}
    return DiscreteNetwork(parents, states, tables)


def _blocks(text: str) -> Iterator[tuple[Statement, list[Statement]]]:
    """Each `head { statement; ... }`, without its properties."""
    head: Statement = []
    body: list[Statement] = []
    statement: Statement = []
    depth = 0
    for token in filter(None, _TOKEN.findall(text)):
        depth += (token == "{") - (token == "}")
        if token == "{" and depth == 1:
            head, body, statement = statement, [], []
        elif token == "}" and depth == 0:
            yield head, [words for words in [*body, statement] if words and words[0] != "property"]
            statement = []
        elif token == ";":
            body.append(statement)
            statement = []
        else:
            statement.append(token)
    if depth or statement:
        raise InputError("it is not a BIF file, or it is cut short")


def _states_of(name: str, body: list[Statement]) -> list[str]:
    if len(body) == 1 and "{" in (words := body[0]):
        start = words.index("{")
        states = _labels(words[start + 1 : -1])
        if (arity := _ARITY.fullmatch("".join(words[:start]))) and arity[1] == str(len(states)):
            return states
    raise InputError(f"the variable {name!r} needs 'type discrete [ K ] {{ K states }};'")


def _table_of(name: str, parents: list[str], body: list[Statement], states: States) -> Floats:
    shape = [len(states[member]) for member in (*parents, name)]
    check_cells(f"the table of {name!r}", shape)
    codes = [places(states[parent]) for parent in parents]
    table, default = np.full(shape, np.nan), np.full(shape[-1], np.nan)
    for words in body:
        try:
            if words[0] == "table":  # Here the child's state changes slowest.
                table[...] = np.moveaxis(_numbers(words[1:], [shape[-1], *shape[:-1]]), 0, -1)
            elif words[0] == "default":
                default = _numbers(words[1:], shape[-1:])
            else:
                end = words.index(")")
                labels = _labels(words[1:end]) if len(parents) > 1 else [_label(words[1:end])]
                place = tuple(code[label] for code, label in zip(codes, labels, strict=True))
                table[place] = _numbers(words[end + 1 :], shape[-1:])
        except (ValueError, KeyError):
            raise InputError(
                f"in the table of {name!r}, {' '.join(words)[:60]!r} does not fit the states"
            ) from None
    table = np.where(np.isnan(table), default, table)
    if np.isnan(table).any():
        raise InputError(f"the table of {name!r} lacks a row")
    return table


def _labels(words: list[str]) -> list[str]:
    """Commas part the labels, which may then hold spaces; where there are none, spaces do."""
    if "," not in words:
        return [_label([word]) for word in words]
    return [_label(group) for comma, group in groupby(words, ",".__eq__) if not comma]


def _label(words: Iterable[str]) -> str:
    return " ".join(words).strip('"')


def _numbers(words: list[str], shape: list[int]) -> Floats:
    return np.array([word for word in words if word != ","], dtype=np.float64).reshape(shape)
