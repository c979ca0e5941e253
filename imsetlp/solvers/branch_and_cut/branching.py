"""Branching on the characteristic imset, which splits equivalence classes and not their members."""

import itertools
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags
from imsetlp.solvers.branch_and_cut.cuts import Cuts, blank_cuts
from imsetlp.solvers.branch_and_cut.point import Point
from imsetlp.solvers.branch_and_cut.prices import Prices
from imsetlp.solvers.branch_and_cut.proof import Chosen, Connected

# A c(S) nearer than this to a whole number is no use to branch on.
_FRACTIONAL = 1e-3
# Among the sets on which no cut rests, this lets the most fractional one win.
_LEAST_STAKE = 1e-6


class Branch(NamedTuple):
    keep: Flags  # the families that stay allowed
    rows: Cuts  # the rows that it adds


def branches(prices: Prices, point: Point, rows: Cuts) -> tuple[Connected | Chosen, Branch, Branch]:
    """A disjunction, and its branches for yes and no. Some variable must have two families.

    `rows` are those of earlier branches. A rough point may break one, but that set is decided.
    """
    families = prices.families
    no_rows = blank_cuts(0, families.n)
    decided = {tuple(np.flatnonzero(label).tolist()) for label in rows.label}
    members = _most_contested_set(prices, point, decided)
    if members:
        row = _characteristic_row(members, families.n)
        outside = row.coefficients(families)[0] == 0
        if not outside.all():
            return Connected(members), Branch(np.ones_like(outside), row), Branch(outside, no_rows)
    # The last resort: a variable takes its best family, or any other.
    child = int(np.argmax(np.diff(families.start)))
    best = np.arange(families.size) == families.start[child]
    disjunction = Chosen(int(prices.origin[families.start[child]]))
    return disjunction, Branch(best | (families.child != child), no_rows), Branch(~best, no_rows)


def _most_contested_set(
    prices: Prices, point: Point, decided: set[tuple[int, ...]]
) -> tuple[int, ...]:
    """A pair or a triple S with c(S) = Σ_{i∈S} Σ_{P⊇S∖i} x[i,P] far from whole, if there is one.

    The multipliers of the cuts that label all of S show how much of the bound rests on it.
    """
    families = point.families
    c: dict[tuple[int, ...], float] = defaultdict(float)
    for family, (child, x) in enumerate(
        zip(families.child.tolist(), point.x.tolist(), strict=True)
    ):
        for size in (1, 2):
            for parents in itertools.combinations(families.parents_of(family), size):
                c[tuple(sorted((child, *parents)))] += x
    labelled = prices.cuts.label.T != 0

    def promise(members: tuple[int, ...]) -> float:
        stake = prices.y[labelled[list(members)].all(axis=0)].sum() + _LEAST_STAKE
        return float(c[members] * (1 - c[members]) * stake / len(members))

    fractional = (members for members in c if _FRACTIONAL < c[members] < 1 - _FRACTIONAL)
    return max(
        (members for members in fractional if members not in decided), key=promise, default=()
    )


def _characteristic_row(members: tuple[int, ...], n: int) -> Cuts:
    """c(S) ≥ 1, in the shape of a cut: a class for each member, and rank only for all of them."""
    row = blank_cuts(1, n)
    row.label[0, members] = 1 << np.arange(len(members))
    row.rank[0, (1 << len(members)) - 1] = 1
    return row
