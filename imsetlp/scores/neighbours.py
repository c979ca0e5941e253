"""Scoring a family together with its neighbours, which have one parent more or one fewer.

This is all that the compiled search over orders asks of a criterion. Regressions and tables of
categories have compiled ways, which keep their work on the parents that the last family shared.
Any other criterion is called back in Python.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from imsetlp.runtime.arrays import Floats, Ints, int64
from imsetlp.runtime.callbacks import Callback, Callee, call
from imsetlp.runtime.jit import step, summing_step
from imsetlp.scores.counting.contingency import (
    Contingency,
    fit_of,
    merge,
    penalty_of,
    set_value,
    split_by,
    value_without,
)
from imsetlp.scores.extensions import Members
from imsetlp.scores.gaussian.regression import (
    SECONDS_A_LOGARITHM,
    SECONDS_A_PRODUCT,
    Regression,
    Regressions,
    family_score,
)

# No search looks at a larger parent set.
MOST_PARENTS = 200
_SECONDS_A_CANDIDATE = 2e-9


class Request(NamedTuple):
    """The family to score, and room for the answer."""

    parents: Ints
    gains: Floats  # by variable. That of a parent more may be minus infinity unless it is positive.
    work: Floats  # seconds on the fixed scale, in its only entry


class _Cholesky(NamedTuple):
    regression: Regression
    arrows: Floats
    members: Ints  # their number, and then the parents that the factor holds
    factor: Floats  # [place, variable]
    inverse: Floats  # of the factor's triangle
    variance: Floats  # [parents so far, variable]: what they leave of it
    covariance: Floats  # by variable: with the child, given the parents


class Counts(NamedTuple):
    table: Contingency
    arrows: Floats
    column: Ints  # of each variable
    depth: Ints  # how many parents the table is split by, in its only entry


class NeighbourScorer:
    """A kernel puts the parents in the `request`, and calls back with the child and their number.

    It gets the family's score, which is minus infinity for one that is left out.
    """

    def __init__(self, request: Request, callee: Callee, *helpers: Callee) -> None:
        self.request, self.callee, self._helpers = request, callee, helpers
        self.error: BaseException | None = (
            None  # It cannot pass through a kernel, so it waits here.
        )

    @classmethod
    def of_regression(cls, regressions: Regressions, arrows: Floats) -> Self:
        """`arrows[child, parent]` is what the prior adds; minus infinity if it is forbidden."""
        request = _new_request(len(arrows))
        if isinstance(regressions, Regression):
            return cls(request, _regression_callee(regressions, arrows, request))
        # Children that are scored on the same rows share a factor.
        distinct = {id(own): own for own in regressions.regressions}
        callees = {key: _regression_callee(own, arrows, request) for key, own in distinct.items()}
        callbacks = np.array([callees[id(own)].callback for own in regressions.regressions])
        return cls(request, Callee.compiled(_by_child, callbacks), *callees.values())

    @classmethod
    def of_contingency(cls, table: Contingency, arrows: Floats) -> Self:
        request = _new_request(len(arrows))._replace(work=table.work)
        counts = Counts(table, arrows, np.argsort(table.rows.variable), np.zeros(1, np.int64))
        return cls(request, Callee.compiled(_by_counting, (request, counts)))

    @classmethod
    def of_function(
        cls, neighbours: Callable[[int, Members], tuple[float, Floats]], n: int, seconds: float
    ) -> Self:
        """`neighbours` gives a family's score, and its score with each variable added or removed.

        A call counts as so many `seconds`.
        """
        request = _new_request(n)

        def answer(child: int, size: int) -> float:
            request.work[0] += seconds
            try:
                score, others = neighbours(child, tuple(sorted(request.parents[:size].tolist())))
            except BaseException as error:
                scorer.error, request.work[0] = scorer.error or error, np.inf
                return -np.inf
            request.gains[:] = others - score if score > -np.inf else -np.inf
            return score

        scorer = cls(request, Callee.interpreted(answer))
        return scorer


def _new_request(n: int) -> Request:
    return Request(np.empty(n, np.int64), np.empty(n), np.zeros(1))


def _regression_callee(regression: Regression, arrows: Floats, request: Request) -> Callee:
    n, most = len(arrows), min(len(arrows), MOST_PARENTS)
    factor, variance = np.empty((most, n)), np.ones((most + 1, n))
    members, inverse = np.zeros(most + 1, np.int64), np.zeros((most, most))
    cholesky = _Cholesky(regression, arrows, members, factor, inverse, variance, np.empty(n))
    return Callee.compiled(_by_regression, (request, cholesky))


def _by_child(state: Any, child: int, size: int) -> float:
    function, own_state = state[0][child]
    return float(call(Callback(function, own_state), child, size))


@step
def _with_prior(request: Request, arrows: Floats, size: int, score: float) -> float:
    for parent in request.parents[:size]:
        score += arrows[parent]
        request.gains[parent] -= arrows[parent]
    request.work[0] += _SECONDS_A_CANDIDATE * len(request.gains)
    return score


def _by_regression(state: Any, child: int, size: int) -> float:
    request, cholesky = state[0]
    regression, factor, covariance = cholesky.regression, cholesky.factor, cholesky.covariance
    shared = int64(0)
    while (
        shared < min(size, cholesky.members[0])
        and cholesky.members[1 + shared] == request.parents[shared]
    ):
        shared += 1
    for place in range(shared, size):
        _extend_factor(cholesky, place, request.parents[place])
    cholesky.members[0], arrows, log_det = size, 0.0, 0.0
    _partial_covariances(cholesky, size, child, covariance)
    for place, parent in enumerate(request.parents[:size]):
        arrows += regression.by_arrow[parent]
        log_det += 2 * math.log(factor[place, parent]) if regression.growth else 0.0
    score = family_score(regression, child, size, arrows, covariance[child], log_det)
    _gains_of_additions(request, cholesky, child, size)
    for place, parent in enumerate(request.parents[:size]):
        slope, spread = _slope_and_spread(cholesky, child, size, place)
        residual = covariance[child] + slope**2 / spread
        smaller = log_det + math.log(spread) if regression.growth else 0.0
        fewer = arrows - regression.by_arrow[parent]
        request.gains[parent] = (
            family_score(regression, child, size - 1, fewer, residual, smaller) - score
        )
    rows = (size * size - shared * shared) / 2 + size + 2
    request.work[0] += SECONDS_A_PRODUCT * rows * (len(covariance) + 40)
    request.work[0] += SECONDS_A_LOGARITHM * size * (4 + size / 4)
    return _with_prior(request, cholesky.arrows[child], size, score)


@step
def _partial_covariances(cholesky: _Cholesky, size: int, variable: int, row: Floats) -> None:
    """Those of one variable with all others, given the first `size` members."""
    plain = cholesky.regression.correlation[variable]
    for other in range(len(row)):
        row[other] = plain[other]
    for place in range(size):
        earlier = cholesky.factor[place]
        loading = earlier[variable]
        for other in range(len(row)):
            row[other] -= loading * earlier[other]


@step
def _extend_factor(cholesky: _Cholesky, place: int, parent: int) -> None:
    row, before = cholesky.factor[place], cholesky.variance[place]
    after = cholesky.variance[place + 1]
    _partial_covariances(cholesky, place, parent, row)
    cholesky.members[1 + place], reciprocal = parent, 1 / math.sqrt(row[parent])
    for other in range(len(row)):
        row[other] *= reciprocal
        after[other] = before[other] - row[other] ** 2
    for earlier in range(place):
        total = 0.0
        for between in range(earlier, place):
            total += cholesky.factor[between, parent] * cholesky.inverse[earlier, between]
        cholesky.inverse[earlier, place] = -total * reciprocal
    cholesky.inverse[place, place] = reciprocal


@summing_step
def _slope_and_spread(
    cholesky: _Cholesky, child: int, size: int, place: int
) -> tuple[float, float]:
    """A parent's coefficient in the regression, and its diagonal entry in the inverse of C_PP."""
    slope, spread = 0.0, 0.0
    for later in range(place, size):
        slope += cholesky.inverse[place, later] * cholesky.factor[later, child]
        spread += cholesky.inverse[place, later] ** 2
    return slope, spread


@step
def _gains_of_additions(request: Request, cholesky: _Cholesky, child: int, size: int) -> None:
    """Most gains are plainly negative, as −ln x ≤ 1 / x − 1 shows with no logarithm."""
    regression, gains, covariance = cholesky.regression, request.gains, cholesky.covariance
    variance, residual, arrows = cholesky.variance[size], covariance[child], cholesky.arrows[child]
    if size + 1 == len(gains):
        return
    weight = regression.weight + regression.growth * (size + 1)
    shared = regression.by_size[size + 1] - regression.by_size[size] + regression.by_arrow[child]
    shared -= regression.growth * math.log(residual)
    for other in range(len(gains)):
        explained = covariance[other] ** 2
        most = weight * explained / (residual * variance[other] - explained)
        most += regression.growth * (1 / variance[other] - 1)
        gains[other] = most + shared + regression.by_arrow[other] + arrows[other]
    for parent in request.parents[:size]:
        gains[parent] = -np.inf
    for other in range(len(gains)):
        if gains[other] > 0:
            gain = -weight * math.log1p(-(covariance[other] ** 2) / (residual * variance[other]))
            gain -= regression.growth * math.log(variance[other]) if regression.growth else 0.0
            gains[other] = gain + shared + regression.by_arrow[other] + arrows[other]
            request.work[0] += 2 * SECONDS_A_LOGARITHM


def _by_counting(state: Any, child: int, size: int) -> float:
    """By symmetry, what Y adds to the child's fit is what the child adds to the fit of Y."""
    request, counts = state[0]
    table, gains, own = counts.table, request.gains, counts.column[child]
    if not split_by_parents(request, counts, size):
        return -np.inf
    set_value(table, size)
    fit, penalty = fit_of(table, size, own, -np.inf), penalty_of(table, own, table.cells[size])
    for other, column in enumerate(counts.column):
        cost = penalty * (table.rows.arity[column] - 1) - counts.arrows[child, other]
        hopeful = cost < -fit and not _is_among(other, request.parents[:size])
        gains[other] = -cost - fit_of(table, size, column, -np.inf) if hopeful else -np.inf
    for place, parent in enumerate(request.parents[:size]):
        saved = penalty * (1 - 1 / table.rows.arity[counts.column[parent]])
        gains[parent] = saved - fit - value_without(table, size, place)
    if not split_by(table, size, own):
        return -np.inf
    set_value(table, size + 1)
    for other, column in enumerate(counts.column):
        if gains[other] > 0 and not _is_among(other, request.parents[:size]):
            gains[other] += fit_of(table, size + 1, column, -gains[other])
    for place, parent in enumerate(request.parents[:size]):
        gains[parent] += value_without(table, size + 1, place)
    merge(table, size)
    return _with_prior(request, counts.arrows[child], size, fit - penalty)


@step
def split_by_parents(request: Request, counts: Counts, size: int) -> bool:
    table, depth, shared = counts.table, counts.depth, 0
    while (
        shared < min(size, depth[0])
        and table.member[shared] == counts.column[request.parents[shared]]
    ):
        shared += 1
    while depth[0] > shared:
        depth[0] -= 1
        merge(table, depth[0])
    while depth[0] < size and split_by(table, depth[0], counts.column[request.parents[depth[0]]]):
        depth[0] += 1
    return bool(depth[0] == size)


@step
def _is_among(variable: int, parents: Ints) -> bool:
    found = False
    for parent in parents:
        found |= parent == variable
    return found
