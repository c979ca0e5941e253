"""Search over orders of the variables. An order gives each its best family among earlier ones."""

import math
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints, Words, int64
from imsetlp.runtime.bits import below, random_state, uniform
from imsetlp.runtime.jit import kernel, step
from imsetlp.scores.families import Families, Incidence, incidence_of

# Seconds on the fixed scale: to test a family, and to weigh one place for one variable.
_SECONDS_A_FAMILY, _SECONDS_A_PLACE = 2e-8, 6e-9
# Every search waits for its quick choice, so a long list of families gets fewer sweeps.
_LEAST_SWEEPS, _MOST_SWEEPS, _FAMILY_VISITS = 2, 10, 2_000_000
# Its temperatures, as shares of the mean range of a variable's scores.
_FIRST_HEAT, _LAST_HEAT = 0.1, 0.001
_COLDEST = 1e-9  # lets a temperature of zero draw among the best places
_HOPELESS = 20  # A place that loses so many temperatures is not worth an exponential.


class _State(NamedTuple):
    order: Ints
    position: Ints  # of each variable, and then -1 for the padding
    choice: Ints
    best_order: Ints
    best_choice: Ints
    gain: Floats  # by position: what moving one variable there would win
    random: Words


class Annealer:
    """Simulated annealing by insertion moves. Every variable needs its empty parent set."""

    def __init__(self, families: Families, stop: Flags, seed: int = 0) -> None:
        n = families.n
        self._families, self._incidence, self._stop = families, incidence_of(families), stop
        order, choice, best_order, best_choice = np.empty((4, n), np.int64)
        self._state = _State(
            order,
            np.full(n + 1, -1),
            choice,
            best_order,
            best_choice,
            np.empty(n),
            random_state(seed),
        )

    def improve(self, order: Ints, temperatures: Floats) -> tuple[Ints, Ints]:
        """Move each variable once at each temperature, and return the best order and its choice.

        The result is never worse than `order`.
        """
        self._state.order[:] = order
        _anneal(self._families, self._incidence, self._state, temperatures, self._stop)
        return self._state.best_order.copy(), self._state.best_choice.copy()


def sweep_seconds(families: Families) -> float:
    """To move each variable once, on the fixed scale."""
    return _SECONDS_A_FAMILY * families.size + _SECONDS_A_PLACE * families.n**2


def quick_choice(families: Families) -> Ints:
    """A good network, from a few sweeps that no watch cuts short."""
    sweeps = min(_MOST_SWEEPS, _LEAST_SWEEPS + _FAMILY_VISITS // families.size)
    best, worst = families.score[families.best], families.score[families.worst]
    temperatures = np.mean(best - worst) * np.geomspace(_FIRST_HEAT, _LAST_HEAT, sweeps)
    search = Annealer(families, np.zeros(1, np.bool_))
    return search.improve(np.arange(families.n), temperatures)[1]


@kernel
def _anneal(
    families: Families, incidence: Incidence, state: _State, temperatures: Floats, stop: Flags
) -> None:
    """Sweep once at each temperature, and keep the best order that any sweep starts or ends with.

    A sweep takes each variable in turn, works out what the network would score with it at every
    place, and draws its new place.
    """
    n, best = len(state.order), -np.inf
    for place in range(n):
        state.position[state.order[place]] = place
    for variable in range(n):
        state.choice[variable] = _best_family(families, state.position, families.start[variable])
    for sweep in range(len(temperatures) + 1):
        score = 0.0
        for variable in range(n):
            score += families.score[state.choice[variable]]
        if score > best:
            best = score
            for k in range(n):
                state.best_order[k], state.best_choice[k] = state.order[k], state.choice[k]
        if sweep == len(temperatures) or stop[0]:
            return
        offset = below(state.random, n)
        for k in range(n):
            variable = (k + offset) % n
            _own_gains(families, state, variable)
            _add_gains_of_others(families, incidence, state, variable)
            place = draw_place(state.gain, temperatures[sweep], state.random)
            _move(families, incidence, state, variable, place)


@step
def _last_parent(families: Families, position: Ints, family: int, ignored: int) -> int:
    last = -1
    for place in range(families.parents.shape[1]):
        parent = families.parents[np.uint64(family), place]
        last = max(last, -1 if parent == ignored else position[parent])
    return last


@step
def _best_family(families: Families, position: Ints, family: int) -> int:
    """The first family from this one on whose parents all come before its child."""
    child = int64(families.child[family])
    while _last_parent(families, position, family, child) > position[child]:
        family += 1
    return family


@step
def _own_gains(families: Families, state: _State, variable: int) -> None:
    """Set the gain at each place to the score of the variable's best family there."""
    here, filled, family = state.position[variable], len(state.order), families.start[variable]
    while filled:
        last = _last_parent(families, state.position, family, variable)
        while filled > last + (last < here):
            filled -= 1
            state.gain[filled] = families.score[family]
        family += 1


@step
def _add_gains_of_others(
    families: Families, incidence: Incidence, state: _State, variable: int
) -> None:
    """Add what the children that the variable would pass win or lose."""
    here, settled = state.position[variable], variable
    for k in range(incidence.start[variable], incidence.start[variable + 1]):
        family = int64(incidence.family[k])
        child = int64(families.child[family])
        there, current = state.position[child], state.choice[child]
        if family > current or child in (variable, settled):
            continue
        if there < here and _last_parent(families, state.position, family, variable) < there:
            low, high, settled = 0, there + 1, child
        elif family == current:
            state.position[variable] = len(state.order)
            low, high, family = (
                there,
                len(state.order),
                _best_family(families, state.position, family),
            )
            state.position[variable] = here
        else:
            continue
        change, gain = families.score[family] - families.score[current], state.gain[low:high]
        for place in range(len(gain)):
            gain[place] += change


@step
def draw_place(gain: Floats, temperature: float, random: Words) -> int:
    """A place in the order, with Boltzmann's weights on the gains, which are overwritten."""
    top = -np.inf
    for place in range(len(gain)):
        top = max(top, gain[place])
    total, weight, previous = 0.0, 0.0, np.inf
    for place in range(len(gain)):
        if gain[place] != previous:
            previous = gain[place]
            loss = (top - previous) / (temperature + _COLDEST)
            weight = math.exp(-loss) if loss < _HOPELESS else 0.0
        total += weight
        gain[place] = total
    target, place = uniform(random) * total, 0
    while gain[place] <= target and place + 1 < len(gain):
        place += 1
    return place


@step
def insert(order: Ints, position: Ints, variable: int, to: int) -> None:
    direction = 1 if to > position[variable] else -1
    for place in range(position[variable], to, direction):
        order[place] = order[place + direction]
        position[order[place]] = place
    order[to], position[variable] = variable, to


@step
def _move(families: Families, incidence: Incidence, state: _State, variable: int, to: int) -> None:
    """Put a variable at a place, and renew the choices that this can change."""
    here = state.position[variable]
    insert(state.order, state.position, variable, to)
    for k in range(incidence.start[variable], incidence.start[variable + 1]):
        family = int64(incidence.family[k])
        child = int64(families.child[family])
        if family == state.choice[child]:
            state.choice[child] = _best_family(families, state.position, family)
        elif (
            family < state.choice[child]
            and min(here, to) <= state.position[child] <= max(here, to)
            and _last_parent(families, state.position, family, child) < state.position[child]
        ):
            state.choice[child] = family
