"""Greedy equivalence search (Chickering, 2002), with a turning phase."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from imsetlp.errors import InputError
from imsetlp.names import places
from imsetlp.solvers.heuristics.landscape import Best, Landscape, Network, rounding
from imsetlp.solvers.heuristics.moves import Move
from imsetlp.solvers.heuristics.operators import Operator, Operators, deletions, insertions, turns
from imsetlp.solvers.heuristics.patterns import Pattern

# How far a detour may go over the parent limit.
_SPARE_PARENTS = 3


def equivalence_search(land: Landscape, best: Best, _random: np.random.Generator) -> None:
    """Search within the parent limit, and then take detours over it for as long as they gain.

    The forward phase has to overshoot before the backward phase can mend a wrong direction. A
    limit that the true network meets may still stop that.
    """
    _all_phases(land, best)
    limits = land.constraints.max_parents
    if not land.scores_any_family or (limits >= land.n - 1).all():
        return
    roomy = replace(
        land, constraints=replace(land.constraints, max_parents=limits + _SPARE_PARENTS)
    )
    # Over the limit, measurements may be collinear and have no score. That only ends the detours.
    with suppress(InputError):
        while trimmed := _within_limit(land, _end_from(roomy, best.network)):
            network = _end_from(land, trimmed)
            if not best.consider(network, land.score(network)):
                return


def _end_from(land: Landscape, start: Network) -> Network:
    """Where the search ends. Nothing on the way is announced."""
    aside = Best(start, lambda *_: None)
    if aside.consider(start, land.score(start)):
        _all_phases(land, aside)
    return aside.network


def _within_limit(land: Landscape, network: Network) -> Network | None:
    """Drop the parents that are worth least, unless the knowledge needs too many."""
    for child, limit in enumerate(land.constraints.max_parents):
        while len(parents := network[child]) > limit:
            scores = land.toggled(child, parents)
            drops = (
                Move(parent, child).applied_to(network)
                for parent in sorted(parents, key=lambda parent: -scores[parent])
                if scores[parent] > -np.inf
            )
            if not (network := next(filter(land.constraints.hold_across_families, drops), ())):
                return None
    return network


def _all_phases(land: Landscape, best: Best) -> None:
    """Insert, delete and turn while that gains, and start again until no phase gains."""
    before = None
    while best.network is not before and not land.watch.stopped:
        before = best.network
        for operators in (insertions, deletions, turns):
            greedy_phase(land, best, operators)


def greedy_phase(land: Landscape, best: Best, operators: Operators) -> None:
    """Apply the best operator of one kind for as long as one gains."""
    current, stale = _Class(land, best.network), set(range(land.n))
    queues: dict[int, Iterator[Operator]] = {}
    leading: dict[int, Operator | None] = {}
    while True:
        for head in sorted(stale):
            queues[head] = operators(land, current.pattern, head, rounding(best.score))
            leading[head] = next(queues[head], None)
        operator = max(filter(None, leading.values()), default=None)
        if operator is None or land.watch.stopped:
            return
        moved = current.after(operator)
        if moved and best.consider(moved.network, land.score(moved.network)):
            # The operators at a head depend only on what lies downstream of it.
            current, stale = moved, current.pattern.upstream(current.changed_in(moved))
        else:
            leading[operator.head], stale = next(queues[operator.head], None), set()


class _Class:
    """An equivalence class, and one member of it."""

    def __init__(self, land: Landscape, network: Network) -> None:
        self._land, self.network, self._dag = land, network, land.dag(network)
        self.pattern = Pattern.of(self._dag, land.constraints.names)

    def after(self, operator: Operator) -> "_Class | None":
        """The new class, provided that a member obeys the knowledge."""
        constraints = self._land.constraints
        place = places(self._dag.topological_order)
        rank = [place[name] for name in constraints.names]
        network = operator.applied_to(self.pattern).extension(rank)
        assert network is not None, "a valid operator leaves a pattern that has an extension"
        moved = _Class(self._land, network)
        if constraints.breach(moved._dag) is None:
            return moved
        member = moved.pattern.extension(rank, self._obeys)
        if member and constraints.hold_across_families(member):
            return _Class(self._land, member)
        return None

    def changed_in(self, other: "_Class") -> list[int]:
        before, after = (zip(*each.pattern, strict=True) for each in (self, other))
        return [v for v, (old, new) in enumerate(zip(before, after, strict=True)) if old != new]

    def _obeys(self, child: int, parents: set[int]) -> bool:
        constraints, own = self._land.constraints, list(parents)
        barred = constraints.forbidden[child, own] | constraints.required[own, child]
        return len(own) <= constraints.max_parents[child] and not barred.any()
