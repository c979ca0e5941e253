"""A simplex tableau that grows and shrinks in place, with no factors to keep up.

Column j of the programme is variable j. Row i has a surplus, variable −1 − i, so an array by
variable lists the columns and then the rows backwards.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from imsetlp.runtime.arrays import Flags, Floats, Ints, aligned
from imsetlp.solvers.lp.simplex import DELAY, Side, add_product

_LINE = 8  # floats in a cache line


class Tableau:
    """The `basic` variables are `values + table @ others`. It starts with the surpluses basic."""

    def __init__(self, matrix: Floats) -> None:
        rows, columns = matrix.shape
        self.basic, self.others = -1 - np.arange(rows), np.arange(columns)
        self.values, self._space = np.full(rows, -1.0), _space_for(rows, columns)
        self.table[:, :columns] = matrix

    @property
    def table(self) -> Floats:
        """Its rows run on beyond the last of the others."""
        return self._space[: len(self.basic)]

    def add_rows(self, matrix: Floats) -> None:
        height, width, count = len(self.basic), len(self.others), len(matrix)
        self._make_room(height + count, width)
        of_basic, new = _picked(matrix, self.basic), self._space[height : height + count]
        new[:, :width] = _picked(matrix, self.others)
        add_product(new, of_basic, self._space, width)
        self.values = np.append(self.values, np.einsum("ij,j->i", of_basic, self.values) - 1)
        self.basic = np.append(self.basic, -1 - height - np.arange(count))

    def add_columns(self, matrix: Floats) -> None:
        """The matrix is [column, row]."""
        height, width, count = len(self.basic), len(self.others), len(matrix)
        self._make_room(height, width + count)
        # The table's columns for the surpluses of the tight rows are the inverse of the basis.
        tight, new = np.flatnonzero(self.others < 0), _picked(matrix, -1 - self.basic)
        inverse = np.ascontiguousarray(self.table.T[tight])
        add_product(new, -_picked(matrix, -1 - self.others[tight]), inverse, height)
        self.table[:, width : width + count] = new.T
        self.others = np.append(self.others, width + np.arange(count))

    def keep(self, rows: Flags, columns: Flags) -> None:
        """The rows that go must be basic, and the columns must not."""
        kept = by_variable(columns, rows)
        number = by_variable(np.cumsum(columns) - 1, -np.cumsum(rows, dtype=np.int64))
        holes, order = _filling_holes(kept[self.basic])
        self._space[holes] = self._space[order[holes]]
        self.basic, self.values = number[self.basic[order]], self.values[order]
        holes, order = _filling_holes(kept[self.others])
        self.table[:, holes] = self.table[:, order[holes]]
        self.others = number[self.others[order]]

    def in_terms_of_others(self, form: Floats) -> Floats:
        """The coefficients of a linear form, given by variable, once the basic ones are out."""
        coefficients = form[self.others]
        add_product(coefficients[None], form[self.basic][None], self._space, len(self.others))
        return coefficients

    def _make_room(self, height: int, width: int) -> None:
        if height > self._space.shape[0] or width > self._space.shape[1]:
            used = self.table[:, : len(self.others)]
            self._space = _space_for(height * 3 // 2, width * 3 // 2)
            self.table[:, : len(self.others)] = used


def by_variable(of_columns: NDArray[Any], of_rows: NDArray[Any]) -> NDArray[Any]:
    return np.append(of_columns, of_rows[::-1])


def side_of(variables: Ints, rules: Ints, margins: Floats) -> Side:
    space = _space_for(3 + DELAY, len(margins))
    space[:] = 0.0
    shifted, weight, rate = space[:3, : len(margins)]
    weight[:] = 1.0
    return Side(variables, rules, margins, shifted, weight, rate, space[3:])


def _space_for(height: int, width: int) -> Floats:
    # An odd number of lines a row spreads a column over the whole cache.
    width = (width // _LINE + 1 | 1) * _LINE
    return aligned(height * width).reshape(height, width)


def _picked(matrix: Floats, columns: Ints) -> Floats:
    """Some columns of a matrix, and zeros for each negative number among them."""
    return np.hstack([matrix, np.zeros((len(matrix), 1))]).take(np.maximum(columns, -1), axis=1)


def _filling_holes(kept: Flags) -> tuple[Ints, Ints]:
    """The places that fall empty, and an order of the rest in which the last ones fill them."""
    count = np.count_nonzero(kept)
    holes, order = np.flatnonzero(~kept[:count]), np.arange(count)
    order[holes] = count + np.flatnonzero(kept[count:])
    return holes, order
