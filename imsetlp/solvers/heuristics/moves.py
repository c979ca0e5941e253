"""A walk among DAGs that adds, deletes or reverses one arrow at a time."""

import math
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats
from imsetlp.scores.extensions import joined, without
from imsetlp.solvers.heuristics.landscape import Landscape, Network, rounding

# What a family that is left out counts as, so that a walk which starts on one leaves it first.
_LEFT_OUT = -1e200


class Move(NamedTuple):
    """Add the arrow if it is absent; else delete it, or reverse it."""

    tail: int
    head: int
    reverse: bool = False

    def applied_to(self, network: Network) -> Network:
        moved, toggle = list(network), without if self.tail in network[self.head] else joined
        moved[self.head] = toggle(network[self.head], self.tail)
        if self.reverse:
            moved[self.tail] = joined(network[self.tail], self.head)
        return tuple(moved)


class Walk:
    """Where the walk stands, and what each move from there would gain."""

    def __init__(self, land: Landscape, start: Network, random: np.random.Generator) -> None:
        n, self.land, self.random = land.n, land, random
        self.network: Network = ((),) * n
        self._own = np.array([land.scorer.score(v, ()) for v in range(n)])
        self._gain = np.full((n, n), -np.inf)  # [head, tail]: of adding or deleting
        self._unscored = set(range(n))
        # [v, w]: w is a child of v; a descendant; a descendant of a child.
        self._child, self._below, self._far_below = np.zeros((3, n, n), np.bool_)
        self.go_to(start)

    @property
    def score(self) -> float:
        return math.fsum(self._own.tolist())

    def go_to(self, network: Network) -> None:
        before, self.network, tails = self.network, network, set[int]()
        for v in (v for v, parents in enumerate(network) if parents != before[v]):
            tails |= set(before[v]) ^ set(network[v])
            self._child[list(before[v]), v] = False
            self._child[list(network[v]), v] = True
            self._own[v] = self.land.scorer.score(v, network[v])
            self._unscored.add(v)
        self._update_descendants(tails)

    def make(self, move: Move) -> None:
        self.go_to(move.applied_to(self.network))

    def allows(self, move: Move) -> bool:
        """Whether an arrow of the network may be deleted or reversed."""
        tail, head, land = move.tail, move.head, self.land
        if land.constraints.required[head, tail] or (
            move.reverse
            and (self._far_below[tail, head] or head not in land.extras(tail, self.network[tail]))
        ):
            return False
        moved = move.applied_to(self.network)
        return land.constraints.hold_across_families(moved) and all(
            land.scorer.score(v, moved[v]) > -np.inf for v in (tail, head)
        )

    def best_move(
        self, least: float, tabu: Flags | None = None, waiver: float = 0.0
    ) -> Move | None:
        """The move that gains most, if that is more than `least`. Chance settles ties.

        A move between a `tabu` pair has to gain more than `waiver`.
        """
        tails, heads = np.divmod(np.flatnonzero(self._child), n := self.land.n)
        toggles = self._toggle_gains()
        reversals = self._gain[heads, tails] + self._gain[tails, heads]
        reversals[self._far_below[tails, heads]] = -np.inf
        if tabu is not None:
            toggles[tabu & (toggles <= waiver)] = -np.inf
            reversals[tabu[heads, tails] & (reversals <= waiver)] = -np.inf
        gains, noise = np.append(toggles, reversals), self.rounding
        while (top := gains.max()) > least and not self.land.watch.stopped:
            ties = np.flatnonzero((gains >= top - noise) & (gains > least))
            chosen = int(ties[self.random.integers(len(ties))])
            if (arrow := chosen - n * n) < 0:
                move = Move(chosen % n, chosen // n)
            else:
                move = Move(int(tails[arrow]), int(heads[arrow]), reverse=True)
            if self.land.constraints.hold_across_families(move.applied_to(self.network)):
                return move
            gains[chosen] = -np.inf
        return None

    def step_up(self) -> bool:
        """Make the best move if it gains anything, and say whether it did."""
        if (move := self.best_move(self.rounding)) is None:
            return False
        before = np.maximum(self._own, _LEFT_OUT)
        self.make(move)
        # On nearly singular data a promised gain may be rounding, and lead round in a circle.
        return bool((np.maximum(self._own, _LEFT_OUT) - before).sum() > 0)

    @property
    def rounding(self) -> float:
        return rounding(self._own[self._own > -np.inf].sum())

    def _toggle_gains(self) -> Floats:
        while self._unscored and not self.land.watch.stopped:
            v = self._unscored.pop()
            self._gain[v] = self.land.toggled(v, self.network[v]) - max(self._own[v], _LEFT_OUT)
        gains = np.where(self._below, -np.inf, self._gain)
        for a, b in self.land.constraints.non_ancestors:
            to_b, from_a = self._below[:, b].copy(), self._below[a].copy()
            to_b[b] = from_a[a] = True
            gains[np.ix_(to_b, from_a)] = -np.inf
        return gains

    def _update_descendants(self, tails: set[int]) -> None:
        """After the children of `tails` have changed."""
        stale = tails.union(np.flatnonzero(self._below[:, list(tails)].any(axis=1)).tolist())
        order = TopologicalSorter({v: stale.intersection(self.network[v]) for v in stale})
        for v in reversed(list(order.static_order())):
            self._far_below[v] = self._below[self._child[v]].any(axis=0)
            self._below[v] = self._far_below[v] | self._child[v]
