"""How a text file splits into rows and cells, and its decimal mark, from its first lines."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from imsetlp.data.header import SAMPLE_ROWS, Row, extent
from imsetlp.data.labels import decimal_marks, number_of
from imsetlp.errors import InputError

DELIMITERS = ",;\t|"
DELIMITER_ADVICE = "--delimiter (delimiter=) sets the delimiter"
SAMPLE_SIZE = 2**16
EXCEL_HINT = re.compile(r"sep=(.)\n")
_DELIMITED_LINE = re.compile(f"^[^\n{DELIMITERS}]*[{DELIMITERS}].*", re.MULTILINE)
_END = "\0"  # No text holds it.


def delimiter_of(text: str) -> str:
    if hint := EXCEL_HINT.match(text):
        return hint[1]
    lines = islice(_DELIMITED_LINE.finditer(text, 0, SAMPLE_SIZE), SAMPLE_ROWS)
    try:
        return csv.Sniffer().sniff("\n".join(line[0] for line in lines), DELIMITERS).delimiter
    except csv.Error:  # One column, or ragged rows, which are reported later.
        return ","


def filled_rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, Row]]:
    """The rows that are not blank, each with the line on which it starts."""
    return ((line, row) for line, row in _rows(lines, delimiter, 1) if extent(row))


def even_rows(
    lines: Iterable[str], delimiter: str, names: list[str], first_line: int
) -> Iterator[Row]:
    """Rows with a cell for each name. Ragged ones are refused, but for empty cells at the end."""
    needed, width = extent(names), len(names)
    if width == 1:  # A lone empty cell is a missing value, but a line of spaces is blank.
        lines = ("\n" if text.isspace() else text for text in lines)
    for line, row in _rows(lines, delimiter, first_line):
        filled = extent(row)
        if filled > width or (filled and len(row) < needed):
            raise InputError(
                f"line {line} has {len(row)} {'cell' if len(row) == 1 else 'cells'} "
                f"where {needed} are expected, split at {delimiter!r}; "
                f"mend the row ({DELIMITER_ADVICE}, --header the line of the names)"
            )
        if filled or (row and width == 1):
            yield row[:width] + [""] * (width - len(row))


def _rows(lines: Iterable[str], delimiter: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(chain(lines, [_END]), delimiter=delimiter, skipinitialspace=True)
    line = first_line
    try:
        for row in reader:
            if row == [_END]:
                return
            if row and row[-1].endswith(_END):
                raise InputError(f"line {line} opens a quote that never closes")
            yield line, row
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line} may open a quote that never closes: {error}") from None


def decimal_of(rows: list[Row], delimiter: str) -> str | None:
    """A comma if the rows show that it is the decimal mark."""
    if delimiter == ",":
        return None
    marks = decimal_marks(cell.strip() for row in rows for cell in row if "," in cell)
    return "," if marks == [","] or ("," in marks and delimiter == ";") else None


def doubt_delimiter(names: Row, rows: list[Row], delimiter: str) -> None:
    """Refuse rows that another delimiter would split as well."""
    for other in (DELIMITERS + " ").replace(delimiter, ""):
        if any(other in name.strip() for name in names) and _splits(other, names, rows):
            raise InputError(
                f"the rows may be split by {other!r} or by {delimiter!r}; {DELIMITER_ADVICE}"
            )


def _splits(other: str, names: Row, rows: list[Row]) -> bool:
    if other == " ":  # Two words in each row of a lone column are likely one label.
        parts = [row[0].split() for row in [names, *rows]]
        numbers = all(number_of(part) is not None for row in parts[1:] for part in row)
        aligned = len(set(map(len, parts))) == 1
        return len(names) == 1 and aligned and (numbers or len(parts[0]) > 2)
    return len(names) == 1 or len({"".join(row).count(other) for row in [names, *rows]}) == 1
