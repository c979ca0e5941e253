"""Names as the lines of a label, and the room that they take."""

import textwrap
import unicodedata
from collections.abc import Callable

from imsetlp.report.style import FONT_SIZE
from imsetlp.report.words import spelt

_LINE, _MOST_LINES = 28, 4
# In ems, rounded up from a sans-serif font such as Helvetica.
_WIDTHS = {" !'(),-./:;I[\\]`fijlrt|{}\"": 0.34, "%@MWmw": 0.95}
_SMALL, _CAPITAL, _OTHER, _WIDE = 0.57, 0.73, 0.8, 1.1


def label_lines(name: str, keeps: Callable[[str], bool]) -> list[str]:
    """A very long name loses its middle, since names often differ only at an end."""
    lines = [
        line
        for part in name.split("\n")
        for line in textwrap.wrap(spelt(part, keeps), _LINE) or [""]
    ]
    return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 2], "…", lines[-1]]


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """An estimate, as the font is the reader's."""
    return size * sum(map(_ems, text))


def _ems(character: str) -> float:
    for characters, width in _WIDTHS.items():
        if character in characters:
            return width
    if character.isascii():
        return _CAPITAL if character.isupper() else _SMALL
    if unicodedata.combining(character):
        return 0
    return _WIDE if unicodedata.east_asian_width(character) in "WF" else _OTHER
