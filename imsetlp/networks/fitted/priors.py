"""The network before any data: each family's share of a criterion's prior."""

import math
from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from imsetlp.data import Table
from imsetlp.data.known import inherited
from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.names import places
from imsetlp.networks.fitted.cases import Cases
from imsetlp.networks.fitted.dirichlet import DirichletTable
from imsetlp.networks.fitted.families import Family, States, split_by_kind
from imsetlp.networks.fitted.network import FittedNetwork
from imsetlp.networks.fitted.regression import Regressions
from imsetlp.networks.fixed.elimination import check_cells
from imsetlp.runtime.arrays import Floats
from imsetlp.scores.columns import states_in
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.discrete.dirichlet import BDeu
from imsetlp.scores.gaussian.bge import BGe

# With α_μ = 1, the gap between a configuration's mean and the overall one would swell its variance.
_WEAK_GAUSSIAN = BGe(alpha_mu=0.01)
_WEAK_DIRICHLET = BDeu(ess=1)


@runtime_checkable
class _Dirichlet(Protocol):
    def dirichlet_prior(self, table: Table, child: int, parents: Sequence[int]) -> Floats: ...

    def settings(self) -> dict[str, Any]: ...


def network_before_data(cases: Cases, dag: DAG, criterion: Criterion) -> FittedNetwork:
    """The criterion's prior on the table's variables, or a weak one if it has none."""
    table = cases.table
    states = states_in(table)
    families: dict[str, Family] = {}
    priors = {}
    if states:
        dirichlet = criterion if isinstance(criterion, _Dirichlet) else _WEAK_DIRICHLET
        families |= _tables(table, dag, states, dirichlet)
        priors["discrete"] = dirichlet.settings()
    if (part := cases.continuous).columns:
        bge = criterion if isinstance(criterion, BGe) else _WEAK_GAUSSIAN.for_table(part)
        families |= _regressions(part, dag, states, bge)
        priors["continuous"] = bge.settings()
    families = {name: families[name] for name in dag.names}
    return FittedNetwork(dag, families, inherited(table.reading), priors, cases=0.0)


def _tables(table: Table, dag: DAG, states: States, prior: _Dirichlet) -> dict[str, Family]:
    place = places(table.names)
    families: dict[str, Family] = {}
    for child in states:
        parents, continuous, arities = split_by_kind(dag.parents[child], states)
        if continuous:
            raise InputError(
                f"{child!r} is discrete, so it cannot have the continuous parent "
                f"{continuous[0]!r}; --discretize (discretize=) cuts a column into intervals"
            )
        check_cells(f"the table of {child!r}", [*arities, len(states[child])])
        alpha = prior.dirichlet_prior(table, place[child], [place[name] for name in parents])
        if not (alpha > 0).all():
            raise InputError(f"the prior of {child!r} is too small for a float; raise --ess (ess=)")
        families[child] = DirichletTable(child, parents, alpha)
    return families


def _regressions(part: Table, dag: DAG, states: States, bge: BGe) -> dict[str, Family]:
    place = places(part.names)
    prior = bge.normal_wishart(part)
    families: dict[str, Family] = {}
    for child in place:
        given, regressors, arities = split_by_kind(dag.parents[child], states)
        members, count = [place[name] for name in (*regressors, child)], math.prod(arities)
        check_cells(f"the regression of {child!r}", [count, len(members), len(members)])
        families[child] = Regressions(
            child,
            regressors,
            given,
            arities,
            alpha_mu=np.full(count, prior.alpha_mu),
            freedom=np.full(count, prior.alpha_w - len(place) + len(members), np.float64),
            mean=np.tile(prior.mean[members], (count, 1)),
            scale=np.tile(prior.scale[np.ix_(members, members)], (count, 1, 1)),
        )
    return families
