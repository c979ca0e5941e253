"""A network that obeys the knowledge, or else the clash. No data are needed for either."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.graphs.numbered import Pair, are_adjacent, named_dag
from imsetlp.graphs.reachability import paths_to
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.statements import ADJACENCY, ANCESTOR, ARROW, Link
from imsetlp.runtime.watch import Watch

# Whether any network obeys is NP-complete, though what people know is settled in a few steps.
_MOST_STEPS = 5000


class ClashError(InputError):
    """No network obeys the knowledge; or, where that is not `certain`, none was found."""

    certain = True


class _Draft(NamedTuple):
    """The arrows so far."""

    constraints: Constraints
    permitted: tuple[int, ...]  # each variable's parents that are not forbidden, as bits
    parents: tuple[tuple[int, ...], ...]
    below: tuple[int, ...]  # each variable and its descendants, as bits

    def reaches(self, tail: int, head: int) -> bool:
        return bool(self.below[tail] >> head & 1)

    def with_arrow(self, tail: int, head: int) -> "_Draft":
        parents = (*self.parents[:head], (*self.parents[head], tail), *self.parents[head + 1 :])
        below = tuple(own | self.below[head] if own >> tail & 1 else own for own in self.below)
        return self._replace(parents=parents, below=below)

    def obstacle(self, tail: int, head: int) -> str | None:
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

    def unmet(self) -> Iterator[tuple[Link, list[Pair]]]:
        """Each requirement that is not met, and some arrows of which it needs one."""
        tails = self._open_tails()
        for one, other in self.constraints.adjacent:
            if not are_adjacent(self.parents, one, other):
                arrows = [(a, b) for a, b in ((one, other), (other, one)) if tails[b] >> a & 1]
                arrows.sort(key=lambda arrow: len(self.parents[arrow[1]]))
                yield self.constraints.link(one, ADJACENCY, other), arrows
        for first, last in self.constraints.ancestors:
            if not self.reaches(first, last):
                yield self.constraints.link(first, ANCESTOR, last), self._steps(first, last, tails)

    def _open_tails(self) -> list[int]:
        """For each variable, the tails of the arrows to it that meet no `obstacle`, as bits."""
        limits, forbidden_paths = self.constraints.max_parents, self.constraints.forbidden_paths
        tails = []
        for head, (below, limit) in enumerate(zip(self.below, limits, strict=True)):
            own = self.permitted[head] & ~below if len(self.parents[head]) < limit else 0
            for first, last in forbidden_paths:
                if below >> last & 1:
                    own &= ~self.below[first]
            tails.append(own)
        return tails

    def _steps(self, first: int, last: int, tails: list[int]) -> list[Pair]:
        """The arrows from `first` or its descendants to a variable from which a path may go on."""
        inside, heads = self.below[first], [last]
        seen = inside | 1 << last
        for head in heads:
            if new := (tails[head] | _bits(self.parents[head])) & ~seen:
                heads += _members(new)
                seen |= new
        return [(tail, head) for head in heads for tail in _members(tails[head] & inside)]


def _bits(members: Iterable[int]) -> int:
    return sum(1 << v for v in set(members))


def _members(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1


def witness(constraints: Constraints, max_parents: int, watch: Watch | None = None) -> DAG:
    """A network with few arrows that obeys the constraints and the overall limit."""
    n, constraints = len(constraints.names), constraints.limited_to(max_parents)
    rows = np.packbits(~constraints.forbidden, axis=1, bitorder="little")
    permitted = tuple(int.from_bytes(row, "little") for row in rows)
    draft = _Draft(constraints, permitted, ((),) * n, tuple(1 << v for v in range(n)))
    for head, tail in np.argwhere(constraints.required).tolist():
        if obstacle := draft.obstacle(tail, head):
            raise _clash(f"it requires {constraints.link(tail, ARROW, head)}, but {obstacle}")
        draft = draft.with_arrow(tail, head)
    _check_chains(draft)
    _check_each_requirement(draft)
    return named_dag(_completed(draft).parents, constraints.names)


def _check_chains(draft: _Draft) -> None:
    """Required arrows and paths join up into longer paths, which may be ruled out."""
    constraints, above = draft.constraints, [list(own) for own in draft.parents]
    for first, last in constraints.ancestors:
        above[last].append(first)
    ruled_out = [(a, b, "that is a cycle", [b]) for b, a in constraints.ancestors]
    ruled_out += [
        (a, b, f"{constraints.link(a, ANCESTOR, b)} is forbidden", [])
        for a, b in constraints.non_ancestors
    ]
    for first, last, reason, before in ruled_out:
        if chain := paths_to(above, [last]).get(first):
            path = f" {ANCESTOR} ".join(repr(constraints.names[v]) for v in before + chain)
            raise _clash(f"it requires {path}, but {reason}")


def _check_each_requirement(draft: _Draft) -> None:
    for link in (link for link, arrows in draft.unmet() if not arrows):
        tail, head = map(draft.constraints.names.index, (link.tail, link.head))
        other = draft.obstacle(head, tail) if link.kind == ADJACENCY else "no longer path is open"
        reasons = dict.fromkeys(map(str, [draft.obstacle(tail, head), other]))
        raise _clash(f"it requires {link}, but {', and '.join(reasons)}")


def _completed(start: _Draft) -> _Draft:
    """Depth first, always at the requirement that has the fewest ways left."""
    waiting: list[tuple[_Draft, Pair | None]] = [(start, None)]
    involved: dict[str, None] = {}
    seen: set[object] = set()
    while waiting and len(seen) < _MOST_STEPS + len(start.constraints.adjacent):
        draft, arrow = waiting.pop()
        draft = draft.with_arrow(*arrow) if arrow else draft
        if (key := tuple(map(frozenset, draft.parents))) in seen:
            continue
        seen.add(key)
        if not (unmet := list(draft.unmet())):
            return draft
        link, arrows = min(unmet, key=lambda each: len(each[1]))
        involved[str(link)] = None
        waiting += [(draft, arrow) for arrow in reversed(arrows)]
    links = ", ".join(list(involved)[:8]) + (", ..." if len(involved) > 8 else "")
    if waiting:
        error = ClashError(
            f"no network that has {links} and obeys the rest of the knowledge was found in "
            f"{len(seen):,} steps; if there is one, require some of its arrows"
        )
        error.certain = False
        raise error
    raise _clash(f"no network has {links} and obeys the rest of it, within the parent limit")


def _clash(cause: str) -> ClashError:
    return ClashError(f"the knowledge is contradictory: {cause}")
