"""Splitting a problem into independent parts."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Ints
from imsetlp.scores.families import Families, any_network, sorted_families


class Component(NamedTuple):
    """Variables that may lie on a cycle together. Parents from outside are free of conflict."""

    variables: Ints
    families: Families  # over these variables alone, and relative to each one's best score
    origin: Ints  # each family's index in the whole problem, or -1 for a stand-in

    def real_network(self) -> Ints:
        """A network with no stand-in. Any network that beats it has none either."""
        real = np.flatnonzero(self.origin >= 0)
        return real[any_network(self.families.take(real))]

    def own_choice(self, choice: Ints) -> Ints:
        """A whole network's families here. One that was left out gives way to the empty set."""
        own = self.families.worst
        kept = np.flatnonzero(np.isin(self.origin, choice))
        own[self.families.child[kept]] = kept
        return own


def components(families: Families) -> Iterator[Component]:
    """The strongly connected components of the candidate-parent graph.

    Every run comes here, and importing SciPy's `csgraph` takes longer than solving a small problem.
    So each component is found as the ancestors of a variable that are also its descendants.
    """
    n = families.n
    candidate = np.zeros((n, n + 1), np.bool_)
    candidate[families.child[:, None], families.parents] = True
    candidate = candidate[:, :n]
    loss = families.score - families.score[families.best][families.child]
    relative, left = families._replace(score=loss), np.ones(n, np.bool_)
    while left.any():
        seed = int(left.argmax())
        ancestors = _reach(candidate, seed, left)
        inside = _reach(candidate.T, seed, ancestors)
        left &= ~inside
        yield _component(relative, np.flatnonzero(inside))


def _reach(arrows: Flags, seed: int, within: Flags) -> Flags:
    """A whole front at a time, since the graph may have a million arrows."""
    reached, front = np.zeros_like(within), np.array([seed])
    while len(front):
        reached[front] = True
        front = np.flatnonzero(arrows[front].any(axis=0) & within & ~reached)
    return reached


def _component(families: Families, variables: Ints) -> Component:
    size = len(variables)
    renamed = np.full(families.n + 1, size)
    renamed[variables] = np.arange(size)
    origin = np.concatenate([np.arange(*families.start[v : v + 2]) for v in variables])
    child, parents = renamed[families.child[origin]], renamed[families.parents[origin]]
    score = families.score[origin]
    # A score file need not list empty sets. A stand-in costs more than any real network does.
    penalty = score[np.searchsorted(child, np.arange(size), side="right") - 1].sum() - 1
    own, order = sorted_families(
        size,
        np.append(child, np.arange(size)),
        np.vstack([parents, np.full((size, parents.shape[1]), size)]),
        np.append(score, np.full(size, 2 * penalty)),
    )
    # No family after a variable's best empty one is of any use.
    empty = np.flatnonzero(own.parents[:, 0] == size)
    useful = np.arange(own.size) <= empty[np.searchsorted(empty, own.start[:-1])][own.child]
    return Component(
        variables, own.take(useful), np.append(origin, np.full(size, -1))[order[useful]]
    )
