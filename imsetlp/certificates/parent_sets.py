"""Every parent set that a question offers a variable, with its score computed afresh."""

import functools
from typing import Protocol

import numpy as np

from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.scores.families import Families
from imsetlp.scores.subsets import Subsets, subsets_of


class ParentSets(Protocol):
    """Given sets come one to a row, padded with n."""

    scores: Floats

    def sums(self, values: Floats) -> Floats:
        """For each parent set, the sum of its members' values."""

    def look_up(self, scores: Floats, sets: Ints) -> Floats:
        """The entries of `scores` for some sets; minus infinity for one that is not on offer."""

    def best_within(self, sets: Ints, scores: Floats) -> Floats:
        """For each parent set, the score of one of `sets` that it holds, or else minus infinity."""


class AllSets:
    """The sets of at most `limit` other variables, numbered as the criteria number them."""

    def __init__(self, child: int, scores: Floats, n: int, limit: int) -> None:
        self._child, self.scores, self._subsets = child, scores, subsets_of(n - 1, limit)

    def sums(self, values: Floats) -> Floats:
        return self._subsets.fold(np.add, np.delete(values, self._child))

    def look_up(self, scores: Floats, sets: Ints) -> Floats:
        return scores[self._numbers(sets)]

    def best_within(self, sets: Ints, scores: Floats) -> Floats:
        best = np.full(len(self.scores), -np.inf)
        np.maximum.at(best, self._numbers(sets), scores)
        by_size = np.split(best, self._subsets.first[1:-1])
        for size, less_one in enumerate(_less_one(self._subsets.n, self._subsets.max_size), 1):
            for smaller in less_one:
                np.maximum(by_size[size], by_size[size - 1][smaller], out=by_size[size])
        return best

    def _numbers(self, sets: Ints) -> Ints:
        return self._subsets.numbers(sets - (sets > self._child))


class ListedSets:
    """The sets of at most `limit` variables in a list: a file's, or what bounds have left."""

    def __init__(self, child: int, listed: Families, limit: int) -> None:
        own = slice(*listed.start[child : child + 2])
        within = (listed.parents[own] < listed.n).sum(axis=1) <= limit
        self._n, self._parents = listed.n, listed.parents[own][within].astype(np.int64)
        self.scores = listed.score[own][within]

    def sums(self, values: Floats) -> Floats:
        return np.asarray(np.append(values, 0.0)[self._parents].sum(axis=1))

    def look_up(self, scores: Floats, sets: Ints) -> Floats:
        best = self._best_by_set(self._parents, scores)
        return np.array([best.get(key, -np.inf) for key in self._keys(sets)])

    def best_within(self, sets: Ints, scores: Floats) -> Floats:
        best = self._best_by_set(sets, scores)
        among = frozenset().union(*best)
        keys, of_empty = [key & among for key in self._keys(self._parents)], frozenset[int]()
        found = np.array([max(best.get(key, -np.inf), best.get(of_empty, -np.inf)) for key in keys])
        # Most sets are among `sets` themselves, or lose to the empty set. The others need a search.
        for place in np.flatnonzero(self.scores > found):
            held = np.isin(sets, [*keys[place], self._n]).all(axis=1)
            found[place] = scores[held].max(initial=-np.inf)
        return found

    def _keys(self, sets: Ints) -> list[frozenset[int]]:
        return [frozenset(row) - {self._n} for row in sets.tolist()]

    def _best_by_set(self, sets: Ints, scores: Floats) -> dict[frozenset[int], float]:
        rising = np.argsort(scores)
        return dict(zip(self._keys(sets[rising]), scores[rising].tolist(), strict=True))


@functools.lru_cache(maxsize=1)
def _less_one(n: int, limit: int) -> list[Ints]:
    """By size, [place, set]: the set less one member, as numbered among those of its own size.

    The sets with a given last member are the first few of the size below, with that member added.
    """
    subsets: Subsets = subsets_of(n, limit)
    tables = [np.empty((0, 1), np.int64)]
    for size in range(1, limit + 1):
        counts = subsets.binomial[size - 1, size - 1 : n]
        blocks = [np.vstack([tables[-1][:, :count] + count, np.arange(count)]) for count in counts]
        tables.append(np.hstack(blocks))
    return tables[1:]
