"""The rows under the header: blocks parsed side by side, checked, and joined into columns."""

import csv
import io
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from imsetlp.data.blocks import blocks_of, lines_of, occurrences, plain
from imsetlp.data.cells import Cells
from imsetlp.data.dialect import DELIMITERS, even_rows
from imsetlp.data.parsing import NEEDS_EXACT_PARSER, Parser
from imsetlp.data.parts import Part, joined
from imsetlp.errors import InputError
from imsetlp.runtime.threads import mapped

_MOST_THREADS = 8
_REWRITTEN_CELLS = 2**19

Parsed = list[Part]  # A block of rows, by column.


@dataclass(frozen=True)
class Body:
    content: memoryview
    first_line: int
    names: list[str]
    parser: Parser

    def columns(self, threads: int) -> list[Cells]:
        blocks = list(blocks_of(self.content))
        threads = 1 if NEEDS_EXACT_PARSER else min(threads, len(blocks), _MOST_THREADS)
        if len(blocks) > 1:
            _keep_freed_memory()
        while True:
            shares = zip(self.names, *self._parsed(blocks, threads), strict=True)
            columns = mapped(lambda share: joined(*share), shares, threads)
            if all(columns):
                return list(filter(None, columns))
            for place, cells in enumerate(columns):
                if cells is None:
                    self.parser.make_room(place)

    def _parsed(self, blocks: list[memoryview], threads: int) -> list[Parsed]:
        try:
            return [each for found in mapped(self._block, blocks, threads) for each in found]
        except InputError:
            # A fault, whose line only a walk from the top can tell, or a cell cut in two.
            return self._rewritten(blocks)

    def _block(self, block: memoryview) -> list[Parsed]:
        text = plain(block, self.parser.delimiter)
        if not self._would_swell(text):
            with suppress(pd.errors.ParserError, pd.errors.EmptyDataError):
                if self._is_even(text, parts := self.parser.parts(text)):
                    return [parts]
        return self._rewritten([block])

    def _would_swell(self, text: bytes) -> bool:
        """Whether pandas would make far more cells than there are, as it pads rows to the first."""
        first = next((line for line in io.BytesIO(text) if line.strip(b" \n")), b"")
        cells = first.count(self.parser.delimiter.encode()) * occurrences(b"\n", text)
        return cells > 2 * len(text)

    def _is_even(self, text: bytes, parts: Parsed) -> bool:
        """Whether surely no row is short or blank. pandas fills those up without a word."""
        if len(parts) != len(self.names):
            return False
        if len(parts) == 1 or not (empty := parts[-1].empty).any():
            return True
        if all((empty := empty & part.empty).any() for part in parts):
            return False
        delimiter = self.parser.delimiter
        if delimiter not in DELIMITERS or delimiter == self.parser.decimal:
            return False  # It may stand in a number, or in a run of spaces.
        in_labels = sum(part.occurrences(delimiter) for part in parts)
        return occurrences(delimiter.encode(), text) - in_labels == len(empty) * (len(parts) - 1)

    def _rewritten(self, blocks: list[memoryview]) -> list[Parsed]:
        """Parse the rows once they have been checked one by one and written out evenly."""
        delimiter = self.parser.delimiter
        rows = even_rows(lines_of(blocks, delimiter), delimiter, self.names, self.first_line)
        found = []
        while batch := list(islice(rows, _REWRITTEN_CELLS // len(self.names))):
            text = io.StringIO()
            csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerows(batch)
            found.append(self.parser.parts(text.getvalue().encode()))
        return found


def _keep_freed_memory() -> None:
    """glibc keeps freed buffers up to the largest that it has seen, if that was under 32 MiB.

    Otherwise pandas gets fresh pages for every block, which takes a quarter longer.
    """
    np.empty(2**25 - 2**13, np.uint8)
