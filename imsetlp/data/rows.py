"""Which rows count, and by how much: missing values and weights."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imsetlp.data.cells import MISSING, Cells
from imsetlp.data.labels import listed
from imsetlp.errors import InputError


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
    raise InputError(
        f"empty cells or missing values in {listed(where)}; --missing drop (missing='drop') leaves "
        "those rows out, --missing level makes missing a state, --drop leaves a column out"
    )


def _complete_rows(columns: list[Cells]) -> NDArray[np.bool_]:
    complete = np.ones(len(columns[0].codes), dtype=bool)
    for cells in columns:
        complete &= ~cells.empty
    if not complete.any():
        emptiest = max(columns, key=lambda cells: int(cells.empty.sum()))
        raise InputError(
            f"every row has a missing value, most often in column {emptiest.name!r}; "
            "--drop (drop=) leaves a column out"
        )
    return complete


def checked_weights(given: ArrayLike, rows: int) -> NDArray[np.float64]:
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
