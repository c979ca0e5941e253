"""A table as the rest of the package sees it: checked, coded and in canonical order."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class DiscreteColumn:
    """A categorical variable. Every state counts towards its arity, seen or not.

    A blank has the code −1. The states of an `ordered` column are a scale, from its lowest step to
    its highest. Those of a `numbered` one are whole numbers, in rising order, whose kind the user
    did not declare, so they may be codes or a scale.
    """

    name: str
    states: tuple[str, ...]
    codes: NDArray[np.integer]
    ordered: bool = False
    numbered: bool = False


@dataclass(frozen=True, eq=False)
class ContinuousColumn:
    """A real-valued variable, with finite values. A blank is NaN."""

    name: str
    values: NDArray[np.float64]


Column = DiscreteColumn | ContinuousColumn


def entries_of(column: Column) -> NDArray[Any]:
    """A number for each row: the code of a category, or a measurement."""
    return column.codes if isinstance(column, DiscreteColumn) else column.values


def blanks_of(column: Column) -> NDArray[np.bool_]:
    """A mark on each row in which the column is blank."""
    return column.codes < 0 if isinstance(column, DiscreteColumn) else np.isnan(column.values)


@dataclass(frozen=True, eq=False)
class Table:
    """Columns in the canonical order of their names, and a weight for each row.

    `reading` records, ready for JSON, how each column was read and what was left out.
    """

    columns: tuple[Column, ...]
    rows: int
    weights: NDArray[np.float64] | None = None
    source: str = "the table"
    reading: dict[str, Any] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def blanks(self) -> int:
        """The number of blank cells. It is 0 unless the table was read with `blanks=True`."""
        return sum(int(np.count_nonzero(blanks_of(column))) for column in self.columns)

    def record(self) -> dict[str, Any]:
        """Where the table came from and how it was read, for what is saved."""
        return {"source": self.source, "rows": self.rows, **self.reading}
