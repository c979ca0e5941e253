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

from imsetlp.runtime.arrays import Bytes, Flags, Floats, Ints
from imsetlp.runtime.jit import kernel, step
from imsetlp.scores.families import Families

MOST_CLASSES = 7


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
        _add_rows(families, self, np.ones(self.size), matrix)
        return matrix

    def weighted_sum(self, families: Families, weights: Floats) -> Floats:
        """For each family, the sum of its coefficients under a weight for each cut."""
        total = np.zeros((1, families.size))
        _add_rows(families, self, weights, total)
        return total.ravel()


def blank_cuts(count: int, n: int) -> Cuts:
    rank = np.zeros((count, 1 << MOST_CLASSES))
    return Cuts(np.zeros((count, n + 1), np.uint8), rank, np.zeros(count, np.int64))


def joined(parts: Iterable[Cuts]) -> Cuts:
    return Cuts(*map(np.concatenate, zip(*parts, strict=True)))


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
def _add_rows(families: Families, cuts: Cuts, weights: Floats, matrix: Floats) -> None:
    """Add each weighted cut to its own row of the matrix, or to its only row."""
    for cut in range(len(weights)):
        if weights[cut] == 0:
            continue
        label, rank, row = cuts.label[cut], cuts.rank[cut], matrix[min(cut, len(matrix) - 1)]
        for child in range(len(families.start) - 1):
            if label[child]:
                for family in range(families.start[child], families.start[child + 1]):
                    given = label_of_parents(families, family, label)
                    row[np.uint64(family)] += weights[cut] * (
                        rank[given | label[child]] - rank[given]
                    )
