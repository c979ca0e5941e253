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
from imsetlp.runtime.threads import mapped
from imsetlp.runtime.watch import Watch
from imsetlp.runtime.wide import Sets, get, least, only, put, sets_of, slot_of, word_from
from imsetlp.solvers.branch_and_cut.moves import Options, options_of, sufficient_moves
from imsetlp.solvers.branch_and_cut.prices import Prices

# Seconds on the fixed scale: to find a set's moves and to scan a family for them, and to store a
# successor and to bound it by a cut.
_SECONDS_A_SET, _SECONDS_A_FAMILY, _SECONDS_A_SUCCESSOR, _SECONDS_A_CUT = 4e-7, 3e-10, 8e-8, 4e-10
_BUCKETS = 256  # into which a layer's bounds are sorted, to keep the best


class Outcome(NamedTuple):
    choice: Ints | None  # a network above the threshold, if one was found
    bound: float  # on the networks above the threshold that were passed over


class _Potential(NamedTuple):
    peak: Floats
    label: Bytes  # [byte of a set, its value, cut]: the union of those members' labels
    unpaid: Floats  # [cut, classes]: y (1 − r)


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

    def __init__(self, prices: Prices, threshold: float, watch: Watch, headroom: float = 0.0):
        self._prices, self._threshold, self._watch = prices, float(threshold), watch
        self.options, self._potential = options_of(prices, headroom), _potential(prices)
        self.work = 0.0

    def first(self, room: int = 1) -> Layer:
        layer, n = self._new_layer(room), self._prices.families.n
        layer.left[:1] = sets_of(np.arange(n, dtype=np.uint16)[None], n)
        layer.score[0], layer.bound[0] = 0.0, self._prices.bound
        return layer

    def after(self, layer: Layer, unplaced: int) -> Layer:
        """The next layer. It is incomplete if the watch has stopped."""
        following = self._new_layer(len(layer.left) * unplaced)
        count = self._fill(following, layer, len(layer.left), unplaced)
        return following.take(np.flatnonzero(following.bound[:count] > self._threshold))

    def search(self, width: int, most_work: float) -> Outcome:
        """Find the best network above the threshold, if no layer has more than `width` sets."""
        prices, n, size, passed_over, trail = self._prices, self._prices.families.n, 1, -np.inf, []
        layer, following = self.first(width), self._new_layer(width * n)
        places = np.empty(_BUCKETS + 1, np.int64)
        for unplaced in range(n, 0, -1):
            if self.work > most_work:
                return Outcome(None, max(passed_over, layer.bound[:size].max()))
            count = self._fill(following, layer, size, unplaced)
            if self._watch.stopped:
                return Outcome(None, prices.bound)
            size, dropped = _keep_best(following, count, self._threshold, places, layer)
            passed_over = max(passed_over, dropped)
            if not size:
                return Outcome(None, passed_over)
            trail.append((layer.previous[:size].copy(), layer.family[:size].copy()))
        choice, index = np.empty(n, np.int64), 0
        for previous, family in reversed(trail):
            own, index = family[index], previous[index]
            choice[prices.families.child[own]] = prices.origin[own]
        return Outcome(choice, passed_over)

    def _fill(self, following: Layer, layer: Layer, size: int, unplaced: int) -> int:
        """From the first sets of a layer. Count the new ones."""
        slots, stop = np.zeros(1 << (size * unplaced).bit_length(), np.uint32), self._watch.stop
        count = _expand(self.options, layer, size, following, slots, self._threshold, stop)
        bounding = count * (_SECONDS_A_SUCCESSOR + _SECONDS_A_CUT * len(self._prices.y))
        a_set = _SECONDS_A_SET + _SECONDS_A_FAMILY * self._prices.families.size
        self.work += size * a_set + bounding
        threads = self._watch.threads_for(bounding)

        def bound(part: int) -> None:
            first, end = count * part // threads, count * (part + 1) // threads
            union = np.empty(len(self._prices.y), np.uint8)
            _bound_each(self._potential, following, first, end, union, stop)

        mapped(bound, range(threads), threads)
        return count

    def _new_layer(self, size: int) -> Layer:
        sets = np.empty((2, size), self.options.parents.dtype)
        return Layer(*sets, *np.empty((2, size)), *np.empty((2, size), np.uint32))


def _potential(prices: Prices) -> _Potential:
    cuts, n = prices.cuts, prices.families.n
    labels = np.zeros((-(-n // 8) * 8, cuts.size), np.uint8)
    labels[:n] = cuts.label[:, :n].T
    unions = np.zeros((len(labels) // 8, 256, cuts.size), np.uint8)
    for place in range(8):
        unions[:, 1 << place : 2 << place] = unions[:, : 1 << place] | labels[place::8, None]
    unpaid = prices.y[:, None] * (1 - cuts.rank)
    return _Potential(prices.peak, unions, unpaid)


@kernel
def _expand(
    options: Options,
    layer: Layer,
    size: int,
    following: Layer,
    slots: Indices,
    threshold: float,
    stop: Flags,
) -> int:
    """Extend each prefix by each variable that may come next, and count the sets that result.

    `slots` is a hash table of those sets. Of the prefixes with the same members, the best is kept.
    """
    count = int64(0)
    for index in range(size):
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
def _bound_each(
    potential: _Potential, layer: Layer, first: int, end: int, union: Bytes, stop: Flags
) -> None:
    """A prefix's score, plus the peaks of the unplaced variables, less what the cuts still ask."""
    for index in range(first, end):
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


@kernel
def _keep_best(
    following: Layer, count: int, threshold: float, places: Ints, layer: Layer
) -> tuple[int, float]:
    """Fill a layer with the sets of the best buckets. Count them, and bound the others."""
    top, room = threshold, len(layer.left)
    for bound in following.bound[:count]:
        top = max(top, bound)
    scale = _BUCKETS / (top - threshold + 1e-9)
    for bucket in range(len(places)):
        places[bucket] = 0
    for bound in following.bound[:count]:
        if bound > threshold:
            places[int64((top - bound) * scale)] += 1
    for bucket in range(len(places)):
        places[bucket] = min(places[bucket], room)
        room -= places[bucket]
    size, dropped = int64(0), -np.inf
    for index in range(count):
        bound = following.bound[index]
        if bound <= threshold:
            continue
        bucket = int64((top - bound) * scale)
        if not places[bucket]:
            dropped = max(dropped, bound)
            continue
        places[bucket] -= 1
        put(layer.left, size, get(following.left, index))
        layer.score[size], layer.bound[size] = following.score[index], bound
        layer.previous[size] = following.previous[index]
        layer.family[size] = following.family[index]
        size += 1
    return size, dropped
