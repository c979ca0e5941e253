"""Normalised maximum likelihood, with the exact regret."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from imsetlp.data import Table
from imsetlp.errors import InputError
from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.runtime.jit import kernel
from imsetlp.runtime.watch import Watch
from imsetlp.scores.columns import arities, weights_of
from imsetlp.scores.counting.rows import rows_of
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.discrete.cells import (
    CellSum,
    DifferenceOfSums,
    SumOfCells,
    count_cells,
    extended_cells,
)
from imsetlp.scores.extensions import ExtendedValues, Members
from imsetlp.scores.gamma import likelihood_term, regret, regretted_likelihood_term
from imsetlp.scores.subsets import Subsets

_LIKELIHOOD = CellSum(likelihood_term, 0.0)
# The exact regret takes about √N steps for each size of table.
_MOST_ROWS = 1e10


class _WithRegret(Criterion):
    def for_table(self, table: Table) -> Self:
        weights = weights_of(table)
        if (weights % 1).any() or weights.sum() > _MOST_ROWS:
            raise InputError(
                f"{self.name} needs weights that are whole counts, of at most 1e10 rows in all; "
                "choose another --score (score=)"
            )
        return self


@dataclass(frozen=True)
class QNML(_WithRegret, SumOfCells):
    """The quotient NML criterion (Silander, Leppä-aho, Jääsaari and Roos, 2018)."""

    name = "qnml"

    def cell_sum(self) -> CellSum:
        return _LIKELIHOOD

    def set_values(self, table: Table, subsets: Subsets, watch: Watch) -> Floats:
        import pandas as pd

        values = super().set_values(table, subsets, watch)
        if not watch.stopped:
            which, cells = pd.factorize(subsets.fold(np.multiply, np.array(arities(table), float)))
            _replace_by_regrets(rows_of(table).total, cells, watch.stop)
            values -= cells[which]
        return values

    def value(self, table: Table, members: Sequence[int]) -> float:
        penalty = regret(rows_of(table).total, count_cells(table, members))
        return super().value(table, members) - penalty

    def extended_values(self, table: Table, watch: Watch) -> ExtendedValues:
        likelihoods, arity = super().extended_values(table, watch), np.array(arities(table), float)
        penalty = functools.cache(functools.partial(regret, rows_of(table).total))

        def values(members: Members, extras: Ints) -> Floats:
            cells = extended_cells(arity, members, extras).tolist()
            return likelihoods(members, extras) - np.fromiter(map(penalty, cells), np.float64)

        return values

    def numbers_per_set(self, table: Table) -> int:
        return 3


@dataclass(frozen=True)
class FNML(_WithRegret, DifferenceOfSums):
    """The factorised NML criterion (Silander, Roos, Kontkanen and Myllymäki, 2008)."""

    name = "fnml"

    def family_sum(self) -> CellSum:
        return _LIKELIHOOD

    def parents_sum(self, arity: int) -> CellSum:
        return CellSum(regretted_likelihood_term, float(arity))


@kernel
def _replace_by_regrets(total: float, cells: Floats, stop: Flags) -> None:
    for place in range(len(cells)):
        if not stop[0]:
            cells[place] = regret(total, cells[place])
