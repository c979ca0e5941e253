"""The distribution of some targets in one DAG, given what rows know and what was set."""

import copy
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import NamedTuple, Self, cast

import numpy as np

from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.names import places
from imsetlp.networks.inference.component import Component, mixed_moments, shares_of
from imsetlp.networks.inference.drawing import Columns
from imsetlp.networks.inference.elimination import contract, standing_turns
from imsetlp.networks.inference.families import Conditional, States
from imsetlp.networks.inference.parameters import DRAW, Probabilities
from imsetlp.networks.inference.rows import BLOCK_CELLS, Rows
from imsetlp.runtime.arrays import Floats

# Evidence that is less probable than this is summed again in logarithms, lest digits be lost.
_UNDERFLOW = 1e-280


class Model:
    """A DAG, and for each variable its family, which may have many sets of parameter values.

    It keeps the families that have been asked for, and whatever else all questions share.
    """

    def __init__(self, dag: DAG, states: States, family: Callable[[str], Conditional]) -> None:
        self.dag, self.states, self.families = dag, states, _Families(family)

    def with_families(self, family: Callable[[str], Conditional]) -> Self:
        """The same DAG with other parameters."""
        other = copy.copy(self)
        other.families = _Families(family)
        return other

    @cached_property
    def arity(self) -> dict[str, int]:
        return {name: len(own) for name, own in self.states.items()}

    @cached_property
    def turn(self) -> dict[str, int]:
        """When each category is summed out, as long as the tables stay small."""
        scopes = ((*own, child) for child, own in self.dag.parents.items())
        return standing_turns([[m for m in own if m in self.arity] for own in scopes], self.arity)

    @cached_property
    def place(self) -> dict[str, int]:
        """Each variable's place in an order in which parents come first."""
        return places(self.dag.topological_order)

    @cached_property
    def occurs_in(self) -> dict[str, tuple[str, ...]]:
        """For each variable, itself and its children: the families of which it is a member."""
        return {name: (name, *own) for name, own in self.dag.children.items()}


class _Families(dict[str, Conditional]):
    def __init__(self, make: Callable[[str], Conditional]) -> None:
        self._make = make

    def __missing__(self, name: str) -> Conditional:
        return self.setdefault(name, self._make(name))


class Distribution(NamedTuple):
    """That of the targets. Each array has a first axis for the rows."""

    log_evidence: Floats  # Up to a term for the evidence that has no bearing on the targets.
    table: Floats  # The joint probabilities of the categories, with an axis for each.
    moments: Floats  # [row, measurement]: the mean and the standard deviation.
    exact: bool
    work: int  # About the number of cells that one row takes.

    def mixed(self, groups: int) -> "Distribution":
        """Each of `groups` equal runs of rows as one row, mixed by their evidence."""
        logs = self.log_evidence.reshape(groups, -1)
        tables = self.table.reshape(*logs.shape, *self.table.shape[1:])
        table = np.einsum("gr,gr...->g...", shares_of(logs), tables)
        moments = np.empty((groups, *self.moments.shape[1:]))
        for k, own in enumerate(self.moments.transpose(1, 2, 0)):
            means, deviations = own.reshape(2, *logs.shape)
            moments[:, k] = mixed_moments(logs, means, deviations**2)
        total = np.logaddexp.reduce(logs, axis=1)
        return Distribution(total, table, moments, self.exact, self.work * logs.shape[1])


def conditioned(
    model: Model, targets: Sequence[str], columns: Columns, seed: int, cut: Collection[str] = ()
) -> Distribution:
    """Given the `columns`, of which those in `cut` were set and so lose their own families."""
    children = _bearing_on(model, targets, _relevant(model, targets, columns, cut), columns)
    return _solved(children, model, targets, columns, seed)


def evidence_of(
    model: Model, columns: Columns, seed: int, cut: Collection[str] = ()
) -> Distribution:
    """With no targets, and the whole log probability of each row."""
    return _solved(_relevant(model, (), columns, cut), model, (), columns, seed)


def _relevant(
    model: Model, targets: Sequence[str], columns: Columns, cut: Collection[str]
) -> set[str]:
    """The targets, the evidence and their ancestors. The families of all others sum to one."""
    passed, front = {DRAW, *cut}, {*targets, *columns}
    while front := front - passed:
        passed |= front
        front = set().union(*map(model.dag.parents.__getitem__, front))
    return passed.difference(cut, [DRAW])


def _bearing_on(
    model: Model, targets: Sequence[str], children: set[str], known: Columns
) -> set[str]:
    """Those whose families unknowns link to a target, or to a zero that may rule out evidence."""
    if len(known) == 1:  # It holds only DRAW, and every ancestor is linked.
        return children
    families = map(model.families.__getitem__, children)
    front = {f.child for f in families if type(f) is Probabilities and f.has_zeros}.union(targets)
    reached, passed = set[str](), set(known)
    while front:
        reached |= front
        links = front.union(*map(model.dag.parents.__getitem__, front)) - passed
        passed |= links
        front = (set().union(*map(model.occurs_in.__getitem__, links)) & children) - reached
    return reached


def _solved(
    children: set[str], model: Model, targets: Sequence[str], columns: Columns, seed: int
) -> Distribution:
    states, count = model.states, len(columns[DRAW])
    families = [*map(model.families.__getitem__, sorted(children, key=model.place.__getitem__))]
    if not families:
        return Distribution(np.zeros(count), np.ones(count), np.empty((count, 0, 2)), True, 1)
    if set(map(type, families)) == {Probabilities}:
        tables = cast("list[Probabilities]", families)
        summed = children.difference(columns, targets)
        if found := _from_tables(tables, model, summed, targets, columns):
            return found
    categories = [name for name in targets if name in states]
    unknown = [family.child for family in families if family.child not in columns]
    component = Component(families, unknown, states, also_known=[DRAW], seed=seed)
    rows = Rows(columns, np.ones(count))
    logs = component.log_table(rows, categories)
    flat = logs.reshape(count, -1)
    if np.isneginf(evidence := np.logaddexp.reduce(flat, axis=1)).any():
        raise InputError("the network gives the evidence a probability of 0")
    measurements = [name for name in targets if name not in states]
    moments = np.empty((count, len(measurements), 2))
    for place, name in enumerate(measurements):
        moments[:, place] = component.moments(rows, name)
    exact, work = component.effort(categories, moments=bool(measurements))
    return Distribution(evidence, shares_of(flat).reshape(logs.shape), moments, exact, work)


def _from_tables(
    tables: list[Probabilities],
    model: Model,
    summed: set[str],
    targets: Sequence[str],
    columns: Columns,
) -> Distribution | None:
    """The quick way for categories alone. None if a sum is too large, or too small for floats."""
    count, order = len(columns[DRAW]), sorted(summed, key=model.turn.__getitem__)
    first = {name: own.item(0) for name, own in columns.items()}
    factors = [table.factor_at(first) for table in tables]
    if not (found := contract(factors, order, targets, model.arity)):
        return None
    joint, work = found[0][None], found[1]
    if count > 1:
        # With the rows counted as one, each block is summed in the order that the first row was.
        parts, axes, arity = [], [DRAW, *targets], model.arity | {DRAW: 1}
        for block in Rows(columns, np.ones(count)).blocks(min(work, BLOCK_CELLS)):
            found = contract([table.factor(block.columns) for table in tables], order, axes, arity)
            assert found
            parts.append(found[0])
        joint = np.concatenate(parts)
    totals = np.add.reduce(joint.reshape(count, -1), axis=1)
    if min(totals.tolist()) < _UNDERFLOW:
        return None
    return Distribution(np.log(totals), (joint.T / totals).T, np.empty((count, 0, 2)), True, work)
