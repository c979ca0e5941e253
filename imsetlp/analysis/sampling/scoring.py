"""The score of any one family, for a chain that may propose them all."""

import math
from typing import Any, NamedTuple

import numpy as np

from imsetlp.problem import Problem, TableProblem
from imsetlp.runtime.arrays import Floats, Ints, Words
from imsetlp.runtime.callbacks import Callback, Callee, call
from imsetlp.runtime.jit import rare_step
from imsetlp.runtime.watch import Watch
from imsetlp.scores.counting.contingency import fit_of, new_contingency, set_value
from imsetlp.scores.gaussian.regression import SECONDS_A_LOGARITHM, family_score
from imsetlp.scores.neighbours import Counts, Request, split_by_parents

_REMEMBERED = 2**20
# Seconds on the fixed scale: for a step of a Cholesky factor, and for a family scored in Python.
_SECONDS_A_PRODUCT, _SECONDS_IN_PYTHON, _SECONDS_A_CELL_IN_PYTHON = 1e-9, 1e-4, 5e-9


class Scores(NamedTuple):
    """A direct-mapped cache, and the two functions that fill it."""

    key: Words
    value: Floats
    asked: Ints  # the parents that a callback is to score
    work: Floats  # seconds on the fixed scale, in its only entry
    quick: Callback  # It returns NaN for a family that it has no room for.
    general: Callback


class Scorer:
    """Owns one chain's `scores`, which include the structure prior."""

    def __init__(self, problem: Problem, watch: Watch) -> None:
        n, arrows = len(problem.names), problem.arrow_scores
        self._families = problem.family_scorer(watch)
        self._rows = problem.table.rows if isinstance(problem, TableProblem) else 0
        self._error: BaseException | None = None  # It cannot pass through a kernel.
        request = Request(np.empty(n, np.int64), np.empty(0), np.zeros(1))
        quick = general = Callee.interpreted(self._in_python)
        if isinstance(problem, TableProblem) and (counted := problem.forms.counted):
            table = new_contingency(counted)
            request = request._replace(work=table.work)
            counts = Counts(table, arrows, np.argsort(table.rows.variable), np.zeros(1, np.int64))
            quick = Callee.compiled(_by_counting, (request, counts))
        elif isinstance(problem, TableProblem) and (regression := problem.forms.regression):
            quick = Callee.compiled(_by_regression, (request, regression, arrows, np.empty((n, n))))
        self._callees = quick, general
        cache = np.zeros(_REMEMBERED, np.uint64), np.empty(_REMEMBERED)
        self.scores = Scores(
            *cache, request.parents, request.work, quick.callback, general.callback
        )

    def check(self) -> None:
        """Raise what went wrong while a kernel ran."""
        if self._error:
            raise self._error

    def _in_python(self, child: int, size: int) -> float:
        self.scores.work[0] += _SECONDS_IN_PYTHON + _SECONDS_A_CELL_IN_PYTHON * self._rows * size
        try:
            return self._families.score(child, tuple(sorted(self.scores.asked[:size].tolist())))
        except BaseException as error:
            self._error = self._error or error
            return -np.inf


@rare_step
def score_of(scores: Scores, child: int, parents: Ints, key: np.uint64) -> float:
    """`key` is the family's hash."""
    slot = key & np.uint64(_REMEMBERED - 1)
    if scores.key[slot] != key:
        for place, parent in enumerate(parents):
            scores.asked[place] = parent
        score = call(scores.quick, child, len(parents))
        if math.isnan(score):
            score = call(scores.general, child, len(parents))
        scores.key[slot], scores.value[slot] = key, score
    return float(scores.value[slot])


def _by_counting(state: Any, child: int, size: int) -> float:
    request, counts = state[0]
    if not split_by_parents(request, counts, size):
        return np.nan
    set_value(counts.table, size)
    score = fit_of(counts.table, size, counts.column[child], -np.inf)
    for parent in request.parents[:size]:
        score += counts.arrows[child, parent]
    return score


def _by_regression(state: Any, child: int, size: int) -> float:
    """The last pivot of the family's Cholesky factor is the child's residual variance."""
    request, regression, arrows, factor = state[0]
    members, by_arrow, prior, log_det, left = request.parents, 0.0, 0.0, 0.0, 1.0
    members[size] = child
    for row in range(size + 1):
        for column in range(row + 1):
            left = regression.correlation[members[row], members[column]]
            for earlier in range(column):
                left -= factor[row, earlier] * factor[column, earlier]
            factor[row, column] = left / factor[column, column] if column < row else math.sqrt(left)
        if row < size:
            log_det += math.log(left)
            by_arrow += regression.by_arrow[members[row]]
            prior += arrows[child, members[row]]
    request.work[0] += (size + 2) * (3 * SECONDS_A_LOGARITHM + _SECONDS_A_PRODUCT * size * size / 4)
    return prior + family_score(regression, child, size, by_arrow, left, log_det)
