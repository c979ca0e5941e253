"""Annealing over orders, with parent sets that are grown and shrunk as the order changes.

A move takes one variable past its neighbours, one at a time. Whenever a variable loses a parent,
or is offered one that would raise its score, its parents are regrown greedily from those that it
had (after Wienöbst, Henckel and Weichwald, 2025). So no list of families is needed, and no limit on
their size.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from imsetlp.knowledge.constraints import Constraints
from imsetlp.runtime.arrays import Bytes, Flags, Floats, Ints, Words, int64
from imsetlp.runtime.bits import below, random_state
from imsetlp.runtime.jit import kernel, rare_step, step
from imsetlp.scores.families import Families
from imsetlp.scores.neighbours import MOST_PARENTS, NeighbourScorer
from imsetlp.solvers.heuristics.annealing import draw_place, insert
from imsetlp.solvers.heuristics.family_store import (
    CHOSEN,
    LEAST_GAIN,
    SETTLED,
    FamilyStore,
    family_with,
    new_store,
    toggled,
)

# Seconds on the fixed scale: to pass a variable, and to read one of a family's moves.
_SECONDS_A_PLACE, _SECONDS_A_MOVE = 8e-9, 1.5e-9

_FREE, _FORBIDDEN, _REQUIRED = range(3)  # what the knowledge says of an arrow
_NOTHING, _PARENT, _WANTED = range(3)  # what one variable is to another's family


class _Rules(NamedTuple):
    """Which parents a variable may have."""

    arrow: Bytes  # [child, parent]
    max_parents: Ints
    position: Ints  # in the order


class _State(NamedTuple):
    order: Ints
    choice: Ints
    relation: Bytes  # [variable, child]
    random: Words


class _Trial(NamedTuple):
    """The places that the moving variable might go to."""

    gain: Floats  # by place
    family: Ints  # [its own or that of the variable that it has passed there, place]
    relation: Bytes  # by variable: what it is to the moving one's family


class Regrowth:
    def __init__(self, scorer: NeighbourScorer, stop: Flags, random: np.random.Generator) -> None:
        n = self._n = len(scorer.request.gains)
        self._scorer, self._stop, self._random = scorer, stop, random
        self.store = new_store(scorer, random)
        self._trial = _Trial(np.empty(n), np.empty((2, n), np.int64), np.zeros(n, np.uint8))
        self._best = np.zeros(n, np.int64)

    @property
    def seconds(self) -> float:
        """The work so far, on the fixed scale."""
        return float(self._scorer.request.work[0])

    def forget(self) -> None:
        self.store = new_store(self._scorer, self._random)

    def anneal(
        self,
        constraints: Constraints,
        order: Ints,
        network: Sequence[Sequence[int]],
        temperatures: Floats,
        reach: float,
        most_seconds: float,
    ) -> Families:
        """The best network that is met, which is no worse than the one given.

        Each variable moves once at each temperature. It gives up a direction once the score has
        fallen by `reach`. The constraints must be on single families, and the network must obey.
        """
        arrow = np.where(constraints.required, np.uint8(_REQUIRED), constraints.forbidden)
        limits = np.minimum(constraints.max_parents, MOST_PARENTS - 1)
        rules = _Rules(arrow, limits, np.argsort(order))
        choice, relation = np.empty(self._n, np.int64), np.zeros_like(arrow)
        seed = random_state(int(self._random.integers(2**63)))
        state, deadline = _State(order.copy(), choice, relation, seed), self.seconds + most_seconds
        parents = np.array([parent for own in network for parent in own], np.int64)
        _load(self.store, state, np.cumsum([0, *map(len, network)]), parents, self._stop)
        search = self.store, rules, state, self._trial
        _anneal(*search, temperatures, reach, deadline, self._best, self._stop)
        if self._scorer.error:
            raise self._scorer.error
        return self.store.families(self._best)

    def gains(self) -> Floats:
        """[child, parent]: what one more parent would add to the last network, if anything."""
        return self.store.first_gains(self._best)


@kernel
def _load(store: FamilyStore, state: _State, first: Ints, parents: Ints, stop: Flags) -> None:
    for child in range(len(state.choice)):
        own = parents[first[child] : first[child + 1]]
        state.choice[child] = 0 if stop[0] else family_with(store, child, own)
        _mark(store, state.choice[child], state.relation[:, child], int64(1))


@kernel
def _anneal(
    store: FamilyStore,
    rules: _Rules,
    state: _State,
    trial: _Trial,
    temperatures: Floats,
    reach: float,
    deadline: float,
    best: Ints,
    stop: Flags,
) -> None:
    """Regrow each family, and then sweep. `best` receives the best choice."""
    n, best_score = len(state.order), -np.inf
    for sweep in range(len(temperatures) + 1):
        offset = below(state.random, n)
        for k in range(n):
            if stop[0] or store.request.work[0] > deadline or store.tally[1]:
                break
            variable = (k + offset) % n
            if sweep:
                _move(store, rules, state, trial, variable, temperatures[sweep - 1], reach)
                family = _with_best_swap(store, rules, state.choice[variable])
            else:
                family = _regrown(store, rules, state.choice[variable], variable)
            _choose(store, state, variable, family)
        score = 0.0
        for family in state.choice:
            score += store.family[family]["score"]
            store.family[family]["rank"] = CHOSEN
        for k in range(n if score >= best_score else 0):
            best[k], best_score = state.choice[k], score


@step
def _move(
    store: FamilyStore,
    rules: _Rules,
    state: _State,
    trial: _Trial,
    variable: int,
    temperature: float,
    reach: float,
) -> None:
    here = rules.position[variable]
    trial.gain[here], trial.family[0, here] = 0.0, state.choice[variable]
    first = _scan(store, rules, state, trial, variable, int64(-1), reach)
    last = _scan(store, rules, state, trial, variable, int64(1), reach)
    to = first + draw_place(trial.gain[first : last + 1], temperature, state.random)
    for place in range(min(here, to), max(here, to) + 1):
        family = trial.family[0, to] if place == here else trial.family[1, place]
        _choose(store, state, state.order[place], family)
    insert(state.order, rules.position, variable, to)
    store.request.work[0] += _SECONDS_A_PLACE * (last - first + 10)


@rare_step
def _scan(
    store: FamilyStore,
    rules: _Rules,
    state: _State,
    trial: _Trial,
    variable: int,
    direction: int,
    reach: float,
) -> int:
    """Try each place in one direction, and return the last that was tried."""
    position, n = rules.position, len(state.order)
    here = place = position[variable]
    own, gain, top = state.choice[variable], 0.0, 0.0
    _mark(store, own, trial.relation, int64(1))
    while 0 <= place + direction < n and gain > top - reach:
        other = state.order[place + direction]
        position[variable], position[other] = place + direction, place
        theirs, mine = state.choice[other], own
        if state.relation[variable, other] or trial.relation[other]:
            if _REQUIRED in (rules.arrow[other, variable], rules.arrow[variable, other]):
                break
            theirs = _adapted(store, rules, theirs, variable, state.relation[variable, other])
            mine = _adapted(store, rules, own, other, trial.relation[other])
            gain += store.family[theirs]["score"] - store.family[state.choice[other]]["score"]
            gain += store.family[mine]["score"] - store.family[own]["score"]
            if not gain > -np.inf:
                break
        if mine != own:
            _mark(store, own, trial.relation, int64(0))
            _mark(store, mine, trial.relation, int64(1))
        own, top, place = mine, max(top, gain), place + direction
        trial.gain[place], trial.family[0, place], trial.family[1, place] = gain, own, theirs
    _mark(store, own, trial.relation, int64(0))
    for passed in range(max(0, min(here, place) - 1), min(n, max(here, place) + 2)):
        position[state.order[passed]] = passed
    return int64(place)


@step
def _adapted(store: FamilyStore, rules: _Rules, family: int, other: int, relation: int) -> int:
    """A family, now that its child has changed places with another variable."""
    child = int64(store.family[family]["child"])
    if relation == _PARENT:
        family = toggled(store, family, other)
    elif relation == _NOTHING or rules.position[other] > rules.position[child]:
        return family
    return _regrown(store, rules, family, child)


@step
def _with_best_swap(store: FamilyStore, rules: _Rules, family: int) -> int:
    """Greedy growth never trades one parent for another, so try the family without each."""
    own, best = store.family[family], family
    for move in range(own["start"], own["middle"]):
        parent = int64(store.move[move]["variable"])
        if rules.arrow[own["child"], parent] != _REQUIRED:
            other = _regrown(store, rules, toggled(store, family, parent), parent)
            if store.family[other]["score"] > store.family[best]["score"] + LEAST_GAIN:
                best = other
    return best


@rare_step
def _regrown(store: FamilyStore, rules: _Rules, family: int, barred: int) -> int:
    """Make the best single change while one gains. Only earlier variables may be added."""
    child = store.family[family]["child"]
    arrow, place = rules.arrow[child], rules.position[child]
    while True:
        own, best, gain = store.family[family], int64(-1), LEAST_GAIN
        for move in store.move[own["start"] : own["middle"]]:
            if move["gain"] > gain and arrow[move["variable"]] != _REQUIRED:
                best, gain = int64(move["variable"]), move["gain"]
        has_room = int64(own["middle"]) - int64(own["start"]) < rules.max_parents[child]
        for move in store.move[own["middle"] : own["end"] if has_room else own["middle"]]:
            other = move["variable"]
            better = (move["gain"] > gain) & (rules.position[other] < place)
            if better and other != barred and arrow[other] != _FORBIDDEN:
                best, gain = int64(other), move["gain"]
        store.request.work[0] += _SECONDS_A_MOVE * (own["end"] - own["start"])
        changed = toggled(store, family, best) if best >= 0 else family
        if store.family[changed]["score"] <= own["score"]:
            own["rank"] = max(own["rank"], SETTLED)
            return family
        family = changed


@step
def _choose(store: FamilyStore, state: _State, child: int, family: int) -> None:
    if family != state.choice[child]:
        _mark(store, state.choice[child], state.relation[:, child], int64(0))
        _mark(store, family, state.relation[:, child], int64(1))
        state.choice[child] = family


@step
def _mark(store: FamilyStore, family: int, relation: Bytes, holds: int) -> None:
    """Write what each variable is to a family, or erase that."""
    own = store.family[family]
    for move in range(own["start"], own["end"]):
        kind = _PARENT if move < own["middle"] else _WANTED
        relation[store.move[move]["variable"]] = kind * holds
