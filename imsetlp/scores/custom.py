"""A user's own criterion, as a plain function."""

import inspect
import math
import numbers
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from imsetlp.data import Table
from imsetlp.errors import InputError
from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.watch import Watch
from imsetlp.scores.criterion import Criterion, SetFunction
from imsetlp.scores.pruning import ScoresOfChild
from imsetlp.scores.subsets import Subsets, batches, rough_count, subsets_of

# What a call is supposed to cost. Timing it would make the result depend on the machine.
_SECONDS_A_CALL = 1e-3
# Sets that are turned into tuples at once.
_BATCH = 4096
# Sums of larger scores could overflow in the solver.
_LARGEST = 1e100


@dataclass(frozen=True)
class _UsersFunction(Criterion):
    function: Callable[..., float]

    accepts = "any"
    ignores_constants = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.function):
            raise InputError(f"{type(self).__name__} takes a function, not {self.function!r}")

    def _call(self, *arguments: object, may_forbid: bool = False) -> float:
        value: Any = self.function(*arguments)
        if isinstance(value, numbers.Real) and (
            abs(float(value)) < _LARGEST or (may_forbid and value == -math.inf)
        ):
            return float(value)
        shown = ", ".join(repr(sorted(a) if isinstance(a, frozenset) else a) for a in arguments)
        raise InputError(
            f"the score function gave {value!r:.40} for {shown}; it must give a number within "
            "±1e100, though a local score may be -inf for a parent set that is not empty"
        )


@dataclass(frozen=True)
class SetScore(_UsersFunction, SetFunction):
    """A score-equivalent criterion: `function(names)` is ť of a frozenset of column names.

    >>> from imsetlp import learn
    >>> score = SetScore(lambda names: 5.0 * ({"a", "b"} <= names) - len(names) ** 2)
    >>> learn({"a": [0, 1], "b": [0, 1], "c": [0, 1]}, score=score).essential_graph.edges
    (('a', 'b'),)
    """

    name = "set function"

    def set_values(self, table: Table, subsets: Subsets, watch: Watch) -> Floats:
        values = np.zeros(subsets.total)
        for number, members in enumerate(_each_set(subsets, watch)):
            values[number] = self.value(table, members)
        return values

    def value(self, table: Table, members: Sequence[int]) -> float:
        return self._call(_names(table, members))

    def predicted_seconds(self, table: Table, max_parents: int) -> float:
        return _SECONDS_A_CALL * rough_count(len(table.columns), max_parents + 1)


@dataclass(frozen=True)
class LocalScore(_UsersFunction):
    """Any decomposable criterion: `function(child, parents)` scores a name and a frozenset.

    Minus infinity forbids a parent set. The function is never called from two threads at once.
    """

    name = "local score"

    def family_scores(self, table: Table, max_parents: int, watch: Watch) -> ScoresOfChild:
        parent_sets, lock = subsets_of(len(table.columns) - 1, max_parents), threading.Lock()

        def scores_of(child: int) -> Floats:
            scores = np.zeros(parent_sets.total)
            with lock:
                for number, others in enumerate(_each_set(parent_sets, watch)):
                    parents = [v + (v >= child) for v in others]
                    scores[number] = self.local_score(table, child, parents)
            return scores

        return scores_of

    def local_score(self, table: Table, child: int, parents: Sequence[int]) -> float:
        name = table.columns[child].name
        return self._call(name, _names(table, parents), may_forbid=bool(parents))

    def predicted_seconds(self, table: Table, max_parents: int) -> float:
        n = len(table.columns)
        return _SECONDS_A_CALL * n * rough_count(n - 1, max_parents)


def from_function(function: Callable[..., float]) -> Criterion:
    """A set function if it needs one argument, and a local score if it needs two."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        parameters = []
    needed = [p for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    if len(needed) not in (1, 2):
        raise InputError(
            "a score function takes (names) or (child, parents); "
            "SetScore(function) or LocalScore(function) says which"
        )
    return SetScore(function) if len(needed) == 1 else LocalScore(function)


def _names(table: Table, members: Sequence[int]) -> frozenset[str]:
    return frozenset(table.columns[v].name for v in members)


def _each_set(subsets: Subsets, watch: Watch) -> Iterator[tuple[int, ...]]:
    for _, batch in batches(subsets, watch, _BATCH):
        for members in subsets.tuples(batch.start, batch.stop):
            if watch.stopped:
                return
            yield members
