"""The networks above a threshold, as the paths through a diagram.

A node is the set of variables that an order has yet to place, and an arc places one with a family.
Every such network is at least one path. The search over prefixes finds the best score up to each
node; going back from the end, only the arcs that lie on a good path are then made.
"""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Indices, Ints, int64
from imsetlp.runtime.jit import kernel
from imsetlp.runtime.wide import Sets, get, least, only, slot_of
from imsetlp.solvers.branch_and_cut.moves import Options
from imsetlp.solvers.branch_and_cut.prefixes import Prefixes


class Arcs(NamedTuple):
    """Those nearest the end come first. Node 0 is the end, and the last arc leaves the start."""

    tail: Indices
    head: Indices
    family: Indices

    def take(self, which: Ints | Flags | slice) -> "Arcs":
        return Arcs(self.tail[which], self.head[which], self.family[which])


class Diagram(NamedTuple):
    left: Sets  # by node; the start is the last
    arcs: Arcs


class _Layer(NamedTuple):
    """The nodes that have placed the same number of variables."""

    left: Sets
    score: Floats  # the best on the placed variables
    moves: Sets  # the variables that may be placed next


def diagram_of(prefixes: Prefixes, n: int, threshold: float, stop: Flags) -> Diagram:
    """It has no arcs if no network is above the threshold. It is of no use after a stop."""
    layer, trail = prefixes.first(), []
    for unplaced in range(n, 0, -1):
        following = prefixes.after(layer, unplaced)
        trail.append(_Layer(layer.left, layer.score, layer.moves))
        layer = following
    lefts, rest, parts, first = [layer.left], np.zeros(len(layer.left)), [], 0
    while trail:
        starts = trail.pop()
        arcs = _arcs_into(prefixes.options, starts, lefts[-1], rest, threshold, stop)
        used, tail = np.unique(arcs.tail, return_inverse=True)
        through = prefixes.options.score[arcs.family] + rest[arcs.head]
        np.maximum.at(rest := np.full(len(used), -np.inf), tail, through)
        heads, first = arcs.head + first, first + len(lefts[-1])
        parts.append(Arcs(tail.astype(np.uint32) + first, heads, arcs.family))
        lefts.append(starts.left[used])
    whole = Arcs(*map(np.concatenate, zip(*parts, strict=True)))
    return Diagram(np.concatenate(lefts), whole.take(slice(None if len(lefts[-1]) else 0)))


def _arcs_into(
    options: Options, starts: _Layer, left: Sets, rest: Floats, threshold: float, stop: Flags
) -> Arcs:
    """The arcs into some nodes, from which the best way to the end scores `rest`."""
    slots, room = np.zeros(2 << len(left).bit_length(), np.uint32), 8 * len(left)
    while True:
        arcs = Arcs(*np.empty((3, room), np.uint32))
        count = _write_arcs(options, starts, left, rest, slots, threshold, arcs, stop)
        if count <= room:
            return arcs.take(slice(count))
        room = count


@kernel
def _write_arcs(
    options: Options,
    starts: _Layer,
    left: Sets,
    rest: Floats,
    slots: Indices,
    threshold: float,
    arcs: Arcs,
    stop: Flags,
) -> int:
    """Count the arcs from one layer into the next, and write as many as there is room for.

    `slots` becomes a hash table from the unplaced variables to their node in the next layer. Each
    start tries to place each variable that may move. Its families come best first, so the scan
    ends at the first that cannot lift a whole path above the threshold. A family gives an arc if
    all its parents are placed.
    """
    for node in range(len(left)):
        slots[slot_of(slots, left, get(left, node))] = node + 1
    count = int64(0)
    for tail in range(len(starts.left)):
        waiting, moves = get(starts.left, tail), get(starts.moves, tail)
        while moves and not stop[0]:
            child = least(moves)
            moves ^= only(moves, child)
            head = int64(slots[slot_of(slots, left, waiting ^ only(moves, child))]) - 1
            if head < 0:
                continue
            for family in range(options.start[child], options.start[int64(child) + 1]):
                if starts.score[tail] + options.score[family] + rest[head] <= threshold:
                    break
                if get(options.parents, family) & waiting:
                    continue
                if count < len(arcs.tail):
                    arcs.tail[count], arcs.head[count], arcs.family[count] = tail, head, family
                count += 1
    return count
