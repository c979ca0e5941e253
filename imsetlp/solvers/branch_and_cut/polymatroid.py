"""The rank function r on k classes that minimises ⟨u, r⟩, subject to r(all) = 1.

This LP is solved thousands of times a run, in tens of microseconds each, so it has a simplex method
of its own. Its answer is rounded to fractions and checked exactly: no cut rests on its arithmetic.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Bytes, Floats, Ints, Words
from imsetlp.runtime.bits import uniform
from imsetlp.runtime.jit import rare_step, step, summing_step

# A vertex is kept if it lies this near to fractions with at most this denominator.
_LARGEST_DENOMINATOR, _ROUNDING_ERROR = 120, 1e-3
_PIVOTS_A_RAY = 40  # ends a method that cycles
_TOLERANCE, _NEGLIGIBLE, _SLACK_NOISE = 1e-7, 1e-11, 1e-6


class Cone(NamedTuple):
    """The polymatroids on k classes, and a vertex from which to start."""

    # r[a] + r[b] − r[c] − r[d] ≥ 0 for each row (a, b, c, d): Shannon's elemental inequalities
    elemental: Bytes
    # The edges that leave the vertex, one for each inequality in `tight`, and last the vertex.
    rays: Floats
    tight: Ints


class Simplex(NamedTuple):
    """Work space."""

    rays: Floats
    cost: Floats  # of each ray
    norm: Floats  # its squared length
    slack: Floats  # of each inequality
    rate: Floats  # how that changes along the chosen ray


@functools.cache
def cone_of(classes: int) -> Cone:
    everything = (1 << classes) - 1
    singletons = [1 << place for place in range(classes)]
    rows = [(everything, 0, everything ^ single, 0) for single in singletons]
    rows += [
        (given | a, given | b, given, given | a | b)
        for a, b in itertools.combinations(singletons, 2)
        for given in range(everything)
        if not given & (a | b)
    ]
    # One submodular inequality for each set leaves the modular functions, and monotonicity at
    # all classes but the first leaves r(T) = [T holds the first class].
    one_a_set = {row[3]: index for index, row in enumerate(rows) if index >= classes}
    tight = np.array([*range(1, classes), *one_a_set.values()])
    elemental = np.array(rows, np.uint8)
    system = np.zeros((everything, everything + 1))
    for place, sign in enumerate((1, 1, -1, -1)):
        system[np.arange(len(tight)), elemental[tight, place]] += sign
    system[-1, everything] = 1
    rays = np.zeros_like(system)
    rays[:, 1:] = np.linalg.inv(system[:, 1:]).T.round()
    return Cone(elemental, rays, tight)


def new_simplex(cone: Cone) -> Simplex:
    return Simplex(
        np.empty_like(cone.rays),
        *np.empty((2, len(cone.rays))),
        *np.empty((2, len(cone.elemental))),
    )


@rare_step
def lowest_rank(cone: Cone, lp: Simplex, u: Floats, rank: Floats, random: Words) -> float:
    """Write the minimiser to `rank` and return ⟨u, rank⟩, or infinity if it fails the check."""
    _start(cone, lp, u, random)
    vertex = len(lp.rays) - 1
    for _ in range(_PIVOTS_A_RAY * len(lp.rays)):
        ray = _steepest_ray(lp)
        if ray < 0:
            break
        blocking = _walk_along(cone, lp, ray)
        if blocking < 0:
            break
        _pivot(cone, lp, ray, blocking)
    return lp.cost[vertex] if _round_exactly(cone, lp.rays[vertex], rank) else np.inf


@step
def _excess(cone: Cone, row: int, r: Floats) -> float:
    sets = cone.elemental[row]
    return float(r[sets[0]] + r[sets[1]] - r[sets[2]] - r[sets[3]])


@summing_step
def _start(cone: Cone, lp: Simplex, u: Floats, random: Words) -> None:
    for ray in range(len(lp.rays)):
        cost, norm = 0.0, 0.0
        for subset in range(len(u)):
            entry = lp.rays[ray, subset] = cone.rays[ray, subset]
            cost += entry * u[subset]
            norm += entry * entry
        lp.cost[ray], lp.norm[ray] = cost, norm
    # The vertices are highly degenerate; a little random slack keeps the method moving.
    for row in range(len(lp.slack)):
        lp.slack[row] = _excess(cone, row, lp.rays[-1]) + _SLACK_NOISE * (1 + uniform(random))
    for row in cone.tight:
        lp.slack[row] = 0.0


@step
def _steepest_ray(lp: Simplex) -> int:
    steepest, best = -1, 0.0
    for ray in range(len(lp.rays) - 1):
        if lp.cost[ray] < -_TOLERANCE and lp.cost[ray] ** 2 > best * lp.norm[ray]:
            steepest, best = ray, lp.cost[ray] ** 2 / lp.norm[ray]
    return steepest


@step
def _walk_along(cone: Cone, lp: Simplex, ray: int) -> int:
    """Move along a ray until an inequality blocks the way, and return that one."""
    direction, blocking, length = lp.rays[ray], -1, 1e30
    for row in range(len(lp.slack)):
        rate = lp.rate[row] = _excess(cone, row, direction)
        if lp.slack[row] + length * (rate + _TOLERANCE) < 0 and rate < -_TOLERANCE:
            blocking, length = row, max(0.0, lp.slack[row] / -rate)
    for row in range(len(lp.slack)):
        lp.slack[row] += length * lp.rate[row]
    return blocking


@step
def _pivot(cone: Cone, lp: Simplex, ray: int, blocking: int) -> None:
    """Make every other ray, and the vertex, parallel to the blocking inequality."""
    direction, scale = lp.rays[ray], 1 / lp.rate[blocking]
    for other in range(len(lp.rays)):
        target = lp.rays[other]
        factor = _excess(cone, blocking, target) * scale if other != ray else 0.0
        if abs(factor) > _NEGLIGIBLE:
            lp.norm[other] = _subtract(target, factor, direction)
            lp.cost[other] -= factor * lp.cost[ray]
    for subset in range(len(direction)):
        direction[subset] *= scale
    lp.cost[ray] *= scale
    lp.norm[ray] *= scale * scale


@summing_step
def _subtract(target: Floats, factor: float, direction: Floats) -> float:
    norm = 0.0
    for subset in range(len(target)):
        target[subset] -= factor * direction[subset]
        norm += target[subset] * target[subset]
    return norm


@step
def _round_exactly(cone: Cone, vertex: Floats, rank: Floats) -> bool:
    """Write the vertex as fractions over one denominator, if they are exactly a polymatroid."""
    for denominator in range(1, _LARGEST_DENOMINATOR + 1):
        error = 0.0
        for subset in range(len(vertex)):
            rank[subset] = np.rint(vertex[subset] * denominator)
            error += abs(rank[subset] - vertex[subset] * denominator)
        if error < _ROUNDING_ERROR:
            valid = rank[0] == 0 and rank[len(vertex) - 1] == denominator
            for row in range(len(cone.elemental)):
                valid = valid and _excess(cone, row, rank) >= 0
            for subset in range(len(vertex)):
                rank[subset] /= denominator
            return bool(valid)
    return False
