"""From cleaned cells to the columns of a table."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.cells import MISSING, Cells, recoded
from imsetlp.data.cleaning import as_numbers
from imsetlp.data.labels import in_state_order, label_of, number_of
from imsetlp.data.limits import check_states
from imsetlp.data.table import ContinuousColumn, DiscreteColumn
from imsetlp.errors import InputError

MISSING_STATE = "(missing)"


def discrete_column(cells: Cells) -> DiscreteColumn:
    if cells.fractional:
        cells = cells.relabelled(cells.labels)
    check_states(cells.name, len(cells.labels))
    labels = cells.texts()
    if cells.numeric:
        states = tuple(labels[code] for code in cells.labels.argsort().tolist())
    else:
        states = tuple(labels) if cells.ordered else in_state_order(labels)
    if list(states) == labels:
        return DiscreteColumn(cells.name, states, cells.codes)
    place = {state: code for code, state in enumerate(states)}
    codes = recoded(cells.codes, [place[label] for label in labels])
    return DiscreteColumn(cells.name, states, codes)


def continuous_column(cells: Cells, missing: str) -> ContinuousColumn:
    values = numbers_of(cells)
    if missing == "level" and cells.empty.any():
        raise InputError(
            f"column {cells.name!r} is read as numbers, so missing cannot be a level of it "
            f"({cells.first_row(MISSING)}); use --missing drop, or --discretize (discretize=)"
        )
    return ContinuousColumn(cells.name, values)


def interval_column(cells: Cells, cuts: list[float]) -> DiscreteColumn:
    """One state for each interval, in rising order. A cut point belongs to the one below it."""
    check_states(cells.name, len(cuts) + 1)
    bounds = ["-inf", *map(label_of, cuts), "inf"]
    states = tuple(f"({low}, {high}]".replace("inf]", "inf)") for low, high in pairwise(bounds))
    codes = np.where(cells.empty, MISSING, np.searchsorted(cuts, numbers_of(cells)))
    return DiscreteColumn(cells.name, states, codes.astype(np.int32))


def quantile_cuts(cells: Cells, intervals: int, weights: NDArray[np.float64] | None) -> list[float]:
    """Cut points that share the cases about equally; fewer where many values are tied."""
    present = ~cells.empty if weights is None else ~cells.empty & (weights > 0)
    values = numbers_of(cells)[present]
    if not len(values):
        return []
    shares = np.arange(1, intervals) / intervals
    weights = None if weights is None else weights[present]
    cuts = np.quantile(values, shares, method="inverted_cdf", weights=weights)
    below_top = values[values < values.max()]
    # A cut at the largest value would leave nothing above it.
    return np.unique(np.minimum(cuts, below_top.max())).tolist() if len(below_top) else []


def numbers_of(cells: Cells) -> NDArray[np.float64]:
    """The value in each row, NaN where it is missing."""
    cells = as_numbers(replace(cells, declared=False), None)
    if not cells.numeric and len(cells.labels):
        words = (code for code, label in enumerate(cells.labels) if number_of(label) is None)
        code = next(words, 0)
        raise InputError(
            f"column {cells.name!r} holds {cells.labels[code]!r} ({cells.first_row(code)}) where "
            "numbers are needed; --na (na=) says that it means missing, --drop (drop=) leaves "
            "the column out"
        )
    values = cells.labels.astype(np.float64, copy=False)
    if cells.labels_are_rows:
        return values
    return (np.append(values, np.nan) if cells.empty.any() else values).take(cells.codes)


def with_missing_state(column: DiscreteColumn) -> DiscreteColumn:
    """With a last state for the blanks, if there are any. That state is no step of a scale."""
    name, states, codes = column.name, column.states, column.codes
    if codes.min() > MISSING:
        return column
    if MISSING_STATE in states:
        raise InputError(f"column {name!r} already has a state {MISSING_STATE!r}; name it in --na")
    return DiscreteColumn(
        name, (*states, MISSING_STATE), np.where(codes < 0, np.int32(len(states)), codes)
    )
