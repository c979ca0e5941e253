"""A Bayesian network of categorical variables, with fixed probabilities."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.graphs.reachability import ancestors
from imsetlp.networks.inference.asking import Askable
from imsetlp.networks.inference.drawing import draw_states, frame_of, generator
from imsetlp.networks.inference.elimination import Factor, contract, elimination_order
from imsetlp.networks.inference.parameters import Probabilities
from imsetlp.runtime.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

_ROUNDING = 0.011  # Published tables have as few as two decimals.


class DiscreteNetwork(Askable):
    """`tables[child]` has the axes `(*parents[child], child)`, each in the order of its `states`.

    >>> network = DiscreteNetwork(
    ...     parents={"rain": [], "wet": ["rain"]},
    ...     states={"rain": ["no", "yes"], "wet": ["no", "yes"]},
    ...     tables={"rain": [0.75, 0.25], "wet": [[1.0, 0.0], [0.5, 0.5]]},
    ... )
    >>> network.marginal(["wet"])
    array([0.875, 0.125])
    """

    dag: DAG
    states: dict[str, tuple[str, ...]]

    def __init__(
        self,
        parents: Mapping[str, Sequence[str]],
        states: Mapping[str, Iterable[str]],
        tables: Mapping[str, ArrayLike],
    ) -> None:
        self.dag = DAG(parents)
        self.names = self.dag.names
        for name in self.names:
            if name not in states or name not in tables:
                raise InputError(f"the variable {name!r} needs both states and a table")
        # A table's axes follow the parents as given, and a lone string is one name.
        self.parents = {
            name: (own,) if isinstance(own := parents[name], str) else tuple(own)
            for name in self.names
        }
        self.states = {name: tuple(map(str, states[name])) for name in self.names}
        self.tables = {name: self._checked_table(name, tables[name]) for name in self.names}

    def marginal(self, names: Sequence[str]) -> Floats:
        """The joint distribution of some variables, with an axis for each in the order given."""
        if len(set(names)) < len(names) or not self.states.keys() >= set(names):
            raise InputError(f"{list(names)} are not distinct variables of the network")
        needed = ancestors(self.parents, names)
        factors = [Factor((*self.parents[name], name), self.tables[name]) for name in needed]
        arity: dict[Hashable, int] = {name: len(self.states[name]) for name in needed}
        order, _ = elimination_order([factor.scope for factor in factors], arity, names)
        found = contract(factors, order, names, arity, planned=True)
        assert found  # The order has been checked.
        return np.asarray(found[0])

    def sample(self, rows: int, *, seed: int | None = None) -> "pd.DataFrame":
        """Independent rows, as categorical columns. The same seed gives the same rows."""
        random = generator(rows, len(self.names), seed)
        columns: dict[str, NDArray[np.int32]] = {}
        for name in self.dag.topological_order:
            columns[name] = draw_states(
                self.tables[name], self.parents[name], columns, rows, random
            )
        return frame_of(columns, self.states)

    def __repr__(self) -> str:
        return f"<DiscreteNetwork: {len(self.names)} variables, {len(self.dag.arrows)} arrows>"

    def _family(self, name: str) -> Probabilities:
        return Probabilities(name, self.parents[name], self.tables[name][None])

    def _checked_table(self, name: str, given: ArrayLike) -> Floats:
        family = (*self.parents[name], name)
        if len(set(family)) < len(family) or len(set(self.states[name])) < len(self.states[name]):
            raise InputError(f"the variable {name!r} lists a parent or a state twice")
        shape = tuple(len(self.states[member]) for member in family)
        try:
            table = np.array(given, dtype=np.float64)
        except (TypeError, ValueError):
            raise InputError(f"the table of {name!r} is not an array of numbers") from None
        if table.shape != shape:
            raise InputError(f"the table of {name!r} has the shape {table.shape}, not {shape}")
        totals: Floats = table.sum(axis=-1, keepdims=True)
        if not ((table >= 0).all() and (abs(totals - 1) <= _ROUNDING).all()):
            raise InputError(f"the probabilities of {name!r} must be at least 0 and sum to 1")
        return table / totals
