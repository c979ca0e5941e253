"""A table as the rest of the package sees it: checked, coded and in canonical order."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from imsetlp.errors import InputError

if TYPE_CHECKING:
    from imsetlp.data.experiments import Experiments

MOST_BYTES = 2**31
MOST_COLUMNS = 10_000
MOST_STATES = 10_000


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
    experiments: "Experiments | None" = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def blanks(self) -> int:
        """The number of blank cells. It is 0 unless the table was read with `blanks=True`."""
        return sum(int(np.count_nonzero(blanks_of(column))) for column in self.columns)

    @property
    def has_interventions(self) -> bool:
        """Whether an experiment set a variable in any row."""
        return self.experiments is not None and bool(self.experiments.codes.any())

    def at(self, rows: NDArray[np.integer]) -> Self:
        """Some rows, by number. Each category keeps all its states, seen there or not."""
        columns = tuple(
            replace(column, codes=column.codes[rows])
            if isinstance(column, DiscreteColumn)
            else replace(column, values=column.values[rows])
            for column in self.columns
        )
        return replace(
            self,
            columns=columns,
            rows=len(rows),
            weights=None if self.weights is None else self.weights[rows],
            experiments=self.experiments and self.experiments.at(rows),
        )

    def as_observed(self) -> Self:
        return replace(self, experiments=None)

    def refuse_blanks_in_experiments(self) -> None:
        """Filling in blanks would take a value that was set for evidence about its causes."""
        if self.blanks and self.has_interventions:
            raise InputError(
                f"{self.source}: it has blanks, and --interventions (interventions=) needs "
                "complete rows; give --missing drop (missing='drop'), or --missing level"
            )

    def require_real_rows(self, purpose: str) -> None:
        """Refuse rows that were made up to have the moments of a covariance matrix."""
        if self.reading.get("sample_size"):
            raise InputError(
                f"{self.source}: it is a covariance or correlation matrix, and the rows themselves "
                f"are needed for {purpose}"
            )

    def record(self) -> dict[str, Any]:
        """Where the table came from and how it was read, for what is saved."""
        record = {"source": self.source, "rows": self.rows, **self.reading}
        if self.experiments:
            record["interventions"] = self.experiments.record(self.weights)
        return record


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"the file is over the limit of {MOST_BYTES:,} bytes, uncompressed")


def check_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise InputError(f"{count:,} columns are over the limit of {MOST_COLUMNS:,}")


def check_states(name: str, count: int) -> None:
    if count > MOST_STATES:
        raise InputError(
            f"column {name!r} has {count:,} states, over the limit of {MOST_STATES:,}; "
            "leave it out with --drop (drop=)"
        )
