"""The distribution of one variable, given the others that a table holds."""

from collections.abc import Mapping
from typing import cast

import numpy as np

from imsetlp.networks.fitted.cases import Cases
from imsetlp.networks.fitted.families import Family, States
from imsetlp.networks.fitted.regression import Regressions
from imsetlp.networks.fitted.unobserved import (
    ancestral_families,
    blocks,
    check_same_kind,
    equation,
    for_each_row,
    members,
    summed_out,
)
from imsetlp.networks.fixed.drawing import Columns
from imsetlp.runtime.arrays import Floats


def conditional(
    families: Mapping[str, Family], states: States, target: str, cases: Cases
) -> Floats:
    """In each row, the probability of each state, or else the mean and the standard deviation."""
    relevant, unknown = _relevant(families, target, cases)
    check_same_kind(target, unknown, states)
    if target in states:
        logs = summed_out(relevant, states, unknown, cases, kept=[target])
        return np.concatenate([_shares(block) for block in logs])
    regressions = cast(list[Regressions], relevant)
    size = len(relevant) * len(unknown)
    return np.concatenate([_moments(regressions, unknown, block) for block in blocks(cases, size)])


def _relevant(
    families: Mapping[str, Family], target: str, cases: Cases
) -> tuple[list[Family], list[str]]:
    """The families that bear on the target, and their unobserved members, the target first."""
    needed = ancestral_families(families, [target, *cases.columns])
    relevant: dict[str, Family] = {}
    unknown = [target]
    for name in unknown:  # The list grows as it is walked.
        for family in needed:
            if name in (scope := members(family)):
                relevant[family.child] = family
                unknown += [m for m in scope if m not in cases.columns and m not in unknown]
    return list(relevant.values()), unknown


def _shares(logs: Floats) -> Floats:
    odds = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _moments(families: list[Regressions], unknown: list[str], block: Columns) -> Floats:
    """The mean and standard deviation of the first unknown, at the fitted coefficients."""
    equations = [equation(family, block, unknown) for family in families]
    design = np.stack(np.broadcast_arrays(*(row for row, _ in equations)), axis=1)
    offsets = np.stack(np.broadcast_arrays(*(offset for _, offset in equations)), axis=1)
    # The residuals design · unknown + offsets are standard normal: a least-squares problem.
    precision = design.transpose(0, 2, 1) @ design
    covariances = np.linalg.solve(precision, np.eye(len(unknown))[None, :, :1])
    mean = -((design @ covariances)[:, :, 0] * offsets).sum(axis=1)
    moments = np.broadcast_arrays(mean, np.sqrt(covariances[:, 0, 0]))
    return for_each_row(np.column_stack(moments), block)
