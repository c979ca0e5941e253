"""Prior variances that are small enough not to swamp a precise relation.

BGe adds its prior matrix to the scatter, which acts like an error of measurement. Beside a
residual that is smaller still, that error hides real edges and makes up others. A smaller prior
variance makes every edge at the column cost more, so only the columns that need it get one.
"""

import math

import numpy as np

from imsetlp.data import Table
from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.threads import one_blas_thread
from imsetlp.scores.columns import once_per_table
from imsetlp.scores.gaussian.bge import BGe
from imsetlp.scores.gaussian.gram import Gram
from imsetlp.scores.gaussian.moments import (
    sample_variances,
    table_moments,
    table_scatter,
)

# A prior variance is at most this many times the residual variance. It weighs as half a row.
MOST_TIMES_RESIDUAL = 10.0
# A residual below this share of the variance is rounding: the relation is exact.
_EXACT = 1e-18
# Enough to see through a sum or a difference of precise columns.
_MOST_REGRESSORS = 3
# Keeps the correlations invertible where columns are collinear.
_RIDGE = 1e-10


@once_per_table
def precise_bge(table: Table) -> BGe:
    """BGe with the prior variances below, settled for the table."""
    variances = dict(zip(table.names, prior_variances(table), strict=True))
    return BGe(prior_variance=variances).for_table(table)


def prior_variances(table: Table) -> Floats:
    """The sample variances, lowered for the columns that others predict precisely."""
    scatter, total = table_scatter(table), table_moments(table).total
    correlations, n = scatter.scaled(np.sqrt(scatter.matrix.diagonal())), len(table.columns)
    with one_blas_thread(scipy_too=False):
        given_all = 1 / np.linalg.inv(correlations.matrix + _RIDGE * np.eye(n)).diagonal()
    shares = np.ones(n)
    for column in np.flatnonzero(MOST_TIMES_RESIDUAL * given_all < 1).tolist():
        shares[column] = MOST_TIMES_RESIDUAL * _residual_to_resolve(correlations, column, total)
    return sample_variances(table) * np.minimum(shares, 1.0)


def _residual_to_resolve(correlations: Gram, column: int, total: float) -> float:
    """The second smallest residual variance that a forward selection of regressors meets.

    One precise relation, such as that of Celsius to Fahrenheit, is found under any prior. The
    prior matters only where it has to be told from another, so the smallest residual is ignored.
    """
    n = len(correlations.matrix)
    chosen: list[int] = []
    residuals, current = [1.0, 1.0], 1.0
    while len(chosen) < min(_MOST_REGRESSORS, n - 1, total - 3) and current > _EXACT:
        others = np.setdiff1d(np.arange(n), [column, *chosen])
        alone = correlations.extended(chosen, others)
        left = np.exp(correlations.extended([*chosen, column], others) - alone)
        left = np.where(np.isnan(alone), current, np.nan_to_num(left))
        # A regressor counts if it gains more than an edge costs.
        helps = left < current * math.exp(-math.log(total * n**2) / (total - len(chosen) - 3))
        if not helps.any():
            break
        residuals += left[helps].tolist()
        chosen.append(int(others[left.argmin()]))
        current = float(left.min())
    return next(residual for residual in sorted(residuals)[1:] if residual > _EXACT)
