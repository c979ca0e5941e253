"""Partially directed graphs over numbered variables, as equivalence search edits them."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import NamedTuple, Self

from imsetlp.graphs import DAG, essential_graph
from imsetlp.graphs.reachability import reachable
from imsetlp.names import places
from imsetlp.scores.extensions import Members
from imsetlp.solvers.heuristics.landscape import Network


class Pattern(NamedTuple):
    parents: list[set[int]]
    children: list[set[int]]
    neighbours: list[set[int]]  # along open edges

    @classmethod
    def of(cls, dag: DAG, names: Sequence[str]) -> Self:
        """The essential graph."""
        essential, place = essential_graph(dag), places(names)
        pattern = cls(*([set[int]() for _ in names] for _ in cls._fields))
        for tail, head in essential.arrows:
            pattern.parents[place[head]].add(place[tail])
            pattern.children[place[tail]].add(place[head])
        for one, other in essential.edges:
            pattern.neighbours[place[one]].add(place[other])
            pattern.neighbours[place[other]].add(place[one])
        return pattern

    def copy(self) -> "Pattern":
        return Pattern(*([own.copy() for own in sets] for sets in self))

    def adjacent(self, v: int) -> set[int]:
        return self.parents[v] | self.children[v] | self.neighbours[v]

    def separate(self, one: int, other: int) -> None:
        for sets in self:
            sets[one].discard(other)
            sets[other].discard(one)

    def direct(self, tail: int, head: int) -> None:
        self.separate(tail, head)
        self.parents[head].add(tail)
        self.children[tail].add(head)

    def cliques(self, among: Set[int], most: int) -> Iterator[Members]:
        """The sets of at most `most` variables that are all adjacent, the empty one included."""
        if most >= 0:
            yield ()
        for first in sorted(among) if most > 0 else ():
            later = {v for v in self.adjacent(first) & among if v > first}
            yield from ((first, *rest) for rest in self.cliques(later, most - 1))

    def downstream(self, starts: Iterable[int], blocked: Iterable[int]) -> set[int]:
        """Where semi-directed paths lead that avoid the blocked variables."""
        shut = set(blocked)
        reached = reachable(
            set(starts) - shut, lambda v: (self.children[v] | self.neighbours[v]) - shut
        )
        return set(reached)

    def upstream(self, ends: Iterable[int]) -> set[int]:
        """Where semi-directed paths come from."""
        return set(reachable(ends, lambda v: self.parents[v] | self.neighbours[v]))

    def extension(
        self, rank: Sequence[int], allows: Callable[[int, set[int]], bool] = lambda *_: True
    ) -> Network | None:
        """Direct the open edges with no cycle and no new immorality (Dor and Tarsi, 1992).

        Variables of high `rank` come late, where there is a choice. If `allows(child, parents)`
        holds for all subsets of a set that it holds for, None means that there is no such DAG.
        """
        left, network = self.copy(), dict[int, Members]()
        heapq.heapify(waiting := [(-place, v) for v, place in enumerate(rank)])
        while waiting:
            _, v = heapq.heappop(waiting)
            if v in network or left.children[v]:
                continue
            parents = left.adjacent(v)
            shielded = all(parents - {w} <= left.adjacent(w) for w in left.neighbours[v])
            if shielded and allows(v, parents):
                network[v] = tuple(sorted(parents))
                for parent in parents:
                    left.separate(parent, v)
                    heapq.heappush(waiting, (-rank[parent], parent))
        return tuple(network[v] for v in range(len(rank))) if len(network) == len(rank) else None
