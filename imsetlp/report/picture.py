"""A sketch as shapes, with its legend: the one geometry that SVG, PNG and PDF all draw.

Lengths are in CSS pixels, and y grows downwards.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from imsetlp.report.layout.arrangement import arranged
from imsetlp.report.sketch import Edge, Sketch
from imsetlp.report.style import FONT_SIZE, LOOKS, SCALES, Look, label_lines, line_width, text_width
from imsetlp.report.words import is_visible
from imsetlp.runtime.arrays import Floats

RADIUS, OUTLINE, _BOLD_OUTLINE = 6.0, 1.0, 2.5
_MARGIN, _PADDING, _LEADING = 12.0, (18.0, 10.0), 16.0
_LEGEND_SIZE, _SAMPLE, _LEGEND_WIDTH = 11.5, 30.0, 340.0


@dataclass(frozen=True)
class Text:
    """One line, whose baseline is centred on (x, y) or starts there. It may be `room` wide."""

    text: str
    x: float
    y: float
    size: float
    room: float
    centred: bool = True


@dataclass(frozen=True)
class Box:
    name: str
    corner: Floats
    size: Floats
    lines: list[Text]
    outline: float


@dataclass(frozen=True)
class Stroke:
    """A Bézier curve, and the three corners of its arrowhead if it has one."""

    curve: Floats
    head: Floats | None
    width: float
    look: Look
    edge: Edge | None = None

    @property
    def dashes(self) -> tuple[float, float] | None:
        return (4 + self.width, 2.5 + self.width / 3) if self.look.dashed else None


@dataclass
class Picture:
    """`scale` is the factor by which all its lengths shrink, so that it fits its page."""

    width: float
    height: float
    scale: float = 1.0
    boxes: list[Box] = field(default_factory=list)
    strokes: list[Stroke] = field(default_factory=list)
    captions: list[Text] = field(default_factory=list)


def picture_of(sketch: Sketch, keeps: Callable[[str], bool] = is_visible) -> Picture:
    """`keeps` says which characters can be drawn; the others are escaped."""
    labels = {name: label_lines(sketch.label(name), keeps) for name in sketch.names}
    layout = arranged(sketch, {name: _size(lines) for name, lines in labels.items()})
    graph_width, graph_height = layout.extent
    picture = _legend(
        sketch, top=graph_height + 1.5 * _MARGIN, least_width=graph_width + 2 * _MARGIN
    )
    corner = np.array([(picture.width - graph_width) / 2, _MARGIN])
    for edge, curve in layout.curves.items():
        width = line_width(edge.value, sketch.measure)
        picture.strokes.append(_stroke(corner + curve, width, LOOKS[edge.kind], edge))
    for name, lines in labels.items():
        centre, size = layout.boxes[name]
        outline = _BOLD_OUTLINE if name in sketch.focus else OUTLINE
        picture.boxes.append(_box(name, lines, corner + centre, size, outline))
    if sketch.page:
        picture.scale = min(1.0, sketch.page[0] / picture.width, sketch.page[1] / picture.height)
    return picture


def _size(lines: list[str]) -> tuple[float, float]:
    width = max(*map(text_width, lines), FONT_SIZE)
    return width + _PADDING[0], _LEADING * len(lines) + _PADDING[1]


def _box(name: str, lines: list[str], centre: Floats, size: Floats, outline: float) -> Box:
    x, y = centre
    first = y - _LEADING * (len(lines) - 1) / 2 + 0.35 * FONT_SIZE
    room = size[0] - _PADDING[0] / 2
    texts = [Text(line, x, first + _LEADING * k, FONT_SIZE, room) for k, line in enumerate(lines)]
    return Box(name, centre - size / 2, size, texts, outline)


def _stroke(curve: Floats, width: float, look: Look, edge: Edge | None = None) -> Stroke:
    """The line ends at the base of its arrowhead, which would otherwise be blunt."""
    if not look.headed:
        return Stroke(curve, None, width, look, edge)
    along = (curve[-1] - curve[-2]) / np.linalg.norm(curve[-1] - curve[-2])
    tip, length = curve[-1] - OUTLINE * along, 6.5 + width
    base, side = tip - length * along, (2.4 + 0.55 * width) * along[::-1] * (1, -1)
    shortened = np.vstack([curve[:-2], curve[-2] - length / 2 * along, base])
    return Stroke(shortened, np.array([tip, base + side, base - side]), width, look, edge)


def _samples(sketch: Sketch) -> list[list[tuple[Look, float]]]:
    """Rows of sample lines: the kinds of edge that occur, and the scale of the widths."""
    kinds = {edge.kind for edge in sketch.edges}
    rows = [[(look, line_width(None, None)) for kind, look in LOOKS.items() if kind in kinds]]
    if measure := sketch.measure:
        plain = LOOKS["compelled"]._replace(headed=False)
        scale = SCALES[measure].items()
        rows.append([(plain._replace(caption=text), line_width(x, measure)) for x, text in scale])
    return rows


def _legend(sketch: Sketch, top: float, least_width: float) -> Picture:
    """A picture that is empty above `top`, with the legend below."""
    picture = Picture(least_width, top + _MARGIN / 2)
    limit, y = max(least_width - _MARGIN, _LEGEND_WIDTH), top
    for row in _samples(sketch):
        x = limit
        for look, width in row:
            room = text_width(look.caption, _LEGEND_SIZE)
            if x + _SAMPLE + room > limit:
                x, y = _MARGIN, y + _LEADING + 2
            picture.strokes.append(_stroke(np.linspace((x, y), (x + _SAMPLE, y), 4), width, look))
            x += _SAMPLE + 6
            picture.captions.append(Text(look.caption, x, y + 4, _LEGEND_SIZE, room, centred=False))
            x += room + _MARGIN
            picture.width, picture.height = max(picture.width, x), y + _LEADING
    return picture
