"""A sketch as SVG, with no library and no script."""

from imsetlp.formats import GRAPH
from imsetlp.report.markup import Markup, length, tag
from imsetlp.report.picture import OUTLINE, RADIUS, Box, Stroke, Text, picture_of
from imsetlp.report.sketch import Edge, Measure, Sketch
from imsetlp.report.style import BOX, FONTS, INK, LOOKS, PAPER, text_width
from imsetlp.runtime.arrays import Floats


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
        width=picture.width,
        height=picture.height,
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
        stroke_width=OUTLINE,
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
