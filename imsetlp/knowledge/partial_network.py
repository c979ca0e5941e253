"""A network on its way to obeying the knowledge: the arrows so far, and those that may follow.

Sets of variables are integers, with bit v set for variable v.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from imsetlp.graphs.numbered import Pair, are_adjacent
from imsetlp.graphs.reachability import paths_to
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.statements import ADJACENCY, ANCESTOR, Link


class PartialNetwork(NamedTuple):
    constraints: Constraints
    permitted: tuple[int, ...]  # the parents that each variable may still take
    parents: tuple[tuple[int, ...], ...]
    below: tuple[int, ...]  # each variable and its descendants
    bound_below: tuple[int, ...]  # the same, if each required path were an arrow

    @classmethod
    def empty(cls, constraints: Constraints) -> "PartialNetwork":
        rows = np.packbits(~constraints.forbidden, axis=1, bitorder="little")
        permitted = tuple(int.from_bytes(row, "little") for row in rows)
        alone = bound_below = tuple(1 << v for v in range(len(rows)))
        for first, last in constraints.ancestors:
            bound_below = _joined(bound_below, first, last)
        return cls(constraints, permitted, ((),) * len(rows), alone, bound_below)

    def reaches(self, tail: int, head: int) -> bool:
        return bool(self.below[tail] >> head & 1)

    def is_isolated(self, variable: int) -> bool:
        return not self.parents[variable] and self.below[variable] == 1 << variable

    def with_arrow(self, tail: int, head: int) -> "PartialNetwork":
        return self._replace(
            parents=(*self.parents[:head], (*self.parents[head], tail), *self.parents[head + 1 :]),
            below=_joined(self.below, tail, head),
            bound_below=_joined(self.bound_below, tail, head),
        )

    def excluding(self, tails: Iterable[int], head: int) -> "PartialNetwork":
        left = self.permitted[head] & ~_bits(tails)
        return self._replace(permitted=(*self.permitted[:head], left, *self.permitted[head + 1 :]))

    def obstacle(self, tail: int, head: int) -> str | None:
        """Why the arrow cannot be added, in words for the user."""
        constraints = self.constraints
        if constraints.forbidden[head, tail]:
            return constraints.why_forbidden(tail, head)
        if self.reaches(head, tail):
            cycle = [*paths_to(self.parents, [tail])[head], head]
            return f"it closes the cycle {' -> '.join(repr(constraints.names[v]) for v in cycle)}"
        if len(self.parents[head]) >= (limit := constraints.max_parents[head]):
            return f"it takes {constraints.names[head]!r} over its parent limit of {limit}"
        for first, last in constraints.non_ancestors:
            if self.reaches(first, tail) and self.reaches(head, last):
                return f"{constraints.link(first, ANCESTOR, last)} is forbidden"
        for first, last in constraints.ancestors:
            if self.reaches(last, tail) and self.reaches(head, first):
                return f"{constraints.link(first, ANCESTOR, last)} is required too"
        return None

    def open_tails(self) -> list[int]:
        """For each variable, the tails of the arrows to it that can be added."""
        limits, tails = self.constraints.max_parents.tolist(), []
        for head, below in enumerate(self.bound_below):
            own = self.permitted[head] & ~below if len(self.parents[head]) < limits[head] else 0
            for first, last in self.constraints.non_ancestors:
                if below >> last & 1:
                    own &= ~self.bound_below[first]
            tails.append(own)
        return tails

    def unmet(self, open_tails: list[int]) -> Iterator[tuple[Link, list[Pair]]]:
        """The requirements that are not met, each with some arrows of which it needs one."""
        for one, other in self._missing_adjacencies():
            arrows = [(a, b) for a, b in ((one, other), (other, one)) if open_tails[b] >> a & 1]
            yield self.constraints.link(one, ADJACENCY, other), arrows
        for first, last in self.constraints.ancestors:
            if not self.reaches(first, last) and not self._follows_from_others(first, last):
                arrows = self._last_steps(first, last, open_tails)
                yield self.constraints.link(first, ANCESTOR, last), arrows

    def oriented_adjacencies(self, open_tails: list[int]) -> list[Pair] | None:
        """Arrows for the missing adjacencies, with no cycle and within the limits, if any exist.

        Some variable must come last, and take all its missing neighbours as parents. Taking it away
        never hinders the others, so any such variable will do. The one with the fewest is taken.
        """
        neighbours: dict[int, int] = {}
        for one, other in self._missing_adjacencies():
            neighbours[one] = neighbours.get(one, 0) | 1 << other
            neighbours[other] = neighbours.get(other, 0) | 1 << one
        left, limits, arrows = _bits(neighbours), self.constraints.max_parents.tolist(), []
        while left:
            sinks = [
                (size, v)
                for v, own in neighbours.items()
                if self.bound_below[v] & left == 1 << v
                and not own & left & ~open_tails[v]
                and (size := len(self.parents[v]) + (own & left).bit_count()) <= limits[v]
            ]
            if not sinks:
                return None
            _, sink = min(sinks)
            left &= ~(1 << sink)
            arrows += [(tail, sink) for tail in _members(neighbours.pop(sink) & left)]
        return arrows

    def _missing_adjacencies(self) -> list[Pair]:
        return [pair for pair in self.constraints.adjacent if not are_adjacent(self.parents, *pair)]

    def _follows_from_others(self, first: int, last: int) -> bool:
        between = self.bound_below[first] & ~(1 << first | 1 << last)
        return any(self.bound_below[v] >> last & 1 for v in _members(between))

    def _last_steps(self, first: int, last: int, open_tails: list[int]) -> list[Pair]:
        """The arrows by which a path from `first` may enter the ancestors of `last`."""
        heads = [v for v in range(len(self.below)) if self.reaches(v, last)]
        outside = [v for v in range(len(self.below)) if not self.reaches(v, last)]
        arrows, reached, newest = [], 1 << first, 1 << first
        while newest:
            arrows += [(t, head) for head in heads for t in _members(open_tails[head] & newest)]
            outside = [v for v in outside if not reached >> v & 1]
            newest = _bits(v for v in outside if (open_tails[v] | _bits(self.parents[v])) & newest)
            reached |= newest
        # An arrow that spares adding others comes first, and so does a head with few parents.
        return sorted(
            arrows, key=lambda a: (not self.reaches(first, a[0]), len(self.parents[a[1]]))
        )


def _joined(below: tuple[int, ...], tail: int, head: int) -> tuple[int, ...]:
    """The descendants of each variable, once an arrow is added."""
    return tuple(own | below[head] if own >> tail & 1 else own for own in below)


def _bits(members: Iterable[int]) -> int:
    return sum(1 << v for v in set(members))


def _members(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1
