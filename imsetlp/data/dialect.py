"""How a text file splits into rows and cells, and its decimal mark, from its first lines."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from imsetlp.data.cells import Cells
from imsetlp.data.doubts import doubt
from imsetlp.data.header import SAMPLE_ROWS, Row, extent
from imsetlp.data.labels import decimal_marks, label_of, number_of
from imsetlp.errors import InputError

DELIMITERS = ",;\t|"
DELIMITER_ADVICE = "--delimiter (delimiter=) sets the delimiter"
SAMPLE_SIZE = 2**16
EXCEL_HINT = re.compile(r"sep=(.)\n")
_DELIMITED_LINE = re.compile(f"^[^\n{DELIMITERS}]*[{DELIMITERS}].*", re.MULTILINE)
_R_HEADER = re.compile(r'"[^"]*"( "[^"]*")+\s*')
_WORD = re.compile(r'"[^"]*"|\S+')
# A cell whose point cannot group thousands.
_PLAIN_FRACTION = re.compile(
    rb"(?<![\w.:/])(?![1-9]\d{0,2}\.\d{3}(?![\deE]))\d*\.\d+([eE][-+]?\d+)?(?![\w.:/])"
)
_END = "\0"  # No text holds it.


def delimiter_of(text: str) -> str:
    if hint := EXCEL_HINT.match(text):
        return hint[1]
    lines = islice(_DELIMITED_LINE.finditer(text, 0, SAMPLE_SIZE), SAMPLE_ROWS)
    try:
        return csv.Sniffer().sniff("\n".join(line[0] for line in lines), DELIMITERS).delimiter
    except csv.Error:  # One column, or rows of several lengths. The header then decides.
        return max(DELIMITERS, key=text.lstrip().partition("\n")[0].count)


def is_split_by_spaces(text: str, delimiter: str) -> bool:
    """Whether the first lines are columns of words, as R's write.table writes them."""
    lines = [line for line in text.split("\n") if line.strip()]
    whole = len(text) < SAMPLE_SIZE // 4  # Otherwise the last line may have been cut.
    lines = lines[: min(SAMPLE_ROWS, len(lines) - (not whole))]
    if lines and _R_HEADER.fullmatch(lines[0]):
        return True
    if len(lines) < 2:
        return False
    # Tabs may do no more than align the names.
    aligning = delimiter == "\t" and lines[0].count("\t") > 1 + lines[1].count("\t")
    if delimiter in lines[0] and not aligning:
        return False
    names, *rows = (_WORD.findall(line) for line in lines)
    # A row may have one more word than the header, for its own name.
    aligned = len(set(map(len, rows))) == 1 and len(rows[0]) - len(names) in (0, 1)
    numbers = any(number_of(word) is not None for word in rows[0])
    if all(number_of(line.strip(), ".") is not None for line in lines[1:]):  # Such as 1 000.
        return False
    # Under a title come names. Two words in each row of a lone column are likely one label.
    plainly = numbers or (len(names) > 2 and delimiter not in lines[1])
    return aligned and len(names) > 1 and plainly and delimiter not in " ".join(rows[0])


def without_padding(text: bytes, delimiter: str) -> bytes:
    """Without the spaces that a parser would keep: before a quote, or in a run that delimits."""
    if delimiter == " ":
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b'\\"', b'""')
        parts = text.split(b'"')
        parts[::2] = re.sub(rb"[ \t]{2,}|\t", b" ", b"\0".join(parts[::2])).split(b"\0")
        return b'"'.join(parts).replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")
    starts = re.escape(delimiter.encode()) + rb"\r\n"
    if b'"' in text and re.search(rb' "(?<=[ %b] ")' % starts, text):
        return re.sub(rb'(?<![^%b]) *("(?:[^"]++|"")*+")' % starts, rb"\1", text)
    return text


def filled_rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, Row]]:
    """The rows that are not blank, each with the line on which it starts."""
    reader = csv.reader(chain(lines, [_END]), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if row == [_END]:
                return
            if row and row[-1].endswith(_END):
                raise InputError(f"line {line} opens a quote that never closes")
            if extent(row):
                yield line, row
            line = 1 + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line} may open a quote that never closes: {error}") from None


def decimal_of(rows: list[Row], delimiter: str) -> str | None:
    """A comma if the rows show that it is the decimal mark."""
    if delimiter == ",":
        return None
    marks = decimal_marks(cell.strip() for row in rows for cell in row if "," in cell)
    return "," if marks == [","] or ("," in marks and delimiter == ";") else None


def doubt_points(columns: list[Cells], text: bytes, delimiter: str) -> None:
    """Doubt 1.234 beside 987 in a file that could have decimal commas, if no point is a decimal."""
    if delimiter in ", " or _PLAIN_FRACTION.search(text, 0, text.rfind(b"\n", 0, SAMPLE_SIZE) + 1):
        return
    for cells in columns:
        if cells.fractional and (np.abs(cells.labels) < 1000).all():
            whole = np.floor(cells.labels) == cells.labels
            if whole.any():
                break
    else:
        return
    if not _PLAIN_FRACTION.search(text):
        example, other = cells.labels[whole.argmin()], label_of(cells.labels[whole.argmax()])
        raise doubt(
            f"in column {cells.name!r} the point of {example:.3f}, beside {other}, may mark "
            "thousands or decimals; give the decimal mark with --decimal (decimal=)",
            decimal=",",
        )


def doubt_delimiter(names: Row, rows: list[Row], delimiter: str) -> None:
    """Refuse rows that another delimiter would split as well."""
    for other in DELIMITERS.replace(delimiter, ""):
        evenly = len({"".join(row).count(other) for row in [names, *rows]}) == 1
        if any(other in name.strip() for name in names) and (len(names) == 1 or evenly):
            raise InputError(
                f"the rows may be split by {other!r} or by {delimiter!r}; {DELIMITER_ADVICE}"
            )
