"""A comparison as a figure: each method's gap, distance and time."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from imsetlp.formats import JsonObject
from imsetlp.report.style import BLUE, INK
from imsetlp.report.words import spelt
from imsetlp.study.compare.tables import REFERENCES, caption, gap_text, references
from imsetlp.study.methods import FINISHED
from imsetlp.study.plotting import PAGE_WIDTH, rendered

_PALE_ORANGE, _GREY = "#f0a35e", "#9aa5b1"
_LONGEST_NAME = 28


def figure(comparison: JsonObject, file_format: str) -> bytes:
    return rendered(_drawing, comparison)[file_format]


def _drawing(comparison: JsonObject) -> Figure:
    rows, panels = comparison["rows"], [_draw_gaps, _draw_distances, _draw_seconds]
    if not references(rows):
        panels.remove(_draw_distances)
    drawing = Figure((PAGE_WIDTH, 0.9 + 0.28 * len(rows)))
    all_axes = drawing.subplots(1, len(panels), sharey=True)
    for draw, axes in zip(panels, all_axes, strict=True):
        draw(axes, rows)
        axes.grid(False)
        axes.tick_params(left=False)
    all_axes[0].set_yticks(range(len(rows)), [_label(row) for row in rows])
    all_axes[0].set_ylim(len(rows) - 0.5, -0.5)
    drawing.suptitle(caption(comparison), x=0.01, ha="left", size="medium")
    return drawing


def _label(row: JsonObject) -> str:
    name = spelt(row["method"])
    name = name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}"
    plain = row["status"] in (*FINISHED, "given")
    return name if plain else f"{name} ({row['status'].replace('_', ' ')})"


def _draw_gaps(axes: Axes, rows: list[JsonObject]) -> None:
    """The bar is the gap that is certain, and a line runs on to the bound."""
    for place, row in enumerate(rows):
        if row["gap_range"]:
            least, most = row["gap_range"]
            axes.barh(place, least or 0, 0.6, color=_GREY if row["status"] == "outside" else BLUE)
            if most is not None and most != least:
                axes.plot([least or 0, most], [place, place], "-|", c=INK, lw=0.8, markevery=[1])
            _write(axes, gap_text(row) or "", max(0, least or 0, most or 0), place)
    _leave_room(
        axes, 0.35 if all(row["gap"] is not None or not row["score"] for row in rows) else 1
    )
    axes.set_xlabel("Optimum − score")


def _draw_distances(axes: Axes, rows: list[JsonObject]) -> None:
    colours = {"optimum": BLUE, "best": BLUE, "truth": _PALE_ORANGE}
    names = references(rows)
    height = 0.4 if len(names) > 1 else 0.6
    for order, name in enumerate(names):
        shift = (order - (len(names) - 1) / 2) * height
        found = {k + shift: r[f"to_{name}"]["shd"] for k, r in enumerate(rows) if r[f"to_{name}"]}
        axes.barh(
            [*found], [*found.values()], height, color=colours[name], label=f"to {REFERENCES[name]}"
        )
        for place, shd in found.items():
            _write(axes, str(shd), shd, place)
    _leave_room(axes, 0.15)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set_xlabel("SHD")
    above: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderaxespad": 0}
    axes.legend(ncols=2, handlelength=1, columnspacing=1, **above)


def _draw_seconds(axes: Axes, rows: list[JsonObject]) -> None:
    timed = {place: row["seconds"] for place, row in enumerate(rows) if row["seconds"]}
    axes.plot([*timed.values()], [*timed], "o", c=BLUE, ms=4)
    for place, seconds in timed.items():
        _write(axes, f" {seconds:.2g}" if seconds < 10 else f" {seconds:.0f}", seconds, place)
    axes.set_xscale("log")
    axes.set_xlim(min(timed.values(), default=1) / 4, max(timed.values(), default=1) * 10)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(which="minor", labelbottom=False)
    axes.set_xlabel("Seconds")


def _write(axes: Axes, text: str, x: float, y: float) -> None:
    axes.annotate(text, (x, y), (3, 0), textcoords="offset points", va="center", size=7, c=INK)


def _leave_room(axes: Axes, share: float) -> None:
    """Widen the axis by a share, for the numbers at the ends of the bars."""
    low, high = min(0, axes.dataLim.x0), max(1, axes.dataLim.x1)
    axes.set_xlim(low, high + share * (high - low))
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
