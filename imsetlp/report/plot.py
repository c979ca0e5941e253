"""A sketch as PNG or PDF, through matplotlib."""

import io
import math
from collections.abc import Callable

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from imsetlp.formats import GRAPH
from imsetlp.report.picture import OUTLINE, RADIUS, Box, Stroke, Text, picture_of
from imsetlp.report.sketch import Sketch
from imsetlp.report.style import BOX, FONTS, INK, PAPER
from imsetlp.report.words import is_visible

_PIXELS_PER_INCH, _POINTS_PER_INCH = 96, 72
# A PNG has fewer dots to the inch where it would otherwise be too large to open.
_DOTS_PER_INCH, _MOST_DOTS, _LONGEST_SIDE = 300, 4e7, 30_000
# Text stays text in a PDF, in the kind of font that journals take, and "$" starts no formula.
_SETTINGS = {"pdf.fonttype": 42, "text.parse_math": False, "lines.scale_dashes": False}
# TeX's fonts are not in Unicode, and the last resort has only a placeholder for each character.
_UNFIT_FONTS = ("cm", "Last Resort")


def plotted(sketch: Sketch, file_format: str) -> bytes:
    families, drawable = _fonts_for("".join(map(sketch.label, sketch.names)))
    picture = picture_of(sketch, drawable)
    point = picture.scale * _POINTS_PER_INCH / _PIXELS_PER_INCH  # the points in one of its pixels
    inches = picture.width * point / _POINTS_PER_INCH, picture.height * point / _POINTS_PER_INCH
    dots = min(
        _DOTS_PER_INCH, math.sqrt(_MOST_DOTS / math.prod(inches)), _LONGEST_SIDE / max(inches)
    )
    metadata = {"Creator": GRAPH.mark}
    undated = {"CreationDate": None} if file_format == "pdf" else {}
    with matplotlib.style.context(["default", _SETTINGS | {"font.family": families}]):
        figure = Figure(inches, facecolor=PAPER)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, picture.width), ylim=(picture.height, 0))
        axes.set_axis_off()
        for stroke in picture.strokes:
            _draw_stroke(axes, stroke, point)
        for box in picture.boxes:
            _draw_box(axes, box, point)
        for caption in picture.captions:
            _draw_text(axes, caption, point)
        figure.savefig(
            file := io.BytesIO(), format=file_format, dpi=dots, metadata=metadata | undated
        )
    return file.getvalue()


def _fonts_for(text: str) -> tuple[list[str], Callable[[str], bool]]:
    """The installed families that the text needs, and a test of whether they draw a character."""
    files = {
        font.name: font.fname
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400) and not font.name.startswith(_UNFIT_FONTS)
    }
    # With what the legend and a shortened name need.
    families, lacking = [], set(filter(is_visible, text + "a…≥"))
    for name in (*FONTS, "DejaVu Sans", *sorted(files)):
        if lacking and name in files:
            font = font_manager.get_font(files[name])
            if found := {c for c in lacking if font.get_char_index(ord(c))}:
                families.append(name)
                lacking -= found
    return families, lambda character: is_visible(character) and character not in lacking


def _draw_stroke(axes: Axes, stroke: Stroke, point: float) -> None:
    look, dashes = stroke.look, stroke.dashes
    path = Path(stroke.curve, [Path.MOVETO] + [Path.CURVE4] * (len(stroke.curve) - 1))
    style = (0, [length * point for length in dashes]) if dashes else "solid"
    axes.add_artist(PathPatch(path, fill=False, ec=look.colour, lw=stroke.width * point, ls=style))
    if stroke.head is not None:
        fill = PAPER if look.hollow else look.colour
        axes.add_artist(Polygon(stroke.head, fc=fill, ec=look.colour, lw=OUTLINE * point))


def _draw_box(axes: Axes, box: Box, point: float) -> None:
    (x, y), (width, height) = box.corner, box.size
    style = f"round,pad=0,rounding_size={RADIUS}"
    axes.add_artist(
        FancyBboxPatch((x, y), width, height, style, fc=BOX, ec=INK, lw=box.outline * point)
    )
    for line in box.lines:
        _draw_text(axes, line, point)


def _draw_text(axes: Axes, text: Text, point: float) -> None:
    """A font that is wider than the estimate is set smaller."""
    font = font_manager.FontProperties(size=text.size)
    width = text_to_path.get_text_width_height_descent(text.text, font, ismath=False)[0]
    size = text.size * point * min(1, text.room / max(width, 1))
    axes.text(text.x, text.y, text.text, size=size, c=INK, ha="center" if text.centred else "left")
