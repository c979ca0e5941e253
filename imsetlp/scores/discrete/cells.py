"""Criteria that are sums over the occupied cells of marginal tables."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from imsetlp.data import Accepts, Table
from imsetlp.errors import InputError
from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.columns import arities, categories, part_of
from imsetlp.scores.counting.extensions import TermSums, counter_of
from imsetlp.scores.counting.rows import distinct_rows, rows_of
from imsetlp.scores.counting.terms import CellTerm
from imsetlp.scores.counting.walk import predicted_walk_seconds, sum_cell_terms
from imsetlp.scores.criterion import Criterion, SetFunction
from imsetlp.scores.extensions import ExtendedScores, ExtendedValues, Members, differences
from imsetlp.scores.pruning import ScoresOfChild
from imsetlp.scores.set_function import SetValues
from imsetlp.scores.subsets import Subsets, subsets_of

# The number of cells is a float, which must not overflow when one more variable is added.
_MOST_CELLS = 1e300


class CellSum(NamedTuple):
    """The sum of `term` over the occupied cells of a set's marginal table."""

    term: CellTerm
    parameter: float

    def of_all(self, table: Table, subsets: Subsets, watch: Watch) -> Floats:
        return sum_cell_terms(rows_of(table), subsets, self.term, self.parameter, watch)

    def of(self, table: Table, members: Sequence[int]) -> float:
        return self.over(cell_counts(table, members), count_cells(table, members))

    def extended(self, table: Table) -> ExtendedValues:
        rows, arity = rows_of(table), np.array(arities(table), np.float64)
        counter, sums = counter_of(table), TermSums(self.term, self.parameter, rows.unit)
        return lambda members, extras: sums(
            counter.extended(members, extras), extended_cells(arity, members, extras)
        )

    def over(self, counts: Floats, cells: float) -> float:
        distinct, repeats = np.unique(counts, return_counts=True)
        terms = [self.term(count, cells, self.parameter) for count in distinct.tolist()]
        return math.fsum(repeats * terms)


def cell_counts(table: Table, members: Sequence[int]) -> Floats:
    """The counts of the occupied cells."""
    if not members:
        return np.array([rows_of(table).total])
    cells = distinct_rows(categories(part_of(table, members)), table.weights)
    return cells.weight.astype(np.float64) * cells.unit


def count_cells(table: Table, members: Sequence[int]) -> float:
    return _product(arities(part_of(table, members)))


def extended_cells(arity: Floats, members: Members, extras: Ints) -> Floats:
    """The same for a set with each of some other columns."""
    return _product(arity[list(members)].tolist()) * arity[extras]


def _product(arities: Sequence[float]) -> float:
    if (cells := math.prod(arities)) > _MOST_CELLS:
        raise InputError(f"the table of {len(arities)} variables has over 1e300 cells")
    return float(cells)


def walk_seconds(table: Table, max_parents: int) -> float:
    return predicted_walk_seconds(rows_of(table), max_parents + 1)


class SumOfCells(SetFunction):
    """ť(A) is one sum over the cells of A."""

    accepts: ClassVar[Accepts] = "discrete"

    @abstractmethod
    def cell_sum(self) -> CellSum: ...

    def set_values(self, table: Table, subsets: Subsets, watch: Watch) -> Floats:
        return self.cell_sum().of_all(table, subsets, watch)

    def value(self, table: Table, members: Sequence[int]) -> float:
        return self.cell_sum().of(table, members)

    def extended_values(self, table: Table, watch: Watch) -> ExtendedValues:
        return self.cell_sum().extended(table)

    def predicted_seconds(self, table: Table, max_parents: int) -> float:
        return walk_seconds(table, max_parents)


class DifferenceOfSums(Criterion):
    """A sum over the family's cells, less one over the parents' that knows the child's arity."""

    accepts = "discrete"

    @abstractmethod
    def family_sum(self) -> CellSum: ...

    @abstractmethod
    def parents_sum(self, arity: int) -> CellSum: ...

    def family_scores(self, table: Table, max_parents: int, watch: Watch) -> ScoresOfChild:
        arity = arities(table)
        sets, parent_sets = (subsets_of(len(arity), max_parents + extra) for extra in (1, 0))
        families = SetValues(sets, self.family_sum().of_all(table, sets, watch))
        parents = {
            r: self.parents_sum(r).of_all(table, parent_sets, watch)
            for r in set(arity)
            if not watch.stopped
        }
        return lambda child: families.family_scores(child, watch.stop, parents[arity[child]])

    def local_score(self, table: Table, child: int, parents: Sequence[int]) -> float:
        less = self.parents_sum(arities(table)[child]).of(table, parents)
        return self.family_sum().of(table, [*parents, child]) - less

    def extended_scores(self, table: Table, watch: Watch) -> ExtendedScores:
        arity, families = arities(table), self.family_sum().extended(table)
        by_arity = {
            r: differences(families, self.parents_sum(r).extended(table)) for r in set(arity)
        }
        return lambda child, parents, extras: by_arity[arity[child]](child, parents, extras)

    def predicted_seconds(self, table: Table, max_parents: int) -> float:
        smaller = len(set(arities(table))) * walk_seconds(table, max_parents - 1)
        return walk_seconds(table, max_parents) + smaller

    def numbers_per_set(self, table: Table) -> int:
        return 1 + len(set(arities(table)))
