"""One sheet of a workbook."""

import io
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd

from imsetlp.data.cells import Sheet, cells_of
from imsetlp.data.cleaning import missing_words
from imsetlp.data.header import SAMPLE_ROWS, Row, doubt_header, extent, first_row, names_of
from imsetlp.data.labels import label_of, quoted
from imsetlp.data.limits import check_columns
from imsetlp.data.options import Settings
from imsetlp.errors import InputError
from imsetlp.runtime.extras import needing


def read_excel(content: memoryview, settings: Settings) -> Sheet:
    name, grid = _grid(content, settings.get("sheet"))
    header = settings.get("header")
    rows = ((line, [label_of(cell) for cell in row]) for line, row in enumerate(grid, 1))
    filled = ((line, row) for line, row in rows if extent(row))
    sample: dict[int, Row] = dict(islice(filled, SAMPLE_ROWS + (header or 0)))
    start = first_row(sample, header)
    names = names_of(sample[start], len(sample[start]), header)
    check_columns(len(names))
    body = grid[start - (header == 0) :]
    if len(names) > 1:  # A lone empty cell is a missing value.
        body = [row for row in body if any(map(label_of, row))]
    frame = pd.DataFrame(body, columns=range(len(names)), dtype=object)
    columns = [cells_of(name, frame[place]) for place, name in enumerate(names)]
    if header is None:
        doubt_header(columns, sample, start, missing_words(settings.get("na")))
    return Sheet(columns, {"sheet": name, "header": start if header != 0 else None})


def _grid(content: memoryview, wanted: str | None) -> tuple[str, list[list[Any]]]:
    with needing("excel"):
        from python_calamine import CalamineError, CalamineWorkbook
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names
        sheet_named = partial(book.get_sheet_by_name, load_merged_cells=False)
        wanted = wanted or _only_table(list(map(sheet_named, names)))
        by_key = {str(number): name for number, name in enumerate(names, 1)}
        by_key |= {key: name for name in names for key in (name.strip(), name)}
        if wanted not in by_key:
            raise InputError(f"there is no sheet {wanted!r}; the sheets are {quoted(names)}")
        sheet = sheet_named(by_key[wanted])
        return sheet.name, sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"cannot read the workbook: {error}") from None


def _only_table(sheets: list[Any]) -> str:
    """The name of the longest sheet, if the others are empty or a single column of notes."""
    height = max(sheet.height for sheet in sheets)
    tables: list[str] = [
        sheet.name for sheet in sheets if sheet.width > 1 or sheet.height == height
    ]
    if len(tables) > 1 and height:
        raise InputError(f"choose among the sheets {quoted(tables)} with --sheet (sheet=)")
    return tables[0]
