"""Sets of variables as nodes, and each family (i, P) as an arc from P to P ∪ {i}.

Family variables are a flow on the arcs, and what leaves a node is w = u − δ_N + δ_∅. By the
max-flow min-cut theorem, w comes from a flow exactly when no class of sets that is closed under the
arcs has a positive sum. With all families as arcs, those conditions are the specific rows.
"""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import csgraph, csr_array

from imsetlp.errors import InputError
from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.scores.extensions import Members
from imsetlp.scores.families import Families

# Rows are dense in the sets, so a larger lattice is too slow to write down, let alone to solve.
MOST_SETS, MOST_INCLUSIONS = 20_000, 600_000
_MOST_FLOW = 2**30  # scipy's flows are 32-bit integers


class Lattice:
    """The sets that some family contains, by size. The empty set is first, then each variable."""

    def __init__(self, families: Families) -> None:
        tails = [tuple(families.parents_of(family)) for family in range(families.size)]
        heads = [
            tuple(sorted((child, *parents)))
            for child, parents in zip(families.child.tolist(), tails, strict=True)
        ]
        self.sets = with_subsets(heads)
        self.size = len(self.sets)
        self.index = {members: node for node, members in enumerate(self.sets)}
        self.tail, self.head = (np.array([self.index[s] for s in ends]) for ends in (tails, heads))
        self.members = padded(self.sets, families.n)
        self.arcs = csr_array((np.ones(len(tails)), (self.tail, self.head)), (self.size,) * 2)

    def parts(self) -> list[Ints]:
        """The groups of sets that arcs connect. Each is closed, and so is its complement."""
        count, part = csgraph.connected_components(self.arcs, directed=False)
        return [np.flatnonzero(part == number) for number in range(count)]

    def above(self, node: int) -> Ints:
        """The least closed class that holds a set."""
        return _reached(self.arcs, node)

    def below(self, node: int) -> Ints:
        """The sets from which arcs lead to a set. The others are a closed class."""
        return _reached(self.arcs.T, node)

    def supersets(self, node: int) -> Ints:
        held = np.isin(self.members, self.sets[node]).sum(axis=1)
        return np.flatnonzero(held == len(self.sets[node]))

    def minimal_sets(self, closed: Ints) -> tuple[Members, ...]:
        """The sets of a closed class that no arc from within it reaches."""
        inside = np.zeros(self.size, np.bool_)
        inside[closed] = True
        inside[self.head[inside[self.tail]]] = False
        return tuple(self.sets[node] for node in np.flatnonzero(inside))

    def flow(self, w: Floats) -> tuple[Floats, Iterator[Ints], Iterator[Ints]]:
        """Send as much of w along the arcs as will go.

        Returns the flow on each arc, then the closed classes that are left with a surplus, then
        the complements of closed classes that are left with a deficit. Each is a violated row.
        """
        whole = np.array_equal(w, np.rint(w))
        scale = 1.0 if whole else _MOST_FLOW / (2 * np.abs(w).sum())
        supply = np.rint(w * scale)
        source, sink = self.size, self.size + 1
        givers, takers = np.flatnonzero(supply > 0), np.flatnonzero(supply < 0)
        tails = np.concatenate([self.tail, np.full_like(givers, source), takers])
        heads = np.concatenate([self.head, givers, np.full_like(takers, sink)])
        room = np.concatenate(
            [np.full(len(self.tail), _MOST_FLOW), supply[givers], -supply[takers]]
        )
        network = csr_array((room.astype(np.int32), (tails, heads)), (sink + 1,) * 2)
        flow = csgraph.maximum_flow(network, source, sink).flow
        spare = (network - flow) > 0
        # What a set could not send stays within its reach, which is closed. Likewise backwards.
        forward = spare[:source, :source]
        backward = forward.T.tocsr()
        return (
            flow[self.tail, self.head] / scale,
            (_reached(forward, node) for node in spare[[source], :source].nonzero()[1]),
            (_reached(backward, node) for node in spare[:source, [sink]].nonzero()[0]),
        )


def with_subsets(sets: Iterable[Members]) -> list[Members]:
    """The sets and all their subsets, by size."""
    found: set[Members] = set()
    inclusions = 0
    waiting = list(set(sets))
    while waiting:
        if (members := waiting.pop()) not in found:
            found.add(members)
            inclusions += 2 ** len(members)
            check_size(len(found), inclusions)
            waiting += itertools.combinations(members, max(0, len(members) - 1))
    return sorted(found, key=lambda members: (len(members), members))


def subsets_within(members: Members) -> Iterator[Members]:
    for size in range(len(members) + 1):
        yield from itertools.combinations(members, size)


def padded(sets: list[Members], n: int) -> Ints:
    """One row for each set, filled up with n."""
    width = max(1, *map(len, sets))
    return np.array([members + (n,) * (width - len(members)) for members in sets])


def check_size(sets: int, inclusions: int) -> None:
    if sets > MOST_SETS or inclusions > MOST_INCLUSIONS:
        raise InputError(
            f"the imset is too large for a programme (at most {MOST_SETS:,} sets, with "
            f"{MOST_INCLUSIONS:,} subsets between them); lower --max-parents (max_parents=), "
            "or use --formulation family (formulation='family')"
        )


def _reached(arcs: csr_array, start: int) -> Ints:
    return np.sort(csgraph.breadth_first_order(arcs, start, return_predecessors=False))
