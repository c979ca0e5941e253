"""The probability of the columns that a table holds, with the others summed out."""

import math
from collections.abc import Mapping

import numpy as np

from imsetlp.networks.fitted.cases import Cases
from imsetlp.networks.fitted.families import Family, States
from imsetlp.networks.fitted.regression import Regressions
from imsetlp.networks.fitted.unobserved import (
    ancestral_families,
    blocks,
    check_same_kind,
    equation,
    rows_in,
    summed_out,
)
from imsetlp.networks.fixed.drawing import Columns
from imsetlp.runtime.arrays import Floats


def log_evidence(
    families: Mapping[str, Family], states: States, target: str, cases: Cases
) -> Floats:
    """For each row, ln P(the observed values), in the model by which `target` is predicted.

    That is the posterior predictive one for a discrete target, and the one at the fitted
    parameters for a continuous target.
    """
    needed = ancestral_families(families, cases.columns)
    unknown = [family.child for family in needed if family.child not in cases.columns]
    check_same_kind(target, unknown, states)
    if target in states:
        return _summed(needed, states, unknown, cases)
    tables = [family for family in needed if family.child in states]
    regressions = [family for family in needed if isinstance(family, Regressions)]
    size = 1 + len(regressions) * len(unknown)
    densities = [_integrated(regressions, unknown, block) for block in blocks(cases, size)]
    return np.asarray(_summed(tables, states, [], cases) + np.concatenate(densities))


def _summed(families: list[Family], states: States, unknown: list[str], cases: Cases) -> Floats:
    if not families:
        return np.zeros(cases.rows)
    return np.concatenate([*summed_out(families, states, unknown, cases)])


def _integrated(families: list[Regressions], unknown: list[str], block: Columns) -> Floats:
    """The residuals design · unknown + offsets are standard normal: a Gaussian integral."""
    rows = rows_in(block)
    design, offsets = np.empty((rows, len(families), len(unknown))), np.empty((rows, len(families)))
    logs = np.full(rows, (len(unknown) - len(families)) * math.log(2 * math.pi))
    for k, family in enumerate(families):
        # The first weight is the child's own, 1 / deviation, whether the child is known or not.
        weights, offsets[:, k] = equation(family, block, [family.child, *unknown])
        design[:, k] = weights[:, 1:]
        logs += 2 * np.log(weights[:, 0])
    basis, triangle = np.linalg.qr(design)
    residuals = offsets - (basis @ (offsets[:, None] @ basis).mT)[:, :, 0]
    volume = np.log(np.diagonal(triangle, 0, 1, 2) ** 2).sum(axis=1)
    return np.asarray((logs - volume - (residuals**2).sum(axis=1)) / 2)
