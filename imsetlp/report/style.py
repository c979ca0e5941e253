"""How pictures look: colours, the kinds of edge, the widths of lines, and lettering."""

import math
import textwrap
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from imsetlp.report.sketch import Kind, Measure
from imsetlp.report.words import spelt

INK, PAPER, BOX = "#1f2933", "#ffffff", "#f1f4f8"
BLUE, ORANGE = "#1673b8", "#c8500a"
FONTS = ("Helvetica", "Arial", "Liberation Sans")
FONT_SIZE = 13.0

# Widths of lines, in pixels.
_THINNEST, _PLAIN, _THICKEST = 0.6, 1.2, 3.6
_THICKEST_MARGIN = 1000

_CHARACTERS_IN_LINE, _MOST_LINES = 28, 4
# The widths of characters in ems: Helvetica's, which the other FONTS share, and typical ones for
# other scripts.
_WIDTHS = {
    "'ijl|": 0.22,
    " !,./:;I[\\]ft": 0.28,
    '"()*-`r{}': 0.34,
    "Jcksvxyz^": 0.5,
    "+<=>FTZ~": 0.6,
    "&ABEKPSVXY": 0.67,
    "GOQ": 0.78,
    "Mm": 0.83,
    "%@W": 0.94,
    "w": 0.72,
}
_SMALL, _CAPITAL, _WIDE = 0.556, 0.72, 1.0


class Look(NamedTuple):
    caption: str
    colour: str
    dashed: bool = False
    hollow: bool = False
    headed: bool = True


# The kinds differ in more than colour, for print in grey.
LOOKS: dict[Kind, Look] = {
    "compelled": Look("oriented by the data", "#323f4b"),
    "experiment": Look("oriented by experiment", "#007a5a", hollow=True),
    "knowledge": Look("oriented by knowledge", ORANGE, hollow=True),
    "criterion": Look("oriented by the criterion", "#8a4fa8", dashed=True, hollow=True),
    "open": Look("direction open", BLUE, dashed=True, headed=False),
}
SCALES: dict[Measure, dict[float, str]] = {
    "margin": {1: "margin 1", 10: "10", 100: "100", _THICKEST_MARGIN: f"≥ {_THICKEST_MARGIN}"},
    "frequency": {0.5: "frequency 0.5", 0.75: "0.75", 1: "1"},
}


def line_width(value: float | None, measure: Measure | None) -> float:
    """The scale is the same in every picture, so that two can be compared."""
    if value is None:
        return _PLAIN
    if measure == "margin":
        share = math.log1p(max(value, 0)) / math.log1p(_THICKEST_MARGIN)
    else:
        share = value**2  # Most frequencies that are drawn lie above a half.
    return _THINNEST + (_THICKEST - _THINNEST) * min(share, 1)


def label_lines(name: str, keeps: Callable[[str], bool]) -> list[str]:
    """A very long name loses its middle, since names often differ only at an end."""
    lines = [
        line
        for part in name.split("\n")
        for line in textwrap.wrap(spelt(part, keeps), _CHARACTERS_IN_LINE) or [""]
    ]
    return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 2], "…", lines[-1]]


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """The width in pixels that a picture gives the text, whatever font the reader has."""
    return size * sum(map(_ems, unicodedata.normalize("NFC", text)))


def _ems(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return _WIDE
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):  # Accents and joiners take no room.
        return 0
    letter = unicodedata.normalize("NFD", character)[0]
    usual = _CAPITAL if letter.isupper() else _SMALL
    return next((width for characters, width in _WIDTHS.items() if letter in characters), usual)
