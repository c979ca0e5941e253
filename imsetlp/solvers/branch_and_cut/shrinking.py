"""Where to look for a rank cut: grow a tightly linked set, and merge it into a few classes."""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Bytes, Floats, Ints, Words
from imsetlp.runtime.bits import lowest_bit, uniform
from imsetlp.runtime.jit import kernel, step
from imsetlp.solvers.branch_and_cut.cuts import label_of_parents
from imsetlp.solvers.branch_and_cut.point import Point

UNDECIDED = 1e-4  # Above this Σ x (1 − x), a variable's choice of family is fractional.

_LARGEST_SET = 32  # room for the largest draw of any level of separation
# A family's weight x pulls its child and its parents towards the set.
_PULL_A_WEIGHT, _LEAST_PULL = 0.85, 1e-9
# A variable with a whole choice can still link two fractional ones, so it has some appeal.
_APPEAL_IF_DECIDED = 0.3
# These make the draws at one point differ from each other.
_GROWTH_NOISE, _MERGING_NOISE = 0.8, 0.15


class Growth(NamedTuple):
    """How undecided each variable is, and work space."""

    undecided: Floats
    pull: Floats  # by variable
    members: Ints
    group: Ints  # by variable: its group, or -1
    alone: Floats  # by group: its members' weight on families with no parent in the group
    link: Floats  # [group, other]: the part of that weight with a parent in the other


def new_growth(point: Point) -> Growth:
    n = point.families.n
    undecided = np.bincount(point.families.child, point.x * (1 - point.x), n).astype(float)
    return Growth(
        undecided,
        np.empty(n + 1),
        np.empty(_LARGEST_SET, np.int64),
        np.empty(n + 1, np.int64),
        np.empty(_LARGEST_SET),
        np.empty((_LARGEST_SET, _LARGEST_SET)),
    )


@kernel
def draw_classes(
    point: Point, growth: Growth, size: int, classes: int, label: Bytes, u: Floats, random: Words
) -> bool:
    """Label up to `size` variables with `classes` classes, and project the point on them.

    Then ⟨u, r⟩ is the left side of the cut with rank function r. False if too few are linked.
    """
    size = _grow(point, growth, size, random)
    if size < classes:
        return False
    for groups in range(size, classes, -1):
        _merge_closest(point, growth, size, groups, random)
    for variable in range(len(label)):
        label[variable] = 1 << growth.group[variable] if growth.group[variable] >= 0 else 0
    for subset in range(len(u)):
        u[subset] = 0.0
    for member in growth.members[:size]:
        for family in range(point.families.start[member], point.families.start[member + 1]):
            given = label_of_parents(point.families, family, label)
            u[given | label[member]] += point.x[family]
            u[given] -= point.x[family]
    return True


@step
def _grow(point: Point, growth: Growth, size: int, random: Words) -> int:
    """From a random undecided variable, add those that the members pull most. Count the members."""
    n = len(growth.undecided)
    for variable in range(n):
        growth.pull[variable] = growth.undecided[variable] > UNDECIDED
        growth.group[variable] = -1
    growth.group[n] = -1
    for count in range(size):
        best, chosen = _LEAST_PULL, -1
        for variable in range(n):
            if growth.pull[variable] > _LEAST_PULL and growth.group[variable] < 0:
                appeal = uniform(random)
                if count:
                    appeal = 1 + _GROWTH_NOISE * appeal
                    appeal *= _APPEAL_IF_DECIDED + growth.undecided[variable]
                if appeal * growth.pull[variable] > best:
                    best, chosen = appeal * growth.pull[variable], variable
        if chosen < 0:
            return count
        if count == 0:
            for variable in range(n):
                growth.pull[variable] = 0.0
        growth.members[count], growth.group[chosen] = chosen, count
        _pull_neighbours(point, growth, chosen)
    return size


@step
def _pull_neighbours(point: Point, growth: Growth, member: int) -> None:
    families = point.families
    for k in range(point.incidence.start[member], point.incidence.start[member + 1]):
        family = point.incidence.family[k]
        child = families.child[family]
        growth.pull[child] += _PULL_A_WEIGHT * point.x[family]
        if child == member:
            for place in range(families.parents.shape[1]):
                growth.pull[families.parents[family, place]] += _PULL_A_WEIGHT * point.x[family]


@step
def _merge_closest(point: Point, growth: Growth, size: int, groups: int, random: Words) -> None:
    """Merge the two groups whose union is nearest to a tight cluster."""
    _measure_links(point, growth, size, groups)
    best, kept, gone = np.inf, 0, 0
    for a in range(groups):
        for b in range(a):
            value = growth.alone[a] + growth.alone[b] - growth.link[a, b] - growth.link[b, a]
            if value < best:
                value += _MERGING_NOISE * uniform(random)
                if value < best:
                    best, kept, gone = value, b, a
    for member in growth.members[:size]:
        if growth.group[member] == gone:
            growth.group[member] = kept
        elif growth.group[member] == groups - 1:
            growth.group[member] = gone


@step
def _measure_links(point: Point, growth: Growth, size: int, groups: int) -> None:
    """Fill `alone` and `link` for the groups as they now are."""
    families = point.families
    for a in range(groups):
        growth.alone[a] = 0.0
        for b in range(groups):
            growth.link[a, b] = 0.0
    for member in growth.members[:size]:
        own = growth.group[member]
        for family in range(families.start[member], families.start[member + 1]):
            reached = 0
            for place in range(families.parents.shape[1]):
                reached |= (1 << (growth.group[families.parents[family, place]] + 1)) >> 1
            if not reached >> own & 1:
                growth.alone[own] += point.x[family]
                while reached:
                    growth.link[own, lowest_bit(np.uint64(reached))] += point.x[family]
                    reached &= reached - 1
