"""Maximise s_D − ⟨t_D, u⟩ over the standard imsets u (Studený and Haws, 2013)."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, eye_array

from imsetlp.imsets import Row, cluster_rows, equality_rows, specific_rows
from imsetlp.mip.imset import ImsetFormulation
from imsetlp.mip.lattice import MOST_INCLUSIONS, Lattice, check_size, padded, with_subsets
from imsetlp.mip.model import Column, Constraint, Model, class_name, column_name, distinct
from imsetlp.runtime.arrays import Floats
from imsetlp.scores.extensions import Members
from imsetlp.scores.families import LocalScores, sorted_families
from imsetlp.scores.vectors import DataVector

# Five variables have 7,579 specific rows: few for a file, but slower than generating some.
_MOST_LISTED_AT_FIRST, MOST_LISTED = 4, 5


class StandardFormulation(ImsetFormulation):
    """A column u(T) for each set T that a family may contain.

    On the other sets u is fixed: it is 1 at N and 0 elsewhere. The terms s_D and t_D(N) u(N) then
    cancel, and neither is ever computed.

    Given the `survivors` of the pruning, only those families count. The columns are then far fewer,
    and each integer point is a network of these families.
    """

    def __init__(self, vector: DataVector, survivors: LocalScores | None = None) -> None:
        n, t = len(vector.names), _coordinates(vector)
        parentless = vector.set_values.parentless_scores()
        scores = survivors or _families_within(
            vector.names, _usable_sets(vector, t, parentless), t, parentless
        )
        lattice = Lattice(scores.families)
        offset = np.array([(len(members) == n) - (not members) for members in lattice.sets], float)
        columns = [
            Column(column_name("u", members), -t[members], shift - 1, shift + n - len(members))
            for members, shift in zip(lattice.sets, offset.tolist(), strict=True)
        ]
        model = Model(columns, math.fsum(parentless), [])
        model.constant -= float(model.costs @ offset)
        arcs = np.arange(len(lattice.tail))
        ends = np.append(lattice.tail, lattice.head), np.tile(arcs, 2)
        outflow = csr_array((np.repeat([1.0, -1.0], len(arcs)), ends))
        identity = eye_array(lattice.size, format="csr")
        super().__init__(scores, model, lattice, identity, -offset, outflow, offset)
        model.rows += distinct(
            self._listed_rows() if n <= _MOST_LISTED_AT_FIRST else self._equalities()
        )

    def first_rows(self) -> Iterator[Constraint]:
        """Add the non-specific rows Σ_{T⊇S} u(T) ≥ 0, which say that c(S) ≤ 1."""
        yield from super().first_rows()
        for node in range(len(self.scores.names) + 1, self.lattice.size):
            yield self.class_row(
                self.lattice.supersets(node),
                ">=",
                -1,
                column_name("characteristic", self.lattice.sets[node]),
            )

    def complete_model(self) -> Model:
        if len(self.scores.names) > MOST_LISTED:
            return super().complete_model()
        rows = distinct([*self.model.rows, *self._listed_rows()])
        return Model(self.model.columns, self.model.constant, rows)

    def _equalities(self) -> Iterator[Constraint]:
        yield self.class_row(np.arange(self.lattice.size), "==", 0, "equality")
        for variable in range(len(self.scores.names)):
            nodes = np.nonzero(self.lattice.members == variable)[0]
            yield self.class_row(nodes, "==", -1, column_name("equality", [variable]))

    def _listed_rows(self) -> Iterator[Constraint]:
        names = self.scores.names
        sets = [frozenset(names[v] for v in members) for members in self.lattice.sets]
        for row in itertools.chain(equality_rows(names), specific_rows(names), cluster_rows(names)):
            weight = dict(row.coefficients.items())
            shift = weight.get(frozenset(names), 0) - weight.get(frozenset(), 0)
            weights = np.array([weight.get(members, 0) for members in sets], float)
            yield self.row(weights, row.sense, row.bound - shift, _listed_name(row, names))


def _listed_name(row: Row, names: tuple[str, ...]) -> str:
    """The row's kind and its set, both read off the sets that have a coefficient."""
    kind, sets = row.label.partition(" ")[0], list(row.coefficients)
    minimal = [sorted(map(names.index, s)) for s in sets if not any(other < s for other in sets)]
    if kind == "specific":
        return class_name(minimal)
    return column_name(kind, sorted(set().union(*minimal))).removesuffix("_")


def check_standard_fits(n: int, max_parents: int) -> None:
    """Refuse a programme with too many sets, without listing them."""
    # One set of this size has too many subsets by itself, so larger ones need no counting.
    largest = min(max_parents + 1, MOST_INCLUSIONS.bit_length())
    counts = [math.comb(n, size) for size in range(largest + 1)]
    check_size(sum(counts), sum(count << size for size, count in enumerate(counts)))


def _coordinates(vector: DataVector) -> dict[Members, float]:
    subsets = vector.set_values.subsets
    return dict(zip(subsets.tuples(0, subsets.total), vector.coordinates().tolist(), strict=True))


def _usable_sets(vector: DataVector, t: dict[Members, float], parentless: Floats) -> list[Members]:
    """Leave out constant variables' arrows, and the sets whose size would drown the other costs.

    Those are sets in which each variable would lose more by its parents than a whole empty
    network scores. Having no parents is better, so no best network is lost.
    """
    constant = {vector.names.index(name) for name in vector.constant}
    ruinous = -float(np.abs(parentless).sum())

    def usable(members: Members) -> bool:
        least = min(t[parents] for parents in itertools.combinations(members, len(members) - 1))
        return constant.isdisjoint(members) and t[members] - least > ruinous

    return with_subsets(members for members in t if len(members) < 2 or usable(members))


def _families_within(
    names: tuple[str, ...], sets: list[Members], t: dict[Members, float], parentless: Floats
) -> LocalScores:
    children, parent_sets, gains = [], [], []
    for members in sets:
        for place, child in enumerate(members):
            children.append(child)
            parent_sets.append(members[:place] + members[place + 1 :])
            gains.append(t[members] - t[parent_sets[-1]])
    n, scores = len(names), parentless[children] + gains
    families, _ = sorted_families(n, np.array(children), padded(parent_sets, n), scores)
    return LocalScores(names, families)
