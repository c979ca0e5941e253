"""A criterion that is conditional on part of the table: on the values that experiments set."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from imsetlp.data import Table
from imsetlp.errors import InputError, located
from imsetlp.runtime.arrays import Flags, Floats
from imsetlp.runtime.watch import Watch
from imsetlp.scores.columns import are_discrete, once_per_table, weights_of
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.custom import LocalScore, SetScore
from imsetlp.scores.extensions import ExtendedScores
from imsetlp.scores.likelihood import PenalisedLikelihood
from imsetlp.scores.pruning import ScoresOfChild


def conditioned(criterion: Criterion, table: Table) -> Criterion:
    """The criterion as it applies to this table. It must be settled for the table already."""
    if not table.has_interventions:
        return criterion
    if isinstance(criterion, SetScore | LocalScore):
        raise InputError(
            "a score function does not see the rows, so --interventions (interventions=) cannot "
            "apply to it"
        )
    for part, children in _parts(table):
        with located(f"in the rows in which {table.names[children[0]]!r} was not set"):
            criterion.for_table(part)
    return OnRowsNotSet(criterion)


@dataclass(frozen=True)
class _Conditioned(Criterion):
    """It has the name, the settings and the priors of `base`, and only scores otherwise."""

    base: Criterion

    def __post_init__(self) -> None:
        shared = ("name", "accepts", "ignores_constants", "structure_prior", "default")
        self._keep(**{key: getattr(self.base, key) for key in shared})

    @property
    def plain(self) -> Criterion:
        return self.base

    def prior_states(self) -> Mapping[str, Sequence[str]]:
        return self.base.prior_states()

    def forbidden_arrows(self, table: Table) -> Flags:
        return self.base.forbidden_arrows(table)

    def arrow_scores(self, table: Table) -> Floats:
        return self.base.arrow_scores(table)

    def settings(self) -> dict[str, Any]:
        return self.base.settings()

    def description(self) -> str:
        return self.base.description()


@dataclass(frozen=True)
class OnRowsNotSet(_Conditioned):
    """Each family is scored on the rows in which its child was not set (Cooper and Yoo, 1999).

    It is not score equivalent. But variables that were always set together have the same rows, so
    under a set function the DAGs of an interventional class score alike.
    """

    def family_scores(self, table: Table, max_parents: int, watch: Watch) -> ScoresOfChild:
        scores = {
            part: self.base.family_scores(part, max_parents, watch) for part, _ in _parts(table)
        }
        parts = rows_not_set(table)
        return lambda child: scores[parts[child]](child)

    def local_score(self, table: Table, child: int, parents: Sequence[int]) -> float:
        return self.base.local_score(rows_not_set(table)[child], child, parents)

    def extended_scores(self, table: Table, watch: Watch) -> ExtendedScores:
        scores = {part: self.base.extended_scores(part, watch) for part, _ in _parts(table)}
        parts = rows_not_set(table)
        return lambda child, parents, extras: scores[parts[child]](child, parents, extras)

    def predicted_seconds(self, table: Table, max_parents: int) -> float:
        return math.fsum(self.base.predicted_seconds(own, max_parents) for own, _ in _parts(table))

    def numbers_per_set(self, table: Table) -> int:
        return sum(self.base.numbers_per_set(part) for part, _ in _parts(table))


@once_per_table
def rows_not_set(table: Table) -> tuple[Table, ...]:
    """For each variable, the table of the rows in which it was not set. Equal ones are shared."""
    assert table.experiments
    parts: dict[bytes, Table] = {}
    by_variable = []
    for name in table.names:
        kept = ~table.experiments.was_set(name) & (weights_of(table) > 0)
        if not kept.any():
            raise InputError(
                f"{name!r} was set in every row, so nothing can be learnt about its causes; take "
                f"it out of the column {table.experiments.column!r}, and make it a root with "
                "--roots (roots=)"
            )
        if (key := np.packbits(kept).tobytes()) not in parts:
            parts[key] = table.at(np.flatnonzero(kept)).as_observed()
        by_variable.append(parts[key])
    return tuple(by_variable)


def _parts(table: Table) -> list[tuple[Table, list[int]]]:
    """Each different table of rows, with the variables that are scored on it."""
    children: dict[Table, list[int]] = {}
    for child, part in enumerate(rows_not_set(table)):
        children.setdefault(part, []).append(child)
    return list(children.items())


def check_has_maximum(criterion: Criterion, table: Table, max_parents: int) -> None:
    """Refuse a Gaussian likelihood that some family would make infinite on its own rows."""
    if isinstance(base := criterion.plain, PenalisedLikelihood) and not are_discrete(table).any():
        for part, _ in _parts(table) if table.has_interventions else [(table, None)]:
            base.check_has_maximum(part, max_parents)
