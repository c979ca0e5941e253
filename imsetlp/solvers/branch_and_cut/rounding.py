"""Good networks from the points of the linear programme."""

import numpy as np

from imsetlp.runtime.arrays import Ints
from imsetlp.runtime.bits import random_state
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import Families, admits_a_network
from imsetlp.solvers.branch_and_cut.point import Point, rounded_order
from imsetlp.solvers.branch_and_cut.prices import Prices, least_of_each
from imsetlp.solvers.heuristics.annealing import Annealer, sweep_seconds
from imsetlp.solvers.incumbent import Incumbent

# Easy problems find their optimum by rounding, so the first second gets a smaller share.
_EARLY_SHARE, _LATE_SHARE = 0.015, 0.2
_EARLY_SECONDS = 1.0
_MOST_SWEEPS = 2000  # for one point, so that the bounds never wait long
# Of many families, each variable's likeliest are annealed over: between these powers of two.
_LIKELY = 3, 8
_HEAT = 1.5  # the first temperature, over the gap for each variable
_LEAST_DOUBT = 20.0  # Every other search takes the gap for this, to leave a near miss behind.
_HEAT_SPREAD = 0.5  # It varies by up to this power of ten, either way.
_COOLING = 0.1  # the last temperature, over the first


class Rounding:
    """Rounds each point to an order, and anneals that for a share of the time spent on bounds."""

    def __init__(self, incumbent: Incumbent, watch: Watch) -> None:
        self._incumbent, self._random, self._stop = incumbent, random_state(), watch.stop
        self._annealer = Annealer(incumbent.families, watch.stop)
        self._draws = np.random.default_rng(0)
        self.work = 0.0  # in seconds, on the fixed scale

    def improve(self, prices: Prices, point: Point, work: float) -> None:
        incumbent, order = self._incumbent, rounded_order(point, self._random)[0]
        early, late = min(work, _EARLY_SECONDS), max(work - _EARLY_SECONDS, 0.0)
        allowance = _EARLY_SHARE * early + _LATE_SHARE * late - self.work
        families, annealer = incumbent.families, self._annealer
        likely = int(2 ** self._draws.uniform(*_LIKELY))
        if families.size > 2 * likely * families.n:
            families = self._likely(prices, likely)
            annealer = Annealer(families, self._stop, seed=int(self._random[0] >> np.uint64(1)))
        sweeps = int(np.clip(allowance / sweep_seconds(families), 0, _MOST_SWEEPS))
        self.work += sweeps * sweep_seconds(families)
        # Hot enough to undo the choices that the gap leaves in doubt.
        variation = 10 ** self._draws.uniform(-_HEAT_SPREAD, _HEAT_SPREAD)
        doubt = max(incumbent.gap, _LEAST_DOUBT * self._draws.integers(2))
        heat = doubt * _HEAT / families.n * variation
        cooling = _COOLING ** (np.arange(sweeps) / max(1, sweeps))
        order, choice = annealer.improve(order, np.append(heat * cooling, [0.0, 0.0]))
        if annealer is not self._annealer:
            order, choice = self._annealer.improve(order, np.empty(0))
        incumbent.offer(choice)

    def _likely(self, prices: Prices, most: int) -> Families:
        """The families that lose least under the prices, the best network's, and the empty sets."""
        families = self._incumbent.families
        likely = least_of_each(prices.families, prices.loss, np.full(families.n, most))
        kept = np.concatenate([prices.origin[likely], self._incumbent.choice, families.worst])
        return families.take(np.unique(kept))

    def offer_if_acyclic(self, choice: Ints) -> bool:
        if acyclic := admits_a_network(self._incumbent.families.take(choice)):
            self._incumbent.offer(choice)
        return acyclic
