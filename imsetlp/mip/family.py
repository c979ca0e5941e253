"""The programme in family variables: x[i,P] = 1 when P is the parent set of i."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from imsetlp.errors import InputError
from imsetlp.mip.model import (
    Column,
    Constraint,
    Formulation,
    Model,
    column_name,
    constraint,
    cut_name,
)
from imsetlp.runtime.arrays import Floats
from imsetlp.scores.families import Families, LocalScores
from imsetlp.solvers.branch_and_cut.cuts import Cuts

# PuLP keeps an object for each column and term, so a larger model takes gigabytes to build.
MOST_FAMILIES = 200_000
# Solvers handle a cost of this size well, so no penalty is capped below it.
_HARMLESS_PENALTY = 1e6


class FamilyFormulation(Formulation):
    """A binary column for each family, and a row for each variable that chooses one of its own."""

    def __init__(self, scores: LocalScores) -> None:
        self.scores, families = scores, scores.families
        if families.size > MOST_FAMILIES:
            raise InputError(
                f"the programme would have {families.size:,} families, and the limit is "
                f"{MOST_FAMILIES:,}; lower --max-parents (max_parents=)"
            )
        # Costs near zero keep a solver's relative tolerances small.
        best = families.score[families.best]
        costs = (families.score - best[families.child]).tolist()
        columns = [Column(family_name(families, f), cost, 0, 1) for f, cost in enumerate(costs)]
        own = np.split(np.arange(families.size), families.start[1:-1])
        rows = [
            Constraint(some, np.ones(len(some)), "==", 1, column_name("parents", [child]))
            for child, some in enumerate(own)
        ]
        self.model = Model(columns, float(best.sum()), rows)

    def costs_to_beat(self, score: float) -> Floats:
        """Cap huge penalties. No cost is positive, so the cap still rules their families out."""
        return np.maximum(
            self.model.costs, min(-_HARMLESS_PENALTY, 2 * (score - self.model.constant))
        )

    def values_of(self, x: Floats) -> Floats:
        return x

    def rank_rows(self, cuts: Cuts) -> Iterator[Constraint]:
        for cut in range(cuts.size):
            coefficients = cuts.take(slice(cut, cut + 1)).coefficients(self.scores.families)
            yield constraint(coefficients[0], ">=", 1, cut_name(cuts, cut))

    def family_weights(self, values: Floats) -> tuple[Floats, list[Constraint]]:
        return values, []

    def complete_model(self) -> Model:
        """Give each variable a position o, which exceeds the positions of its parents."""
        families, model = self.scores.families, self.model
        n, first = families.n, len(model.columns)
        positions = [Column(column_name("o", [v]), 0, 0, n - 1, False) for v in range(n)]
        with_arrow = defaultdict(list)
        for family, child in enumerate(families.child.tolist()):
            for parent in families.parents_of(family):
                with_arrow[parent, child].append(family)
        rows = list(model.rows)
        for (parent, child), forward in with_arrow.items():
            columns = np.array([first + child, first + parent, *forward])
            weights, ends = np.array([1, -1, *[-n] * len(forward)]), (parent, child)
            rows.append(Constraint(columns, weights, ">=", 1 - n, column_name("order", ends)))
            if parent < child and (backward := with_arrow.get((child, parent))):
                either = np.array(forward + backward)
                name = column_name("cluster", ends)
                rows.append(Constraint(either, np.ones(len(either)), "<=", 1, name))
        return Model(model.columns + positions, model.constant, rows)


def family_name(families: Families, family: int) -> str:
    return column_name("x", [int(families.child[family]), *families.parents_of(family)])
