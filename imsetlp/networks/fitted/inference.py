"""Answers for rows that lack some variables, each of which is summed out.

A blank with nothing present below it sums to one, and is left out. The other blanks of a row fall
into components that share no family. Rows in which a component is the same are solved together.
"""

from collections.abc import Collection, Iterator

import numpy as np

from imsetlp.networks.fitted.families import Families
from imsetlp.networks.inference.component import Component, shares_of
from imsetlp.networks.inference.families import States, members
from imsetlp.networks.inference.rows import Rows, equal_rows
from imsetlp.runtime.arrays import Flags, Floats, Ints


def conditional(families: Families, states: States, target: str, rows: Rows) -> Floats:
    """In each row, the probability of each state, or else the mean and the standard deviation.

    The rows do not hold the target.
    """
    answers = np.empty((len(rows), len(states[target]) if target in states else 2))
    for component, index in _Blanks(families, states, rows, [target]).components_of(target):
        own = rows.at(index, component.known)
        if target in states:
            answers[index] = shares_of(component.log_table(own, [target]))
        else:
            answers[index] = component.moments(own, target)
    return answers


def log_evidence(families: Families, states: States, rows: Rows) -> Floats:
    """For each row, the log probability, or density, of the cells that are present."""
    logs = np.zeros(len(rows))
    for family in families.values():
        if (complete := rows.present(members(family))).all():
            logs += family.log_probability(rows.columns)
        elif complete.any():
            logs[complete] += family.log_probability(rows.at(complete, members(family)).columns)
    if rows.blanks or len(rows.columns) < len(families):
        blanks = _Blanks(families, states, rows)
        for name in families:
            for component, index in blanks.components_of(name):
                logs[index] += component.log_table(rows.at(index, component.known))
    return logs


def relevant_rows(
    families: Families, rows: Rows, targets: Collection[str] = ()
) -> dict[str, Flags]:
    """By variable, the rows in which it or one of its descendants is present, or is a target."""
    relevant = {name: rows.present([name]) | (name in targets) for name in families}
    for family in reversed(list(families.values())):
        for parent in family.parents:
            relevant[parent] |= relevant[family.child]
    return relevant


def families_by_member(families: Families) -> dict[str, list[str]]:
    """For each variable, itself and its children: the families in which it occurs."""
    found: dict[str, list[str]] = {name: [] for name in families}
    for child, family in families.items():
        for name in members(family):
            found[name].append(child)
    return found


class _Blanks:
    """The blanks that bear on an answer. Each is handed out once, as part of its component."""

    def __init__(
        self, families: Families, states: States, rows: Rows, targets: Collection[str] = ()
    ) -> None:
        self.families, self.states = families, states
        self.relevant = relevant_rows(families, rows, targets)
        self.waiting = {name: self.relevant[name] & ~rows.present([name]) for name in families}
        self.occurs_in = families_by_member(families)

    def components_of(self, name: str) -> Iterator[tuple[Component, Ints]]:
        """Each component in which the variable is a blank, with the rows that have it."""
        if not len(index := np.flatnonzero(self.waiting[name])):
            return
        reached, linking = self._flood(name, index)
        children = [child for child in self.families if child in linking]
        marks = np.column_stack([*reached.values(), *(linking[child] for child in children)])
        for group in equal_rows(marks):
            unknown = [other for other, rows in reached.items() if rows[group[0]]]
            families = [self.families[child] for child in children if linking[child][group[0]]]
            yield Component(families, unknown, self.states), index[group]

    def _flood(self, start: str, index: Ints) -> tuple[dict[str, Flags], dict[str, Flags]]:
        """In which of these rows each blank is reached from `start`, and each family links them."""
        reached = {start: np.ones(len(index), np.bool_)}
        linking: dict[str, Flags] = {}
        self.waiting[start][index] = False
        for name in (queue := [start]):
            for child in self.occurs_in[name]:
                active = reached[name] & self.relevant[child][index]
                linking[child] = linking.get(child, active) | active
                for other in members(self.families[child]):
                    if (new := active & self.waiting[other][index]).any():
                        reached[other] = reached.get(other, new) | new
                        self.waiting[other][index[new]] = False
                        queue.append(other)
        return reached, linking
