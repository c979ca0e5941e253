"""What every local search shares: the networks that it may visit, and the best one so far."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from imsetlp.graphs import DAG
from imsetlp.graphs.numbered import Parents, named_dag
from imsetlp.knowledge.constraints import Constraints
from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.extensions import Members, joined, without
from imsetlp.scores.families import Families, sorted_families
from imsetlp.scores.on_demand import FamilyScorer

Network = tuple[Members, ...]  # the parents of each variable

_NEAR_ADDITIONS = 20


def rounding(score: float) -> float:
    """Changes of a network's score up to this size count as none."""
    return 1e-9 + 1e-12 * abs(score)


@dataclass(frozen=True)
class Landscape:
    """The `constraints` hold the parent limit too."""

    scorer: FamilyScorer
    constraints: Constraints
    useful: Flags  # [child, parent]: the arrows that are allowed, and may change a score
    watch: Watch
    scores_any_family: bool  # even one that is over the parent limit
    parent_cost: float  # about what a needless parent costs

    @property
    def n(self) -> int:
        return self.scorer.n

    def score(self, network: Network) -> float:
        return math.fsum(map(self.scorer.score, range(self.n), network))

    def dag(self, network: Network) -> DAG:
        return named_dag(network, self.constraints.names)

    def extras(self, child: int, parents: Members) -> Ints:
        """The variables that may join these parents."""
        free = self.useful[child] & (len(parents) < self.constraints.max_parents[child])
        free[list(parents)] = False
        return np.flatnonzero(free)

    def toggled(self, child: int, parents: Members) -> Floats:
        """For each variable, the child's score if that one joins its parents or leaves them."""
        scores, extras = np.full(self.n, -np.inf), self.extras(child, parents)
        scores[extras] = self.scorer.extended(child, parents, extras)
        for parent in parents:
            if not self.constraints.required[child, parent]:
                scores[parent] = self.scorer.score(child, without(parents, parent))
        return scores

    def families_near(self, network: Parents) -> Families:
        """Its own, the empty ones, each with a parent fewer, and the best with a parent more."""
        scores: dict[tuple[int, Members], float] = {}
        for child, parents in enumerate(tuple(sorted(own)) for own in network):
            toggled = self.toggled(child, parents)
            for other in {
                *parents,
                *np.argsort(-toggled, kind="stable")[:_NEAR_ADDITIONS].tolist(),
            }:
                changed = without(parents, other) if other in parents else joined(parents, other)
                scores[child, changed] = toggled[other]
            scores |= {(child, own): self.scorer.score(child, own) for own in (parents, ())}
        width = 1 + max(map(len, network))
        padded = np.array([[*own, *[self.n] * (width - len(own))] for _, own in scores])
        children, values = np.array([child for child, _ in scores]), np.array([*scores.values()])
        families = sorted_families(self.n, children, padded, values)[0]
        return families.take(families.score > -np.inf)


class Best:
    """The best network so far. Each new one is announced."""

    def __init__(self, start: Network, announce: Callable[[Network, float], None]) -> None:
        self.network, self.score, self._announce = start, -math.inf, announce

    def consider(self, network: Network, score: float) -> bool:
        """Whether the network is the new best."""
        if better := score - rounding(score) > self.score:
            self.network, self.score = network, score
            self._announce(network, score)
        return better
