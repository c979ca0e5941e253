"""The question that a certificate answers, in words. A true proof of another question is no use."""

import json
from typing import Any

import numpy as np

from imsetlp.certificates.data import Source
from imsetlp.certificates.format import Question
from imsetlp.data import DiscreteColumn, Table
from imsetlp.scores.criterion import REMARKS
from imsetlp.scores.families import LocalScores

_MOST_SHOWN = 200


def described(question: Question, source: Source) -> dict[str, str]:
    """What can be seen in the data themselves is not taken from the certificate."""
    n, limit = len(source.names), question["max_parents"]
    if isinstance(source, Table):
        data, criterion = _table(source), _criterion(question["criterion"])
    elif isinstance(source, LocalScores):
        data, criterion = {"data": f"{source.families.size:,} listed parent sets"}, "as listed"
    else:
        data, criterion = {"data": "a data vector"}, _criterion(source.criterion)
    data["data"] += f", {n:,} variable{'s' * (n > 1)}"
    return data | {
        "sha256": question["data"]["sha256"],
        "criterion": criterion,
        "parents": "no limit" if limit >= n - 1 else f"at most {limit}",
        "knowledge": _text(question["knowledge"]) if question["knowledge"] else "none",
    }


def _table(table: Table) -> dict[str, str]:
    reading, columns = table.reading, table.reading.get("columns", {})
    discrete = [column for column in table.columns if isinstance(column, DiscreteColumn)]
    continuous = [column.name for column in table.columns if column not in discrete]
    dropped = f" ({count:,} dropped)" if (count := reading.get("rows_dropped")) else ""
    remarks = {
        "continuous": continuous if discrete else "all",
        "cut at": {name: own["cuts"] for name, own in columns.items() if "cuts" in own},
        "unseen states": {c.name: unseen for c in discrete if (unseen := _unseen(c))},
        "left out": reading.get("columns_left_out"),
        "weights": reading.get("weights"),
        "interventions": table.experiments and table.experiments.record(table.weights),
        "lags": reading.get("lags"),
        "missing": reading.get("missing_values")
        and {key: reading[key] for key in ("missing", "na")},
    }
    about = {"data": f"{table.rows:,} rows{dropped}"}
    return about | {key: _text(value) for key, value in remarks.items() if value}


def _unseen(column: DiscreteColumn) -> list[str]:
    counts = np.bincount(column.codes, minlength=len(column.states))
    return [column.states[code] for code in np.flatnonzero(counts == 0)]


def _criterion(record: dict[str, Any]) -> str:
    parameters = [
        f"{key} {text if len(text := _text(value)) <= _MOST_SHOWN else 'as in the certificate'}"
        for key, value in record.items()
        if key not in REMARKS
    ]
    return ", ".join([record["name"], *parameters])


def _text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
