"""The data of a question: their digest, and how to read them again."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from imsetlp.certificates.format import Data, RejectedError, require
from imsetlp.data import Column, DiscreteColumn, Table, read_table
from imsetlp.data.files import STANDARD_INPUT, extension
from imsetlp.data.options import checked
from imsetlp.data.series import changes_of, past_of
from imsetlp.errors import InputError
from imsetlp.names import places
from imsetlp.runtime.arrays import Floats
from imsetlp.scores.columns import part_of, states_in, weights_of, with_states
from imsetlp.scores.families import LocalScores
from imsetlp.scores.jkl import holds_local_scores, read_jkl
from imsetlp.scores.vectors import DataVector

Source: TypeAlias = Table | DataVector | LocalScores

_KINDS = {Table: "table", DataVector: "data vector", LocalScores: "list of scores"}
_LAYOUT = {"encoding", "delimiter", "decimal", "sheet", "header", "skip_rows", "skip_last"}
_DIFFERENT = "these are not the data that the certificate is for"


def data_record(source: Source) -> Data:
    record = Data(
        kind=_KINDS[type(source)],
        sha256=digest(source),
        reading={},
        layout={},
        states={},
        weighted=False,
    )
    if isinstance(source, Table):
        source.require_real_rows("a certificate")
        record["states"] = {name: list(states) for name, states in states_in(source).items()}
        record["weighted"] = source.weights is not None
        record["reading"] = _reading(source)
        layout = source.reading.get("format", {})
        no_header = {"header": False} if layout.get("header", 1) is None else {}
        record["layout"] = layout | no_header
    return record


def digest(source: Source) -> str:
    """It does not depend on the order of a table's rows, columns or states."""
    about: object
    content: NDArray[Any]
    if isinstance(source, Table):
        about = {name: sorted(states) for name, states in states_in(source).items()}
        marks = [own.was_set(name) for name in source.names] if (own := source.experiments) else []
        rows = np.rec.fromarrays(
            [*map(_numbers, source.columns), _floats(weights_of(source)), *marks]
        )
        content = np.sort(np.frombuffer(rows, f"V{rows.itemsize}"))
    elif isinstance(source, DataVector):
        about, content = [source.criterion, source.rows], _floats(source.set_values.values)
    else:
        about, families = None, source.families
        content = _floats(np.column_stack([families.child, families.score, families.parents]))
    hasher = hashlib.sha256(json.dumps([source.names, about], sort_keys=True).encode())
    hasher.update(content.tobytes())
    return hasher.hexdigest()


def certified_data(data: object, record: Data, options: dict[str, Any]) -> Source:
    """Read the data as the certificate says, with any `options` in place of its own."""
    path = Path(data) if isinstance(data, str | os.PathLike) else None
    if path and path != STANDARD_INPUT and (path.is_dir() or not os.access(path, os.R_OK)):
        raise InputError(f"{path}: there is no such file to read")
    source = _scores(data, path, options)
    kind = "table" if source is None else _KINDS[type(source)]
    require(kind == record["kind"], f"{_DIFFERENT}: it is for a {record['kind']}, not a {kind}")
    if source is not None:
        return _matching(source, record)
    if record["weighted"] and not isinstance(data, Table) and not _has_weights(record, options):
        raise InputError("the rows had weights from outside the table; give --weights (weights=)")
    try:
        return _table(data, record, options)
    except RejectedError:
        # The original file may need its layout to be told. A copy in another form must not be.
        for layout in _layouts(record) if path and path != STANDARD_INPUT else ():
            with suppress(RejectedError):
                return _table(data, record, layout | options)
        raise


def _layouts(record: Data) -> list[dict[str, Any]]:
    """Options that may be needed to read the original file as it was read."""
    if layout := record["layout"]:
        # With no decimal mark on record, points were decimal points.
        return [layout, layout | {"decimal": layout.get("decimal") or "."}]
    # A Parquet file may count states that it does not name.
    cut = record["reading"].get("discretize", {})
    return [{"states": {name: own for name, own in record["states"].items() if name not in cut}}]


def check_data_record(record: Data) -> None:
    """Weights of the certificate's own would change the question unseen."""
    weights = checked(record["reading"]).get("weights", "")
    sound = isinstance(weights, str) and checked(record["layout"]).keys() <= _LAYOUT
    if not sound or record["kind"] not in _KINDS.values():
        raise ValueError


def _scores(data: object, path: Path | None, options: dict[str, Any]) -> Source | None:
    """The data, if they hold scores and not a table."""
    if path and holds_local_scores(path):
        return read_jkl(path, options.get("encoding"))
    if path and extension(path) == ".json":
        return DataVector.load(path)
    return data if isinstance(data, DataVector) else None


def _table(data: object, record: Data, options: dict[str, Any]) -> Source:
    # The digest decides what is data. A record with no weighting is from when all were counts.
    defaults: dict[str, Any] = {"skip_rows": 0, "skip_last": 0, "weighting": "counts"}
    reading = {} if isinstance(data, Table) else defaults | record["reading"]
    try:
        table = read_table(data, "any", **reading | options)
    except InputError as error:
        raise RejectedError(f"{_DIFFERENT}: {error}") from None
    return _matching(with_states(table, record["states"]), record)


def _matching(source: Source, record: Data) -> Source:
    require(digest(source) == record["sha256"], f"{_DIFFERENT}: their digest differs")
    return source


def _has_weights(record: Data, options: dict[str, Any]) -> bool:
    return "weights" in record["reading"] or "weights" in options


def _reading(table: Table) -> dict[str, Any]:
    """Options that settle each variable, but leave undeclared whole numbers undeclared."""
    reading, past, changed = table.reading, past_of(table.reading), changes_of(table.reading)
    table = part_of(table, [v for v, name in enumerate(table.names) if name not in past])
    states, records, lags = states_in(table), reading.get("columns", {}), reading.get("lags", {})
    cut = {name: own["cuts"] for name, own in records.items() if "cuts" in own and name not in past}
    discrete = [c for c in table.columns if isinstance(c, DiscreteColumn)]
    ordered = [column.name for column in discrete if column.ordered]
    options = {
        "columns": [changed.get(name, name) for name in table.names],
        "discrete": [c.name for c in discrete if c.name not in cut and not c.numbered],
        "continuous": [changed.get(name, name) for name in table.names if name not in states],
        # A constant has no cut point, however many intervals are asked for.
        "discretize": {name: points or 2 for name, points in cut.items()},
        "na": reading.get("na"),
        "missing": reading.get("missing"),
    }
    weights = reading.get("weights")
    optional = {
        "ordinal": ordered,
        "states": {name: list(states[name]) for name in ordered if name not in cut},
        "weights": isinstance(weights, str) and weights,
        "weighting": reading.get("weighting"),
        "interventions": table.experiments and table.experiments.column,
        "lags": lags.get("order"),
        "time": lags.get("time"),
        "series": lags.get("series"),
        "difference": lags.get("differenced"),
        # One of them might otherwise be taken for the time.
        "drop": lags and not lags["time"] and reading["columns_left_out"],
    }
    return options | {option: value for option, value in optional.items() if value}


def _numbers(column: Column) -> NDArray[Any]:
    if not isinstance(column, DiscreteColumn):
        return _floats(column.values)
    place = places(sorted(column.states))
    return np.array([place[state] for state in column.states], "<u2").take(column.codes)


def _floats(values: Floats) -> Floats:
    return np.ascontiguousarray(values + 0.0, "<f8")  # −0 + 0 is 0
