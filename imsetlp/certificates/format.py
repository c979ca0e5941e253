"""What a certificate holds. In the proof, a variable is its place in the order of the names."""

from typing import Any, NotRequired, TypedDict

import msgspec

from imsetlp.errors import InputError
from imsetlp.formats import CERTIFICATE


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
    status: str  # see `status_of`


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
    """Version 2 of the format added the optional keys."""

    max_parents: NotRequired[int]  # It covers the networks within this lower limit only.
    pricing: NotRequired[Step]  # Under these multipliers, the other families are hopeless.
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


def status_of(score: float, bound: float, proof: Proof) -> str:
    if bound - score > tolerance(score):
        return "bounded"
    return "unproven" if "max_parents" in proof else "optimal"


def certificate_of(record: Any) -> Certificate:
    """The JSON of a file, if it has the form above. Whether it is true is another matter."""
    CERTIFICATE.check(record)
    certificate = msgspec.convert(record, Certificate)
    # A key that the conversion dropped could seem to be part of the claim, yet go unchecked.
    if certificate != record:
        raise InputError("it is damaged: it has an unknown key")
    return certificate
