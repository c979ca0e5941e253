"""Whether whole numbers of undeclared kind are the steps of a scale, or codes for categories.

Each such column is set against every other. The two readings are compared by BIC: a table of
counts with a parameter for each cell, or a linear relation between the steps.
"""

import math
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from imsetlp.data import Column, DiscreteColumn, Table
from imsetlp.data.labels import quoted
from imsetlp.runtime.arrays import Floats
from imsetlp.scores.columns import state_counts, weights_of, with_notes

# With fewer states a table of counts has few parameters, so a scale would gain little.
_FEWEST_STEPS = 4
# A linear relation fits if it misses the table's gain by at most this share, beyond chance.
_MOST_MISFIT = 0.15
# Where all columns are whole numbers and most count from 0, a program has coded labels, and some
# fit a line by chance. Such a table has scales only if few of the candidates speak against that.
_MOSTLY, _MOST_DISSENT = 0.75, 0.1
# A larger table of counts is too empty to tell anything.
_MOST_CELLS = 10**6


class _Gain(NamedTuple):
    """What a model gains in log-likelihood over independence, and with how many parameters."""

    gain: float
    parameters: int


def with_scales(table: Table) -> Table:
    """The table, with the columns that behave as scales marked as ordered, and a note of them."""
    if not (names := _supported_scales(table)):
        return table
    columns = tuple(
        replace(column, ordered=True, numbered=False)
        if isinstance(column, DiscreteColumn) and column.name in names
        else column
        for column in table.columns
    )
    records = {
        name: record | ({"ordered": True} if name in names else {})
        for name, record in table.reading.get("columns", {}).items()
    }
    note = (
        f"Read as ordered scales, which fits the data better than categories: {quoted(names, 8)}. "
        "--discrete (discrete=) reads a column as categories."
    )
    marked = replace(table, columns=columns, reading=table.reading | {"columns": records})
    return with_notes(marked, [note])


def _supported_scales(table: Table) -> list[str]:
    numbered = [c for c in table.columns if isinstance(c, DiscreteColumn) and c.numbered]
    candidates = [
        column
        for column in numbered
        if not column.ordered and np.count_nonzero(state_counts(table, column)) >= _FEWEST_STEPS
    ]
    from_zero = sum(column.states[0] == "0" for column in numbered)
    coded = len(numbered) == len(table.columns) and from_zero >= _MOSTLY * len(numbered)
    verdicts: dict[str, bool | None] = {}
    for column in candidates:
        verdicts[column.name] = _verdict(table, column, candidates)
        if coded and list(verdicts.values()).count(False) > _MOST_DISSENT * len(candidates):
            return []
    # A column that is related to none goes with the others that have its states.
    lead: dict[tuple[str, ...], int] = defaultdict(int)
    for column in candidates:
        lead[column.states] += {True: 1, False: -1, None: 0}[verdicts[column.name]]
    return [
        column.name
        for column in candidates
        if verdicts[column.name] or (verdicts[column.name] is None and lead[column.states] > 0)
    ]


def _verdict(table: Table, column: DiscreteColumn, candidates: list[DiscreteColumn]) -> bool | None:
    """Whether most of a column's relations are linear in its steps. None if it has none."""
    total = float(weights_of(table).sum())
    # A relation counts if it is worth its parameters and an edge, which is one of about n² / 2.
    penalty, edge_cost = math.log(max(total, 1)) / 2, 2 * math.log(len(table.columns))
    votes = []
    for other in table.columns:
        if other is column or not (fits := _fits(table, column, other, other in candidates)):
            continue
        free, linear = fits
        as_codes = free.gain - penalty * free.parameters
        as_scale = min(linear.gain, free.gain) - penalty * linear.parameters
        if max(as_codes, as_scale) > edge_cost:
            chance = (free.parameters - linear.parameters) / 2
            misfit = abs(free.gain - chance - linear.gain)
            votes.append(as_scale > as_codes and misfit < chance + 1 + _MOST_MISFIT * free.gain)
    return 2 * sum(votes) > len(votes) if votes else None


def _fits(
    table: Table, column: DiscreteColumn, other: Column, other_has_steps: bool
) -> tuple[_Gain, _Gain] | None:
    """The gains of a relation with the column as categories, and as a scale."""
    counts, arity = state_counts(table, column), len(column.states)
    total, freedom = float(counts.sum()), int(np.count_nonzero(counts)) - 1
    steps = _standardised(np.arange(arity, dtype=np.float64), counts)
    if not isinstance(other, DiscreteColumn):
        weights = weights_of(table)
        weighted = weights * _standardised(other.values, weights)
        sums = np.bincount(column.codes, weighted, arity).astype(np.float64)
        free = _Gain(_normal_gain(_between(sums, counts), total), freedom)
        return free, _Gain(_normal_gain(float(steps @ sums / total) ** 2, total), 1)
    if arity * (width := len(other.states)) > _MOST_CELLS:
        return None
    cell = column.codes.astype(np.int64) * width + other.codes
    joint = np.bincount(cell, table.weights, arity * width).reshape(arity, width)
    margin, seen = joint.sum(axis=0), joint > 0
    information = joint[seen] @ np.log(joint[seen] * total / np.outer(counts, margin)[seen])
    other_freedom, by_state = int(np.count_nonzero(margin)) - 1, steps @ joint
    free = _Gain(float(information), freedom * other_freedom)
    if not (other_has_steps or other.ordered):
        return free, _Gain(_normal_gain(_between(by_state, margin), total), other_freedom)
    correlation = by_state @ _standardised(np.arange(width, dtype=np.float64), margin) / total
    return free, _Gain(_normal_gain(float(correlation) ** 2, total), 1)


def _standardised(values: Floats, weights: Floats) -> Floats:
    centred = values - np.average(values, weights=weights)
    centred /= np.abs(centred).max() or 1.0  # So that the squares cannot overflow.
    return np.asarray(centred / (math.sqrt(np.average(centred**2, weights=weights)) or 1.0))


def _between(sums: Floats, counts: Floats) -> float:
    """The share of a standardised column's variance that lies between groups with these sums."""
    return float((sums[counts > 0] ** 2 / counts[counts > 0]).sum() / counts.sum())


def _normal_gain(explained: float, total: float) -> float:
    return -total / 2 * math.log1p(-explained) if explained < 1 else math.inf
