"""Good networks from the points of the linear programme."""

import numpy as np

from imsetlp.runtime.arrays import Ints
from imsetlp.runtime.bits import random_state
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import admits_a_network
from imsetlp.solvers.branch_and_cut.point import Point, rounded_order
from imsetlp.solvers.heuristics.annealing import Annealer, sweep_seconds
from imsetlp.solvers.incumbent import Incumbent

# Easy problems find their optimum by rounding, so the first second gets a smaller share.
_EARLY_SHARE, _LATE_SHARE = 0.015, 0.2
_EARLY_SECONDS = 1.0
_MOST_SWEEPS = 2000  # for one point, so that the bounds never wait long
_HEAT_SPREAD = 0.5  # The first temperature varies by up to this power of ten, either way.
_COOLING = 0.1  # the last temperature, over the first


class Rounding:
    """Rounds each point to an order, and anneals that for a share of the time spent on bounds."""

    def __init__(self, incumbent: Incumbent, watch: Watch) -> None:
        self._incumbent, self._random = incumbent, random_state()
        families = incumbent.families
        self._search = Annealer(families, watch.stop)
        self._sweep_seconds = sweep_seconds(families)
        self._heats = np.random.default_rng(0)
        self.work = 0.0  # in seconds, on the fixed scale

    def improve(self, point: Point, work: float) -> None:
        incumbent = self._incumbent
        early, late = min(work, _EARLY_SECONDS), max(work - _EARLY_SECONDS, 0.0)
        allowance = _EARLY_SHARE * early + _LATE_SHARE * late
        affordable = (allowance - self.work) / self._sweep_seconds
        sweeps = int(np.clip(affordable, 0, _MOST_SWEEPS))
        self.work += sweeps * self._sweep_seconds
        # Hot enough to undo the choices that the gap leaves in doubt, and no hotter.
        variation = 10 ** self._heats.uniform(-_HEAT_SPREAD, _HEAT_SPREAD)
        heat = incumbent.gap / incumbent.families.n * variation
        cooling = _COOLING ** (np.arange(sweeps) / max(1, sweeps))
        temperatures = np.append(heat * cooling, [0.0, 0.0])
        incumbent.offer(
            self._search.improve(rounded_order(point, self._random)[0], temperatures)[1]
        )

    def offer_if_acyclic(self, choice: Ints) -> bool:
        if acyclic := admits_a_network(self._incumbent.families.take(choice)):
            self._incumbent.offer(choice)
        return acyclic
