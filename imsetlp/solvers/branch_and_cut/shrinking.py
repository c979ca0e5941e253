"""Where to look for a rank cut: in a tightly linked set merged into a few classes, or in finer
classes than those of a binding cut.
"""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Bytes, Floats, Ints, Words
from imsetlp.runtime.bits import below, lowest_bit, uniform
from imsetlp.runtime.jit import rare_step, step
from imsetlp.solvers.branch_and_cut.cuts import label_of_parents
from imsetlp.solvers.branch_and_cut.point import Point, neighbour_of

UNDECIDED = 1e-4  # Above this Σ x (1 − x), a variable's choice of family is fractional.

_LARGEST_SET = 32  # room for the largest draw of any level of separation
# A family's weight x pulls its child and its parents towards the set.
_PULL_A_WEIGHT, _LEAST_PULL = 0.85, 1e-9
# A variable with a whole choice can still link two fractional ones, so it has some appeal.
_APPEAL_IF_DECIDED = 0.3
# These make the draws at one point differ from each other.
_GROWTH_NOISE, _MERGING_NOISE = 0.8, 0.15
# A new class starts at an undecided member, if so many draws find one, or else at a neighbour of
# that. These are the chances of the neighbour, and of each further one.
_DRAWS_A_VARIABLE, _FROM_A_NEIGHBOUR, _ONE_MORE = 4, 0.5, 0.4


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


@rare_step
def draw_classes(
    point: Point, growth: Growth, size: int, classes: int, label: Bytes, random: Words
) -> bool:
    """Label up to `size` variables with `classes` classes. False if too few are linked."""
    size = _grow(point, growth, size, random)
    if size < classes:
        return False
    for groups in range(size, classes, -1):
        _merge_closest(point, growth, size, groups, random)
    for variable in range(len(label)):
        label[variable] = 1 << growth.group[variable] if growth.group[variable] >= 0 else 0
    return True


@step
def add_class(point: Point, growth: Growth, classes: int, label: Bytes, random: Words) -> bool:
    """Move a few linked variables into a last class. False if that empties another.

    The finer labels allow every rank function that the old ones did, and more.
    """
    n, used = len(growth.undecided), 0
    variable = below(random, n)
    for _ in range(_DRAWS_A_VARIABLE * n):
        if label[variable] and growth.undecided[variable] > UNDECIDED:
            break
        variable = below(random, n)
    if uniform(random) < _FROM_A_NEIGHBOUR:
        variable = neighbour_of(point, variable, random)
    label[variable] = 1 << classes - 1
    while uniform(random) < _ONE_MORE:
        variable = neighbour_of(point, variable, random)
        label[variable] = 1 << classes - 1
    for variable in range(n):
        used |= label[variable]
    return bool(used == (1 << classes) - 1)


@step
def project(point: Point, label: Bytes, u: Floats) -> None:
    """Then ⟨u, r⟩ is the left side of the cut with these labels and the rank function r."""
    for subset in range(len(u)):
        u[subset] = 0.0
    for family in range(len(point.x)):
        own = label[point.families.child[family]]
        if own:
            given = label_of_parents(point.families, family, label)
            u[given | own] += point.x[family]
            u[given] -= point.x[family]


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
