"""Dynamic programming over the beginnings of orders, pruned by the LP's prices.

If the variables in S come first, the others can add at most

    h(S) = Σ_{i∉S} peak_i − Σ_c y_c (1 − r_c(L_c(S))),

because the increments of a rank cut that S has not supplied must come from them. Few sets survive
this test once the gap is small. While too many do, the best of them make a beam search.
"""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Bytes, Flags, Floats, Indices, Ints, int64
from imsetlp.runtime.jit import kernel, summing_step
from imsetlp.runtime.wide import Sets, get, least, only, put, sets_of, slot_of, word_from
from imsetlp.solvers.branch_and_cut.moves import Options, options_of, sufficient_moves
from imsetlp.solvers.branch_and_cut.prices import Prices

_SECONDS_A_LAYER = 1e-4  # on the fixed scale, whatever its size


class Outcome(NamedTuple):
    choice: Ints | None  # a network above the threshold, if one was found
    bound: float  # on the networks above the threshold that were passed over
    work: float  # in seconds, on a fixed scale


class _Potential(NamedTuple):
    peak: Floats
    label: Bytes  # [byte of a set, its value, cut]: the union of those members' labels
    unpaid: Floats  # [cut, classes]: y (1 − r)
    union: Bytes  # work space, by cut


class Layer(NamedTuple):
    """Sets of one size, each with the best network on it."""

    left: Sets  # the variables not yet placed
    moves: Sets  # those that were tried next, once the following layer is made
    score: Floats
    bound: Floats
    previous: Indices  # the set in the layer before
    family: Indices  # that of the variable placed last

    def take(self, which: Ints) -> "Layer":
        return Layer._make(np.take(column, which) for column in self)


class Prefixes:
    """The layers in turn. `prices` must come from rank cuts alone, with no row of a branch.

    They hold an order of a best network above the threshold; and with `headroom`, an order of every
    network above it, provided that none is further above it than that.
    """

    def __init__(
        self, prices: Prices, threshold: float, stop: Flags, headroom: float = 0.0
    ) -> None:
        self._prices, self._threshold, self._stop = prices, threshold, stop
        self.options, self._potential = options_of(prices, headroom), _potential(prices)
        self.work = 0.0

    def first(self) -> Layer:
        layer, n = self._new_layer(1), self._prices.families.n
        layer.left[:] = sets_of(np.arange(n, dtype=np.uint16)[None], n)
        layer.score[0], layer.bound[0] = 0.0, self._prices.bound
        return layer

    def after(self, layer: Layer, unplaced: int) -> Layer:
        """The next layer. It is incomplete if the watch has stopped."""
        size = len(layer.left)
        following = self._new_layer(size * unplaced)
        slots = np.zeros(1 << len(following.left).bit_length(), np.uint32)
        count = _expand(self.options, layer, following, slots, self._threshold, self._stop)
        _bound_each(self._potential, following, count, self._stop)
        self.work += _SECONDS_A_LAYER + size * work_a_set(self._prices, count / max(1, size))
        return following.take(np.flatnonzero(following.bound[:count] > self._threshold))

    def _new_layer(self, size: int) -> Layer:
        sets = np.empty((2, size), self.options.parents.dtype)
        return Layer(*sets, *np.empty((2, size)), *np.empty((2, size), np.uint32))


def work_a_set(prices: Prices, successors: float = 10) -> float:
    """For one set of a layer, in seconds on a fixed scale."""
    # In nanoseconds: to find the moves among the families, and to store and bound each successor.
    return 1e-9 * (500 + prices.families.size / 2 + successors * (50 + len(prices.y) / 2))


def search_prefixes(
    prices: Prices, threshold: float, width: int, most_work: float, stop: Flags
) -> Outcome:
    """Find the best network above the threshold, if no layer has more than `width` sets."""
    families, prefixes = prices.families, Prefixes(prices, threshold, stop)
    layer, trail, passed_over = prefixes.first(), [], -np.inf
    for unplaced in range(families.n, 0, -1):
        if prefixes.work > most_work:
            return Outcome(None, max(passed_over, layer.bound.max()), prefixes.work)
        layer = prefixes.after(layer, unplaced)
        if stop[0]:
            return Outcome(None, prices.bound, prefixes.work)
        if len(layer.left) > width:
            ranked = np.argpartition(-layer.bound, width)
            passed_over = max(passed_over, layer.bound[ranked[width]])
            layer = layer.take(ranked[:width])
        if not len(layer.left):
            return Outcome(None, passed_over, prefixes.work)
        trail.append((layer.previous, layer.family))
    choice, index = np.empty(families.n, np.int64), 0
    for previous, family in reversed(trail):
        choice[families.child[family[index]]], index = prices.origin[family[index]], previous[index]
    return Outcome(choice, passed_over, prefixes.work)


def _potential(prices: Prices) -> _Potential:
    cuts, n = prices.cuts, prices.families.n
    labels = np.zeros((-(-n // 8) * 8, cuts.size), np.uint8)
    labels[:n] = cuts.label[:, :n].T
    unions = np.zeros((len(labels) // 8, 256, cuts.size), np.uint8)
    for place in range(8):
        unions[:, 1 << place : 2 << place] = unions[:, : 1 << place] | labels[place::8, None]
    unpaid = prices.y[:, None] * (1 - cuts.rank)
    return _Potential(prices.peak, unions, unpaid, np.empty(cuts.size, np.uint8))


@kernel
def _expand(
    options: Options, layer: Layer, following: Layer, slots: Indices, threshold: float, stop: Flags
) -> int:
    """Extend each prefix by each variable that may come next, and count the sets that result.

    `slots` is a hash table of those sets. Of the prefixes with the same members, the best is kept.
    """
    count = int64(0)
    for index in range(len(layer.left)):
        if stop[0]:
            break
        left = get(layer.left, index)
        moves = sufficient_moves(options, left, layer.bound[index] - threshold)
        put(layer.moves, index, moves)
        while moves:
            variable = least(moves)
            moves ^= only(moves, variable)
            family, rest = options.best[variable], left ^ only(left, variable)
            score = layer.score[index] + options.score[family]
            slot = slot_of(slots, following.left, rest)
            if slots[slot] == 0:
                slots[slot], count = count + 1, count + 1
            elif following.score[slots[slot] - 1] >= score:
                continue
            entry = slots[slot] - 1
            put(following.left, entry, rest)
            following.score[entry] = score
            following.previous[entry], following.family[entry] = index, family
    return count


@kernel
def _bound_each(potential: _Potential, layer: Layer, count: int, stop: Flags) -> None:
    """A prefix's score, plus the peaks of the unplaced variables, less what the cuts still ask."""
    union = potential.union
    for index in range(count):
        if stop[0]:
            break
        left, bound = get(layer.left, index), layer.score[index]
        for cut in range(len(union)):
            union[cut] = 0
        for byte in range(len(potential.label)):
            labels = potential.label[byte, word_from(~left, 8 * byte) & np.uint64(255)]
            for cut in range(len(union)):
                union[cut] |= labels[cut]
        while left:
            bound += potential.peak[least(left)]
            left ^= only(left, least(left))
        layer.bound[index] = bound - _unpaid(potential.unpaid, union)


@summing_step
def _unpaid(unpaid: Floats, union: Bytes) -> float:
    total = 0.0
    for cut in range(len(union)):
        total += unpaid[cut, union[cut]]
    return total
