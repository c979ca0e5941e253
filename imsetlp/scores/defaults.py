"""The criterion that suits a table, when the user names none. docs/defaults.md has the evidence."""

import math
from dataclasses import dataclass, replace

from imsetlp.data import Table
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.discrete.dirichlet import BDeu
from imsetlp.scores.gaussian.moments import refuse_constants
from imsetlp.scores.gaussian.precision import precise_bge
from imsetlp.scores.mixed.criterion import Mixed, ordered_scales
from imsetlp.scores.mixed.design import parts_of
from imsetlp.scores.structure import StructurePrior
from imsetlp.scores.surcharges import Surcharges

# It recovers the standard networks better than 1 or 2 do, and larger values gain nothing.
DEFAULT_ESS = 4.0
# An edge costs this many times ln(n − 1). At 1, shuffled tables of skewed columns keep some edges.
EDGE_COST_FACTOR = 1.3


@dataclass(frozen=True, kw_only=True)
class DefaultScore:
    """The default criterion for whatever table it meets, with some changes.

    Args:
        structure_prior: Beliefs about edges. The other edges keep the default cost, unless the
            prior has an `edge_cost` of its own.
        normal_scores: Score the normal quantiles of each measurement's ranks, for skewed columns.
    """

    structure_prior: StructurePrior | None = None
    normal_scores: bool = False

    def for_table(self, table: Table) -> Criterion:
        """BDeu for categories, BGe for measurements, and the mixed criterion for the rest."""
        scales = ordered_scales(table)
        is_category, discrete, measured = parts_of(table, tuple(scales.items()), self.normal_scores)
        if measured.columns:
            refuse_constants(measured)
        criterion: Criterion
        if is_category.all():
            criterion = BDeu(ess=DEFAULT_ESS)
        elif is_category.any() or scales or self.normal_scores:
            criterion = Mixed(ess=DEFAULT_ESS, scales=scales, normal_scores=self.normal_scores)
        else:
            criterion = precise_bge(measured)
        prior = self.structure_prior or StructurePrior()
        if not prior.states_a_cost:
            others = max(1, len(table.columns) - 1)
            prior = replace(prior, edge_cost=EDGE_COST_FACTOR * math.log(others))
        prior = replace(prior, surcharges=Surcharges.of(discrete, measured, DEFAULT_ESS))
        return replace(criterion, structure_prior=prior, default=True)
