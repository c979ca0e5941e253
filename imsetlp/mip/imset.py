"""What the standard and the characteristic formulation share.

In both, the columns determine w = u − δ_N + δ_∅ by an affine map. Rows are written for w, and then
carried back to the columns.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from imsetlp.mip.family import FamilyFormulation
from imsetlp.mip.inequalities import supermodular_values
from imsetlp.mip.lattice import Lattice
from imsetlp.mip.model import (
    Constraint,
    Formulation,
    Model,
    Sense,
    class_name,
    constraint,
    cut_name,
    distinct,
)
from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.scores.families import LocalScores
from imsetlp.solvers.branch_and_cut.cuts import Cuts


@dataclass
class ImsetFormulation(Formulation):
    """A programme whose columns are the coordinates of an imset."""

    scores: LocalScores
    model: Model
    lattice: Lattice
    to_w: csr_array  # [set, column]: w = to_w @ values + origin
    origin: Floats
    from_families: csr_array  # [column, family]: values = from_families @ x + offset
    offset: Floats
    _by_column: csr_array = field(init=False)

    def __post_init__(self) -> None:
        self._by_column = self.to_w.T.tocsr()

    def row(self, weights: Floats, sense: Sense, bound: float, name: str) -> Constraint:
        """The row ⟨weights, w⟩ `sense` `bound`."""
        return constraint(
            self._by_column @ weights, sense, bound - float(weights @ self.origin), name
        )

    def class_row(self, nodes: Ints, sense: Sense, bound: float, name: str) -> Constraint:
        """The row on the sum of w over a class of sets."""
        return self.row(
            np.bincount(nodes, minlength=self.lattice.size).astype(np.float64), sense, bound, name
        )

    def values_of(self, x: Floats) -> Floats:
        values: Floats = self.from_families @ x + self.offset
        return values

    def rank_rows(self, cuts: Cuts) -> Iterator[Constraint]:
        """The non-specific rows of the supermodular m(T) = Σ_{i∈T} r(i) − r(T)."""
        for cut, (label, rank) in enumerate(zip(cuts.label, cuts.rank, strict=True)):
            m = supermodular_values(label, rank, self.lattice.members)
            yield self.row(m, ">=", 1 - rank[label].sum(), cut_name(cuts, cut))

    def family_weights(self, values: Floats) -> tuple[Floats, Iterator[Constraint]]:
        x, surpluses, deficits = self.lattice.flow(self.to_w @ values + self.origin)
        return x, self._specific_rows(surpluses, deficits)

    def first_rows(self) -> Iterator[Constraint]:
        """The specific rows that one set generates. They save the first rounds of generation."""
        for node in range(self.lattice.size):
            yield from self._specific_rows([self.lattice.above(node)], [self.lattice.below(node)])

    def complete_model(self) -> Model:
        """Tie the coordinates to family variables, which have a compact proof of acyclicity."""
        below, own = FamilyFormulation(self.scores).complete_model(), self.model
        first, ties = len(own.columns), self.from_families
        rows = [row._replace(columns=row.columns + first) for row in below.rows]
        for column, offset in enumerate(self.offset.tolist()):
            span = slice(*ties.indptr[column : column + 2])
            columns = np.append(column, first + ties.indices[span])
            weights, name = np.append(1.0, -ties.data[span]), f"tie_{own.columns[column].name}"
            rows.append(Constraint(columns, weights, "==", offset, name))
        costless = [column._replace(cost=0.0) for column in below.columns]
        return Model(own.columns + costless, own.constant, distinct(own.rows) + rows)

    def _specific_rows(
        self, closed: Iterable[Ints], complements: Iterable[Ints]
    ) -> Iterator[Constraint]:
        lattice = self.lattice
        for nodes in closed:
            yield self.class_row(nodes, "<=", 0, class_name(lattice.minimal_sets(nodes)))
        for nodes in complements:
            others = np.delete(np.arange(lattice.size), nodes)
            yield self.class_row(nodes, ">=", 0, class_name(lattice.minimal_sets(others)))
