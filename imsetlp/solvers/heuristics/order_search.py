"""Search over orders as a method of its own: under knowledge, and finding families as it goes."""

from collections.abc import Callable
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import chain, pairwise

import numpy as np

from imsetlp.graphs.numbered import paths_to
from imsetlp.knowledge.constraints import Ban, Constraints
from imsetlp.scores.candidates import Candidates, ListedCandidates
from imsetlp.scores.extensions import Members, joined, without
from imsetlp.scores.families import Families, joined_families, sorted_families
from imsetlp.solvers.heuristics.annealing import OrderSearch
from imsetlp.solvers.heuristics.climbing import climb, shake
from imsetlp.solvers.heuristics.landscape import Best, Landscape, Network
from imsetlp.solvers.heuristics.moves import Walk

_ROUNDS, _MOST_SWEEPS = 20, 200
# The work of one round, in families looked at.
_WORK = 10_000_000
_MOST_FAMILIES, _EXTENSIONS = 500_000, 20


def order_search(
    land: Landscape,
    best: Best,
    random: np.random.Generator,
    cheap: Callable[[], Candidates],
    listed: bool,
) -> None:
    """Anneal the order over the families known so far, climb, and note the families nearby.

    `cheap` scores the small families wholesale, and a climb gives an answer meanwhile. Where all
    families are `listed`, there is nothing to wait for, and none to find.
    """
    walk, pool, scored = Walk(land, best.network, random), None if listed else _Pool(land), None
    if pool:
        climb(walk, best)
    candidates = cheap()
    for _ in range(_ROUNDS):
        ended = walk.network
        walk.go_to(best.network)
        shake(walk)
        case = _case_of(land, walk.network)
        if pool:
            pool.explore(ended, walk.network)
        if scored is None or not land.constraints.local:
            scores = candidates.local_scores(case)
            if scores is None:
                return
            scored = _smallest(scores.families) if pool else scores.families
        if land.watch.stopped:
            return
        families = joined_families([scored, pool.obeying(case, walk.network)]) if pool else scored
        if (network := _annealed(families, walk)) is not None:
            walk.go_to(network)
            best.consider(network, walk.score)
            if pool:
                pool.explore(network)
        climb(walk, best)


class _Pool:
    """The families that the search has met."""

    def __init__(self, land: Landscape) -> None:
        self._land = land
        self._scores: dict[tuple[int, Members], float] = {}
        self._explored: set[tuple[int, Members]] = set()

    def explore(self, *networks: Network) -> None:
        """Note each family and each with a parent less, and the best extensions of them all."""
        for child, parents in chain.from_iterable(map(enumerate, networks)):
            for base in (parents, (), *(without(parents, parent) for parent in parents)):
                if (child, base) not in self._explored and not self._land.watch.stopped:
                    self._explored.add((child, base))
                    self._extend(child, base)

    def obeying(self, case: Constraints, network: Network) -> Families:
        n, width = self._land.n, max(len(parents) for _, parents in self._scores)
        child = np.array([child for child, _ in self._scores])
        parents = np.array([[*own, *[n] * (width - len(own))] for _, own in self._scores], np.int64)
        score = np.array(list(self._scores.values()))
        families, _ = sorted_families(n, child, parents, score)
        scored = families.take(families.score > -np.inf)
        return ListedCandidates(scored, case, self._land.dag(network)).local_scores(case).families

    def _extend(self, child: int, base: Members) -> None:
        scorer, extras = self._land.scorer, self._land.extras(child, base)
        own = self._scores[child, base] = scorer.score(child, base)
        scores = scorer.extended(child, base, extras)
        for k in np.argsort(-scores, kind="stable")[:_EXTENSIONS]:
            if scores[k] > own:
                self._scores[child, joined(base, int(extras[k]))] = scores[k]


def _smallest(families: Families) -> Families:
    """Where pruning leaves too many, the search has to find the larger ones as it goes."""
    sizes = families.sizes()
    return families.take((np.bincount(sizes).cumsum() <= _MOST_FAMILIES)[sizes])


def _case_of(land: Landscape, network: Network) -> Constraints:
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


def _annealed(real: Families, walk: Walk) -> Network | None:
    """The network of a better order than the walk's, unless that needs a stand-in."""
    n, random = real.n, walk.random
    if (np.diff(real.start) == 0).any():
        return None
    tops, bottoms = real.score[real.best], real.score[real.worst]
    spread = float((tops - bottoms).sum())
    # Each variable needs an empty parent set. A stand-in loses more than all others can gain.
    stand_ins = sorted_families(n, np.arange(n), np.full((n, 1), n), bottoms - spread - 1)[0]
    families = joined_families([real, stand_ins])
    sweeps = np.clip(_WORK // (families.size + n * n // 3), 2, _MOST_SWEEPS)
    heat = spread / n * 10 ** random.uniform(-3, -1)
    temperatures = np.append(heat * np.geomspace(1, 0.05, sweeps), [0.0, 0.0])
    order = np.array(list(TopologicalSorter(dict(enumerate(walk.network))).static_order()))
    search = OrderSearch(families, walk.land.watch.stop, int(random.integers(2**63)))
    _, choice = search.improve(order, temperatures)
    if (families.score[choice] < bottoms).any():
        return None
    return tuple(tuple(families.parents_of(family)) for family in choice)
