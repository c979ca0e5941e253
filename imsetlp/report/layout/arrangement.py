"""A whole sketch on a page: its connected parts side by side, flowing down or to the right."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.cluster.hierarchy import DisjointSet

from imsetlp.report.layout.crossings import ordered
from imsetlp.report.layout.layers import layered
from imsetlp.report.layout.routes import Routed, routed
from imsetlp.report.sketch import Edge, Sketch
from imsetlp.runtime.arrays import Floats

# The proportions of the page, unless the sketch names one.
_PAGE = np.array([1.0, 0.9])
# A graph flows downwards, unless that takes a page this wide and the other way is clearly smaller.
_WIDE, _CLEARLY = 700.0, 0.85
# To fit a named page, the layers may move this much closer before the lettering has to shrink.
_SPREADS = (1.0, 0.6, 0.3)
# In pixels: the room between connected parts, the grid on which they are packed, the least strip.
_BETWEEN_PARTS, _GRID, _NARROWEST = 20.0, 4.0, 360.0


@dataclass(frozen=True)
class Arrangement:
    """The centre and the size of each variable's box, and each edge's curve from tail to head."""

    boxes: dict[str, tuple[Floats, Floats]]
    curves: dict[Edge, Floats]
    extent: Floats


def arranged(sketch: Sketch, sizes: Mapping[str, tuple[float, float]]) -> Arrangement:
    """Lay out boxes of at least the given widths and heights."""
    parts = _parts(sketch)
    spreads = _SPREADS if sketch.page else _SPREADS[:1]
    drawings = zip(*(_drawings(part, sizes, spreads) for part in parts), strict=True)
    choices = [_packed(parts, drawn) for drawn in drawings]
    if page := sketch.page:
        return min(choices, key=lambda choice: max(1, *(choice.extent / page)))
    downwards, sideways = choices
    limit = _CLEARLY * _page_width(downwards.extent)
    too_wide = _page_width(downwards.extent) > _WIDE and _page_width(sideways.extent) < limit
    return sideways if too_wide else downwards


def _page_width(extent: Floats) -> float:
    return float((extent / _PAGE).max())


def _parts(sketch: Sketch) -> list[Sketch]:
    """The connected parts, largest first."""
    linked = DisjointSet(sketch.names)
    for edge in sketch.edges:
        linked.merge(edge.tail, edge.head)
    return [
        Sketch(
            tuple(name for name in sketch.names if name in members),
            tuple(edge for edge in sketch.edges if edge.tail in members),
        )
        for members in sorted(linked.subsets(), key=len, reverse=True)
    ]


def _drawings(
    part: Sketch, sizes: Mapping[str, tuple[float, float]], spreads: tuple[float, ...]
) -> list[Routed]:
    """For each spread, the part flowing downwards and then flowing to the right."""
    least = np.array([sizes[name] for name in part.names])
    if not part.edges:
        return [Routed(least / 2, least, [])] * (2 * len(spreads))
    graph = layered(part)
    rows = ordered(graph)
    turned = [
        part.names[chain[0]] != edge.tail
        for chain, edge in zip(graph.chains, part.edges, strict=True)
    ]
    ways = []
    for spread in spreads:
        ways.append(routed(graph, rows, least, spread))
        ways.append(routed(graph, rows, least[:, ::-1], spread).transposed())
    for way in ways:
        way.curves[:] = [c[::-1] if turn else c for c, turn in zip(way.curves, turned, strict=True)]
    return ways


def _packed(parts: list[Sketch], drawn: tuple[Routed, ...]) -> Arrangement:
    extents = np.array([each.extent for each in drawn]) + _BETWEEN_PARTS
    boxes, curves = {}, {}
    corners = _corners(extents)
    for part, each, corner in zip(parts, drawn, corners, strict=True):
        for name, centre, size in zip(part.names, each.centres, each.sizes, strict=True):
            boxes[name] = corner + centre, size
        for edge, curve in zip(part.edges, each.curves, strict=True):
            curves[edge] = corner + curve
    return Arrangement(boxes, curves, (corners + extents).max(axis=0) - _BETWEEN_PARTS)


def _corners(extents: Floats) -> Floats:
    """Each rectangle as high as it can lie, and then as far left, in a strip of a fair width."""
    widths = np.ceil(extents[:, 0] / _GRID).astype(int)
    fair = max(np.sqrt(extents.prod(axis=1).sum()), _NARROWEST) / _GRID
    skyline, corners = np.zeros(max(widths.max(), int(fair))), []
    for width, height in zip(widths, extents[:, 1], strict=True):
        tops = sliding_window_view(skyline, width).max(axis=1)
        left = tops.argmin()
        corners.append((left * _GRID, tops[left]))
        skyline[left : left + width] = tops[left] + height
    return np.array(corners)
