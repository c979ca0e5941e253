"""A time series as a table: each row beside the rows that came just before it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.cells import Cells
from imsetlp.data.labels import listed, quoted
from imsetlp.data.options import Settings
from imsetlp.data.selection import resolved
from imsetlp.data.table import Column, ContinuousColumn, Table, check_columns, entries_of
from imsetlp.data.timeline import UNNAMED_INDEX, Timeline
from imsetlp.errors import InputError
from imsetlp.names import in_order

# A column trends if it has this correlation with time. Or it wanders: it has this correlation with
# its last value, and Dickey and Fuller's statistic is above its 5% point.
_TRENDING, _PERSISTENT, _UNIT_ROOT = 0.7, 0.8, -2.86


def lagged_name(name: str, lag: int) -> str:
    return f"{name}[t-{lag}]" if lag else name


def past_of(record: Mapping[str, Any]) -> dict[str, tuple[str, int]]:
    """Each past variable, with its present name and its lag, by a table's or a network's record."""
    if not (lags := record.get("lags")):
        return {}
    steps = range(1, lags["order"] + 1)
    return {lagged_name(name, lag): (name, lag) for name in lags["present"] for lag in steps}


def changes_of(record: Mapping[str, Any]) -> dict[str, str]:
    """Each present variable that is a change from step to step, with the column that changes."""
    return {_change_name(name): name for name in record.get("lags", {}).get("differenced", ())}


def steps_back(lags: Mapping[str, Any]) -> int:
    """How many rows must come before a row. The earliest change needs one more."""
    return int(lags["order"]) + bool(lags.get("differenced"))


def with_past(
    table: Table, windows: NDArray[np.int64], kept: NDArray[np.bool_], lags: Mapping[str, Any]
) -> Table:
    """A row for each window. The table holds the `kept` rows of the source."""
    check_columns((lags["order"] + 1) * len(table.columns))
    places, columns, records = kept.cumsum() - 1, dict[str, Column](), {}
    slices = [table.at(places[rows]).columns for rows in windows]
    for lag in range(lags["order"] + 1):
        for place, column in enumerate(slices[lag]):
            record = table.reading["columns"][column.name]
            if column.name in lags.get("differenced", ()):
                change = entries_of(column) - entries_of(slices[lag + 1][place])
                column = ContinuousColumn(_change_name(column.name), change)
            if (name := lagged_name(column.name, lag)) in columns:
                raise InputError(f"the name {name!r} is needed for the series; rename that column")
            columns[name], records[name] = replace(column, name=name), record
    names = in_order(columns)
    reading = table.reading | {"columns": {name: records[name] for name in names}}
    ordered = tuple(columns[name] for name in names)
    return replace(table, columns=ordered, rows=windows.shape[1], reading=reading)


def as_series(
    table: Table,
    kept: NDArray[np.bool_],
    settings: Settings,
    time: Cells | None,
    series: Cells | None,
    decimal: str | None,
) -> Table:
    """`with_past`, and the record of how the rows were paired."""
    if table.weights is not None or table.experiments or table.reading.get("sample_size"):
        raise InputError(
            "--lags (lags=) does not go with --weights, --interventions or a covariance matrix"
        )
    differenced = in_order({*resolved("difference", settings.get("difference", ()), table.names)})
    measured = {c.name for c in table.columns if isinstance(c, ContinuousColumn)}
    if categories := [name for name in differenced if name not in measured]:
        raise InputError(
            f"--difference (difference=) takes measurements, but {quoted(categories)} holds "
            "categories; if they are numbers, name it in --continuous (continuous=) too"
        )
    lags = {
        "order": settings["lags"],
        "time": time and time.name,
        "series": series and series.name,
        "present": [_change_name(name) if name in differenced else name for name in table.names],
        **({"differenced": list(differenced)} if differenced else {}),
    }
    timeline = Timeline.of(len(kept), time, series, decimal)
    paired = with_past(table, windows := timeline.windows(steps_back(lags), kept), kept, lags)
    runs = np.count_nonzero(kept & ~np.append(kept, False)[timeline.previous])
    order = "as they stand"
    if time:
        order = "by their index" if time.name == UNNAMED_INDEX else f"by {time.name!r}"
    notes = [
        *table.reading.get("notes", ()),
        f"The rows are ordered {order}, in {runs:,} unbroken run{'s' * bool(runs > 1)}; "
        f"{paired.rows:,} of the {table.rows:,} have a whole past.",
    ]
    fixed = _never_changing(paired, table.names) if series else []
    if fixed:
        notes.append(
            f"These columns never change within a series: {listed(fixed)}. Each is a copy of its "
            "past, so an arrow from any of the copies is one from the column."
        )
    moving = [name for name in table.names if name not in fixed]
    if trending := _trending(paired, moving, timeline.moment[windows[0]]):
        notes.append(
            f"These columns trend or wander, which can join unrelated ones: {listed(trending)}. "
            "Name them in --difference (difference=) to learn from their changes instead."
        )
    return replace(paired, reading=paired.reading | {"lags": lags, "notes": notes})


def _change_name(name: str) -> str:
    return f"diff({name})"


def _never_changing(table: Table, names: Collection[str]) -> list[str]:
    entries = {column.name: entries_of(column) for column in table.columns}
    present = (name for name in names if name in entries)
    return [name for name in present if (entries[name] == entries[lagged_name(name, 1)]).all()]


def _trending(table: Table, present: Collection[str], moment: NDArray[Any]) -> list[str]:
    values = {c.name: c.values for c in table.columns if isinstance(c, ContinuousColumn)}

    def trends(name: str) -> bool:
        now, before = values[name], values[lagged_name(name, 1)]
        with np.errstate(all="ignore"):  # A constant column has no correlation.
            drift, memory = np.corrcoef([now, moment, before])[0, 1:]
            pull = np.corrcoef(now - before, before)[0, 1]
            statistic = pull * np.sqrt((table.rows - 2) / (1 - pull**2))
        return bool(abs(drift) > _TRENDING or (memory > _PERSISTENT and statistic > _UNIT_ROOT))

    return [name for name in present if name in values and table.rows > 2 and trends(name)]
