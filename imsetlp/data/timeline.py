"""Which row of a time series comes just before which."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.cells import MISSING, Cells
from imsetlp.data.cleaning import cleaned, numbers_of
from imsetlp.data.kinds import are_dates
from imsetlp.data.labels import label_of, quoted
from imsetlp.data.options import Settings
from imsetlp.data.selection import column_for, resolved
from imsetlp.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

OPTIONS_OF_LAGS = ("time", "series", "difference")
# What an index with no name is called, once pandas has written it to a CSV file and read it back.
UNNAMED_INDEX = "Unnamed: 0"
# A step in time may differ from the usual one by this share: summer time makes a day 4% longer,
# and the last working days of months are 28 to 33 days apart.
_JITTER = 0.15
_TIME_NAME = re.compile(
    r"(?i)t|time|timestamp|date|datetime|day|week|month|quarter|year|period|step"
)
_QUARTER = re.compile(r"(\d{4})[- ]?[Qq]([1-4])")
_CLOCKS = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
# Slashes and points leave it open whether the day or the month comes first, so both are tried.
_DATE_FORMATS = [
    f"{date}{clock}"
    for date in (
        *(mark.join(parts) for mark in "/.-" for parts in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"))),
        *("%d/%m/%y", "%m/%d/%y", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d %B %Y"),
        *("%b %d, %Y", "%B %d, %Y"),
    )
    for clock in ("", *(f" {own}" for own in _CLOCKS))
] + ["%b %Y", "%B %Y", "%b-%Y", "%m/%Y", *_CLOCKS]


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
        group = _groups(rows, series)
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

    def windows(self, back: int, kept: NDArray[np.bool_]) -> NDArray[np.int64]:
        """[lag, case]: a kept row and the kept ones before it, by their numbers in the source."""
        usable, earlier = np.append(kept, False), [np.flatnonzero(kept)]
        whole = np.ones(len(earlier[0]), np.bool_)
        while len(earlier) <= back and whole.any():
            earlier.append(self.previous[earlier[-1]])
            whole &= usable[earlier[-1]]
        if not whole.any():
            raise InputError(
                f"no row comes straight after {back} other{'s' * (back > 1)} in its series, as "
                "--lags (lags=) needs; each gap in time or dropped row starts a series anew"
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


def time_and_series(
    columns: list[Cells], settings: Settings, decimal: str | None
) -> tuple[Cells | None, Cells | None]:
    """The columns that place the rows.

    The time is by default the one that holds dates, or else one that is named like a time and runs
    one way. It need not be among `columns=`, but `drop=` rules it out.
    """
    time, series = (column_for(option, columns, settings) for option in ("time", "series"))
    if "lags" not in settings and (given := [key for key in OPTIONS_OF_LAGS if key in settings]):
        raise InputError(f"--{given[0]} ({given[0]}=) needs --lags, such as --lags 1")
    if time or "lags" not in settings:
        return time, series

    def named_in(*options: str) -> set[str]:
        names, given = [cells.name for cells in columns], dict[str, Any](settings)
        return {name for key in options for name in resolved(key, given.get(key, ()), names)}

    dropped, chosen = named_in("drop"), named_in("columns")
    variables = named_in("discrete", "continuous", "ordinal")
    usable = [cells for cells in columns if cells is not series and cells.name not in dropped]
    times = [cells for cells in usable if are_dates(cells)] or [
        cells
        for cells in usable
        if cells.name not in variables and _passes_for_time(cells, series, decimal)
    ]
    if len(times := [cells for cells in times if cells.name in chosen] or times) > 1:
        names = quoted([cells.name for cells in times])
        raise InputError(f"the columns {names} hold times; name one with --time (time=)")
    return next(iter(times), None), series


def with_times_of_index(frame: "pd.DataFrame", settings: Settings) -> "pd.DataFrame":
    """With a column for each level of the index that may place the rows of a series."""
    import pandas as pd

    columns = {}
    for level, name in enumerate(frame.index.names if "lags" in settings else ()):
        values = frame.index.get_level_values(level)
        label = UNNAMED_INDEX if name is None else label_of(name)
        dated = isinstance(values, pd.DatetimeIndex | pd.PeriodIndex)
        named = label in (settings.get("time"), settings.get("series"))
        if label not in frame and (dated or named or _TIME_NAME.fullmatch(label)):
            columns[label] = values
    return frame.reset_index(drop=True).assign(**columns) if columns else frame


def _passes_for_time(cells: Cells, series: Cells | None, decimal: str | None) -> bool:
    if not _TIME_NAME.fullmatch(cells.name):
        return False
    try:
        moment = Timeline.of(len(cells.codes), cells, series, decimal).moment
    except InputError:
        return False
    # Numbers in no order may be a measurement, such as how long something took.
    order = np.argsort(group := _groups(len(moment), series), kind="stable")
    rises = (np.diff(moment[order]) > 0)[np.diff(group[order]) == 0]
    return bool(not cells.numeric or rises.all() or not rises.any())


def _refuse_blanks(cells: Cells) -> None:
    if cells.empty.any():
        raise InputError(
            f"column {cells.name!r} places the rows in their series, but is blank in "
            f"{cells.first_row(MISSING)}"
        )


def _groups(rows: int, series: Cells | None) -> NDArray[Any]:
    if series is None:
        return np.zeros(rows, np.int64)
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

    labels, readings = [_month_if_quarter(label) for label in time.texts()], list[Any]()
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


def _month_if_quarter(label: str) -> str:
    found = _QUARTER.fullmatch(label)
    return f"{found[1]}-{3 * int(found[2]):02}" if found else label


def _commonest(steps: NDArray[Any]) -> float:
    """The step that the most others are near. Of several, the shortest."""
    steps = np.sort(steps)
    near = np.searchsorted(steps, steps * (1 + _JITTER), "right") - np.arange(len(steps))
    first = int(near.argmax())
    return float(steps[first + near[first] // 2])
