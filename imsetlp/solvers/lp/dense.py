"""A linear programme on a dense tableau, which is checked against its own matrix at each solve."""

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.runtime.bits import random_state
from imsetlp.runtime.watch import Watch
from imsetlp.solvers.lp.programme import LARGEST_COST, LinearProgramme, Vertex, entries_of
from imsetlp.solvers.lp.simplex import NON_NEGATIVE, ZERO, optimise
from imsetlp.solvers.lp.tableau import Tableau, by_variable, side_of

_PIVOTS_A_ROW, _MOST_REFINEMENTS = 50, 4  # limits that end a solve which makes no headway
_LARGEST_RESIDUAL = 1e-6  # Beyond this, the tableau has drifted and is built afresh.
# Seconds on the fixed scale. A pivot searches the rows and columns, and passes over the entries.
_SECONDS_A_CALL, _SECONDS_A_LINE, _SECONDS_AN_ENTRY = 3e-4, 1e-8, 7e-11


class DenseProgramme(LinearProgramme):
    def __init__(self, equations: int, watch: Watch) -> None:
        self._watch, self._random = watch, random_state()
        self._score, self._column_rule = np.empty(0), np.empty(0, np.int64)
        self._dual, self._row_rule = np.zeros(equations), np.full(equations, ZERO)
        self._entries = entries_of(np.empty((equations, 0)))
        self._start_afresh()

    def add_rows(self, matrix: Floats) -> None:
        self._tableau.add_rows(matrix)
        row, column, value = entries_of(matrix)
        self._add_entries(row + len(self._dual), column, value)
        self._dual = np.append(self._dual, np.zeros(len(matrix)))
        self._row_rule = np.append(self._row_rule, np.full(len(matrix), NON_NEGATIVE))

    def add_columns(self, score: Floats, matrix: Floats) -> None:
        self._tableau.add_columns(matrix)
        column, row, value = entries_of(matrix)
        self._add_entries(row, column + len(self._score), value)
        self._score = np.append(self._score, np.maximum(score, -LARGEST_COST))
        self._column_rule = np.append(self._column_rule, np.full(len(score), NON_NEGATIVE))

    def allow_columns(self, allowed: Flags) -> None:
        self._column_rule = np.where(allowed, NON_NEGATIVE, ZERO)

    def keep(self, rows: Flags, columns: Flags) -> None:
        self._tableau.keep(rows, columns)
        row, column, value = self._entries
        stay = rows[row] & columns[column]
        new_row, new_column = np.cumsum(rows) - 1, np.cumsum(columns) - 1
        self._entries = new_row[row[stay]], new_column[column[stay]], value[stay]
        self._dual, self._row_rule = self._dual[rows], self._row_rule[rows]
        self._score, self._column_rule = self._score[columns], self._column_rule[columns]

    def solve(self) -> Vertex:
        vertex = self._attempt()
        if vertex is None and not self._watch.stopped:
            vertex = self._attempt()
        return vertex or Vertex.blank(len(self._dual), len(self._score))

    def _attempt(self) -> Vertex | None:
        if (vertex := self._run()) is None:
            self._start_afresh()
        return vertex

    def _run(self) -> Vertex | None:
        """None if the method fails, or rounding has built up in the tableau."""
        # Pivots lose digits of the losses, so those are worked out again until they stand, or
        # are as near as huge scores allow.
        for _ in range(_MOST_REFINEMENTS):
            solved, pivots, losses = self._optimise()
            if not solved:
                return None
            reduced_cost, self._dual = self._split(self._tableau.others, losses)
            if not pivots:
                break
        x, surplus = self._split(self._tableau.basic, self._tableau.values)
        row, column, value = self._entries
        residual = np.bincount(row, value * x[column], len(surplus)) - 1 - surplus
        if not (np.abs(residual).max() < _LARGEST_RESIDUAL and np.isfinite(losses).all()):
            return None
        row_is_basic = self._split(self._tableau.basic, 1.0)[1] > 0
        return Vertex(float((x * self._score).sum()), x, reduced_cost, self._dual, row_is_basic)

    def _optimise(self) -> tuple[bool, int, Floats]:
        tableau, rule = self._tableau, by_variable(self._column_rule, self._row_rule)
        height, width = len(tableau.basic), len(tableau.others)
        rows = side_of(tableau.basic, rule[tableau.basic], tableau.values)
        columns = side_of(tableau.others, ZERO - rule[tableau.others], self._losses())
        solved, pivots = optimise(
            tableau.table, rows, columns, _PIVOTS_A_ROW * height, self._random, self._watch.stop
        )
        a_pivot = _SECONDS_A_LINE * (height + width) + _SECONDS_AN_ENTRY * height * width
        self.work += _SECONDS_A_CALL + pivots * a_pivot
        return solved, pivots, columns.margin

    def _losses(self) -> Floats:
        """Under the last duals the basic variables lose next to nothing, so errors stay small."""
        row, column, value = self._entries
        gain = self._score + np.bincount(column, value * self._dual[row], len(self._score))
        return self._tableau.in_terms_of_others(by_variable(-gain, self._dual))

    def _split(self, variables: Ints, values: Floats | float) -> tuple[Floats, Floats]:
        """The values of some variables, by column and by row, with zero for the rest."""
        spread = np.zeros(len(self._score) + len(self._dual))
        spread[variables] = values
        return spread[: len(self._score)], spread[len(self._score) :][::-1]

    def _start_afresh(self) -> None:
        matrix, (row, column, value) = np.zeros((len(self._dual), len(self._score))), self._entries
        matrix[row, column] = value
        self._tableau, self._dual = Tableau(matrix), np.zeros(len(matrix))

    def _add_entries(self, row: Ints, column: Ints, value: Floats) -> None:
        rows, columns, values = self._entries
        self._entries = np.append(rows, row), np.append(columns, column), np.append(values, value)
