"""Which part of a network a picture shows, under what labels, and on what page."""

import csv
import io
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from imsetlp.data.files import contents, decoded
from imsetlp.errors import InputError, check_whole, located
from imsetlp.report.sketch import Sketch

Names = str | Sequence[str]
Labels = Mapping[str, str] | str | os.PathLike[str]

# In millimetres: the width and the height that a margin of 15 leaves.
_PAGES = {"a3": "267x390", "a4": "180x267", "letter": "186x249"}
_PAGE_SIZE = re.compile(r"([1-9]\d{1,3}(?:\.\d+)?)x([1-9]\d{1,3}(?:\.\d+)?)")
_PIXELS_PER_MILLIMETRE = 96 / 25.4


@dataclass(frozen=True)
class View:
    """The choices of `Result.save` for a picture. By default it shows everything, at full size."""

    around: Names = ()
    steps: int = 1
    blanket: Names = ()
    labels: Labels | None = None
    page: str | None = None

    def of(self, sketch: Sketch) -> Sketch:
        """The part of a result's sketch in view. Its edges keep the kinds that they have in all."""
        around, blanket = (_variables(names, sketch) for names in (self.around, self.blanket))
        if self.steps != 1 and not around:
            raise InputError("--steps (steps=) says how far to go from --around (around=)")
        kept = _neighbourhood(sketch, around, check_whole("steps", self.steps, least=1))
        kept = kept | _markov_blanket(sketch, blanket) or set(sketch.names)
        return replace(
            sketch,
            names=tuple(name for name in sketch.names if name in kept),
            edges=tuple(edge for edge in sketch.edges if {edge.tail, edge.head} <= kept),
            focus=frozenset(around | blanket),
            labels={} if self.labels is None else _labels(self.labels, sketch),
            page=None if self.page is None else _page_size(self.page),
        )


def _variables(given: Names, sketch: Sketch) -> set[str]:
    names = [given] if isinstance(given, str) else list(given or ())
    if unknown := [name for name in names if name not in sketch.names]:
        raise InputError(f"the network has no variable {unknown[0]!r}")
    return set(names)


def _neighbourhood(sketch: Sketch, centres: set[str], steps: int) -> set[str]:
    """The variables that lie at most so many edges from the centres."""
    links, reached = [{edge.tail, edge.head} for edge in sketch.edges], centres
    for _ in range(min(steps, len(sketch.names))):
        reached = reached.union(*(ends for ends in links if ends & reached))
    return reached


def _markov_blanket(sketch: Sketch, centres: set[str]) -> set[str]:
    """The centres, their parents, their children and their children's other parents.

    An open edge has its ends as in one DAG of the class, and all those DAGs give the same blanket.
    """
    children = centres | {edge.head for edge in sketch.edges if edge.tail in centres}
    return children | {edge.tail for edge in sketch.edges if edge.head in children}


def _labels(given: Labels, sketch: Sketch) -> dict[str, str]:
    """Those for other names are ignored, so that one list of annotations serves many networks."""
    labels = _read_labels(Path(given)) if isinstance(given, str | os.PathLike) else dict(given)
    if labels and labels.keys().isdisjoint(sketch.names):
        raise InputError("none of the labels (--labels, labels=) is for a variable of the network")
    texts = {name: labels.get(name) for name in sketch.names}
    return {name: text for name, text in texts.items() if isinstance(text, str) and text}


def _read_labels(path: Path) -> dict[str, str]:
    """A file with a name and its label in each row, separated as in its first row."""
    with located(path):
        text = decoded(contents(path), None).lstrip()
        delimiter = next((c for c in re.sub(r'"[^"]*"', "", text) if c in ",;\t"), ",")
        try:
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
            rows = [[cell.strip() for cell in row] for row in reader]
            return dict(row[:2] if not any(row[2:]) else row for row in rows if any(row))
        except (csv.Error, ValueError):
            raise InputError("each row must hold two cells: a variable, and its label") from None


def _page_size(page: str) -> tuple[float, float]:
    """The width and the height in pixels."""
    name = str(page).lower()
    upright = name.removesuffix("-landscape")
    if not (size := _PAGE_SIZE.fullmatch(_PAGES.get(upright, name))):
        raise InputError(
            f"--page (page=) must be {', '.join(_PAGES)}, one of those with -landscape, or a width "
            f"and a height in millimetres such as 170x220, not {page!r}"
        )
    width, height = (float(side) * _PIXELS_PER_MILLIMETRE for side in size.groups())
    return (width, height) if upright == name else (height, width)
