"""Scoring only the families that a search asks for."""

import functools
from typing import Self

import numpy as np
from numpy.typing import NDArray

from imsetlp.data import Table
from imsetlp.runtime.arrays import Floats, Ints, Shorts
from imsetlp.runtime.watch import Watch
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.extensions import ExtendedScores, Members, differences, remembered
from imsetlp.scores.families import Families
from imsetlp.scores.set_function import SetValues

_REMEMBERED_FAMILIES = 2**18


class FamilyScorer:
    """Scores with a cache, the structure prior included. Minus infinity leaves a family out."""

    def __init__(self, parentless: Floats, extended: ExtendedScores) -> None:
        self.n, self._parentless = len(parentless), parentless
        self._extended = [
            remembered(functools.partial(extended, child), self.n, share=self.n)
            for child in range(self.n)
        ]
        self.score = functools.lru_cache(_REMEMBERED_FAMILIES)(self._score)

    @classmethod
    def of_table(cls, table: Table, criterion: Criterion, watch: Watch) -> Self:
        scores, arrows = criterion.extended_scores(table, watch), criterion.arrow_scores(table)

        def with_prior(child: int, parents: Members, extras: Ints) -> Floats:
            prior = arrows[child, list(parents)].sum() + arrows[child, extras]
            return np.asarray(scores(child, parents, extras) + prior)

        return cls(criterion.parentless_scores(table), with_prior if arrows.any() else scores)

    @classmethod
    def of_sets(cls, sets: SetValues) -> Self:
        def values(members: Members, extras: Ints) -> Floats:
            rows = np.column_stack([np.tile(np.array(members, int), (len(extras), 1)), extras])
            return sets.values[sets.subsets.numbers(rows)]

        return cls(sets.parentless_scores(), differences(values, values))

    @classmethod
    def of_list(cls, families: Families) -> Self:
        n, width = families.n, families.parents.shape[1]
        key = np.dtype((np.void, width * families.parents.itemsize))

        def keys_of(rows: Shorts) -> NDArray[np.void]:
            return np.ascontiguousarray(rows).view(key).ravel()

        @functools.cache
        def listed(child: int) -> tuple[NDArray[np.void], Floats]:
            own = slice(families.start[child], families.start[child + 1])
            # Of a set that is listed twice, the first has the better score.
            keys, first = np.unique(keys_of(families.parents[own]), return_index=True)
            return keys, families.score[own][first]

        def scores(child: int, parents: Members, extras: Ints) -> Floats:
            keys, values = listed(child)
            if len(parents) >= width or not len(keys):
                return np.full(len(extras), -np.inf)
            rows = np.full((len(extras), width), n, families.parents.dtype)
            rows[:, 0], rows[:, 1 : 1 + len(parents)] = extras, parents
            wanted = keys_of(np.sort(rows, axis=1))
            places = np.searchsorted(keys, wanted) % len(keys)
            return np.where(keys[places] == wanted, values[places], -np.inf)

        parentless, empty = np.full(n, -np.inf), families.parents[:, 0] == n
        np.maximum.at(parentless, families.child[empty], families.score[empty])
        return cls(parentless, scores)

    def extended(self, child: int, parents: Members, extras: Ints) -> Floats:
        """The child's score with the parents and each of the extras, which rise."""
        return self._extended[child](parents, extras)

    def _score(self, child: int, parents: Members) -> float:
        if not parents:
            return float(self._parentless[child])
        return float(self.extended(child, parents[:-1], np.array(parents[-1:]))[0])
