"""A sketch as SVG, built from elements in which text can never become markup."""

from collections.abc import Iterable
from html import escape

from imsetlp.formats import GRAPH
from imsetlp.report.picture import OUTLINE, RADIUS, Box, Stroke, Text, picture_of
from imsetlp.report.sketch import Edge, Measure, Sketch
from imsetlp.report.style import BOX, FONTS, INK, LOOKS, PAPER, text_width
from imsetlp.report.words import spelt
from imsetlp.runtime.arrays import Floats


class Markup(str):
    """Text that is markup already. Any other text is escaped where it is used."""

    def __html__(self) -> str:
        """This tells Jinja not to escape it."""
        return self


Content = str | Iterable["Content"] | None


def svg(sketch: Sketch) -> Markup:
    """It has no ids and no style sheet, so that several can share a page."""
    picture = picture_of(sketch)
    shapes = [
        tag("metadata", GRAPH.mark),
        tag("rect", width=picture.width, height=picture.height, fill=PAPER),
        *(_stroke(stroke, sketch.measure) for stroke in picture.strokes),
        *map(_box, picture.boxes),
        *map(_text, picture.captions),
    ]
    return tag(
        "svg",
        (Markup(f"\n{shape}") for shape in shapes),
        xmlns="http://www.w3.org/2000/svg",
        width=picture.width * picture.scale,
        height=picture.height * picture.scale,
        viewBox=f"0 0 {length(picture.width)} {length(picture.height)}",
        font_family=", ".join([*FONTS, "sans-serif"]),
        fill=INK,
        role="img",
        aria_label=f"A network of {len(sketch.names)} variables and {len(sketch.edges)} edges",
    )


def points(rows: Floats) -> str:
    return " ".join(f"{length(x)},{length(y)}" for x, y in rows)


def _stroke(stroke: Stroke, measure: Measure | None) -> Markup:
    look, dashes = stroke.look, stroke.dashes
    line = tag(
        "path",
        d=f"M{points(stroke.curve[:1])} C{points(stroke.curve[1:])}",
        fill="none",
        stroke_width=stroke.width,
        stroke_dasharray=" ".join(map(length, dashes)) if dashes else None,
    )
    head = None
    if stroke.head is not None:
        fill = PAPER if look.hollow else look.colour
        head = tag("polygon", points=points(stroke.head), fill=fill, stroke_width=OUTLINE)
    if (edge := stroke.edge) is None:
        return tag("g", line, head, stroke=look.colour)
    title = tag("title", _description(edge, measure))
    return tag("g", title, line, head, stroke=look.colour, class_=f"edge {edge.kind}")


def _description(edge: Edge, measure: Measure | None) -> str:
    value = f", {measure} {edge.label}" if edge.label else ""
    link = "→" if edge.directed else "—"
    return f"{edge.tail} {link} {edge.head}: {LOOKS[edge.kind].caption}{value}"


def _box(box: Box) -> Markup:
    (x, y), (width, height) = box.corner, box.size
    outline = tag(
        "rect",
        x=x,
        y=y,
        width=width,
        height=height,
        rx=RADIUS,
        fill=BOX,
        stroke=INK,
        stroke_width=box.outline,
    )
    return tag("g", tag("title", box.name), outline, map(_text, box.lines), class_="variable")


def _text(text: Text) -> Markup:
    """The viewer fits the line to `textLength`, so it stays in its box in any font."""
    return tag(
        "text",
        text.text,
        x=text.x,
        y=text.y,
        font_size=text.size,
        text_anchor="middle" if text.centred else None,
        textLength=text_width(text.text, text.size),
        lengthAdjust="spacingAndGlyphs",
    )


def tag(name: str, /, *content: Content, **attributes: str | float | None) -> Markup:
    """An element. In an attribute's name "_" stands for "-", and is dropped at the end.

    >>> tag("b", "1 < 2", class_="true", data_x=0.5)
    '<b class="true" data-x="0.5">1 &lt; 2</b>'
    """
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_value(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{listed}>{_joined(content)}</{name}>")


def length(value: float) -> str:
    """To a hundredth of a pixel."""
    return f"{value:.2f}".rstrip("0").rstrip(".")


def _value(value: str | float) -> str:
    return escape(spelt(value)) if isinstance(value, str) else length(value)


def _joined(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else escape(spelt(content))
    return "".join(map(_joined, content or ()))
