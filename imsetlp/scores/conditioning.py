"""Criteria that are conditional on part of the table: on values that were set, or on the past."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from imsetlp.data import Table
from imsetlp.data.series import past_of
from imsetlp.errors import InputError, located
from imsetlp.knowledge.constraints import Ban
from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.columns import are_discrete, once_per_table, weights_of
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.custom import LocalScore, SetScore
from imsetlp.scores.extensions import ExtendedScores, Members
from imsetlp.scores.likelihood import PenalisedLikelihood
from imsetlp.scores.pruning import ScoresOfChild
from imsetlp.scores.subsets import count_subsets


def conditioned(criterion: Criterion, table: Table) -> Criterion:
    """The criterion as it applies to this table. It must be settled for the table already."""
    if are_past(table).any():
        return GivenThePast(criterion)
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


@dataclass(frozen=True)
class GivenThePast(_Conditioned):
    """The score of the present given the past: a past variable has no parents, and scores 0."""

    def family_scores(self, table: Table, max_parents: int, watch: Watch) -> ScoresOfChild:
        scores_of, past = self.base.family_scores(table, max_parents, watch), are_past(table)

        def given_the_past(child: int) -> Floats:
            if not past[child]:
                return scores_of(child)
            scores = np.full(count_subsets(len(past) - 1, max_parents), -np.inf)
            scores[0] = 0.0
            return scores

        return given_the_past

    def local_score(self, table: Table, child: int, parents: Sequence[int]) -> float:
        if are_past(table)[child]:
            return -math.inf if len(parents) else 0.0
        return self.base.local_score(table, child, parents)

    def extended_scores(self, table: Table, watch: Watch) -> ExtendedScores:
        scores, past = self.base.extended_scores(table, watch), are_past(table)

        def given_the_past(child: int, parents: Members, extras: Ints) -> Floats:
            return np.full(len(extras), -np.inf) if past[child] else scores(child, parents, extras)

        return given_the_past

    def predicted_seconds(self, table: Table, max_parents: int) -> float:
        return self.base.predicted_seconds(table, max_parents)

    def numbers_per_set(self, table: Table) -> int:
        return self.base.numbers_per_set(table)


@once_per_table
def are_past(table: Table) -> Flags:
    past = past_of(table.reading)
    return np.array([name in past for name in table.names], np.bool_)


def bans_of_time(table: Table) -> list[Ban]:
    past = np.flatnonzero(are_past(table)).tolist()
    return [Ban(range(len(table.columns)), past, "no arrow may lead into the past")] if past else []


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
