"""The steps from one equivalence class to the next.

Each adds, deletes or reverses an arrow at `head` in some member of the class: one in which the
neighbours of `head` that are its parents form `clique`. Insert and Delete are Chickering's (2002),
and Turn is Hauser and Bühlmann's (2012). Each function lists the operators at one head that gain
more than `least`, best first.
"""

import heapq
import itertools
from collections.abc import Callable, Iterator, Set
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.scores.extensions import Members, joined
from imsetlp.solvers.heuristics.landscape import Landscape
from imsetlp.solvers.heuristics.patterns import Pattern


class Operator(NamedTuple):
    gain: float
    tail: int
    head: int
    clique: Members
    deletes: bool = False

    def applied_to(self, pattern: Pattern) -> Pattern:
        """A pattern whose extensions lie in the new class."""
        edited, tail, head = pattern.copy(), self.tail, self.head
        if self.deletes:
            edited.separate(tail, head)
            for collider in _common(pattern, tail, head).difference(self.clique):
                edited.direct(head, collider)
                if collider in pattern.neighbours[tail]:
                    edited.direct(tail, collider)
        else:
            for parent in (tail, *self.clique):
                edited.direct(parent, head)
        return edited


Operators = Callable[[Landscape, Pattern, int, float], Iterator[Operator]]


def insertions(land: Landscape, pattern: Pattern, head: int, least: float) -> Iterator[Operator]:
    by_clique = []
    for clique, parents in _families(land, pattern, head, pattern.neighbours[head], spare=1):
        # The clique has to hold each neighbour of the head that is adjacent to the tail.
        barred = pattern.adjacent(head).union(
            *map(pattern.adjacent, pattern.neighbours[head].difference(clique))
        )
        tails = _except(land.extras(head, parents), barred, land.n)
        if (before := land.scorer.score(head, parents)) == -np.inf:
            continue
        gains = land.scorer.extended(head, parents, tails) - before
        if len(gaining := tails[gains > least]):
            acyclic = _except(gaining, pattern.downstream([head], clique), land.n)
            by_clique.append(_ranked(gains[tails.searchsorted(acyclic)], acyclic, head, clique))
    return heapq.merge(*by_clique, reverse=True)


def deletions(land: Landscape, pattern: Pattern, head: int, least: float) -> Iterator[Operator]:
    found, required = [], land.constraints.required
    for tail in pattern.parents[head] | pattern.neighbours[head]:
        if required[head, tail] or required[tail, head]:
            continue
        for clique, parents in _families(land, pattern, head, _common(pattern, tail, head)):
            gain = -_gain(land, tail, head, set(parents))
            found.append(Operator(gain, tail, head, clique, deletes=True))
    return _best_first(found, least)


def turns(land: Landscape, pattern: Pattern, head: int, least: float) -> Iterator[Operator]:
    found = []
    for tail in pattern.children[head] | pattern.neighbours[head]:
        if not land.useful[head, tail]:
            continue
        others = pattern.neighbours[head] - {tail}
        for clique, parents in _families(land, pattern, head, others, spare=1):
            if (own := _parents_of_turned(pattern, tail, head, set(clique))) is not None:
                gain = _gain(land, tail, head, set(parents)) - _gain(land, head, tail, own)
                found.append(Operator(gain, tail, head, clique))
    return _best_first(found, least)


def _parents_of_turned(pattern: Pattern, tail: int, head: int, clique: set[int]) -> set[int] | None:
    """The tail's parents in a member where head → tail can turn and change the class, if any."""
    common = _common(pattern, tail, head)
    if tail in pattern.children[head]:
        starts = (pattern.children[head] | pattern.neighbours[head]) - {tail}
        blocked = {head, *clique, *pattern.neighbours[tail]}
        valid = common <= clique and tail not in pattern.downstream(starts, blocked)
        return pattern.parents[tail] if valid else None
    reached = pattern.downstream(clique - common, {head, *(clique & common)})
    valid = bool(reached) and tail not in reached
    return pattern.parents[tail] | (clique & common) if valid else None


def _families(
    land: Landscape, pattern: Pattern, head: int, among: Set[int], spare: int = 0
) -> Iterator[tuple[Members, Members]]:
    """Each clique that may join the head's parents and leave room to `spare`, and the union."""
    room = land.constraints.max_parents[head] - len(pattern.parents[head]) - spare
    allowed = {v for v in among if not land.constraints.forbidden[head, v]}
    # Among many neighbours that are all adjacent, such as copies of a column, they would never end.
    for clique in itertools.islice(pattern.cliques(allowed, room), 128 + 4 * len(allowed)):
        if land.watch.stopped:
            return
        yield clique, joined(clique, *pattern.parents[head])


def _common(pattern: Pattern, tail: int, head: int) -> set[int]:
    """Chickering's NA: the head's neighbours that are adjacent to the tail."""
    return pattern.neighbours[head] & pattern.adjacent(tail)


def _gain(land: Landscape, tail: int, head: int, parents: set[int]) -> float:
    """What the arrow is worth beside the other parents."""
    others = tuple(sorted(parents - {tail}))
    return land.scorer.score(head, joined(others, tail)) - land.scorer.score(head, others)


def _except(variables: Ints, barred: set[int], n: int) -> Ints:
    keep = np.ones(n, np.bool_)
    keep[list(barred)] = False
    return variables[keep[variables]]


def _ranked(gains: Floats, tails: Ints, head: int, clique: Members) -> Iterator[Operator]:
    for k in np.argsort(gains, kind="stable")[::-1]:
        yield Operator(float(gains[k]), int(tails[k]), head, clique)


def _best_first(found: list[Operator], least: float) -> Iterator[Operator]:
    return iter(sorted((each for each in found if each.gain > least), reverse=True))
