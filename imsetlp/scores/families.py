"""Scored families: all that a solver sees of the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from imsetlp.graphs import DAG
from imsetlp.graphs.numbered import named_dag, numbered_parents
from imsetlp.runtime.arrays import Flags, Floats, Indices, Ints, Shorts, Words

MOST_VARIABLES = 2**16 - 1


class Families(NamedTuple):
    """Candidate parent sets, by child and then from the best score down.

    A network is a *choice*: for each variable, the index of its family.
    """

    start: Ints  # variable i has the families start[i]:start[i + 1]
    child: Shorts
    parents: Shorts  # [family, place]: rising, padded with n
    score: Floats

    @property
    def n(self) -> int:
        return len(self.start) - 1

    @property
    def size(self) -> int:
        return len(self.score)

    @property
    def best(self) -> Ints:
        """Each variable's best family, with no regard for cycles."""
        return self.start[:-1]

    @property
    def worst(self) -> Ints:
        """Each variable's last family: its empty parent set, once dominated ones are gone."""
        return self.start[1:] - 1

    def take(self, which: Ints | Flags) -> "Families":
        """The families at some rising indices, or under a mask."""
        child = self.child[which]
        start = np.searchsorted(child, np.arange(self.n + 1))
        return Families(start, child, self.parents[which], self.score[which])

    def best_of_each(self, values: Floats) -> Floats:
        """For each variable, the largest value among its families. Each must have one."""
        return np.maximum.reduceat(values, self.start[:-1])

    def parent_masks(self) -> Words:
        """The parent sets as bits, for at most 64 variables."""
        bits = np.append(np.uint64(1) << np.arange(self.n, dtype=np.uint64), np.uint64(0))
        masks: Words = np.bitwise_or.reduce(bits[self.parents], axis=1)
        return masks

    def sizes(self) -> Ints:
        return np.asarray(np.count_nonzero(self.parents < self.n, axis=1))

    def best_within(self, child: int, parents: Sequence[int]) -> int | None:
        """The child's best family that has no other parents than these."""
        own = self.parents[self.start[child] : self.start[child + 1]]
        fitting = np.flatnonzero(np.isin(own, [*parents, self.n]).all(axis=1))
        return int(self.start[child] + fitting[0]) if len(fitting) else None

    def score_of(self, child: int, parents: Sequence[int]) -> float:
        """Minus infinity if there is no such family."""
        own = slice(self.start[child], self.start[child + 1])
        shared = np.isin(self.parents[own], parents).sum(axis=1)
        same = (shared == len(parents)) & (shared == (self.parents[own] < self.n).sum(axis=1))
        return float(self.score[own][same].max(initial=-np.inf))

    def parents_of(self, family: int) -> list[int]:
        return [parent for parent in self.parents[family].tolist() if parent < self.n]


class Incidence(NamedTuple):
    """For each variable, the families that hold it, as the child or as a parent."""

    start: Ints
    family: Indices


def incidence_of(families: Families) -> Incidence:
    members = np.column_stack([families.child, families.parents])
    order = np.argsort(members.ravel(), kind="stable")
    start = np.searchsorted(members.ravel()[order], np.arange(families.n + 1))
    return Incidence(start, (order // members.shape[1]).astype(np.uint32))


def sorted_families(
    n: int, child: Ints, parents: Ints | Shorts, score: Floats
) -> tuple[Families, Ints]:
    """Put families in their order, and say where each came from. Ties keep their order."""
    order = np.lexsort((-score, child))
    padded = np.full((len(order), max(1, parents.shape[1])), n, np.uint16)
    padded[:, : parents.shape[1]] = np.sort(parents[order], axis=1)
    width = max(1, int((padded < n).any(axis=0).sum()))
    start = np.searchsorted(child[order], np.arange(n + 1))
    child_of = child[order].astype(np.uint16)
    return Families(start, child_of, padded[:, :width].copy(), score[order]), order


def no_families(n: int) -> Families:
    return sorted_families(n, np.empty(0, np.int64), np.empty((0, 1), np.int64), np.empty(0))[0]


def joined_families(parts: list[Families]) -> Families:
    n, width = parts[0].n, max(part.parents.shape[1] for part in parts)
    parents = [
        np.pad(part.parents, ((0, 0), (0, width - part.parents.shape[1])), constant_values=n)
        for part in parts
    ]
    child, score = (np.concatenate([getattr(p, key) for p in parts]) for key in ("child", "score"))
    return sorted_families(n, child, np.vstack(parents), score)[0]


def distinct(families: Families) -> Families:
    """Without the repeats of a family."""
    rows = np.column_stack([families.child, families.parents])
    keys = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    return families.take(np.sort(np.unique(keys, return_index=True)[1]))


def smallest(families: Families, most: int) -> Families:
    """All those up to the largest size at which they number at most so many."""
    sizes = families.sizes()
    return families.take((np.bincount(sizes).cumsum() <= most)[sizes])


def any_network(families: Families) -> Ints:
    """Some network, built in as few layers as may be; -1 for a variable that fits in none."""
    choice = np.full(families.n, -1)
    placed = np.arange(families.n + 1) == families.n
    waiting = np.arange(families.size)
    while len(ready := waiting[placed[families.parents[waiting]].all(axis=1)]):
        children, best = np.unique(families.child[ready], return_index=True)
        choice[children], placed[children] = ready[best], True
        waiting = waiting[~placed[families.child[waiting]]]
    return choice


def admits_a_network(families: Families) -> bool:
    return bool((any_network(families) >= 0).all())


@dataclass(frozen=True)
class LocalScores:
    """Families, and the names of their variables.

    A family's score includes `reward` for each parent that knowledge requires it to be adjacent to.
    """

    names: tuple[str, ...]
    families: Families
    reward: float = 0.0

    def choice_within(self, dag: DAG) -> Ints | None:
        """The best network that has no other arrows than a graph's, if there is one."""
        parents = numbered_parents(dag, self.names)
        choice = [self.families.best_within(child, own) for child, own in enumerate(parents)]
        return None if None in choice else np.array(choice)

    def dag(self, choice: Ints) -> DAG:
        return named_dag([self.families.parents_of(family) for family in choice], self.names)
