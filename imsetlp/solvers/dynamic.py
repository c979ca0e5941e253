"""Dynamic programming over subsets (Silander and Myllymäki, 2006).

The best network on a set is its best sink, with the best parents in the rest, on top of the best
network on the rest. Sets are taken in blocks that share their high bits, so that best parents are
tabled for one block at a time, in cache, and only one number a set is kept.
"""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints, aligned
from imsetlp.runtime.bits import lowest_bit, popcount
from imsetlp.runtime.jit import kernel, step
from imsetlp.scores.families import Families

_BLOCK_BITS, _GROUP_BITS = 9, 4
_GROUP = 1 << _GROUP_BITS


class _Listed(NamedTuple):
    """The families by their lowest parent among the high bits, then by child, then best first."""

    start: Ints
    parents: Ints
    score: Floats


class _Tables(NamedTuple):
    """A block's tables are those of the block without its lowest high bit, with a few changes."""

    score: Floats  # [table, low bits]: the best with parents in the set
    number: Ints  # [depth, sink]: which table; depth 0 has the blank one


def memory_needed(n: int) -> float:
    return 8.0 * 2.0 ** min(n, 200)


def predicted_seconds(n: int) -> float:
    """On a fixed scale, so that choices made by it are the same on every machine."""
    return 3.5e-10 * n * 2.0 ** min(n, 200)


def best_choice(families: Families, stop: Flags) -> Ints | None:
    """An optimal network, or None if stopped."""
    n, masks = families.n, families.parent_masks().view(np.int64)
    bits = min(n, _BLOCK_BITS)
    best = aligned(1 << n)
    number = np.zeros((n - bits + 2, n), np.int64)
    tables = _Tables(aligned(number.size << bits).reshape(-1, 1 << bits), number)
    tables.score[0] = -np.inf
    _fill(_by_high_bit(families, masks, bits), tables, best, stop)
    return None if stop[0] else _trace_back(families, masks, best)


def _by_high_bit(families: Families, masks: Ints, bits: int) -> _Listed:
    high, n = masks >> bits | 1 << (families.n - bits), families.n
    key = np.bitwise_count((high & -high) - 1).astype(np.int64) * n + families.child
    order = np.argsort(key.astype(np.uint16), kind="stable")
    start = np.searchsorted(key[order], np.arange(n * (n - bits + 1) + 1))
    return _Listed(start, masks[order], families.score[order])


def _trace_back(families: Families, masks: Ints, best: Floats) -> Ints:
    choice, members = np.empty(families.n, np.int64), (1 << families.n) - 1
    sink = 1 << families.child.astype(np.int64)
    while members:
        fitting = np.flatnonzero((masks | sink) & ~members == 0)
        family = fitting[np.argmax(best[members ^ sink[fitting]] + families.score[fitting])]
        choice[families.child[family]] = family
        members ^= sink[family]
    return choice


@kernel
def _fill(listed: _Listed, tables: _Tables, best: Floats, stop: Flags) -> None:
    """Set best[S] to the highest score of a network on S, by trying each member as its sink.

    Sets with the same high bits form a block. Each sink has a table of its best family within each
    set of the block, so a sink among the high bits serves the whole block in one pass.
    """
    n, width = tables.number.shape[1], tables.score.shape[1]
    bits = lowest_bit(np.uint64(width))
    for high in range(0, len(best), width):
        if stop[0]:
            return
        block, depth = best[high : high + width], 1 + popcount(np.uint64(high))
        newest = lowest_bit(np.uint64(high + len(best)))
        for low in range(width):
            block[low] = -np.inf if high + low else 0.0
        for sink in range(n):
            if sink < newest or high >> sink & 1:
                _update_table(listed, (newest - bits) * n + sink, high, tables, depth, sink)
            if high >> sink & 1:
                table = tables.score[tables.number[depth, sink]]
                _add_sink(block, best[high ^ (1 << sink) :], table, width)
        _add_low_sinks(block, tables.score, tables.number[depth])


@step
def _update_table(
    listed: _Listed, key: int, high: int, tables: _Tables, depth: int, sink: int
) -> None:
    """Add the families that the newest high bit makes possible. Most often none is of use."""
    number, spare = tables.number[depth - 1, sink], depth * tables.number.shape[1] + sink
    for family in range(listed.start[key], listed.start[key + 1]):
        low, score = listed.parents[family] & ~high, listed.score[family]
        table, own = tables.score[number], tables.score[spare]
        if score <= table[0]:
            break
        if low < len(own) and score > table[low]:
            if number != spare:
                for members in range(len(own)):
                    own[members] = table[members]
                number = spare
            for members in range(len(own)):
                own[members] = max(own[members], score if members & low == low else -np.inf)
    tables.number[depth, sink] = number


@step
def _add_sink(larger: Floats, smaller: Floats, table: Floats, count: int) -> None:
    for low in range(count):
        larger[low] = max(larger[low], smaller[low] + table[low])


@step
def _add_low_sinks(block: Floats, tables: Floats, number: Ints) -> None:
    """Each finished run of 2^k sets serves the next such run, which has one more member."""
    for first in range(0, len(block), _GROUP):
        group = block[first:]
        for low in range(1, min(_GROUP, len(block))):
            value = group[low]
            for sink in range(_GROUP_BITS):
                if low >> sink & 1:
                    rest = np.uint64(low ^ 1 << sink)
                    parents = tables[np.uint64(number[sink]), np.uint64(first) + rest]
                    value = max(value, group[rest] + parents)
            group[low] = value
        end = first + _GROUP
        if end < len(block):
            sink = lowest_bit(np.uint64(end))
            start = end - (1 << sink)
            _add_sink(block[end:], block[start:], tables[number[sink], start:], 1 << sink)
