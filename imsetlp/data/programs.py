"""Other programs' tables, each read by a library: workbooks, Stata, SPSS, SAS, R and ARFF."""

import io
import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from imsetlp.data.cells import Cells, Sheet, pandas_cells
from imsetlp.data.cleaning import missing_words
from imsetlp.data.files import decoded
from imsetlp.data.header import SAMPLE_ROWS, Row, doubt_header, extent, first_row, names_of
from imsetlp.data.labels import label_of, listed, quoted
from imsetlp.data.options import Settings
from imsetlp.data.table import check_columns
from imsetlp.errors import InputError
from imsetlp.runtime.extras import needing

if TYPE_CHECKING:
    import pandas as pd

# pyreadstat's reader for each extension.
STATISTICS_FILES = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def frame_sheet(frame: "pd.DataFrame") -> Sheet:
    check_columns(frame.shape[1])
    columns = [pandas_cells(label_of(name), column) for name, column in frame.items()]
    index = [label_of(name) for name in frame.index.names if name is not None]
    note = f"The index {quoted(index)} is not read; reset_index() makes it a column."
    return Sheet(columns, notes=[note] if index else [])


def read_workbook(content: bytes, settings: Settings) -> Sheet:
    import pandas as pd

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
    columns = [pandas_cells(name, frame[place]) for place, name in enumerate(names)]
    if header is None:
        doubt_header(columns, sample, start, missing_words(settings.get("na")))
    return Sheet(columns, {"sheet": name, "header": start if header != 0 else None})


def _grid(content: bytes, wanted: str | None) -> tuple[str, list[list[Any]]]:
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


def read_statistics_file(content: bytes, kind: str, settings: Settings) -> Sheet:
    """Values that the file declares missing are blanks, and labelled values take their labels."""
    with needing("stats"):
        import pyreadstat
    read = getattr(pyreadstat, STATISTICS_FILES[kind])
    try:
        frame, about = read(io.BytesIO(content), encoding=settings.get("encoding"))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"cannot read the {kind} file: {error}") from None
    columns, partly = [], []
    for name, cells in zip(frame, frame_sheet(frame).columns, strict=True):
        given = about.variable_value_labels.get(name, {})
        labels = {label_of(value): label_of(text) for value, text in given.items()}
        values = cells.texts() if labels else []
        labelled = [value for value in values if labels.get(value)]
        if labelled and len(labelled) == len(values):
            cells = _with_value_labels(cells, labels)
        elif labelled:
            partly.append(f"{cells.name} ({labelled[0]} is {labels[labelled[0]]!r})")
        ordinal = about.variable_measure.get(name) == "ordinal"
        columns.append(replace(cells, ordered=ordinal and (cells.declared or cells.numeric)))
    note = (
        f"Only some values have labels, so the numbers are read, in {listed(partly)}; "
        "--na (na=) names those that mean missing."
    )
    return Sheet(columns, notes=[note] if partly else [])


def _with_value_labels(cells: Cells, labels: Mapping[str, str]) -> Cells:
    """In the order of the values. Two values with one label stay apart."""
    cells = cells.relabelled(cells.labels)
    uses = Counter(labels[value] for value in cells.texts())
    texts = [labels[x] if uses[labels[x]] == 1 else f"{labels[x]} ({x})" for x in cells.texts()]
    return replace(cells, labels=np.array(texts, object), declared=True, stored="text")


def read_r(content: bytes, kind: str, settings: Settings) -> Sheet:
    """A data frame, or a matrix with named columns. Factors keep their levels."""
    with needing("stats"):
        import rdata
    try:
        with warnings.catch_warnings(action="ignore"):  # On classes such as a tibble's.
            parsed = rdata.parser.parse_data(
                content, extension=".rds" if kind == ".rds" else ".rda"
            )
            found = rdata.conversion.convert(parsed, default_encoding=settings.get("encoding"))
    except Exception as error:  # The library has no error of its own, and raises many kinds.
        raise InputError(f"cannot read the R data: {error}") from None
    objects = found if kind != ".rds" and isinstance(found, dict) else {"": found}
    tables = {str(name): own for name, own in objects.items() if getattr(own, "ndim", 0) == 2}
    if not tables:
        raise InputError("the R data hold no data frame")
    name = settings.get("sheet", next(iter(tables)) if len(tables) == 1 else None)
    if name not in tables:
        raise InputError(f"choose among the data frames {quoted(tables)} with --sheet (sheet=)")
    import pandas as pd

    table = tables[name]
    frame = table.to_pandas() if hasattr(table, "to_pandas") else pd.DataFrame(table)
    return Sheet(frame_sheet(frame).columns, {"sheet": name} if name else {})


def read_arff(content: bytes, settings: Settings) -> Sheet:
    """A nominal attribute declares its states."""
    import pandas as pd

    with needing("stats"):
        import arff
    try:
        found = arff.load(io.StringIO(decoded(content, settings.get("encoding")), newline=None))
    except arff.ArffException as error:
        raise InputError(f"cannot read the ARFF file: {error}") from None
    frame = pd.DataFrame(found["data"], columns=[name for name, _ in found["attributes"]])
    for name, states in found["attributes"]:
        if isinstance(states, list):
            frame[name] = pd.Categorical(frame[name], list(dict.fromkeys(filter(None, states))))
    return frame_sheet(frame)
