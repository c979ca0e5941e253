"""What `fit` returns."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imsetlp import interop
from imsetlp.data.files import extension
from imsetlp.data.known import inherited
from imsetlp.data.labels import quoted
from imsetlp.errors import InputError, check_number
from imsetlp.formats import load_json
from imsetlp.graphs import DAG
from imsetlp.graphs.dag import parent_lists
from imsetlp.networks.fitted.cases import Cases
from imsetlp.networks.fitted.dirichlet import DirichletTable
from imsetlp.networks.fitted.families import Family, family_of, record_of
from imsetlp.networks.fitted.prediction import conditional
from imsetlp.networks.fitted.predictor import Predictor, states_of
from imsetlp.networks.fitted.records import FITTED, write_json
from imsetlp.networks.fitted.regression import Regressions
from imsetlp.networks.fixed import DiscreteNetwork, GaussianNetwork, write_bif
from imsetlp.networks.fixed.drawing import frame_of, generator
from imsetlp.networks.fixed.gaussian import INTERCEPT
from imsetlp.runtime.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class FittedNetwork(Predictor):
    """A graph with the posterior distribution of its parameters, after `cases` rows."""

    dag: DAG
    families: Mapping[str, Family]
    reading: dict[str, Any]
    priors: dict[str, Any]
    cases: float

    @property
    def names(self) -> tuple[str, ...]:
        return self.dag.names

    @property
    def parents(self) -> Mapping[str, tuple[str, ...]]:
        return self.dag.parents

    def table(self, name: str, level: float = 0.95) -> pd.DataFrame:
        """A discrete variable's probabilities, with equal-tailed credible intervals and α + d."""
        family = self.families[self._variable(name)]
        if not isinstance(family, DirichletTable):
            raise InputError(f"{name!r} is continuous: it has coefficients, and no table")
        return self._summary(family, family.parents, family.child, self.states[family.child], level)

    def coefficients(self, name: str, level: float = 0.95) -> pd.DataFrame:
        """A continuous variable's regressions, with equal-tailed credible intervals."""
        family = self.families[self._variable(name)]
        if not isinstance(family, Regressions):
            raise InputError(f"{name!r} is discrete: it has a table, and no coefficients")
        terms = [INTERCEPT, *family.regressors, "(Variance)"]
        return self._summary(family, family.given, "term", terms, level)

    def sample(self, rows: int, *, seed: int | None = None) -> pd.DataFrame:
        """Independent rows at the fitted parameters. The same seed gives the same rows."""
        random = generator(rows, len(self.names), seed)
        columns: dict[str, NDArray[Any]] = {}
        for name in self.dag.topological_order:
            columns[name] = self.families[name].draw(columns, rows, random)
        return frame_of(columns, self.states)

    def log_of_each(self, cases: Cases) -> Floats:
        logs = (family.log_probability(cases.columns) for family in self.families.values())
        return np.asarray(sum(logs))

    def log_of_all(self, cases: Cases) -> float:
        return math.fsum(family.joint_log_probability(cases) for family in self.families.values())

    def conditional(self, target: str, cases: Cases) -> Floats:
        return conditional(self.families, self.states, target, cases)

    def after(self, cases: Cases) -> Self:
        families = {name: family.updated(cases) for name, family in self.families.items()}
        for family in families.values():
            if isinstance(family, Regressions):
                family.check()
        return replace(self, families=families, cases=self.cases + cases.total)

    def to_discrete(self) -> DiscreteNetwork:
        """The network of the posterior mean probabilities."""
        self._require_discrete("a discrete network, as in BIF,")
        families = cast(Mapping[str, DirichletTable], self.families)
        tables = {name: family.probabilities for name, family in families.items()}
        return DiscreteNetwork(self.parents, self.states, tables)

    def to_gaussian(self) -> GaussianNetwork:
        """The network of the posterior mean coefficients, with the predictive variances."""
        if self.states:
            raise InputError(f"a Gaussian network cannot hold the discrete {quoted(self.states)}")
        families = cast(Mapping[str, Regressions], self.families).values()
        return GaussianNetwork(
            self.parents,
            {f.child: f.intercepts[0] for f in families},
            {f.child: dict(zip(f.regressors, f.slopes[0], strict=True)) for f in families},
            {f.child: f.noise[0] for f in families},
        )

    def to_networkx(self) -> Any:
        """The graph, as a `networkx.DiGraph`."""
        return interop.to_networkx(self)

    def to_pgmpy(self) -> Any:
        """pgmpy's network, with the parameters of `to_discrete` or `to_gaussian`."""
        return interop.to_pgmpy(self)

    def to_pyagrum(self) -> Any:
        """pyAgrum's network, with the parameters of `to_discrete` or `to_gaussian`."""
        return interop.to_pyagrum(self)

    def model_string(self) -> str:
        """The graph, for bnlearn's `model2network`."""
        return interop.model_string(self)

    def to_dict(self) -> dict[str, Any]:
        """The whole network in the plain types of JSON."""
        return {
            **FITTED.header(),
            "cases": self.cases,
            "parents": parent_lists(self.dag),
            "reading": self.reading,
            "priors": self.priors,
            "posterior": {name: record_of(family) for name, family in self.families.items()},
        }

    def save(self, path: str | os.PathLike[str], *, rename: bool = False) -> None:
        """Write the whole network as JSON, or to a .bif file its mean probabilities.

        `rename` is as in `write_network`.
        """
        if extension(Path(path)) == ".bif":
            write_bif(self.to_discrete(), path, rename=rename)
        else:
            write_json(path, self.to_dict())

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "FittedNetwork":
        """Read the JSON that `save` wrote."""
        return load_json(path, FittedNetwork.from_dict, FITTED.noun)

    @staticmethod
    def from_dict(record: Mapping[str, Any]) -> "FittedNetwork":
        FITTED.check(record)
        dag, reading = DAG(record["parents"]), inherited(record["reading"])
        if set(reading["columns"]) != set(dag.names):
            raise ValueError
        states = states_of(reading)
        families = {
            name: family_of(name, parents, states, record["posterior"][name])
            for name, parents in dag.parents.items()
        }
        return FittedNetwork(dag, families, reading, record["priors"], float(record["cases"]))

    def __repr__(self) -> str:
        kinds = f"{len(self.states)} discrete and {len(self.names) - len(self.states)} continuous"
        arrows = len(self.dag.arrows)
        return f"<FittedNetwork: {kinds} variables, {arrows} arrows, {self.cases:,.15g} cases>"

    def _summary(
        self, family: Family, given: Sequence[str], last: str, labels: Sequence[str], level: float
    ) -> pd.DataFrame:
        if not 0 < check_number("level", level) < 1:
            raise InputError(f"level must lie between 0 and 1, not {level!r}")
        summary = family.summary(((1 - level) / 2, (1 + level) / 2))
        axes = [*(self.states[name] for name in given), labels]
        index = pd.MultiIndex.from_product(axes, names=[*given, last])
        columns = {key: values.ravel() for key, values in summary.items()}
        return pd.DataFrame(columns, index if given else index.get_level_values(0))
