"""What a certificate holds. In the proof, a variable is its place in the order of the names."""

import functools
from typing import Any, NotRequired, TypedDict, cast, get_args, get_origin, get_type_hints

from imsetlp.errors import InputError, check_version

FORMAT, FORMAT_VERSION = "imsetlp-certificate", 1


class Data(TypedDict):
    kind: str  # "table", "data vector" or "list of scores"
    sha256: str
    reading: dict[str, Any]  # the options that turn the cells of a table into its variables
    layout: dict[str, Any]  # the options that found those cells in the original file
    states: dict[str, list[str]]  # of each category, whether a row shows them or not
    weighted: bool


class Question(TypedDict):
    data: Data
    criterion: dict[str, Any]  # empty unless the data are a table
    max_parents: int
    knowledge: dict[str, Any]


class Claim(TypedDict):
    parents: dict[str, list[str]]
    score: float
    bound: float
    status: str  # "optimal" or "bounded"


class Cut(TypedDict):
    """Σ_i r(L(pa(i)) ∪ L(i)) − r(L(pa(i))) ≥ r(all classes)."""

    rank_table: int
    variables: list[int]
    labels: list[int]  # for each of the variables, a set of classes as bits


class Step(TypedDict):
    """Multipliers for some of the cuts, and for some rows c(S) ≥ 1 that branches have assumed."""

    cuts: list[int]
    connected: list[list[int]]
    multipliers: list[float]  # for the cuts, and then for those rows


class Family(TypedDict):
    variable: int
    parents: list[int]


class Node(TypedDict):
    """A leaf, unless it asks whether c(S) = 1 for the set `connected`, or if `family` is used."""

    steps: list[Step]
    connected: NotRequired[list[int]]
    family: NotRequired[Family]


class Component(TypedDict):
    variables: list[int]
    candidates: list[list[list[int]]]  # for each variable, its parent sets that are not dropped
    bound: float
    tree: list[Node]  # each node, then all under its yes, then all under its no


class Proof(TypedDict):
    adjacency_multiplier: float
    rank_tables: list[list[int]]  # by set of classes; the last entry is the denominator
    cuts: list[Cut]
    components: list[Component]


class Certificate(TypedDict):
    format: str
    format_version: int
    question: Question
    claim: Claim
    proof: Proof


class RejectedError(Exception):
    """The certificate is well formed, but does not prove its claim."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise RejectedError(reason)


def tolerance(score: float) -> float:
    """How far above its score the bound of an optimal network may lie.

    The search has its own copy, since the checker takes nothing from it.
    """
    return 1e-6 + 1e-12 * abs(score)


def status_of(score: float, bound: float) -> str:
    return "optimal" if bound - score <= tolerance(score) else "bounded"


def certificate_of(record: Any) -> Certificate:
    """The JSON of a file, if it has the form above. Whether it is true is another matter."""
    if record["format"] != FORMAT:
        raise ValueError
    check_version(record["format_version"], FORMAT_VERSION)
    return cast(Certificate, _conforming(record, Certificate, "certificate"))


_fields = functools.cache(get_type_hints)
_WORDS = {int: "a whole number", float: "a number", str: "text", list: "a list", dict: "an object"}


def _conforming(value: Any, shape: Any, where: str) -> Any:
    """The value, provided that it has the shape of one of the types above."""
    if shape is Any or type(value) is shape:
        return value
    if shape is float and type(value) is int:
        return float(value)
    kind = dict if hasattr(shape, "__required_keys__") else get_origin(shape) or shape
    if type(value) is not kind:
        raise InputError(f"it is malformed: {where} must be {_WORDS[kind]}")
    if inner := get_args(shape):
        if kind is list:
            return [_conforming(item, inner[0], f"{where}[]") for item in value]
        return {key: _conforming(item, inner[1], f"{where}[]") for key, item in value.items()}
    fields = _fields(shape)
    for key in sorted(shape.__required_keys__ - value.keys()):
        raise InputError(f"it is malformed: {where} lacks {key!r}")
    for key in sorted(value.keys() - fields.keys()):
        raise InputError(f"it is malformed: {where} has the unknown key {key!r:.40}")
    return {key: _conforming(item, fields[key], f"{where}.{key}") for key, item in value.items()}
