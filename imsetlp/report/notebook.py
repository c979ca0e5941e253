"""A result as a notebook shows it."""

from base64 import b64encode

from imsetlp.errors import InputError
from imsetlp.report.markup import tag
from imsetlp.report.sketch import sketch_of
from imsetlp.report.svg import svg
from imsetlp.report.text import headline, summary
from imsetlp.result_parts import ResultRecord

# With more variables and edges, a picture is too fine for a cell and not worth the wait.
_MOST_ITEMS = 600


def mime_bundle(result: ResultRecord) -> dict[str, str]:
    bundle, sketch = {"text/plain": summary(result)}, sketch_of(result)
    if len(sketch.names) + len(sketch.edges) > _MOST_ITEMS:
        return bundle
    try:
        picture = str(svg(sketch))
    except InputError:
        return bundle
    # Viewers that clean a notebook's HTML remove inline SVG, but keep an image.
    source = f"data:image/svg+xml;base64,{b64encode(picture.encode()).decode()}"
    lines = (tag("div", line, style="white-space: pre-wrap") for line in headline(result))
    html = tag("div", lines, tag("img", src=source, alt="The network", style="max-width: 100%"))
    return bundle | {"image/svg+xml": picture, "text/html": str(html)}
