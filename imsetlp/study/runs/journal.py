"""A study's rows on disk: a line of JSON for each, written once and never changed."""

import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from imsetlp.errors import InputError, located
from imsetlp.formats import STUDY_RUN

FILE_NAME = "runs.jsonl"

# The columns that identify a problem, and a run.
PROBLEM = ["data", "criterion", "rows", "seed"]
RUN = [*PROBLEM, "method"]

Row = dict[str, Any]


class Journal:
    def __init__(self, stream: IO[bytes], rows: list[Row]) -> None:
        self._stream, self.rows = stream, rows

    def add(self, row: Row) -> None:
        """Return once the row is on the disk."""
        stamped = STUDY_RUN.header() | row
        self._stream.write(f"{json.dumps(stamped, allow_nan=False)}\n".encode())
        self._stream.flush()
        os.fsync(self._stream.fileno())
        self.rows.append(row)


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """The folder's rows so far, which no other study can add to during this block."""
    path = folder / FILE_NAME
    try:
        folder.mkdir(parents=True, exist_ok=True)
        stream = path.open("ab")
    except OSError as error:
        raise InputError(f"{folder}: cannot write in this folder: {error.strerror}") from None
    with stream, _lock(folder):
        rows, whole = _parsed(path)
        stream.truncate(whole)
        yield Journal(stream, rows)


def _lock(folder: Path) -> AbstractContextManager[object]:
    """The system lets go of this lock when its holder dies."""
    try:
        return FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder}: another study is running in this folder") from None


def read_rows(path: Path) -> list[Row]:
    """Of a study's folder, or of its file of rows. The study may still be running."""
    return _parsed(path / FILE_NAME if path.is_dir() else path)[0]


def _parsed(path: Path) -> tuple[list[Row], int]:
    """The rows, and their length in bytes. What follows the last line end is a torn write."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot read the file: {error.strerror}") from None
    *lines, last = content.split(b"\n")
    rows = []
    for number, line in enumerate(lines, 1):
        if line.strip():
            with located(f"{path}, line {number}"):
                rows.append(_row(line))
    return rows, len(content) - len(last)


def _row(line: bytes) -> Row:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    if STUDY_RUN.claims(row):
        STUDY_RUN.check(row)
        if row.keys() >= {*RUN, "status"}:
            return dict(row)
    raise InputError("it is not the row of a run, or it is damaged")
