"""Knowledge as the searches use it, by the variables' numbers."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.graphs.numbered import Pair, Parents, are_adjacent, numbered_parents
from imsetlp.graphs.reachability import ancestors
from imsetlp.knowledge.statements import ADJACENCY, ANCESTOR, ARROW, Knowledge, Link
from imsetlp.names import nearest_name, places
from imsetlp.runtime.arrays import Flags, Ints


class Ban(NamedTuple):
    """No arrow may lead from any of `tails` to any of `heads`."""

    tails: Sequence[int]
    heads: Sequence[int]
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Constraints:
    """Those on one family at a time come first. The lists of pairs join several families."""

    names: tuple[str, ...]
    forbidden: Flags  # [child, parent]
    required: Flags  # [child, parent]
    max_parents: Ints
    one_of: tuple[tuple[int, frozenset[int]], ...]  # a child, and a set that holds a parent of it
    adjacent: list[Pair]
    ancestors: list[Pair]  # (ancestor, descendant)
    non_ancestors: list[Pair]
    bans: tuple[Ban, ...]

    @classmethod
    def of(cls, knowledge: Knowledge, names: tuple[str, ...], *bans: Ban) -> Self:
        place, n = places(names), len(names)
        _check_names(knowledge, place)

        def pairs(links: Iterable[Link], kind: str) -> list[Pair]:
            return [(place[link.tail], place[link.head]) for link in links if link.kind == kind]

        limits = np.array([min(n - 1, knowledge.max_parents.get(name, n)) for name in names])
        adjacent = sorted({(min(pair), max(pair)) for pair in pairs(knowledge.require, ADJACENCY)})
        forbidden, required = np.zeros((2, n, n), np.bool_)
        paths = pairs(knowledge.require, ANCESTOR), pairs(knowledge.forbid, ANCESTOR)
        bare = cls(names, forbidden, required, limits, (), adjacent, *paths, ())
        return bare.banning(*_bans(knowledge, place), *bans).requiring(
            pairs(knowledge.require, ARROW)
        )

    @property
    def local(self) -> bool:
        """Whether any DAG of families that obey, obeys."""
        return not (self.adjacent or self.about_paths)

    @property
    def about_paths(self) -> bool:
        return bool(self.ancestors or self.non_ancestors)

    @property
    def forbidden_paths(self) -> list[Pair]:
        """Those that are stated, and the reverse of each required one."""
        return self.non_ancestors + [(last, first) for first, last in self.ancestors]

    def limited_to(self, max_parents: int) -> Self:
        return replace(self, max_parents=np.minimum(self.max_parents, max_parents))

    def banning(self, *bans: Ban) -> Self:
        forbidden = self.forbidden.copy()
        for ban in bans:
            forbidden[np.ix_(ban.heads, ban.tails)] = True
        np.fill_diagonal(forbidden, False)
        return replace(self, forbidden=forbidden, bans=self.bans + bans)

    def requiring(self, arrows: Iterable[Pair]) -> Self:
        required = self.required.copy()
        for tail, head in arrows:
            required[head, tail] = True
        return replace(self, required=required)

    def with_a_parent(self, child: int, among: Iterable[int]) -> Self:
        return replace(self, one_of=(*self.one_of, (child, frozenset(among))))

    def neighbours(self) -> Flags:
        """`adjacent`, as a symmetric matrix."""
        matrix = np.zeros_like(self.required)
        for one, other in self.adjacent:
            matrix[one, other] = matrix[other, one] = True
        return matrix

    def parent_cases(self, child: int) -> Iterator[tuple[Ints, Flags]]:
        """Required parents and allowed ones, such that each set that obeys meets just one case.

        Where one of several variables must be a parent, each case says which is the first.
        """
        clauses = [sorted(among) for own, among in self.one_of if own == child]
        for firsts in itertools.product(*clauses):
            allowed, required = ~self.forbidden[child], self.required[child].copy()
            allowed[child], required[list(firsts)] = False, True
            for first, among in zip(firsts, clauses, strict=True):
                allowed[among[: among.index(first)]] = False
            if required.sum() <= self.max_parents[child] and allowed[required].all():
                yield np.flatnonzero(required), allowed

    def parents_in(self, dag: DAG) -> list[list[int]]:
        return numbered_parents(dag, self.names)

    def breach(self, dag: DAG) -> str | None:
        """What the graph does against the knowledge, or None if it obeys."""
        return next(self._breaches(self.parents_in(dag)), None)

    def hold_across_families(self, parents: Parents) -> bool:
        """Whether a graph obeys what is known about adjacencies and paths."""
        return not any(self._breaches_across_families(parents))

    def why_forbidden(self, tail: int, head: int) -> str:
        return next(ban.reason for ban in self.bans if tail in ban.tails and head in ban.heads)

    def link(self, tail: int, kind: str, head: int) -> Link:
        return Link(self.names[tail], kind, self.names[head])

    def _breaches(self, parents: Parents) -> Iterator[str]:
        for head, tails in enumerate(parents):
            for tail in (tail for tail in tails if self.forbidden[head, tail]):
                yield f"it has {self.link(tail, ARROW, head)}, but {self.why_forbidden(tail, head)}"
            if len(tails) > (limit := self.max_parents[head]):
                yield f"{self.names[head]!r} has {len(tails)} parents, and its limit is {limit}"
        for head, tail in np.argwhere(self.required).tolist():
            if tail not in parents[head]:
                yield f"it lacks {self.link(tail, ARROW, head)}"
        yield from self._breaches_across_families(parents)

    def _breaches_across_families(self, parents: Parents) -> Iterator[str]:
        for one, other in self.adjacent:
            if not are_adjacent(parents, one, other):
                yield f"it lacks {self.link(one, ADJACENCY, other)}"
        for tail, head in self.ancestors:
            if tail not in ancestors(parents, [head]):
                yield f"it lacks {self.link(tail, ANCESTOR, head)}"
        for tail, head in self.non_ancestors:
            if tail in ancestors(parents, [head]):
                yield f"it has {self.link(tail, ANCESTOR, head)}"


def _check_names(knowledge: Knowledge, place: dict[str, int]) -> None:
    if unknown := [name for name in knowledge.names if name not in place]:
        name = unknown[0]
        nearest = nearest_name(name, place, likeness=0)
        raise InputError(
            f"the knowledge names {name!r}, which is not a variable; did you mean {nearest!r}?"
        )


def _bans(knowledge: Knowledge, place: dict[str, int]) -> Iterator[Ban]:
    everyone = range(len(place))
    for link in knowledge.forbid:
        tail, head = [place[link.tail]], [place[link.head]]
        yield Ban(tail, head, f"{link} is forbidden")
        if link.kind == ADJACENCY:
            yield Ban(head, tail, f"{link} is forbidden")
    if knowledge.allow is not None:
        yield from _outside(knowledge.allow + knowledge.require, place)
    earlier: list[int] = []
    for tier in knowledge.tiers:
        members = [place[name] for name in tier]
        yield Ban(members, earlier, "no arrow may lead to an earlier tier")
        earlier = earlier + members
    for name in knowledge.roots:
        yield Ban(everyone, [place[name]], f"{name!r} is a root")
    for name in knowledge.leaves:
        yield Ban([place[name]], everyone, f"{name!r} is a leaf")
    for name in (name for name, limit in knowledge.max_parents.items() if not limit):
        yield Ban(everyone, [place[name]], f"{name!r} may have no parents")


def _outside(links: Iterable[Link], place: dict[str, int]) -> Iterator[Ban]:
    """For each variable, the parents that none of the arrows and adjacencies gives it."""
    allowed = np.eye(len(place), dtype=np.bool_)  # [child, parent]
    for link in links:
        tail, head = place[link.tail], place[link.head]
        allowed[head, tail] |= link.kind != ANCESTOR
        allowed[tail, head] |= link.kind == ADJACENCY
    for head, row in enumerate(allowed):
        if tails := np.flatnonzero(~row).tolist():
            yield Ban(tails, [head], "it is not among the allowed edges")
