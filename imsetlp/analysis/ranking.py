"""The runners-up: the best equivalence classes, in order."""

import functools
import math
from collections import defaultdict
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from imsetlp.analysis.listing.cases import cases_of
from imsetlp.analysis.listing.lister import Lister
from imsetlp.graphs import DAG, Arrow, essential_graph
from imsetlp.graphs.dag import parent_lists
from imsetlp.graphs.essential import separated_arrows
from imsetlp.knowledge.orienting import known_arrows
from imsetlp.problem import Problem
from imsetlp.result_parts import EdgeShare, RankedNetwork, RankingSummary
from imsetlp.runtime.arrays import Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.candidates import Candidates
from imsetlp.solvers.incumbent import tolerance
from imsetlp.solvers.optimum import Found

if TYPE_CHECKING:
    from imsetlp.solvers.branch_and_cut.cuts import Cuts

# The cap on a list that only `within` limits.
MOST_WITHIN = 1000

_LARGEST_LOG = 700.0  # of a Bayes factor that a float can hold
# How far below the optimum, in score, the first round looks.
_FIRST_DEPTH = 0.1
# While less than a share of the list is filled, the depth grows by a factor. Classes multiply
# quickly with depth, and so does the work, so the last steps are short.
_GROWTH = ((0.05, 2.0), (0.3, 1.5), (math.inf, 1.2))
# Up to this many variables, all networks fit in a small diagram, so one round will do.
_TINY = 6
# A list that is still short this far down has few networks to draw on, so all are taken.
_DEEP, _BOTTOM = 1e9, 1e300


class Ranking:
    """Lists what lies within some depth of the best, and goes deeper until that is enough.

    `networks` is at all times the top of the true list.
    """

    def __init__(self, problem: Problem, best: Found, top: int | None, within: float | None):
        self._problem, self._best = problem, best
        self._most = MOST_WITHIN if top is None else top
        self._within = _BOTTOM if within is None else within + tolerance(best.score)
        # One more shows whether the cap has cut the list short.
        self._wanted = self._most + (within is not None)
        self.networks, self._complete = [best], False
        self._compelled = functools.cache(self._compelled_in)
        self._class = functools.cache(self._class_of)

    def run(self, candidates: Candidates, cuts: "Cuts | None", watch: Watch) -> None:
        """`cuts` are those of the search for the optimum."""
        constraints, groups = self._problem.constraints, self._groups()
        rewards = candidates.reward * len(constraints.adjacent)
        best = self._best.score + rewards
        cases = cases_of(constraints, candidates, best, cuts, watch)
        listers = [
            Lister(case, candidates, groups, watch)
            for case in sorted(cases, key=lambda case: -case.ceiling)
        ]
        depth = min(_FIRST_DEPTH if len(constraints.names) > _TINY else _BOTTOM, self._within)
        while True:
            listed = self._best_of_all(listers, best - depth, watch)
            if watch.stopped:
                return
            self._keep([found.less(rewards) for found in listed])
            if len(listed) == self._wanted or depth == self._within:
                self._complete = len(listed) <= self._most
                return
            depth = min(self._within, _deeper(depth, len(listed) / self._wanted))

    def record(self) -> dict[str, Any]:
        """The fields `top` and `ranking` of a result."""
        complete, networks, problem = self._complete, self.networks, self._problem
        weights = np.exp([found.score - self._best.score for found in networks])
        shares = (weights / weights.sum()).tolist()
        evidence = [found.score - problem.log_prior(found.dag) for found in networks]
        top = [
            RankedNetwork(
                score=found.score,
                parents=parent_lists(found.dag),
                bayes_factor=math.exp(min(_LARGEST_LOG, own - evidence[0])),
                log_bayes_factor=own - evidence[0],
                share=share,
            )
            for found, own, share in zip(networks, evidence, shares, strict=True)
        ]
        ranking = RankingSummary(
            of="equivalence classes" if problem.has_classes else "DAGs",
            complete=complete,
            cap=self._most,
            edge_shares=self._edge_shares(networks, shares),
        )
        return {"top": top, "ranking": ranking}

    def _best_of_all(self, listers: list[Lister], threshold: float, watch: Watch) -> list[Found]:
        """A class may have DAGs in several cases. Once the list is full, its last sets the bar."""
        listed: list[Found] = []
        for lister in listers:
            classes: dict[Hashable, Found] = {}
            more = lister.best(self._wanted, threshold)
            for found in sorted(listed + more, key=lambda found: -found.score):
                if watch.stopped:
                    return []
                if len(classes) < self._wanted:
                    self._compelled(found.dag)  # Here it counts towards the time limit.
                    classes.setdefault(self._class(found.dag), found)
            if len(listed := list(classes.values())) == self._wanted:
                threshold = listed[-1].score
        return listed

    def _keep(self, listed: list[Found]) -> None:
        """The optimum itself comes first, whatever ties with it."""
        best = self._best
        others = [found for found in listed if self._class(found.dag) != self._class(best.dag)]
        capped = [found._replace(score=min(found.score, best.score)) for found in others]
        self.networks = [best, *capped][: self._most]

    def _class_of(self, dag: DAG) -> Hashable:
        if not self._problem.has_classes:
            return dag
        graph = essential_graph(dag, separated_arrows(dag, self._problem.targets))
        return graph.arrows, graph.edges

    def _compelled_in(self, dag: DAG) -> tuple[Arrow, ...]:
        if not (problem := self._problem).has_classes:
            return dag.arrows
        known = known_arrows(dag, problem.constraints) + separated_arrows(dag, problem.targets)
        return essential_graph(dag, known).arrows

    def _groups(self) -> Ints | None:
        """A number for each variable, equal where no experiment parts two. None with no classes."""
        if not (problem := self._problem).has_classes:
            return None
        marks = [[True, *(name in own for own in problem.targets)] for name in problem.names]
        return np.unique(marks, axis=0, return_inverse=True)[1].ravel()

    def _edge_shares(self, networks: list[Found], shares: list[float]) -> list[EdgeShare]:
        present: dict[Arrow, float] = defaultdict(float)
        directed: dict[Arrow, float] = defaultdict(float)
        for (dag, *_), share in zip(networks, shares, strict=True):
            for tail, head in dag.arrows:
                present[min(tail, head), max(tail, head)] += share
            for arrow in self._compelled(dag):
                directed[arrow] += share
        edges = []
        for pair, share in sorted(present.items(), key=lambda item: (-round(item[1], 9), item[0])):
            tail, head = max(pair, pair[::-1], key=directed.__getitem__)
            forward, backward = directed[tail, head], directed[head, tail]
            edges.append(
                EdgeShare(
                    tail=tail,
                    head=head,
                    directed=forward > share / 2 + 1e-9,
                    share=min(1.0, share),
                    forward=forward,
                    backward=backward,
                )
            )
        return edges


def _deeper(depth: float, filled: float) -> float:
    if depth > _DEEP:
        return _BOTTOM
    return depth * next(factor for share, factor in _GROWTH if filled < share)
