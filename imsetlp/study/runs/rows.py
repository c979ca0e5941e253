"""A study's rows as a table, each measured against the optimum of its problem."""

import os
from collections import defaultdict
from pathlib import Path

import pandas as pd

from imsetlp.names import natural_key
from imsetlp.solvers.incumbent import tolerance
from imsetlp.study.distances import distances
from imsetlp.study.methods import OWN_METHODS
from imsetlp.study.runs.journal import PROBLEM, RUN, Row, read_rows

_DISTANCES = list(distances({}, {}))
_TYPES = {
    **{"data": "string", "criterion": "string", "rows": "Int64", "seed": "Int64"},
    **dict.fromkeys(["method", "status", "formulation", "solver"], "string"),
    **dict.fromkeys(["score", "bound", "optimum", "gap", "gap_low", "gap_high"], "float"),
    **{"reached": "boolean", "disputed": "bool", "seconds": "float", "arrows": "Int64"},
    **{f"{of}_{name}": "float" for of in ("optimum", "truth") for name in _DISTANCES},
    **{"message": "string", "exact": "bool", "variables": "Int64", "max_parents": "Int64"},
    **{"time_limit": "float", "memory_limit_mb": "float", "threads": "Int64"},
    **dict.fromkeys(["criterion_settings", "knowledge", "parents", "versions"], "object"),
    **dict.fromkeys(["data_digest", "truth_digest", "learner_digest"], "string"),
    "format_version": "Int64",
}


def read_study(path: str | os.PathLike[str]) -> pd.DataFrame:
    """A row for each finished run of the study in this folder, in an order that they alone set.

    Beside what was saved, each has the `optimum` where an exact method proved it, its `gap`,
    whether it `reached` the optimum, and its distances from it. docs/studies.md lists the columns.
    """
    problems: dict[tuple[object, ...], list[Row]] = defaultdict(list)
    for row in sorted(read_rows(Path(path)), key=_place):
        problems[tuple(row[key] for key in PROBLEM)].append(row)
    rows = [row for rivals in problems.values() for row in _measured(rivals)]
    return pd.DataFrame(rows, columns=list(_TYPES), dtype=object).astype(_TYPES)


def method_order(name: str) -> tuple[int, object]:
    place = [*OWN_METHODS, name].index(name)
    return place, natural_key(name)


def _place(row: Row) -> tuple[object, ...]:
    data, criterion, rows, seed, method = (row[key] for key in RUN)
    return natural_key(data), natural_key(criterion), rows or 0, seed, method_order(method)


def _measured(rivals: list[Row]) -> list[Row]:
    """All the runs of one problem. A network that beats a bound leaves no optimum to trust."""
    allowed = [r for r in rivals if r.get("score") is not None and r["status"] != "outside"]
    best = max((row["score"] for row in allowed), default=None)
    bound = min((row["bound"] for row in allowed if row.get("bound") is not None), default=None)
    disputed = best is not None and bound is not None and best > bound + 2 * tolerance(best)
    proof = None if disputed else next((r for r in allowed if r["status"] == "optimal"), None)
    for row in rivals:
        row["disputed"] = disputed
        if proof:
            row |= {"optimum": proof["score"], "reached": False}
        if proof and row.get("parents") is not None:
            found = distances(row["parents"], proof["parents"])
            row |= {f"optimum_{name}": value for name, value in found.items()}
    for row in allowed:
        row["gap_low"] = _gap(best, row["score"])
        row["gap_high"] = None if disputed else _gap(bound, row["score"])
        if proof:
            row["gap"] = row["gap_low"] = row["gap_high"] = _gap(proof["score"], row["score"])
            row["reached"] = not row["gap"]
    return rivals


def _gap(better: float | None, score: float) -> float | None:
    """Equivalent networks differ by rounding, which counts as nothing."""
    if better is None:
        return None
    return better - score if better - score > tolerance(better) else 0.0
