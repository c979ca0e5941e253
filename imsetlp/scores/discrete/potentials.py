"""The log marginal likelihood under any strictly positive hyper-potential."""

import math
import numbers
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from imsetlp.data import Table, read_table
from imsetlp.errors import InputError, check_number
from imsetlp.names import in_order
from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.watch import Watch
from imsetlp.scores.columns import arities, categories, part_of, recoded, states_in, weights_of
from imsetlp.scores.counting.rows import rows_of
from imsetlp.scores.criterion import SetFunction
from imsetlp.scores.discrete.cells import count_cells, walk_seconds
from imsetlp.scores.discrete.dirichlet import BDeu
from imsetlp.scores.extensions import ExtendedValues
from imsetlp.scores.subsets import Subsets

# Past these, the difference of two sums would lose the digits that a proof needs.
_MOST_WEIGHT, _COARSEST_UNIT = 1e8, 1e-6


class _Split(NamedTuple):
    """α as a constant plus cases. The data's score is that of `both` less that of `cases`."""

    uniform: BDeu
    cases: Table | None
    both: Table


@dataclass(frozen=True)
class LML(SetFunction):
    """The log marginal likelihood under a Dirichlet prior on the joint table (Studený, 2008).

    Args:
        alpha: The hyper-potential. A number is that much in each cell of the joint table. A full
            table is a Series indexed by the variables, or a table or file with a column "alpha".
        cases: A table or file of imaginary cases, which are added to a constant `alpha`.
        case_weights: The column of `cases` that holds their weights.
        ess: In place of `alpha`, the constant's sum over all cells. By default 1.

    >>> from imsetlp import evaluate
    >>> data = {"a": [0, 0, 1, 1], "b": [0, 0, 1, 1]}
    >>> round(math.exp(-evaluate(data, "[a][b|a]", score=LML(alpha=1)).score))
    210
    """

    alpha: Any = None
    cases: Any = None
    case_weights: str | None = None
    ess: float | None = None

    name = "lml"
    accepts = "discrete"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alpha is None:
            self._keep(ess=check_number("ess", 1 if self.ess is None else self.ess, above=0))
        elif self.ess is not None:
            raise InputError("--alpha (alpha=) and --ess (ess=) say the same thing; give one")
        elif isinstance(self.alpha, numbers.Real):
            self._keep(alpha=check_number("alpha", self.alpha, above=0))
        elif self.cases is not None:
            raise InputError("--cases (cases=) are added to a constant alpha, not to a full table")
        if self.case_weights is not None and self.cases is None:
            raise InputError("--case-weights (case_weights=) needs --cases (cases=)")
        self._keep(alpha=_as_source(self.alpha), cases=_as_source(self.cases))

    def prior_states(self) -> Mapping[str, Sequence[str]]:
        return {} if self._given is None else states_in(self._given)

    def for_table(self, table: Table) -> Self:
        self._split(table)
        return self

    def set_values(self, table: Table, subsets: Subsets, watch: Watch) -> Floats:
        uniform, cases, both = self._split(table)
        values = uniform.set_values(both, subsets, watch)
        if cases and not watch.stopped:
            values -= uniform.set_values(cases, subsets, watch)
        return values

    def value(self, table: Table, members: Sequence[int]) -> float:
        uniform, cases, both = self._split(table)
        return uniform.value(both, members) - (uniform.value(cases, members) if cases else 0.0)

    def extended_values(self, table: Table, watch: Watch) -> ExtendedValues:
        uniform, cases, both = self._split(table)
        values = uniform.extended_values(both, watch)
        if cases is None:
            return values
        less = uniform.extended_values(cases, watch)
        return lambda members, extras: values(members, extras) - less(members, extras)

    def predicted_seconds(self, table: Table, max_parents: int) -> float:
        _, cases, both = self._split(table)
        slowness = 1 if rows_of(both).unit == 1 else 4
        return slowness * sum(walk_seconds(rows, max_parents) for rows in (cases, both) if rows)

    def numbers_per_set(self, table: Table) -> int:
        return 2

    def dirichlet_prior(self, table: Table, child: int, parents: Sequence[int]) -> Floats:
        """α, with the axes (*parents, child)."""
        uniform, cases, _ = self._split(table)
        alpha = uniform.dirichlet_prior(table, child, parents)
        if cases:
            cells = tuple(column.codes for column in categories(part_of(cases, [*parents, child])))
            np.add.at(alpha, cells, weights_of(cases))
        return alpha

    @property
    def _is_full_table(self) -> bool:
        return not isinstance(self.alpha, float | None)

    @cached_property
    def _given(self) -> Table | None:
        if self._is_full_table:
            return read_table(self.alpha, "discrete", weights="alpha", weighting="counts")
        if self.cases is None:
            return None
        return read_table(self.cases, "discrete", weights=self.case_weights, weighting="counts")

    @cached_property
    def _splits(self) -> WeakKeyDictionary[Table, _Split]:
        return WeakKeyDictionary()

    def _split(self, table: Table) -> _Split:
        if self._given is None:
            return _Split(self._uniform(table, self.alpha), None, table)
        if table not in self._splits:
            cases, constant = _aligned(self._given, table), self.alpha
            if self._is_full_table:
                constant, cases = _least_and_rest(cases)
            both = _joined(table, cases)
            uniform = self._uniform(table, constant)
            _check_precision(cases, both, uniform.ess / math.prod(map(float, arities(table))))
            self._splits[table] = _Split(uniform, cases if weights_of(cases).any() else None, both)
        return self._splits[table]

    def _uniform(self, table: Table, constant: float | None) -> BDeu:
        return BDeu(self.ess or (constant or 1) * count_cells(table, range(len(table.columns))))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_splits"}


def _as_source(given: Any) -> Any:
    import pandas as pd

    if isinstance(given, np.ndarray):
        raise InputError(
            "an array does not say which variable and state each entry is for; give a Series "
            "whose index has a named level for each variable, or a DataFrame"
        )
    if isinstance(given, pd.Series):
        return given.rename("alpha").reset_index()
    return Path(given) if isinstance(given, str | os.PathLike) else given


def _aligned(cases: Table, table: Table) -> Table:
    """The cases, with the table's columns and codes."""
    if odd := set(table.names) ^ set(cases.names):
        raise InputError(f"only one of the data and the prior has a column {in_order(odd)[0]!r}")
    pairs = zip(categories(cases), categories(table), strict=True)
    return replace(cases, columns=tuple(recoded(own, c.states, "the data") for own, c in pairs))


def _least_and_rest(potential: Table) -> tuple[float, Table]:
    alpha, cells = weights_of(potential), count_cells(potential, range(len(potential.columns)))
    distinct = len(rows_of(replace(potential, weights=np.sign(alpha))).weight)
    if not distinct == cells == potential.rows:
        raise InputError(
            f"a full table needs one positive alpha for each of the {cells:,.0f} cells, but its "
            f"{potential.rows:,} rows give one to {distinct:,}; --cases (cases=) takes a sparse one"
        )
    return float(alpha.min()), replace(potential, weights=alpha - alpha.min())


def _joined(table: Table, cases: Table) -> Table:
    columns = tuple(
        replace(column, codes=np.concatenate([column.codes, extra.codes]))
        for column, extra in zip(categories(table), categories(cases), strict=True)
    )
    weights = np.concatenate([weights_of(table), weights_of(cases)])
    return Table(columns, len(weights), weights)


def _check_precision(cases: Table, both: Table, constant: float) -> None:
    weights, unit = weights_of(cases), rows_of(both).unit
    if weights.sum() > _MOST_WEIGHT:
        raise InputError("beyond its constant part, the hyper-potential may weigh at most 1e8 rows")
    least = constant + weights[weights > 0].min(initial=np.inf)
    if (weights % unit).any() and unit > _COARSEST_UNIT * least:
        raise InputError(
            f"the hyper-potential holds {least:.3g}, too little to count beside these data; "
            f"its entries must be at least {unit / _COARSEST_UNIT:.3g}"
        )
