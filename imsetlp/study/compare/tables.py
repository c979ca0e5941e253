"""A comparison as a table: on the screen, in JSON, in CSV, in Markdown and in LaTeX."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from imsetlp.formats import COMPARISON, JsonObject, json_text
from imsetlp.report.tables import Column, TextTable, csv_bytes, in_markdown
from imsetlp.report.words import spelt
from imsetlp.study.instance import networks_allowed

# The graphs that distances are measured to: a row's key is "to_" and one of these.
REFERENCES = {"optimum": "the optimum", "best": "the best known", "truth": "the truth"}

_DISTANCES = {
    "shd": "SHD",
    "imset_distance": "imset",
    "adjacency_precision": "adj P",
    "adjacency_recall": "adj R",
    "arrow_precision": "arr P",
    "arrow_recall": "arr R",
}
_BLANK = "-"


def json_list(comparison: JsonObject) -> str:
    """Each row names its format and its settings, so that lists can be joined."""
    about = COMPARISON.header() | {"settings": comparison["settings"]}
    return json_text([row | about for row in comparison["rows"]])


def frame_of(rows: Sequence[JsonObject]) -> pd.DataFrame:
    def flat(row: JsonObject) -> JsonObject:
        least, most = row["gap_range"] or (None, None)
        numbers = {key: row[key] for key in ("score", "gap", "seconds")}
        numbers |= {"gap_at_least": least, "gap_at_most": most}
        for reference in references(rows):
            numbers |= {f"{reference}_{key}": _distance(row, reference, key) for key in _DISTANCES}
        return numbers

    frame = pd.DataFrame(map(flat, rows), pd.Index([row["method"] for row in rows]), dtype=float)
    frame.insert(0, "status", [row["status"] for row in rows])
    return frame.assign(note=[row["note"] for row in rows]).rename_axis("method")


def summary(comparison: JsonObject) -> str:
    rows = comparison["rows"]
    parts = [caption(comparison), _table(_score_columns(rows)).text("  ")]
    for reference in references(rows):
        table = _table([_score_columns(rows)[0], *_distance_columns(rows, reference)])
        parts.append(f"Distance to {REFERENCES[reference]}\n{table.text('  ')}")
    return "\n\n".join(filter(None, [*parts, "\n".join(_notes(rows))]))


def caption(comparison: JsonObject) -> str:
    """Which networks were allowed, and what is proved about the best of them."""
    settings, best, bound = (comparison[key] for key in ("settings", "best", "bound"))
    optimum = f"The optimum of {settings['score']['name']} among {networks_allowed(settings)}"
    if comparison["optimum"] is not None:
        return f"{optimum} is {best:.4f}."
    known = "No score is known" if best is None else f"The best known score is {best:.4f}"
    limit = "" if bound is None else f", and the bound is {bound:.4f}"
    return f"{optimum} is not proved.\n{known}{limit}."


def gap_text(row: JsonObject) -> str | None:
    """The gap, or the range in which it lies."""
    if row["gap"] is not None:
        return _number(row["gap"])
    least, most = row["gap_range"] or (None, None)
    if least is None:
        return None if most is None else f"at most {_number(most)}"
    return f"at least {_number(least)}" if most is None else f"{_number(least)} to {_number(most)}"


def references(rows: Sequence[JsonObject]) -> list[str]:
    return [name for name in REFERENCES if any(row.get(f"to_{name}") for row in rows)]


def _number(value: float, digits: int = 2) -> str:
    if isinstance(value, int):
        return str(value)
    # A gap that is not 0 must not look it.
    return f"{value:.1g}" if 0 < abs(value) < 10**-digits else f"{value:.{digits}f}"


def _distance(row: JsonObject, reference: str, key: str) -> Any:
    return (row.get(f"to_{reference}") or {}).get(key)


def _score_columns(rows: Sequence[JsonObject]) -> list[tuple[Column, list[Any]]]:
    return [
        (Column("method"), [row["method"] for row in rows]),
        (Column("status"), [row["status"].replace("_", " ") for row in rows]),
        (Column("score", _number), [row["score"] for row in rows]),
        (Column("gap", str), [gap_text(row) for row in rows]),
        (Column("seconds", partial(_number, digits=3)), [row["seconds"] for row in rows]),
    ]


def _distance_columns(
    rows: Sequence[JsonObject], reference: str, group: str = ""
) -> list[tuple[Column, list[Any]]]:
    return [
        (Column(heading, _number, group), [_distance(row, reference, key) for row in rows])
        for key, heading in _DISTANCES.items()
    ]


def _table(columns: Sequence[tuple[Column, list[Any]]]) -> TextTable:
    headings, values = zip(*columns, strict=True)
    return TextTable(headings, list(zip(*values, strict=True)), _BLANK)


def _for_a_paper(rows: Sequence[JsonObject]) -> TextTable:
    """One table that fits a page: only the last reference keeps its precisions and recalls."""
    columns, names = _score_columns(rows), references(rows)
    for reference in names:
        distances = _distance_columns(rows, reference, f"to {REFERENCES[reference]}")
        columns += distances if reference == names[-1] else distances[:2]
    return _table(columns)


def _notes(rows: Sequence[JsonObject]) -> list[str]:
    return [spelt(f"{row['method']}: {row['note']}") for row in rows if row["note"]]


def _csv(comparison: JsonObject) -> str:
    frame = frame_of(comparison["rows"]).reset_index().assign(format=COMPARISON.mark)
    return csv_bytes(frame).decode().removesuffix("\n")


def _markdown(comparison: JsonObject) -> str:
    table = _for_a_paper(comparison["rows"]).markdown()
    notes = [f"- {in_markdown(note)}" for note in _notes(comparison["rows"])]
    return "\n".join([caption(comparison), "", table, "", *notes]).rstrip()


def _latex(comparison: JsonObject) -> str:
    """The caption and the notes are comments."""
    comments = [*caption(comparison).splitlines(), *_notes(comparison["rows"])]
    return "\n".join([*(f"% {c}" for c in comments), _for_a_paper(comparison["rows"]).latex()])


TEXT_FORMATS = {".json": json_list, ".csv": _csv, ".md": _markdown, ".tex": _latex}
