"""Coded rows, as the families of a network take them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from imsetlp.data import Table
from imsetlp.data.table import entries_of
from imsetlp.networks.fixed.drawing import Columns
from imsetlp.scores.columns import are_discrete, part_of
from imsetlp.scores.gaussian.moments import Moments, table_moments


class Cases:
    def __init__(self, table: Table) -> None:
        self.table, self.rows, self.weights = table, table.rows, table.weights
        self.total = float(table.rows if table.weights is None else table.weights.sum())
        self.columns: Columns = {column.name: entries_of(column) for column in table.columns}

    @cached_property
    def continuous(self) -> Table:
        """The table itself where it can be, since a criterion may have found its moments."""
        discrete = are_discrete(self.table)
        return part_of(self.table, np.flatnonzero(~discrete)) if discrete.any() else self.table

    def moments(self, names: Sequence[str]) -> Moments:
        """Those of some continuous columns. One pass over the rows serves every family."""
        members = list(map(self.continuous.names.index, names))
        total, mean, scatter = table_moments(self.continuous)
        return Moments(total, mean[members], scatter[np.ix_(members, members)])
