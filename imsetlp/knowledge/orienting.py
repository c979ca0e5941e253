"""The essential graph among the equivalent DAGs that obey the knowledge.

Required and forbidden arrows orient edges by Meek's rules. Limits on parents and statements about
paths follow no local rule, so for each edge that is still open we look for an equivalent DAG that
obeys and has it reversed.
"""

import heapq
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from imsetlp.graphs import DAG, Arrow, EssentialGraph, essential_graph
from imsetlp.graphs.reachability import ancestors, paths_to
from imsetlp.knowledge.constraints import Constraints
from imsetlp.names import places


def oriented(dag: DAG, constraints: Constraints, given: list[Arrow]) -> EssentialGraph:
    """`dag` must obey. `given` lists its arrows that the model itself orients."""
    graph = essential_graph(dag, given + known_arrows(dag, constraints))
    limits = constraints.max_parents
    if constraints.about_paths or ((limits > 0) & (limits < len(limits) - 1)).any():
        graph = _with_irreversible_edges(dag, graph, constraints)
    by_data = set(essential_graph(dag, given).arrows)
    return replace(graph, by_knowledge=tuple(a for a in graph.arrows if a not in by_data))


def known_arrows(dag: DAG, constraints: Constraints) -> list[Arrow]:
    """Those that are required, or may not be reversed."""
    place = places(constraints.names)
    fixed = constraints.required | constraints.forbidden.T
    return [(tail, head) for tail, head in dag.arrows if fixed[place[head], place[tail]]]


def members_by_parents(
    dag: DAG, edges: Iterable[Arrow], constraints: Constraints, names: Collection[str]
) -> Iterator[DAG]:
    """For each choice of parents that the named variables can have, a DAG of the class with it.

    The class holds the equivalent DAGs that obey and differ from `dag` only on the open `edges`.
    """
    members, is_open = _ObeyingMembers(dag, constraints), set(map(frozenset, edges))
    settled = [arrow for arrow in dag.arrows if frozenset(arrow) not in is_open]
    choices = [(a, b) for a, b in dag.arrows if {a, b} in is_open and (a in names or b in names)]
    waiting = [(dag, list[Arrow]())]
    while waiting:
        member, chosen = waiting.pop()
        for one, other in choices[len(chosen) :]:
            tail, head = (one, other) if one in member.parents[other] else (other, one)
            if turned := members.having([*settled, *chosen, (head, tail)]):
                waiting.append((turned, [*chosen, (head, tail)]))
            chosen = [*chosen, (tail, head)]
        yield member


def _with_irreversible_edges(
    dag: DAG, graph: EssentialGraph, constraints: Constraints
) -> EssentialGraph:
    members, rank = _ObeyingMembers(dag, constraints), places(dag.topological_order)
    # Late arrows first: reversing one reverses many above it, and that answers for them too.
    undecided = sorted(set(dag.arrows) - set(graph.arrows), key=lambda a: (rank[a[1]], rank[a[0]]))
    while undecided:
        tail, head = undecided.pop()
        if member := members.having([*graph.arrows, (head, tail)]):
            undecided = [(a, b) for a, b in undecided if a in member.parents[b]]
        else:
            graph = essential_graph(dag, [*graph.arrows, (tail, head)])
            settled = set(graph.arrows)
            undecided = [arrow for arrow in undecided if arrow not in settled]
    return graph


class _ObeyingMembers:
    """A search among the DAGs that are equivalent to one that obeys."""

    def __init__(self, dag: DAG, constraints: Constraints) -> None:
        names = constraints.names
        self._dag, self._rank = dag, places(dag.topological_order)
        self._neighbours = {v: {*dag.parents[v], *dag.children[v]} for v in names}
        self._compelled = set(essential_graph(dag).arrows)
        self._limit = dict(zip(names, constraints.max_parents.tolist(), strict=True))
        self._required = [(names[a], names[b]) for a, b in constraints.ancestors]
        self._forbidden = [(names[a], names[b]) for a, b in constraints.non_ancestors]

    def having(self, arrows: list[Arrow]) -> DAG | None:
        """One that obeys and has these arrows, which include the compelled ones; or None.

        A member that breaks a statement about a path is ruled out by fixing an edge of that path,
        one way and then the other.
        """
        waiting = [arrows]
        while waiting:
            if (member := self._extension(fixed := waiting.pop())) is None:
                continue
            if not (remedies := list(self._remedies(member, fixed))):
                return member
            if arrows_to_turn := min(remedies, key=len):
                tail, head = arrows_to_turn[0]
                waiting += [[*fixed, (tail, head)], [*fixed, (head, tail)]]
        return None

    def _extension(self, arrows: list[Arrow]) -> DAG | None:
        """A member with these arrows, within the limits, in which no required path must go back.

        As Dor and Tarsi (1992) do, take away a variable that can come last, again and again. That
        never hinders the others, so any will do. The latest in our DAG changes the least.
        """
        later: dict[str, list[str]] = {name: [] for name in self._neighbours}
        for first, last in (*arrows, *self._required):
            later[first].append(last)
        parents: dict[str, set[str]] = {}
        order = self._dag.topological_order
        to_try = sorted(-rank for rank in range(len(order)))  # a heap, with the latest on top
        while to_try:
            name = order[-heapq.heappop(to_try)]
            tails = {v for v in self._neighbours[name] if v not in parents}
            is_sink = name not in parents and all(last in parents for last in later[name])
            if is_sink and self._can_take(name, tails):
                parents[name] = tails
                for waiting in (*tails, *(a for a, b in self._required if b == name)):
                    heapq.heappush(to_try, -self._rank[waiting])
        return DAG(parents) if len(parents) == len(later) else None

    def _can_take(self, name: str, tails: set[str]) -> bool:
        """Whether these parents are within the limit, and make no new immorality."""
        return len(tails) <= self._limit[name] and all(
            (tail, name) in self._compelled or tails - self._neighbours[tail] == {tail}
            for tail in tails
        )

    def _remedies(self, member: DAG, fixed: list[Arrow]) -> Iterator[list[Arrow]]:
        """For each statement that the member breaks, its arrows whose reversal may help.

        With none, no member that has the `fixed` arrows obeys.
        """
        present = [(a, b) for a, b in self._forbidden if a in ancestors(member.parents, [b])]
        absent = [(a, b) for a, b in self._required if a not in ancestors(member.parents, [b])]
        settled = set(essential_graph(member, fixed).arrows) if present or absent else set()
        for first, last in present:
            path = paths_to(member.parents, [last])[first]
            yield [arrow for arrow in pairwise(path) if arrow not in settled]
        for first, last in absent:
            possible = {
                name: sorted(v for v in around if (name, v) not in settled)
                for name, around in self._neighbours.items()
            }
            path = paths_to(possible, [last]).get(first, [])
            yield [(b, a) for a, b in pairwise(path) if b in member.parents[a]]
