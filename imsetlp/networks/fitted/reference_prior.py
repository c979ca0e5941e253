"""The prior of a regression when the criterion gives none: each group speaks for itself.

A group with enough rows gets the reference prior, and so the intervals of least squares, whatever
its scale. A smaller one borrows its slopes and its variance from the others.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from imsetlp.networks.fitted.design import Design
from imsetlp.networks.fitted.regression import Regressions, group_scatters
from imsetlp.networks.inference.elimination import MOST_CELLS
from imsetlp.networks.inference.families import States
from imsetlp.networks.inference.rows import Rows, Scatter, triangular_root
from imsetlp.runtime.arrays import Floats

# The least whole number of degrees of freedom at which Student's t has a variance.
_LEAST_FREEDOM = 3
# Added to a column's scatter, as a share of its spread, so that exact relations can be fitted. It
# is far above rounding error, and far below the residual of a time stamp to the second.
_RIDGE = 1e-9
# The weight in rows of the prior mean of a group with rows, which is their own mean.
_MEAN_WEIGHT = 1e-6
# A category with more states than this forms groups at once, which is quicker than indicators.
_MOST_INDICATORS = 64


class _Grouping(NamedTuple):
    """One way to share the discrete parents between groups and terms, with the rows so grouped."""

    design: Design
    given: tuple[str, ...]
    arities: tuple[int, ...]
    groups: dict[int, Scatter]
    mean: Floats  # of each term and the child, over all rows
    spread: Floats  # their standard deviations, never 0

    def freedom(self, group: Scatter) -> float:
        return group.total - self.design.size - 1

    def ridge(self, root: Floats, total: float) -> Floats:
        """A column that is constant in the rows takes its scale from the whole table."""
        lengths, constant = np.linalg.norm(root, axis=0), self.spread.copy()
        constant[-1] /= math.sqrt(total)
        return np.diag(np.where(lengths > 0, _RIDGE * lengths, constant))

    def regularised(self, root: Floats, total: float) -> Floats:
        return triangular_root(np.vstack([root, self.ridge(root, total)]))

    def typical_row(self) -> Floats:
        """The root of the covariance within groups; with too few rows, of the variances alone."""
        within = sum(max(group.total - 1, 0) for group in self.groups.values())
        if (freedom := within - self.design.size) < 1:
            return np.diag(self.spread)
        roots = np.vstack([group.root for group in self.groups.values()])
        return self.regularised(roots, within) / math.sqrt(freedom)

    def expected_loss(self) -> float:
        """The log loss on as many new rows, up to a constant: half of the corrected AIC."""
        loss, parameters = 0.0, self.design.size + 2
        borrowed = math.log(2 * self.typical_row()[-1, -1] ** 2)
        for group in self.groups.values():
            if self.freedom(group) < _LEAST_FREEDOM:
                loss += group.total / 2 * borrowed
            else:
                variance = self.regularised(group.root, group.total)[-1, -1] ** 2 / group.total
                penalty = parameters / (group.total - parameters - 1)
                loss += group.total * (math.log(variance) / 2 + penalty)
        return loss


def reference_prior(
    child: str, parents: Sequence[str], states: States, scales: Collection[str], rows: Rows
) -> Regressions:
    grouping = _best_grouping(child, parents, states, scales, rows)
    count, typical = math.prod(grouping.arities), grouping.typical_row()
    typical[-1, -1] *= math.sqrt(_LEAST_FREEDOM - 1)
    # A group with no rows may lie anywhere in the range of the child.
    alpha_mu = np.full(count, min(1.0, (typical[-1, -1] / grouping.spread[-1]) ** 2))
    freedom = np.full(count, float(_LEAST_FREEDOM))
    mean, root = np.tile(grouping.mean, (count, 1)), np.tile(typical, (count, 1, 1))
    for j, group in grouping.groups.items():
        alpha_mu[j], mean[j] = _MEAN_WEIGHT, group.mean
        if grouping.freedom(group) >= _LEAST_FREEDOM:
            freedom[j] = grouping.freedom(group) - group.total
            root[j] = grouping.ridge(group.root, group.total)
    design, given, arities, *_ = grouping
    return Regressions(child, design, given, arities, alpha_mu, freedom, mean, root)


def _best_grouping(
    child: str, parents: Sequence[str], states: States, scales: Collection[str], rows: Rows
) -> _Grouping:
    """Let one discrete parent after another form groups, for as long as that predicts better."""

    def grouped_by(*chosen: str) -> _Grouping:
        given = tuple(name for name in parents if name in chosen)
        design = Design.of([name for name in parents if name not in given], states, scales)
        return _grouping(child, design, given, tuple(len(states[name]) for name in given), rows)

    categories = [name for name in parents if name in states]
    largest = sorted(categories, key=lambda name: -len(states[name]))[:1]
    best = grouped_by(*(name for name in largest if len(states[name]) > _MOST_INDICATORS))
    while True:
        room = min(len(rows), MOST_CELLS // (best.design.size + 1) ** 2) // math.prod(best.arities)
        fitting = [name for name, arity in best.design.categories.items() if arity <= room]
        if not fitting:
            return best
        finer = [grouped_by(*best.given, name) for name in fitting]
        if (better := min(best, *finer, key=_Grouping.expected_loss)) is best:
            return best
        best = better


def _grouping(
    child: str, design: Design, given: tuple[str, ...], arities: tuple[int, ...], rows: Rows
) -> _Grouping:
    groups = dict(group_scatters(child, design, given, arities, rows))
    totals, means, roots = map(np.array, zip(*groups.values(), strict=True))
    mean = means[0] + np.average(means - means[0], axis=0, weights=totals)
    variance = ((roots**2).sum(axis=(0, 1)) + totals @ (means - mean) ** 2) / totals.sum()
    return _Grouping(design, given, arities, groups, mean, np.sqrt(variance) + (variance == 0))
