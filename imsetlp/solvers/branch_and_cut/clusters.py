"""Violated cluster rows: sets whose members have under one unit of "no parent in the set"."""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Bytes, Floats, Ints, Words, int64
from imsetlp.runtime.jit import kernel, step
from imsetlp.scores.families import Families
from imsetlp.solvers.branch_and_cut.cuts import Cuts, blank_cuts, label_of_parents
from imsetlp.solvers.branch_and_cut.point import Point, rounded_order

# As bits, so that the union over a family's parents is the side of the one furthest in.
_OUT, _OPEN, _IN = 0, 1, 3
_VIOLATED = 0.999  # a left side below this is worth a row
# The search from one seed ends after so many steps beyond a first dive, or so many clusters.
_STEPS_A_SEED = 100
_CLUSTERS_A_SEED = 2
# How many clusters of two the linear programme starts with.
_PAIRS_A_VARIABLE, _MOST_PAIRS = 5, 2000


class _Search(NamedTuple):
    side: Bytes  # of each variable, and then _OUT for the padding
    trail: Ints  # the variables decided so far
    pull: Floats


def likely_pairs(families: Families) -> Cuts:
    """Clusters of two variables that each gain much from a family with the other. A head start."""
    n = families.n
    gain = families.score - families.score[families.worst][families.child]
    best = np.zeros((n, n + 1))
    for parent in families.parents.T:
        np.maximum.at(best.ravel(), families.child * np.intp(n + 1) + parent, gain)
    mutual = np.triu(np.minimum(best[:, :n], best[:, :n].T)).ravel()
    pairs = np.flatnonzero(mutual)
    pairs = pairs[
        np.argsort(-mutual[pairs], kind="stable")[: min(_PAIRS_A_VARIABLE * n, _MOST_PAIRS)]
    ]
    cuts = blank_clusters(len(pairs), n)
    cuts.label[np.arange(len(pairs)), np.divmod(pairs, n)] = 1
    return cuts


def blank_clusters(count: int, n: int) -> Cuts:
    cuts = blank_cuts(count, n)
    cuts.rank[:, 1], cuts.classes[:] = 1.0, 1
    return cuts


def violated_clusters(point: Point, random: Words) -> Cuts:
    """Search depth first, putting variables in or out. A cycle at an integer point is always found.

    Variables that rounding can place with their whole weight are in no violated cluster. At an
    integer point each of the others has a parent among them, so the first dive succeeds.
    """
    n = point.families.n
    order, weight = rounded_order(point, random)
    suspects = order[np.logical_or.accumulate(weight < _VIOLATED)]
    cuts = blank_clusters(_CLUSTERS_A_SEED * len(suspects), n)
    search = _Search(np.zeros(n + 1, np.uint8), np.empty(n, np.int64), np.zeros(n + 1))
    search.side[suspects] = _OPEN
    return cuts.take(slice(_search_each_seed(point, suspects, search, cuts.label)))


@kernel
def _search_each_seed(point: Point, seeds: Ints, search: _Search, clusters: Bytes) -> int:
    """Write the violated clusters that hold each seed, and return how many there are.

    A step puts in the open variable that is most used as a parent, unless the row is violated
    already or never can be. Then the last variable that was put in is put out. A seed that is done
    stays out, so no cluster is found twice.
    """
    side, trail, found = search.side, search.trail, 0
    for seed in seeds:
        side[seed], trail[0], depth, enough = _IN, seed, 1, found + _CLUSTERS_A_SEED
        for _ in range(_STEPS_A_SEED + len(seeds)):
            value, floor, next_in = _assess(point, search, depth)
            if value < _VIOLATED:
                for k in range(depth):
                    clusters[found, trail[k]] = side[trail[k]] == _IN
                found += 1
            elif floor < _VIOLATED:
                side[next_in], trail[depth] = _IN, next_in
                depth += 1
                continue
            while depth > 1 and side[trail[depth - 1]] == _OUT:
                depth -= 1
                side[trail[depth]] = _OPEN
            if depth == 1 or found == enough:
                break
            side[trail[depth - 1]] = _OUT
        for k in range(1, depth):
            side[trail[k]] = _OPEN
        side[seed] = _OUT
    return found


@step
def _assess(point: Point, search: _Search, depth: int) -> tuple[float, float, int]:
    """The row's value now, the least that adding variables can leave, and the best one to add."""
    families, side, pull = point.families, search.side, search.pull
    value, floor, strongest = 0.0, 0.0, len(side) - 1
    for variable in range(len(pull)):
        pull[variable] = 0.0
    for k in range(depth):
        member = search.trail[k]
        if side[member] != _IN:
            continue
        for family in range(families.start[member], families.start[member + 1]):
            reach = label_of_parents(families, family, side)
            value += point.x[family] * (reach != _IN)
            floor += point.x[family] * (reach == _OUT)
            if reach == _OPEN:
                for place in range(families.parents.shape[1]):
                    parent = int64(families.parents[family, place])
                    pull[parent] += point.x[family] * side[parent]
                    strongest = parent if pull[parent] > pull[strongest] else strongest
    return value, floor, strongest
