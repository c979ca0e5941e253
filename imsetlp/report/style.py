"""How each kind of edge looks. The kinds differ in more than colour, for print in grey."""

import math
from typing import NamedTuple

from imsetlp.report.sketch import Kind, Measure

INK, PAPER, BOX = "#1f2933", "#ffffff", "#f1f4f8"
BLUE, ORANGE = "#1673b8", "#c8500a"
FONTS = ("Helvetica", "Arial", "Liberation Sans")
FONT_SIZE = 13.0

_THINNEST, _PLAIN, _THICKEST = 0.6, 1.2, 3.6
_THICKEST_MARGIN = 1000


class Look(NamedTuple):
    caption: str
    colour: str
    dashed: bool = False
    hollow: bool = False
    headed: bool = True


LOOKS: dict[Kind, Look] = {
    "compelled": Look("oriented by the data", "#323f4b"),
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
