"""New rows of variables that are known already: nothing about them is inferred again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.cells import MISSING, Cells, Sheet
from imsetlp.data.cleaning import (
    among_states,
    cleaned,
    numbers_of,
    placeholders_among_numbers,
    strangers,
    without_labels,
)
from imsetlp.data.experiments import Experiments
from imsetlp.data.labels import number_of, quoted
from imsetlp.data.options import ReadingOptions, Settings, checked
from imsetlp.data.selection import (
    as_cases,
    column_for,
    missing_policy,
    resolved,
    selected,
    under_missing_policy,
    weights_of,
    with_names,
)
from imsetlp.data.series import changes_of, past_of, steps_back, with_past
from imsetlp.data.sources import Source
from imsetlp.data.table import Column, DiscreteColumn, Table, blanks_of
from imsetlp.data.timeline import OPTIONS_OF_LAGS, Timeline
from imsetlp.data.variables import MISSING_STATE, continuous_column, refuse_infinity
from imsetlp.errors import InputError
from imsetlp.runtime.threads import thread_count

KIND_OPTIONS = ("discrete", "continuous", "ordinal", "states", "discretize")
_LARGEST = 1e100  # Squares of larger numbers may overflow.
_INHERITED = ("columns", "na", "missing", "weights")


class Unseen(NamedTuple):
    """A label that is none of a column's states, and the source's rows that hold it, from 0."""

    column: str
    label: str
    rows: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class NewRows:
    """A table, a mark on each row of the source that it kept, and the labels read as blanks."""

    table: Table
    kept: NDArray[np.bool_]
    unseen: list[Unseen] = field(default_factory=list)


def inherited(reading: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a table's `reading` that holds for later rows too."""
    optional = [key for key in ("weighting", "interventions", "lags") if key in reading]
    return {key: reading[key] for key in (*_INHERITED, *optional)}


def read_known(
    data: object,
    known: Mapping[str, Any],
    partial: bool = False,
    *,
    blanks: bool = False,
    unseen: Literal["error", "blank"] = "error",
    experiments: bool = False,
    ending: bool = False,
    **options: Unpack[ReadingOptions],
) -> NewRows:
    """Code rows against the kinds, states and cut points in `known`, an earlier table's `reading`.

    Its `na`, `missing`, column of weights and `weighting` are the defaults. Other columns are
    ignored, and with `partial` known ones may be absent. `blanks` is as in `read_table`. With it,
    `unseen` can make a blank of each label that is no known state. Rows in which a variable was
    set are refused, unless `experiments` says that the caller heeds that.

    The rows of a time series are given their past, and those that lack some of it are not kept.
    With `ending`, the table holds only the last rows of the series instead, from the earliest.
    """
    settings = checked(options)
    if given := sorted(settings.keys() & KIND_OPTIONS):
        raise InputError(f"--{given[0]} ({given[0]}=) cannot apply: the columns' kinds are settled")
    source = Source(_frame_of(data) if isinstance(data, Table) else data)
    name = data.source if isinstance(data, Table) else source.name
    if isinstance(data, Table):
        settings = Settings(skip_rows=0, skip_last=0) | settings
        if data.weights is not None and "weights" not in settings:
            settings |= {"weights": data.weights, "weighting": "counts"}
        if data.experiments:
            settings["interventions"] = data.experiments.column
    if known["weights"]:  # A record with no weighting is from when all weights were counts.
        settings.setdefault("weighting", known.get("weighting", "counts"))
    if lags := known.get("lags"):
        placing = {key: lags[key] for key in ("time", "series") if lags[key]}
        settings = cast(Settings, {"lags": lags["order"], **placing, **settings})
    if known["na"] is not None:
        settings.setdefault("na", known["na"])
    usual = known["missing"] if known["missing"] in ("drop", "level") else None
    settings["missing"] = missing_policy(settings.get("missing", usual), blanks)
    labelled = {name for name, record in known["columns"].items() if _has_words(record)}
    try:
        sheet = source.sheet(settings, thread_count(None), labelled)
        if isinstance(data, Table):
            sheet = replace(sheet, sample_size=data.reading.get("sample_size"))
        if "lags" in known:
            new = _series_of(sheet, name, known, partial, settings, blanks, unseen, ending)
        elif given := sorted(settings.keys() & {"lags", *OPTIONS_OF_LAGS}):
            raise InputError(f"--{given[0]} ({given[0]}=) cannot apply: the network has no past")
        else:
            new = _rows_of(sheet, name, known, partial, settings, blanks, unseen)
        if new.table.experiments and new.table.has_interventions and not experiments:
            raise InputError(
                f"column {new.table.experiments.column!r} says that variables were set, and only "
                "learning, scoring and fitting allow for that; keep the rows in which none was set"
            )
        return new
    except InputError as error:
        raise InputError(" ".join(f"{name}: {error}".splitlines())) from None


def _has_words(record: Mapping[str, Any]) -> bool:
    """Whether a column's states were told apart by their spelling, and not by their values."""
    states = [] if "cuts" in record else record.get("states", [])
    numbers = [number_of(state) for state in states if state != MISSING_STATE]
    return None in numbers or len(set(numbers)) < len(numbers)


def _frame_of(table: Table) -> dict[str, Any]:
    set_in = {own.column: own.labels()} if (own := table.experiments) else {}
    return set_in | {
        column.name: np.array([*column.states, None], object)[column.codes]
        if isinstance(column, DiscreteColumn)
        else column.values
        for column in table.columns
    }


def _rows_of(
    sheet: Sheet,
    source: str,
    known: Mapping[str, Any],
    partial: bool,
    settings: Settings,
    blanks: bool,
    unseen: str,
) -> NewRows:
    found, records = with_names(sheet.columns), known["columns"]
    if any(cells.name == known["weights"] for cells in found):
        settings.setdefault("weights", known["weights"])
    if "interventions" in known and any(c.name == known["interventions"]["column"] for c in found):
        settings.setdefault("interventions", known["interventions"]["column"])
    set_in = column_for("interventions", found, settings)
    decimal = settings.get("decimal") or sheet.format.get("decimal")
    weights_name, weights = weights_of(found, settings, decimal)
    wanted = [cells for cells in found if cells.name in records]
    if "columns" in settings or "drop" in settings:
        wanted = found
    present = (
        [c for c in selected(wanted, settings, weights_name) if c.name in records] if wanted else []
    )
    absent = [name for name in records if all(cells.name != name for cells in present)]
    if absent and not (partial and present):
        raise InputError(f"it has no column {quoted(absent)}, which the network needs")

    na, missing = settings.get("na"), settings["missing"]
    columns = [_coded(cells, records[cells.name], na, decimal) for cells in present]
    if missing == "level":
        columns = [_with_missing_as_state(cells, blanks) for cells in columns]
    # A row that is dropped may hold any label, as it may have in the earlier table.
    columns, weights, kept, _ = under_missing_policy(missing, columns, weights)
    strange = [each for cells in columns for each in _unseen(cells, records[cells.name], kept)]
    if strange and not (blanks and unseen == "blank"):
        name, label, rows = strange[0]
        raise InputError(
            f"column {name!r} holds {label!r} (data row {rows[0] + 1}), a state never seen in "
            f"training; its states are {quoted(records[name]['states'])}"
        )
    # New rows may all have weight 0, and then add nothing.
    weighting: dict[str, Any] = {}
    if weights is not None and weights.any():
        weights, weighting = as_cases(weights, settings.get("weighting"))
    reading = {
        "columns": {cells.name: records[cells.name] for cells in columns},
        "na": na,
        "missing": missing,
        "weights": weights_name or weights is not None,
        **weighting,
        **({"sample_size": sheet.sample_size} if sheet.sample_size else {}),
    }
    coded = tuple(_column_of(c, records[c.name], "keep" if blanks else missing) for c in columns)
    # A label may name a variable that these rows lack.
    names = {*records, *(cells.name for cells in found)}
    done = Experiments.of(set_in, names, records).at(kept) if set_in else None
    return NewRows(Table(coded, int(kept.sum()), weights, source, reading, done), kept, strange)


def _series_of(
    sheet: Sheet,
    source: str,
    known: Mapping[str, Any],
    partial: bool,
    settings: Settings,
    blanks: bool,
    unseen: str,
    ending: bool,
) -> NewRows:
    lags, records, past = known["lags"], known["columns"], past_of(known)
    if settings["lags"] != lags["order"] or "weights" in settings:
        raise InputError(f"the network has --lags {lags['order']}, and takes no other, nor weights")
    if not past.keys() <= records.keys():
        raise InputError("the network is conditional on the past, so it cannot predict that")
    found, changed = with_names(sheet.columns), changes_of(known)
    if "difference" in settings:
        asked = resolved("difference", settings["difference"], [cells.name for cells in found])
        if set(asked) != set(changed.values()):
            raise InputError("--difference (difference=) must be as when the network was learnt")
    if past.keys() <= {cells.name for cells in found} and not ending:  # They are paired already.
        new = _rows_of(sheet, source, known, partial, settings, blanks, unseen)
        table, rows = new.table, np.flatnonzero(new.kept)
    else:
        time, series = (column_for(option, found, settings) for option in ("time", "series"))
        timeline = Timeline.of(
            sheet.rows, time, series, settings.get("decimal") or sheet.format.get("decimal")
        )
        # A variable that is to be predicted has no record of its own, but its past is needed.
        present = {changed.get(name, name): records[own] for own, (name, _) in past.items()}
        if partial and settings["missing"] == "drop":
            settings = settings | {"missing": "keep"}
        new = _rows_of(
            sheet, source, {**known, "columns": present}, False, settings, blanks, unseen
        )
        if ending:
            last = timeline.ending(steps_back(lags), new.kept)
            return replace(new, table=new.table.at(new.kept.cumsum()[last] - 1))
        windows = timeline.windows(steps_back(lags), new.kept)
        table, rows = with_past(new.table, windows, new.kept, lags), windows[0]
    whole = ~np.any([blanks_of(c) for c in table.columns if c.name in past], axis=0)
    if not whole.any():
        raise InputError("every row has a blank in its past")
    columns = tuple(column for column in table.columns if column.name in records)
    reading = table.reading | {"columns": {c.name: records[c.name] for c in columns}, "lags": lags}
    table = replace(table, columns=columns, reading=reading).at(np.flatnonzero(whole))
    return NewRows(table, np.isin(np.arange(sheet.rows), rows[whole]), new.unseen)


def _coded(
    cells: Cells, record: Mapping[str, Any], na: list[str] | None, decimal: str | None
) -> Cells:
    """A measurement as numbers, or a category with the known states as its first labels."""
    if record["kind"] == "continuous":
        cells = _measurements(cells, na, decimal)
        if (np.abs(numbers_of(cells)) > _LARGEST).any():
            raise InputError(f"the values of column {cells.name!r} exceed 1e100")
        return cells
    states = record["states"]
    if "cuts" in record and (cells.numeric or set(states).isdisjoint(cells.labels)):
        cells = _measurements(cells, na, decimal)
        codes = np.where(cells.empty, MISSING, np.searchsorted(record["cuts"], numbers_of(cells)))
        return Cells(cells.name, np.array(states, object), codes.astype(np.int32), declared=True)
    return among_states(cells, states, na, decimal)


def _measurements(cells: Cells, na: list[str] | None, decimal: str | None) -> Cells:
    cells = replace(cells, declared=False)
    if na is None:
        cells = without_labels(cells, placeholders_among_numbers(cells, decimal))
    cells = cleaned(cells, na, decimal)
    refuse_infinity(cells)
    return cells


def _unseen(cells: Cells, record: Mapping[str, Any], kept: NDArray[np.bool_]) -> list[Unseen]:
    codes = strangers(cells, record["states"]) if cells.declared else []
    return [
        Unseen(cells.name, cells.labels[code], np.flatnonzero(kept)[cells.codes == code])
        for code in codes
    ]


def _with_missing_as_state(cells: Cells, blanks: bool) -> Cells:
    if not cells.declared or not cells.empty.any():
        return cells
    if MISSING_STATE in cells.labels:
        place = np.int32(cells.texts().index(MISSING_STATE))
        return replace(cells, codes=np.where(cells.empty, place, cells.codes))
    if blanks:
        return cells
    raise InputError(
        f"column {cells.name!r} has a missing value ({cells.first_row(MISSING)}), a state "
        "never seen in training; --missing drop (missing='drop') leaves such rows out"
    )


def _column_of(cells: Cells, record: Mapping[str, Any], missing: str) -> Column:
    if not cells.declared:
        return continuous_column(cells, missing)
    states = tuple(record["states"])
    codes = cells.without(np.arange(len(cells.labels)) >= len(states)).codes
    ordered, numbered = record.get("ordered", False), record.get("numbered", False)
    return DiscreteColumn(cells.name, states, codes, ordered, numbered)
