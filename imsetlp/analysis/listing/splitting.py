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
from imsetlp.analysis.listing.paths import Paths
from imsetlp.runtime.arrays import Flags, Ints
from imsetlp.scores.extensions import Members
from imsetlp.scores.families import Families


class Splitter:
    """A network is the indices of its families, in any order."""

    def __init__(self, diagram: Diagram, families: Families, by_class: bool) -> None:
        self._families, self._paths = families, Paths(diagram, families.n)
        self._left = diagram.left.view(np.uint8).reshape(len(diagram.left), -1)
        self._split = self._on_a_set if by_class else self._on_a_family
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
                # Ties with the last place may be countless, and differ from it by rounding.
                threshold = max(threshold, found[0][0] + 2.0**-46 * abs(found[0][0]))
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
