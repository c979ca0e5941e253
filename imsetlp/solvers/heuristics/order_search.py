"""Search over orders: the `order` method, and the source of networks where no proof is in reach.

Each round anneals the order of the best network so far, and is longer than the last. Parent sets
are regrown greedily as the order changes, which finds families of any size but misses parents that
help only together. So some rounds anneal instead over a pool: all the small families, and the
larger ones that networks have had.
"""

from collections.abc import Callable
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np

from imsetlp.graphs.reachability import paths_to
from imsetlp.knowledge.constraints import Ban, Constraints
from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.runtime.budget import Budget
from imsetlp.scores.candidates import Candidates, obeying_families
from imsetlp.scores.families import (
    Families,
    distinct,
    joined_families,
    no_families,
    smallest,
    sorted_families,
)
from imsetlp.scores.neighbours import MOST_PARENTS, NeighbourScorer
from imsetlp.solvers.heuristics.annealing import Annealer, sweep_seconds
from imsetlp.solvers.heuristics.climbing import climb, shake
from imsetlp.solvers.heuristics.family_store import CHOSEN, MET
from imsetlp.solvers.heuristics.landscape import Best, Landscape, Network
from imsetlp.solvers.heuristics.moves import Walk
from imsetlp.solvers.heuristics.regrowth import Regrowth
from imsetlp.solvers.tuning import ORDERS, SEARCH

_MOST_POOLED = 300_000
# Seconds on the fixed scale: what Python spends on a round for each variable, without knowledge of
# paths and with it, and what it takes to put one family in a pool.
_SECONDS_A_VARIABLE, _SECONDS_TO_CLIMB, _SECONDS_A_FAMILY = 2e-5, 3e-4, 6e-7
_LEAST_POOL_SECONDS = 0.02


class OrderSearch:
    """With no `scorer`, the `small` families are all that there are.

    They take `small_seconds` to score, so they are not asked for until as much work has been done.
    """

    def __init__(
        self,
        land: Landscape,
        best: Best,
        scorer: NeighbourScorer | None,
        small: Callable[[], Candidates],
        small_seconds: float,
        random: np.random.Generator,
        budget: Budget,
    ) -> None:
        self.land, self.best, self._random, self.budget = land, best, random, budget
        self._regrowth = scorer and Regrowth(scorer, land.watch.stop, random)
        self._small, self._chosen = small, no_families(land.n)
        self._pool_seconds, self._unpooled_seconds = small_seconds, 0.0
        self._round, self._last_gain, self._sweep_seconds = 0, 0, 0.0

    @property
    def finished(self) -> bool:
        return self.land.watch.stopped or self.budget.exhausted or self._stalled

    def run(self, seconds: float = np.inf) -> None:
        """Do rounds until the search has finished, or has done so much work in all."""
        while not self.finished and self.budget.spent < seconds:
            before, network = self.best.score, self._start()
            constraints = _local_constraints(self.land, network)
            if self._regrowth and max(map(len, network)) < MOST_PARENTS:
                network = self._regrow(self._regrowth, constraints, network)
            self._round += 1
            due = self._unpooled_seconds > 2 * max(self._pool_seconds, _LEAST_POOL_SECONDS)
            if not self._regrowth or due or (self._stalled and self.best.score == before):
                network = self._anneal_pool(constraints, network)
            if self._climbs and not self.land.watch.stopped:
                climb(Walk(self.land, network, self._random), self.best)
            each = _SECONDS_TO_CLIMB if self._climbs else _SECONDS_A_VARIABLE
            self.budget.spend(each * self.land.n)
            if self.best.score > before:
                self._last_gain = self._round

    def families(self, most: int = _MOST_POOLED) -> Families:
        """Those that networks have had, and as many more of those that were met as fit."""
        if not self._regrowth:
            return self._chosen
        store = self._regrowth.store
        ranks = (store.ranked(rank) for rank in range(MET, CHOSEN))
        numbers = next((own for own in ranks if len(own) <= most), store.ranked(CHOSEN)[-most:])
        return distinct(joined_families([self._chosen, store.families(numbers)]))

    @property
    def _climbs(self) -> bool:
        """Only moves of single arrows can change how a network meets knowledge about paths."""
        return not self._regrowth or not self.land.constraints.local

    @property
    def _sweeps(self) -> int:
        growth = ORDERS.growth ** min(self._round, 100)
        return int(min(ORDERS.first_sweeps * growth, ORDERS.most_sweeps))

    @property
    def _stalled(self) -> bool:
        usual = SEARCH.share_for_orders * SEARCH.seconds
        patience = ORDERS.patience * max(1.0, self.budget.seconds / usual)
        enough = min(ORDERS.least_sweeps_a_variable * self.land.n, ORDERS.most_sweeps)
        return self._round - self._last_gain >= patience and self._sweeps >= enough

    def _start(self) -> Network:
        if not self._climbs:
            return self.best.network
        walk = Walk(self.land, self.best.network, self._random)
        shake(walk)
        return walk.network if walk.score > -np.inf else self.best.network

    def _temperatures(self, sweeps: int) -> Floats:
        heat = ORDERS.heats[self._round % len(ORDERS.heats)] * self.land.parent_cost
        return np.append(heat * np.geomspace(1, ORDERS.cooling, max(1, sweeps - 1)), 0.0)

    def _regrow(self, regrowth: Regrowth, constraints: Constraints, network: Network) -> Network:
        if regrowth.store.crowded:
            chosen = self.families(_MOST_POOLED // 10)
            self._chosen = chosen.take(
                self._random.random(chosen.size) * chosen.size < _MOST_POOLED
            )
            regrowth.forget()
        before, order = regrowth.seconds, _order_of(network)
        if not any(network):
            regrowth.anneal(constraints, order, network, np.empty(0), 0.0, -np.inf)
            order = _spanning_order(regrowth.gains())
        # A round that the budget cuts short would end while it is still hot.
        sweeps = int(min(self._sweeps, self.budget.left / (self._sweep_seconds + 1e-9)))
        temperatures = self._temperatures(sweeps)
        reach = ORDERS.reach * self.land.parent_cost + ORDERS.reach_a_temperature * temperatures[0]
        found = regrowth.anneal(constraints, order, network, temperatures, reach, self.budget.left)
        self.budget.spend(seconds := regrowth.seconds - before)
        self._sweep_seconds = seconds / len(temperatures)
        self._unpooled_seconds += seconds
        return self._consider(found, np.arange(found.size), network)

    def _anneal_pool(self, constraints: Constraints, network: Network) -> Network:
        if self.land.watch.stopped or self.budget.left < self._pool_seconds:
            return network
        scores = self._small().local_scores(constraints)
        if scores is None:
            return network
        pool = scores.families
        if self._regrowth:
            met = obeying_families(self.families(_MOST_POOLED // 10), constraints)
            pool = joined_families([smallest(pool, _MOST_POOLED), met])
        if (np.diff(pool.start) == 0).any():
            return network
        families, floor = _with_stand_ins(pool)
        self._pool_seconds = _SECONDS_A_FAMILY * families.size
        affordable = max(self._pool_seconds, _LEAST_POOL_SECONDS) / sweep_seconds(families)
        sweeps = int(np.clip(affordable, 3, max(3, self._sweeps)))
        temperatures = self._temperatures(sweeps)
        if not self._regrowth:  # Listed scores may be on any scale.
            spread = (pool.score[pool.best] - floor).mean() * 10 ** self._random.uniform(-3, -1)
            temperatures *= spread / temperatures[0]
        annealer = Annealer(families, self.land.watch.stop, int(self._random.integers(2**63)))
        choice = annealer.improve(_order_of(network), temperatures)[1]
        self.budget.spend(self._pool_seconds + sweeps * sweep_seconds(families))
        self._unpooled_seconds = 0.0
        if (families.score[choice] < floor).any():
            return network
        return self._consider(families, choice, network)

    def _consider(self, families: Families, choice: Ints, otherwise: Network) -> Network:
        score = float(families.score[choice].sum())
        if score == -np.inf:
            return otherwise
        network = tuple(tuple(families.parents_of(family)) for family in choice)
        self.best.consider(network, score)
        return network


def _order_of(network: Network) -> Ints:
    return np.array(list(TopologicalSorter(dict(enumerate(network))).static_order()))


def _spanning_order(gains: Floats) -> Ints:
    """The order in which Prim's method would add the variables, so each follows a close one."""
    gains, order = np.maximum(gains, gains.T), np.empty(len(gains), np.int64)
    nearest = 1e-9 * gains.max(axis=1)
    for place in range(len(order)):
        variable = order[place] = nearest.argmax()
        nearest = np.where(nearest < 0, -1.0, np.maximum(nearest, gains[variable]))
        nearest[variable] = -1.0
    return order


def _with_stand_ins(real: Families) -> tuple[Families, Floats]:
    """Give each variable an empty parent set, which loses more than all the others can gain.

    Also return each variable's lowest real score.
    """
    n, tops, bottoms = real.n, real.score[real.best], real.score[real.worst]
    scores = bottoms - (tops - bottoms).sum() - 1
    stand_ins = sorted_families(n, np.arange(n), np.full((n, 1), n), scores)[0]
    return joined_families([real, stand_ins]), bottoms


def _local_constraints(land: Landscape, network: Network) -> Constraints:
    """Constraints on single families, which the network meets, that imply all the knowledge.

    They fix its required adjacencies and paths, and fence in the descendants of non-ancestors.
    """
    constraints, everyone = land.constraints, set(range(land.n))
    arrows = [(a, b) if a in network[b] else (b, a) for a, b in constraints.adjacent]
    for first, last in constraints.ancestors:
        arrows += pairwise(paths_to(network, [last])[first])
    above = [set(paths_to(network, [last])) for _, last in constraints.non_ancestors]
    fences = [Ban(list(everyone - inside), list(inside)) for inside in above]
    bare = replace(constraints, forbidden=~land.useful, adjacent=[], ancestors=[], non_ancestors=[])
    return bare.banning(*fences).requiring(arrows)
