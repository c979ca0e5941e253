"""Rank cuts, the one type of row in the linear programme.

Each variable has a label, a subset of k classes, and r is a polymatroid rank function on the
classes with r(all) = 1. With L(P) the union of the labels in P, and every class in use, a DAG has

    Σ_i  r(L(pa(i)) ∪ L(i)) − r(L(pa(i)))  ≥  1,

because along a topological order the increments over all predecessors sum to r(all), and
conditioning on the parents alone can only enlarge an increment. k = 1 is a cluster row.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Bytes, Flags, Floats, Ints, Shorts, Words
from imsetlp.runtime.jit import kernel, step
from imsetlp.runtime.threads import mapped
from imsetlp.scores.families import Families

MOST_CLASSES = 7
_CUTS_A_WORD = 8
_RETIRED_A_VARIABLE, _MOST_RETIRED = 25, 4000


class Cuts(NamedTuple):
    label: Bytes  # [cut, variable], and then an empty label for the padding
    rank: Floats  # [cut, set of classes]
    classes: Ints  # how many; zero for the row of a branch, which only has this shape

    @property
    def size(self) -> int:
        return len(self.classes)

    @property
    def hold_everywhere(self) -> Flags:
        return self.classes > 0

    def take(self, which: Ints | Flags | slice) -> "Cuts":
        return Cuts(self.label[which], self.rank[which], self.classes[which])

    def within(self, variables: Ints) -> "Cuts":
        """The cuts that use all their classes on some variables, over those alone."""
        label = np.ascontiguousarray(self.label[:, [*variables, -1]])
        whole = np.bitwise_or.reduce(label, axis=1) == (1 << self.classes) - 1
        return self._replace(label=label).take(whole)

    def placed_at(self, variables: Ints, n: int) -> "Cuts":
        """The inverse of `within`: the same cuts, over all n variables."""
        label = np.zeros((self.size, n + 1), np.uint8)
        label[:, variables] = self.label[:, :-1]
        return self._replace(label=label)

    def coefficients(self, families: Families) -> Floats:
        """The matrix [cut, family]."""
        matrix = np.zeros((self.size, families.size))
        _fill_rows(families, self, matrix)
        return matrix

    def weighted_sum(self, families: Families, weights: Floats, threads: int = 1) -> Floats:
        """For each family, the sum of its coefficients under a weight for each cut."""
        total = np.zeros(families.size)

        def add_up(first: int) -> None:
            space = np.zeros(families.n + 1, np.uint64), np.zeros((_CUTS_A_WORD, len(self.rank.T)))
            _add_up(families, np.arange(first, families.n, threads), self, weights, *space, total)

        mapped(add_up, range(threads), threads)
        return total


def blank_cuts(count: int, n: int) -> Cuts:
    rank = np.zeros((count, 1 << MOST_CLASSES))
    return Cuts(np.zeros((count, n + 1), np.uint8), rank, np.zeros(count, np.int64))


def joined(parts: Iterable[Cuts]) -> Cuts:
    return Cuts(*map(np.concatenate, zip(*parts, strict=True)))


def retiring(idle: Cuts, retired: Cuts) -> Cuts:
    """The pool of cuts that separation tries again. The oldest make room."""
    room = min(_RETIRED_A_VARIABLE * (idle.label.shape[1] - 1), _MOST_RETIRED)
    return joined([idle, retired]).take(slice(room))


@step
def label_of_parents(families: Families, family: int, label: Bytes) -> np.uint8:
    union = np.uint8(0)
    for place in range(families.parents.shape[1]):
        union = np.uint8(union | label[families.parents[np.uint64(family), place]])
    return union


@step
def coefficient(families: Families, family: int, label: Bytes, rank: Floats) -> float:
    given = label_of_parents(families, family, label)
    return float(rank[given | label[families.child[np.uint64(family)]]] - rank[given])


@kernel
def _fill_rows(families: Families, cuts: Cuts, matrix: Floats) -> None:
    for cut in range(len(matrix)):
        label, rank, row = cuts.label[cut], cuts.rank[cut], matrix[cut]
        for child in range(len(families.start) - 1):
            if label[child]:
                for family in range(families.start[child], families.start[child + 1]):
                    row[np.uint64(family)] = coefficient(families, family, label, rank)


@kernel
def _add_up(
    families: Families,
    children: Ints,
    cuts: Cuts,
    weights: Floats,
    labels: Words,
    terms: Floats,
    total: Floats,
) -> None:
    """Take a child's cuts eight at a time, so that one word holds a parent's labels in all."""
    for child in children:
        first, end, held = families.start[child], families.start[child + 1], 0
        for cut in range(len(weights) if end > first else 0):
            if weights[cut] and cuts.label[cut, child]:
                _hold(cuts.label[cut], cuts.rank[cut], child, weights[cut], held, labels, terms)
                held += 1
            if held == _CUTS_A_WORD or (held and cut + 1 == len(weights)):
                _add_held(families.parents[first:end], held, labels, terms, total[first:end])
                held = 0


@step
def _hold(
    label: Bytes, rank: Floats, child: int, weight: float, place: int, labels: Words, terms: Floats
) -> None:
    """Put a cut's labels in one byte of the words, and its weighted coefficients in a table."""
    used = np.uint8(0)
    for variable in range(len(label)):
        labels[variable] |= np.uint64(label[variable]) << np.uint64(8 * place)
        used = np.uint8(used | label[variable])
    for given in range(used + 1):
        terms[place, given] = weight * (rank[np.uint8(given | label[child])] - rank[given])


@step
def _add_held(parents: Shorts, held: int, labels: Words, terms: Floats, total: Floats) -> None:
    for place in range(held, _CUTS_A_WORD):
        terms[place, 0] = 0.0
    for family in range(len(total)):
        given, added = np.uint64(0), 0.0
        for place in range(parents.shape[1]):
            given |= labels[parents[family, place]]
        for place in range(_CUTS_A_WORD):
            added += terms[place, np.uint8(given >> np.uint64(8 * place))]
        total[family] += added
    for variable in range(len(labels)):
        labels[variable] = 0
