"""Best paths through a diagram, or through some of its arcs."""

import numpy as np

from imsetlp.analysis.listing.diagram import Arcs, Diagram
from imsetlp.runtime.arrays import Floats, Ints, int64
from imsetlp.runtime.jit import kernel


class Paths:
    """A path scores the sum of a weight for each of its families."""

    def __init__(self, diagram: Diagram, n: int) -> None:
        self._reach, self._n = np.empty((2, len(diagram.left))), n

    def above(self, arcs: Arcs, weights: Floats, threshold: float) -> Arcs:
        """The arcs that lie on a path above the threshold."""
        return arcs.take(np.flatnonzero(self._through(arcs, weights)[0] > threshold))

    def best(self, arcs: Arcs, weights: Floats) -> Ints | None:
        """The families of a best path, if there is a path."""
        through, path = self._through(arcs, weights)
        return path if (through > -np.inf).any() else None

    def _through(self, arcs: Arcs, weights: Floats) -> tuple[Floats, Ints]:
        through, path = np.empty(len(arcs.tail)), np.empty(self._n, np.int64)
        _sweep(arcs, weights, self._reach[0], self._reach[1], through, path)
        return through, path


@kernel
def _sweep(
    arcs: Arcs, weights: Floats, before: Floats, after: Floats, through: Floats, path: Ints
) -> None:
    """For each arc, the best path through it; and one best path."""
    for arc in range(len(through)):
        tail, head = arcs.tail[arc], arcs.head[arc]
        before[tail] = before[head] = after[tail] = after[head] = -np.inf
    node, place = len(before) - 1, 0
    before[node] = after[0] = 0.0
    for arc in range(len(through)):
        through[arc] = weights[arcs.family[arc]] + after[arcs.head[arc]]
        after[arcs.tail[arc]] = max(after[arcs.tail[arc]], through[arc])
    for arc in range(len(through) - 1, -1, -1):
        tail, head = arcs.tail[arc], arcs.head[arc]
        if tail == node and through[arc] == after[tail]:
            path[place], node, place = arcs.family[arc], int64(head), place + 1
        before[head] = max(before[head], before[tail] + weights[arcs.family[arc]])
        through[arc] += before[tail]
