"""Where a result goes: a file in the format that its extension names, or a notebook's cell."""

import os
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from imsetlp.data.writing import check_destination
from imsetlp.errors import InputError
from imsetlp.formats import JsonObject, json_text, output_extension
from imsetlp.networks.fixed.files import NETWORK_EXTENSIONS
from imsetlp.report.graph_files import dot, edge_list, graphml
from imsetlp.report.sketch import Sketch, sketch_of
from imsetlp.report.text import headline, summary
from imsetlp.report.view import View
from imsetlp.result_parts import ResultRecord
from imsetlp.runtime.files import write_atomically

if TYPE_CHECKING:
    from imsetlp.networks.fitted import FittedNetwork

Fit = Callable[[], "FittedNetwork"]

# With more variables and edges, a picture is too fine for a cell and not worth the wait.
_MOST_IN_A_CELL = 600


# The layout and matplotlib are slow to import, so each waits until a picture is asked for.
def _svg(sketch: Sketch) -> bytes:
    from imsetlp.report.svg import svg

    return svg(sketch).encode()


def _plotted(sketch: Sketch, file_format: str) -> bytes:
    from imsetlp.report.plot import plotted

    return plotted(sketch, file_format)


# A line here adds a format to `learn`, `show`, `bootstrap` and the `save` methods.
GRAPH_WRITERS: dict[str, Callable[[Sketch], bytes]] = {
    ".csv": edge_list,
    ".dot": dot,
    ".gv": dot,
    ".graphml": graphml,
    ".svg": _svg,
    ".png": partial(_plotted, file_format="png"),
    ".pdf": partial(_plotted, file_format="pdf"),
}
WITH_PARAMETERS = (".html", *NETWORK_EXTENSIONS)
WITH_VIEW = (".html", *GRAPH_WRITERS)
GRAPH_EXTENSIONS = (".json", *GRAPH_WRITERS)
RESULT_EXTENSIONS = (*GRAPH_EXTENSIONS, *WITH_PARAMETERS)


def save_graph(path: str | os.PathLike[str], sketch: Sketch, record: JsonObject) -> None:
    """Write the sketch as a graph file or a picture, or the record as JSON.

    The file named by `record["data"]["source"]`, if there is one, is never replaced.
    """
    path = check_destination(Path(path), record.get("data", {}).get("source"))
    if (extension := output_extension(path, GRAPH_EXTENSIONS)) == ".json":
        write_atomically(path, f"{json_text(record)}\n".encode())
    else:
        write_atomically(path, GRAPH_WRITERS[extension](sketch))


def save_result(
    path: str | os.PathLike[str], result: ResultRecord, view: View, fit: Fit | None, rename: bool
) -> None:
    """Write a result in any format. `fit` gives its parameters, if the data are at hand."""
    path = check_destination(Path(path), result.data["source"])
    extension = output_extension(path, RESULT_EXTENSIONS)
    check_view(path, view, extension)
    if extension == ".html":
        from imsetlp.report.page.document import document

        write_atomically(path, document(result, view.of(sketch_of(result)), fit).encode())
    elif extension not in NETWORK_EXTENSIONS:
        save_graph(path, view.of(sketch_of(result)), result)
    elif fit:
        fit().save(path, rename=rename)
    else:
        raise InputError(
            f"{path}: this format holds probabilities, which need the table; "
            "give it with `imsetlp show RESULT --data DATA` (data=)"
        )


def check_view(path: str | os.PathLike[str], view: View, extension: str) -> None:
    """Refuse the options for a picture where the file is none."""
    if view != View() and extension not in WITH_VIEW:
        raise InputError(
            f"{path}: it holds the whole network, so it takes no options for a picture"
        )


def mime_bundle(result: ResultRecord) -> dict[str, str]:
    """A result as a notebook shows it."""
    from imsetlp.report.svg import svg, tag

    bundle, sketch = {"text/plain": summary(result)}, sketch_of(result)
    if len(sketch.names) + len(sketch.edges) > _MOST_IN_A_CELL:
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
