"""BDeu for the categories of a set, and BGe for its measurements given those categories."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from imsetlp.data import DiscreteColumn, Table
from imsetlp.data.labels import quoted
from imsetlp.errors import InputError
from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.columns import named, state_counts
from imsetlp.scores.criterion import SetFunction
from imsetlp.scores.discrete.cells import CellSum, walk_seconds
from imsetlp.scores.discrete.dirichlet import WithSampleSize
from imsetlp.scores.extensions import ExtendedValues, Members, one_by_one, remembered
from imsetlp.scores.gamma import uniform_dirichlet_term
from imsetlp.scores.gaussian.bge import size_terms
from imsetlp.scores.gaussian.determinants import SINGULAR, determinant_seconds
from imsetlp.scores.gaussian.gram import DeterminantForm
from imsetlp.scores.gaussian.moments import refuse_constants, table_moments
from imsetlp.scores.gaussian.precision import precise_bge
from imsetlp.scores.mixed.design import Design, Parts, Scales, design_of, parts_of
from imsetlp.scores.mixed.walk import Terms, add_measured_sets
from imsetlp.scores.subsets import Subsets, batches, subsets_of

# BGe's defaults: the prior mean weighs one row, and α_w − n is 2.
_ALPHA_MU, _SPARE_FREEDOM = 1.0, 2.0


@dataclass(frozen=True)
class Mixed(WithSampleSize, SetFunction):
    """A log marginal likelihood for any table, with arrows allowed in every direction.

    The categories of a set are multinomial, as under BDeu. Given them, its measurements are
    normal with one covariance, as under BGe, and each category shifts their mean. A category's
    score given measurements follows by Bayes' rule, as in linear discriminant analysis.

    Args:
        ess: The equivalent sample size for the categories.
        scales: The discrete columns that are scored as a measurement, each with its steps from
            the lowest. By default the ordered ones with more than two steps.
        normal_scores: Replace each measurement by the normal quantile of its rank, so that skew
            and outliers do not matter.
    """

    scales: Mapping[str, Sequence[str]] | None = None
    normal_scores: bool = False

    name = "mixed"
    accepts = "any"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.normal_scores, bool):
            raise InputError(f"normal_scores must be True or False, not {self.normal_scores!r:.40}")
        if self.scales is not None:
            if not isinstance(self.scales, Mapping) or not all(
                isinstance(steps, list | tuple) for steps in self.scales.values()
            ):
                raise InputError("scales must map the names of columns to lists of their steps")
            self._keep(scales={str(v): tuple(map(str, own)) for v, own in self.scales.items()})

    def for_table(self, table: Table) -> Self:
        frozen = self if self.scales is not None else replace(self, scales=ordered_scales(table))
        if unknown := [name for name in frozen.scales or () if name not in table.names]:
            raise InputError(f"the scales include {quoted(unknown)}, but there is no such column")
        if (measured := frozen._parts(table).measured).columns:
            refuse_constants(measured)
        return frozen

    def determinant_form(self, table: Table) -> DeterminantForm | None:
        """None unless all columns are measurements or scales."""
        is_category, _, measured = self._parts(table)
        return None if is_category.any() else precise_bge(measured).determinant_form(measured)

    def set_values(self, table: Table, subsets: Subsets, watch: Watch) -> Floats:
        is_category, discrete, measured = self._parts(table)
        if not is_category.any():
            return precise_bge(measured).set_values(measured, subsets, watch)
        own_sets = subsets_of(len(discrete.columns), subsets.max_size)
        counted = self._cell_sum().of_all(discrete, own_sets, watch)
        if is_category.all():
            return counted
        values, places = np.zeros(subsets.total), np.flatnonzero(is_category)
        for _, own in batches(own_sets, watch):
            members = places[own_sets.members(np.arange(own.start, own.stop))]
            values[subsets.numbers(members)] = counted[own]
        terms = self._terms(table)
        add_measured_sets(self._design(table), len(places), terms, subsets, values, watch.stop)
        for lost in np.flatnonzero(np.isnan(values)).tolist():
            if not watch.stopped:
                values[lost] = self.value(table, subsets.tuples(lost, lost + 1)[0])
        return values

    def value(self, table: Table, members: Sequence[int]) -> float:
        is_category, discrete, measured = self._parts(table)
        if not is_category.any():
            return precise_bge(measured).value(measured, members)
        given = [v for v in members if is_category[v]]
        counted = self._cell_sum().of(discrete, (is_category.cumsum()[given] - 1).tolist())
        if len(given) == len(members):
            return counted
        design = self._design(table)
        alone, whole = (design.gram.of(design.columns(own)) for own in (given, members))
        if math.isnan(whole - alone):
            raise InputError(
                f"the score of {named(table, members)} is lost to rounding, as they are "
                "collinear; --drop (drop=) one"
            )
        terms, size = self._terms(table), len(members) - len(given)
        own = terms.by_member[list(members)].sum()
        return counted + float(own + _given_categories(terms, size, alone, whole))

    def extended_values(self, table: Table, watch: Watch) -> ExtendedValues:
        is_category, discrete, measured = self._parts(table)
        if not is_category.any():
            return precise_bge(measured).extended_values(measured, watch)
        counted = remembered(self._cell_sum().extended(discrete), len(discrete.columns))
        if is_category.all():
            return counted
        design, terms, place = self._design(table), self._terms(table), is_category.cumsum() - 1
        # No pivot is under 1, so this says that none can be lost to rounding.
        if SINGULAR * design.gram.matrix.diagonal().max() > 1:
            return one_by_one(functools.partial(self.value, table), watch.stop)
        of_nothing = self._cell_sum().of(discrete, [])

        def extended(members: Members, extras: Ints) -> Floats:
            given, adds = [v for v in members if is_category[v]], is_category[extras]
            places, values = tuple(place[given].tolist()), np.empty(len(extras))
            values[~adds] = counted(places[:-1], np.array(places[-1:])) if given else of_nothing
            values[adds] = counted(places, place[extras[adds]])
            size = len(members) - len(given) + ~adds
            alone, own = _extended_log_determinants(design, given, extras)
            whole = alone
            if len(given) < len(members):
                whole = _extended_log_determinants(design, members, extras)[0]
            alone = np.where(adds, alone, own)
            values += terms.by_member[list(members)].sum() + terms.by_member[extras]
            values += _given_categories(terms, size, alone, whole)
            return values

        return extended

    def predicted_seconds(self, table: Table, max_parents: int) -> float:
        is_category, discrete, _ = self._parts(table)
        counting = walk_seconds(discrete, max_parents) if is_category.any() else 0.0
        return counting + 2 * determinant_seconds(len(table.columns), max_parents + 1)

    def numbers_per_set(self, table: Table) -> int:
        return 2

    def _cell_sum(self) -> CellSum:
        return CellSum(uniform_dirichlet_term, self.ess)

    def _scales(self) -> Scales:
        assert self.scales is not None, "`for_table` settles the defaults"
        return tuple((name, tuple(steps)) for name, steps in self.scales.items())

    def _parts(self, table: Table) -> Parts:
        return parts_of(table, self._scales(), self.normal_scores)

    def _design(self, table: Table) -> Design:
        return design_of(table, self._scales(), self.normal_scores)

    def _terms(self, table: Table) -> Terms:
        measured = self._parts(table).measured
        total, sizes = table_moments(measured).total, np.arange(len(measured.columns) + 1)
        by_size = size_terms(total, _ALPHA_MU, _SPARE_FREEDOM, sizes[-1])
        by_member = -total / 2 * self._design(table).log_scale
        return Terms(by_size, by_member, (total + _SPARE_FREEDOM + sizes) / 2)


def ordered_scales(table: Table) -> dict[str, tuple[str, ...]]:
    """The ordered columns with their steps. One that shows two loses nothing as a category."""
    return {
        column.name: column.states
        for column in table.columns
        if isinstance(column, DiscreteColumn)
        and column.ordered
        and np.count_nonzero(state_counts(table, column)) > 2
    }


def _given_categories(terms: Terms, size: Any, alone: Any, whole: Any) -> Any:
    """The terms but `by_member`, from ln det M of the categories `alone` and of the `whole` set."""
    return terms.by_size[size] + terms.weight[0] * alone - terms.weight[size] * whole


def _extended_log_determinants(
    design: Design, members: Sequence[int], extras: Ints
) -> tuple[Floats, float]:
    """ln det M of the members with each extra's block, and that of the members alone."""
    matrix, columns = design.gram.matrix, design.columns(members)
    factor = np.linalg.cholesky(matrix[np.ix_(columns, columns)])
    explained = np.linalg.solve(factor, matrix[columns]).T
    own = 2 * float(np.log(factor.diagonal()).sum())
    blocks = np.argsort(design.variable)[extras]
    widths, log_dets = np.diff(design.start)[blocks], np.empty(len(extras))
    for width in np.unique(widths):
        added = design.start[blocks[widths == width], None] + np.arange(width)
        left = matrix[added[:, :, None], added[:, None]] - explained[added] @ explained[added].mT
        log_dets[widths == width] = np.linalg.slogdet(left)[1]
    return own + log_dets, own
