"""The log marginal likelihood of Gaussian networks."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np

from imsetlp.data import Table
from imsetlp.errors import InputError, check_number
from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.columns import named
from imsetlp.scores.criterion import SetFunction
from imsetlp.scores.extensions import ExtendedValues, Members, joined
from imsetlp.scores.gamma import log_rising
from imsetlp.scores.gaussian.determinants import determinant_seconds
from imsetlp.scores.gaussian.gram import DeterminantForm, Gram
from imsetlp.scores.gaussian.moments import (
    Moments,
    refuse_constants,
    sample_variances,
    table_moments,
    table_scatter,
)
from imsetlp.scores.subsets import Subsets, batches

ByName = float | Mapping[str, float]

_SPREADS = ("prior_variance", "prior_covariance", "prior_scale", "prior_network")
# α_w multiplies the rounding error of a determinant.
_MOST_ALPHA_W = 1e8
# A matrix that was written out in decimals may differ from its transpose by this much.
_ASYMMETRY = 1e-9


@dataclass(frozen=True, eq=False)
class NormalWishart:
    """The precision W is Wishart(alpha_w, scale⁻¹), and the mean normal with precision alpha_mu·W.

    `scale` is the matrix T of Geiger and Heckerman, and after an update their R.
    """

    alpha_mu: float
    alpha_w: float
    mean: Floats
    scale: Floats

    def given(self, moments: Moments) -> "NormalWishart":
        """The posterior after rows with these moments."""
        alpha_mu, offset = self.alpha_mu + moments.total, moments.mean - self.mean
        share = moments.total / alpha_mu
        scale = self.scale + moments.scatter + np.outer(offset, offset) * (self.alpha_mu * share)
        mean = self.mean + offset * share
        return NormalWishart(alpha_mu, self.alpha_w + moments.total, mean, scale)


@dataclass(frozen=True)
class BGe(SetFunction):
    """Geiger and Heckerman's criterion, as corrected by Kuipers, Moffa and Heckerman (2014).

    Args:
        alpha_mu: The prior mean's weight in rows.
        alpha_w: The Wishart's degrees of freedom. By default n + 2.
        prior_mean: One number, or one for each name. By default the sample mean.
        prior_variance: The same for a diagonal prior covariance. By default the sample variances,
            so that a change of units never changes the graph.
        prior_covariance: Or the whole matrix, as a DataFrame or a CSV file labelled by name.
        prior_scale: Or the matrix T itself, in the same form.
        prior_network: Or a GaussianNetwork, which gives the mean too.
    """

    alpha_mu: float = 1.0
    alpha_w: float | None = None
    prior_mean: ByName | None = None
    prior_variance: ByName | None = None
    prior_covariance: Any = None
    prior_scale: Any = None
    prior_network: Any = None

    name = "bge"
    accepts = "continuous"

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(given := [key for key in _SPREADS if getattr(self, key) is not None]) > 1:
            raise InputError(f"{given[0]} and {given[1]} both set the prior covariance; give one")
        if self.prior_network is not None and not hasattr(self.prior_network, "covariance"):
            raise InputError("for bge, the prior network must be a GaussianNetwork")
        self._keep(
            alpha_mu=check_number("alpha_mu", self.alpha_mu, above=0),
            alpha_w=None if self.alpha_w is None else check_number("alpha_w", self.alpha_w),
            prior_mean=_numbers("prior_mean", self.prior_mean, -math.inf),
            prior_variance=_numbers("prior_variance", self.prior_variance, 0),
        )
        for key in given:
            if isinstance(source := getattr(self, key), str | os.PathLike):
                self._keep(**{key: Path(source)})

    def for_table(self, table: Table) -> Self:
        moments, frozen = table_moments(table), self
        if self.alpha_w is None:
            frozen = replace(frozen, alpha_w=len(table.columns) + 2)
        if self.prior_mean is None and self.prior_network is None:
            frozen = replace(frozen, prior_mean=dict(zip(table.names, moments.mean, strict=True)))
        if all(getattr(self, key) is None for key in _SPREADS):
            refuse_constants(table, "--prior-variance (prior_variance=) gives the prior a scale")
            variances = sample_variances(table)
            frozen = replace(frozen, prior_variance=dict(zip(table.names, variances, strict=True)))
        scale = _without_rows(frozen._prior(table.names).scale)
        if math.isnan(scale.of(everything := range(len(table.columns)))):
            core = named(table, scale.collinear_core(everything))
            raise InputError(f"the prior covariance of {core} is not positive definite")
        return frozen

    def normal_wishart(self, table: Table) -> NormalWishart:
        """The prior, over the table's columns."""
        return self.for_table(table)._prior(table.names)

    def determinant_form(self, table: Table) -> DeterminantForm | None:
        """M is R, in units that make T the identity. None unless T is diagonal."""
        prior, before, after = self._scales(table)
        diagonal, total = before.matrix.diagonal(), table_moments(table).total
        if np.count_nonzero(before.matrix) > len(diagonal):
            return None
        sizes, spare = np.arange(len(diagonal) + 1), prior.alpha_w - len(diagonal)
        return DeterminantForm(
            after.scaled(np.sqrt(diagonal)),
            size_terms(total, prior.alpha_mu, spare, len(diagonal)),
            -total / 2 * np.log(diagonal),
            (total + spare + sizes) / 2,
        )

    def set_values(self, table: Table, subsets: Subsets, watch: Watch) -> Floats:
        prior, before, after = self._scales(table)
        values, less = after.of_all(subsets, watch), before.of_all(subsets, watch)
        for size, own in batches(subsets, watch):
            values[own] = _value(table, prior, size, less[own], values[own])
        if len(lost := np.flatnonzero(~np.isfinite(values))) and not watch.stopped:
            _refuse_rounding(table, after, subsets.members(lost[:1])[0].tolist())
        return values

    def value(self, table: Table, members: Sequence[int]) -> float:
        prior, before, after = self._scales(table)
        value = _value(table, prior, len(members), before.of(members), after.of(members))
        if not math.isfinite(value):
            _refuse_rounding(table, after, members)
        return float(value)

    def extended_values(self, table: Table, watch: Watch) -> ExtendedValues:
        prior, before, after = self._scales(table)

        def extended(members: Members, extras: Ints) -> Floats:
            log_dets = before.extended(members, extras), after.extended(members, extras)
            values: Floats = _value(table, prior, len(members) + 1, *log_dets)
            if len(lost := extras[~np.isfinite(values)]):
                _refuse_rounding(table, after, joined(members, lost[0]))
            return values

        return extended

    def predicted_seconds(self, table: Table, max_parents: int) -> float:
        return 2 * determinant_seconds(len(table.columns), max_parents + 1)

    def numbers_per_set(self, table: Table) -> int:
        return 2

    def _scales(self, table: Table) -> tuple[NormalWishart, Gram, Gram]:
        """The prior, its matrix T, and the posterior's matrix R."""
        prior, moments = self._prior(table.names), table_moments(table)
        with np.errstate(over="ignore", invalid="ignore"):
            posterior = prior.given(moments)

        def factor() -> Floats:
            pull = math.sqrt(prior.alpha_mu * moments.total / posterior.alpha_mu)
            rows = np.linalg.cholesky(prior.scale).T, table_scatter(table).factor
            return np.vstack([*rows, pull * (moments.mean - prior.mean)])

        return prior, _without_rows(prior.scale), Gram(posterior.scale, factor)

    def _prior(self, names: Sequence[str]) -> NormalWishart:
        assert self.alpha_w is not None, "`for_table` settles the defaults"
        n, least = len(names), len(names) + (1 if self.prior_scale is None else -1)
        if not least < self.alpha_w <= _MOST_ALPHA_W:
            raise InputError(
                f"with {n} variables, --alpha-w (alpha_w=) must be above {least} and at most 1e8, "
                f"not {self.alpha_w:g}"
            )
        mean, covariance = self.prior_mean, self.prior_covariance
        if network := self.prior_network:
            import pandas as pd

            own = list(network.names)
            mean = dict(zip(own, network.mean, strict=True)) if mean is None else mean
            covariance = pd.DataFrame(np.asarray(network.covariance), own, own)
        factor = self.alpha_mu / (self.alpha_mu + 1) * (self.alpha_w - n - 1)
        if self.prior_scale is not None:
            scale = _matrix("prior_scale", self.prior_scale, names)
        elif covariance is not None:
            scale = factor * _matrix("the prior covariance", covariance, names)
        else:
            scale = factor * np.diag(_vector("prior_variance", self.prior_variance, names))
        return NormalWishart(self.alpha_mu, self.alpha_w, _vector("prior_mean", mean, names), scale)


def size_terms(total: float, alpha_mu: float, spare: float, largest: int) -> Floats:
    """The part of ť that depends on a set's size alone, up to `largest`. `spare` is α_w − n."""
    shrinkage = math.log(alpha_mu) - math.log(alpha_mu + total)
    gammas = [log_rising((spare + j) / 2, total / 2) for j in range(1, largest + 1)]
    each = (shrinkage - total * math.log(math.pi)) / 2
    return np.asarray(np.cumsum([0.0, *gammas]) + each * np.arange(largest + 1))


def _value(table: Table, prior: NormalWishart, size: int, before: Any, after: Any) -> Any:
    """ť of sets of one size, from ln det T_AA and ln det R_AA."""
    total, spare = table_moments(table).total, prior.alpha_w - len(prior.mean)
    constant = size_terms(total, prior.alpha_mu, spare, size)[size]
    return constant + (spare + size) / 2 * (before - after) - total / 2 * after


def _without_rows(matrix: Floats) -> Gram:
    """A matrix that the user gave has no more digits than it shows."""
    return Gram(matrix, lambda: np.empty((0, len(matrix))))


def _refuse_rounding(table: Table, posterior: Gram, members: Sequence[int]) -> NoReturn:
    raise InputError(
        f"the score of {named(table, posterior.collinear_core(members))} is lost to "
        "rounding, as they are collinear or far off the prior's scale; --drop (drop=) one, or "
        "give a prior mean and variance that suit their units"
    )


def _numbers(name: str, given: Any, above: float) -> ByName | None:
    if hasattr(given, "items"):  # a mapping or a Series
        return {str(v): check_number(f"{name} of {v!r}", x, above=above) for v, x in given.items()}
    return None if given is None else check_number(name, given, above=above)


def _vector(name: str, given: ByName | None, names: Sequence[str]) -> Floats:
    if not isinstance(given, Mapping):
        return np.full(len(names), given, np.float64)
    if missing := [v for v in names if v not in given]:
        lacking = name.removeprefix("prior_")
        raise InputError(f"the prior has no {lacking} for column {missing[0]!r}")
    return np.array([given[v] for v in names])


def _matrix(name: str, given: Any, names: Sequence[str]) -> Floats:
    import pandas as pd

    try:
        if isinstance(given, Path):
            given = pd.read_csv(given, index_col=0, dtype=str, keep_default_na=False)
        frame = pd.DataFrame(given).rename(index=str, columns=str)
        if missing := [v for v in names if v not in frame.index or v not in frame.columns]:
            raise InputError(f"it has no row and column labelled {missing[0]!r}")
        matrix = frame.loc[list(names), list(names)].to_numpy(np.float64)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(" ".join(f"{name}: {error}".split())) from None
    if matrix.shape != (len(names),) * 2 or not np.isfinite(matrix).all():
        raise InputError(f"{name} must hold one finite number for each pair of variables")
    spread = np.sqrt(np.abs(matrix.diagonal()))
    uneven = np.abs(matrix - matrix.T) > _ASYMMETRY * np.outer(spread, spread)
    if uneven.any():
        row, column = np.argwhere(uneven)[0]
        raise InputError(f"{name} is not symmetric at {names[row]!r} and {names[column]!r}")
    return np.asarray((matrix + matrix.T) / 2)
