"""The two kinds of family, and their records in a saved network."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from imsetlp.networks.fitted.dirichlet import DirichletTable
from imsetlp.networks.fitted.regression import Regressions
from imsetlp.runtime.arrays import Floats

Family = DirichletTable | Regressions
States = Mapping[str, Sequence[str]]


def split_by_kind(
    parents: Sequence[str], states: States
) -> tuple[tuple[str, ...], tuple[str, ...], tuple[int, ...]]:
    """The discrete parents, the continuous ones, and the arities of the first."""
    discrete = tuple(name for name in parents if name in states)
    continuous = tuple(name for name in parents if name not in states)
    return discrete, continuous, tuple(len(states[name]) for name in discrete)


def record_of(family: Family) -> dict[str, Any]:
    discrete = isinstance(family, DirichletTable)
    fields = ["alpha"] if discrete else ["alpha_mu", "freedom", "mean", "scale"]
    return {field: getattr(family, field).tolist() for field in fields}


def family_of(
    child: str, parents: Sequence[str], states: States, record: Mapping[str, Any]
) -> Family:
    """The family in a record. One that is damaged raises ValueError or LookupError."""
    if child in states:
        shape = [len(states[name]) for name in (*parents, child)]
        return DirichletTable(child, tuple(parents), _array(record["alpha"], shape, above=0))
    given, regressors, arities = split_by_kind(parents, states)
    count, size = math.prod(arities), len(regressors) + 1
    family = Regressions(
        child,
        regressors,
        given,
        arities,
        alpha_mu=_array(record["alpha_mu"], [count], above=0),
        freedom=_array(record["freedom"], [count]),
        mean=_array(record["mean"], [count, size]),
        scale=_array(record["scale"], [count, size, size]),
    )
    family.check()
    return family


def _array(values: Any, shape: list[int], above: float = -math.inf) -> Floats:
    array = np.array(values, dtype=np.float64)
    if list(array.shape) != shape or not (np.isfinite(array) & (array > above)).all():
        raise ValueError
    return array
