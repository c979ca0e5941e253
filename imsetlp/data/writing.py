"""Writing files that read back the same: a table as CSV, with its labels and every digit."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from imsetlp.data.files import extension
from imsetlp.data.labels import number_of
from imsetlp.errors import InputError
from imsetlp.runtime.files import check_writable, write_atomically

if TYPE_CHECKING:
    import pandas as pd

_PLAIN = re.compile(r"[\w.+-]+")
_FORMULA = re.compile(r"[=@+-].", re.DOTALL)
_BLOCK_CELLS = 2**18
_STDIN_DESCRIPTOR = 0


def check_destination(path: Path, *inputs: object) -> Path:
    """Refuse a path that cannot be written, or that would replace one of the inputs."""
    check_writable(path)
    check_plain(path)
    check_not_input(path, *inputs)
    return path


def check_plain(path: Path) -> None:
    """Refuse a name that would have the file read as a compressed one."""
    if extension(path) != path.suffix.lower():
        raise InputError(f"{path}: the output is not compressed; leave {path.suffix} off its name")


def write_plain(path: Path, content: bytes) -> None:
    check_plain(path)
    write_atomically(path, content)


def check_not_input(output: Path, *inputs: object) -> None:
    """Refuse an output that is one of the input files under any name, or feeds standard input.

    Inputs that are not paths are ignored.
    """
    paths = [given for given in inputs if isinstance(given, str | os.PathLike)]
    if any(_is_same_file(output, given) for given in (*paths, _STDIN_DESCRIPTOR)):
        raise InputError(f"{output}: the output would replace the input")


def _is_same_file(output: Path, given: str | os.PathLike[str] | int) -> bool:
    try:
        return output.is_file() and os.path.samefile(output, given)  # noqa: PTH121
    except (OSError, ValueError):  # It names no file.
        return False


def csv_blocks(frame: "pd.DataFrame") -> Iterator[bytes]:
    """The header, then blocks of rows, in UTF-8."""
    yield f"{','.join(map(_quoted, frame.columns))}\n".encode()
    size = max(1, _BLOCK_CELLS // frame.shape[1])
    for start in range(0, len(frame), size):
        columns = [_cells(column) for _, column in frame.iloc[start : start + size].items()]
        yield ("\n".join(map(",".join, zip(*columns, strict=True))) + "\n").encode()


def _quoted(label: str) -> str:
    if _FORMULA.match(label) and number_of(label) is None:
        label = f" {label}"  # Spreadsheets then keep it as text, and our reader drops the space.
    # Quoting more than CSV demands keeps a ";" or a space in a label from looking like a delimiter.
    return label if _PLAIN.fullmatch(label) else '"' + label.replace('"', '""') + '"'


def _cells(column: "pd.Series[Any]") -> list[str]:
    if column.dtype.kind == "f":
        return ["" if text in ("nan", "<NA>") else text for text in map(repr, column.tolist())]
    codes, values = column.factorize()
    return list(np.array([*(_quoted(str(value)) for value in values), ""], object)[codes])
