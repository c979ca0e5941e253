"""Finding the row of names in a file, under any title, and doubting it when it looks like data."""

from collections.abc import Sequence
from statistics import median_high

from imsetlp.data.cells import Cells
from imsetlp.data.labels import label_of, number_of, quoted
from imsetlp.errors import InputError

Row = Sequence[str]
SAMPLE_ROWS = 30
_TITLE_ROWS = 5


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
        raise InputError(
            f"line {line} ({quoted(names, 3)}) looks like data, or is repeated below; "
            "say --header none (header=False) if there is no header, "
            f"or give its line, as in --header {line}"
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
