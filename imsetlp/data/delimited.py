"""CSV and its relatives, and GOBNILP's .dat. The first rows give the layout, and Arrow parses."""

import io
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice
from statistics import median_high
from typing import Any

import numpy as np

from imsetlp.data.cells import Cells, Sheet, arrow_cells, with_unseen_states
from imsetlp.data.cleaning import as_numbers, missing_words
from imsetlp.data.dialect import (
    DELIMITER_ADVICE,
    SAMPLE_SIZE,
    decimal_of,
    delimiter_of,
    doubt_delimiter,
    doubt_points,
    filled_rows,
    is_split_by_spaces,
    without_padding,
)
from imsetlp.data.header import (
    SAMPLE_ROWS,
    Row,
    doubt_header,
    extent,
    first_row,
    names_of,
    without_rows,
)
from imsetlp.data.labels import label_of, number_of
from imsetlp.data.options import Settings
from imsetlp.data.table import check_columns, check_states
from imsetlp.errors import InputError
from imsetlp.names import named_in
from imsetlp.runtime.threads import mapped

_LINE_END = re.compile(rb"\r\n?|\n")
# A row must fit into one of the blocks that Arrow parses side by side.
_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN = 2**22, 2**12
_UNCLOSED = "opens a quote that never closes"


def read_delimited(
    text: bytes, settings: Settings, threads: int, labelled: Collection[str] = ()
) -> Sheet:
    """From text in UTF-8. The `labelled` columns keep their spelling even if all are numbers."""
    opening = io.StringIO(text[:SAMPLE_SIZE].decode(errors="ignore"), newline=None).read()
    delimiter = settings.get("delimiter") or delimiter_of(opening)
    if "delimiter" not in settings and is_split_by_spaces(opening, delimiter):
        delimiter = " "
    text = _without_last_lines(without_padding(text, delimiter), delimiter, settings)

    header, skipped = settings.get("header"), settings.get("skip_rows", 0)
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8")
    sample = dict(islice(filled_rows(lines, delimiter), SAMPLE_ROWS + (header or 0) + skipped))
    start = first_row(sample, header)
    below = [line for line in sample if line > start or header == 0][skipped:]
    if not below:
        raise InputError(f"there are no rows under the header on line {start}")
    rows = [sample[line] for line in below]
    as_from_r = delimiter in " \t" or text.startswith(b'"', _offset(text, start))
    names = _names(sample[start], rows, header, as_from_r)
    check_columns(len(names))
    if "delimiter" not in settings and delimiter != " ":
        doubt_delimiter(sample[start], rows, delimiter)

    decimal = settings.get("decimal") or decimal_of(rows, delimiter)
    gaps = missing_words(settings.get("na"))
    spelt = {
        *labelled,
        *named_in([*settings.get("discrete", ()), *settings.get("states", ())], names),
    }
    labels = [
        place
        for place, name in enumerate(names)
        if name in spelt or _holds_labels([r[place] for r in rows if place < len(r)], decimal, gaps)
    ]
    columns = _Parser(names, labels, delimiter, decimal, gaps, threads).columns(text, below[0])
    if header is None:
        doubt_header(columns, sample, start, gaps)
    if decimal is None:
        doubt_points(columns, text, delimiter)
    found = {"delimiter": delimiter, "decimal": decimal, "header": start if header != 0 else None}
    return Sheet(columns, found, held=lambda word: _holds_word(text, word))


def _names(first: Row, rows: list[Row], header: int | None, as_from_r: bool) -> list[str]:
    # R's write.table gives its row names no cell in the header.
    if header != 0 and all(extent(row) == len(row) == len(first) + 1 for row in rows):
        row_names = [row[0] for row in rows]
        numbered = row_names == [str(number + 1) for number in range(len(rows))]
        if len(set(row_names)) == len(rows) > 2 and (numbered or as_from_r):
            first = ["", *first]
    # The header and the rows may differ in the delimiters that trail them, and in nothing else.
    width = median_high(map(len, rows))
    fits = extent(first) <= width and extent(rows[0]) <= min(width, len(first))
    return names_of(first, width if fits else len(first), header)


def _holds_labels(cells: list[str], decimal: str | None, gaps: list[str]) -> bool:
    """Left to itself, Arrow would take the labels inf and 0x1F for numbers, and round long ones."""
    filled = (cell for cell in map(str.strip, set(cells)) if cell and cell not in gaps)
    return any(number_of(cell, decimal) is None for cell in filled)


def _holds_word(text: bytes, word: str) -> bool:
    spelt = re.escape(word.encode())
    return bool(re.search(rb"%b(?<![\w#<]%b)(?!\w)" % (spelt, spelt), text))


def _without_last_lines(text: bytes, delimiter: str, settings: Settings) -> bytes:
    """Footnotes go before parsing, since they need not have a cell for each column."""
    if not (count := settings.get("skip_last")):
        return text
    lines = text.splitlines()
    filled = [k for k, line in enumerate(lines) if line.strip(f'{delimiter} \t"'.encode())]
    return b"\n".join(lines[: filled[-count] if count < len(filled) else 0])


def _offset(text: bytes, line: int) -> int:
    return max((end.end() for end in islice(_LINE_END.finditer(text), line - 1)), default=0)


@dataclass(frozen=True)
class _Parser:
    """The rows under the header. Arrow reads numbers where it can, but for the `labels`' places."""

    names: list[str]
    labels: list[int]
    delimiter: str
    decimal: str | None
    gaps: list[str]
    threads: int

    def columns(self, text: bytes, first_line: int) -> list[Cells]:
        columns, uneven = self._parsed(text, first_line)
        # Arrow keeps a row of empty cells, and skips one with a delimiter too many at its end.
        if uneven or _has_empty_row(columns):
            columns, uneven = self._parsed(self._evened(text, uneven), first_line)
        if uneven:
            raise self._ragged(text, uneven)
        return columns

    def _parsed(self, text: bytes, first_line: int) -> tuple[list[Cells], dict[str, int]]:
        """The columns, and the number of cells in each uneven row that they lack, by its text."""
        import pyarrow as pa
        from pyarrow import csv

        uneven: dict[str, int] = {}

        def note_uneven(row: Any) -> str:
            if row.text.strip(f'{self.delimiter} \t"'):
                uneven[row.text] = row.actual_columns
                return "skip" if self._even(row.text, row.actual_columns) else "error"
            return "skip"

        width = len(self.names)
        try:
            table = csv.read_csv(
                pa.py_buffer(text).slice(_offset(text, first_line)),
                csv.ReadOptions(
                    column_names=list(map(str, range(width))),
                    use_threads=self.threads > 1,
                    block_size=max(_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * width),
                ),
                csv.ParseOptions(
                    delimiter=self.delimiter,
                    newlines_in_values=b'"' in text,
                    invalid_row_handler=note_uneven,
                ),
                csv.ConvertOptions(
                    column_types={
                        str(place): pa.dictionary(pa.int32(), pa.string()) for place in self.labels
                    },
                    null_values=["", *(word for word in self.gaps if number_of(word) is None)],
                    true_values=[],
                    false_values=[],
                    decimal_point=self.decimal or ".",
                ),
            )
        except pa.ArrowInvalid as error:
            ragged = {row: cells for row, cells in uneven.items() if not self._even(row, cells)}
            if ragged:
                raise self._ragged(text, ragged) from None
            raise InputError(f"a row may be one that {_UNCLOSED}: {error}") from None
        if not table.num_rows:
            return [], uneven
        if not uneven:
            _check_closed(text, self.delimiter, table.column(width - 1))
        return mapped(
            _text_cells, zip(self.names, table.columns, strict=True), self.threads
        ), uneven

    def _even(self, row: str, cells: int) -> str | None:
        """The row with a cell for each name, if that takes no more than delimiters at its end."""
        filled = row.rstrip(f"{self.delimiter} ")
        filled_cells = cells - row.count(self.delimiter, len(filled))
        if filled_cells > len(self.names) or cells < extent(self.names):
            return None
        return filled + self.delimiter * (len(self.names) - filled_cells)

    def _evened(self, text: bytes, uneven: dict[str, int]) -> bytes:
        """With those rows made even, and blank rows made empty lines, which Arrow passes over."""
        last_lines = {
            row.encode().splitlines()[-1]: str(self._even(row, cells)).encode().splitlines()[-1]
            for row, cells in uneven.items()
        }
        # In a lone column, "" is a missing value.
        padding = f'{self.delimiter} \t"'.encode() if len(self.names) > 1 else b" \t"
        return b"\n".join(
            last_lines.get(line, line) if line.strip(padding) or line.count(b'"') % 2 else b""
            for line in text.splitlines()
        )

    def _ragged(self, text: bytes, rows: dict[str, int]) -> InputError:
        line, row = min((_line_of(text, row), row) for row in rows)
        if row.count('"') % 2 and len(row.encode().splitlines()) > 1:
            return InputError(f"line {line} {_UNCLOSED}")
        return InputError(
            f"line {line} has {rows[row]} {'cell' if rows[row] == 1 else 'cells'} "
            f"where {extent(self.names)} are expected, split at {self.delimiter!r}; "
            f"mend the row ({DELIMITER_ADVICE}, --header the line of the names, and "
            "--skip-last the number of lines in a footnote)"
        )


def _text_cells(named: tuple[str, Any]) -> Cells:
    cells = replace(arrow_cells(*named), declared=False, stored=None)
    if cells.numeric or not any("\r" in label for label in cells.labels):
        return cells
    return cells.relabelled(np.array([re.sub("\r\n?", "\n", x) for x in cells.labels], object))


def _has_empty_row(columns: list[Cells]) -> bool:
    empty = np.array(True)
    return all((empty := empty & cells.empty).any() for cells in columns)


def _check_closed(text: bytes, delimiter: str, last_column: Any) -> None:
    """Arrow takes all that follows an open quote in the last column for one cell."""
    last = last_column[-1].as_py()
    opened = f'"{last}'.encode() if isinstance(last, str) and re.search("[\r\n]", last) else b""
    if opened and not text[-SAMPLE_SIZE:].rstrip(f"{delimiter} \t\r\n".encode()).endswith(b'"'):
        line = len(_LINE_END.findall(text)) - len(_LINE_END.findall(opened)) + 1
        raise InputError(f"line {line} {_UNCLOSED}")


def _line_of(text: bytes, row: str) -> int:
    first = re.escape(row.encode().splitlines()[0])
    found = re.search(rb"(?<![^\r\n])%b(?![^\r\n])" % first, text)
    return len(_LINE_END.findall(text, 0, found.start() if found else 0)) + 1


def read_dat(text: bytes, settings: Settings, threads: int) -> Sheet:
    """A row of names, then for categories a row of arities, with spaces between the cells."""
    text = re.sub(rb"(?m)^#[^\r\n]*", b"", text)
    if not re.match(rb"\s*[^\s,;]+[,;]\S*\s*[\r\n]", text):
        settings = settings | {"delimiter": " "}
    sheet = read_delimited(text, settings, threads)
    if sheet.format["delimiter"] != " " or "skip_rows" in settings:
        return sheet
    first = [label_of(c.labels[c.codes[0]]) for c in sheet.columns if c.codes[0] >= 0]
    arities = [int(label) for label in first if label.isdecimal() and int(label)]
    if len(arities) < len(sheet.columns):
        return sheet
    rest = without_rows(sheet, 1)
    if any(cells.fractional for cells in rest.columns):
        return sheet
    return replace(rest, columns=list(map(_with_arity, rest.columns, arities)))


def _with_arity(cells: Cells, arity: int) -> Cells:
    check_states(cells.name, arity)
    cells = as_numbers(cells, None)
    if len(cells.labels) > arity:
        raise InputError(
            f"column {cells.name!r} has arity {arity}, but holds {len(cells.labels):,} labels; "
            "mend the row of arities or, if there is none, say --skip-rows 0 (skip_rows=0)"
        )
    for lowest in (0, 1):
        if cells.numeric and np.isin(cells.labels, np.arange(arity) + lowest).all():
            labels = np.array([str(lowest + code) for code in range(arity)], object)
            codes = np.append(cells.labels - lowest, -1).astype(np.int32).take(cells.codes)
            return Cells(cells.name, labels, codes, declared=True, stored="integer")
    return with_unseen_states(cells, arity)
