"""The two forms of criterion for which there are bounds and compiled local search.

One is BDeu or a likelihood on categories. The other is a Gaussian criterion, as a regression.
"""

from functools import cached_property
from itertools import takewhile

import numpy as np

from imsetlp.data import Table
from imsetlp.runtime.arrays import Floats
from imsetlp.scores.columns import are_discrete
from imsetlp.scores.conditioning import OnRowsNotSet, are_past, rows_not_set
from imsetlp.scores.counting.contingency import (
    CellScore,
    CountedTable,
    new_contingency,
    new_indicators,
)
from imsetlp.scores.counting.rows import rows_of
from imsetlp.scores.criterion import Criterion, SetFunction
from imsetlp.scores.discrete.dirichlet import BDeu
from imsetlp.scores.gaussian.regression import (
    Regression,
    Regressions,
    RegressionsByChild,
    regression_of,
)
from imsetlp.scores.likelihood import AIC, BIC, LogLikelihood
from imsetlp.scores.neighbours import NeighbourScorer

# With more variables, bounds close only on tables whose families could all be scored anyway.
_MOST_FOR_BOUNDS = 500
_SCORING_METHODS = {"value", "set_values", "local_score", "family_scores"}


class Forms:
    """A criterion on one table, in whichever form it has. Each is worked out when first needed."""

    def __init__(self, table: Table, criterion: Criterion) -> None:
        self._table, self._criterion = table, criterion

    @cached_property
    def counted(self) -> CountedTable | None:
        """None also if the table has so many rows and states that its indicators would not fit."""
        criterion = self._criterion
        if not are_discrete(self._table).all():
            return None
        rows = rows_of(self._table)
        # A subclass may score in its own way.
        if type(criterion) is BDeu:
            score = CellScore(float(criterion.ess), 0.0)
        elif type(criterion) is BIC or type(criterion) is AIC or type(criterion) is LogLikelihood:
            score = CellScore(0.0, float(criterion.penalty(rows.total)))
        else:
            return None
        indicators = new_indicators(rows)
        return indicators and CountedTable(rows, indicators, score)

    @cached_property
    def bounded(self) -> CountedTable | None:
        """The same, if its bounds hold. That on BDeu takes each cell for at least a whole row."""
        if len(self._table.columns) > _MOST_FOR_BOUNDS or (counted := self.counted) is None:
            return None
        light = counted.rows.weight.min() * counted.rows.unit < 1
        return None if counted.score.ess and light else counted

    @cached_property
    def regression(self) -> Regressions | None:
        """None also if the columns are nearly collinear."""
        if not isinstance(self._criterion, OnRowsNotSet):
            if (whole := _regression(self._table, self._criterion.plain)) is None:
                return None
            # With no parents, a past variable is to score 0.
            return whole._replace(own=np.where(are_past(self._table), -whole.by_size[0], whole.own))
        parts = rows_not_set(self._table)
        by_part = {part: _regression(part, self._criterion.plain) for part in set(parts)}
        found = tuple(own for part in parts if (own := by_part[part]) is not None)
        return RegressionsByChild(found) if len(found) == len(parts) else None

    def neighbour_scorer(self, arrows: Floats) -> NeighbourScorer | None:
        """`arrows[child, parent]` is what the prior adds, or minus infinity if it is forbidden."""
        if self.counted is not None:
            return NeighbourScorer.of_contingency(new_contingency(self.counted), arrows)
        if self.regression is not None:
            return NeighbourScorer.of_regression(self.regression, arrows)
        return None


def _regression(table: Table, criterion: Criterion) -> Regression | None:
    if not isinstance(criterion, SetFunction) or _has_own_scores(type(criterion)):
        return None
    form = criterion.determinant_form(table)
    return None if form is None else regression_of(form)


def _has_own_scores(kind: type) -> bool:
    """Whether a subclass has changed the scores, and left the form that it inherits as it was."""
    below = takewhile(lambda own: "determinant_form" not in vars(own), kind.__mro__)
    return any(vars(own).keys() & _SCORING_METHODS for own in below)
