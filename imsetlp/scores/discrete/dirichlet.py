"""Log marginal likelihoods under Dirichlet priors that treat all cells alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from imsetlp.data import Accepts, Table
from imsetlp.errors import check_number
from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.columns import arities, part_of
from imsetlp.scores.counting.extensions import TermSums, counter_of
from imsetlp.scores.counting.rows import rows_of
from imsetlp.scores.counting.sparse import sparse_family_sums
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.discrete.cells import CellSum, DifferenceOfSums, SumOfCells, cell_counts
from imsetlp.scores.extensions import ExtendedScores, Members
from imsetlp.scores.gamma import fixed_dirichlet_term, uniform_dirichlet_term
from imsetlp.scores.pruning import ScoresOfChild
from imsetlp.scores.subsets import rough_count


@dataclass(frozen=True)
class WithSampleSize(Criterion):
    """A criterion whose prior weighs as much as `ess` rows."""

    ess: float = 1.0

    accepts: ClassVar[Accepts] = "discrete"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._keep(ess=check_number("ess", self.ess, above=0))


@dataclass(frozen=True)
class BDeu(WithSampleSize, SumOfCells):
    """The log marginal likelihood under a uniform Dirichlet prior (Buntine, 1991).

    `ess`, the equivalent sample size, is the prior's weight in rows.
    """

    name = "bdeu"

    def cell_sum(self) -> CellSum:
        return CellSum(uniform_dirichlet_term, self.ess)

    def dirichlet_prior(self, table: Table, child: int, parents: Sequence[int]) -> Floats:
        """α, with the axes (*parents, child)."""
        ones = _ones(table, child, parents)
        return ones * (self.ess / ones.size)


@dataclass(frozen=True)
class K2(DifferenceOfSums):
    """The log marginal likelihood with α = 1 in each cell (Cooper and Herskovits, 1992)."""

    name = "k2"

    def family_sum(self) -> CellSum:
        return CellSum(fixed_dirichlet_term, 1.0)

    def parents_sum(self, arity: int) -> CellSum:
        return CellSum(fixed_dirichlet_term, float(arity))

    def dirichlet_prior(self, table: Table, child: int, parents: Sequence[int]) -> Floats:
        """α, with the axes (*parents, child)."""
        return _ones(table, child, parents)


@dataclass(frozen=True)
class BDs(WithSampleSize):
    """As BDeu, with `ess` spread only over the parent configurations that occur (Scutari, 2016)."""

    name = "bds"

    def family_scores(self, table: Table, max_parents: int, watch: Watch) -> ScoresOfChild:
        return sparse_family_sums(table, max_parents, uniform_dirichlet_term, self.ess, watch)

    def local_score(self, table: Table, child: int, parents: Sequence[int]) -> float:
        total, observed = CellSum(uniform_dirichlet_term, self.ess), cell_counts(table, parents)
        cells = len(observed) * arities(table)[child]
        family = total.over(cell_counts(table, [*parents, child]), cells)
        return family - total.over(observed, len(observed))

    def extended_scores(self, table: Table, watch: Watch) -> ExtendedScores:
        rows, arity = rows_of(table), arities(table)
        counter, sums = counter_of(table), TermSums(uniform_dirichlet_term, self.ess, rows.unit)

        def scores(child: int, parents: Members, extras: Ints) -> Floats:
            given, family = (counter.extended(own, extras) for own in (parents, (*parents, child)))
            observed = np.bincount(given.table).astype(np.float64)
            return sums(family, observed * arity[child]) - sums(given, observed)

        return scores

    def predicted_seconds(self, table: Table, max_parents: int) -> float:
        n, rows = len(table.columns), len(rows_of(table).weight)
        return 1e-9 * (100 + 6 * rows) * n * rough_count(n - 1, max_parents)

    def dirichlet_prior(self, table: Table, child: int, parents: Sequence[int]) -> Floats:
        """α, with the axes (*parents, child).

        A configuration that does not occur has the same α, so that it predicts uniformly.
        """
        ones = _ones(table, child, parents)
        return ones * float(self.ess / ones.shape[-1] / len(cell_counts(table, parents)))


def _ones(table: Table, child: int, parents: Sequence[int]) -> Floats:
    return np.ones(arities(part_of(table, [*parents, child])))
