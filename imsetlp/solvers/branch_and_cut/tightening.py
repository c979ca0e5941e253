"""Making cuts more violated by annealing their labels under a fixed rank function."""

import math
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Bytes, Flags, Floats, Ints, Words, int64
from imsetlp.runtime.bits import below, uniform
from imsetlp.runtime.jit import kernel, step
from imsetlp.solvers.branch_and_cut.cuts import MOST_CLASSES, Cuts, coefficient
from imsetlp.solvers.branch_and_cut.point import Point, neighbour_of

# A uniform draw picks the move: clear a label, copy a neighbour's, or else flip one class.
_UP_TO_CLEAR, _UP_TO_COPY = 0.1, 0.7
_HOPELESS = 8  # A move that loses so many temperatures is refused without a draw.
_NO_CHANGE, _LEAST_GAIN = 1e-9, 1e-6  # below these, a change in the left side is rounding


class _Walk(NamedTuple):
    label: Bytes
    uses: Ints  # by class: how many labels hold it
    visited: Ints  # the variables that have had a label
    was_visited: Bytes
    row: Floats  # by family: its coefficient now
    trial: Floats  # by family: its coefficient after the move
    random: Words


def tighten(
    point: Point, cuts: Cuts, steps: int, temperature: float, random: Words, stop: Flags
) -> Floats:
    """Improve the cuts in place, and return their left sides at the point."""
    n, values = point.families.n, np.empty(cuts.size)
    label, was_visited = np.empty((2, n + 1), np.uint8)
    row, trial = np.empty((2, point.families.size))
    uses, visited = np.empty(MOST_CLASSES, np.int64), np.empty(n, np.int64)
    walk = _Walk(label, uses, visited, was_visited, row, trial, random)
    _anneal_each(point, cuts, walk, steps, temperature, values, stop)
    return values


@kernel
def _anneal_each(
    point: Point,
    cuts: Cuts,
    walk: _Walk,
    steps: int,
    temperature: float,
    values: Floats,
    stop: Flags,
) -> None:
    """Give each cut the labels with the lowest left side that a Metropolis walk meets.

    A move relabels one variable. Every class stays in use, since the cut is valid only then.
    """
    for cut in range(len(values)):
        rank, classes = cuts.rank[cut], cuts.classes[cut]
        value, visited = _begin(point, cuts.label[cut], rank, walk)
        values[cut] = value
        for _ in range(0 if stop[0] else steps):
            variable, new = _propose(point, walk, visited, classes)
            old = int64(walk.label[variable])
            if new == old or _empties_a_class(walk, old & ~new):
                continue
            walk.label[variable] = new
            change = _try_out(point, walk, rank, variable)
            if change > _NO_CHANGE and (
                change > _HOPELESS * temperature
                or uniform(walk.random) > math.exp(-change / temperature)
            ):
                walk.label[variable] = old
                continue
            visited = _accept(point, walk, variable, old, visited)
            value += change
            if value < values[cut] - _LEAST_GAIN:
                values[cut] = value
                for member in walk.visited[:visited]:
                    cuts.label[cut, member] = walk.label[member]


@step
def _begin(point: Point, label: Bytes, rank: Floats, walk: _Walk) -> tuple[float, int]:
    """Start the walk at these labels. Return the left side, and how many variables have a label."""
    value, visited = 0.0, int64(0)
    for place in range(len(walk.uses)):
        walk.uses[place] = 0
    for family in range(len(walk.row)):
        labelled = label[point.families.child[family]]
        walk.row[family] = coefficient(point.families, family, label, rank) if labelled else 0.0
        value += point.x[family] * walk.row[family]
    for variable in range(len(label)):
        walk.label[variable], walk.was_visited[variable] = label[variable], 0
        if label[variable]:
            visited = _record(walk, variable, int64(0), visited)
    return value, visited


@step
def _propose(point: Point, walk: _Walk, visited: int, classes: int) -> tuple[int, int]:
    """A visited variable or one of its neighbours, and a new label for it."""
    variable = walk.visited[below(walk.random, visited)]
    other = neighbour_of(point, variable, walk.random)
    if uniform(walk.random) < 0.5:
        variable, other = other, variable
    move = uniform(walk.random)
    if move < _UP_TO_CLEAR:
        return variable, int64(0)
    if move < _UP_TO_COPY:
        return variable, int64(walk.label[other])
    return variable, int64(walk.label[variable]) ^ (1 << below(walk.random, classes))


@step
def _empties_a_class(walk: _Walk, lost: int) -> bool:
    empties = False
    for place in range(MOST_CLASSES):
        empties |= (lost >> place & 1) & (walk.uses[place] == 1) != 0
    return empties


@step
def _try_out(point: Point, walk: _Walk, rank: Floats, variable: int) -> float:
    """How the left side changes, now that the variable has a new label."""
    change = 0.0
    for k in range(point.incidence.start[variable], point.incidence.start[variable + 1]):
        family = point.incidence.family[np.uint64(k)]
        walk.trial[family] = coefficient(point.families, int64(family), walk.label, rank)
        change += point.x[family] * (walk.trial[family] - walk.row[family])
    return change


@step
def _accept(point: Point, walk: _Walk, variable: int, old: int, visited: int) -> int:
    for k in range(point.incidence.start[variable], point.incidence.start[variable + 1]):
        family = point.incidence.family[np.uint64(k)]
        walk.row[family] = walk.trial[family]
    return _record(walk, variable, old, visited)


@step
def _record(walk: _Walk, variable: int, old: int, visited: int) -> int:
    for place in range(MOST_CLASSES):
        walk.uses[place] += (int64(walk.label[variable]) >> place & 1) - (old >> place & 1)
    if not walk.was_visited[variable]:
        walk.was_visited[variable], walk.visited[visited] = 1, variable
        visited += 1
    return visited
