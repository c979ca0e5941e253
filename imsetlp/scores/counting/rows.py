"""The rows of a table, arranged for counting."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from imsetlp.data import DiscreteColumn, Table
from imsetlp.runtime.arrays import Floats, Ints, Shorts
from imsetlp.scores.columns import categories

# Fractional weights are counted in fixed point: sums are then exact, in any order.
_FIXED_POINT_BITS = 61
# Rows times states, for the ways of counting that give each a byte.
MOST_INDICATORS = 2**28


class Rows(NamedTuple):
    """The distinct rows, sorted. Columns come by falling arity, which suits the walk."""

    codes: Shorts  # [column, row]; only states that occur are numbered, the most frequent first
    weight: Ints  # of each row, in multiples of `unit`
    unit: float
    seen: Ints  # how many states of each column occur
    arity: Floats  # how many it has
    variable: Ints  # each column's place in the table

    @property
    def total(self) -> float:
        return float(self.weight.sum()) * self.unit


_ARRANGED: WeakKeyDictionary[Table, Rows] = WeakKeyDictionary()


def rows_of(table: Table) -> Rows:
    """The rows of a table of categories, arranged once for as long as the table lives."""
    if table not in _ARRANGED:
        _ARRANGED[table] = distinct_rows(categories(table), table.weights)
    return _ARRANGED[table]


def distinct_rows(columns: Sequence[DiscreteColumn], weights: Floats | None) -> Rows:
    """Merge equal rows into weights. The result does not depend on the order of the rows."""
    recoded = [_by_frequency(column) for column in columns]
    seen = np.array([states for _, states in recoded])
    variable = np.argsort(-seen, kind="stable")
    codes = np.stack([recoded[v][0] for v in variable])
    keys = _packed(codes, seen[variable])
    order = np.lexsort(keys[::-1]) if len(keys) > 1 else np.argsort(keys[0])
    keys = keys.take(order, axis=1)
    starts = np.flatnonzero(np.append(True, (keys[:, 1:] != keys[:, :-1]).any(axis=0)))
    weight, unit = _whole_weights(np.ones(len(order)) if weights is None else weights)
    arity = np.array([len(columns[v].states) for v in variable], np.float64)
    merged = np.add.reduceat(weight[order], starts)
    codes = codes.take(order[starts[merged > 0]], axis=1)
    return Rows(codes, merged[merged > 0], unit, seen[variable], arity, variable)


def _by_frequency(column: DiscreteColumn) -> tuple[Shorts, int]:
    counts = np.bincount(column.codes)
    new_code = np.empty(len(counts), np.uint16)
    new_code[np.argsort(-counts, kind="stable")] = np.arange(len(counts))
    return new_code.take(column.codes), int(np.count_nonzero(counts))


def _packed(codes: Shorts, seen: Ints) -> Ints:
    """Each row as a few mixed-radix numbers, which sort far faster than the row."""
    keys: list[Ints] = []
    room = 0
    for column, states in zip(codes, seen.tolist(), strict=True):
        if room < states:
            keys.append(np.zeros(codes.shape[1], np.int64))
            room = 2**62
        keys[-1] *= states
        keys[-1] += column
        room //= states
    return np.stack(keys)


def _whole_weights(weights: Floats) -> tuple[Ints, float]:
    ceiling = float(weights.max()) * len(weights)
    if ceiling < 2**_FIXED_POINT_BITS and (weights == np.rint(weights)).all():
        return weights.astype(np.int64), 1.0
    unit = 2.0 ** (np.ceil(np.log2(ceiling)) - _FIXED_POINT_BITS)
    return np.rint(weights / unit).astype(np.int64), float(unit)
