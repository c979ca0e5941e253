"""A linear programme in HiGHS, whose sparse factors suit large problems."""

import highspy
import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.runtime.watch import Watch
from imsetlp.solvers.lp.programme import LARGEST_COST, LinearProgramme, Vertex, entries_of

_INFINITY = highspy.kHighsInf
_UNWATCHED_PIVOTS = 1000  # A solve heeds the watch only after these.
# Seconds on the fixed scale. A pivot costs more with each row and each non-zero entry.
_SECONDS_A_CALL, _PIVOTS_A_START = 4e-4, 10
_SECONDS_A_PIVOT, _SECONDS_A_ROW, _SECONDS_AN_ENTRY = 8e-6, 3e-8, 1.5e-9
_OPTIONS = {
    "output_flag": False,
    "presolve": "off",
    "solver": "simplex",
    "simplex_strategy": 0,  # primal after new columns, dual after new rows
    "simplex_scale_strategy": 0,
    "simplex_dual_edge_weight_strategy": 2,
    "simplex_price_strategy": 0,  # by column, as the rows are long
    "factor_pivot_threshold": 0.01,
    "dual_feasibility_tolerance": 1e-8,
}


class SparseProgramme(LinearProgramme):
    def __init__(self, equations: int, watch: Watch) -> None:
        self._highs, self._watch = highspy.Highs(), watch
        for option, value in _OPTIONS.items():
            self._highs.setOptionValue(option, value)
        self._highs.addRows(equations, np.ones(equations), np.ones(equations), 0, [], [], [])

    def add_rows(self, matrix: Floats) -> None:
        ones = np.ones(len(matrix))
        self._highs.addRows(len(ones), ones, _INFINITY * ones, *_compressed(matrix))

    def add_columns(self, score: Floats, matrix: Floats) -> None:
        cost, zeros = np.minimum(-score, LARGEST_COST), np.zeros(len(score))
        self._highs.addCols(len(cost), cost, zeros, zeros + _INFINITY, *_compressed(matrix))

    def allow_columns(self, allowed: Flags) -> None:
        count, upper = len(allowed), np.where(allowed, _INFINITY, 0.0)
        self._highs.changeColsBounds(count, np.arange(count), np.zeros(count), upper)

    def keep(self, rows: Flags, columns: Flags) -> None:
        self._highs.deleteRows(np.count_nonzero(~rows), np.flatnonzero(~rows))
        self._highs.deleteCols(np.count_nonzero(~columns), np.flatnonzero(~columns))

    def solve(self) -> Vertex:
        highs = self._highs
        if not self._run():
            highs.clearSolver()
            if self._watch.stopped or not self._run():
                return Vertex.blank(highs.getNumRow(), highs.getNumCol())
        solution, basic = highs.getSolution(), highs.getBasicVariables()[1]
        row_is_basic = np.zeros(highs.getNumRow(), np.bool_)
        row_is_basic[-1 - basic[basic < 0]] = True
        x, reduced_cost, dual = map(
            np.array, (solution.col_value, solution.col_dual, solution.row_dual)
        )
        return Vertex(-highs.getObjectiveValue(), x, reduced_cost, dual, row_is_basic)

    def _run(self) -> bool:
        status = self._pivot(_UNWATCHED_PIVOTS)
        if status == highspy.HighsModelStatus.kIterationLimit:
            # A call at every pivot would slow the many short runs. More restarts, or a limit in
            # seconds, would make a long one stall or depend on the clock.
            self._highs.cbSimplexInterrupt.subscribe(self._interrupt_if_stopped)
            status = self._pivot(highspy.kHighsIInf)
            self._highs.cbSimplexInterrupt.clear()
        return bool(status == highspy.HighsModelStatus.kOptimal)

    def _interrupt_if_stopped(self, event: highspy.HighsCallbackEvent) -> None:
        if self._watch.stopped:
            event.interrupt()

    def _pivot(self, most: int) -> highspy.HighsModelStatus:
        highs = self._highs
        highs.setOptionValue("simplex_iteration_limit", most)
        highs.run()
        pivots = max(0, highs.getInfoValue("simplex_iteration_count")[1])
        rows, entries = highs.getNumRow(), highs.getNumNz()
        a_pivot = _SECONDS_A_PIVOT + _SECONDS_A_ROW * rows + _SECONDS_AN_ENTRY * entries
        self.work += _SECONDS_A_CALL + (pivots + _PIVOTS_A_START) * a_pivot
        status: highspy.HighsModelStatus = highs.getModelStatus()
        return status


def _compressed(matrix: Floats) -> tuple[int, Ints, Ints, Floats]:
    """The rows of a matrix in the sparse form that HiGHS takes."""
    row, column, value = entries_of(matrix)
    return len(value), np.searchsorted(row, np.arange(len(matrix))), column, value
