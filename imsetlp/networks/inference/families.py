"""What inference needs of a variable's distribution given its parents."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from imsetlp.networks.inference.drawing import Columns
from imsetlp.runtime.arrays import Floats

States = Mapping[str, Sequence[str]]


class Conditional(Protocol):
    """The distribution of a child given its parents. The columns broadcast against each other."""

    @property
    def child(self) -> str: ...

    @property
    def parents(self) -> tuple[str, ...]: ...

    def log_probability(self, columns: Columns) -> Floats: ...

    def draw(self, columns: Columns, count: int, random: np.random.Generator) -> NDArray[Any]: ...


class LinearConditional(Conditional, Protocol):
    """That of a measurement. `Regressions` explains the methods."""

    def equation(
        self, columns: Columns, unknown: Sequence[str]
    ) -> tuple[Floats, Floats, Floats]: ...

    def slope_variance(self, columns: Columns) -> Floats: ...


def members(family: Conditional) -> tuple[str, ...]:
    return (*family.parents, family.child)
