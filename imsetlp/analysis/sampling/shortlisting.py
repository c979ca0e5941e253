"""Choosing the families among which block moves draw, and the variables that share a block."""

from typing import NamedTuple

import numpy as np

from imsetlp.analysis.sampling.blocks import LARGEST_BLOCK, Shortlist
from imsetlp.analysis.sampling.chain import Chain
from imsetlp.runtime.arrays import Bytes, Flags, Floats, Words
from imsetlp.scores.families import Families

# Of the search's undominated families, in all. Those far from the best must stay if they can: they
# lead to networks with other orders, and without them all the chains may miss the same ones.
_MOST_FROM_SEARCH = 300_000
# Of the families that the warm-up met, for each variable.
_MOST_FROM_WARM_UP = 500
# Small blocks are cheap, and large ones cross between distant networks.
_BLOCK_SIZES = np.array([3, 4, 5, 5, 6, 6, 7, 7, 8, 9])
# With more families than this for a variable, reading them costs more than a larger block does.
_LONG_LIST, _MOST_GROWTH = 250, 2


class _Listed(NamedTuple):
    """Some families of one child."""

    sets: Flags  # [family, parent]
    keys: Words
    scores: Floats


class Shortlister:
    """It lists the search's `promising` families, and those that the chains meet most often."""

    def __init__(self, promising: Families, chain: Chain) -> None:
        self._n, self._chain = promising.n, chain
        self._promising = [self._from_search(promising, child) for child in range(self._n)]
        self._seen: list[Bytes] = []

    def after(self, *snapshots: Bytes) -> Shortlist:
        """The shortlist, now that the chains have also been at these DAGs."""
        self._seen += snapshots
        n, dags, lists = self._n, np.concatenate(self._seen), []
        frequency = np.zeros((n, n))
        for child in range(n):
            # As strings of bytes, the rows sort many times faster than along an axis.
            rows = np.ascontiguousarray(dags[:, child]).view(f"V{dags.shape[2]}").ravel()
            _, first, counts = np.unique(rows, return_index=True, return_counts=True)
            sets = np.unpackbits(dags[first, child], axis=1, count=n).astype(np.bool_)
            frequency[child] = counts @ sets / len(dags)
            commonest = sets[np.argsort(-counts, stable=True)[:_MOST_FROM_WARM_UP]]
            lists.append(self._with_promising(child, commonest))
        scores = np.concatenate([own.scores for own in lists])
        growth = int(np.clip(1 + np.log2(len(scores) / n / _LONG_LIST), 0, _MOST_GROWTH))
        return Shortlist(
            start=np.cumsum([0, *(len(own.scores) for own in lists)]),
            first=np.cumsum(np.concatenate([[0], *(own.sets.sum(axis=1) for own in lists)])),
            parents=np.concatenate([own.sets.nonzero()[1] for own in lists]).astype(np.uint16),
            score=scores,
            keys=np.sort(np.concatenate([own.keys for own in lists])),
            affinity=_affinity(frequency),
            sizes=np.minimum(_BLOCK_SIZES + growth, min(n, LARGEST_BLOCK)),
        )

    def _from_search(self, families: Families, child: int) -> _Listed:
        """If the child has too many families, its best and its smallest."""
        own, half = np.arange(*families.start[child : child + 2]), _MOST_FROM_SEARCH // self._n // 2
        if len(own) > 2 * half:
            sizes = (families.parents[own] < self._n).sum(axis=1)
            own = np.union1d(own[:half], own[np.argsort(sizes, stable=True)[:half]])
        padded = np.zeros((len(own), self._n + 1), np.bool_)
        np.put_along_axis(padded, families.parents[own].astype(np.int64), True, axis=1)
        sets = padded[:, :-1]
        return _Listed(sets, self._chain.keys(child, sets), families.score[own])

    def _with_promising(self, child: int, met: Flags) -> _Listed:
        """Each family once, the best first."""
        more = met, self._chain.keys(child, met), self._chain.scores(child, met)
        sets, keys, scores = (
            np.r_[a, b] for a, b in zip(more, self._promising[child], strict=True)
        )
        distinct = np.unique(keys, return_index=True)[1]
        order = distinct[np.argsort(-scores[distinct], stable=True)]
        return _Listed(sets[order], keys[order], scores[order])


def _affinity(frequency: Floats) -> Floats:
    """Variables share a block if they are often adjacent. The square root helps rare edges."""
    n = len(frequency)
    weights = np.sqrt(frequency + frequency.T) + 0.1 / n
    return np.vstack([weights, np.ones(n)]).cumsum(axis=1)
