"""What every local search shares: the networks that it may visit, and the best one so far."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from imsetlp.graphs import DAG
from imsetlp.graphs.numbered import named_dag
from imsetlp.knowledge.constraints import Constraints
from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.extensions import Members, without
from imsetlp.scores.on_demand import FamilyScorer

Network = tuple[Members, ...]  # the parents of each variable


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
