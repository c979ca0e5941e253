"""Several chains: how they warm up, when they stop, and whether they agree."""

import math
from typing import NamedTuple

import numpy as np

from imsetlp.analysis.sampling.chain import Chain, Pace, Stretch
from imsetlp.analysis.sampling.shortlisting import Shortlister
from imsetlp.graphs import DAG
from imsetlp.problem import Problem
from imsetlp.runtime.arrays import Bytes, Floats
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import Families

CHAINS = 4
# Sampling ends once no arrow has a larger standard error.
TARGET_ERROR = 0.005
KEPT_DAGS = 1000

# All chains but the first are scattered under these powers of the posterior, so that their
# agreement is not merely that of a common start.
_POWERS = (0.005, 0.01, 0.02, 0.04, 0.07, 0.12, 0.2, 0.3, 0.45, 0.7)
_WARM_UP_ROUNDS, _WARM_UP_SNAPSHOTS = 4, 250
# A round of all the chains takes this share of the budget at most, and this many steps a variable.
_SHARE_FOR_A_ROUND, _STEPS_A_VARIABLE = 0.015, 50
# The work on single arrows, over that on blocks.
_ARROWS_TO_BLOCKS = 0.3
# Each chain's run is cut into this many batches, whose spread gives the standard error.
_BATCHES = 8
# Sampling ends in time for a time limit, even if the next batch is twice as long and runs slowly.
_BATCHES_IN_RESERVE = 4


class Sample(NamedTuple):
    """What the chains found after their warm-up. Matrices are indexed [child, parent]."""

    probability: Floats
    error: Floats
    disagreement: Floats  # between the two chains that differ most
    dags: Bytes  # [DAG, child]: the parents, as packed bits
    steps: int


def sample(
    problem: Problem, dag: DAG, promising: Families, seed: int, seconds: float, watch: Watch
) -> Sample | None:
    """Run chains from `dag` for at most about so much counted work. None if the watch stops."""
    chains = _Chains(problem, dag, promising, seed, _SHARE_FOR_A_ROUND * seconds, watch)
    chains.warm_up()
    batches: list[Floats] = []  # [chain, child, parent]
    snapshots: list[Bytes] = []
    rounds = 1  # in a batch
    while not watch.stopped:
        total, began = np.zeros((CHAINS, *problem.arrow_scores.shape)), watch.elapsed
        for _ in range(rounds):
            stretches = chains.run(snapshots=_snapshots_a_round(chains.steps))
            total += [stretch.frequency for stretch in stretches]
        batches.append(total / rounds)
        snapshots.append(np.array([stretch.snapshots for stretch in stretches]))
        if len(batches) >= _BATCHES and not watch.stopped:
            steps = CHAINS * len(batches) * rounds * chains.steps
            found = _summary(np.array(batches), snapshots, steps)
            precise = found.error.max() <= TARGET_ERROR
            late = watch.seconds_left < _BATCHES_IN_RESERVE * (watch.elapsed - began)
            if precise or late or chains.seconds + rounds * chains.round_seconds > seconds:
                return found
        if len(batches) == 2 * _BATCHES:
            batches = [(a + b) / 2 for a, b in zip(batches[::2], batches[1::2], strict=True)]
            snapshots, rounds = snapshots[::2], 2 * rounds
    return None


def _snapshots_a_round(steps: int) -> int:
    return min(steps, math.ceil(KEPT_DAGS / CHAINS / _BATCHES))


def _summary(batches: Floats, snapshots: list[Bytes], steps: int) -> Sample:
    """`batches` is indexed [batch, chain, child, parent]."""
    by_chain, pooled = batches.mean(axis=0), batches.reshape(-1, *batches.shape[2:])
    # Batches understate the error of chains that move slowly, and four chains give it roughly.
    error = np.maximum(*(own.std(axis=0, ddof=1) / len(own) ** 0.5 for own in (pooled, by_chain)))
    dags = np.concatenate(np.concatenate(snapshots, axis=1))
    kept = np.linspace(0, len(dags) - 1, min(len(dags), KEPT_DAGS)).astype(int)
    return Sample(by_chain.mean(axis=0), error, np.ptp(by_chain, axis=0), dags[kept], steps)


class _Chains:
    """They share a shortlist and a pace, both of which are fixed once the warm-up is over."""

    def __init__(
        self,
        problem: Problem,
        dag: DAG,
        promising: Families,
        seed: int,
        seconds_a_round: float,
        watch: Watch,
    ) -> None:
        self._n = n = len(problem.names)
        self._watch, self._seconds_a_round = watch, seconds_a_round
        seeds = np.random.SeedSequence(seed).generate_state(CHAINS, np.uint64).tolist()
        self._chains = [Chain(problem, dag, own, watch) for own in seeds]
        self._shortlister = Shortlister(promising, self._chains[0])
        start = np.zeros((n, n), np.bool_)
        for child, own in enumerate(problem.constraints.parents_in(dag)):
            start[child, own] = True
        self._shortlist = self._shortlister.after(np.packbits(start[None], axis=2))
        self.steps, self._arrow_moves, self.round_seconds = n, 1, 0.0  # of a round

    @property
    def seconds(self) -> float:
        return sum(chain.seconds for chain in self._chains)

    def warm_up(self) -> None:
        self._adapt(self.run(self.steps))
        self._adapt(self.run(_WARM_UP_SNAPSHOTS))
        for power in _POWERS:
            self._run_each(self._chains[1:], Pace(1 + self.steps // 4, 0, power), 1)
        for _ in range(_WARM_UP_ROUNDS):
            self._adapt(self.run(_WARM_UP_SNAPSHOTS))
        self.steps -= self.steps % _snapshots_a_round(self.steps)
        self.run(1)

    def run(self, snapshots: int) -> list[Stretch]:
        """One round of each chain."""
        snapshots = min(snapshots, self.steps)
        pace = Pace(self.steps // snapshots, self._arrow_moves)
        stretches = self._run_each(self._chains, pace, snapshots)
        self.round_seconds = sum(float(stretch.seconds.sum()) for stretch in stretches)
        return stretches

    def _run_each(self, chains: list[Chain], pace: Pace, snapshots: int) -> list[Stretch]:
        return self._watch.map(lambda chain: chain.run(self._shortlist, pace, snapshots), chains)

    def _adapt(self, stretches: list[Stretch]) -> None:
        if self._watch.stopped:
            return
        self._shortlist = self._shortlister.after(*(stretch.snapshots for stretch in stretches))
        steps = self.steps - self.steps % len(stretches[0].snapshots)
        block, arrows = np.sum([stretch.seconds for stretch in stretches], axis=0) / steps
        arrows /= self._arrow_moves
        self._arrow_moves = int(np.clip(_ARROWS_TO_BLOCKS * block / arrows, 1, self._n))
        affordable = self._seconds_a_round / (block + self._arrow_moves * arrows)
        self.steps = int(np.clip(affordable, 1, _STEPS_A_VARIABLE * self._n))
