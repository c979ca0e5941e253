"""The rows of a table that have blanks."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.table import Table, blanks_of
from imsetlp.errors import InputError

# Each case with a blank becomes a row, and every round of EM goes over them all several times.
MOST_ADDED_ROWS = 1_000_000


def incomplete_rows(table: Table) -> NDArray[np.bool_]:
    """A mark on each row that has a blank."""
    marks = np.zeros(table.rows, np.bool_)
    for column in table.columns:
        marks |= blanks_of(column)
    return marks


def with_cases_apart(table: Table) -> Table:
    """The same cases, with a row to itself for each that has a blank.

    One draw for a row of weight 500 would give 500 cases the same value, and the pattern that this
    makes by chance would pass for firm evidence.
    """
    if table.weights is None:
        return table
    copies = np.where(incomplete_rows(table), np.maximum(np.ceil(table.weights), 1), 1)
    if copies.sum() - table.rows > MOST_ADDED_ROWS:
        raise InputError(
            f"{table.source}: the weights count over {MOST_ADDED_ROWS:,} cases with blanks, which "
            "are too many to fill in; if they are a survey's, say --weighting relative "
            "(weighting='relative'), and otherwise --missing drop (missing='drop')"
        )
    rows = np.repeat(np.arange(table.rows), copies.astype(np.intp))
    return replace(table.at(rows), weights=(table.weights / copies)[rows])
