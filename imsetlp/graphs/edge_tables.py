"""Splitting the small text tables in which people keep edges, for graphs and for knowledge."""

import csv
import io
import re

from imsetlp.errors import InputError

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r"sep=(.)(?=\r?\n)")


def rows_by_line(text: str) -> dict[int, list[str]]:
    """The rows that are not blank, each under the line on which it starts, with trimmed cells.

    >>> rows_by_line('"from" "to"\\n\\n"wet grass" mud')
    {1: ['from', 'to'], 3: ['wet grass', 'mud']}
    """
    hint = _EXCEL_HINT.match(text)
    lines = io.StringIO(text[hint.end() :] if hint else text, newline="")
    reader = csv.reader(
        lines, delimiter=hint[1] if hint else _delimiter(text), skipinitialspace=True
    )
    rows, line = {}, 1
    try:
        for row in reader:
            rows[line], line = [cell.strip() for cell in row], reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} may open a quote that never closes: {error}") from None
    return {line: row for line, row in rows.items() if any(row)}


def extent(row: list[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    return max((place + 1 for place, cell in enumerate(row) if cell), default=0)


def _delimiter(text: str) -> str:
    """The one that the most lines have outside quotes. R's write.table uses spaces."""
    lines = re.sub(r'"[^"]*"', "", text).splitlines()
    counts = {mark: sum(mark in line for line in lines) for mark in _DELIMITERS}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else " "
