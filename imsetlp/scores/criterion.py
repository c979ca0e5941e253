"""What a criterion has to say for a network to be learnt under it."""

import dataclasses
import functools
import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from imsetlp.data import Accepts, Table
from imsetlp.errors import InputError
from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.extensions import (
    ExtendedScores,
    ExtendedValues,
    Members,
    differences,
    one_by_one,
    remembered,
)
from imsetlp.scores.gaussian.gram import DeterminantForm
from imsetlp.scores.pruning import ScoresOfChild
from imsetlp.scores.set_function import SetValues
from imsetlp.scores.structure import StructurePrior
from imsetlp.scores.subsets import Subsets, subsets_of

# The only key of a parameter that is named but not saved. Its value is a file's name or a digest.
NOT_SAVED = "not_saved"
# The keys of a criterion's record that are not its parameters.
REMARKS = ("name", "score_equivalent", "forbidden_arrows", "description")


@dataclasses.dataclass(frozen=True)
class Criterion(ABC):
    """A score of networks that is a sum over their families. Larger is better.

    The methods that take a table expect the criterion that `for_table` gave for it. Their scores
    leave out the structure prior.
    """

    structure_prior: StructurePrior | None = dataclasses.field(default=None, kw_only=True)
    # True if `DefaultScore` chose it. Its prior is then meant for the graph, and not for a fit.
    default: bool | None = dataclasses.field(default=None, kw_only=True, repr=False)

    name: ClassVar[str]
    accepts: ClassVar[Accepts]
    # Whether it is proved that an arrow at a variable with one state changes no score.
    ignores_constants: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not isinstance(self.structure_prior, StructurePrior | None):
            raise InputError("structure_prior must be a StructurePrior")

    @abstractmethod
    def family_scores(self, table: Table, max_parents: int, watch: Watch) -> ScoresOfChild:
        """Score every family with at most `max_parents` parents."""

    @abstractmethod
    def local_score(self, table: Table, child: int, parents: Sequence[int]) -> float:
        """The score of one family, however large. Minus infinity if it is left out."""

    @abstractmethod
    def predicted_seconds(self, table: Table, max_parents: int) -> float:
        """How long scoring takes, on a fixed scale: it depends on the table and on no machine."""

    @property
    def plain(self) -> "Criterion":
        """The criterion as the user knows it, apart from how a table conditions it."""
        return self

    def parentless_scores(self, table: Table) -> Floats:
        """Each variable's score with no parents."""
        return np.array([self.local_score(table, child, []) for child in range(len(table.columns))])

    def extended_scores(self, table: Table, watch: Watch) -> ExtendedScores:
        """Score families on demand: a parent set with each of many other parents."""

        def scores(child: int, parents: Members, extras: Ints) -> Floats:
            score = functools.partial(self.local_score, table, child)
            return one_by_one(score, watch.stop)(parents, extras)

        return scores

    def numbers_per_set(self, table: Table) -> int:
        """How many numbers scoring keeps in memory for each set of variables."""
        return 1

    def prior_states(self) -> Mapping[str, Sequence[str]]:
        """The states that the prior gives to variables, whether the data show them or not."""
        return {}

    def for_table(self, table: Table) -> Self:
        """The criterion, checked against the table, with any prior that the data set frozen."""
        return self

    def notes(self, table: Table) -> list[str]:
        """What a user must be told about this criterion on this table, in full sentences."""
        return []

    def forbidden_arrows(self, table: Table) -> Flags:
        """[child, parent]: the arrows that the model does not have."""
        return np.zeros((len(table.columns),) * 2, np.bool_)

    def arrow_scores(self, table: Table) -> Floats:
        """[child, parent]: what the structure prior adds for an arrow."""
        return (self.structure_prior or StructurePrior()).arrow_scores(table.names)

    @property
    def score_equivalent(self) -> bool:
        """Whether Markov equivalent DAGs always score alike."""
        return False

    def settings(self) -> dict[str, Any]:
        """The name and the parameters, for the record in a result."""
        values = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        record = {key: _recorded(value) for key, value in values.items() if value is not None}
        if not self.score_equivalent:
            record["score_equivalent"] = False
        if self.structure_prior:
            record["description"] = self.description()
        return {"name": self.name, **record}

    def description(self) -> str:
        """The criterion and its priors, in part of a line."""
        fields = [field.name for field in dataclasses.fields(self) if field.repr]
        values = {key: getattr(self, key) for key in fields}
        shown = [f"{key} {value:g}" for key, value in values.items() if type(value) is float]
        shown += [key.replace("_", " ") for key, value in values.items() if value is True]
        prior = f" with {self.structure_prior.description()}" if self.structure_prior else ""
        name = f"default {self.name}" if self.default else self.name
        return name + (f" ({', '.join(shown)})" if shown else "") + prior

    def _keep(self, **checked: object) -> None:
        """Replace parameters, as they were given, by their checked form."""
        for key, value in checked.items():
            object.__setattr__(self, key, value)


class CriterionRecord(dict[str, Any]):
    """A criterion's settings on one table. It keeps the criterion, since JSON cannot hold all."""

    criterion: Criterion

    @classmethod
    def of(cls, criterion: Criterion, table: Table) -> Self:
        record = cls(criterion.settings())
        if criterion.forbidden_arrows(table).any():
            record["forbidden_arrows"] = "continuous -> discrete"
        record.criterion = criterion.plain
        return record


@dataclasses.dataclass(frozen=True)
class SetFunction(Criterion):
    """A score-equivalent criterion: a family scores ť(parents ∪ {child}) − ť(parents)."""

    @abstractmethod
    def set_values(self, table: Table, subsets: Subsets, watch: Watch) -> Floats:
        """ť(A) for each of the subsets of the table's columns."""

    @abstractmethod
    def value(self, table: Table, members: Sequence[int]) -> float:
        """ť(A) for one set of columns, however large."""

    def family_scores(self, table: Table, max_parents: int, watch: Watch) -> ScoresOfChild:
        subsets = subsets_of(len(table.columns), max_parents + 1)
        values = SetValues(subsets, self.set_values(table, subsets, watch))
        return lambda child: values.family_scores(child, watch.stop)

    def determinant_form(self, table: Table) -> DeterminantForm | None:
        """ť as log determinants of one matrix, if it has that form on this table."""
        return None

    def extended_values(self, table: Table, watch: Watch) -> ExtendedValues:
        """ť on demand: of a set with each of many other columns."""
        return one_by_one(functools.partial(self.value, table), watch.stop)

    def parentless_scores(self, table: Table) -> Floats:
        values = self.extended_values(table, Watch())
        return values((), np.arange(len(table.columns))) - self.value(table, [])

    def extended_scores(self, table: Table, watch: Watch) -> ExtendedScores:
        values = remembered(self.extended_values(table, watch), len(table.columns))
        return differences(values, values)

    def local_score(self, table: Table, child: int, parents: Sequence[int]) -> float:
        return self.value(table, sorted([*parents, child])) - self.value(table, sorted(parents))

    @property
    def score_equivalent(self) -> bool:
        return self.structure_prior is None or self.structure_prior.symmetric


def _recorded(value: Any) -> Any:
    """Numbers stand whole; a file, a table, a network or a function is only identified."""
    if isinstance(value, float | str | bool):
        return value
    if isinstance(value, StructurePrior):
        return value.settings()
    if isinstance(value, Mapping) and all(isinstance(item, float) for item in value.values()):
        return dict(value)
    if isinstance(value, Mapping) and all(map(_are_labels, value.values())):
        return {name: list(labels) for name, labels in value.items()}
    return {NOT_SAVED: _identity(value)}


def is_not_saved(record: object) -> bool:
    return isinstance(record, dict) and isinstance(record.get(NOT_SAVED), str)


def _are_labels(value: object) -> bool:
    return isinstance(value, tuple) and all(isinstance(item, str) for item in value)


def _identity(value: Any) -> str:
    import pandas as pd

    if isinstance(value, os.PathLike):
        return str(value)
    if isinstance(value, pd.DataFrame | pd.Series):
        digest = zlib.crc32(np.sort(pd.util.hash_pandas_object(value).to_numpy()).tobytes())
        return f"a table with the digest {digest:08x}"
    return str(getattr(value, "__qualname__", f"a {type(value).__name__}"))
