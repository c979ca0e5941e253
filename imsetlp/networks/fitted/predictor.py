"""What a fitted network and an average of them both do with new rows."""

import json
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imsetlp.data import ReadingOptions
from imsetlp.data.known import read_known
from imsetlp.data.labels import label_of, quoted
from imsetlp.data.writing import write_plain
from imsetlp.errors import InputError
from imsetlp.formats import output_extension
from imsetlp.networks.fitted.rows import Rows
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
        """The log predictive probability, or density, of each row as if it were the next.

        Blanks are summed out.
        """
        new = read_known(data, self.reading, blanks=True, **reading)
        frame = pd.DataFrame({"log_probability": self.log_of_each(Rows.of(new.table))})
        return _aligned(frame, new.kept, data)["log_probability"]

    def joint_log_probability(self, data: object, **reading: Unpack[ReadingOptions]) -> float:
        """The log predictive probability of all the rows in sequence, each given those before."""
        return self.log_of_all(self._read(data, reading))

    def log_probability_of_counts(self, data: object, **reading: Unpack[ReadingOptions]) -> float:
        """The log predictive probability of the rows' table of counts, in whatever order they come.

        `weights` names a column of counts; without one, each row counts once.
        """
        self._require_discrete("a table of counts")
        rows = self._read(data, reading)
        if (rows.weights % 1).any():
            raise InputError("the counts in --weights (weights=) must be whole numbers")
        _, cells = np.unique(np.array([*rows.columns.values()]), axis=1, return_inverse=True)
        repeats = sum(math.lgamma(count + 1) for count in np.bincount(cells.ravel(), rows.weights))
        return self.log_of_all(rows) + math.lgamma(rows.total + 1) - repeats

    def predict(self, data: object, target: str, **reading: Unpack[ReadingOptions]) -> pd.DataFrame:
        """The distribution of `target` in each row, given the other cells that the row has.

        The column `prediction` is the likeliest state, followed by `P(state)` for each state; or
        it is the mean, followed by `sd`.
        """
        target = self._variable(target)
        others = {name: kind for name, kind in self.reading["columns"].items() if name != target}
        if not others:
            raise InputError(f"the network has no other variable from which to predict {target!r}")
        new = read_known(
            data, self.reading | {"columns": others}, partial=True, blanks=True, **reading
        )
        answers = self.conditional(target, Rows.of(new.table))
        if states := self.states.get(target):
            frame = pd.DataFrame(answers, columns=[f"P({state})" for state in states])
            frame.insert(0, "prediction", self._values(target, answers.argmax(axis=1)))
        else:
            frame = pd.DataFrame(answers, columns=["prediction", "sd"])
        return _aligned(frame, new.kept, data)

    def update(self, data: object, **reading: Unpack[ReadingOptions]) -> Self:
        """A new network that has seen these rows too. This one does not change."""
        return self.after(self._read(data, reading, blanks=True))

    @abstractmethod
    def log_of_each(self, rows: Rows) -> Floats:
        """`log_probability`, for rows that are coded already."""

    @abstractmethod
    def log_of_all(self, rows: Rows) -> float:
        """`joint_log_probability`, for rows that are coded already."""

    @abstractmethod
    def conditional(self, target: str, rows: Rows) -> Floats:
        """The numbers of `predict`, for rows that are coded already."""

    @abstractmethod
    def after(self, rows: Rows) -> Self:
        """`update`, for rows that are coded already."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    def _variable(self, name: str) -> str:
        if label_of(name) not in self.names:
            raise InputError(f"the network has no variable {name!r}; it has {quoted(self.names)}")
        return label_of(name)

    def _read(self, data: object, reading: ReadingOptions, blanks: bool = False) -> Rows:
        return Rows.of(read_known(data, self.reading, blanks=blanks, **reading).table)

    def _values(self, name: str, entries: NDArray[Any]) -> Any:
        """A variable's codes or measurements, as values of the column's own type."""
        record = self.reading["columns"][name]
        if name not in self.states:
            return entries
        return pd.Categorical.from_codes(
            entries, pd.Index(record["states"]), record.get("ordered", False), validate=False
        )

    def _save_json(self, path: str | os.PathLike[str]) -> None:
        output_extension(path, [".json"])
        write_plain(Path(path), f"{json.dumps(self.to_dict())}\n".encode())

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
