"""The data vector t_D: all that a score-equivalent criterion takes from the data."""

import json
import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from imsetlp.errors import InputError
from imsetlp.formats import DATA_VECTOR, load_json, output_extension
from imsetlp.graphs import GraphLike
from imsetlp.graphs.sets import name_set, set_text
from imsetlp.imsets import Imset, standard_imset
from imsetlp.names import in_order
from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.files import write_atomically
from imsetlp.scores.set_function import SetValues
from imsetlp.scores.subsets import count_subsets, subsets_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class DataVector:
    """t_D, such that every DAG scores s_D − ⟨t_D, u_G⟩ (Studený, 2008).

    `t[{"A", "B"}]` is a coordinate, `t.saturated` is s_D, and `t @ u` the product with an imset.
    It holds the sets of up to `max_size` variables, and the set N of all of them.
    """

    names: tuple[str, ...]
    set_values: SetValues  # ť, from which t_D differs by a modular function
    whole: float  # ť(N)
    criterion: dict[str, Any]
    rows: int
    constant: tuple[str, ...]  # the variables with one state, which take part in no arrow

    @property
    def max_size(self) -> int:
        return self.set_values.subsets.max_size

    @property
    def saturated(self) -> float:
        """s_D, the score of a complete graph."""
        return self._combination({frozenset(self.names): 1}, empty=-1)

    def __getitem__(self, members: Iterable[str]) -> float:
        return self._combination(self._standardised([(name_set(members), 1)]))

    def __matmul__(self, imset: Imset) -> float:
        if not isinstance(imset, Imset):
            return NotImplemented
        return self._combination(self._standardised(imset.items()))

    __rmatmul__ = __matmul__

    def score(self, graph: Imset | GraphLike) -> float:
        """s_D − ⟨t_D, u⟩ for an imset or a graph.

        Under BIC, s_D and t_D(N) are so large that their difference drowns in rounding. Here they
        cancel before any number is added.
        """
        imset = graph if isinstance(graph, Imset) else standard_imset(graph)
        # The zero imset serves for any variables, but a complete graph on others is a mistake.
        if imset is not graph:
            self._check_known(frozenset(imset.names))
        if (imset or imset is not graph) and (missing := set(self.names) - set(imset.names)):
            raise InputError(f"the graph lacks the variable {in_order(missing)[0]!r}")
        weights = self._standardised((members, -value) for members, value in imset.items())
        weights[frozenset(self.names)] += 1
        return self._combination(weights, empty=-1)

    def to_series(self) -> "pd.Series[float]":
        """The coordinates, by size, indexed by tuples of names."""
        import pandas as pd

        subsets, n = self.set_values.subsets, len(self.names)
        sets = [tuple([self.names[v] for v in own]) for own in subsets.tuples(0, subsets.total)]
        values = self.coordinates()
        if self.max_size < n:
            sets, values = [*sets, self.names], np.append(values, self[self.names])
        return pd.Series(values, pd.Index(sets, name="set", tupleize_cols=False), name="t_D")

    def coordinates(self) -> Floats:
        """t_D on the sets of up to `max_size` variables, by size and then colexicographically."""
        subsets, values = self.set_values
        parentless = self.set_values.parentless_scores()
        coordinates: Floats = values - values[0] - subsets.fold(np.add, parentless)
        return coordinates

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON file. It holds no row, and no label but the steps of ordered scales."""
        output_extension(path, [".json"])
        record = {
            **DATA_VECTOR.header(),
            "names": self.names,
            "criterion": self.criterion,
            "rows": self.rows,
            "constant": self.constant,
            "max_size": self.max_size,
            "whole": self.whole,
            "values": self.set_values.values.tolist(),
        }
        write_atomically(Path(path), json.dumps(record, allow_nan=False).encode())

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "DataVector":
        """Read a file that `save` wrote."""
        return load_json(path, _from_record, "a data vector")

    def __repr__(self) -> str:
        sizes = "all sets" if self.max_size == len(self.names) else f"sets of up to {self.max_size}"
        about = f"{self.criterion['name']}, {len(self.names)} variables, {sizes}"
        return f"<DataVector: {about}, s_D = {self.saturated:.6f}>"

    def _check_known(self, members: frozenset[str]) -> None:
        if unknown := members.difference(self.names):
            raise InputError(f"{in_order(unknown)[0]!r} is not a variable of the data vector")

    def _standardised(
        self, entries: Iterable[tuple[frozenset[str], int]]
    ) -> Counter[frozenset[str]]:
        """Weights on t_D as whole weights on ť: t_D(A) = ť(A) − Σ ť({i}) + (|A| − 1) ť(∅)."""
        weights: Counter[frozenset[str]] = Counter()
        for members, weight in entries:
            self._check_known(members)
            weights[members] += weight
            weights[frozenset()] += weight * (len(members) - 1)
            for name in members:
                weights[frozenset([name])] -= weight
        return weights

    def _combination(self, weights: Mapping[frozenset[str], int], empty: int = 0) -> float:
        terms = [weight * self._value(members) for members, weight in weights.items() if weight]
        return math.fsum([*terms, empty * self._value(frozenset())])

    def _value(self, members: frozenset[str]) -> float:
        subsets, values = self.set_values
        if len(members) <= self.max_size:
            return float(values[subsets.number([self.names.index(name) for name in members])])
        if len(members) == len(self.names):
            return self.whole
        raise InputError(
            f"the coordinate of {set_text(members)} was not computed: "
            f"the data vector has max_size={self.max_size}"
        )


def _from_record(record: dict[str, Any]) -> DataVector:
    DATA_VECTOR.check(record)
    names, max_size = tuple(record["names"]), record["max_size"]
    values, whole = np.array(record["values"], np.float64), float(record["whole"])
    sound = (
        names == in_order(set(names))
        and 1 <= max_size <= len(names)
        and values.shape == (count_subsets(len(names), max_size),)
        and np.isfinite(np.append(values, whole)).all()
        and set(record["constant"]) <= set(names)
        and isinstance(record["criterion"]["name"], str)
    )
    if not sound:
        raise ValueError
    set_values = SetValues(subsets_of(len(names), max_size), values)
    constant = tuple(record["constant"])
    return DataVector(names, set_values, whole, record["criterion"], int(record["rows"]), constant)
