"""The numbering of subsets: by size, and within a size in colexicographic order.

The set a_1 < ... < a_k has the number first[k] + C(a_1, 1) + ... + C(a_k, k). Long work goes
through the subsets a batch at a time, so that a stop is soon heeded.
"""

import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.runtime.jit import step
from imsetlp.runtime.watch import Watch

# numpy gets through this many sets in a millisecond or so.
LONGEST_BATCH = 2**16
# Enough batches to keep all threads busy to the end.
_MOST_BATCHES = 64


class Subsets(NamedTuple):
    """The subsets of range(n) with at most `max_size` members."""

    n: int
    max_size: int
    first: Ints  # the number of the first set of each size, and then the count of all sets
    binomial: Ints  # binomial[k, a] = C(a, k)

    @property
    def total(self) -> int:
        return int(self.first[-1])

    def number(self, members: list[int]) -> int:
        places = range(1, len(members) + 1)
        return int(self.first[len(members)] + self.binomial[places, sorted(members)].sum())

    def numbers(self, members: Ints) -> Ints:
        """The number of each row's set. Rows are padded with n, and in any order."""
        members = np.sort(members, axis=1)[:, : self.max_size]
        present, places = members < self.n, np.arange(1, members.shape[1] + 1)
        ranks = (self.binomial[places, members] * present).sum(axis=1)
        return np.asarray(self.first[present.sum(axis=1)] + ranks)

    def members(self, numbers: Ints) -> Ints:
        """One row for each number: the set's members in rising order, padded with n."""
        sizes = np.searchsorted(self.first, numbers, side="right") - 1
        rest = numbers - self.first[sizes]
        members = np.full((len(numbers), sizes.max(initial=0)), self.n)
        for place in range(members.shape[1], 0, -1):
            rows = np.flatnonzero(sizes >= place)
            member = np.searchsorted(self.binomial[place], rest[rows], side="right") - 1
            members[rows, place - 1] = member
            rest[rows] -= self.binomial[place, member]
        return members

    def tuples(self, start: int, stop: int) -> list[tuple[int, ...]]:
        """The sets in a range of numbers, for work in plain Python."""
        rows = self.members(np.arange(start, stop)).tolist()
        return [tuple([member for member in row if member < self.n]) for row in rows]

    def fold(self, combine: np.ufunc, values: Floats) -> Floats:
        """For every set, its members' values combined: `np.multiply` gives their product."""
        folded = np.empty(self.total)
        folded[0] = combine.identity
        for size in range(1, self.max_size + 1):
            smaller = folded[self.first[size - 1] :]
            for last in range(size - 1, self.n):
                count = self.binomial[size - 1, last]
                block = folded[self.first[size] + self.binomial[size, last] :][:count]
                combine(smaller[:count], values[last], out=block)
        return folded

    def pair_sums(self, values: Floats) -> Floats:
        """For every set, the sum of a symmetric matrix over the pairs of its members."""
        sums = np.zeros(self.total)
        for last in range(1, self.n):
            earlier = subsets_of(last, self.max_size - 1)
            added = earlier.fold(np.add, values[last])
            for size in range(1, earlier.max_size + 1):
                own = added[earlier.first[size] : earlier.first[size + 1]]
                block = sums[self.first[size + 1] + self.binomial[size + 1, last] :][: len(own)]
                np.add(sums[self.first[size] :][: len(own)], own, out=block)
        return sums


def count_subsets(n: int, max_size: int) -> int:
    return sum(math.comb(n, size) for size in range(min(n, max_size) + 1))


def rough_count(n: int, max_size: int) -> float:
    """`count_subsets` for estimates of cost: capped, so that it can be multiplied as a float."""
    return float(min(count_subsets(n, max_size), 10**200))


@functools.lru_cache(maxsize=16)
def subsets_of(n: int, max_size: int) -> Subsets:
    max_size = min(n, max_size)
    binomial = np.zeros((max_size + 2, n + 1), np.int64)
    binomial[0] = 1
    for size in range(1, max_size + 2):
        binomial[size, 1:] = np.cumsum(binomial[size - 1, :-1])
    first = np.concatenate([[0], np.cumsum(binomial[: max_size + 1, n])])
    return Subsets(n, max_size, first, binomial)


@step
def number_with(subsets: Subsets, members: Ints, size: int, extra: int) -> int:
    """The number of the set of `members[:size]`, which rise, and one more member."""
    number, smaller = subsets.first[size + 1], 0
    for place in range(size):
        member = members[place]
        number += subsets.binomial[place + 1 + (member > extra), member]
        smaller += member < extra
    return int(number + subsets.binomial[smaller + 1, extra])


@step
def first_run(members: Ints, size: int, n: int) -> None:
    """Start on the sets of one size.

    A run is the consecutive sets that share `members[1:size]`; their least member takes each
    value below `members[1]`.
    """
    for place in range(size):
        members[place] = place
    members[size] = n


@step
def next_run(members: Ints, size: int) -> bool:
    """Move on to the next run, if there is one."""
    for place in range(1, size):
        if members[place] + 1 < members[place + 1]:
            members[place] += 1
            return True
        members[place] = place
    return False


def batches(
    subsets: Subsets, watch: Watch, length: int = LONGEST_BATCH
) -> Iterator[tuple[int, slice]]:
    """A size, and the numbers of up to `length` sets of that size, until the watch stops."""
    for size in range(subsets.max_size + 1):
        for start in range(subsets.first[size], end := subsets.first[size + 1], length):
            if watch.stopped:
                return
            yield size, slice(start, min(start + length, end))


def for_batches(subsets: Subsets, most: int, visit: Callable[[Ints], None], watch: Watch) -> None:
    """Hand every set to `visit`, on the watch's threads, as the rows of batches of up to `most`."""
    length = max(1, min(most, subsets.total // _MOST_BATCHES))

    def run(numbers: slice) -> None:
        if not watch.stopped:
            visit(subsets.members(np.arange(numbers.start, numbers.stop)))
            watch.report(sets_scored=int(numbers.stop), sets_to_score=subsets.total)

    watch.map(run, [numbers for _, numbers in batches(subsets, watch, length)])


@step
def add_member(members: Ints, size: int, variable: int) -> None:
    """Row `size` holds a set in rising order. The next row gets the same, with one more member."""
    smaller = 0
    for place in range(size):
        member = members[size, place]
        members[size + 1, place + (member > variable)] = member
        smaller += member < variable
    members[size + 1, smaller] = variable
