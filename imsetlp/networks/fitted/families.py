"""The kinds of family, and their records in a saved network."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from imsetlp.networks.fitted.design import Design
from imsetlp.networks.fitted.dirichlet import DirichletTable, SparseTable
from imsetlp.networks.fitted.logistic import Logistic
from imsetlp.networks.fitted.regression import Regressions
from imsetlp.networks.inference.families import States
from imsetlp.networks.inference.rows import Rows
from imsetlp.runtime.arrays import Floats

Family = DirichletTable | SparseTable | Logistic | Regressions
Families = Mapping[str, Family]  # By child, with parents before their children.
Estimate = Callable[[str, Rows], Family]  # A variable's family, from rows with no blanks in it.

_SAVED_FIELDS: dict[type, tuple[str, ...]] = {
    DirichletTable: ("alpha",),
    SparseTable: ("prior", "cells", "counts"),
    Logistic: ("ordered", "centre", "unit", "mode", "precision"),
    Regressions: ("given", "alpha_mu", "freedom", "mean", "root"),
}


def record_of(family: Family) -> dict[str, Any]:
    record = {key: np.asarray(getattr(family, key)).tolist() for key in _SAVED_FIELDS[type(family)]}
    if isinstance(family, Logistic | Regressions):
        record["scales"] = list(family.design.scales)
    return record


def family_of(
    child: str, parents: Sequence[str], states: States, record: Mapping[str, Any]
) -> Family:
    """The family in a record. One that is damaged raises ValueError or LookupError."""
    if child not in states:
        return _regressions_of(child, parents, states, record)
    if not states.keys() >= set(parents):
        return _logistic_of(child, parents, states, record)
    shape = tuple(len(states[name]) for name in (*parents, child))
    if "cells" not in record:
        return DirichletTable(child, tuple(parents), _array(record["alpha"], shape, above=0))
    counts = _array(record["counts"], [len(record["cells"])])
    cells = _array(record["cells"], [len(counts), len(shape)], above=-1).astype(np.int64)
    _require((cells < shape).all() and (counts >= 0).all())
    _require(np.array_equal(cells, np.unique(cells, axis=0)))
    prior = float(_array(record["prior"], [], above=0))
    return SparseTable(child, tuple(parents), shape, prior, cells, counts)


def from_version_1(parents: Sequence[str], states: States, record: Any) -> Any:
    """In version 1 every discrete parent formed groups, and `scale` was rootᵀ·root."""
    if "scale" not in record:
        return record
    root = np.linalg.cholesky(np.array(record["scale"], np.float64), upper=True)
    return record | {"given": [p for p in parents if p in states], "scales": [], "root": root}


def _regressions_of(
    child: str, parents: Sequence[str], states: States, record: Mapping[str, Any]
) -> Regressions:
    given = tuple(name for name in parents if name in record["given"])
    arities = tuple(len(states[name]) for name in given)
    design = Design.of([name for name in parents if name not in given], states, record["scales"])
    count, size = math.prod(arities), design.size + 1
    family = Regressions(
        child,
        design,
        given,
        arities,
        alpha_mu=_array(record["alpha_mu"], [count], above=0),
        freedom=_array(record["freedom"], [count]),
        mean=_array(record["mean"], [count, size]),
        root=np.triu(_array(record["root"], [count, size, size])),
    )
    family.check()
    return family


def _logistic_of(
    child: str, parents: Sequence[str], states: States, record: Mapping[str, Any]
) -> Logistic:
    design, arity = Design.of(parents, states, record["scales"]), len(states[child])
    size = arity + design.size * (1 if record["ordered"] else arity)
    blocks = [1, size, size] if len(record["precision"]) == 1 else [size, 1, 1]
    precision = _array(record["precision"], blocks)
    np.linalg.cholesky(precision)  # It raises a ValueError unless that is positive definite.
    return Logistic(
        child,
        design,
        arity,
        bool(record["ordered"]),
        centre=_array(record["centre"], [design.size]),
        unit=_array(record["unit"], [design.size], above=0),
        mode=_array(record["mode"], [size]),
        precision=precision,
    )


def _array(values: Any, shape: Sequence[int], above: float = -math.inf) -> Floats:
    array = np.array(values, dtype=np.float64)
    _require(array.shape == tuple(shape) and (np.isfinite(array) & (array > above)).all())
    return array


def _require(sound: object) -> None:
    if not sound:
        raise ValueError
