"""What `fit` returns."""

import math
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self, Unpack, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imsetlp import interop
from imsetlp.data import ReadingOptions
from imsetlp.data.known import inherited
from imsetlp.data.labels import label_of, number_of, quoted
from imsetlp.data.series import lagged_name, past_of
from imsetlp.errors import InputError, check_number
from imsetlp.formats import FITTED_NETWORK, load_json, output_extension
from imsetlp.graphs import DAG, Arrow
from imsetlp.graphs.dag import parent_lists
from imsetlp.graphs.reachability import ancestors
from imsetlp.interop.graphs import saved_open_edges
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.orienting import members_by_parents
from imsetlp.knowledge.statements import Knowledge
from imsetlp.names import in_order
from imsetlp.networks.fitted import dynamic
from imsetlp.networks.fitted.dirichlet import DirichletTable, SparseTable
from imsetlp.networks.fitted.families import Families, Family, family_of, from_version_1, record_of
from imsetlp.networks.fitted.imputation import Imputer
from imsetlp.networks.fitted.inference import conditional, log_evidence
from imsetlp.networks.fitted.logistic import Logistic
from imsetlp.networks.fitted.predictor import Predictor, states_of
from imsetlp.networks.fitted.regression import Regressions
from imsetlp.networks.fixed import DiscreteNetwork, GaussianNetwork
from imsetlp.networks.fixed.files import NETWORK_EXTENSIONS, write_network
from imsetlp.networks.fixed.gaussian import INTERCEPT
from imsetlp.networks.inference.answers import Answer, Value
from imsetlp.networks.inference.asking import Askable, Settings
from imsetlp.networks.inference.conditioning import Model
from imsetlp.networks.inference.drawing import generator
from imsetlp.networks.inference.elimination import check_cells
from imsetlp.networks.inference.estimating import Posterior
from imsetlp.networks.inference.families import Conditional
from imsetlp.networks.inference.rows import Rows
from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.runtime.threads import one_blas_thread

# Past this many, the answers would fill pages and say only that the effect is unknown.
_MOST_PARENT_SETS = 256


@dataclass(frozen=True, eq=False, repr=False)
class FittedNetwork(Predictor, Askable):
    """A graph with the posterior distribution of its parameters, after `cases` rows.

    Of a learnt graph, the `open_edges` may point either way, as far as the `knowledge` allows.
    """

    dag: DAG
    families: Families
    reading: dict[str, Any]
    priors: dict[str, Any]
    cases: float
    open_edges: tuple[Arrow, ...] = ()
    knowledge: Knowledge = field(default_factory=Knowledge)

    @property
    def names(self) -> tuple[str, ...]:
        return self.dag.names

    @property
    def parents(self) -> Mapping[str, tuple[str, ...]]:
        return self.dag.parents

    @cached_property
    def _past(self) -> Families:
        """Of a dynamic network, the families of the variables on which it is conditional."""
        return {name: self.families[name] for name in past_of(self.reading)}

    def table(self, name: str, level: float = 0.95) -> pd.DataFrame:
        """A discrete variable's probabilities, with equal-tailed credible intervals and α + d."""
        family = self.families[name := self._variable(name)]
        if isinstance(family, Regressions | Logistic):
            kind = "has a continuous parent" if name in self.states else "is continuous"
            raise InputError(f"{name!r} {kind}: it has coefficients, and no table")
        if isinstance(family, SparseTable):
            check_cells(f"the whole table of {name!r}", family.shape)
        return self.parameters(name, level)

    def coefficients(self, name: str, level: float = 0.95) -> pd.DataFrame:
        """A variable's linear or logistic regression, with equal-tailed credible intervals."""
        if not isinstance(self.families[self._variable(name)], Regressions | Logistic):
            raise InputError(f"{name!r} is discrete: it has a table, and no coefficients")
        return self.parameters(name, level)

    def parameters(self, name: str, level: float = 0.95) -> pd.DataFrame:
        """The variable's `table` or its `coefficients`, whichever it has.

        Of a table that is too large to build, it gives the cells that have rows.
        """
        family = self.families[name := self._variable(name)]
        tails = _tails(level)
        categories = [parent for parent in self.parents[name] if parent in self.states]
        axes: list[tuple[str, Sequence[str]]] = [(own, self.states[own]) for own in categories]
        if isinstance(family, Regressions):
            terms = [INTERCEPT, *family.design.measurements, "(Variance)"]
            return _frame(family.summary(categories, tails), [*axes, ("term", terms)])
        if isinstance(family, Logistic):
            terms = [INTERCEPT, *family.design.labels(self.states)]
            return _frame(family.summary(tails), [(name, self.states[name][1:]), ("term", terms)])
        cells = family.cells if isinstance(family, SparseTable) else None
        return _frame(family.summary(tails), [*axes, (name, self.states[name])], cells)

    def sample(self, rows: int, *, seed: int | None = None) -> pd.DataFrame:
        """Independent rows at the fitted parameters, or one series if the network is dynamic.

        The same seed gives the same rows.
        """
        random = generator(rows, len(self.names), seed)
        columns: dict[str, NDArray[Any]] = {}
        if self._past:
            columns |= dynamic.unrolled(self, rows, random)
        else:
            for name in self.dag.topological_order:
                columns[name] = self.families[name].draw(columns, rows, random)
        values = {name: self._values(name, columns[name]) for name in in_order(columns)}
        return pd.DataFrame(values, copy=False)

    def forecast(
        self,
        history: object,
        steps: int = 1,
        *,
        level: float = 0.95,
        seed: int = 0,
        **reading: Unpack[ReadingOptions],
    ) -> pd.DataFrame:
        """The steps that follow a series, for a network that was learnt with `lags`.

        For each step, a measurement has a mean and an equal-tailed interval, and a category has
        the probability of each state. The intervals allow for the doubt about the parameters.
        """
        posterior = self._posterior(self.names, (), seed)
        return dynamic.forecast(self, posterior, history, steps, _tails(level), seed, reading)

    def log_of_each(self, rows: Rows) -> Floats:
        logs = log_evidence(self.families, self.states, rows)
        return logs - log_evidence(self._past, self.states, rows) if self._past else logs

    def log_of_all(self, rows: Rows) -> float:
        present = (own for name, own in self.families.items() if name not in self._past)
        return math.fsum(family.joint_log_probability(rows) for family in present)

    def conditional(self, target: str, rows: Rows) -> Floats:
        return conditional(self.families, self.states, target, rows)

    def after(self, rows: Rows) -> Self:
        def updated(name: str, own: Rows) -> Family:
            return self.families[name].updated(own)

        with one_blas_thread():
            if rows.blanks:
                imputer = Imputer(self.families, self.states, rows, np.random.default_rng(0))
                families = imputer.posterior(updated)
            else:
                families = {name: updated(name, rows) for name in self.families}
        return replace(self, families=families, cases=self.cases + rows.total)

    def to_discrete(self) -> DiscreteNetwork:
        """The network of the posterior mean probabilities."""
        self._require_discrete("a discrete network, as in BIF,")
        families = cast(Mapping[str, DirichletTable | SparseTable], self.families)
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
            {f.child: dict(zip(f.parents, f.slopes[0], strict=True)) for f in families},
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
            **FITTED_NETWORK.header(),
            "cases": self.cases,
            "parents": parent_lists(self.dag),
            "open_edges": [list(edge) for edge in self.open_edges],
            "knowledge": self.knowledge.to_dict(),
            "reading": self.reading,
            "priors": self.priors,
            "posterior": {name: record_of(self.families[name]) for name in self.names},
        }

    def save(self, path: str | os.PathLike[str], *, rename: bool = False) -> None:
        """Write the whole network as JSON, or its mean probabilities in another program's format.

        `rename` is as in `write_network`.
        """
        if output_extension(path, [".json", *NETWORK_EXTENSIONS]) == ".json":
            self._save_json(path)
        else:
            write_network(self.to_discrete(), path, rename=rename)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "FittedNetwork":
        """Read the JSON that `save` wrote."""
        return load_json(path, FittedNetwork.from_dict, FITTED_NETWORK.noun)

    @staticmethod
    def from_dict(record: Mapping[str, Any]) -> "FittedNetwork":
        version = FITTED_NETWORK.check(record)
        dag, reading = DAG(record["parents"]), inherited(record["reading"])
        if set(reading["columns"]) != set(dag.names):
            raise ValueError
        states = states_of(reading)
        families = {}
        for name in dag.topological_order:
            saved, parents = record["posterior"][name], dag.parents[name]
            saved = from_version_1(parents, states, saved) if version == 1 else saved
            families[name] = family_of(name, parents, states, saved)
        causal = saved_open_edges(dag, record), Knowledge(**record.get("knowledge", {}))
        cases = float(record["cases"])
        return FittedNetwork(dag, families, reading, record["priors"], cases, *causal)

    def __repr__(self) -> str:
        kinds = f"{len(self.states)} discrete and {len(self.names) - len(self.states)} continuous"
        arrows = f"{len(self.dag.arrows)} arrow{'s' * (len(self.dag.arrows) != 1)}"
        return f"<FittedNetwork: {kinds} variables, {arrows}, {round(self.cases, 1):,.15g} cases>"

    def _family(self, name: str) -> Conditional:
        return self.families[name].drawn(1, None)

    def _check_question(
        self, targets: Sequence[str], given: Collection[str], do: Collection[str]
    ) -> None:
        super()._check_question(targets, given, do)
        if self._past:
            dynamic.check_past_is_given(self, targets, given, do)

    def _held_for_an_effect(self, of: str, on: str) -> Settings:
        """Where all is linear, the past changes no effect, and any value will do for it.

        But a past cause may act through other past variables, which the user must choose to hold.
        """
        past = past_of(self.reading)
        name, lag = past.get(of, (of, 0))
        acts_at_once = self.dag.children[name] or self._has_open_edge([name])
        if self.states or lag > 1 or (lag and acts_at_once):
            return {}
        families = cast(Mapping[str, Regressions], self.families)
        return {own: float(families[own].intercepts[0]) for own in past if own not in (of, on)}

    def _usual(self, name: str, seed: int) -> Answer:
        """A present variable is spread as its last value is, which depends on nothing."""
        before = lagged_name(name, 1)
        return super()._usual(before if before in self._past else name, seed)

    def _posterior(self, names: Collection[str], do: Collection[str], seed: int) -> Posterior:
        def draws(count: int) -> Model:
            def family(name: str) -> Conditional:
                random = np.random.default_rng([seed, self.names.index(name)])
                return self.families[name].drawn(count, random)

            return self._model.with_families(family)

        turned = self.open_edges if self._has_open_edge(do) else ()
        needed = ancestors(self.parents, {*names, *do}.union(*turned))
        return Posterior(draws, sum(self.families[name].size for name in needed))

    def _has_open_edge(self, names: Collection[str]) -> bool:
        return any(end in names for edge in self.open_edges for end in edge)

    def _causal_dags(self, names: Sequence[str]) -> list[DAG]:
        if not self._has_open_edge(names):
            return [self.dag]
        constraints = Constraints.of(self.knowledge, self.names)
        members = members_by_parents(self.dag, self.open_edges, constraints, names)
        if len(dags := list(islice(members, _MOST_PARENT_SETS + 1))) > _MOST_PARENT_SETS:
            raise InputError(
                f"the data leave over {_MOST_PARENT_SETS} sets of parents open for "
                f"{quoted(names)}; direct some of the edges with knowledge"
            )
        return sorted(dags, key=lambda dag: [(len(dag.parents[n]), dag.parents[n]) for n in names])

    def _value(self, name: str, value: object) -> Value:
        """A discretised variable also takes a number, for the interval that holds it."""
        if (cuts := self.reading["columns"][name].get("cuts")) is None:
            return super()._value(name, value)
        if (label := label_of(value)) in self.states[name] or (number := number_of(label)) is None:
            return super()._value(name, value)
        return self.states[name][int(np.searchsorted(cuts, number))]


def _tails(level: float) -> tuple[float, float]:
    if not 0 < check_number("level", level) < 1:
        raise InputError(f"level must lie between 0 and 1, not {level!r}")
    return (1 - level) / 2, (1 + level) / 2


def _frame(
    summary: Mapping[str, Floats], axes: list[tuple[str, Sequence[str]]], cells: Ints | None = None
) -> pd.DataFrame:
    """With a row for each combination of the axes' labels, or only for the listed `cells`."""
    names, labels = zip(*axes, strict=True)
    if cells is None:
        index = pd.MultiIndex.from_product(labels, names=names)
    else:
        index = pd.MultiIndex(labels, cells.T.tolist(), names=names)
    columns = {key: values.ravel() for key, values in summary.items()}
    return pd.DataFrame(columns, index if len(axes) > 1 else index.get_level_values(0))
