"""One Markov chain over the DAGs that a problem allows."""

from typing import NamedTuple

import numpy as np

from imsetlp.analysis.sampling import arrows
from imsetlp.analysis.sampling.arrows import Graph, move_arrows, score_families
from imsetlp.analysis.sampling.blocks import Block, Shortlist, move_block, new_block
from imsetlp.analysis.sampling.scoring import Scorer, Scores
from imsetlp.graphs import DAG
from imsetlp.problem import Problem
from imsetlp.runtime.arrays import Bytes, Flags, Floats, Words
from imsetlp.runtime.bits import random_state
from imsetlp.runtime.jit import kernel
from imsetlp.runtime.watch import Watch


class Pace(NamedTuple):
    """A step is one block move, and then some moves of single arrows."""

    steps: int  # between two snapshots
    arrow_moves: int
    power: float = 1.0  # Below 1, block moves see a flatter posterior.


class Stretch(NamedTuple):
    """What a chain saw in one run."""

    frequency: Floats  # [child, parent], over all steps
    snapshots: Bytes  # [snapshot, child]: the parents, as packed bits
    seconds: Floats  # on the fixed scale: in block moves, and in moves of single arrows


class Chain:
    """It starts at `dag`. The same seed gives the same run."""

    def __init__(self, problem: Problem, dag: DAG, seed: int, watch: Watch) -> None:
        n, known = len(problem.names), problem.constraints.limited_to(problem.max_parents)
        self._scorer, self._stop = Scorer(problem, watch), watch.stop
        salt = np.random.default_rng(0).integers(2**64, size=(2, n), dtype=np.uint64)
        cases = [known.forbidden, known.required, known.neighbours()]
        rule = np.select(cases, [arrows.FORBIDDEN, arrows.REQUIRED, arrows.JOINED], arrows.FREE)
        parents, size, mark = np.zeros((n, n), np.int64), *np.zeros((2, n), np.int64)
        rules = rule.astype(np.uint8), known.max_parents.astype(np.int64)
        self._graph = Graph(parents, size, salt[0].copy(), salt, *rules, mark, random_state(seed))
        for child, own in enumerate(known.parents_in(dag)):
            parents[child, : len(own)], size[child] = own, len(own)
            self._graph.key[child] ^= np.bitwise_xor.reduce(salt[1, own])

    @property
    def seconds(self) -> float:
        """The work so far, on the fixed scale."""
        return float(self._scorer.scores.work[0])

    def keys(self, child: int, families: Flags) -> Words:
        """The hashes of parent sets, which are given as [family, parent]. All chains share them."""
        salt = self._graph.salt
        return np.asarray(salt[0, child] ^ np.bitwise_xor.reduce(salt[1] * families, axis=1))

    def scores(self, child: int, families: Flags) -> Floats:
        keys, found = self.keys(child, families), np.empty(len(families))
        rows = np.column_stack([families.sum(axis=1), np.argsort(~families, stable=True)])
        score_families(self._scorer.scores, child, rows, keys, found)
        self._scorer.check()
        return found

    def run(self, shortlist: Shortlist, pace: Pace, snapshots: int) -> Stretch:
        n = len(self._graph.size)
        packed = np.zeros((snapshots, n, -(-n // 8)), np.uint8)
        stretch, block = Stretch(np.zeros((n, n)), packed, np.zeros(2)), new_block(shortlist)
        _run(self._graph, self._scorer.scores, shortlist, block, pace, stretch, self._stop)
        self._scorer.check()
        return stretch._replace(frequency=stretch.frequency / (snapshots * pace.steps))


@kernel
def _run(
    graph: Graph,
    scores: Scores,
    shortlist: Shortlist,
    block: Block,
    pace: Pace,
    stretch: Stretch,
    stop: Flags,
) -> None:
    """Move the chain on, and take a snapshot of its graph after each run of steps."""
    for snapshot in stretch.snapshots:
        for _ in range(pace.steps):
            if stop[0]:
                return
            began = scores.work[0]
            move_block(graph, shortlist, block, pace.power, scores.work)
            between = scores.work[0]
            for _ in range(pace.arrow_moves):
                move_arrows(graph, scores, block.members[:1])
            stretch.seconds[0] += between - began
            stretch.seconds[1] += scores.work[0] - between
            for child, size in enumerate(graph.size):
                for parent in graph.parents[child, :size]:
                    stretch.frequency[child, parent] += 1
        for child, size in enumerate(graph.size):
            for parent in graph.parents[child, :size]:
                snapshot[child, parent >> 3] |= 128 >> (parent & 7)
