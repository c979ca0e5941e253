"""The criterion that suits a table, when the user names none. docs/defaults.md has the evidence."""

import math
from collections.abc import Container
from dataclasses import dataclass, replace

import numpy as np

from imsetlp.data import DiscreteColumn, Table
from imsetlp.scores.columns import are_discrete, state_counts
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.discrete.dirichlet import BDeu
from imsetlp.scores.gamma import log_rising
from imsetlp.scores.gaussian.bge import BGe
from imsetlp.scores.gaussian.moments import refuse_constants
from imsetlp.scores.gaussian.precision import prior_variances
from imsetlp.scores.mixed.criterion import Mixed, ordered_scales
from imsetlp.scores.structure import Isolation, StructurePrior

# Of 1, 2, 4 and 8, this recovered the standard networks best with the least noise.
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
        discrete, scales = are_discrete(table), ordered_scales(table)
        criterion: Criterion
        if discrete.all() and not scales:
            criterion = BDeu(ess=DEFAULT_ESS)
        elif discrete.any() or self.normal_scores:
            criterion = Mixed(ess=DEFAULT_ESS, scales=scales, normal_scores=self.normal_scores)
        else:
            refuse_constants(table, "--prior-variance (prior_variance=) gives the prior a scale")
            variances = dict(zip(table.names, prior_variances(table), strict=True))
            criterion = BGe(prior_variance=variances)
        return replace(criterion, structure_prior=self._prior(table, scales), default=True)

    def _prior(self, table: Table, scales: Container[str]) -> StructurePrior:
        beliefs = self.structure_prior or StructurePrior()
        cost = EDGE_COST_FACTOR * math.log(max(1, len(table.columns) - 1))
        categories = [
            column
            for column in table.columns
            if isinstance(column, DiscreteColumn) and column.name not in scales
        ]
        return replace(
            beliefs,
            edge_cost=beliefs.edge_cost if beliefs.states_a_cost else cost,
            isolation={column.name: _isolation(table, column) for column in categories},
        )


def _isolation(table: Table, column: DiscreteColumn) -> Isolation:
    """What parents that leave each row alone in its cell do for a column, and its part in that.

    Alone in its cell, a row scores −ln r under BDeu, whatever its state. For a column with even
    counts that is more than it scores with no parents, where it pays for r − 1 parameters.
    """
    counts, arity = state_counts(table, column), len(column.states)
    total = float(counts.sum())
    if total <= 1:
        return Isolation(0.0, 0.0)
    parentless = math.fsum(log_rising(DEFAULT_ESS / arity, count) for count in counts.tolist())
    gain = -total * math.log(arity) - (parentless - log_rising(DEFAULT_ESS, total))
    # Rows stand alone once the chance that two of them share a cell is under 1 / N.
    sharing = float(counts @ np.maximum(counts - 1, 0)) / (total * (total - 1))
    share = math.log(max(sharing, 1 / total)) / math.log(1 / total)
    return Isolation(max(0.0, gain), max(0.0, share))
