"""What a fitted network and an average of them both do with new rows."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imsetlp.data import ReadingOptions
from imsetlp.data.known import read_known
from imsetlp.data.labels import label_of, quoted
from imsetlp.errors import InputError
from imsetlp.networks.fitted.cases import Cases
from imsetlp.networks.fixed.drawing import frame_of
from imsetlp.runtime.arrays import Floats


class Predictor(ABC):
    """It reads the rows and labels the answers. A subclass does the arithmetic, on coded rows.

    Data are read as `reading` records: with the same kinds, states and cut points, and by default
    with the same handling of missing values.
    """

    if TYPE_CHECKING:  # At run time, a property would shadow a subclass's field of this name.

        @property
        def reading(self) -> dict[str, Any]: ...

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]: ...

    @cached_property
    def states(self) -> dict[str, tuple[str, ...]]:
        """The states of each discrete variable."""
        return states_of(self.reading)

    def log_probability(
        self, data: object, **reading: Unpack[ReadingOptions]
    ) -> "pd.Series[float]":
        """The log predictive probability, or density, of each row as if it were the next."""
        new = read_known(data, self.reading, **reading)
        frame = pd.DataFrame({"log_probability": self.log_of_each(Cases(new.table))})
        return _aligned(frame, new.kept, data)["log_probability"]

    def joint_log_probability(self, data: object, **reading: Unpack[ReadingOptions]) -> float:
        """The log predictive probability of all the rows in sequence, each given those before."""
        return self.log_of_all(self._read(data, reading))

    def log_probability_of_counts(self, data: object, **reading: Unpack[ReadingOptions]) -> float:
        """The log predictive probability of the rows' table of counts, in whatever order they come.

        `weights` names a column of counts; without one, each row counts once.
        """
        self._require_discrete("a table of counts")
        cases = self._read(data, reading)
        if cases.weights is not None and (cases.weights % 1).any():
            raise InputError("the counts in --weights (weights=) must be whole numbers")
        _, cells = np.unique(np.array([*cases.columns.values()]), axis=1, return_inverse=True)
        repeats = sum(math.lgamma(count + 1) for count in np.bincount(cells.ravel(), cases.weights))
        return self.log_of_all(cases) + math.lgamma(cases.total + 1) - repeats

    def predict(self, data: object, target: str, **reading: Unpack[ReadingOptions]) -> pd.DataFrame:
        """The distribution of `target` in each row, given the other variables that the data hold.

        The column `prediction` is the likeliest state, followed by `P(state)` for each state; or
        it is the mean, followed by `sd`.
        """
        target = self._variable(target)
        others = {name: kind for name, kind in self.reading["columns"].items() if name != target}
        if not others:
            raise InputError(f"the network has no other variable from which to predict {target!r}")
        new = read_known(data, self.reading | {"columns": others}, partial=True, **reading)
        answers = self.conditional(target, Cases(new.table))
        if states := self.states.get(target):
            frame = pd.DataFrame(answers, columns=[f"P({state})" for state in states])
            likeliest = frame_of({target: answers.argmax(axis=1)}, self.states)
            frame.insert(0, "prediction", likeliest[target])
        else:
            frame = pd.DataFrame(answers, columns=["prediction", "sd"])
        return _aligned(frame, new.kept, data)

    def update(self, data: object, **reading: Unpack[ReadingOptions]) -> Self:
        """A new network that has seen these rows too. This one does not change."""
        return self.after(self._read(data, reading))

    @abstractmethod
    def log_of_each(self, cases: Cases) -> Floats:
        """`log_probability`, for rows that are coded already."""

    @abstractmethod
    def log_of_all(self, cases: Cases) -> float:
        """`joint_log_probability`, for rows that are coded already."""

    @abstractmethod
    def conditional(self, target: str, cases: Cases) -> Floats:
        """The numbers of `predict`, for rows that are coded already."""

    @abstractmethod
    def after(self, cases: Cases) -> Self:
        """`update`, for rows that are coded already."""

    def _variable(self, name: str) -> str:
        if label_of(name) not in self.names:
            raise InputError(f"the network has no variable {name!r}; it has {quoted(self.names)}")
        return label_of(name)

    def _read(self, data: object, reading: ReadingOptions) -> Cases:
        return Cases(read_known(data, self.reading, **reading).table)

    def _require_discrete(self, what: str) -> None:
        if continuous := [name for name in self.names if name not in self.states]:
            raise InputError(f"{what} cannot hold the continuous {quoted(continuous)}")


def states_of(reading: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    records = reading["columns"].items()
    return {
        name: tuple(record["states"]) for name, record in records if record["kind"] == "discrete"
    }


def _aligned(frame: pd.DataFrame, kept: NDArray[np.bool_], data: object) -> pd.DataFrame:
    """With a row for each row of the data, empty where that was dropped."""
    frame = frame.set_axis(np.flatnonzero(kept)).reindex(range(len(kept)))
    return frame.set_axis(data.index) if isinstance(data, pd.DataFrame) else frame
