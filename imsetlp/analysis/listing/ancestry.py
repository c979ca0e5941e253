"""Keeping the paths whose networks obey what is known about ancestors."""

from collections import defaultdict

import numpy as np

from imsetlp.analysis.listing.diagram import Arcs, Diagram
from imsetlp.knowledge.constraints import Constraints
from imsetlp.runtime.arrays import Flags
from imsetlp.runtime.wide import as_integers, sets_of
from imsetlp.scores.families import Families

# For each pair of the knowledge, the unplaced ancestors of its second variable that are known so
# far, as bits; none once the pair is settled.
_Ancestors = tuple[int, ...]


def obeying(diagram: Diagram, families: Families, constraints: Constraints, stop: Flags) -> Diagram:
    """Going back from the end, a node is copied for each state of what is known there."""
    pairs = [(*pair, True) for pair in constraints.ancestors]
    pairs += [(*pair, False) for pair in constraints.non_ancestors]
    parents, child = as_integers(sets_of(families.parents, families.n)), families.child.tolist()
    copies: dict[int, dict[_Ancestors, int]] = defaultdict(dict)
    copies[0][tuple(1 << last for _, last, _ in pairs)] = 0
    originals, arcs = [0], []
    for tail, head, family in zip(*(column.tolist() for column in diagram.arcs), strict=True):
        for known, copy in () if stop[0] else copies[head].items():
            if (more := _with_family(known, pairs, child[family], parents[family])) is not None:
                if more not in copies[tail]:
                    copies[tail][more] = len(originals)
                    originals.append(tail)
                arcs.append((copies[tail][more], copy, family))
    found = arcs if originals[-1] == len(diagram.left) - 1 else []
    return Diagram(
        diagram.left[originals], Arcs(*np.array(found, np.uint32).reshape(-1, 3).T.copy())
    )


def _with_family(
    known: _Ancestors, pairs: list[tuple[int, int, bool]], child: int, parents: int
) -> _Ancestors | None:
    """None if the family goes against the knowledge."""
    more = []
    for members, (first, _, wanted) in zip(known, pairs, strict=True):
        unsettled = members != 0
        if members >> child & 1:
            members = (members | parents) ^ 1 << child
        there = bool(members >> first & 1)
        if unsettled and (there or child == first or not members):
            if there != wanted:
                return None
            members = 0
        more.append(members)
    return tuple(more)
