"""The maximised log-likelihood less a penalty, for discrete, Gaussian and mixed data.

For a set with l continuous members and q cells of discrete ones, ť counts q (1 + l (l + 3) / 2)
parameters. On mixed data it is minus infinity where some cell cannot fit a Gaussian.
"""

import itertools
import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np

from imsetlp.data import Table
from imsetlp.errors import InputError
from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.columns import are_discrete, named, once_per_table, part_of, weights_of
from imsetlp.scores.counting.rows import rows_of
from imsetlp.scores.criterion import SetFunction
from imsetlp.scores.discrete.cells import CellSum, count_cells, walk_seconds
from imsetlp.scores.extensions import ExtendedValues, Members, joined
from imsetlp.scores.gamma import likelihood_term
from imsetlp.scores.gaussian.conditional import (
    mixed_rows,
    unfitted_groups,
    weighted_log_determinant,
    weighted_log_determinants,
)
from imsetlp.scores.gaussian.determinants import determinant_seconds
from imsetlp.scores.gaussian.gram import DeterminantForm, Gram
from imsetlp.scores.gaussian.moments import refuse_constants, table_moments, table_scatter
from imsetlp.scores.pruning import ScoresOfChild
from imsetlp.scores.subsets import (
    LONGEST_BATCH,
    Subsets,
    batches,
    count_subsets,
    for_batches,
    subsets_of,
)

# The printed result has room for this many causes of families that are left out.
_MOST_NOTES = 4


class PenalisedLikelihood(SetFunction):
    accepts = "any"

    @abstractmethod
    def penalty(self, total: float) -> float:
        """For each free parameter, given the total weight of the rows."""

    def for_table(self, table: Table) -> Self:
        if len(continuous := np.flatnonzero(~are_discrete(table))):
            part = table if len(continuous) == len(table.columns) else part_of(table, continuous)
            refuse_constants(part)
        if self.penalty(total := _total(table)) < 0:
            raise InputError(f"{self.name} needs weights that add up to 1 or more, not {total:g}")
        return self

    def notes(self, table: Table) -> list[str]:
        if not self.forbidden_arrows(table).any():
            return []
        causes = list(itertools.islice(unfitted_groups(table), _MOST_NOTES + 1))
        if len(causes) > _MOST_NOTES:
            causes[-1] = "more families of these kinds"
        return [f"{self.name} leaves out {cause}." for cause in causes]

    def forbidden_arrows(self, table: Table) -> Flags:
        return np.outer(are_discrete(table), ~are_discrete(table))

    def determinant_form(self, table: Table) -> DeterminantForm | None:
        """M is the covariance, which may be singular. None unless all columns are measurements."""
        if are_discrete(table).any():
            return None
        n, total = len(table.columns), _total(table)
        by_size = self._gaussian_part(total, 0.0, np.arange(n + 1), 1.0)
        return DeterminantForm(_covariance(table), by_size, np.zeros(n), np.full(n + 1, total / 2))

    def set_values(self, table: Table, subsets: Subsets, watch: Watch) -> Floats:
        if (discrete := are_discrete(table)).all():
            return self._cell_sum(table).of_all(table, subsets, watch)
        if discrete.any():
            return self._mixed_values(table, subsets, watch)
        total, values = _total(table), _covariance(table).of_all(subsets, watch)
        # A set of as many columns as rows is singular, whatever rounding says.
        values[subsets.first[min(_rows(table), subsets.max_size + 1)] :] = np.nan
        if len(singular := np.flatnonzero(np.isnan(values))) and not watch.stopped:
            _refuse_singular(table, subsets.members(singular[:1])[0].tolist())
        for size, own in batches(subsets, watch):
            values[own] = self._gaussian_part(total, total * values[own], size, 1.0)
        return values

    def value(self, table: Table, members: Sequence[int]) -> float:
        discrete = are_discrete(table)
        if not discrete.any():
            total, log_det = _total(table), _covariance(table).of(members)
            if math.isnan(log_det) or len(members) >= _rows(table):
                _refuse_singular(table, members)
            return float(self._gaussian_part(total, total * log_det, len(members), 1.0))
        given = [v for v in members if discrete[v]]
        cell_sum, cells = self._cell_sum(table), count_cells(table, given)
        total = _total(table)
        # With no members, `of` would take the whole table for categories.
        value = cell_sum.of(table, given) if given else cell_sum.over(np.array([total]), 1.0)
        if measured := [int((~discrete[:v]).sum()) for v in members if not discrete[v]]:
            places = [int(discrete[:v].sum()) for v in given]
            log_det = weighted_log_determinant(mixed_rows(table), places, measured)
            value += self._gaussian_part(total, log_det, len(measured), cells)
        return -math.inf if math.isnan(value) else value

    def extended_values(self, table: Table, watch: Watch) -> ExtendedValues:
        if (discrete := are_discrete(table)).all():
            return self._cell_sum(table).extended(table)
        if discrete.any():
            return super().extended_values(table, watch)
        total, covariance, rows = _total(table), _covariance(table), _rows(table)

        def extended(members: Members, extras: Ints) -> Floats:
            log_dets = covariance.extended(members, extras)
            if len(singular := extras[np.isnan(log_dets) | (len(members) + 1 >= rows)]):
                _refuse_greed(table, joined(members, singular[0]))
            return np.asarray(self._gaussian_part(total, total * log_dets, len(members) + 1, 1.0))

        return extended

    def family_scores(self, table: Table, max_parents: int, watch: Watch) -> ScoresOfChild:
        scores_of = super().family_scores(table, max_parents, watch)
        if not self.forbidden_arrows(table).any():
            return scores_of
        return lambda child: _left_out_unless_finite(scores_of(child))

    def local_score(self, table: Table, child: int, parents: Sequence[int]) -> float:
        score = super().local_score(table, child, parents)
        return score if math.isfinite(score) else -math.inf

    def check_has_maximum(self, table: Table, max_parents: int) -> None:
        """Refuse measurements of which a family within the limit could fit one exactly."""
        n, rows = len(table.columns), _rows(table)
        if n < rows:
            self.value(table, range(n))
        elif max_parents >= rows - 1:
            raise InputError(
                f"any {rows} of the {n} columns fit {rows} rows exactly, so the "
                f"likelihood has no maximum; give --max-parents {min(rows - 2, 3)} (max_parents=) "
                "or another low limit, or choose --score bge (score=)"
            )

    def predicted_seconds(self, table: Table, max_parents: int) -> float:
        if (discrete := are_discrete(table)).all():
            return walk_seconds(table, max_parents)
        d, c = int(discrete.sum()), int((~discrete).sum())
        if d == 0:
            return determinant_seconds(c, max_parents + 1)
        rows, seconds = mixed_rows(table), 0.0
        for size in range(min(d, max_parents + 1, 200) + 1):
            cells = min(len(rows.weight), table.rows / 4, float(rows.arity.mean()) ** min(size, 40))
            scan = 1e-9 * len(rows.weight) * (5 * size + (size <= max_parents) * c * (c + 4) / 2)
            sets = (cells + 15) * determinant_seconds(c, max_parents + 1 - size)
            seconds += min(math.comb(d, size), 10**100) * (scan + sets)
        return seconds

    def numbers_per_set(self, table: Table) -> int:
        return 1 if are_discrete(table).all() else 3

    def _cell_sum(self, table: Table) -> CellSum:
        total = _total(table)
        return CellSum(likelihood_term, self.penalty(total) / total)

    def _gaussian_part(self, total: float, weighted_log_det: Any, size: Any, cells: Any) -> Any:
        likelihood = -(weighted_log_det + size * total * (1 + math.log(2 * math.pi))) / 2
        return likelihood - self.penalty(total) * cells * size * (size + 3) / 2

    def _mixed_values(self, table: Table, subsets: Subsets, watch: Watch) -> Floats:
        discrete, continuous = (np.flatnonzero(are_discrete(table) == kind) for kind in (1, 0))
        rows, total, values = mixed_rows(table), _total(table), np.empty(subsets.total)
        given_sets = subsets_of(len(discrete), subsets.max_size)
        counted = self._cell_sum(table).of_all(part_of(table, discrete), given_sets, watch)

        def visit(given: Ints) -> None:
            sets = subsets_of(len(continuous), subsets.max_size - given.shape[1])
            log_dets = np.zeros((len(given), 1))
            if sets.max_size:
                log_dets = weighted_log_determinants(rows, given, sets, watch)
            base, cells = counted[given_sets.numbers(given)], rows.arity[given].prod(1, dtype=float)
            for start in range(0, log_dets.size, LONGEST_BATCH):
                if watch.stopped:
                    return
                k, own = np.divmod(
                    np.arange(start, min(start + LONGEST_BATCH, log_dets.size)), sets.total
                )
                measured = np.append(continuous, subsets.n)[sets.members(own)]
                size = (measured < subsets.n).sum(axis=1)
                part = self._gaussian_part(total, log_dets[k, own], size, cells[k])
                numbers = subsets.numbers(np.hstack([discrete[given[k]], measured]))
                values[numbers] = _left_out_unless_finite(base[k] + part)

        most = 16 * LONGEST_BATCH // count_subsets(len(continuous), subsets.max_size)
        for_batches(given_sets, max(most, 16), visit, watch)
        return values


@dataclass(frozen=True)
class LogLikelihood(PenalisedLikelihood):
    """The maximised log-likelihood. No arrow lowers it, so it needs a parent limit or a prior."""

    name = "loglik"

    def penalty(self, total: float) -> float:
        return 0.0


@dataclass(frozen=True)
class AIC(PenalisedLikelihood):
    """The maximised log-likelihood, less 1 for each free parameter (Akaike, 1974)."""

    name = "aic"

    def penalty(self, total: float) -> float:
        return 1.0


@dataclass(frozen=True)
class BIC(PenalisedLikelihood):
    """The maximised log-likelihood, less ½ ln N for each free parameter (Schwarz, 1978)."""

    name = "bic"

    def penalty(self, total: float) -> float:
        # Weights that are shares add up to 1 only within rounding.
        return 0.0 if math.isclose(total, 1) else math.log(total) / 2


def _total(table: Table) -> float:
    if (discrete := are_discrete(table)).all():
        return rows_of(table).total
    return float(mixed_rows(table).weight.sum()) if discrete.any() else table_moments(table).total


@once_per_table
def _covariance(table: Table) -> Gram:
    units = np.full(len(table.columns), math.sqrt(_total(table)))
    return table_scatter(table).scaled(units)


def _rows(table: Table) -> int:
    return int(np.count_nonzero(weights_of(table)))


def _left_out_unless_finite(scores: Floats) -> Floats:
    scores[~np.isfinite(scores)] = -np.inf
    return scores


def _refuse_greed(table: Table, members: Sequence[int]) -> NoReturn:
    """With more columns than rows, a search picks its way towards a perfect fit."""
    if len(table.columns) >= (rows := _rows(table)) and len(members) > max(2, rows / 2):
        raise InputError(
            f"{len(members)} columns fit the {rows} rows all but exactly, so the likelihood has no "
            "maximum; give a low --max-parents (max_parents=), or choose --score bge (score=)"
        )
    _refuse_singular(table, members)


def _refuse_singular(table: Table, members: Sequence[int]) -> NoReturn:
    core = _covariance(table).collinear_core(members)
    cause, advice = "are collinear", "--drop (drop=) one"
    if len(core) >= (rows := _rows(table)):
        cause, advice = f"fit {rows} rows exactly", f"give --max-parents {rows - 2}"
    raise InputError(
        f"the columns {named(table, core)} {cause}, so their likelihood has no maximum; "
        f"{advice}, or choose --score bge (score=)"
    )
