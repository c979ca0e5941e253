"""CSV and its relatives: the first rows give the layout, and pandas parses the rest."""

from collections.abc import Container
from itertools import islice
from statistics import median_high

from imsetlp.data.blocks import blocks_of, from_line, lines_of, plain
from imsetlp.data.body import Body
from imsetlp.data.cells import Sheet
from imsetlp.data.cleaning import missing_words
from imsetlp.data.dialect import (
    SAMPLE_SIZE,
    decimal_of,
    delimiter_of,
    doubt_delimiter,
    filled_rows,
)
from imsetlp.data.files import as_utf8
from imsetlp.data.header import SAMPLE_ROWS, Row, doubt_header, extent, first_row, names_of
from imsetlp.data.limits import check_columns
from imsetlp.data.options import Settings
from imsetlp.data.parsing import Parser
from imsetlp.errors import InputError


def read_delimited(
    content: memoryview, settings: Settings, threads: int, labelled: Container[str] = ()
) -> Sheet:
    content, encoding = as_utf8(content, settings.get("encoding"))
    opening = plain(content[:SAMPLE_SIZE]).decode(errors="ignore")
    delimiter = settings.get("delimiter") or delimiter_of(opening)

    header = settings.get("header")
    lines = lines_of(blocks_of(content), delimiter)
    sample = dict(islice(filled_rows(lines, delimiter), SAMPLE_ROWS + (header or 0)))
    start = first_row(sample, header)
    body = {line: row for line, row in sample.items() if line > start or header == 0}
    if not body:
        raise InputError(f"there are no rows under the header on line {start}")
    rows = list(body.values())
    names = _names(sample[start], rows, header)
    check_columns(len(names))
    if "delimiter" not in settings:
        doubt_delimiter(sample[start], rows, delimiter)
    decimal = settings.get("decimal") or decimal_of(rows, delimiter)

    gaps = missing_words(settings.get("na"))
    parser = Parser(rows, len(names), delimiter, decimal, gaps)
    for place, name in enumerate(names):
        if name in labelled:
            parser.make_room(place)
    columns = Body(from_line(content, min(body)), min(body), names, parser).columns(threads)
    if header is None:
        doubt_header(columns, sample, start, gaps)
    found = {"encoding": encoding, "delimiter": delimiter, "decimal": decimal}
    return Sheet(columns, found | {"header": start if header != 0 else None})


def _names(first: Row, rows: list[Row], header: int | None) -> list[str]:
    numbered = len(rows) > 2 and all(
        len(row) == len(first) + 1 and row[0] == str(number) and extent(row) == len(row)
        for number, row in enumerate(rows, 1)
    )
    if numbered:  # R's write.table gives its row numbers no cell in the header.
        first = ["", *first]
    # The header and the rows may differ in the delimiters that trail them, and in nothing else.
    width = median_high(map(len, rows))
    fits = extent(first) <= width and extent(rows[0]) <= min(width, len(first))
    return names_of(first, width if fits else len(first), header)
