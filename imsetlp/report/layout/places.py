"""Where each point lies along its layer: edges as straight as the order allows."""

from itertools import pairwise
from statistics import median

import numpy as np

from imsetlp.report.layout.crossings import Rows
from imsetlp.report.layout.layers import Layered, least_cost
from imsetlp.runtime.arrays import Floats

# By the number of bends among two points: the pixels between them in a layer, and the cost of each
# pixel by which an edge between them slants. Long edges are stiffest, so that they run straight.
_CLEARANCE = (14.0, 11.0, 9.0)
_STIFFNESS = (1.0, 2.0, 8.0)


def places(graph: Layered, rows: Rows, breadths: list[float]) -> Floats:
    """The centre of each point, where a variable's box has the given breadth."""
    count = len(graph.layer)

    def bends(a: int, b: int) -> int:
        return (a >= graph.boxes) + (b >= graph.boxes)

    breadth = breadths + [0.0] * (count - graph.boxes)
    apart = {
        (a, b): (breadth[a] + breadth[b]) / 2 + _CLEARANCE[bends(a, b)]
        for row in rows
        for a, b in pairwise(row)
    }
    gaps = [(a, b, distance) for (a, b), distance in apart.items()]
    # With a further unknown m ≤ x[a], x[b] for each step, |x[a] − x[b]| is x[a] + x[b] − 2m.
    cost = np.zeros(count + len(graph.steps))
    for m, (a, b) in enumerate(graph.steps, count):
        cost[[a, b, m]] += _STIFFNESS[bends(a, b)] * np.array([1, 1, -2])
        gaps += [(m, a, 0), (m, b, 0)]
    centres = least_cost(cost, gaps)[:count]
    for row in (*rows, *rows[::-1]) * 3:
        _balance(row, graph, apart, centres)
    return centres


def _balance(
    row: list[int], graph: Layered, apart: dict[tuple[int, int], float], centres: Floats
) -> None:
    """Of places that are equally good the programme gives an extreme one; take the middle."""
    for k, point in enumerate(row):
        if point >= graph.boxes:
            continue
        centre = median(centres[graph.above[point] + graph.below[point]])
        for left in row[max(k - 1, 0) : k]:
            centre = max(centre, centres[left] + apart[left, point])
        for right in row[k + 1 : k + 2]:
            centre = min(centre, centres[right] - apart[point, right])
        centres[point] = centre
