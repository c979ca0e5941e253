"""Each column made into the variable that the options, the score and its values call for."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.cells import Cells
from imsetlp.data.coding import (
    continuous_column,
    discrete_column,
    interval_column,
    quantile_cuts,
    with_missing_state,
)
from imsetlp.data.kinds import is_continuous, is_measurement
from imsetlp.data.options import Accepts, Settings
from imsetlp.data.selection import resolved
from imsetlp.data.table import Column, DiscreteColumn
from imsetlp.errors import InputError


@dataclass(frozen=True)
class Rulings:
    """What the user has said about the kinds of columns."""

    discrete: set[str]
    continuous: set[str]
    ordinal: set[str]
    intervals: dict[str, int | list[float]]
    intervals_for_measurements: int | None

    @classmethod
    def of(cls, settings: Settings, names: list[str]) -> Self:
        discrete = set(resolved("discrete", settings.get("discrete", []), names))
        continuous = set(resolved("continuous", settings.get("continuous", []), names))
        ordinal = set(resolved("ordinal", settings.get("ordinal", []), names))
        discrete |= ordinal
        discretize = settings.get("discretize", {})
        intervals = {
            name: rule
            for given, rule in ({} if isinstance(discretize, int) else discretize).items()
            for name in resolved("discretize", [given], names)
        }
        for name in sorted(continuous & (discrete | set(intervals))):
            raise InputError(f"the options make column {name!r} both discrete and continuous")
        for_all = discretize if isinstance(discretize, int) else None
        return cls(discrete, continuous, ordinal, intervals, for_all)


def variable_of(
    cells: Cells,
    rulings: Rulings,
    accepts: Accepts,
    weights: NDArray[np.float64] | None,
    missing: str,
) -> tuple[Column, dict[str, Any]]:
    """The variable, and the record of how it was read."""
    refuse_infinity(cells)
    ruled = cells.name in rulings.discrete or cells.name in rulings.continuous
    intervals = rulings.intervals.get(cells.name)
    if intervals is None and not ruled and is_measurement(cells):
        intervals = rulings.intervals_for_measurements
    if intervals is not None:
        cuts = quantile_cuts(cells, intervals, weights) if isinstance(intervals, int) else intervals
        column = replace(interval_column(cells, cuts), ordered=cells.name in rulings.ordinal)
        column = with_missing_state(column) if missing == "level" else column
        return column, _record(column) | {"cuts": cuts}
    if ruled:
        continuous = cells.name in rulings.continuous
    else:
        continuous = not cells.declared and is_continuous(cells, accepts, weights)
    if continuous:
        return continuous_column(cells, missing), {"kind": "continuous"}
    ordered = cells.ordered or cells.name in rulings.ordinal
    if ordered and not (cells.numeric or cells.declared):
        raise InputError(f"the labels of column {cells.name!r} are not numbers, so have no order")
    column = discrete_column(replace(cells, ordered=ordered))
    column = replace(column, ordered=ordered, numbered=cells.numeric and not ruled)
    column = with_missing_state(column) if missing == "level" else column
    return column, _record(column)


def kind_of(column: Column) -> str:
    return "discrete" if isinstance(column, DiscreteColumn) else "continuous"


def _record(column: DiscreteColumn) -> dict[str, Any]:
    record = {"kind": "discrete", "states": list(column.states)}
    return record | ({"ordered": True} if column.ordered else {})


def refuse_infinity(cells: Cells) -> None:
    if cells.labels.dtype.kind == "f" and (infinite := np.isinf(cells.labels)).any():
        code = int(np.argmax(infinite))
        raise InputError(
            f"column {cells.name!r} holds an infinite value ({cells.first_row(code)}); "
            f"--na={cells.labels[code]} (na=) says that it means missing"
        )
