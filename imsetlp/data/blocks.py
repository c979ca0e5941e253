"""UTF-8 text in blocks of whole lines. A copy of all of it would take as long as parsing it."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

_LINE_END = re.compile(rb"\r\n?|\n")
_SPACES_AT_ENDS = re.compile(rb"(?m)^ +| +$")
# Smaller blocks spend their time in pandas' Python, and larger ones miss the cache.
_BLOCK_BYTES = 6 * 2**20
_FEWEST_LINES = 2**10  # So that the columns of a wide table each get a fair share.
_MOST_LINES_OF_A_CELL = 100


def blocks_of(content: memoryview) -> Iterator[memoryview]:
    """Blocks that end where rows end, unless stray quotes mislead the count."""
    size = max(_BLOCK_BYTES, _start_of_line(content, 2) * _FEWEST_LINES)
    while content:
        end = quotes = 0
        for found in islice(_LINE_END.finditer(content, size), _MOST_LINES_OF_A_CELL):
            quotes += occurrences(b'"', content[end : found.end()])
            end = found.end()
            if quotes % 2 == 0:
                break
        end = end or len(content)
        yield content[:end]
        content = content[end:]


def from_line(content: memoryview, line: int) -> memoryview:
    return content[_start_of_line(content, line) :]


def plain(block: memoryview, delimiter: str = ",") -> bytes:
    """With one kind of line end and, where spaces delimit, none at the ends of lines."""
    text = bytes(block)
    if b"\r" in text:
        without = text.replace(b"\r", b"")
        all_paired = len(text) - len(without) == occurrences(b"\r\n", text)
        text = without if all_paired else text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return _SPACES_AT_ENDS.sub(b"", text.replace(b"\t", b" ")) if delimiter == " " else text


def lines_of(blocks: Iterable[memoryview], delimiter: str) -> Iterator[str]:
    for block in blocks:
        for line in plain(block, delimiter).splitlines():
            yield line.decode() + "\n"


def occurrences(characters: bytes, text: bytes | memoryview) -> int:
    """As `text.count` of one or two characters, which is ten times slower."""
    codes = np.frombuffer(text, np.uint8)
    found = codes == characters[0]
    if len(characters) == 2:
        found = found[:-1] & (codes[1:] == characters[1])
    return int(np.count_nonzero(found))


def _start_of_line(content: memoryview, line: int) -> int:
    return max((end.end() for end in islice(_LINE_END.finditer(content), line - 1)), default=0)
