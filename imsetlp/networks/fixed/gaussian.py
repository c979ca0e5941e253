"""A Bayesian network of linear regressions, with fixed parameters."""

import math
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from imsetlp.errors import InputError, check_number
from imsetlp.formats import load_json
from imsetlp.graphs import DAG
from imsetlp.networks.inference.asking import Askable
from imsetlp.networks.inference.drawing import frame_of, generator
from imsetlp.networks.inference.parameters import Linear
from imsetlp.runtime.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

INTERCEPT = "(Intercept)"


class GaussianNetwork(Askable):
    """Each variable is its intercept, plus `coefficients[child][parent]` · parent, plus noise.

    >>> network = GaussianNetwork(
    ...     parents={"x": [], "y": ["x"]},
    ...     intercepts={"x": 1, "y": 0},
    ...     coefficients={"y": {"x": 2}},
    ...     variances={"x": 1, "y": 3},
    ... )
    >>> network.mean, network.covariance.tolist()
    (array([1., 2.]), [[1.0, 2.0], [2.0, 7.0]])
    """

    dag: DAG
    states: dict[str, tuple[str, ...]]

    def __init__(
        self,
        parents: Mapping[str, Sequence[str]],
        intercepts: Mapping[str, float],
        coefficients: Mapping[str, Mapping[str, float]],
        variances: Mapping[str, float],
    ) -> None:
        self.dag, self.states = DAG(parents), {}
        self.names, self.parents = self.dag.names, dict(self.dag.parents)
        self.intercepts = {
            name: check_number(f"the intercept of {name!r}", intercepts.get(name))
            for name in self.names
        }
        self.coefficients = {
            name: self._checked_coefficients(name, coefficients.get(name, {}))
            for name in self.names
        }
        self.variances = {
            name: check_number(f"the variance of {name!r}", variances.get(name), above=0)
            for name in self.names
        }

    @cached_property
    def mean(self) -> Floats:
        """The mean of each variable, in the order of `names`."""
        return np.asarray(self._total_effects @ list(self.intercepts.values()))

    @cached_property
    def covariance(self) -> Floats:
        """(I − B)⁻ᵀ diag(v) (I − B)⁻¹, in the order of `names`."""
        effects = self._total_effects
        covariance: Floats = (effects * list(self.variances.values())) @ effects.T
        return (covariance + covariance.T) / 2

    def sample(self, rows: int, *, seed: int | None = None) -> "pd.DataFrame":
        """Independent rows. The same seed gives the same rows."""
        random = generator(rows, len(self.names), seed)
        columns: dict[str, Floats] = {}
        for name in self.dag.topological_order:
            values = random.normal(self.intercepts[name], math.sqrt(self.variances[name]), rows)
            for parent, coefficient in self.coefficients[name].items():
                values += coefficient * columns[parent]
            columns[name] = values
        return frame_of(columns, {})

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "GaussianNetwork":
        """Read the JSON in which pgmpy keeps the Gaussian networks of bnlearn's repository."""
        return load_json(path, GaussianNetwork.from_dict, "a Gaussian network")

    @staticmethod
    def from_dict(record: Mapping[str, Any]) -> "GaussianNetwork":
        nodes = record["cpds"]
        terms = {
            name: {term: value for term, (value,) in node["coefficients"].items()}
            for name, node in nodes.items()
        }
        intercepts = {name: terms[name].pop(INTERCEPT) for name in nodes}
        parents = {name: node["parents"] for name, node in nodes.items()}
        variances = {name: node["variance"][0] for name, node in nodes.items()}
        return GaussianNetwork(parents, intercepts, terms, variances)

    def __repr__(self) -> str:
        return f"<GaussianNetwork: {len(self.names)} variables, {len(self.dag.arrows)} arrows>"

    @cached_property
    def _total_effects(self) -> Floats:
        """(I − B)⁻ᵀ: row i holds the effect of each variable's noise on variable i."""
        effects = dict(zip(self.names, np.eye(len(self.names)), strict=True))
        for name in self.dag.topological_order:
            for parent, coefficient in self.coefficients[name].items():
                effects[name] += coefficient * effects[parent]
        return np.array(list(effects.values()))

    def _family(self, name: str) -> Linear:
        slopes = {parent: np.array([own]) for parent, own in self.coefficients[name].items()}
        intercept, variance = np.array([[self.intercepts[name]], [self.variances[name]]])
        return Linear(name, (), intercept, slopes, variance)

    def _checked_coefficients(self, name: str, given: Mapping[str, float]) -> dict[str, float]:
        if not isinstance(given, Mapping) or set(given) != set(self.parents[name]):
            raise InputError(f"{name!r} needs a coefficient for each of its parents, by name")
        return {
            parent: check_number(f"the coefficient of {parent!r} in {name!r}", given[parent])
            for parent in self.parents[name]
        }
