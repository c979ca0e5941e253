"""New rows of variables that are known already: nothing about them is inferred again."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.cells import MISSING, Cells, Sheet, recoded
from imsetlp.data.cleaning import MISSING_WORDS, cleaned, without_labels
from imsetlp.data.coding import MISSING_STATE, continuous_column, numbers_of
from imsetlp.data.labels import number_of, quoted
from imsetlp.data.options import ReadingOptions, Settings, checked
from imsetlp.data.read import weights_of
from imsetlp.data.rows import missing_policy, under_missing_policy
from imsetlp.data.selection import selected, with_names
from imsetlp.data.sources import sheet_of, source_name
from imsetlp.data.table import Column, DiscreteColumn, Table
from imsetlp.data.variables import refuse_infinity
from imsetlp.errors import InputError
from imsetlp.runtime.threads import thread_count

KIND_OPTIONS = ("discrete", "continuous", "ordinal", "discretize")
_LARGEST = 1e100  # Squares of larger numbers may overflow.
_INHERITED = ("columns", "na", "missing", "weights")


@dataclass(frozen=True, eq=False)
class NewRows:
    """A table, and a mark on each row of the source that it kept."""

    table: Table
    kept: NDArray[np.bool_]


def inherited(reading: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a table's `reading` that holds for later rows too."""
    return {key: reading[key] for key in _INHERITED}


def read_known(
    data: object,
    known: Mapping[str, Any],
    partial: bool = False,
    *,
    blanks: bool = False,
    **options: Unpack[ReadingOptions],
) -> NewRows:
    """Code rows against the kinds, states and cut points in `known`, an earlier table's `reading`.

    Its `na`, `missing` and column of weights are the defaults. Other columns are ignored, and with
    `partial` known ones may be absent. `blanks` is as in `read_table`.
    """
    settings = checked(options)
    for option in settings.keys() & KIND_OPTIONS:
        raise InputError(f"--{option} ({option}=) cannot apply: the columns' kinds are settled")
    source = data.source if isinstance(data, Table) else source_name(data)
    if isinstance(data, Table) and data.weights is not None:
        settings.setdefault("weights", data.weights)
    labelled = {name for name, record in known["columns"].items() if _has_words(record)}
    try:
        given = _frame_of(data) if isinstance(data, Table) else data
        na = settings.get("na", known["na"])
        sheet = sheet_of(
            given, settings if na is None else settings | {"na": na}, thread_count(None), labelled
        )
        usual = known["missing"] if known["missing"] in ("drop", "level") else None
        settings["missing"] = missing_policy(settings.get("missing", usual), blanks)
        return _rows_of(sheet, source, known, partial, settings)
    except InputError as error:
        raise InputError(" ".join(f"{source}: {error}".splitlines())) from None


def _has_words(record: Mapping[str, Any]) -> bool:
    """Whether a column's states were told apart by their spelling, and not by their values."""
    states = [] if "cuts" in record else record.get("states", [])
    numbers = [number_of(state) for state in states if state != MISSING_STATE]
    return None in numbers or len(set(numbers)) < len(numbers)


def _frame_of(table: Table) -> dict[str, Any]:
    return {
        column.name: np.array([*column.states, None], object)[column.codes]
        if isinstance(column, DiscreteColumn)
        else column.values
        for column in table.columns
    }


def _rows_of(
    sheet: Sheet, source: str, known: Mapping[str, Any], partial: bool, settings: Settings
) -> NewRows:
    if not sheet.columns or not (rows := len(sheet.columns[0].codes)):
        raise InputError("there are no rows")
    found, records = with_names(sheet.columns), known["columns"]
    if any(cells.name == known["weights"] for cells in found):
        settings.setdefault("weights", known["weights"])
    decimal = settings.get("decimal") or sheet.format.get("decimal")
    weights_name, weights = weights_of(found, settings, decimal, rows)
    present = [cells for cells in selected(found, settings, weights_name) if cells.name in records]
    absent = [name for name in records if all(cells.name != name for cells in present)]
    if absent and not (partial and present):
        raise InputError(f"it has no column {quoted(absent)}, which the network needs")

    na = settings.get("na", known["na"])
    columns = [_coded(cells, records[cells.name], na, decimal) for cells in present]
    missing = settings["missing"]
    if missing == "level":
        columns = list(map(_with_missing_as_state, columns))
    columns, weights, kept, _ = under_missing_policy(missing, columns, weights)
    reading = {
        "columns": {cells.name: records[cells.name] for cells in columns},
        "na": na,
        "missing": missing,
        "weights": weights_name or weights is not None,
    }
    table = Table(
        tuple(_column_of(cells, records[cells.name], missing) for cells in columns),
        int(kept.sum()),
        weights,
        source,
        reading,
    )
    return NewRows(table, kept)


def _coded(
    cells: Cells, record: Mapping[str, Any], na: list[str] | None, decimal: str | None
) -> Cells:
    """A measurement as numbers, or a category with the known states as its declared labels."""
    if record["kind"] == "continuous":
        cells = _measurements(cells, na, decimal)
        if (np.abs(numbers_of(cells)) > _LARGEST).any():
            raise InputError(f"the values of column {cells.name!r} exceed 1e100")
        return cells
    states = record["states"]
    if "cuts" in record and (cells.numeric or set(states).isdisjoint(cells.labels)):
        cells = _measurements(cells, na, decimal)
        codes = np.where(cells.empty, MISSING, np.searchsorted(record["cuts"], numbers_of(cells)))
    else:
        words = [word for word in MISSING_WORDS if word not in states]
        cells = without_labels(cells, words if na is None else na)
        cells = cells.relabelled(cells.labels) if cells.fractional else cells
        codes = recoded(cells.codes, _places(cells, states, decimal))
    return Cells(cells.name, np.array(states, object), codes.astype(np.int32), declared=True)


def _measurements(cells: Cells, na: list[str] | None, decimal: str | None) -> Cells:
    cells = cleaned(replace(cells, declared=False), na, decimal)
    refuse_infinity(cells)
    return cells


def _places(cells: Cells, states: list[str], decimal: str | None) -> list[int]:
    """Each label's place among the states: by its spelling, or else by the number it spells."""
    spelt = {state: place for place, state in enumerate(states)}
    numbers = [number_of(state) for state in states]
    spellings = Counter(numbers)
    valued = {number: place for place, number in enumerate(numbers) if spellings[number] == 1}
    places = []
    for code, label in enumerate(cells.texts()):
        number = number_of(label, decimal)
        if cells.numeric and number is not None and spellings[number] > 1:
            raise InputError(
                f"in column {cells.name!r} the number {label} ({cells.first_row(code)}) may be any "
                "of several states that spell it; give the column as text"
            )
        place = spelt.get(label, MISSING if number is None else valued.get(number, MISSING))
        if place == MISSING and (cells.codes == code).any():
            raise InputError(
                f"column {cells.name!r} holds {label!r} ({cells.first_row(code)}), a state never "
                f"seen in training; its states are {quoted(states)}"
            )
        places.append(place)
    return places


def _with_missing_as_state(cells: Cells) -> Cells:
    if not cells.declared or not cells.empty.any():
        return cells
    if MISSING_STATE not in cells.labels:
        raise InputError(
            f"column {cells.name!r} has a missing value ({cells.first_row(MISSING)}), a state "
            "never seen in training; --missing drop (missing='drop') leaves such rows out"
        )
    place = np.int32(cells.texts().index(MISSING_STATE))
    return replace(cells, codes=np.where(cells.empty, place, cells.codes))


def _column_of(cells: Cells, record: Mapping[str, Any], missing: str) -> Column:
    if cells.declared:
        return DiscreteColumn(
            cells.name, tuple(cells.labels), cells.codes, record.get("ordered", False)
        )
    return continuous_column(cells, missing)
