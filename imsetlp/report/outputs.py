"""Saving in the format that a file's extension names. Any other extension gets JSON."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from imsetlp.data.writing import check_destination
from imsetlp.errors import InputError
from imsetlp.formats import JsonObject, json_text
from imsetlp.report.sketch import Sketch, sketch_of
from imsetlp.result_parts import ResultRecord
from imsetlp.runtime.extras import needing
from imsetlp.runtime.files import write_atomically

if TYPE_CHECKING:
    from imsetlp.networks.fitted import FittedNetwork

Fit = Callable[[], "FittedNetwork"]

_PLOTTED = (".png", ".pdf")
_OF_SKETCHES = (".csv", ".dot", ".gv", ".graphml", ".svg", *_PLOTTED)
WITH_PARAMETERS = (".bif", ".html")


def check_format(path: str | os.PathLike[str] | None, *, graph_only: bool = False) -> None:
    """Refuse, before any work, a format that cannot be written.

    `graph_only` says that the file is for `save_graph`, which has no parameters to write.
    """
    suffix = Path(path or "").suffix.lower()
    if graph_only and suffix in WITH_PARAMETERS:
        raise InputError(
            f"{path}: only a learnt network can be saved as {suffix}; "
            f"choose .json, {', '.join(_OF_SKETCHES)}"
        )
    if suffix in _PLOTTED:
        with needing("plot"):
            import matplotlib  # noqa: F401


def save_graph(path: str | os.PathLike[str], sketch: Sketch, record: JsonObject) -> None:
    """Write the sketch as a graph file or a picture, or else the record as JSON.

    The file named by `record["data"]["source"]`, if there is one, is never replaced.
    """
    check_format(path, graph_only=True)
    path = check_destination(Path(path), record.get("data", {}).get("source"))
    if (suffix := path.suffix.lower()) in _OF_SKETCHES:
        write_atomically(path, _rendered(sketch, suffix))
    else:
        write_atomically(path, f"{json_text(record)}\n".encode())


def save_result(
    path: str | os.PathLike[str], result: ResultRecord, fit: Fit | None, rename: bool
) -> None:
    """Write a result in any format. `fit` gives its parameters, if the data are at hand."""
    suffix = Path(path).suffix.lower()
    if suffix not in WITH_PARAMETERS:
        save_graph(path, sketch_of(result), result)
        return
    path = check_destination(Path(path), result.data["source"])
    if suffix == ".html":
        from imsetlp.report.page.document import document

        write_atomically(path, document(result, fit).encode())
    elif fit:
        fit().save(path, rename=rename)
    else:
        raise InputError(
            f"{path}: BIF holds probabilities, which need the table; "
            "give it with `imsetlp show RESULT --data DATA` (data=)"
        )


def _rendered(sketch: Sketch, suffix: str) -> bytes:
    if suffix in _PLOTTED:
        from imsetlp.report.plot import plotted

        return plotted(sketch, suffix[1:])
    if suffix == ".svg":
        from imsetlp.report.svg import svg

        return svg(sketch).encode()
    from imsetlp.report.graph_files import dot, edge_list, graphml

    return {".csv": edge_list, ".dot": dot, ".gv": dot, ".graphml": graphml}[suffix](sketch)
