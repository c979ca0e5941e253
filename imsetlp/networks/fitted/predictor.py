"""What a fitted network and an average of them both do with new rows."""

import json
import math
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imsetlp.data import ReadingOptions
from imsetlp.data.incomplete import with_cases_apart
from imsetlp.data.known import NewRows, read_known
from imsetlp.data.labels import label_of, listed, number_of, quoted
from imsetlp.data.writing import write_plain
from imsetlp.errors import InputError
from imsetlp.formats import output_extension
from imsetlp.names import places
from imsetlp.networks.inference.rows import Rows
from imsetlp.runtime.arrays import Floats

# How the label of a state is read back, by the type that its column had.
_PARSERS: dict[str, Callable[[str], Any]] = {
    "integer": number_of,
    "float": lambda label: None if (number := number_of(label)) is None else float(number),
    "boolean": lambda label: {"true": True, "false": False}.get(label.lower()),
}


class UnseenStateWarning(UserWarning):
    """New rows hold a state that the network has never seen."""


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
        new = _new_rows(data, self.reading, False, reading, "such a row gets no answer")
        frame = pd.DataFrame({"log_probability": self.log_of_each(Rows.of(new.table))})
        logs = _aligned(frame, new.kept, data)["log_probability"]
        for unseen in new.unseen:
            logs.iloc[unseen.rows] = np.nan
        return logs

    def joint_log_probability(self, data: object, **reading: Unpack[ReadingOptions]) -> float:
        """The log predictive probability of all the rows in sequence, each given those before."""
        return self.log_of_all(self._read(data, reading))

    def log_probability_of_counts(self, data: object, **reading: Unpack[ReadingOptions]) -> float:
        """The log predictive probability of the rows' table of counts, in whatever order they come.

        `weights` names a column of counts; without one, each row counts once.
        """
        self._require_discrete("a table of counts")
        if "lags" in self.reading:
            raise InputError("the rows of a time series cannot come in whatever order")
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
        known = self.reading | {"columns": others}
        new = _new_rows(data, known, True, reading, "such a cell is taken as a blank")
        answers = self.conditional(target, Rows.of(new.table))
        if states := self.states.get(target):
            frame = pd.DataFrame(answers, columns=[f"P({state})" for state in states])
            frame = frame.iloc[:, _own_order(self.reading["columns"][target])]
            frame.insert(0, "prediction", self._values(target, answers.argmax(axis=1)))
        else:
            frame = pd.DataFrame(answers, columns=["prediction", "sd"])
        return _aligned(frame, new.kept, data)

    def state_values(self, name: str) -> NDArray[Any]:
        """A category's `states`, as values of the column's own type."""
        return np.asarray(self._values(name, np.arange(len(self.states[name]))))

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

    def _variable(self, name: object) -> str:
        if label_of(name) not in self.names:
            raise InputError(f"the network has no variable {name!r}; it has {quoted(self.names)}")
        return label_of(name)

    def _read(self, data: object, reading: ReadingOptions, blanks: bool = False) -> Rows:
        table = read_known(data, self.reading, blanks=blanks, **reading).table
        return Rows.of(with_cases_apart(table) if blanks else table)

    def _values(self, name: str, entries: NDArray[Any]) -> Any:
        """A variable's codes or measurements, as values of the column's own type."""
        return (
            _own_values(self.reading["columns"][name], entries) if name in self.states else entries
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


def _new_rows(
    data: object, known: Mapping[str, Any], partial: bool, reading: ReadingOptions, outcome: str
) -> NewRows:
    """The rows with their blanks. A state never seen is one too, and a warning names it."""
    new = read_known(data, known, partial, blanks=True, unseen="blank", **reading)
    found = [
        f"{label!r} in column {column!r} (data row{'s' * (len(rows) > 1)} "
        f"{listed([str(row + 1) for row in rows])})"
        for column, label, rows in new.unseen
    ]
    if found:
        message = f"{new.table.source}: never seen in training: {listed(found)}; {outcome}"
        warnings.warn(message, UnseenStateWarning, stacklevel=3)
    return new


def _own_order(record: Mapping[str, Any]) -> list[int]:
    """The codes of a column's states, in the order of the categorical that it was, if any."""
    code = places(record["states"])
    return [code[state] for state in dict.fromkeys([*record.get("categories", ()), *code])]


def _own_values(record: Mapping[str, Any], codes: NDArray[Any]) -> Any:
    """The states with these codes: as plain numbers or truth values, or else as a categorical."""
    order = _own_order(record)
    labels = [record["states"][code] for code in order]
    values = [*map(_PARSERS.get(record.get("type", ""), str), labels)]
    categories = pd.Index(labels if None in values else values)  # "(missing)" is no number.
    codes = codes if order == sorted(order) else np.argsort(order)[codes]
    plain = categories.dtype.kind in "iufb" and "categories" not in record
    if plain and not record.get("ordered"):
        return categories.to_numpy()[codes]
    return pd.Categorical.from_codes(
        codes, categories, record.get("ordered", False), validate=False
    )


def _aligned(frame: pd.DataFrame, kept: NDArray[np.bool_], data: object) -> pd.DataFrame:
    """With a row for each row of the data, empty where that was dropped."""
    if not kept.all():  # Plain integers and truth values cannot be empty.
        whole = frame.select_dtypes(["integer", "bool"])
        frame = frame.assign(**{name: whole[name].convert_dtypes() for name in whole.columns})
    frame = frame.set_axis(np.flatnonzero(kept)).reindex(range(len(kept)))
    return frame.set_axis(data.index) if isinstance(data, pd.DataFrame) else frame
