"""The boxes and curves of one connected graph, flowing downwards.

Every box fills the depth of its layer. An edge runs straight through a layer, in a lane of its
own, and curves only between layers, so it cannot touch a box.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.optimize import isotonic_regression

from imsetlp.report.layout.crossings import Rows
from imsetlp.report.layout.layers import Layered
from imsetlp.report.layout.places import places
from imsetlp.runtime.arrays import Floats

# The room between layers, in pixels, and how it grows with the sideways run of the edges.
_LEAST_GAP, _MOST_GAP = 36.0, 320.0
_GAP_BY_RUN, _GAP_BY_ALL_RUNS = 3.6, 0.014
# The pixels between two edges where they meet a box, and between an edge and its corner.
_PORT, _CORNER = 11.0, 5.0


@dataclass(frozen=True)
class Routed:
    """`centres` and `sizes` have a row (x, y) for each box.

    A curve has a row for its start, and three for each cubic Bézier piece.
    """

    centres: Floats
    sizes: Floats
    curves: list[Floats]

    @property
    def extent(self) -> Floats:
        return np.asarray(np.vstack([self.centres + self.sizes / 2, *self.curves]).max(axis=0))

    def transposed(self) -> "Routed":
        return Routed(self.centres[:, ::-1], self.sizes[:, ::-1], [c[:, ::-1] for c in self.curves])


def routed(graph: Layered, rows: Rows, least_sizes: Floats, spread: float) -> Routed:
    """A `spread` below 1 draws the layers closer together."""
    n = graph.boxes
    # Arrowheads need room side by side; tails may lie closer.
    ports = [max(len(graph.above[v]), min(len(graph.below[v]) / 3, 5)) for v in range(n)]
    breadths = np.maximum(least_sizes[:, 0], _PORT * np.array(ports))
    x = places(graph, rows, breadths.tolist())
    x -= min(x.min(), (x[:n] - breadths / 2).min())

    depths = np.array([least_sizes[[v for v in row if v < n], 1].max() for row in rows])
    gaps = [max(spread * _gap(row, graph, x), _LEAST_GAP) for row in rows]
    tops = np.cumsum([0, *(depths + gaps)])[:-1]
    top, depth = tops[graph.layer], depths[graph.layer]

    exits = _ports(graph.below, x, breadths)
    entries = _ports(graph.above, x, breadths)

    def curve(chain: list[int]) -> Floats:
        points: list[tuple[float, float]] = []
        for a, b in pairwise(chain):
            start = exits.get((a, b), x[a]), top[a] + depth[a]
            end = entries.get((b, a), x[b]), top[b]
            points += [points[-1], start] if points else []
            points += [start, *_handles(start, end, a < n, b < n), end]
        return np.array(points)

    centres = np.column_stack([x, top + depth / 2])[:n]
    return Routed(centres, np.column_stack([breadths, depth[:n]]), list(map(curve, graph.chains)))


def _gap(row: list[int], graph: Layered, x: Floats) -> float:
    """The room after a layer. Edges that run far sideways need more, to be told apart."""
    runs = [abs(x[a] - x[b]) for a in row for b in graph.below[a]]
    wished = _GAP_BY_RUN * math.sqrt(max(runs, default=0)) + _GAP_BY_ALL_RUNS * sum(runs)
    return min(wished, _MOST_GAP)


def _ports(neighbours: Rows, x: Floats, breadths: Floats) -> dict[tuple[int, int], float]:
    """[box, neighbour]: where their edge meets the box, leaning towards the neighbour."""
    ports: dict[tuple[int, int], float] = {}
    for box, breadth in enumerate(breadths):
        if not (others := sorted(neighbours[box], key=x.__getitem__)):
            continue
        reach = breadth / 2 - _CORNER
        step = min(_PORT, 2 * reach / max(len(others) - 1, 1))
        lanes = step * np.arange(len(others))
        wished = 0.8 * reach * np.tanh((x[others] - x[box]) / (3 * breadth)) - lanes
        offsets = np.clip(isotonic_regression(wished).x, -reach, reach - lanes[-1]) + lanes
        ports |= {(box, other): x[box] + dx for other, dx in zip(others, offsets, strict=True)}
    return ports


def _handles(
    start: tuple[float, float], end: tuple[float, float], from_box: bool, to_box: bool
) -> list[tuple[float, float]]:
    """A curve joins a lane smoothly, and leans towards its other end at a box."""
    dx, dy = end[0] - start[0], 0.38 * (end[1] - start[1])
    lean = math.copysign(min(abs(dx) / 3, dy), dx)
    return [(start[0] + lean * from_box, start[1] + dy), (end[0] - lean * to_box, end[1] - dy)]
