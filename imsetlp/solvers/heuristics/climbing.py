"""Hill climbing with restarts, and tabu search."""

import itertools
from collections.abc import Callable

import numpy as np

from imsetlp.graphs.numbered import arrows_in
from imsetlp.solvers.heuristics.landscape import Best, Landscape
from imsetlp.solvers.heuristics.moves import Move, Walk

RESTARTS = 100
# A tabu walk ends after so many moves that do not beat its own best network.
_PATIENCE = 20


def hill_climbing(
    land: Landscape, best: Best, random: np.random.Generator, restarts: int = RESTARTS
) -> None:
    _restarting(climb, Walk(land, best.network, random), best, restarts)


def tabu_search(
    land: Landscape, best: Best, random: np.random.Generator, restarts: int = RESTARTS
) -> None:
    """One long tabu walk would drift away from the good networks, so it restarts as climbs do."""
    _restarting(_tabu_walk, Walk(land, best.network, random), best, restarts)


def _restarting(
    search: Callable[[Walk, Best], None], walk: Walk, best: Best, restarts: int
) -> None:
    """Search, and then again from copies of the best network that are shaken in one place."""
    search(walk, best)
    for _ in range(restarts):
        if walk.land.watch.stopped:
            return
        walk.go_to(best.network)
        shake(walk)
        search(walk, best)


def _tabu_walk(walk: Walk, best: Best) -> None:
    """Climb. Then make the best move even at a loss, but leave its pair alone for a while.

    A move that leads above the walk's highest score is never tabu (Glover's aspiration).
    """
    climb(walk, best)
    n, highest, last_gain = walk.land.n, walk.score, 0
    free_from = np.zeros((n, n), np.int32)
    for step in itertools.count():
        move = walk.best_move(-np.inf, free_from > step, highest - walk.score + walk.rounding)
        if move is None or step > last_gain + _PATIENCE:
            return
        walk.make(move)
        pair = [move.tail, move.head]
        free_from[pair, pair[::-1]] = step + 1 + walk.random.integers(n // 2, n + 1)
        if walk.score - walk.rounding > highest:
            highest, last_gain = walk.score, step
            best.consider(walk.network, highest)


def climb(walk: Walk, best: Best) -> None:
    """Go up to a local optimum."""
    best.consider(walk.network, walk.score)
    while walk.step_up():
        best.consider(walk.network, walk.score)


def shake(walk: Walk) -> None:
    """Reverse the arrows at a random variable, or delete those that cannot turn."""
    if not (arrows := arrows_in(walk.network)):
        return
    centre = arrows[walk.random.integers(len(arrows))][walk.random.integers(2)]
    for tail, head in walk.random.permutation([a for a in arrows if centre in a]).tolist():
        moves = Move(tail, head, reverse=True), Move(tail, head)
        if (move := next(filter(walk.allows, moves), None)) is not None:
            walk.make(move)
