"""From a path or a stream to bytes, and from bytes to text."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from imsetlp.data.table import check_bytes
from imsetlp.errors import InputError

STANDARD_INPUT = Path("-")
_BLOCK = 2**22
# No Western word has four accents in a row.
_NOT_WESTERN = re.compile(rb"(?!(.)\1{3})[\xa1-\xff]{4}")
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
    try:
        if path == STANDARD_INPUT:
            return _read(sys.stdin.buffer if sys.stdin else io.BytesIO())
        check_bytes(path.stat().st_size)
        opener = _OPENERS.get(path.suffix.lower())
        if not opener and path.is_file():
            return path.read_bytes()
        with opener(path) if opener else path.open("rb") as stream:
            return _read(stream)
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as e:
        raise InputError(f"cannot read the file: {getattr(e, 'strerror', None) or e}") from None


def _read(stream: IO[bytes]) -> bytes:
    content = io.BytesIO()
    while block := stream.read(_BLOCK):
        content.write(block)
        check_bytes(content.tell())
    return content.getvalue()


def decoded(content: bytes, encoding: str | None) -> str:
    return as_utf8(content, encoding)[0].decode()


def as_utf8(content: bytes, named: str | None) -> tuple[bytes, str]:
    """The text in UTF-8, with no byte order mark, and the encoding that it was in."""
    encoding = named or "utf_8"
    if named or not content.isascii():
        text, encoding = _as_named(content, named) if named else _as_usual(content)
        content = text.removeprefix("\ufeff").encode()
    if b"\0" in content:
        raise InputError(f"the file holds null characters; {_ADVICE}")
    return content, encoding


def _as_named(content: bytes, encoding: str) -> tuple[str, str]:
    try:
        return content.decode(encoding), encoding
    except UnicodeError as error:
        raise InputError(f"the file is not in {encoding}: {error}") from None


def _as_usual(content: bytes) -> tuple[str, str]:
    """By the byte order mark, or else in the first encoding that fits.

    Libraries that guess from statistics judge by likeness to prose, and so misread short labels.
    """
    from bs4.dammit import UnicodeDammit

    # Any bytes fit Latin-1, so the library never goes on to guess.
    found = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"])
    encoding = re.sub("[lb]e$", "", str(found.original_encoding)).replace("-", "_")
    if encoding == "latin_1" or (encoding == "cp1252" and _NOT_WESTERN.search(content, 0, _BLOCK)):
        raise InputError(f"the file is not in UTF-8, UTF-16 or Windows-1252; {_ADVICE}")
    return str(found.unicode_markup), encoding
