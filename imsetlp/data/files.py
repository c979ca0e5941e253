"""From a path or a stream to bytes, and from bytes to text."""

import bz2
import gzip
import io
import lzma
import math
import sys
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np

from imsetlp.data.limits import check_bytes
from imsetlp.errors import InputError

STANDARD_INPUT = Path("-")
_BLOCK, _STRETCH = 2**22, 2**18
# In order of precedence. With more code pages, short labels are often read in the wrong one.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_GIBBERISH = 1.0  # The library's usual limit on chaos, 0.2, would refuse a column of sí and año.
_ADVICE = "if it is a table in text, name its encoding with --encoding (encoding=)"


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        files = [name for name in names if not name.endswith("/")]
        if len(files) != 1:
            raise InputError(f"the archive holds {len(files)} files; unpack the one to read")
        return archive.open(files[0])


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


def extension(path: Path) -> str:
    """The extension that names the format: .csv for data.CSV.gz."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def contents(path: Path) -> bytes:
    """The file's bytes, uncompressed."""
    return bytes(buffer_of(path))


def buffer_of(path: Path) -> memoryview:
    """As `contents`, in memory that can be sliced without a copy."""
    try:
        if path == STANDARD_INPUT:
            return _read(sys.stdin.buffer if sys.stdin else io.BytesIO())
        check_bytes(path.stat().st_size)
        opener = _OPENERS.get(path.suffix.lower())
        if not opener and path.is_file():
            return np.fromfile(path, np.uint8).data  # Its large pages fill four times faster.
        with opener(path) if opener else path.open("rb") as stream:
            return _read(stream)
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as e:
        raise InputError(f"cannot read the file: {getattr(e, 'strerror', None) or e}") from None


def _read(stream: IO[bytes]) -> memoryview:
    content = io.BytesIO()
    while block := stream.read(_BLOCK):
        content.write(block)
        check_bytes(content.tell())
    return memoryview(content.getvalue())


def decoded(content: bytes, encoding: str | None) -> str:
    return str(as_utf8(memoryview(content), encoding)[0], "utf-8")


def as_utf8(content: memoryview, named: str | None) -> tuple[memoryview, str]:
    """The text in UTF-8, with no byte order mark, and the encoding that it was in."""
    encoding = named or _detected(content)
    if named or encoding != "utf_8":
        try:
            content = memoryview(str(content, encoding).encode())
        except UnicodeError as error:
            raise InputError(f"the file is not in {encoding}: {error}") from None
    if not np.asarray(content).min(initial=1):
        raise InputError(f"the file holds null characters; {_ADVICE}")
    marked = bytes(content[: len(BOM_UTF8)]) == BOM_UTF8
    return content[len(BOM_UTF8) :] if marked else content, encoding


def _detected(content: memoryview) -> str:
    from charset_normalizer import from_bytes

    # Stretches of ASCII fit every encoding, so the library is spared them.
    stretches = (content[start : start + _STRETCH] for start in range(0, len(content), _STRETCH))
    telling = b"".join(part for part in stretches if np.asarray(part).max() > 127)
    # The library ranks by likeness to prose, which labels lack. With no threshold it returns every
    # encoding that fits, so valid Unicode is among them however odd it looks.
    matches = from_bytes(
        telling, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or (match.encoding == "cp1252" and match.chaos >= _GIBBERISH):
        raise InputError(f"the file is not in UTF-8, UTF-16 or Windows-1252; {_ADVICE}")
    return match.encoding
