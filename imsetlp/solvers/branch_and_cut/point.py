"""A solution of the linear programme, and the order of variables that it suggests."""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Floats, Ints, Words, int64
from imsetlp.runtime.bits import below, uniform
from imsetlp.runtime.jit import kernel, step
from imsetlp.scores.families import Families, Incidence, incidence_of

_NOISE = 0.05  # added to the weights, so that similar points give different orders
_WHOLE = 1 - 1e-6  # A variable with this much weight loses nothing, and goes before the others.


class Point(NamedTuple):
    """The families with a positive weight `x`."""

    families: Families
    x: Floats
    incidence: Incidence


def point_of(families: Families, x: Floats) -> Point:
    return Point(families, x, incidence_of(families))


@step
def neighbour_of(point: Point, variable: int, random: Words) -> int:
    """Some member of some family that holds the variable."""
    families, first = point.families, point.incidence.start[variable]
    count = point.incidence.start[variable + 1] - first
    if count == 0:
        return variable
    family = point.incidence.family[first + below(random, count)]
    other = int64(families.parents[family, below(random, families.parents.shape[1])])
    return int64(families.child[family]) if other in (variable, len(families.start) - 1) else other


def rounded_order(point: Point, random: Words) -> tuple[Ints, Floats]:
    """Repeatedly place the variable with the most weight on families whose parents are placed.

    Returns the order, and that weight at each step.
    """
    families = point.families
    waiting = families.sizes()
    ready = np.bincount(families.child, point.x * (waiting == 0), families.n).astype(np.float64)
    order, weight = np.empty(families.n, np.int64), np.empty(families.n)
    _place_greedily(point, waiting, ready, order, weight, random)
    return order, weight


@kernel
def _place_greedily(
    point: Point, waiting: Ints, ready: Floats, order: Ints, weight: Floats, random: Words
) -> None:
    """`waiting` counts each family's unplaced parents. `ready` weighs the families with none."""
    for place in range(len(order)):
        best, chosen = -np.inf, 0
        for variable in range(len(order)):
            if ready[variable] + _NOISE > best:
                noise = _NOISE * uniform(random) + (ready[variable] > _WHOLE)
                if ready[variable] + noise > best:
                    best, chosen = ready[variable] + noise, variable
        order[place], weight[place], ready[chosen] = chosen, ready[chosen], -np.inf
        for k in range(point.incidence.start[chosen], point.incidence.start[chosen + 1]):
            family = point.incidence.family[k]
            if point.families.child[family] != chosen:
                waiting[family] -= 1
                if waiting[family] == 0:
                    ready[point.families.child[family]] += point.x[family]
