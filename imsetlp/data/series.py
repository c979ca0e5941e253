"""A time series as a table: each row beside the rows that came just before it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.cells import MISSING, Cells
from imsetlp.data.cleaning import cleaned, numbers_of
from imsetlp.data.labels import label_of, listed
from imsetlp.data.table import ContinuousColumn, Table, check_columns
from imsetlp.errors import InputError
from imsetlp.names import in_order

# A step in time may differ from the usual one by this share, as clocks and decimals make it.
_JITTER = 0.01
# Slashes and points leave it open whether the day or the month comes first, so both are tried.
_DATE_FORMATS = [
    f"{date}{clock}"
    for date in (
        *(mark.join(parts) for mark in "/.-" for parts in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"))),
        *("%d/%m/%y", "%m/%d/%y", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d %B %Y"),
        *("%b %d, %Y", "%B %d, %Y"),
    )
    for clock in ("", " %H:%M", " %H:%M:%S")
]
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


@dataclass(frozen=True, eq=False)
class Timeline:
    """For each row of a source, the row one step before it, or −1. `last` ends each series."""

    previous: NDArray[np.int64]
    last: NDArray[np.int64]
    moment: NDArray[Any]  # each row's time

    @classmethod
    def of(cls, rows: int, time: Cells | None, series: Cells | None, decimal: str | None) -> Self:
        """With no `time`, the rows of each series are in order, one step apart."""
        for cells in filter(None, (time, series)):
            _refuse_blanks(cells)
        group = np.zeros(rows, np.int64) if series is None else _groups(series)
        moment = np.arange(rows) if time is None else _moments(time, decimal)
        order = np.lexsort((moment, group))
        follows = same = np.diff(group[order]) == 0
        if time is not None and same.any():
            steps = np.diff(moment[order])
            if (repeats := np.flatnonzero(same & (steps == 0))).size:
                first, second = order[repeats[0] : repeats[0] + 2]
                advice = "" if series else "; --series (series=) names a column that parts them"
                raise InputError(
                    f"the time {label_of(time.labels[time.codes[first]])!r} in column "
                    f"{time.name!r} is repeated (data rows {first + 1} and {second + 1}){advice}"
                )
            usual = _commonest(steps[same])
            follows = same & (np.abs(steps - usual) <= _JITTER * usual)
        previous = np.full(rows, -1)
        previous[order[1:][follows]] = order[:-1][follows]
        return cls(previous, order[np.append(~same, True)], moment)

    def windows(self, lags: int, kept: NDArray[np.bool_]) -> NDArray[np.int64]:
        """[lag, case]: a kept row and the kept ones before it, by their numbers in the source."""
        usable, earlier = np.append(kept, False), [np.flatnonzero(kept)]
        whole = np.ones(len(earlier[0]), np.bool_)
        while len(earlier) <= lags and whole.any():
            earlier.append(self.previous[earlier[-1]])
            whole &= usable[earlier[-1]]
        if not whole.any():
            raise InputError(
                f"no row comes straight after {lags} other{'s' * (lags > 1)} in its series, as "
                f"--lags {lags} (lags=) needs; each gap in time or dropped row starts a series anew"
            )
        return np.array(earlier)[:, whole]

    def ending(self, count: int, kept: NDArray[np.bool_]) -> NDArray[np.int64]:
        """The last rows of the only series, from the earliest."""
        if len(self.last) > 1:
            raise InputError(f"it holds {len(self.last):,} series; give the rows of one")
        rows = [self.last[0]]
        while len(rows) < count and rows[-1] >= 0:
            rows.append(self.previous[rows[-1]])
        if rows[-1] < 0 or not kept[rows].all():
            raise InputError(f"it must end in {count} complete rows with no gap in time")
        return np.array(rows[::-1])


def with_past(table: Table, windows: NDArray[np.int64], kept: NDArray[np.bool_]) -> Table:
    """A row for each window. The table holds the `kept` rows of the source."""
    check_columns(len(windows) * len(table.columns))
    places, columns, records = kept.cumsum() - 1, {}, {}
    for lag, rows in enumerate(windows):
        for column in table.at(places[rows]).columns:
            if (name := lagged_name(column.name, lag)) in columns:
                raise InputError(f"the name {name!r} is needed for the past; rename that column")
            columns[name] = replace(column, name=name)
            records[name] = table.reading["columns"][column.name]
    names = in_order(columns)
    reading = table.reading | {"columns": {name: records[name] for name in names}}
    ordered = tuple(columns[name] for name in names)
    return replace(table, columns=ordered, rows=windows.shape[1], reading=reading)


def as_series(
    table: Table,
    kept: NDArray[np.bool_],
    lags: int,
    time: Cells | None,
    series: Cells | None,
    decimal: str | None,
) -> Table:
    """`with_past`, and the record of how the rows were paired."""
    if table.weights is not None or table.experiments or table.reading.get("sample_size"):
        raise InputError(
            "--lags (lags=) does not go with --weights, --interventions or a covariance matrix"
        )
    timeline = Timeline.of(len(kept), time, series, decimal)
    paired = with_past(table, windows := timeline.windows(lags, kept), kept)
    runs = np.count_nonzero(kept & ~np.append(kept, False)[timeline.previous])
    order = f"by {time.name!r}" if time else "as they stand"
    notes = [
        *table.reading.get("notes", ()),
        f"The rows are ordered {order}, in {runs:,} unbroken run{'s' * bool(runs > 1)}; "
        f"{paired.rows:,} of the {table.rows:,} have a whole past.",
    ]
    if trending := _trending(paired, table.names, timeline.moment[windows[0]]):
        notes.append(
            f"These columns trend or wander, which can join unrelated ones: {listed(trending)}. "
            "Learn from their differences instead, as pandas' diff() gives them."
        )
    record = {
        "order": lags,
        "time": time and time.name,
        "series": series and series.name,
        "present": list(table.names),
    }
    return replace(paired, reading=paired.reading | {"lags": record, "notes": notes})


def _refuse_blanks(cells: Cells) -> None:
    if cells.empty.any():
        raise InputError(
            f"column {cells.name!r} places the rows in their series, but is blank in "
            f"{cells.first_row(MISSING)}"
        )


def _groups(series: Cells) -> NDArray[Any]:
    return (series.relabelled(series.labels) if series.fractional else series).codes


def _moments(time: Cells, decimal: str | None) -> NDArray[Any]:
    """Each row's time as a number: in months if all dates fall on the same day of theirs."""
    time = cleaned(replace(time, declared=False), None, decimal)
    _refuse_blanks(time)
    if time.numeric:
        return time.labels[time.codes] if time.labels.dtype.kind == "i" else numbers_of(time)
    dates = _dates(time)
    if dates.day.nunique() == 1 or dates.is_month_end.all():
        months = np.asarray(12 * dates.year + dates.month, np.int64)
        if len(np.unique(months)) == dates.nunique():
            return months[time.codes]
    return np.asarray(dates.as_unit("us").asi8[time.codes])


def _dates(time: Cells) -> Any:
    """The date of each label. Those with offsets that differ, as in summer time, are put in UTC."""
    import pandas as pd

    labels, readings = time.texts(), list[Any]()
    with suppress(ValueError):
        dates = pd.to_datetime(labels, format="ISO8601", utc=True)
        # Midnights are calendar days, whatever their offset from UTC.
        if all(label[10:19] in ("T00:00:00", " 00:00:00") for label in labels):
            return pd.to_datetime([label[:19] for label in labels], format="ISO8601")
        return dates
    for pattern in _DATE_FORMATS:
        with suppress(ValueError):
            readings.append(pd.to_datetime(labels, format=pattern))
    if readings and all(own.equals(readings[0]) for own in readings):
        return readings[0]
    cause = "may have the day or the month first" if readings else "are not all numbers or dates"
    raise InputError(
        f"the times in column {time.name!r}, such as {labels[0]!r:.40}, {cause}; "
        "write them as 2020-12-31"
    )


def _commonest(steps: NDArray[Any]) -> float:
    """The step that the most others are near. Of several, the shortest."""
    steps = np.sort(steps)
    near = np.searchsorted(steps, steps * (1 + _JITTER), "right") - np.arange(len(steps))
    first = int(near.argmax())
    return float(steps[first + near[first] // 2])


def _trending(table: Table, present: tuple[str, ...], moment: NDArray[Any]) -> list[str]:
    values = {c.name: c.values for c in table.columns if isinstance(c, ContinuousColumn)}

    def trends(name: str) -> bool:
        now, before = values[name], values[lagged_name(name, 1)]
        with np.errstate(all="ignore"):  # A constant column has no correlation.
            drift, memory = np.corrcoef([now, moment, before])[0, 1:]
            pull = np.corrcoef(now - before, before)[0, 1]
            statistic = pull * np.sqrt((table.rows - 2) / (1 - pull**2))
        return bool(abs(drift) > _TRENDING or (memory > _PERSISTENT and statistic > _UNIT_ROOT))

    return [name for name in present if name in values and table.rows > 2 and trends(name)]
