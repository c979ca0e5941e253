"""The distribution of some targets in one DAG, given what rows know and what was set."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, cast

import numpy as np

from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.networks.inference.component import Component, mixed_moments, shares_of
from imsetlp.networks.inference.drawing import Columns
from imsetlp.networks.inference.elimination import (
    MOST_CELLS,
    contract,
    elimination_steps,
)
from imsetlp.networks.inference.families import Conditional, States
from imsetlp.networks.inference.parameters import DRAW, Probabilities
from imsetlp.networks.inference.rows import BLOCK_CELLS, Rows
from imsetlp.runtime.arrays import Floats

# Evidence that is less probable than this is summed again in logarithms, lest digits be lost.
_UNDERFLOW = 1e-280


class Model(NamedTuple):
    """A DAG, and for each variable its family, which may have many sets of parameter values."""

    dag: DAG
    states: States
    family: Callable[[str], Conditional]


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
    families = _relevant(model, targets, columns, cut)
    return _solved(_bearing_on(model, targets, families, columns), model, targets, columns, seed)


def evidence_of(
    model: Model, columns: Columns, seed: int, cut: Collection[str] = ()
) -> Distribution:
    """With no targets, and the whole log probability of each row."""
    return _solved(_relevant(model, (), columns, cut), model, (), columns, seed)


def _relevant(
    model: Model, targets: Sequence[str], columns: Columns, cut: Collection[str]
) -> list[Conditional]:
    """The families of the targets, the evidence and their ancestors. All others sum to one."""
    needed, found, parents, family = {*targets, *columns}, [], model.dag.parents, model.family
    for name in reversed(model.dag.topological_order):
        if name in needed and name not in cut:
            needed.update(parents[name])
            found.append(family(name))
    return found[::-1]


def _bearing_on(
    model: Model, targets: Sequence[str], families: list[Conditional], known: Columns
) -> list[Conditional]:
    """Those that unknowns link to a target, or to a zero that may rule out evidence."""
    if len(known) == 1:  # It holds only DRAW, and every ancestor is linked.
        return families
    by_child, children = {family.child: family for family in families}, model.dag.children
    starts = [f.child for f in families if type(f) is Probabilities and f.has_zeros]
    starts += targets
    reached, passed = set(starts), set(known)
    for child in starts:
        for name in (child, *by_child[child].parents):
            if name not in passed:
                passed.add(name)
                new = [c for c in (name, *children[name]) if c in by_child and c not in reached]
                reached.update(new)
                starts += new
    return [family for family in families if family.child in reached]


def _solved(
    families: list[Conditional], model: Model, targets: Sequence[str], columns: Columns, seed: int
) -> Distribution:
    states, count = model.states, len(columns[DRAW])
    categories = [name for name in targets if name in states]
    if not families:
        return Distribution(np.zeros(count), np.ones(count), np.empty((count, 0, 2)), True, 1)
    if set(map(type, families)) == {Probabilities}:
        tables = cast(list[Probabilities], families)
        if found := _from_tables(tables, states, targets, columns):
            return found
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
    tables: list[Probabilities], states: States, targets: Sequence[str], columns: Columns
) -> Distribution | None:
    """The quick way for categories alone. None if a sum is too large, or too small for floats."""
    count = len(columns[DRAW])
    first = {name: own.item(0) for name, own in columns.items()}
    factors = [table.factor_at(first) for table in tables]
    arity = {table.child: len(states[table.child]) for table in tables}
    scopes = cast(list[Sequence[str]], [factor.scope for factor in factors])
    shapes = dict(elimination_steps(scopes, arity, targets))
    sizes = [math.prod(arity[name] for name in targets), *map(math.prod, shapes.values())]
    if max(sizes) > MOST_CELLS:
        return None
    work, order = sum(sizes), list(shapes)
    if count == 1:
        joint = contract(factors, order, targets)[None]
    else:
        parts, axes = [], [DRAW, *targets]
        for block in Rows(columns, np.ones(count)).blocks(min(work, BLOCK_CELLS)):
            part = contract([table.factor(block.columns) for table in tables], order, axes)
            parts.append(np.broadcast_to(part, (len(block), *part.shape[1:])))
        joint = np.concatenate(parts)
    totals = joint.reshape(count, -1).sum(axis=1)
    if totals.min() < _UNDERFLOW:
        return None
    return Distribution(np.log(totals), (joint.T / totals).T, np.empty((count, 0, 2)), True, work)
