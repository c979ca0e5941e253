"""The few operations that the master needs of a solver. No bound rests on its answers."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints

LARGEST_COST = 1e13


class Vertex(NamedTuple):
    value: float
    x: Floats
    reduced_cost: Floats  # what the score loses as a column rises
    dual: Floats  # what it loses as a row's right side rises
    row_is_basic: Flags

    @classmethod
    def blank(cls, rows: int, columns: int) -> "Vertex":
        x, reduced_cost = np.zeros((2, columns))
        return cls(0.0, x, reduced_cost, np.zeros(rows), np.zeros(rows, np.bool_))


class LinearProgramme(ABC):
    """Maximise a score over x ≥ 0. The first rows are equal to one, and the others at least one."""

    work = 0.0  # in seconds, on a fixed scale

    @abstractmethod
    def add_rows(self, matrix: Floats) -> None: ...

    @abstractmethod
    def add_columns(self, score: Floats, matrix: Floats) -> None:
        """The matrix is [column, row]."""

    @abstractmethod
    def allow_columns(self, allowed: Flags) -> None:
        """The others are held at zero."""

    @abstractmethod
    def keep(self, rows: Flags, columns: Flags) -> None:
        """Delete the others. Such rows must be basic, and such columns must not."""

    @abstractmethod
    def solve(self) -> Vertex:
        """An optimal vertex; or a blank one, if the solver fails twice or the watch stops."""


def entries_of(matrix: Floats) -> tuple[Ints, Ints, Floats]:
    """The row, column and value of each entry that is not zero."""
    places = np.flatnonzero(matrix.ravel() != 0)
    row, column = np.divmod(places, max(1, matrix.shape[1]))
    return row, column, matrix.ravel()[places]
