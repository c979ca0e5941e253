"""The options for reading a table, and their checks."""

import math
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, Literal, TypedDict, cast

from numpy.typing import ArrayLike

from imsetlp.data.labels import label_of
from imsetlp.data.table import MOST_STATES
from imsetlp.errors import InputError, check_whole

Accepts = Literal["discrete", "continuous", "any"]
Names = str | int | Iterable[str | int]
Intervals = int | Iterable[float]

_DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}


class ReadingOptions(TypedDict, total=False):
    """How to read a table. None means the default; docs/input.md describes each option."""

    na: str | float | Iterable[str | float] | None
    missing: Literal["keep", "error", "drop", "level"] | None
    columns: Names | None
    drop: Names | None
    discrete: Names | None
    continuous: Names | None
    ordinal: Names | None
    states: Mapping[Any, Iterable[object]] | None
    discretize: int | Mapping[Any, Intervals] | None
    weights: str | int | ArrayLike | None
    weighting: Literal["counts", "relative"] | None
    interventions: str | int | None
    lags: int | None
    time: str | int | None
    series: str | int | None
    difference: Names | None
    sample_size: int | None
    delimiter: str | None
    decimal: Literal[".", ","] | None
    encoding: str | None
    sheet: str | int | None
    header: bool | int | None
    skip_rows: int | None
    skip_last: int | None


class Settings(TypedDict, total=False):
    """The options that were given, checked and each in one form."""

    na: list[str]
    missing: str
    columns: list[str]
    drop: list[str]
    discrete: list[str]
    continuous: list[str]
    ordinal: list[str]
    discretize: int | dict[str, int | list[float]]
    states: dict[str, list[str]]
    weights: str | ArrayLike
    weighting: str
    interventions: str
    lags: int
    time: str
    series: str
    difference: list[str]
    sample_size: int
    delimiter: str
    decimal: str
    encoding: str
    sheet: str
    header: int  # The line of the names, from 1; 0 if there is none.
    skip_rows: int
    skip_last: int


def checked(options: Mapping[str, object]) -> Settings:
    settings = {}
    for name, value in options.items():
        if name not in _FORMS:
            raise InputError(f"unknown option {name!r}; those for reading are {', '.join(_FORMS)}")
        if value is None:
            continue
        convert, expected = _FORMS[name]
        try:
            settings[name] = convert(value)
        except (TypeError, ValueError, LookupError):
            raise InputError(
                f"{flag(name)} ({name}=) takes {expected}, not {value!r:.60}"
            ) from None
    return cast(Settings, settings)


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _text(value: Any) -> str:
    _require(isinstance(value, str | Real) and not isinstance(value, bool))
    return str(value).strip()


def _texts(value: Any) -> list[str]:
    return [_text(item) for item in ([value] if isinstance(value, str | Real) else value)]


def _one_of(*choices: str) -> Callable[[Any], str]:
    return lambda value: choices[choices.index(value)]


def _intervals(value: Any) -> int | list[float]:
    if isinstance(value, Integral):
        _require(2 <= int(value) <= MOST_STATES)
        return int(value)
    _require(not isinstance(value, str))
    cuts = [float(cut) for cut in value]
    _require(cuts and all(map(math.isfinite, cuts)) and all(a < b for a, b in pairwise(cuts)))
    return cuts


def _discretize(value: Any) -> object:
    if isinstance(value, Mapping):
        return {_text(name): _intervals(intervals) for name, intervals in value.items()}
    _require(isinstance(value, Integral))
    return _intervals(value)


def _states(value: Any) -> dict[str, list[str]]:
    _require(isinstance(value, Mapping) and not any(isinstance(own, str) for own in value.values()))
    states = {_text(name): list(map(label_of, own)) for name, own in value.items()}
    _require(all(own and all(own) and len(set(own)) == len(own) for own in states.values()))
    return states


def _at_least(least: int) -> Callable[[Any], int]:
    return lambda value: check_whole("it", value, least=least)


def _weights(value: Any) -> object:
    return _text(value) if isinstance(value, str | Integral) else value


def _delimiter(value: Any) -> str:
    delimiter = _DELIMITER_NAMES.get(value, value)
    _require(ord(delimiter) < 128 and delimiter not in '"\r\n\0')
    return str(delimiter)


def _encoding(value: Any) -> str:
    "".encode(value)
    return str(value)


def _header(value: Any) -> int:
    # To pandas 0 is the first line, so taking it for "no header" would misread.
    _require(value is False or (isinstance(value, Integral) and int(value) >= 1))
    return int(value)


_FORMS: dict[str, tuple[Callable[[Any], object], str]] = {
    "na": (_texts, "labels"),
    "missing": (_one_of("keep", "error", "drop", "level"), "keep, error, drop or level"),
    "columns": (_texts, "column names"),
    "drop": (_texts, "column names"),
    "discrete": (_texts, "column names"),
    "continuous": (_texts, "column names"),
    "ordinal": (_texts, "column names"),
    "states": (_states, "for each column a list of different labels"),
    "discretize": (
        _discretize,
        f"a number of intervals from 2 to {MOST_STATES:,}, or by column that or rising cut points",
    ),
    "weights": (_weights, "a column name or a number for each row"),
    "weighting": (_one_of("counts", "relative"), "counts or relative"),
    "interventions": (_text, "a column name"),
    "lags": (_at_least(1), "a number of steps back in time, at least 1"),
    "time": (_text, "a column name"),
    "series": (_text, "a column name"),
    "difference": (_texts, "column names"),
    "sample_size": (_at_least(2), "the number of rows behind a matrix, at least 2"),
    "delimiter": (_delimiter, "one character, or comma, semicolon, tab or space"),
    "decimal": (_one_of(".", ","), "'.' or ','"),
    "encoding": (_encoding, "the name of an encoding, such as utf-8 or cp1252"),
    "sheet": (_text, "a sheet's name, or its number from 1"),
    "header": (_header, "the line of the names, counted from 1, or none (False)"),
    "skip_rows": (_at_least(0), "the number of rows to skip under the header"),
    "skip_last": (_at_least(0), "the number of rows to skip at the end"),
}
