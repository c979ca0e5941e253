"""Drawing tables: from a network, or from another table whatever the order of its rows."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from imsetlp.data import Accepts, Table, read_table
from imsetlp.data.table import entries_of
from imsetlp.errors import InputError
from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.scores.columns import weights_of

# Counts are held as floats, which are exact up to here.
_MOST_CASES = 2**53
# Of the cases: those that N draws with replacement meet at least once.
_SHARE_DRAWN = 1 - 1 / math.e
_MOST_FOR_AN_EXACT_SIZE = 10**9  # numpy's limit for hypergeometric draws


class Resampler:
    """Draws from a table's distinct cases, kept in an order that their contents alone set.

    A whole weight counts that many cases. Where any weight is fractional, each row is one case
    that carries its weight.
    """

    def __init__(self, table: Table) -> None:
        table.require_real_rows("resampling")
        weights = weights_of(table)
        self._table, self._total = table, float(weights.sum())
        self._fractional = bool((weights % 1).any())
        if not self._fractional and self._total > _MOST_CASES:
            raise InputError(f"{table.source}: the weights count over {_MOST_CASES:,} cases")
        ones, kept = np.ones(table.rows), np.flatnonzero(weights)
        carried, counts = (weights, ones) if self._fractional else (ones, weights)
        cells = [entries_of(c) for c in table.columns]
        cells += [table.experiments.codes] if table.experiments else []
        rows = np.column_stack([*cells, carried])[kept]
        as_bytes = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()
        _, first, case = np.unique(as_bytes, return_index=True, return_inverse=True)
        self._rows, self._carried = kept[first], carried[kept[first]]
        self._counts = np.bincount(case, counts[kept]).astype(np.int64)

    def resample(self, random: np.random.Generator, replacement: bool = False) -> Table:
        """With `replacement`, as many cases again. Otherwise as many as that would draw at all.

        A criterion takes a case that is drawn twice for two that agree, which is evidence of
        dependence. With no parent limit, that joins most pairs of independent columns.
        """
        cases = int(self._counts.sum())
        size = cases if replacement else math.ceil(_SHARE_DRAWN * cases)
        if replacement:
            drawn = random.multinomial(size, self._counts / cases)
        elif cases < _MOST_FOR_AN_EXACT_SIZE:
            drawn = random.multivariate_hypergeometric(self._counts, size)
        else:
            drawn = random.binomial(self._counts, _SHARE_DRAWN)
        weights = drawn * self._carried
        if self._fractional:
            weights *= self._total * (size / cases) / weights.sum()
        return _at(self._table, self._rows[weights > 0], weights[weights > 0])

    def subsample(self, size: int, random: np.random.Generator) -> Table:
        """Some of the cases, drawn without replacement, each as a row of its own."""
        if self._fractional:
            raise InputError("rows cannot be drawn from a table with fractional weights")
        if size > (total := int(self._counts.sum())):
            raise InputError(f"{size:,} rows cannot be drawn from {total:,}")
        drawn = random.choice(total, size, replace=False)
        return _at(self._table, self._rows[np.searchsorted(self._counts.cumsum(), drawn, "right")])


def sampled_table(network: Any, rows: int, seed: int, accepts: Accepts) -> Table:
    """What `imsetlp sample` draws with this seed."""
    frame = network.sample(rows, seed=seed)
    # The kinds are known, so that no doubt about them needs settling.
    discrete = list(frame.select_dtypes("category"))
    continuous = [name for name in frame if name not in discrete]
    return read_table(frame, accepts, na=[], discrete=discrete, continuous=continuous)


def _at(table: Table, rows: Ints, weights: Floats | None = None) -> Table:
    return replace(table.at(rows), weights=weights)
