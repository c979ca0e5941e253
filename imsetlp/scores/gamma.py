"""Functions of counts that stay accurate where a plain difference of lnΓ would not.

Those named `_term` say what one cell adds to a sum: see `CellTerm`. They are compiled with the
functions that they call, and the compiler's cache watches one file, so all stand here.
"""

import math

from imsetlp.runtime.jit import step

# From here on, two terms of Stirling's series are exact to rounding, and lnΓ would cancel.
_STIRLING_FROM = 1e3
# Below this, a cell's α is kept as its logarithm, since it may underflow.
_TINY = 1e-200
# A term of the regret this much smaller than the largest cannot change the sum.
_NEGLIGIBLE = 1e-18


@step
def log_rising(alpha: float, count: float) -> float:
    """lnΓ(alpha + count) − lnΓ(alpha)."""
    if alpha < _STIRLING_FROM:
        return math.lgamma(alpha + count) - math.lgamma(alpha)
    low, high = 1 / alpha, 1 / (alpha + count)
    series = (high - low) / 12 - (high**3 - low**3) / 360
    return (alpha - 0.5) * math.log1p(count * low) + count * (math.log(alpha + count) - 1) + series


@step
def regret(total: float, cells: float) -> float:
    """ln Σ_k Π_{m<k} (N − m)(K − 1 + m) / (N (m + 1)), for N rows in K cells.

    The terms rise and then fall, so only the O(√N) around the largest count.
    """
    if cells < 2 or total == 0:
        return 0.0
    share = (cells - 2) / (cells - 1)
    peak = (2 * total * share / (1 + math.sqrt(1 + 4 * total * share / (cells - 1)))) // 1
    largest = log_rising(total - peak + 1, peak) - peak * math.log(total)
    largest += log_rising(cells - 1, peak) - math.lgamma(peak + 1)
    others, term, m = 0.0, 1.0, peak
    while m < total and term > _NEGLIGIBLE:
        term *= (total - m) / total * (cells - 1 + m) / (m + 1)
        others, m = others + term, m + 1
    term, m = 1.0, peak - 1
    while m >= 0 and term > _NEGLIGIBLE:
        term /= (total - m) / total * (cells - 1 + m) / (m + 1)
        others, m = others + term, m - 1
    return largest + math.log1p(others)


@step
def uniform_dirichlet_term(count: float, cells: float, ess: float) -> float:
    if ess / cells < _TINY:
        return math.lgamma(count) + math.log(ess) - math.log(cells) if count > 0 else 0.0
    return log_rising(ess / cells, count)


def fixed_dirichlet_term(count: float, cells: float, alpha: float) -> float:
    return log_rising(alpha, count)


@step
def likelihood_term(count: float, cells: float, penalty: float) -> float:
    """Each row carries its share of the penalty for the table's cells."""
    return count * (math.log(count) - penalty * cells) if count > 0 else 0.0


def regretted_likelihood_term(count: float, cells: float, arity: float) -> float:
    return count * math.log(count) + regret(count, arity) if count > 0 else 0.0
