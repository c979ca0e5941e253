"""Which columns and rows of a sheet count, and by how much: options, blanks and weights."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imsetlp.data.cells import MISSING, Cells
from imsetlp.data.cleaning import cleaned, numbers_of
from imsetlp.data.doubts import doubt
from imsetlp.data.labels import label_of, listed, quoted
from imsetlp.data.options import Settings
from imsetlp.errors import InputError
from imsetlp.names import in_order, named_in, nearest_name

# What pandas calls a column with no name.
_UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)?")
# Sums of multiples of this are exact, and so do not depend on the order of the rows.
_WEIGHT_STEP = 2.0**-28


def resolved(option: str, given: Iterable[str], names: Collection[str]) -> list[str]:
    """The columns that an option names."""
    wanted = [label_of(name) for name in named_in(map(label_of, given), names)]
    for name in wanted:
        if name not in names:
            nearest = nearest_name(name, names)
            hint = f"did you mean {nearest!r}?" if nearest else f"there are {quoted(names)}"
            raise InputError(f"--{option} ({option}=) names no column {name!r}; {hint}")
    return wanted


def column_for(option: str, columns: list[Cells], settings: Settings) -> Cells | None:
    """The one column that an option names, if it was given."""
    if (given := settings.get(option)) is None:
        return None
    names = resolved(option, [str(given)], [cells.name for cells in columns])
    if len(found := [cells for cells in columns if cells.name in names]) > 1:
        raise InputError(f"--{option} ({option}=) takes one column, but {given!r} names several")
    return found[0]


def with_names(columns: list[Cells]) -> list[Cells]:
    """Every column with a name; those with neither a name nor values are gone."""
    named = [
        cells if cells.name else replace(cells, name=f"Unnamed: {place}")
        for place, cells in enumerate(columns)
    ]
    return [cells for cells in named if len(cells.labels) or not _UNNAMED.fullmatch(cells.name)]


def selected(columns: list[Cells], settings: Settings, *others: str | None) -> list[Cells]:
    """The variables, in canonical order. The `others` have another use, such as weights."""
    names = dict.fromkeys(cells.name for cells in columns)
    wanted = set(
        resolved("columns", settings["columns"], names) if "columns" in settings else names
    )
    wanted -= {*others, *resolved("drop", settings.get("drop", []), names)}
    if "columns" not in settings:
        wanted -= {cells.name for cells in columns if cells.name in wanted and _is_index(cells)}
    for name, count in Counter(cells.name for cells in columns).items():
        if count > 1 and (name in wanted or name in others):
            raise InputError(f"the name {name!r} is used for {count} columns; rename them")
    if not wanted:
        raise InputError("there are no columns to read")
    by_name = {cells.name: cells for cells in columns}
    return [by_name[name] for name in in_order(wanted)]


def _is_index(cells: Cells) -> bool:
    """Whether this is the index that pandas or R wrote. Other unnamed columns are refused."""
    if not _UNNAMED.fullmatch(cells.name):
        return False
    first = cells.name.startswith("Unnamed: 0")
    if first and len(cells.labels) == len(cells.codes) and not cells.fractional:
        return True
    raise doubt(
        f"column {cells.name!r} has values but no name; name it, "
        f"leave it out with --drop {cells.name!r} (drop=), or give the line of the names "
        "with --header",
        drop=[cells.name],
    )


def missing_policy(asked: str | None, blanks: bool) -> str:
    """What becomes of blanks. They can be kept only for a caller that can use incomplete rows."""
    if asked in (None, "keep"):
        return "keep" if blanks else "error"
    return str(asked)


def under_missing_policy(
    missing: str, columns: list[Cells], weights: NDArray[np.float64] | None
) -> tuple[list[Cells], NDArray[np.float64] | None, NDArray[np.bool_], dict[str, int]]:
    """The columns and weights that remain, a mark on each row kept, and the missing by column."""
    kept, counts = np.ones(len(columns[0].codes), bool), _missing_counts(columns)
    if counts and missing == "error":
        _refuse_missing(columns, counts)
    if counts and missing == "drop":
        kept = _complete_rows(columns)
        columns = [cells.at(kept) for cells in columns]
        weights = None if weights is None else weights[kept]
    return columns, weights, kept, counts


def _missing_counts(columns: list[Cells]) -> dict[str, int]:
    counts = {cells.name: int(np.count_nonzero(cells.empty)) for cells in columns}
    return {name: count for name, count in counts.items() if count}


def _refuse_missing(columns: list[Cells], counts: dict[str, int]) -> None:
    where = [
        f"{cells.name!r} ({counts[cells.name]:,}, first in {cells.first_row(MISSING)})"
        for cells in columns
        if cells.name in counts
    ]
    rows, complete = len(columns[0].codes), int(_without_blanks(columns).sum())
    raise doubt(
        f"empty cells or missing values in {listed(where)}, and complete rows are needed here; "
        f"--missing drop (missing='drop') keeps {complete:,} of {rows:,} rows, --missing level "
        "makes a blank a state if its column holds categories, and --drop leaves a column out",
        missing="drop",
    )


def _without_blanks(columns: list[Cells]) -> NDArray[np.bool_]:
    complete = np.ones(len(columns[0].codes), dtype=bool)
    for cells in columns:
        complete &= ~cells.empty
    return complete


def _complete_rows(columns: list[Cells]) -> NDArray[np.bool_]:
    if not (complete := _without_blanks(columns)).any():
        emptiest = max(columns, key=lambda cells: int(cells.empty.sum()))
        raise InputError(
            f"every row has a missing value, most often in column {emptiest.name!r}; "
            "--drop (drop=) leaves a column out"
        )
    return complete


def weights_of(
    columns: list[Cells], settings: Settings, decimal: str | None
) -> tuple[str | None, NDArray[np.float64] | None]:
    """The name of the column of weights, if there is one, and the weights as they were given."""
    given, rows = settings.get("weights"), len(columns[0].codes)
    if not isinstance(given, str):
        return None, None if given is None else _checked_weights(given, rows)
    by_name = {cells.name: cells for cells in columns}
    name, *others = resolved("weights", [given], by_name)
    if others:
        raise InputError(f"--weights (weights=) takes one column, not {given!r}")
    cells = cleaned(by_name[name], settings.get("na"), decimal)
    if not cells.numeric and not cells.declared and len(cells.labels):
        raise InputError(f"the weights in column {name!r} are not all numbers")
    return name, _checked_weights(numbers_of(cells), rows)


def weighting_of(weights: NDArray[np.float64], asked: str | None) -> str:
    """Whole weights count cases. Fractional ones, as a survey has, only compare the rows."""
    return asked or ("counts" if (np.floor(weights) == weights).all() else "relative")


def as_cases(
    weights: NDArray[np.float64] | None, asked: str | None
) -> tuple[NDArray[np.float64] | None, dict[str, Any]]:
    """The number of cases that each row stands for, and the record of how that was settled."""
    if weights is None:
        return None, {}
    if not weights.any():
        raise InputError("every row has weight 0")
    record = {"weighting": weighting_of(weights, asked), "weights_total": math.fsum(weights)}
    if record["weighting"] == "relative":  # Scaled to Kish's effective size, (Σw)² / Σw².
        shares = weights / weights.max()
        scaled = shares * (math.fsum(shares) / math.fsum(shares**2))
        weights = np.ceil(scaled / _WEIGHT_STEP) * _WEIGHT_STEP
    return weights, record


def _checked_weights(given: ArrayLike, rows: int) -> NDArray[np.float64]:
    try:
        weights = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("--weights (weights=) takes a column name or numbers") from None
    if weights.shape != (rows,):
        raise InputError(
            f"weights= needs one number for each of {rows:,} rows, not {weights.shape}"
        )
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(bad):
        value = "missing" if np.isnan(weights[bad[0]]) else weights[bad[0]]
        raise InputError(
            f"the weight of data row {bad[0] + 1} is {value}; weights must be finite and at least 0"
        )
    return weights
