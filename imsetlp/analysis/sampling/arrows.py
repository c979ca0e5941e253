"""A chain's current DAG, and the moves that change one arrow. They reach every parent set."""

import math
from typing import NamedTuple

import numpy as np

from imsetlp.analysis.sampling.scoring import Scores, score_of
from imsetlp.runtime.arrays import Bytes, Floats, Ints, Words
from imsetlp.runtime.bits import below, uniform
from imsetlp.runtime.jit import kernel, rare_step, step

# What the knowledge says of an arrow. A joined one may be reversed, but not removed.
FREE, JOINED, REQUIRED, FORBIDDEN = range(4)
# Seconds on the fixed scale: to weigh an arrow whose score is remembered, and to follow one.
_SECONDS_A_TRIAL, _SECONDS_A_LINK = 3e-8, 1.5e-9


class Graph(NamedTuple):
    """The DAG in hand, and what it must obey."""

    parents: Ints  # [child, place]
    size: Ints
    key: Words  # of each family: the exclusive or of salt[0, child] and each salt[1, parent]
    salt: Words
    rule: Bytes  # [child, parent]
    max_parents: Ints
    mark: Ints  # by variable: a bit for each of the sources of `mark_descendants` above it
    random: Words


@rare_step
def _place_of(graph: Graph, child: int, parent: int) -> int:
    """Where the parent stands among the child's, or −1."""
    for place in range(graph.size[child]):
        if graph.parents[child, place] == parent:
            return place
    return -1


@rare_step
def toggle(graph: Graph, child: int, parent: int) -> None:
    """Add the arrow, or remove it if it is there."""
    own, place = graph.parents[child], _place_of(graph, child, parent)
    graph.key[child] ^= graph.salt[1, parent]
    if place < 0:
        own[graph.size[child]] = parent
        graph.size[child] += 1
    else:
        graph.size[child] -= 1
        for later in range(place, graph.size[child]):
            own[later] = own[later + 1]


@rare_step
def mark_descendants(graph: Graph, sources: Ints, work: Floats) -> None:
    """Give each variable the bits of the sources above it. Arrows into sources are ignored."""
    mark, changed, links = graph.mark, True, 0
    mark[:] = 0
    for place, source in enumerate(sources):
        mark[source] = -(1 << place)  # A negative mark is final.
    while changed:
        changed = False
        for child in range(len(mark)):
            if mark[child] >= 0:
                above = 0
                for place in range(graph.size[child]):
                    above |= abs(mark[graph.parents[child, place]])
                changed |= above != mark[child]
                mark[child] = above
                links += 2 + graph.size[child]
    for source in sources:
        mark[source] = -mark[source]
    work[0] += _SECONDS_A_LINK * links


@step
def _own_score(graph: Graph, scores: Scores, child: int) -> float:
    return score_of(scores, child, graph.parents[child, : graph.size[child]], graph.key[child])


@rare_step
def _redraw_arrows_into(graph: Graph, scores: Scores, source: Ints) -> None:
    """A Gibbs step for each arrow into the only variable in `source`."""
    child = source[0]
    mark_descendants(graph, source, scores.work)
    score = _own_score(graph, scores, child)
    for parent in range(len(graph.size)):
        if graph.mark[parent] or graph.rule[child, parent] != FREE:
            continue
        toggle(graph, child, parent)
        fits = graph.size[child] <= graph.max_parents[child]
        other = _own_score(graph, scores, child) if fits else -np.inf
        if uniform(graph.random) * (1 + math.exp(score - other)) < 1:
            score = other
        else:
            toggle(graph, child, parent)
        scores.work[0] += _SECONDS_A_TRIAL


@rare_step
def _reverse_an_arrow_into(graph: Graph, scores: Scores, source: Ints) -> None:
    """A Metropolis–Hastings step. It overwrites `source`."""
    head = source[0]
    if not graph.size[head]:
        return
    tail = source[0] = graph.parents[head, below(graph.random, graph.size[head])]
    if graph.rule[tail, head] == FORBIDDEN or graph.rule[head, tail] == REQUIRED:
        return
    if graph.size[tail] >= graph.max_parents[tail]:
        return
    odds = graph.size[head] / (graph.size[tail] + 1)
    before = _own_score(graph, scores, head) + _own_score(graph, scores, tail)
    toggle(graph, head, tail)
    toggle(graph, tail, head)
    gain = _own_score(graph, scores, head) + _own_score(graph, scores, tail) - before
    if uniform(graph.random) < odds * math.exp(gain):
        mark_descendants(graph, source, scores.work)
        if not graph.mark[head]:
            return
    toggle(graph, head, tail)
    toggle(graph, tail, head)


@rare_step
def move_arrows(graph: Graph, scores: Scores, source: Ints) -> None:
    """Both moves, at a random variable. `source` is room for one number."""
    source[0] = below(graph.random, len(graph.size))
    _redraw_arrows_into(graph, scores, source)
    _reverse_an_arrow_into(graph, scores, source)
    scores.work[0] += _SECONDS_A_TRIAL


@kernel
def score_families(scores: Scores, child: int, rows: Ints, keys: Words, found: Floats) -> None:
    """A row holds the number of parents, and then the parents."""
    for family, row in enumerate(rows):
        found[family] = score_of(scores, child, row[1 : 1 + row[0]], keys[family])
