"""From whatever the user passed to a sheet of columns."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from imsetlp.data import programs
from imsetlp.data.cells import Sheet, arrow_cells, with_unseen_states
from imsetlp.data.delimited import read_dat, read_delimited
from imsetlp.data.files import STANDARD_INPUT, as_utf8, contents, extension
from imsetlp.data.header import doubt_first_rows, doubt_last_row, without_rows
from imsetlp.data.labels import label_of, quoted
from imsetlp.data.matrices import rows_or_matrix, tetrad_matrix
from imsetlp.data.options import Settings
from imsetlp.data.table import check_columns
from imsetlp.data.timeline import UNNAMED_INDEX, with_times_of_index
from imsetlp.errors import InputError

_FORMAT_OPTIONS = {"delimiter", "encoding", "sheet", "header"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_ARROW_FILES = {".parquet", ".pq", ".feather", ".arrow"}
_R_FILES = {".rds", ".rda", ".rdata"}
# How files begin, to name one that is not text.
_SIGNATURES = {
    rb"PK\x03\x04": "a workbook (.xlsx, .ods), a document or an archive (.zip)",
    rb"\xd0\xcf\x11\xe0": "a workbook (.xls) or another Office file",
    rb"\x1f\x8b": "compressed (.gz), or R data (.rds, .rda)",
    rb"PAR1\x15": "a Parquet file (.parquet)",
    rb"ARROW1\0": "an Arrow file (.feather)",
    rb"<stata_dta>": "a Stata file (.dta)",
    rb"\$FL[23]@": "an SPSS file (.sav)",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "a Zstandard, 7-Zip or RAR archive",
    rb"\x89HDF": "an HDF5 file",
    rb"MATLAB \d\.\d MAT": "a MATLAB file",
    rb"\x93NUMPY": "a NumPy file",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"SQLite format 3": "an SQLite database",
    rb"\0\x01\0\0Standard ": "an Access database",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
    rb'\s*\[?\s*\{\s*"[^"\n]*"\s*:': "JSON",
    rb"(?i)\s*<(\?xml|!doctype|html)": "XML or HTML",
}


class Source:
    """A file or a table in memory, which may be read several times under different settings."""

    def __init__(self, data: object) -> None:
        self._data = data
        self._path = Path(data) if isinstance(data, str | os.PathLike) else None

    @property
    def name(self) -> str:
        if self._path is None:
            return "the table"
        return "standard input" if self._path == STANDARD_INPUT else str(self._path)

    def sheet(self, settings: Settings, threads: int, labelled: Collection[str] = ()) -> Sheet:
        """In a text file, the `labelled` columns keep their spelling even if all are numbers."""
        sheet = self._typed_sheet(settings)
        if sheet is None:
            sheet = self._text_sheet(settings, threads, labelled)
        else:
            sheet = without_rows(sheet, settings.get("skip_rows", 0), settings.get("skip_last", 0))
        if not sheet.rows:
            raise InputError("there are no rows")
        if "skip_rows" not in settings:
            doubt_first_rows(sheet.columns)
        if "skip_last" not in settings:
            doubt_last_row(sheet.columns)
        skipped = {key: count for key, count in settings.items() if key.startswith("skip_")}
        sheet = replace(sheet, format=sheet.format | skipped)
        return sheet if sheet.sample_size else rows_or_matrix(sheet, settings)

    @cached_property
    def _content(self) -> bytes:
        return contents(self._path) if self._path else b""

    def _typed_sheet(self, settings: Settings) -> Sheet | None:
        """The sheet of any source but delimited text."""
        if self._path is None:
            _allow(settings, "a table in memory")
            return _in_memory(self._data, settings)
        kind = extension(self._path)
        if kind in _WORKBOOKS:
            _allow(settings, "a workbook", "sheet", "header")
            return programs.read_workbook(self._content, settings)
        if kind in _ARROW_FILES:
            _allow(settings, "a Parquet or Arrow file")
            return _read_arrow_file(self._content, kind)
        if kind in _R_FILES:
            _allow(settings, "R data", "sheet", "encoding")
            return programs.read_r(self._content, kind, settings)
        if kind in programs.STATISTICS_FILES:
            _allow(settings, f"a {kind} file", "encoding")
            return programs.read_statistics_file(self._content, kind, settings)
        if kind == ".arff":
            _allow(settings, "an ARFF file", "encoding")
            return programs.read_arff(self._content, settings)
        return None

    def _text_sheet(self, settings: Settings, threads: int, labelled: Collection[str]) -> Sheet:
        _allow(settings, "a text file", "delimiter", "encoding", "header")
        for signature, kind in _SIGNATURES.items():
            if re.match(signature, self._content):
                advice = "give it the extension of its format" if "(." in kind else "save it as CSV"
                raise InputError(f"it is {kind}, which cannot be read as a table in text; {advice}")
        text, encoding = as_utf8(self._content, settings.get("encoding"))
        if matrix := tetrad_matrix(text, settings):
            return matrix
        if self._path and extension(self._path) == ".dat" and "delimiter" not in settings:
            sheet = read_dat(text, settings, threads)
        else:
            sheet = read_delimited(text, settings, threads, labelled)
        return replace(sheet, format={"encoding": encoding} | sheet.format)


def _allow(settings: Settings, source: str, *allowed: str) -> None:
    unfit = sorted(_FORMAT_OPTIONS.intersection(settings).difference(allowed))
    if unfit:
        raise InputError(f"--{unfit[0]} ({unfit[0]}=) does not apply to {source}")


def _in_memory(data: Any, settings: Settings) -> Sheet:
    import pandas as pd

    if isinstance(data, pd.DataFrame):
        weights = settings.get("weights")
        if isinstance(weights, pd.Series) and not data.index.equals(weights.index):
            raise InputError(
                "the index of weights= is not that of the rows; reindex it, or pass an array"
            )
        return programs.frame_sheet(with_times_of_index(data, settings))
    try:
        if hasattr(data, "to_arrow") and hasattr(data, "columns"):
            return _arrow_sheet(data.to_arrow())
        if hasattr(data, "column_names") and hasattr(data, "schema"):
            import pyarrow as pa

            return _arrow_sheet(pa.table(data))
        if hasattr(data, "to_pandas"):
            return programs.frame_sheet(pd.DataFrame(data.to_pandas()))
        if isinstance(data, Mapping):
            return programs.frame_sheet(pd.DataFrame(dict(data)))
        array = data if isinstance(data, np.ndarray) else np.array(data, dtype=object)
        if array.ndim == 2 or array.dtype.names:
            return programs.frame_sheet(pd.DataFrame(array))
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot make a table of the data: {error}") from None
    raise InputError(
        "the data must be a path, a DataFrame or a 2-D array with rows of equal length, "
        f"not this {type(data).__name__}"
    )


def _read_arrow_file(content: bytes, kind: str) -> Sheet:
    import pyarrow as pa
    from pyarrow import ipc, parquet

    stream = pa.BufferReader(content)
    try:
        is_parquet = kind in (".parquet", ".pq")
        table = (
            parquet.ParquetFile(stream).read() if is_parquet else ipc.open_file(stream).read_all()
        )
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"cannot read the {kind} file: {error}") from None
    return _arrow_sheet(table)


def _arrow_sheet(table: Any) -> Sheet:
    """An index that pandas stored is a column if it has a name. One of dates can order a series."""
    check_columns(table.num_columns)
    if not table.num_rows:
        return Sheet([])
    records = {
        own.get("field_name"): own
        for own in (table.schema.pandas_metadata or {}).get("columns", ())
    }
    columns, unnamed = [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        record = records.get(name, {"name": name})
        if record["name"] is None:
            if record["pandas_type"].startswith("datetime") and len(column.unique()) == len(column):
                columns.append(arrow_cells(UNNAMED_INDEX, column))
            continue
        cells = arrow_cells(label_of(record["name"]), column)
        # Parquet keeps the categories of text, but of other types only their number.
        if record.get("pandas_type") == "categorical" and not cells.declared:
            arity, ordered = record["metadata"]["num_categories"], record["metadata"]["ordered"]
            cells = cells.relabelled(cells.labels)
            complete = len(cells.labels) >= arity
            cells = replace(with_unseen_states(cells, arity), ordered=ordered and complete)
            unnamed += [] if complete else [cells.name]
        columns.append(cells)
    note = f"The file counts unseen states of {quoted(unnamed)}; --states (states=) names them."
    return Sheet(columns, notes=[note] if unnamed else [])
