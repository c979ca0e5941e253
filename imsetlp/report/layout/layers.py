"""Each variable in a layer, with a bend wherever an edge passes through one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from imsetlp.errors import InputError
from imsetlp.names import places
from imsetlp.report.sketch import Sketch
from imsetlp.runtime.arrays import Floats

# Beyond these, a picture is too slow to lay out and too fine to read.
_MOST_VARIABLES, _MOST_STEPS = 2_000, 12_000

# (a, b, d) asks that x[b] − x[a] be at least d.
Gap = tuple[int, int, float]


@dataclass(frozen=True)
class Layered:
    """The points below `boxes` are the variables, and the others are bends.

    `chains` holds the points of each edge, from its earlier layer to its later one.
    """

    boxes: int
    layer: list[int]
    chains: list[list[int]]

    @cached_property
    def steps(self) -> list[tuple[int, int]]:
        return [step for chain in self.chains for step in pairwise(chain)]

    @cached_property
    def above(self) -> list[list[int]]:
        return self._neighbours([(lower, upper) for upper, lower in self.steps])

    @cached_property
    def below(self) -> list[list[int]]:
        return self._neighbours(self.steps)

    def _neighbours(self, steps: list[tuple[int, int]]) -> list[list[int]]:
        neighbours: list[list[int]] = [[] for _ in self.layer]
        for point, other in steps:
            neighbours[point].append(other)
        return neighbours


def layered(sketch: Sketch) -> Layered:
    """The layers that make the edges of a connected sketch shortest in total."""
    _check_size(n := len(sketch.names), _MOST_VARIABLES, "connected variables")
    _check_size(len(sketch.edges), _MOST_STEPS, "edges")
    links = _acyclic_links(sketch)
    cost = np.zeros(n)
    for upper, lower in links:
        cost[[upper, lower]] += -1, 1
    levels = least_cost(cost, [(upper, lower, 1) for upper, lower in links])
    layer = [round(level) for level in levels - levels.min()]
    _check_size(round(float(cost @ levels)), _MOST_STEPS, "steps of edges from layer to layer")
    chains = []
    for upper, lower in links:
        passed = range(layer[upper] + 1, layer[lower])
        chains.append([upper, *range(len(layer), len(layer) + len(passed)), lower])
        layer += passed
    return Layered(n, layer, chains)


def least_cost(cost: Floats, gaps: Sequence[Gap]) -> Floats:
    """The x ≥ 0 that keeps the gaps and minimises cost·x. Whole gaps give a whole x."""
    first, second, distance = map(np.array, zip(*gaps, strict=True))
    rows = np.arange(len(gaps))
    shape = len(gaps), len(cost)
    ones = np.ones(len(gaps))
    matrix = csr_array((ones, (rows, first)), shape) - csr_array((ones, (rows, second)), shape)
    return np.asarray(linprog(cost, matrix, -distance, method="highs-ds").x)


def _check_size(count: int, most: int, what: str) -> None:
    if count > most:
        raise InputError(
            f"a picture takes at most {most:,} {what}, not {count:,}; show a part with "
            "--around (around=), or save as .graphml or .dot"
        )


def _acyclic_links(sketch: Sketch) -> list[tuple[int, int]]:
    """The ends of each edge, earlier first. An arrow is turned round only if there is a cycle."""
    index = places(sketch.names)
    ends = [(index[edge.tail], index[edge.head]) for edge in sketch.edges]
    arrows, open_edges = np.zeros((2, len(index), len(index)))
    for edge, pair in zip(sketch.edges, ends, strict=True):
        (arrows if edge.directed else open_edges)[pair] = 1
    # Open edges lead away from the middle of their component, which keeps the picture low.
    distances = np.nan_to_num(shortest_path(open_edges, directed=False), posinf=0)
    remoteness = distances.sum(axis=1)
    waiting, turn = arrows.sum(axis=0), {}
    for step in range(len(index)):
        first = int(np.lexsort((remoteness, waiting))[0])
        turn[first] = step
        waiting -= arrows[first]
        waiting[first] = np.inf
    return [(a, b) if turn[a] < turn[b] else (b, a) for a, b in ends]
