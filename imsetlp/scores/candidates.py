"""Every family of a problem, from which each search takes those that it may need."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from imsetlp.graphs import DAG
from imsetlp.knowledge.constraints import Constraints
from imsetlp.runtime.arrays import Flags, Floats
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import Families, LocalScores, distinct, joined_families
from imsetlp.scores.pruning import (
    ScoresOfChild,
    undominated,
    undominated_families,
    with_arrow_scores,
)
from imsetlp.scores.subsets import subsets_of

if TYPE_CHECKING:
    from imsetlp.scores.bounds import BoundedWalk


class Candidates(ABC):
    """`constraints` are the problem's own, and `witness` obeys them."""

    def __init__(self, constraints: Constraints, witness: DAG) -> None:
        self.constraints, self.witness = constraints, witness

    def local_scores(self, constraints: Constraints, slack: float = 0.0) -> LocalScores | None:
        """The families that obey and can be in a network within `slack` of the best that does.

        None if the work is cut short. A variable may be left with no family.
        """
        families = self.families(constraints, self.reward, slack)
        return None if families is None else LocalScores(constraints.names, families, self.reward)

    @abstractmethod
    def families(self, constraints: Constraints, reward: float, slack: float) -> Families | None:
        """The same, with `reward` added for each parent that must be adjacent to its child."""

    @abstractmethod
    def landmarks(self, child: int, parents: list[int]) -> tuple[float, float]:
        """A child's highest score, and its score with some parents or else its lowest."""

    @cached_property
    def reward(self) -> float:
        """Enough for a required adjacency that no network without it can beat the witness.

        Every network that obeys gains the same, so the best of them is the best of all. But the
        reward is never so large that rounding swamps the scores; where that leaves it too small,
        the search splits into subproblems.
        """
        total, most = 0.0, 1e6
        network = self.constraints.parents_in(self.witness) if self.constraints.adjacent else []
        for child, parents in enumerate(network):
            highest, own = self.landmarks(child, parents)
            total, most = total + 1 + highest - own, most + 100 * abs(highest)
        return float(min(total, most))


class _PrunedCandidates(Candidates):
    """Which families are dominated depends on the constraints, but only on the child's own."""

    def __init__(self, constraints: Constraints, witness: DAG, watch: Watch) -> None:
        super().__init__(constraints, witness)
        self._watch = watch
        self._first: tuple[Constraints, float, Families] | None = None

    def families(self, constraints: Constraints, reward: float, slack: float) -> Families | None:
        if self._watch.stopped:
            return None
        first = self._first if self._first and self._first[1] == reward and not slack else None
        changed = np.ones(len(constraints.names), np.bool_)
        changed = _differences(constraints, first[0]) if first else changed
        families = self._undominated(constraints, reward, slack, np.flatnonzero(changed).tolist())
        if families is not None and first:
            return joined_families([first[2].take(~changed[first[2].child]), families])
        if families is not None and not slack:
            self._first = constraints, reward, families
        return families

    @abstractmethod
    def _undominated(
        self, constraints: Constraints, reward: float, slack: float, children: list[int]
    ) -> Families | None: ...


class ScoredCandidates(_PrunedCandidates):
    """All parent sets up to a limit, each of which has been scored."""

    def __init__(
        self,
        scores_of: ScoresOfChild,
        max_parents: int,
        constraints: Constraints,
        witness: DAG,
        watch: Watch,
    ) -> None:
        super().__init__(constraints, witness, watch)
        self._scores_of, self._max_parents = scores_of, max_parents

    def landmarks(self, child: int, parents: list[int]) -> tuple[float, float]:
        scores, own = self._scores_of(child), -np.inf
        if len(parents) <= self._max_parents:
            parent_sets = subsets_of(len(self.constraints.names) - 1, self._max_parents)
            own = scores[parent_sets.number([p - (p > child) for p in parents])]
        return _landmarks(scores, own)

    def _undominated(
        self, constraints: Constraints, reward: float, slack: float, children: list[int]
    ) -> Families | None:
        n, limit = len(constraints.names), self._max_parents
        scores_of = obeying(self._scores_of, constraints, limit, reward)
        return undominated_families(scores_of, n, limit, self._watch, slack, children)


class BoundedCandidates(_PrunedCandidates):
    """All parent sets up to a limit, of which only those that no bound rules out are scored."""

    def __init__(
        self,
        walk: "BoundedWalk",
        local_score: Callable[[int, list[int]], float],
        constraints: Constraints,
        witness: DAG,
        watch: Watch,
    ) -> None:
        super().__init__(constraints, witness, watch)
        self._walk, self._local_score = walk, local_score

    def landmarks(self, child: int, parents: list[int]) -> tuple[float, float]:
        """No fit to categories is above zero."""
        highest = float(self._walk.arrows[child].clip(min=0).sum())
        return highest, self._local_score(child, parents)

    def _undominated(
        self, constraints: Constraints, reward: float, slack: float, children: list[int]
    ) -> Families | None:
        return self._walk.families(constraints, reward, slack, children)


class ListedCandidates(Candidates):
    """The parent sets of a score file, or those that a search has met. None is pruned."""

    def __init__(self, listed: Families, constraints: Constraints, witness: DAG) -> None:
        super().__init__(constraints, witness)
        self.listed = listed

    def families(self, constraints: Constraints, reward: float, slack: float) -> Families:
        return obeying_families(self.listed, constraints, reward)

    def landmarks(self, child: int, parents: list[int]) -> tuple[float, float]:
        listed = self.listed
        scores = listed.score[listed.start[child] : listed.start[child + 1]]
        return _landmarks(scores, listed.score_of(child, parents))


class JoinedCandidates(Candidates):
    """All small parent sets, and a list of larger ones."""

    def __init__(self, small: Candidates, listed: ListedCandidates) -> None:
        super().__init__(small.constraints, small.witness)
        self._small, self._listed = small, listed

    def families(self, constraints: Constraints, reward: float, slack: float) -> Families | None:
        if (small := self._small.families(constraints, reward, slack)) is None:
            return None
        listed = self._listed.families(constraints, reward, slack)
        return undominated(distinct(joined_families([small, listed])), slack)

    def landmarks(self, child: int, parents: list[int]) -> tuple[float, float]:
        highest, own = self._small.landmarks(child, parents)
        listed = self._listed.listed
        return listed.score[listed.child == child].max(initial=highest), own


def obeying_families(families: Families, constraints: Constraints, reward: float = 0.0) -> Families:
    """Those of a list that obey, with a reward for required adjacencies."""
    keep = _parents_among(families, constraints.forbidden) == 0
    needed = constraints.required.sum(axis=1)[families.child]
    keep &= _parents_among(families, constraints.required) == needed
    keep &= families.sizes() <= constraints.max_parents[families.child]
    for child, among in constraints.one_of:
        keep &= (families.child != child) | np.isin(families.parents, list(among)).any(axis=1)
    if reward:
        gain = reward * _parents_among(families, constraints.neighbours())
        return joined_families([families._replace(score=families.score + gain).take(keep)])
    return families if keep.all() else families.take(keep)


def obeying(
    scores_of: ScoresOfChild, constraints: Constraints, max_parents: int, reward: float = 0.0
) -> ScoresOfChild:
    """Minus infinity for the families that do not obey, and a reward for required adjacencies."""
    n = len(constraints.names)
    parent_sets = subsets_of(n - 1, max_parents)
    arrows = np.where(constraints.forbidden, -np.inf, reward * constraints.neighbours())
    scores_of = with_arrow_scores(scores_of, arrows, max_parents)

    def count(child: int, among: Flags) -> Floats:
        return parent_sets.fold(np.add, np.delete(among, child).astype(np.float64))

    def obeying_scores(child: int) -> Floats:
        scores, required = scores_of(child), constraints.required[child]
        scores[parent_sets.first[min(max_parents, constraints.max_parents[child]) + 1] :] = -np.inf
        if required.any():
            scores[count(child, required) < required.sum()] = -np.inf
        for among in (among for own, among in constraints.one_of if own == child):
            scores[count(child, np.isin(np.arange(n), list(among))) == 0] = -np.inf
        return scores

    return obeying_scores


def _landmarks(scores: Floats, own: float) -> tuple[float, float]:
    return scores.max(), own if own > -np.inf else scores[scores > -np.inf].min()


def _parents_among(families: Families, arrows: Flags) -> Floats:
    padded = np.pad(arrows, ((0, 0), (0, 1)))
    return np.asarray(padded[families.child[:, None], families.parents].sum(axis=1))


def _differences(one: Constraints, other: Constraints) -> Flags:
    """The variables whose families the two treat differently."""
    changed = ((one.forbidden != other.forbidden) | (one.required != other.required)).any(axis=1)
    changed[[child for child, _ in set(one.one_of) ^ set(other.one_of)]] = True
    changed[[v for pair in set(one.adjacent) ^ set(other.adjacent) for v in pair]] = True
    return np.asarray(changed | (one.max_parents != other.max_parents))
