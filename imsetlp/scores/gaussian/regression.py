"""A Gaussian criterion as a penalised regression, the form that pricing and local search use."""

import math
from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.jit import step
from imsetlp.runtime.threads import one_blas_thread
from imsetlp.scores.gaussian.gram import DeterminantForm

# Seconds on the fixed scale: for a multiplication and an addition in a long row, and a logarithm.
SECONDS_A_PRODUCT, SECONDS_A_LOGARITHM = 0.2e-9, 6e-9
# The relative error of a residual variance, over the condition number of the correlations.
_ROUNDING = 2.0**-46
# Beyond this condition number, a score needs the rows and not only their correlations.
_WORST_CONDITION = 1e9


class Regression(NamedTuple):
    """With l parents P and the correlations C, a child i scores

        own[i] + by_size[l] + Σ_{j∈P} (by_arrow[i] + by_arrow[j])
               − (weight + growth · l) · ln (residual variance of i) − growth · ln det C_PP.

    For a likelihood, `by_arrow` and `growth` are zero.
    """

    correlation: Floats
    own: Floats
    by_size: Floats
    by_arrow: Floats
    weight: float
    growth: float
    rounding: float  # by how much a bound may be wrong

    def for_child(self, child: int) -> "Regression":
        return self

    def saturated_bound(self) -> float:
        """For a likelihood, the fit of a complete graph at the penalty of the empty one."""
        if self.growth or (self.by_size > self.by_size[0]).any():
            return np.inf
        fit = -self.weight * np.linalg.slogdet(self.correlation).logabsdet
        return float(self.own.sum() + len(self.own) * self.by_size[0] + fit + self.rounding)


class RegressionsByChild(NamedTuple):
    """Where each child has its own rows, and so its own correlations."""

    regressions: tuple[Regression, ...]

    def for_child(self, child: int) -> Regression:
        return self.regressions[child]

    def saturated_bound(self) -> float:
        """None is known, as the families do not share one determinant."""
        return np.inf


Regressions = Regression | RegressionsByChild


def regression_of(form: DeterminantForm) -> Regression | None:
    """None if the columns are too nearly collinear, or the weights do not grow evenly."""
    variance, growth = form.gram.matrix.diagonal(), np.diff(form.weights)
    if not (np.isfinite(form.gram.matrix).all() and variance.min() > 0 and np.ptp(growth) < 1e-6):
        return None
    correlation = form.gram.matrix / np.sqrt(variance) / np.sqrt(variance)[:, None]
    if (condition := _condition(correlation)) > _WORST_CONDITION:
        return None
    return Regression(
        correlation,
        own=form.member_terms - form.weights[1] * np.log(variance),
        by_size=np.diff(form.size_terms),
        by_arrow=-growth[0] * np.log(variance),
        weight=float(form.weights[1]),
        growth=float(growth[0]),
        rounding=float(_ROUNDING * condition * form.weights[-1]),
    )


def _condition(correlation: Floats) -> float:
    with one_blas_thread(scipy_too=False):
        spectrum = np.linalg.eigvalsh(correlation)
    return float(spectrum[-1] / spectrum[0]) if spectrum[0] > 0 else np.inf


@step
def family_score(
    regression: Regression, child: int, size: int, arrows: float, residual: float, log_det: float
) -> float:
    """`arrows` is the sum of `by_arrow` over the parents, and `log_det` is ln det C_PP."""
    fit = -(regression.weight + regression.growth * size) * math.log(residual)
    terms = regression.own[child] + regression.by_size[size] + size * regression.by_arrow[child]
    return float(terms + arrows + fit - regression.growth * log_det)
