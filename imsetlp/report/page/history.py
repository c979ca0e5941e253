"""The bound and the score closing in on each other, as a chart."""

import math

import numpy as np

from imsetlp.report.style import BLUE, INK, ORANGE
from imsetlp.report.svg import Markup, points, tag
from imsetlp.report.words import minus_signs
from imsetlp.result_parts import Snapshot
from imsetlp.runtime.arrays import Floats

_WIDTH, _HEIGHT = 760, 280
_LEFT, _RIGHT, _TOP, _BOTTOM = 96, 690, 14, 234
_COLOURS = {"bound": ORANGE, "score": BLUE}


def history_chart(history: list[Snapshot]) -> Markup | None:
    """None if the search never had a score or a bound."""
    series = {
        key: np.array(known, float)
        for key in _COLOURS
        if (known := [(at.seconds, at[key]) for at in history if at[key] is not None])
    }
    if not series:
        return None
    times, values = np.vstack([*series.values()]).T
    across, up = _ticks(0, max(times.max(), 1e-3)), _ticks(values.min(), values.max())

    def x(seconds: Floats) -> Floats:
        return np.interp(seconds, across[[0, -1]], (_LEFT, _RIGHT))

    def y(score: Floats) -> Floats:
        return np.interp(score, up[[0, -1]], (_BOTTOM, _TOP))

    lines = (
        _line(key, x(rows[:, 0]), y(rows[:, 1]), x(times).max()) for key, rows in series.items()
    )
    return tag(
        "svg",
        _axes(dict(zip(across, x(across), strict=True)), dict(zip(up, y(up), strict=True))),
        lines,
        width=_WIDTH,
        height=_HEIGHT,
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        font_size=12,
        fill=INK,
        role="img",
        aria_label="The bound and the score over time",
    )


def _ticks(low: float, high: float) -> Floats:
    """About five round numbers that span the range."""
    if high - low < 1e-4 * max(1, 1e-6 * abs(high)):
        low, high = low - 1, high + 1
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(k * power for k in (1, 2, 5, 10) if k * power >= (high - low) / 6)
    return step * np.arange(math.floor(low / step), math.ceil(high / step) + 1.0)


def _axes(across: dict[float, float], up: dict[float, float]) -> list[Markup]:
    def label(text: str, x: float, y: float, anchor: str = "middle") -> Markup:
        return tag("text", text, x=x, y=y, text_anchor=anchor)

    return [
        *(tag("line", x1=_LEFT, x2=_RIGHT, y1=y, y2=y, stroke="#e1e6ec") for y in up.values()),
        *(
            label(minus_signs(f"{score:,.12g}"), _LEFT - 10, y + 4, "end")
            for score, y in up.items()
        ),
        *(label(f"{seconds:g}", x, _BOTTOM + 18) for seconds, x in across.items()),
        label("seconds", (_LEFT + _RIGHT) / 2, _BOTTOM + 38),
    ]


def _line(key: str, x: Floats, y: Floats, end: float) -> Markup:
    """Each value holds until the next."""
    steps = np.column_stack([np.repeat([*x, end], 2)[1:-1], np.repeat(y, 2)])
    colour, is_bound = _COLOURS[key], key == "bound"
    return tag(
        "g",
        tag("polyline", points=points(steps), fill="none", stroke=colour, stroke_width=2),
        tag("circle", cx=end, cy=y[-1], r=5 if is_bound else 3),
        tag("text", key, x=end + 10, y=y[-1] + (-3 if is_bound else 11)),
        fill=colour,
        class_=key,
    )
