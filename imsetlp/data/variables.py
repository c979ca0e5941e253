"""Each column made into the variable that the options, the score and its values call for."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.cells import MISSING, Cells, recoded
from imsetlp.data.cleaning import numbers_of, strangers
from imsetlp.data.doubts import doubt
from imsetlp.data.kinds import FEW_STATES, doubt_measurements, is_continuous, is_measurement
from imsetlp.data.labels import in_state_order, label_of, number_of, quoted
from imsetlp.data.options import Accepts, Settings
from imsetlp.data.selection import resolved
from imsetlp.data.table import Column, ContinuousColumn, DiscreteColumn, check_states
from imsetlp.errors import InputError

MISSING_STATE = "(missing)"


@dataclass(frozen=True)
class Rulings:
    """What the user has said about the kinds of columns."""

    discrete: set[str]
    continuous: set[str]
    ordinal: set[str]
    states: dict[str, list[str]]
    intervals: dict[str, int | list[float]]
    intervals_for_measurements: int | None

    @classmethod
    def of(cls, settings: Settings, names: list[str]) -> Self:
        def by_column(option: str, rules: dict[str, Any]) -> dict[str, Any]:
            return {
                n: rule for given, rule in rules.items() for n in resolved(option, [given], names)
            }

        discrete = set(resolved("discrete", settings.get("discrete", []), names))
        continuous = set(resolved("continuous", settings.get("continuous", []), names))
        ordinal = set(resolved("ordinal", settings.get("ordinal", []), names))
        states = by_column("states", settings.get("states", {}))
        discrete |= ordinal | set(states)
        discretize = settings.get("discretize", {})
        intervals = {} if isinstance(discretize, int) else by_column("discretize", discretize)
        if both := continuous & (discrete | set(intervals)):
            raise InputError(f"the options make column {min(both)!r} both discrete and continuous")
        if both := states.keys() & intervals:
            raise InputError(f"the options give column {min(both)!r} both states and intervals")
        for_all = discretize if isinstance(discretize, int) else None
        return cls(discrete, continuous, ordinal, states, intervals, for_all)

    def __contains__(self, name: str) -> bool:
        return name in self.discrete or name in self.continuous or name in self.intervals


@dataclass(frozen=True)
class Coder:
    """Makes the variables of one table. `codes` says that it holds only numbered states."""

    rulings: Rulings
    accepts: Accepts
    weights: NDArray[np.float64] | None
    missing: str
    codes: bool

    def variable(self, cells: Cells) -> tuple[Column, dict[str, Any]]:
        """The variable, and the record of how it was read."""
        refuse_infinity(cells)
        intervals = self.rulings.intervals.get(cells.name)
        if cells.name not in self.rulings and is_measurement(cells):
            intervals = self.rulings.intervals_for_measurements
            if intervals or not (self.codes or self.accepts == "discrete"):
                doubt_measurements(cells)
        if intervals is not None:
            cuts = (
                intervals
                if isinstance(intervals, list)
                else _quantile_cuts(cells, intervals, self.weights)
            )
            ordered = cells.name in self.rulings.ordinal
            column = self._finished(replace(_interval_column(cells, cuts), ordered=ordered))
            return column, _record(column) | {"cuts": cuts}
        if self._is_continuous(cells):
            return continuous_column(cells, self.missing), {"kind": "continuous"}
        return self._category(cells)

    def _is_continuous(self, cells: Cells) -> bool:
        if cells.name in self.rulings:
            return cells.name in self.rulings.continuous
        if cells.declared or (self.codes and self.accepts == "any"):
            return False
        return is_continuous(cells, self.accepts, self.weights)

    def _category(self, cells: Cells) -> tuple[Column, dict[str, Any]]:
        name = cells.name
        if name in self.rulings.states:
            cells = _within_states(cells, self.rulings.states[name])
        ordered = cells.ordered or name in self.rulings.ordinal
        if ordered and not cells.declared and None in map(number_of, cells.texts()):
            raise InputError(
                f"the labels of column {name!r} are not numbers, so give their order with --states "
                f"{name}=LOWEST,...,HIGHEST (states=); they are {quoted(cells.texts(), 10)}"
            )
        # For a score of categories, many whole numbers are codes beyond doubt.
        open_to_either = self.accepts == "any" or len(cells.labels) <= FEW_STATES
        numbered = cells.numeric and name not in self.rulings and open_to_either and not ordered
        column = _discrete_column(replace(cells, ordered=ordered and cells.declared))
        column = self._finished(replace(column, ordered=ordered, numbered=numbered))
        return column, _record(column) | _own_type(cells, column)

    def _finished(self, column: DiscreteColumn) -> DiscreteColumn:
        return _with_missing_state(column) if self.missing == "level" else column


def kind_of(column: Column) -> str:
    return "discrete" if isinstance(column, DiscreteColumn) else "continuous"


def _record(column: DiscreteColumn) -> dict[str, Any]:
    flags = {flag: True for flag in ("ordered", "numbered") if getattr(column, flag)}
    return {"kind": "discrete", "states": list(column.states), **flags}


def _own_type(cells: Cells, column: DiscreteColumn) -> dict[str, Any]:
    """What it takes to give values back as the source had them."""
    labels, record = cells.texts(), dict[str, Any]()
    stored = cells.stored
    if stored is None:
        numbers = [number_of(label) for label in labels]
        if all(
            n is not None and label_of(n) == label for n, label in zip(numbers, labels, strict=True)
        ):
            stored = "integer" if all(isinstance(n, int) for n in numbers) else "float"
    if stored in ("integer", "float", "boolean"):
        record["type"] = stored
    if cells.declared and labels != list(column.states[: len(labels)]):
        record["categories"] = labels
    return record


def _within_states(cells: Cells, states: list[str]) -> Cells:
    if codes := strangers(cells, states):
        raise InputError(
            f"column {cells.name!r} holds {quoted(cells.labels[codes])} "
            f"({cells.first_row(codes[0])}), which --states (states=) does not list; add it there "
            "or, if it means missing, to --na (na=)"
        )
    stored = (
        cells.stored if None not in map(number_of, states) or cells.stored == "boolean" else "text"
    )
    return replace(cells, labels=cells.labels[: len(states)], stored=stored)


def refuse_infinity(cells: Cells) -> None:
    if cells.labels.dtype.kind == "f" and (infinite := np.isinf(cells.labels)).any():
        code = int(np.argmax(infinite))
        raise doubt(
            f"column {cells.name!r} holds an infinite value ({cells.first_row(code)}); "
            f"--na={cells.labels[code]} (na=) says that it means missing",
            na=[str(cells.labels[code])],
        )


def _discrete_column(cells: Cells) -> DiscreteColumn:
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


def _interval_column(cells: Cells, cuts: list[float]) -> DiscreteColumn:
    """One state for each interval, in rising order. A cut point belongs to the one below it."""
    check_states(cells.name, len(cuts) + 1)
    bounds = ["-inf", *map(label_of, cuts), "inf"]
    states = tuple(f"({low}, {high}]".replace("inf]", "inf)") for low, high in pairwise(bounds))
    codes = np.where(cells.empty, MISSING, np.searchsorted(cuts, numbers_of(cells)))
    return DiscreteColumn(cells.name, states, codes.astype(np.int32))


def _quantile_cuts(
    cells: Cells, intervals: int, weights: NDArray[np.float64] | None
) -> list[float]:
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


def _with_missing_state(column: DiscreteColumn) -> DiscreteColumn:
    """With a last state for the blanks, if there are any. That state is no step of a scale."""
    name, states, codes = column.name, column.states, column.codes
    if codes.min() > MISSING:
        return column
    if MISSING_STATE in states:
        raise InputError(f"column {name!r} already has a state {MISSING_STATE!r}; name it in --na")
    return DiscreteColumn(
        name, (*states, MISSING_STATE), np.where(codes < 0, np.int32(len(states)), codes)
    )
