"""A study's figures. Methods differ in more than colour, for print in grey."""

import math
import textwrap
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, PercentFormatter

from imsetlp.report.words import spelt
from imsetlp.study.methods import OWN_METHODS
from imsetlp.study.plotting import PAGE_WIDTH
from imsetlp.study.runs.report.findings import in_method_order

# More would make a figure taller than is of any use.
MOST_PANELS = 30

# Okabe and Ito's colours, which the colour-blind can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")
_MARKERS, _DASHES = "os^Dv<>PXh*", ("-", "--", ":", "-.")
# A name in the legend wraps at so many letters. Its line and the spacing take the handle's room.
_LEGEND_WIDTH, _INCHES_A_LETTER, _INCHES_A_HANDLE = 24, 0.07, 0.6
_PLAIN_NUMBERS = FuncFormatter(lambda value, _: f"{value:,.10g}")

Styles = dict[str, dict[str, Any]]


def against_size(rows: pd.DataFrame, column: str, label: str, styles: Styles) -> Figure:
    """A panel for each data and criterion: each method's mean, with its standard error."""
    panels = list(rows.groupby(["data", "criterion"], sort=False))[:MOST_PANELS]
    across = 2 if len(panels) == 4 else min(3, len(panels))
    down = math.ceil(len(panels) / across)
    figure = Figure((PAGE_WIDTH if across > 1 else 0.65 * PAGE_WIDTH, 0.45 + 2.2 * down))
    shown = {name: styles[name] for name in in_method_order(rows["method"])}
    for number, ((data, criterion), panel) in enumerate(panels):
        axes = figure.add_subplot(down, across, number + 1, xlabel="Rows")
        axes.set_title("\n".join(_wrapped(f"{data}, {criterion}", 78 // max(2, across))))
        axes.set_ylabel("" if number % across else label)
        _draw_means(axes, panel, column, shown)
        _scale(axes, column)
    _add_legend(figure, shown, "outside upper center", _legend_columns(figure, shown))
    return figure


def profile(ratios: pd.DataFrame) -> Figure:
    """Dolan and Moré's performance profiles."""
    styles, finite = _solver_styles(list(ratios.columns)), ratios.to_numpy()
    end = 1.5 * finite[np.isfinite(finite)].max(initial=1.5)
    figure = Figure((PAGE_WIDTH, max(3.3, 0.2 * len(styles))))
    axes = figure.add_subplot(xscale="log", xlim=(1, end), ylim=(-0.02, 1.02))
    for name, style in styles.items():
        steps = np.sort(ratios[name][ratios[name] < np.inf])
        shares = np.append(np.arange(len(steps) + 1), len(steps)) / len(ratios)
        axes.step([1, *steps, end], shares, where="post", **style)
    axes.set(xlabel="Time to a proof, as a multiple of the fastest", ylabel="Problems solved")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if end < 2000 else (1,)))
    axes.xaxis.set(major_formatter=_PLAIN_NUMBERS, minor_locator=NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _add_legend(figure, styles, "outside right center", 1)
    return figure


def _draw_means(axes: Axes, panel: pd.DataFrame, column: str, styles: Styles) -> None:
    sizes = panel["rows"].fillna(1).astype(float)  # A file of scores has no rows.
    ticks = np.unique(sizes)
    span = max(ticks[-1] / ticks[0], 2)
    for number, (name, style) in enumerate(styles.items()):
        if not (own := panel["method"] == name).any():
            continue
        values = panel.loc[own, column].astype(float).groupby(sizes[own])
        means = values.mean()
        # Side by side, so that equal means hide nothing.
        aside = span ** ((0.018 if len(ticks) > 1 else 0.1) * (number - (len(styles) - 1) / 2))
        errors = None if column == "reached" else values.sem().fillna(0)
        axes.errorbar(means.index * aside, means, errors, elinewidth=0.7, clip_on=False, **style)
    axes.set_xscale("log")
    if len(ticks) == 1:
        axes.set_xlim(ticks[0] / 2 ** (0.1 * len(styles)), ticks[0] * 2 ** (0.1 * len(styles)))
    axes.xaxis.set_minor_locator(NullLocator())
    labelled = _spaced(ticks, span**0.2) if panel["rows"].notna().all() else []
    axes.set_xticks(labelled, [f"{size:,.0f}" for size in labelled])


def _spaced(sizes: Any, least_ratio: float) -> list[float]:
    """Those that leave room for their labels."""
    kept = [sizes[0]]
    for size in sizes[1:]:
        if size >= kept[-1] * least_ratio:
            kept.append(size)
    return kept


def _scale(axes: Axes, column: str) -> None:
    if column == "reached":
        axes.set_ylim(0, 1)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        return
    top = max(1.0, axes.dataLim.y1)
    if column in ("gap", "gap_low"):
        axes.set_yscale("symlog", linthresh=1, linscale=0.5)
        top = 10 ** math.ceil(math.log10(top))
        axes.yaxis.set_major_formatter(_PLAIN_NUMBERS)
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.set_ylim(0, 1.05 * top)


def accuracy_styles(rows: pd.DataFrame) -> Styles:
    """A method looks the same in every figure, and the exact one is black."""
    others = in_method_order(rows.loc[~rows["exact"], "method"])
    styles = {
        name: {"color": _COLOURS[k % len(_COLOURS)], "marker": _MARKERS[k % len(_MARKERS)]}
        for k, name in enumerate(others)
    }
    exact = {"color": "black", "marker": "x", "linestyle": "--"}
    return styles | dict.fromkeys(rows.loc[rows["exact"], "method"], exact)


def _solver_styles(methods: list[str]) -> Styles:
    """A colour for each formulation or program, and a line for each solver. Ours are black."""
    pairs = {
        name: ("", name) if name in OWN_METHODS else name.partition("/")[::2] for name in methods
    }
    formulations = list(dict.fromkeys(formulation for formulation, _ in pairs.values()))
    colours = dict(zip(filter(None, formulations), cycle(_COLOURS))) | {"": "black"}
    styles = {}
    for name, (formulation, solver) in pairs.items():
        place = [own for kind, own in pairs.values() if kind == formulation].index(solver)
        styles[name] = {"color": colours[formulation], "linestyle": _DASHES[place % len(_DASHES)]}
    return styles


def _legend_columns(figure: Figure, styles: Styles) -> int:
    """One row if it fits the figure's width, and otherwise as many columns as do."""
    widths = [_INCHES_A_HANDLE + _INCHES_A_LETTER * min(_LEGEND_WIDTH, len(n)) for n in styles]
    if sum(widths) <= figure.get_figwidth():
        return len(styles)
    return int(figure.get_figwidth() / max(widths))


def _add_legend(figure: Figure, styles: Styles, place: Any, columns: int) -> None:
    handles = [Line2D([], [], **style) for style in styles.values()]
    labels = ["\n".join(_wrapped(name, _LEGEND_WIDTH)) for name in styles]
    figure.legend(handles, labels, loc=place, ncols=columns, handlelength=2.6, columnspacing=1.4)


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(spelt(text), width, max_lines=3, placeholder="…")
