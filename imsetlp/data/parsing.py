"""pandas' parser on one block of rows, told the types of column that earlier blocks showed."""

import io
from typing import Any

import numpy as np
import pandas as pd

from imsetlp.data.blocks import occurrences
from imsetlp.data.header import Row
from imsetlp.data.labels import number_of
from imsetlp.data.parts import Part, part_of
from imsetlp.names import natural_key

# Earlier versions may miss the last digit of a number, and so change a certificate's digest.
# Their other parser is exact, but takes the GIL for every number.
NEEDS_EXACT_PARSER = natural_key(pd.__version__) < natural_key("3.1")
_EXACT: dict[str, Any] = {"float_precision": "round_trip"} if NEEDS_EXACT_PARSER else {}
_LABEL_TYPES = [np.dtype(name) for name in ("S8", "S16", "S32", "object")]


class Parser:
    """Reads each column as numbers, or as labels of some width, until a cell does not fit."""

    def __init__(
        self, sample: list[Row], width: int, delimiter: str, decimal: str | None, gaps: list[str]
    ) -> None:
        self.delimiter, self.decimal, self._width = delimiter, decimal or ".", width
        self._gaps = ["", *(word for word in gaps if number_of(word) is None)]
        self._label_types: dict[int, np.dtype[Any]] = {}
        for place in range(width):
            cells = [row[place] for row in sample if place < len(row)]
            first = next((cell for cell in map(str.strip, cells) if cell not in self._gaps), None)
            # Left to itself, pandas would take the label inf for a number, and round long ones.
            if first and number_of(first, decimal) is None:
                self.make_room(place, max(len(cell.encode()) for cell in cells))

    def make_room(self, place: int, length: int = 0) -> None:
        """From now on, read the column as labels that may be longer than so many bytes."""
        roomy = (kind for kind in _LABEL_TYPES if kind.itemsize > length)
        self._label_types[place] = next(roomy, _LABEL_TYPES[-1])

    def parts(self, text: bytes) -> list[Part]:
        """One for each cell of the first row. Longer rows raise pandas' ParserError."""
        while True:
            types = self._label_types.copy()  # Other threads may change them.
            frame = self._frame(text, types)
            parts = [part_of(frame[place], types.get(place)) for place in range(frame.shape[1])]
            if all(parts):
                return list(filter(None, parts))
            for place, part in enumerate(parts):
                if part is None:
                    self.make_room(place, types[place].itemsize if place in types else 0)

    def _frame(self, text: bytes, label_types: dict[int, np.dtype[Any]]) -> pd.DataFrame:
        numeric = [place for place in range(self._width) if place not in label_types]
        # Labels are stripped later, and skipping spaces halves the speed. It is needed before a
        # quote, and before a word for missing among numbers.
        pairs = [b' "', *([f"{self.delimiter} ".encode()] if numeric else [])]
        spaced = self.delimiter == " " or (
            b" " in text and any(occurrences(p, text) for p in pairs)
        )
        gaps: Any = dict.fromkeys(numeric, self._gaps) if label_types else self._gaps
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO(text),
            sep=self.delimiter,
            decimal=self.decimal,
            skipinitialspace=spaced,
            header=None,
            dtype=dict(label_types.items()) or None,
            keep_default_na=False,
            na_values=gaps,
            low_memory=False,
            **_EXACT,
        )
        return frame
