"""From whatever the user passed to a sheet of columns."""

import io
import os
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imsetlp.data.cells import Sheet, cells_of
from imsetlp.data.delimited import read_delimited
from imsetlp.data.excel import read_excel
from imsetlp.data.files import STANDARD_INPUT, buffer_of, extension
from imsetlp.data.gobnilp import read_dat
from imsetlp.data.labels import label_of
from imsetlp.data.limits import check_columns
from imsetlp.data.options import Settings
from imsetlp.errors import InputError
from imsetlp.runtime.extras import needing

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_FORMAT_OPTIONS = {"delimiter", "encoding", "sheet", "header"}


def source_name(data: object) -> str:
    if not isinstance(data, str | os.PathLike):
        return "the table"
    return "standard input" if Path(data) == STANDARD_INPUT else str(Path(data))


def sheet_of(
    data: object, settings: Settings, threads: int, labelled: Container[str] = ()
) -> Sheet:
    """In a text file, the `labelled` columns keep their spelling even if all are numbers."""
    if not isinstance(data, str | os.PathLike):
        _allow(settings, "a table in memory")
        _check_aligned(data, settings.get("weights"))
        return _from_frame(_frame_of(data))
    content, kind = buffer_of(Path(data)), extension(Path(data))
    if kind in {".parquet", ".pq"}:
        _allow(settings, "a Parquet file")
        return _from_frame(_parquet_frame(content))
    if kind in _WORKBOOKS:
        _allow(settings, "a workbook", "sheet", "header")
        return read_excel(content, settings)
    _allow(settings, "a text file", "delimiter", "encoding", "header")
    if kind == ".dat" and "delimiter" not in settings:
        return read_dat(content, settings, threads)
    return read_delimited(content, settings, threads, labelled)


def _allow(settings: Settings, source: str, *allowed: str) -> None:
    for name in sorted(_FORMAT_OPTIONS.intersection(settings).difference(allowed)):
        raise InputError(f"--{name} ({name}=) does not apply to {source}")


def _check_aligned(data: object, weights: object) -> None:
    if not isinstance(data, pd.DataFrame) or not isinstance(weights, pd.Series):
        return
    if not data.index.equals(weights.index):
        raise InputError(
            "the index of weights= is not that of the rows; reindex it, or pass an array"
        )


def _from_frame(frame: pd.DataFrame) -> Sheet:
    check_columns(frame.shape[1])
    return Sheet([cells_of(label_of(name), column) for name, column in frame.items()])


def _frame_of(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    try:
        if hasattr(data, "to_pandas"):
            with needing("parquet"):  # polars converts through Arrow.
                return pd.DataFrame(data.to_pandas())
        if isinstance(data, Mapping):
            return pd.DataFrame(dict(data))
        array = data if isinstance(data, np.ndarray) else np.array(data, dtype=object)
        if array.ndim == 2 or array.dtype.names:
            return pd.DataFrame(array)
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot make a table of the data: {error}") from None
    raise InputError(
        "the data must be a path, a DataFrame or a 2-D array with rows of equal length, "
        f"not this {type(data).__name__}"
    )


def _parquet_frame(content: memoryview) -> pd.DataFrame:
    with needing("parquet"):
        from pyarrow import parquet
    try:
        return pd.DataFrame(parquet.read_table(io.BytesIO(content)).to_pandas())
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"cannot read the Parquet file: {error}") from None
