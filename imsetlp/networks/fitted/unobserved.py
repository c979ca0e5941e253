"""Families as functions of the variables that a table lacks, a block of rows at a time."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

import numpy as np

from imsetlp.data.labels import quoted
from imsetlp.errors import InputError
from imsetlp.networks.fitted.cases import Cases
from imsetlp.networks.fitted.families import Family, States
from imsetlp.networks.fitted.regression import Regressions
from imsetlp.networks.fixed.ancestry import ancestral_set
from imsetlp.networks.fixed.drawing import Columns
from imsetlp.networks.fixed.elimination import Factor, eliminate, elimination_order
from imsetlp.runtime.arrays import Floats

_ROW = 0  # The axis of the rows, under a key that no variable has.
_BLOCK_CELLS = 2**20


def members(family: Family) -> tuple[str, ...]:
    return (*family.parents, family.child)


def ancestral_families(families: Mapping[str, Family], names: Iterable[str]) -> list[Family]:
    """Those of the variables and their ancestors. The others sum to one."""
    parents = {name: family.parents for name, family in families.items()}
    return [families[name] for name in ancestral_set(parents, names)]


def check_same_kind(target: str, unknown: Sequence[str], states: States) -> None:
    if others := [name for name in unknown if (name in states) != (target in states)]:
        raise InputError(
            f"predicting {target!r} needs the column {quoted(others)}: an absent column that "
            "bears on the target is summed out only if both are discrete or both continuous"
        )


def blocks(cases: Cases, cells_for_a_row: int) -> Iterator[Columns]:
    size = max(1, _BLOCK_CELLS // cells_for_a_row)
    for start in range(0, cases.rows, size):
        yield {name: values[start : start + size] for name, values in cases.columns.items()}


def rows_in(block: Columns) -> int:
    return len(next(iter(block.values())))


def for_each_row(answers: Floats, block: Columns) -> Floats:
    """One answer serves all rows when no column bears on it."""
    return np.broadcast_to(answers, (rows_in(block), *answers.shape[1:]))


def summed_out(
    families: Sequence[Family],
    states: States,
    unknown: Sequence[str],
    cases: Cases,
    kept: Sequence[str] = (),
) -> Iterator[Floats]:
    """By block, ln Σ Π families, over the discrete `unknown`. The axes are the row and `kept`."""
    arity: dict[Hashable, int] = {name: len(states[name]) for name in unknown}
    scopes = [[name for name in members(family) if name in arity] for family in families]
    order, cells = elimination_order(scopes, arity, kept)
    for block in blocks(cases, cells):
        factors = [_log_factor(family, block, arity) for family in families]
        yield for_each_row(eliminate(factors, order, [_ROW, *kept], logarithms=True), block)


def _log_factor(family: Family, columns: Columns, arity: dict[Hashable, int]) -> Factor:
    """The family's log probability in each row, for every state of its unobserved members."""
    unknown = [name for name in members(family) if name in arity]
    _, *grids = np.indices([1, *(arity[name] for name in unknown)], sparse=True)
    values = dict(zip(unknown, grids, strict=True))
    for name in set(members(family)).difference(unknown):
        values[name] = columns[name].reshape(-1, *[1] * len(unknown))
    return Factor((_ROW, *unknown), family.log_probability(values))


def equation(family: Regressions, columns: Columns, unknown: list[str]) -> tuple[Floats, Floats]:
    """The family's standardised residual: its weights on the unknown variables, and the rest."""
    j = family.places(columns)
    weights = dict(zip(family.regressors, -family.slopes[j].T, strict=True))
    weights[family.child] = np.ones(len(j))
    observed = sum(weights[name] * columns[name] for name in weights if name in columns)
    row = np.column_stack([weights.get(name, np.zeros(len(j))) for name in unknown])
    deviation = np.sqrt(family.noise)[j]
    return row / deviation[:, None], (observed - family.intercepts[j]) / deviation
