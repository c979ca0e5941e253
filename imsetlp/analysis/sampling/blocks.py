"""The move that redraws the parents of several variables at once, from a shortlist of families.

Remove the arrows into a block of variables. A family's *signature* is then the set of members that
its parents are, or descend from, and the graph is acyclic just when the members' signatures form a
DAG on the block. So an order of the block is drawn, by a sum over its subsets, and then each
member's family given the order. That proposes a graph in proportion to its posterior times the
number of orders that it fits, and a Metropolis–Hastings step takes that factor out.

A variable whose family is not on the shortlist stays out of the block. The move can neither enter
nor leave such a family, so the shortlist affects the speed of a chain and not its distribution.
"""

import math
from typing import NamedTuple

import numpy as np

from imsetlp.analysis.sampling.arrows import JOINED, Graph, mark_descendants, toggle
from imsetlp.runtime.arrays import Floats, Ints, Shorts, Words, int64
from imsetlp.runtime.bits import below, uniform
from imsetlp.runtime.jit import rare_step, step

LARGEST_BLOCK = 11
# A term whose logarithm is this far below a sum's adds less than a billionth to it.
_NEGLIGIBLE = 21.0
_PIECES = 32  # of the table for sums of logarithms, for each unit
# Seconds on the fixed scale: for a member, a family on its list, and an entry of its table.
_SECONDS_A_MEMBER, _SECONDS_A_FAMILY, _SECONDS_AN_ENTRY = 3e-7, 8e-9, 1.2e-9


class Shortlist(NamedTuple):
    """Families by child, the best first, and how blocks are chosen. All chains share it."""

    start: Ints  # of each child's families
    first: Ints  # of each family's parents
    parents: Shorts
    score: Floats
    keys: Words  # of all the families, rising
    affinity: Floats  # [member, next member], cumulative. The last row draws the first member.
    sizes: Ints  # of blocks, each as likely as the others


class Block(NamedTuple):
    """One chain's work space. A subset of the block is a number with a bit for each member."""

    members: Ints
    signature: Ints  # by family
    within: Floats  # [member, subset]: ln of the weight of the families with signatures inside it
    total: Floats  # by subset
    above: Ints  # by member: the signature of its family
    weighed: Ints  # by member: how many of its families have been weighed
    chosen: Ints  # by member: the family that is proposed


def new_block(shortlist: Shortlist) -> Block:
    members, *by_member = np.zeros((4, LARGEST_BLOCK), np.int64)
    within, total = np.empty((LARGEST_BLOCK, 2**LARGEST_BLOCK)), np.empty(2**LARGEST_BLOCK)
    return Block(members, np.empty(len(shortlist.score), np.int64), within, total, *by_member)


@rare_step
def move_block(
    graph: Graph, shortlist: Shortlist, block: Block, power: float, work: Floats
) -> None:
    """Redraw a random block, under the posterior raised to a `power`."""
    size = _choose_members(graph, shortlist, block.members)
    members = block.members[:size]
    mark_descendants(graph, members, work)
    for place, child in enumerate(members):
        block.above[place] = 0
        for parent in graph.parents[child, : graph.size[child]]:
            block.above[place] |= graph.mark[parent]
        families = block.weighed[place] = _weigh_families(
            graph.mark, shortlist, block, place, size, power
        )
        work[0] += _SECONDS_A_MEMBER + _SECONDS_A_FAMILY * families
        work[0] += _SECONDS_AN_ENTRY * ((size + 6) << size)
    orders = _count_orders(block, size)
    _draw_families(graph.random, shortlist, block, size, power)
    accepted = uniform(graph.random) * _count_orders(block, size) < orders
    if accepted and _keeps_joined(graph, shortlist, block, size):
        for place, child in enumerate(members):
            graph.size[child], graph.key[child] = 0, graph.salt[0, child]
            ends = shortlist.first[block.chosen[place] :]
            for parent in shortlist.parents[ends[0] : ends[1]]:
                toggle(graph, child, int64(parent))


@rare_step
def _choose_members(graph: Graph, shortlist: Shortlist, members: Ints) -> int:
    """Grow a block by affinity, blind to the graph. Then drop those with unlisted families."""
    wanted, size = shortlist.sizes[below(graph.random, len(shortlist.sizes))], int64(0)
    for _ in range(6 * wanted):
        row = shortlist.affinity[members[below(graph.random, size)] if size else -1]
        members[size] = np.searchsorted(row, uniform(graph.random) * row[-1])
        is_new = True
        for earlier in members[:size]:
            is_new &= earlier != members[size]
        size += is_new
        if size == wanted:
            break
    kept = int64(0)
    for child in members[:size]:
        place = min(np.searchsorted(shortlist.keys, graph.key[child]), len(shortlist.keys) - 1)
        members[kept] = child
        kept += shortlist.keys[place] == graph.key[child]
    return kept


def _taylor_table() -> Floats:
    """The cubic of ln(1 + exp(−d)) around the middle of each piece, and then zeros."""
    share = 1 / (1 + np.exp((np.arange(_NEGLIGIBLE * _PIECES) + 0.5) / _PIECES))
    curve = share * (1 - share)
    terms = -np.log1p(-share), -share, curve / 2, -curve * (1 - 2 * share) / 6
    return np.vstack([np.column_stack(terms), np.zeros(4)])


_TAYLOR = _taylor_table()


@step
def _log_sum(one: float, other: float) -> float:
    """To within a billionth, with no logarithm to compute and no branch to mispredict."""
    distance = abs(one - other)
    distance = distance if distance < _NEGLIGIBLE else _NEGLIGIBLE  # It may be NaN.
    piece = np.uint32(distance * _PIECES)
    x, terms = distance - (piece + 0.5) / _PIECES, _TAYLOR[piece]
    return float(max(one, other) + terms[0] + x * (terms[1] + x * (terms[2] + x * terms[3])))


@rare_step
def _weigh_families(
    mark: Ints, shortlist: Shortlist, block: Block, place: int, size: int, power: float
) -> int:
    """Fill one member's row of `within`, for the subsets that lack it. Count the families read."""
    child, within, total, own = block.members[place], block.within[place], block.total, 1 << place
    within[: 1 << size], count = -np.inf, int64(0)
    for family in range(shortlist.start[child], shortlist.start[child + 1]):
        signature, score = int64(0), power * shortlist.score[family]
        if score < within[0] - _NEGLIGIBLE:  # The empty signature fits every order.
            break
        count += 1
        for link in range(shortlist.first[family], shortlist.first[family + 1]):
            signature |= mark[shortlist.parents[np.uint64(link)]]
        block.signature[family] = signature
        if signature & own:
            continue
        if within[signature] == -np.inf:  # The first is the best, and sets the scale.
            within[signature], total[signature] = score, 1.0
        elif score > within[signature] - _NEGLIGIBLE:
            total[signature] += math.exp(score - within[signature])
    for subset in range(1 << size):
        if within[subset] > -np.inf:
            within[subset] += math.log(total[subset])
    for other in range(size):
        if other != place:
            bit = 1 << other
            subset = free = ((1 << size) - 1) ^ own ^ bit
            for _ in range(1 << (size - 2)):
                within[subset | bit] = _log_sum(within[subset | bit], within[subset])
                subset = (subset - 1) & free
    return count


@rare_step
def _count_orders(block: Block, size: int) -> float:
    """How many orders of the members put each after all of its `above`."""
    orders = block.total
    orders[: 1 << size] = 0.0
    orders[0] = 1.0
    for subset in range(1 << size):
        if orders[subset]:
            for place in range(size):
                if not (subset >> place & 1 or block.above[place] & ~subset):
                    orders[subset | 1 << place] += orders[subset]
    return float(orders[(1 << size) - 1])


@rare_step
def _draw_families(
    random: Words, shortlist: Shortlist, block: Block, size: int, power: float
) -> None:
    """Sum over the orders of each subset. Then draw the members from the last to the first."""
    total, within = block.total, block.within
    total[0] = 0.0
    for subset in range(1, 1 << size):
        total[subset] = -np.inf
        for place in range(size):
            if subset >> place & 1:
                rest = subset ^ 1 << place
                total[subset] = _log_sum(total[subset], total[rest] + within[place, rest])
    subset = (1 << size) - 1
    while subset:
        left, last = uniform(random), int64(0)
        for place in range(size):
            if subset >> place & 1 and left >= 0:
                rest = subset ^ 1 << place
                share = math.exp(total[rest] + within[place, rest] - total[subset])
                left, last = left - share, place if share else last
        subset ^= 1 << last
        left, start = uniform(random), shortlist.start[block.members[last]]
        for family in range(start, start + block.weighed[last]):
            if not block.signature[family] & ~subset:
                block.chosen[last], block.above[last] = family, block.signature[family]
                left -= math.exp(power * shortlist.score[family] - within[last, subset])
                if left < 0:
                    break


@rare_step
def _keeps_joined(graph: Graph, shortlist: Shortlist, block: Block, size: int) -> bool:
    """Whether each joined arrow into the block is proposed again, either way round."""
    for place, child in enumerate(block.members[:size]):
        for parent in graph.parents[child, : graph.size[child]]:
            if graph.rule[child, parent] == JOINED:
                kept = False
                for other in range(size):
                    ends = shortlist.first[block.chosen[other] :]
                    for new in shortlist.parents[ends[0] : ends[1]]:
                        kept |= other == place and new == parent
                        kept |= block.members[other] == parent and new == child
                if not kept:
                    return False
    return True
