"""Parameters from incomplete rows, by stochastic EM: fill in the blanks, refit, and again."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from imsetlp.data import DiscreteColumn, Table
from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.networks.fitted.families import Estimate, Families, Family
from imsetlp.networks.fitted.inference import families_by_member, relevant_rows
from imsetlp.networks.inference.component import Component
from imsetlp.networks.inference.drawing import Columns
from imsetlp.networks.inference.families import States, members
from imsetlp.networks.inference.rows import Rows, equal_rows
from imsetlp.runtime.arrays import Flags, Ints

# Each step of EM leaves about the share of blanks of the error, so these suffice up to a half.
_SETTLING_STEPS = 8
# The draws that a fit averages: enough to hold this many rows in all, within these limits.
_POOLED_ROWS, _FEWEST_DRAWS, _MOST_DRAWS = 100_000, 4, 24
# With fewer complete rows than this, a family's first estimate uses filled-in ones too.
_LEAST_COMPLETE_ROWS = 30
# A family's blanks are drawn together if they have at most this many combinations of states.
_MOST_JOINT_STATES = 4096


def filled_at_random(table: Table, random: np.random.Generator) -> Table:
    """Each blank takes the value of another row, as if the columns were independent."""
    if not table.blanks:
        return table
    rows, filled = Rows.of(table), {}
    for name, blank in rows.blanks.items():
        if not (weights := rows.weights * ~blank).any():
            raise InputError(
                f"{table.source}: column {name!r} is blank throughout; --drop (drop=) leaves it out"
            )
        values = filled[name] = rows.columns[name].copy()
        values[blank] = random.choice(values, int(blank.sum()), p=weights / weights.sum())
    return with_entries(table, filled)


def with_entries(table: Table, entries: Columns) -> Table:
    """The table, with other codes or values in some columns."""
    columns = tuple(
        column
        if column.name not in entries
        else replace(column, codes=entries[column.name])
        if isinstance(column, DiscreteColumn)
        else replace(column, values=entries[column.name])
        for column in table.columns
    )
    return replace(table, columns=columns)


def first_estimates(dag: DAG, estimate: Estimate, rows: Rows, filled: Rows) -> dict[str, Family]:
    """Each family from the rows in which it is complete, or failing that from the `filled` rows."""
    if not rows.blanks:
        return {child: estimate(child, rows) for child in dag.topological_order}
    families = {}
    for child in dag.topological_order:
        names = (*dag.parents[child], child)
        complete = rows.present(names) & (rows.weights > 0)
        enough = complete.sum() >= _LEAST_COMPLETE_ROWS
        families[child] = estimate(child, filled.at(complete if enough else slice(None), names))
    return families


class Imputer:
    """A Gibbs sampler of the blanks of `rows`. `columns` holds its latest draw of them."""

    def __init__(
        self, families: Families, states: States, rows: Rows, random: np.random.Generator
    ) -> None:
        self.families, self.states, self.rows, self.random = dict(families), states, rows, random
        self.columns = {**rows.columns, **{name: rows.columns[name].copy() for name in rows.blanks}}
        self._filled = Rows(self.columns, rows.weights)
        self._relevant = relevant_rows(families, rows)
        self._occurs_in = families_by_member(families)
        self._moves = self._joint_blanks()
        for name in (name for name in families if name in rows.blanks):
            parents = self._filled.at(blank := rows.blanks[name], families[name].parents)
            self.columns[name][blank] = families[name].draw(parents.columns, len(parents), random)

    def sweep(self) -> None:
        """Draw each blank anew, given the rest of its row."""
        for unknown, index in self._moves.items():
            children = dict.fromkeys(child for name in unknown for child in self._occurs_in[name])
            component = Component([self.families[c] for c in children], unknown, self.states)
            drawn = component.redraw(
                self._filled.at(index, [*component.known, *unknown]), self.random
            )
            for name, values in drawn.items():
                self.columns[name][index] = values

    def step(self, estimate: Estimate) -> None:
        """One step of stochastic EM."""
        self.sweep()
        for child, family in self.families.items():
            if self._filled_in(family).any():
                own = self._filled.at(self._relevant[child], members(family))
                self.families[child] = estimate(child, own)

    def posterior(self, estimate: Estimate) -> dict[str, Family]:
        """The families once EM has settled, fitted to the mean of several draws."""
        for _ in range(_SETTLING_STEPS):
            self.step(estimate)
        draws = []
        for _ in range(min(max(_POOLED_ROWS // len(self.rows), _FEWEST_DRAWS), _MOST_DRAWS)):
            self.step(estimate)
            draws.append({name: self.columns[name][at] for name, at in self.rows.blanks.items()})
        return {
            child: estimate(child, self._pooled(f, draws)) for child, f in self.families.items()
        }

    def _filled_in(self, family: Family) -> Flags:
        """The rows that bear on a family and have a blank in it."""
        return self._relevant[family.child] & ~self.rows.present(members(family))

    def _pooled(self, family: Family, draws: Sequence[Columns]) -> Rows:
        """A family's complete rows, and a share of each draw of the others.

        Filled-in cells move the estimates but add no certainty: in all, the rows weigh as much as
        those that have the child and a parent, on average over the parents.
        """
        complete, partial = self.rows.present(members(family)), self._filled_in(family)
        columns = {}
        for name in members(family):
            values = self.rows.columns[name].copy()
            parts = [values[complete]]
            for draw in draws:
                if name in draw:
                    values[self.rows.blanks[name]] = draw[name]
                parts.append(values[partial])
            columns[name] = np.concatenate(parts)
        given = self.rows.weights
        weights = np.append(given[complete], np.tile(given[partial] / len(draws), len(draws)))
        if weights.any() and partial.any():
            pairs = [(name, family.child) for name in family.parents or [family.child]]
            present = np.mean([given @ self.rows.present(pair) for pair in pairs])
            weights *= min(1.0, max(float(present), 1.0) / weights.sum())
        return Rows(columns, weights)

    def _joint_blanks(self) -> dict[tuple[str, ...], Ints]:
        """The sets to draw at once, with their rows: each blank alone, and a family's together.

        Alone, a blank could never move if it and another blank are tied by a precise relation.
        """
        blanks = self.rows.blanks
        moves: dict[tuple[str, ...], Ints] = {}
        for child, family in self.families.items():
            if child in blanks:
                moves[child,] = np.flatnonzero(blanks[child])
            if len(names := sorted(blanks.keys() & members(family))) < 2:
                continue
            marks = np.column_stack([blanks[name] for name in names])
            several = np.flatnonzero(marks.sum(axis=1) > 1)
            for group in equal_rows(marks[several]):
                unknown = tuple(compress(names, marks[several[group[0]]]))
                arities = (len(self.states[name]) for name in unknown if name in self.states)
                if math.prod(arities) <= _MOST_JOINT_STATES:
                    moves[unknown] = np.union1d(moves.get(unknown, several[:0]), several[group])
        return moves
