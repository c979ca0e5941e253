"""Log determinants that stay accurate when columns are all but collinear."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.gaussian.determinants import (
    extended_log_determinants,
    log_determinant,
    log_determinants,
)
from imsetlp.scores.subsets import Subsets, batches

# Columns of length 1 with a singular value below this are collinear. Rounding leaves about 1e-16,
# so a singular value that is kept has five good digits.
_LEAST_SINGULAR_VALUE = 1e-11
# The most entries that are gathered for one call of LAPACK.
_GATHERED = 2**20


class Gram:
    """A matrix of products, FᵀF, and the log determinants of its principal submatrices.

    A Cholesky factor of the matrix is quick, but forming the matrix has cost half of the digits.
    Where too few are left, the determinant comes from the columns of F, which is only then worked
    out. It is NaN if even those are collinear.
    """

    def __init__(self, matrix: Floats, factor: Callable[[], Floats]) -> None:
        self.matrix, self._factor = matrix, factor

    @cached_property
    def factor(self) -> Floats:
        """F. It need not be square or triangular."""
        return self._factor()

    def scaled(self, units: Floats) -> "Gram":
        """The same, with each column of F divided by its unit."""
        return Gram(self.matrix / units / units[:, None], lambda: self.factor / units)

    def of(self, members: Sequence[int]) -> float:
        """The log determinant of one set of columns."""
        if math.isnan(quick := log_determinant(self.matrix, members)):
            return float(self._from_factor(np.array([members]))[0])
        return quick

    def of_all(self, subsets: Subsets, watch: Watch) -> Floats:
        """That of each subset."""
        values = log_determinants(self.matrix, subsets, watch)
        for _, numbers in batches(subsets, watch):
            if len(lost := numbers.start + np.flatnonzero(np.isnan(values[numbers]))):
                values[lost] = self._from_factor(subsets.members(lost))
        return values

    def extended(self, members: Sequence[int], extras: Ints) -> Floats:
        """That of one set with each of some other columns."""
        values = extended_log_determinants(self.matrix, members, extras)
        if len(lost := np.flatnonzero(np.isnan(values))):
            sets = np.array([[*members, extra] for extra in extras[lost]])
            values[lost] = self._from_factor(sets)
        return values

    def collinear_core(self, members: Sequence[int]) -> list[int]:
        """A part of a singular set that is singular, and from which no member can go."""
        core = list(members)
        for member in reversed(members):
            if math.isnan(self.of(rest := [v for v in core if v != member])):
                core = rest
        return core

    def _from_factor(self, sets: Ints) -> Floats:
        """`sets` has one set in each row."""
        lengths = np.sqrt(self.matrix.diagonal().clip(0))
        usable = np.isfinite(lengths) & (lengths > 0)
        if not usable.all() or len(self.factor) < sets.shape[1]:
            return np.full(len(sets), math.nan)
        values = 2 * np.log(lengths[sets]).sum(axis=1)
        at_once = 1 + _GATHERED // (sets.shape[1] * len(self.factor))
        for start in range(0, len(sets), at_once):
            own = sets[start : start + at_once]
            singular = np.linalg.svd(self.factor.T[own] / lengths[own, None], compute_uv=False)
            singular[singular < _LEAST_SINGULAR_VALUE] = math.nan
            values[start : start + at_once] += 2 * np.log(singular).sum(axis=1)
        return np.asarray(values)


class DeterminantForm(NamedTuple):
    """A Gaussian criterion in the form that bounds on best-subset regression need:

        ť(A) = size_terms[|A|] + Σ_{i∈A} member_terms[i] − weights[|A|] · ln det M_AA

    M is `gram.matrix`. The weights are positive and never fall. Sizes run from 0 to n.
    """

    gram: Gram
    size_terms: Floats
    member_terms: Floats
    weights: Floats
