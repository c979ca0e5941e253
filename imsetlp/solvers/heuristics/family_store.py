"""The families that a search has met, each scored once and kept with its useful neighbours."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from imsetlp.runtime.arrays import Floats, Indices, Ints, Words, int64
from imsetlp.runtime.callbacks import Callback, call
from imsetlp.runtime.jit import rare_step, step
from imsetlp.scores.families import Families, sorted_families
from imsetlp.scores.neighbours import NeighbourScorer, Request

LEAST_GAIN = 1e-8  # A smaller one is taken for rounding.
# How far a family has come: it was passed on the way, no move improved it, or a network had it.
MET, SETTLED, CHOSEN = range(3)

# Pages that are never used cost nothing.
_MOST_FAMILIES, _MOST_MOVES = 2**21, 2**26
# Among thousands of variables, only the best additions are kept, to leave room for this many.
_LEAST_FAMILIES_A_VARIABLE = 32
_SECONDS_A_LOOKUP = 60e-9  # on the fixed scale

# A family's moves run from `start` to `end`. Those before `middle` remove its parents, and the
# others add the variables that it would gain by.
_FAMILY = np.dtype(
    [
        ("key", "u8"),
        ("score", "f8"),
        ("start", "u4"),
        ("middle", "u4"),
        ("end", "u4"),
        ("child", "u2"),
        ("rank", "u2"),
    ]
)
_MOVE = np.dtype([("gain", "f4"), ("variable", "u4")])


class FamilyStore(NamedTuple):
    """Family 0 stands for any for which there was no room. Its score is minus infinity."""

    slot: Indices  # a hash table of the families
    code: Words  # of each parent, then each child: a family's key is the exclusive or of its codes
    family: NDArray[Any]
    move: NDArray[Any]
    tally: Ints  # of the families, and of those that were refused for want of room
    request: Request
    score: Callback

    @property
    def crowded(self) -> bool:
        moves = self.family["end"][self.tally[0] - 1]
        return bool(2 * self.tally[0] > len(self.family) or 2 * moves > len(self.move))

    def families(self, numbers: Ints) -> Families:
        n, own = len(self.request.gains), self.family[numbers]
        places = own["start"][:, None] + np.arange((own["middle"] - own["start"]).max(initial=0))
        parents = np.where(places < own["middle"][:, None], self.move["variable"][places], n)
        return sorted_families(n, own["child"], parents, own["score"])[0]

    def ranked(self, rank: int) -> Ints:
        """The families that have a score and have come at least so far."""
        own = self.family[: self.tally[0]]
        return np.flatnonzero((own["rank"] >= rank) & (own["score"] > -np.inf))

    def first_gains(self, numbers: Ints) -> Floats:
        """[family, variable]: what each of some families would gain by a parent, if anything."""
        gains = np.zeros((len(numbers), len(self.request.gains)))
        for row, own in zip(gains, self.family[numbers], strict=True):
            moves = self.move[own["middle"] : own["end"]]
            row[moves["variable"]] = moves["gain"]
        return gains


def new_store(scorer: NeighbourScorer, random: np.random.Generator) -> FamilyStore:
    family = np.zeros(_MOST_FAMILIES, _FAMILY)
    family["score"][0] = -np.inf
    return FamilyStore(
        slot=np.zeros(2 * _MOST_FAMILIES, np.uint32),
        code=random.integers(2**64, size=2 * len(scorer.request.gains), dtype=np.uint64),
        family=family,
        move=np.zeros(_MOST_MOVES, _MOVE),
        tally=np.array([1, 0]),
        request=scorer.request,
        score=scorer.callee.callback,
    )


@step
def family_with(store: FamilyStore, child: int, parents: Ints) -> int:
    key = store.code[len(store.request.gains) + child]
    for place in range(len(parents)):
        store.request.parents[place] = parents[place]
        key ^= store.code[parents[place]]
    return _stored(store, key, child, len(parents))


@step
def toggled(store: FamilyStore, family: int, variable: int) -> int:
    """The family with one parent more, or one fewer."""
    own, parents, size = store.family[family], store.request.parents, int64(0)
    for move in range(own["start"], own["middle"]):
        parents[size] = store.move[move]["variable"]
        size += parents[size] != variable
    if size == own["middle"] - own["start"]:
        parents[size] = variable
        size += 1
    return _stored(store, own["key"] ^ store.code[variable], int64(own["child"]), size)


@rare_step
def _stored(store: FamilyStore, key: np.uint64, child: int, size: int) -> int:
    """The number of the family with this key. If it is new, its parents are in the request."""
    slot, gains = int64(key >> np.uint64(1)) & (len(store.slot) - 1), store.request.gains
    store.request.work[0] += _SECONDS_A_LOOKUP
    while store.slot[slot]:
        if store.family[store.slot[slot]]["key"] == key:
            return int64(store.slot[slot])
        slot = (slot + 1) & (len(store.slot) - 1)
    number = store.tally[0]
    end = int64(store.family[number - 1]["end"])
    if number == len(store.family) or end + 2 * len(gains) > len(store.move):
        store.tally[1] += 1
        return int64(0)
    own, score = store.family[number], call(store.score, child, size)
    own["key"], own["score"], own["child"] = key, score, child
    own["start"], own["middle"] = end, end + size
    for parent in store.request.parents[:size]:
        store.move[end]["variable"] = parent
        store.move[end]["gain"] = gains[parent] if score > -np.inf else -np.inf
        gains[parent], end = -np.inf, end + 1
    gains[child] = -np.inf
    least = _least_kept_gain(gains) if score > -np.inf else np.inf
    for other in range(len(gains)):
        if gains[other] > least:
            store.move[end]["variable"], store.move[end]["gain"] = other, gains[other]
            end += 1
    own["end"], store.slot[slot], store.tally[0] = end, number, number + 1
    return int64(number)


@step
def _least_kept_gain(gains: Floats) -> float:
    least, room = LEAST_GAIN, _MOST_MOVES // (_LEAST_FAMILIES_A_VARIABLE * len(gains))
    while room < len(gains):
        count = 0
        for other in range(len(gains)):
            count += gains[other] > least
        if count <= room:
            break
        least = max(1.0, 1.5 * least)
    return least
