"""Each family's prior: its share of the criterion's, or a weak one if the criterion has none."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np

from imsetlp.data import DiscreteColumn, Table
from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.names import places
from imsetlp.networks.fitted.design import Design
from imsetlp.networks.fitted.dirichlet import DirichletTable, SparseTable
from imsetlp.networks.fitted.families import Estimate, Family
from imsetlp.networks.fitted.logistic import Logistic
from imsetlp.networks.fitted.reference_prior import reference_prior
from imsetlp.networks.fitted.regression import Regressions
from imsetlp.networks.inference.drawing import Columns
from imsetlp.networks.inference.elimination import MOST_CELLS, check_cells
from imsetlp.networks.inference.rows import BLOCK_CELLS, Rows
from imsetlp.runtime.arrays import Floats
from imsetlp.scores.columns import states_in
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.discrete.dirichlet import BDeu
from imsetlp.scores.gaussian.bge import BGe, NormalWishart
from imsetlp.scores.mixed.criterion import Mixed

_WEAK_DIRICHLET = BDeu(ess=1)
# The weights in rows, for each configuration, that are tried for a prior from a logistic model.
_SMOOTHING_WEIGHTS = 4.0 ** np.arange(7)


@runtime_checkable
class _Dirichlet(Protocol):
    def dirichlet_prior(self, table: Table, child: int, parents: Sequence[int]) -> Floats: ...

    def settings(self) -> dict[str, Any]: ...


class Priors:
    """For any family of `table`, which has no blanks. `criterion` is settled for it."""

    def __init__(self, table: Table, criterion: Criterion) -> None:
        self.table, self.states = table, states_in(table)
        self._place = places(table.names)
        ordered = [c.name for c in table.columns if isinstance(c, DiscreteColumn) and c.ordered]
        scales = {*ordered, *(criterion.scales or () if isinstance(criterion, Mixed) else ())}
        self._scales = {name for name in scales if len(self.states[name]) > 2}
        # The default priors are tuned for finding the graph, and not for the parameters.
        named = not criterion.default
        self._dirichlet = (
            criterion if isinstance(criterion, _Dirichlet) and named else _WEAK_DIRICHLET
        )
        self._bge = criterion if isinstance(criterion, BGe) and named else None
        # The mixed criterion can give a scale more parents than a plain table can bear.
        self._smooths = isinstance(criterion, Mixed)

    def record(self) -> dict[str, Any]:
        priors = {}
        if self.states:
            smoothing = {"smoothing": "logistic"} if self._smooths else {}
            priors["discrete"] = self._dirichlet.settings() | smoothing
        if len(self.states) < len(self.table.columns):
            priors["continuous"] = self._bge.settings() if self._bge else {"name": "reference"}
        return priors

    def posterior(self, child: str, parents: tuple[str, ...], rows: Rows) -> Family:
        return self.prior(child, parents, rows).updated(rows)

    def estimate(self, dag: DAG) -> Estimate:
        """`posterior`, for the families of one graph."""
        return lambda child, rows: self.posterior(child, dag.parents[child], rows)

    def prior(self, child: str, parents: tuple[str, ...], rows: Rows) -> Family:
        """A weak prior takes its scale from the rows, which have no blanks in this family."""
        if child not in self.states:
            if self._bge:
                return self._share_of_bge(child, parents)
            return reference_prior(child, parents, self.states, self._scales, rows)
        if not self.states.keys() >= set(parents):
            return self._logistic(child, parents, rows)
        shape = tuple(len(self.states[name]) for name in (*parents, child))
        if math.prod(shape) > MOST_CELLS and isinstance(self._dirichlet, BDeu):
            alpha, no_cells = self._dirichlet.ess / math.prod(shape), np.empty((0, len(shape)), int)
            return SparseTable(child, parents, shape, alpha, no_cells, np.empty(0))
        check_cells(f"the table of {child!r}", shape)
        family = self._place[child], [self._place[name] for name in parents]
        table = DirichletTable(child, parents, self._dirichlet.dirichlet_prior(self.table, *family))
        if not (table.alpha > 0).all():
            raise InputError(f"the prior of {child!r} is too small for a float; raise --ess (ess=)")
        return self._smoothed(table, rows) if self._smooths else table

    def _logistic(self, child: str, parents: tuple[str, ...], rows: Rows) -> Logistic:
        design = Design.of(parents, self.states, self._scales)
        return Logistic.prior(child, design, len(self.states[child]), child in self._scales, rows)

    def _smoothed(self, table: DirichletTable, rows: Rows) -> DirichletTable:
        """Add rows from a logistic regression to the prior, as many as explain the data best.

        They are never more than the rows on which each of its coefficients rests.
        """
        shape = table.alpha.shape
        saturated = len(shape) == 2 and self._scales.isdisjoint([*table.parents, table.child])
        if saturated or not 1 < math.prod(shape[:-1]) <= BLOCK_CELLS // shape[-1]:
            return table
        logistic = self._logistic(table.child, table.parents, rows).updated(rows)
        grid: Columns = dict(zip(table.parents, np.indices(shape[:-1], sparse=True), strict=True))
        chances, most = logistic.probabilities_at(grid), rows.total / (logistic.design.size + 1)
        weights = np.unique(_SMOOTHING_WEIGHTS.clip(max=most))
        smoothed = [replace(table, alpha=table.alpha + weight * chances) for weight in weights]
        return max([table, *smoothed], key=lambda prior: prior.joint_log_probability(rows))

    def _share_of_bge(self, child: str, parents: Sequence[str]) -> Regressions:
        whole, members = self._normal_wishart, [self._place[name] for name in (*parents, child)]
        scale = whole.scale[np.ix_(members, members)]
        return Regressions(
            child,
            Design.of(parents, {}, ()),
            given=(),
            arities=(),
            alpha_mu=np.array([whole.alpha_mu], np.float64),
            freedom=np.array([whole.alpha_w - len(self._place) + len(members)], np.float64),
            mean=whole.mean[None, members],
            root=np.array([np.linalg.cholesky(scale, upper=True)], np.float64),
        )

    @cached_property
    def _normal_wishart(self) -> NormalWishart:
        assert self._bge
        return self._bge.normal_wishart(self.table)
