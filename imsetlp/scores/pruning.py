"""From the score of every parent set to the few that can be in a best network."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints, Words, int64
from imsetlp.runtime.jit import kernel, step
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import Families, sorted_families
from imsetlp.scores.subsets import Subsets, first_run, next_run, subsets_of

# A child's scores, for its parent sets as numbered among the other n - 1 variables.
# A family that is not allowed scores minus infinity.
ScoresOfChild = Callable[[int], Floats]

# Scores that differ by less than this share are equal but for rounding.
_ROUNDING = 2.0**-46
# Beyond that share of its own score, all that a network may lose to such ties.
_MOST_LOST = 1e-7
# A list is searched for subsets in blocks, so that the search can use vector instructions.
_RIVALS_AT_ONCE = 128


def with_arrow_scores(scores_of: ScoresOfChild, arrows: Floats, max_parents: int) -> ScoresOfChild:
    """Add `arrows[child, parent]` for each arrow. Minus infinity forbids it."""
    parent_sets = subsets_of(len(arrows) - 1, max_parents)

    def adjusted(child: int) -> Floats:
        scores, own = scores_of(child), np.delete(arrows[child], child)
        if own.any():
            scores += parent_sets.fold(np.add, own)
        return scores

    return adjusted


def undominated_families(
    scores_of: ScoresOfChild,
    n: int,
    max_parents: int,
    watch: Watch,
    slack: float = 0.0,
    children: Sequence[int] | None = None,
) -> Families | None:
    """The families that beat all subsets of their parent set, or None if the watch stops.

    Swapping any other family for its better subset keeps a network acyclic and loses nothing.
    With some `slack`, a family stays unless a subset beats it by that much.
    """
    children = range(n) if children is None else children
    parent_sets, nothing = subsets_of(n - 1, max_parents), (np.empty(0, np.int64), np.empty(0))

    def survivors(child: int) -> tuple[Ints, Floats]:
        if watch.stopped:
            return nothing
        scores, keep = scores_of(child), np.zeros(parent_sets.total, np.bool_)
        best, space = scores.copy() if slack else scores, np.empty((2, n + 1), np.int64)
        _mark_undominated(parent_sets, best, float(slack), keep, space, watch.stop)
        numbers = np.flatnonzero(keep)
        return numbers, scores[numbers]

    numbers, scores = zip(nothing, *watch.map(survivors, children), strict=True)
    if watch.stopped:
        return None
    child = np.repeat([0, *children], [len(own) for own in numbers])
    parents = parent_sets.members(np.concatenate(numbers))
    parents += parents >= child[:, None]
    return sorted_families(n, child, parents, np.concatenate(scores))[0]


def undominated(families: Families, slack: float = 0.0) -> Families:
    """Of a list of families, those that no listed subset of their parent set dominates."""
    sizes = families.sizes()
    order = np.lexsort((sizes, families.child))
    bits = np.append(np.uint64(1) << (np.arange(families.n, dtype=np.uint64) % 64), np.uint64(0))
    signature = np.bitwise_or.reduce(bits[families.parents], axis=1)
    keep, most = np.zeros(families.size, np.bool_), int(np.diff(families.start).max())
    kept = _Kept(np.empty(most, np.int64), np.empty(most, np.uint64), np.empty(most))
    _mark_in_list(families, order, signature, float(slack), kept, keep)
    return families.take(keep)


@step
def tie_margin(score: float, parentless: float, n: int) -> float:
    """How far a family must beat a subset for the lead to be more than rounding."""
    # The empty set shows the size of the terms that cancel, unless it is forbidden or penalised.
    return min(_ROUNDING * abs(parentless), _MOST_LOST / n + _ROUNDING * abs(score))


class _Kept(NamedTuple):
    """One variable's families that have stood so far."""

    family: Ints
    signature: Words  # a bit for each parent; past 64 variables, several share a bit
    score: Floats


@kernel
def _mark_in_list(
    families: Families, order: Ints, signature: Words, slack: float, kept: _Kept, keep: Flags
) -> None:
    """Take each variable's families from the smallest up, and test each against those kept."""
    n = len(families.start) - 1
    for child in range(n):
        count, own = int64(0), order[families.start[child] : families.start[child + 1]]
        for family in own:
            score = families.score[family]
            needed = score - tie_margin(score, families.score[own[0]], n) + slack
            if not _holds_a_rival(families, family, signature[family], needed, kept, count):
                kept.family[count], kept.signature[count] = family, signature[family]
                kept.score[count], keep[family] = score, True
                count += 1


@step
def _holds_a_rival(
    families: Families, family: int, signature: np.uint64, needed: float, kept: _Kept, count: int
) -> bool:
    for first in range(0, count, _RIVALS_AT_ONCE):
        last = min(count, first + _RIVALS_AT_ONCE)
        signatures, scores, likely = kept.signature[first:last], kept.score[first:last], 0
        for k in range(len(scores)):
            likely += (signatures[k] & ~signature == 0) & (scores[k] >= needed)
        for k in range(len(scores) if likely else 0):
            if (
                signatures[k] & ~signature == 0
                and scores[k] >= needed
                and _is_subset(families, kept.family[first + k], family)
            ):
                return True
    return False


@step
def _is_subset(families: Families, smaller: int, larger: int) -> bool:
    own, found = families.parents[smaller], 0
    for parent in families.parents[larger]:
        found += found < len(own) and own[found] == parent
    return found == len(own) or own[found] == len(families.start) - 1


@kernel
def _mark_undominated(
    sets: Subsets, best: Floats, slack: float, keep: Flags, space: Ints, stop: Flags
) -> None:
    """Overwrite each score with the best among its set's subsets, and mark those that stand."""
    members, without = space[0], space[1]
    keep[0] = best[0] > -np.inf
    parentless = best[0]
    for size in range(1, sets.max_size + 1):
        first_run(members, size, sets.n)
        number, more = sets.first[size], True
        while more and not stop[0]:
            _number_subsets(sets, members, size, without)
            for least in range(members[1]):
                rival = best[without[0]]
                # No larger set will ask for the best subset of a largest set that has lost.
                if size < sets.max_size or best[number] > rival - slack:
                    for place in range(1, size):
                        rival = max(rival, best[np.uint64(without[place] + least)])
                    rounding = tie_margin(best[number], parentless, sets.n + 1)
                    keep[number] = best[number] - rounding > rival - slack
                    best[number] = best[number] if best[number] - rounding > rival else rival
                number += 1
            more = next_run(members, size)


@step
def _number_subsets(sets: Subsets, members: Ints, size: int, without: Ints) -> None:
    """Number the run's first set less each of its members."""
    number = sets.first[size - 1]
    for place in range(1, size):
        number += sets.binomial[place, members[place]]
    without[0] = number
    for place in range(1, size):
        without[place] = number - sets.binomial[place, members[place]]
        number = without[place] + sets.binomial[place + 1, members[place]]
