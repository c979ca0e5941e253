"""Finding the inequalities that a fractional point violates."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, get_args

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from scipy.sparse import lil_array

from imsetlp.errors import InputError, check_choice, check_number
from imsetlp.graphs.sets import name_set
from imsetlp.imsets import Imset
from imsetlp.mip import CutClass
from imsetlp.mip.inequalities import (
    CharacteristicBound,
    Inequality,
    SpecificInequality,
    rank_inequalities,
)
from imsetlp.mip.lattice import Lattice, padded, subsets_within, with_subsets
from imsetlp.names import in_order, places
from imsetlp.runtime.arrays import Flags, Floats
from imsetlp.runtime.bits import random_state
from imsetlp.scores.extensions import Members
from imsetlp.scores.families import Families, sorted_families
from imsetlp.solvers.branch_and_cut.clusters import blank_clusters, violated_clusters
from imsetlp.solvers.branch_and_cut.cuts import MOST_CLASSES, Cuts, blank_cuts
from imsetlp.solvers.branch_and_cut.point import Point, point_of
from imsetlp.solvers.branch_and_cut.separation import LEVELS, Separator

# A smaller violation is within the tolerance of the solvers that produce the points.
LEAST_VIOLATION = 1e-5
# A family with less weight than this is not part of a point.
LEAST_WEIGHT = 1e-7
# In a relaxation the main solver's rank cuts come first, and each further round closes less.
_MOST_HEURISTIC_ROUNDS = 10
# The exact search for a cluster costs as much as a thousand random ones on a wide table.
_HEURISTIC_ATTEMPTS = 30


def separate(point: Mapping[Any, Any], cuts: CutClass = "rank") -> list[Inequality]:
    """Inequalities that a point violates and every standard imset meets, the most violated first.

    The point is an `Imset`, or a mapping from sets of variables to numbers, and must meet the
    equalities. If it violates specific inequalities, some of those are returned. Otherwise the
    answer has cluster and rank inequalities, as far as `cuts` allows. A violated inequality is
    always found if there is one, except that past seven variables rank ones are sought by a
    heuristic.

    >>> cycle = {(): -1, "A": 1, "B": 1, "C": 1, ("A", "B", "C"): 1}
    >>> cycle |= {("A", "B"): -1, ("B", "C"): -1, ("A", "C"): -1}
    >>> separate(cycle, cuts="cluster")
    [cluster {A, B, C}: c{A, B} + c{A, C} + c{B, C} − c{A, B, C} <= 2]
    """
    check_choice("cuts", cuts, get_args(CutClass))
    names, u = _checked_point(point)
    w, place = Counter[Members](), places(names)
    for members, value in [*u.items(), (frozenset(names), -1), (frozenset(), 1)]:
        w[tuple(sorted(map(place.__getitem__, members)))] += value  # type: ignore[assignment]
    support = [members for members, value in w.items() if value]
    families = _families_within(len(names), with_subsets(support))
    lattice = Lattice(families)
    x, surpluses, _ = lattice.flow(np.array([w[members] for members in lattice.sets], float))
    classes = {lattice.minimal_sets(nodes) for nodes in surpluses}
    specific = [SpecificInequality(_named(sets, names)) for sets in sorted(classes)]
    found = _violated(specific, u)
    if found or cuts == "none":
        return found
    weighted = support_of(families, x)
    others = cluster_cuts(weighted)
    if cuts == "rank" and not others.size:
        others = RankSearch(np.zeros(1, np.bool_)).cuts(weighted, blank_cuts(0, len(names)))
    return _violated(rank_inequalities(names, others), u)


def support_of(families: Families, x: Floats) -> Point:
    support = np.flatnonzero(x > LEAST_WEIGHT)
    return point_of(families.take(support), x[support])


def cluster_cuts(point: Point) -> Cuts:
    """Violated cluster rows. There are none only if the point meets all of them."""
    random = random_state()
    for _ in range(_HEURISTIC_ATTEMPTS):
        if (found := violated_clusters(point, random)).size:
            return found
    return _most_violated_cluster(point)


def violated_bounds(names: tuple[str, ...], point: Point) -> list[CharacteristicBound]:
    """The rows c(S) ≤ 1 that the point violates."""
    c: dict[Members, float] = {}
    for family, child in enumerate(point.families.child.tolist()):
        for others in subsets_within(tuple(point.families.parents_of(family))):
            members = tuple(sorted((child, *others)))
            c[members] = c.get(members, 0.0) + point.x[family]
    return [CharacteristicBound(names, s) for s, value in c.items() if value > 1 + LEAST_VIOLATION]


class RankSearch:
    """Exact where each variable can be a class of its own, and otherwise the solver's heuristic."""

    def __init__(self, stop: Flags) -> None:
        self._separator, self._rounds = Separator(random_state(), stop), 0

    def cuts(self, point: Point, binding: Cuts) -> Cuts:
        if point.families.n <= MOST_CLASSES:
            return _most_violated_rank_cut(point)
        none = blank_cuts(0, point.families.n)
        self._rounds += 1
        if self._rounds > _MOST_HEURISTIC_ROUNDS:
            return none
        attempts = (self._separator.separate(point, binding, none, level) for level in LEVELS)
        return next((found for found in attempts if found.size), none)


def _most_violated_rank_cut(point: Point) -> Cuts:
    """A linear programme finds the polymatroid r, with r(N) = 1, whose increments add up least."""
    families, n = point.families, point.families.n
    parents = families.parent_masks().astype(np.int64)
    heads, everyone = parents | 1 << families.child.astype(np.int64), (1 << n) - 1
    cost = np.bincount(heads, point.x, 1 << n) - np.bincount(parents, point.x, 1 << n)
    at = np.eye(1 << n)
    # With r(N ∖ i) = r(N), submodularity makes r monotone, and no violated row is lost.
    ones = [everyone, *(everyone ^ 1 << v for v in range(n))]
    bounds = [(1, 1) if mask in ones else (0, int(mask > 0)) for mask in range(1 << n)]
    submodular = [
        at[rest | a | b] + at[rest] - at[rest | a] - at[rest | b]
        for a, b in itertools.combinations([1 << v for v in range(n)], 2)
        for rest in range(1 << n)
        if not rest & (a | b)
    ]
    best = linprog(cost, submodular, np.zeros(len(submodular)), bounds=bounds) if n > 1 else None
    if best is None or best.fun > 1 - LEAST_VIOLATION:
        return blank_cuts(0, n)
    used = [v for v in range(n) if best.x[1 << v] > LEAST_WEIGHT]
    cut, classes = blank_cuts(1, n), np.arange(len(used))
    cut.classes[0], cut.label[0, used] = len(used), 1 << classes
    masks = (np.arange(1 << len(used))[:, None] >> classes & 1) @ (1 << np.array(used))
    cut.rank[0, : len(masks)] = best.x[masks]
    return cut


def _most_violated_cluster(point: Point) -> Cuts:
    """An integer programme chooses the cluster C, and counts each family with a parent in it.

    The row of C says that its members have at most |C| − 1 of weight on such families.
    """
    families, n = point.families, point.families.n
    rows = lil_array((2 * families.size + 1, n + families.size))
    for family, child in enumerate(families.child.tolist()):
        # A family counts only if its child is in C, and only if one of its parents is.
        rows[2 * family, [child, n + family]] = -1, 1
        rows[2 * family + 1, families.parents_of(family)] = -1
        rows[2 * family + 1, n + family] = 1
    rows[-1, :n] = -1
    limits = np.append(np.zeros(2 * families.size), -2)
    best = milp(
        np.append(np.ones(n), -point.x),
        constraints=LinearConstraint(rows.tocsr(), ub=limits),
        integrality=np.arange(n + families.size) < n,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 0},
    )
    if n < 2 or best.fun > 1 - LEAST_VIOLATION:
        return blank_cuts(0, n)
    cluster = blank_clusters(1, n)
    cluster.label[0, :n] = np.rint(best.x[:n])
    return cluster


def _checked_point(point: object) -> tuple[tuple[str, ...], dict[frozenset[str], float]]:
    if not isinstance(point, Mapping):
        raise InputError(f"a point is an imset or a mapping, not {type(point).__name__}")
    u: dict[frozenset[str], float] = {}
    for key, value in point.items():
        u[name_set(key)] = u.get(name_set(key), 0.0) + check_number("a point's value", value)
    names = point.names if isinstance(point, Imset) else in_order(frozenset().union(*u))
    if not names:
        raise InputError("the point has no variables")
    for core in [(), *zip(names)]:
        total = sum(value for members, value in u.items() if members.issuperset(core))
        if abs(total) > LEAST_VIOLATION:
            sets = f"the sets with {core[0]!r}" if core else "all sets"
            raise InputError(
                f"the point breaks an equality: its values on {sets} add up to {total:g}, not 0"
            )
    return names, u


def _families_within(n: int, sets: list[Members]) -> Families:
    children = [child for members in sets for child in members]
    parents = [tuple(v for v in members if v != child) for members in sets for child in members]
    return sorted_families(n, np.array(children), padded(parents, n), np.zeros(len(children)))[0]


def _named(sets: Iterable[Members], names: tuple[str, ...]) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(names[v] for v in members) for members in sets)


def _violated(rows: Iterable[Inequality], u: dict[frozenset[str], float]) -> list[Inequality]:
    slacks = {row: row.slack(u) for row in rows}
    return sorted((row for row in slacks if slacks[row] < -LEAST_VIOLATION), key=slacks.__getitem__)
