"""Splitting a diagram on the characteristic imset, until each part holds one class.

Pairs and triples determine the class. On each path, the arc that places the last member of S
decides c(S): it is one if the other members are parents. So a split only takes arcs away.
"""

import functools
import heapq
import itertools
from collections.abc import Iterable

import numpy as np

from imsetlp.analysis.listing.diagram import Arcs, Diagram
from imsetlp.runtime.arrays import Flags, Floats, Ints, int64
from imsetlp.runtime.jit import kernel
from imsetlp.scores.extensions import Members
from imsetlp.scores.families import Families

# Ties with the last place may be countless, and differ from it by this share of the score.
_ROUNDING = 2.0**-46


class Splitter:
    """Lawler's method for the K best: split the best part in two, and find the best of each half.

    A network is the indices of its families, in any order. With no `groups`, each DAG is listed.
    Otherwise each class is, and the direction of an edge between two groups of variables tells
    classes apart, as it does after an experiment on one of them.
    """

    def __init__(self, diagram: Diagram, families: Families, groups: Ints | None) -> None:
        self._families, self._paths = families, Paths(diagram, families.n)
        self._left = diagram.left.view(np.uint8).reshape(len(diagram.left), -1)
        self._split, self._groups = self._on_a_family if groups is None else self._on_a_set, groups
        self._covered = functools.cache(self._covered_by)
        sizes = families.sizes()
        self._sparseness = -sizes * (sizes + 1) / 2  # minus the number of sets covered

    def best(self, arcs: Arcs, most: int, threshold: float, stop: Flags) -> list[Ints]:
        """One network from each of the best classes above the threshold, or the best DAGs."""
        found: list[tuple[float, int, Ints]] = []  # a heap, with the worst on top
        parts: list[tuple[float, int, Ints, Arcs]] = []  # each with its best network
        numbers, score = itertools.count(), self._families.score

        def admit(arcs: Arcs) -> None:
            arcs, number = self._paths.above(arcs, score, threshold), next(numbers)
            if (best := self._paths.best(arcs, score)) is not None:
                keep = heapq.heappush if len(found) < most else heapq.heappushpop
                keep(found, (total := float(score[best].sum()), -number, best))
                heapq.heappush(parts, (-total, number, best, arcs))

        admit(arcs)
        while parts and not stop[0]:
            if len(found) == most:
                threshold = max(threshold, found[0][0] + _ROUNDING * abs(found[0][0]))
            loss, number, best, arcs = heapq.heappop(parts)
            arcs = self._paths.above(arcs, score, threshold)
            if len(arcs.tail) and (sides := self._split(arcs, best)):
                heapq.heappush(parts, (loss, number, best, sides[0]))
                admit(sides[1])
        return [best for *_, best in sorted(found, reverse=True)]

    def sides(self, arcs: Arcs, members: Members) -> tuple[Arcs, Arcs]:
        """The paths with c(S) = 1, and those with c(S) = 0."""
        families = self._families
        last = np.flatnonzero(np.isin(families.child, members)[arcs.family])
        for v in members:
            last = last[self._left[arcs.head[last], v // 8] >> v % 8 & 1 == 0]
        covers = np.isin(families.parents, members).sum(axis=1) == len(members) - 1
        keep = np.ones((2, len(arcs.tail)), np.bool_)
        keep[0, last] = covers[arcs.family[last]]
        keep[1, last] = ~keep[0, last]
        return arcs.take(keep[0]), arcs.take(keep[1])

    def _on_a_set(self, arcs: Arcs, known: Ints) -> tuple[Arcs, Arcs] | None:
        """The side that holds a known network, and another. None if all are equivalent to it."""
        own = self._sets_in(known)
        if extra := self._sets_in(np.flatnonzero(np.bincount(arcs.family))) - own:
            return self.sides(arcs, min(extra, key=_pairs_first))[::-1]
        sparsest = self._paths.best(arcs, self._sparseness)
        if sparsest is not None and (lacking := own - self._sets_in(sparsest)):
            return self.sides(arcs, min(lacking, key=_pairs_first))
        return self._on_a_direction(arcs, known)

    def _on_a_direction(self, arcs: Arcs, known: Ints) -> tuple[Arcs, Arcs] | None:
        """Among Markov equivalent networks, on an arrow between groups that the known one lacks."""
        families, groups = self._families, self._groups
        if groups is None or not groups.any():
            return None
        own = {(p, families.child[f]) for f in known.tolist() for p in families.parents_of(f)}
        for family in np.unique(arcs.family).tolist():
            head = families.child[family]
            for tail in families.parents_of(family):
                if groups[tail] != groups[head] and (tail, head) not in own:
                    elsewhere = families.child[arcs.family] != head
                    has = (families.parents[arcs.family] == tail).any(axis=1)
                    return arcs.take(elsewhere | ~has), arcs.take(elsewhere | has)
        return None

    def _on_a_family(self, arcs: Arcs, known: Ints) -> tuple[Arcs, Arcs] | None:
        shared, child = np.isin(arcs.family, known), self._families.child[arcs.family]
        if shared.all():
            return None
        elsewhere = child != child[shared.argmin()]
        return arcs.take(elsewhere | shared), arcs.take(elsewhere | ~shared)

    def _sets_in(self, families: Ints) -> set[Members]:
        return set().union(*map(self._covered, families.tolist()))

    def _covered_by(self, family: int) -> Iterable[Members]:
        child, parents = int(self._families.child[family]), self._families.parents_of(family)
        others = [*itertools.combinations(parents, 1), *itertools.combinations(parents, 2)]
        return [tuple(sorted((child, *some))) for some in others]


def _pairs_first(members: Members) -> tuple[int, Members]:
    return len(members), members


class Paths:
    """Best paths through some arcs of a diagram. A path scores the sum of its families' weights."""

    def __init__(self, diagram: Diagram, n: int) -> None:
        self._reach, self._n = np.empty((2, len(diagram.left))), n

    def above(self, arcs: Arcs, weights: Floats, threshold: float) -> Arcs:
        """The arcs that lie on a path above the threshold."""
        return arcs.take(np.flatnonzero(self._through(arcs, weights)[0] > threshold))

    def best(self, arcs: Arcs, weights: Floats) -> Ints | None:
        """The families of a best path, if there is a path."""
        through, path = self._through(arcs, weights)
        return path if (through > -np.inf).any() else None

    def _through(self, arcs: Arcs, weights: Floats) -> tuple[Floats, Ints]:
        through, path = np.empty(len(arcs.tail)), np.empty(self._n, np.int64)
        _sweep(arcs, weights, self._reach[0], self._reach[1], through, path)
        return through, path


@kernel
def _sweep(
    arcs: Arcs, weights: Floats, before: Floats, after: Floats, through: Floats, path: Ints
) -> None:
    """Write the score of the best path through each arc, and the families of one best path.

    The arcs are ordered from the end. One pass therefore finds `after`, the best score from each
    node to the end. A pass the other way finds `before`, the best from the start, and follows the
    arcs that attain `after` as it goes.
    """
    for arc in range(len(through)):
        tail, head = arcs.tail[arc], arcs.head[arc]
        before[tail] = before[head] = after[tail] = after[head] = -np.inf
    node, place = len(before) - 1, 0
    before[node] = after[0] = 0.0
    for arc in range(len(through)):
        through[arc] = weights[arcs.family[arc]] + after[arcs.head[arc]]
        after[arcs.tail[arc]] = max(after[arcs.tail[arc]], through[arc])
    for arc in range(len(through) - 1, -1, -1):
        tail, head = arcs.tail[arc], arcs.head[arc]
        if tail == node and through[arc] == after[tail]:
            path[place], node, place = arcs.family[arc], int64(head), place + 1
        before[head] = max(before[head], before[tail] + weights[arcs.family[arc]])
        through[arc] += before[tail]
