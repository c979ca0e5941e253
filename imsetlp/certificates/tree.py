"""Checking, in whole numbers, that no network on a component's candidates beats its bound.

For multipliers y ≥ 0 on rows a·x ≥ 1, a network scores at most Σ_i value(i, pa(i)) − Σ y, where a
family's value is its score plus Σ y a. So a family is dropped if that sum cannot pass the bound
with it. A node is closed once some variable has no family left.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from imsetlp.certificates.cuts import MOST_CLASSES, Rows, are_variables, connected_rows
from imsetlp.certificates.format import Component, Node, Step, require
from imsetlp.runtime.arrays import Flags, Floats, Ints

_NO_MULTIPLIERS = Step(cuts=[], connected=[], multipliers=[])
_LARGEST_MULTIPLIER = 1e200


class Candidates(NamedTuple):
    """One variable's families."""

    parents: Ints  # [family, place], padded with n
    score: Floats

    def where(self, keep: Flags) -> "Candidates":
        return Candidates(self.parents[keep], self.score[keep])

    def holding(self, members: list[int]) -> Flags:
        return np.asarray(np.isin(self.parents, members).sum(axis=1) == len(members))


class ProofNode(NamedTuple):
    """The networks on the `live` families that have c(S) = 1 for each set in `connected`."""

    live: dict[int, Candidates]
    connected: list[list[int]]

    @property
    def closed(self) -> bool:
        return not all(len(own.score) for own in self.live.values())


def check_tree(component: Component, live: dict[int, Candidates], cuts: Rows, name: str) -> None:
    n, waiting = cuts.label.shape[1] - 1, [_root(live, cuts, component["bound"])]
    for number, record in enumerate(component["tree"]):
        where = f"node {number} of {name}"
        require(waiting, f"{where} belongs to no branch")
        node = waiting.pop()
        for step in [_NO_MULTIPLIERS, *record["steps"], _NO_MULTIPLIERS]:
            rows, y = _rows_of(step, node, cuts, where)
            if not node.closed:
                node = _without_hopeless(node, rows, y, component["bound"])
        if "connected" in record or "family" in record:
            waiting += reversed(_yes_and_no(node, record, n, where))
        else:
            require(node.closed, f"the multipliers at {where}, a leaf, do not prove its bound")
    require(not waiting, f"the tree of {name} lacks a leaf, so it does not cover all cases")


def _root(live: dict[int, Candidates], cuts: Rows, bound: float) -> ProofNode:
    """Dropping a family with a huge penalty makes the unit finer, which may drop the next."""
    node, before = ProofNode(live, []), None
    while not node.closed and before != (count := sum(len(c.score) for c in node.live.values())):
        before = count
        node = _without_hopeless(node, *_rows_of(_NO_MULTIPLIERS, node, cuts, "the root"), bound)
    return node


def _rows_of(step: Step, node: ProofNode, cuts: Rows, where: str) -> tuple[Rows, Floats]:
    numbers, sets, y = step["cuts"], step["connected"], np.array(step["multipliers"], np.float64)
    require(len(y) == len(numbers) + len(sets), f"{where} has not one multiplier for each row")
    require(
        ((y >= 0) & (y < _LARGEST_MULTIPLIER)).all(),
        f"a multiplier at {where} is negative, too large or not a number",
    )
    require(all(0 <= cut < len(cuts.label) for cut in numbers), f"{where} uses an unknown cut")
    require(all(own in node.connected for own in sets), f"{where} uses a row that no branch gave")
    assumed = connected_rows(sets, cuts.label.shape[1] - 1)
    label = np.concatenate([cuts.label[numbers], assumed.label])
    require(
        label[:, list(node.live)].sum() == label.sum(), f"{where} uses a cut of another component"
    )
    return Rows(label, np.concatenate([cuts.rank[numbers], assumed.rank])), y


def _without_hopeless(node: ProofNode, rows: Rows, y: Floats, bound: float) -> ProofNode:
    # The unit is 2^−shift, so that each value fits in 64 bits. Scores are rounded up and the bound
    # down. Multipliers may be rounded either way, since any that are not negative will do.
    largest = max(np.abs(own.score).max() for own in node.live.values()) + y.sum()
    shift = 61 - math.frexp(largest)[1]
    weight = np.ldexp(y, shift).astype(np.int64) // rows.denominator
    weighted = Rows(rows.label, rows.rank * weight[:, None])
    values = {
        variable: np.floor(np.ldexp(own.score, shift)).astype(np.int64)
        + 1
        + _left_sides(weighted, variable, own.parents)
        for variable, own in node.live.items()
    }
    highest = sum(int(own.max()) for own in values.values()) - int(weight @ rows.denominator)
    excess = highest - math.floor(Fraction(bound) * Fraction(2) ** shift)
    live = {v: node.live[v].where(own > int(own.max()) - excess) for v, own in values.items()}
    return node._replace(live=live)


def _left_sides(rows: Rows, variable: int, parents: Ints) -> Ints:
    """For each parent set P, the sum over the rows of r(L(P) ∪ L(variable)) − r(L(P))."""
    used = np.flatnonzero(rows.label[:, variable])
    label = rows.label[used].T.copy()
    given = np.bitwise_or.reduce(label[parents], axis=1)
    return np.asarray((rows.rank[used, given | label[variable]] - rows.rank[used, given]).sum(1))


def _yes_and_no(node: ProofNode, record: Node, n: int, where: str) -> tuple[ProofNode, ProofNode]:
    """Two nodes, such that each network of this one lies in either."""
    live = node.live
    require("family" not in record or "connected" not in record, f"{where} asks two questions")
    if "family" in record:
        variable, parents = record["family"]["variable"], record["family"]["parents"]
        require(variable in live and are_variables(parents, n), f"{where} branches on no family")
        own = live[variable]
        it = own.holding(parents) & ((own.parents < n).sum(axis=1) == len(parents))
        yes, no = live | {variable: own.where(it)}, live | {variable: own.where(~it)}
        return node._replace(live=yes), node._replace(live=no)
    members = record["connected"]
    require(
        2 <= len(members) <= MOST_CLASSES
        and are_variables(members, n)
        and live.keys() >= {*members},
        f"{where} branches on no set of the component's variables",
    )
    no = {v: live[v].where(~live[v].holding([m for m in members if m != v])) for v in members}
    return ProofNode(live, [*node.connected, members]), node._replace(live=live | no)
