"""A variable's parents as the numeric terms of a regression."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from imsetlp.networks.inference.drawing import Columns
from imsetlp.networks.inference.families import States
from imsetlp.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class Design:
    """The terms are those of the `categories`, which maps each to its arity, then `measurements`.

    A category has an indicator for each state but its first. If it is one of the `scales`, it has
    instead one term, the number of its step.
    """

    categories: Mapping[str, int]
    scales: tuple[str, ...]
    measurements: tuple[str, ...]

    @staticmethod
    def of(parents: Sequence[str], states: States, scales: Collection[str]) -> "Design":
        return Design(
            {name: len(states[name]) for name in parents if name in states},
            tuple(name for name in parents if name in scales),
            tuple(name for name in parents if name not in states),
        )

    @property
    def parents(self) -> tuple[str, ...]:
        return (*self.categories, *self.measurements)

    @cached_property
    def indicators(self) -> list[bool]:
        """Whether each term is an indicator."""
        marks: list[bool] = []
        for name, arity in self.categories.items():
            marks += [False] if name in self.scales else [True] * (arity - 1)
        return marks + [False] * len(self.measurements)

    @property
    def size(self) -> int:
        return len(self.indicators)

    def labels(self, states: States) -> list[str]:
        labels: list[str] = []
        for name in self.categories:
            labels += [name] if name in self.scales else [f"{name}={s}" for s in states[name][1:]]
        return [*labels, *self.measurements]

    def matrix(self, columns: Columns, *extra: str) -> Floats:
        """The terms, and then the `extra` columns, along a last axis. The other axes broadcast."""
        terms = []
        for name, arity in self.categories.items():
            codes = columns[name]
            terms += [codes] if name in self.scales else [codes == s for s in range(1, arity)]
        terms += [columns[name] for name in (*self.measurements, *extra)]
        if not terms:
            return np.empty((1, 0))
        return np.stack(np.broadcast_arrays(*terms), axis=-1, dtype=np.float64)
