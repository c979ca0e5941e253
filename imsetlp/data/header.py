"""Where the names and the data are, among titles, further header rows, totals and footnotes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from statistics import median_high

import numpy as np

from imsetlp.data.cells import Cells, Sheet
from imsetlp.data.cleaning import MISSING_WORDS, PLACEHOLDERS, numbers_of
from imsetlp.data.doubts import doubt
from imsetlp.data.labels import label_of, number_of, quoted
from imsetlp.errors import InputError

Row = Sequence[str]
SAMPLE_ROWS = 30
_TITLE_ROWS = 5
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|average|mean):?")
_MOST_HEADER_ROWS = 3
# A label that is not seen again is remarkable if under one cell in so many is like that.
_ROWS_TO_TELL = 20


def extent(row: Row) -> int:
    """The number of cells up to the last that is not blank."""
    return next((size for size in range(len(row), 0, -1) if row[size - 1].strip()), 0)


def first_row(rows: dict[int, Row], header: int | None) -> int:
    """The line on which the table starts, given the first rows that are not blank, by line."""
    if header:
        if header not in rows:
            raise InputError(f"--header (header=) names line {header}, on which no row starts")
        return header
    if not rows:
        raise InputError("the file is empty")
    lines = list(rows)
    if header is not None:
        return lines[0]
    extents = {line: extent(row) for line, row in rows.items()}
    width = median_high(extents.values())
    start = next(line for line in lines if extents[line] == width or 2 * extents[line] > width)
    # A title with a comma in it is wider, but a blank line sets it off from the first full row.
    full = next(line for line in lines if extents[line] >= width)
    set_off = full - 1 not in rows and sum(line < full for line in lines) <= _TITLE_ROWS
    return full if set_off else start


def names_of(row: Row, width: int, header: int | None) -> list[str]:
    if header == 0:
        return [str(place) for place in range(width)]
    return [label_of(name) for name in row[:width]] + [""] * (width - len(row))


def doubt_header(columns: list[Cells], rows: dict[int, Row], line: int, gaps: list[str]) -> None:
    """Refuse a header that looks like one more row of its columns, or like a title."""
    named = [cells for cells in columns if cells.name and len(cells.labels)]
    names = [cells.name for cells in named]
    if names == [str(place) for place in range(len(names))]:  # As pandas writes them.
        return
    if _names_are_values(named, gaps, under_title=line > min(rows)):
        raise doubt(
            f"line {line} ({quoted(names, 3)}) looks like data, or is repeated below; "
            "say --header none (header=False) if there is no header, "
            f"or give its line, as in --header {line}",
            header=0,
        )
    below = line + 1 + "".join(rows[line]).count("\n")
    if below not in rows and _first_values_are_names(named):
        raise InputError(
            f"line {line} ({quoted(names, 3)}) may be a title or the header; "
            "give the line of the names with --header (header=)"
        )


def _names_are_values(columns: list[Cells], gaps: list[str], under_title: bool) -> bool:
    like_values = 0
    for cells in columns:
        number = number_of(cells.name.replace(",", ".")) is not None
        number |= cells.numeric and cells.name in gaps
        if cells.numeric and not number:
            return False
        like_values += number or cells.name in cells.labels
    # Half is enough under a title, which may have been a header that is too short.
    return 2 * like_values + under_title > len(columns)


def _first_values_are_names(columns: list[Cells]) -> bool:
    if any(cells.numeric for cells in columns):
        return False
    repeats = len(columns) == 1 or any(len(cells.labels) < len(cells.codes) for cells in columns)
    return repeats and all(cells.codes[0] not in cells.codes[1:] for cells in columns)


def without_rows(sheet: Sheet, first: int, last: int = 0) -> Sheet:
    if not first and not last:
        return sheet
    rows = np.arange(sheet.rows)
    rest = (rows >= first) & (rows < sheet.rows - last)
    return replace(sheet, columns=[replace(cells.at(rest), kept=None) for cells in sheet.columns])


def doubt_first_rows(columns: list[Cells]) -> None:
    """Doubt rows of questions, units or arities between the names and the data."""
    columns = [cells for cells in columns if cells.name]
    if len(columns) < 2 or len(columns[0].codes) <= _MOST_HEADER_ROWS:
        return
    rows = range(_MOST_HEADER_ROWS)
    count = next((row for row in rows if not _is_header_row(columns, row)), len(rows))
    if not count and not all(map(_starts_with_arity, columns)):
        return
    first = [cells.texts()[cells.codes[0]] for cells in columns if cells.codes[0] >= 0]
    what = "one more header" if count else "the number of states of each column"
    if count > 1:
        what = f"the first of {count} more headers"
    raise doubt(
        f"the first row under the names ({quoted(first, 3)}) looks like {what}; --skip-rows "
        "(skip_rows=) skips such rows, and --skip-rows 0 reads them as data",
        skip_rows=count or 1,
    )


def _is_header_row(columns: list[Cells], row: int) -> bool:
    """Whether no cell of the row is like those below it, and some are plainly unlike them."""
    filled = [cells for cells in columns if cells.codes[row] >= 0]
    if any(cells.numeric or cells.declared for cells in filled):
        return False
    above_numbers = above_states = 0
    for cells in filled:
        code, below = cells.codes[row], cells.codes[_MOST_HEADER_ROWS:]
        label = cells.labels[code]
        if label in (*MISSING_WORDS, *PLACEHOLDERS) or _is_number(label) or code in below:
            return False
        counts = np.bincount(below[below >= 0])
        first_labels = cells.labels[np.flatnonzero(counts)[:SAMPLE_ROWS]]
        numbers = sum(map(_is_number, first_labels))
        if numbers > 0.9 * len(first_labels):
            above_numbers += 1
            continue
        # Where many labels are rare, one more rare label says nothing.
        common = counts.sum() >= _ROWS_TO_TELL * (1 + np.count_nonzero(counts == 1))
        above_states += bool(common)
    return above_numbers + above_states >= 2 or above_numbers == len(filled) == 1


def _is_number(label: str) -> bool:
    return number_of(label.replace(",", ".")) is not None


def _starts_with_arity(cells: Cells) -> bool:
    """Whether the first cell is above all the codes below it, as Benchpress writes it."""
    if cells.declared or 2 * len(cells.labels) > len(cells.codes) or cells.fractional:
        return False
    if cells.codes[0] < 0 or len(cells.labels) < 2 or cells.codes[0] in cells.codes[1:]:
        return False
    arity = number_of(cells.texts()[cells.codes[0]])
    return (
        isinstance(arity, int)
        and len(cells.labels) - 1 <= arity
        and (not cells.numeric or cells.labels.max() == arity)
    )


def doubt_last_row(columns: list[Cells]) -> None:
    """Doubt a row of totals, or a footnote, under the data."""
    if len(columns) < 2 or len(columns[0].codes) < _ROWS_TO_TELL:
        return
    filled = [cells for cells in columns if cells.codes[-1] >= 0]
    words = [
        cells.labels[cells.codes[-1]]
        for cells in filled
        if not cells.numeric and not cells.declared and cells.codes[-1] not in cells.codes[:-1]
    ]
    sums = list(takewhile(_ends_with_sum, (cells for cells in filled if cells.numeric)))
    if any(map(_TOTAL.fullmatch, words)) or len(sums) >= 2:
        what = "totals"
    elif filled == columns[:1] and words and " " in words[0] and len(columns) > 2:
        what = f"a footnote ({quoted(words)})"
    else:
        return
    raise doubt(
        f"the last row looks like {what}; --skip-last (skip_last=) skips such rows, and "
        "--skip-last 0 reads them as data",
        skip_last=1,
    )


def _ends_with_sum(cells: Cells) -> bool:
    values = numbers_of(cells)
    above, last = values[:-1], values[-1]
    if not np.isfinite(last) or np.isinf(above).any():
        return False
    return bool(np.count_nonzero(above > 0) > 2 and np.isclose(np.nansum(above), last))
