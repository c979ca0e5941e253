"""Branching on the knowledge that a solver cannot enforce family by family.

Adjacencies and ancestors concern several families at once. A solver ignores them, and if its
optimum breaks one, the problem is split into subproblems that exclude that network and together
keep every network that obeys.
"""

from collections.abc import Iterator
from typing import NamedTuple

from imsetlp.graphs import DAG
from imsetlp.graphs.numbered import are_adjacent, arrows_in, descendants
from imsetlp.graphs.reachability import ancestors, paths_to
from imsetlp.knowledge.constraints import Ban, Constraints


class Subproblem(NamedTuple):
    """Constraints on single families, which a solver keeps, and fences, which it does not.

    No directed path crosses a fence, from one of its `tails` to one of its `heads`.
    """

    constraints: Constraints
    fences: tuple[Ban, ...]

    @classmethod
    def whole(cls, constraints: Constraints) -> "Subproblem":
        """The root of the branching, which holds every network that obeys."""
        fences = tuple(Ban([a], [b]) for a, b in constraints.forbidden_paths)
        return cls(constraints.banning(*fences) if fences else constraints, fences)

    def without(self, dag: DAG) -> list["Subproblem"]:
        """Branch: subproblems that keep the networks that obey, and not `dag`, which does not."""
        constraints, parents = self.constraints, self.constraints.parents_in(dag)
        for one, other in constraints.adjacent:
            if not are_adjacent(parents, one, other):
                arrows = [(one, other), (other, one)]
                return [self._replace(constraints=constraints.requiring([a])) for a in arrows]
        for place, fence in enumerate(self.fences):
            paths = paths_to(parents, fence.heads)
            if path := next((own for v, own in paths.items() if v in fence.tails), None):
                return list(self._fenced(place, path))
        for first, last in constraints.ancestors:
            if first not in (above := ancestors(parents, [last])):
                # Either end of the path may be the costly one, so they take turns.
                if len(constraints.one_of) % 2:
                    return list(self._crossed(_others(above, len(parents)), above))
                below = descendants(parents, first)
                return list(self._crossed(below, above + _others(above + below, len(parents))))
        raise AssertionError("the graph obeys")

    def _fenced(self, place: int, path: list[int]) -> Iterator["Subproblem"]:
        """Some step of the path leads from a descendant of the tails to a variable that is none."""
        tails, heads, _ = self.fences[place]
        for step in range(1, len(path)):
            fence = Ban([*tails, *path[1:step]], [*heads, path[step]])
            fences = (*self.fences[:place], fence, *self.fences[place + 1 :])
            yield Subproblem(self.constraints.banning(fence), fences)

    def _crossed(self, tails: list[int], heads: list[int]) -> Iterator["Subproblem"]:
        """An arrow leads from the tails to the heads, so one is the first with such a parent."""
        for place, head in enumerate(heads):
            constraints = self.constraints.banning(Ban(tails, heads[:place]))
            yield self._replace(constraints=constraints.with_a_parent(head, tails))


def local_constraints_around(constraints: Constraints, dag: DAG) -> Constraints:
    """Constraints on single families that `dag` meets, and only networks that obey as it does."""
    if constraints.local:
        return constraints
    parents, bans = constraints.parents_in(dag), []
    for first, _ in constraints.non_ancestors:
        below = descendants(parents, first)
        bans.append(Ban(below, _others(below, len(parents))))
    return constraints.banning(*bans).requiring(arrows_in(parents))


def _others(variables: list[int], n: int) -> list[int]:
    return sorted(set(range(n)).difference(variables))
