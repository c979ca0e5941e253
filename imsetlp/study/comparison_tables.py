"""A comparison as a table: on the screen, in JSON, in CSV, in Markdown and in LaTeX."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from imsetlp.data.writing import csv_blocks
from imsetlp.formats import JsonObject, json_text, output_extension
from imsetlp.report.tables import aligned
from imsetlp.report.words import spelt
from imsetlp.study.escaping import in_latex, in_markdown
from imsetlp.study.typesetting import booktabs, latex_row, markdown_row

_HEADS = {
    "shd": "SHD",
    "imset_distance": "imset",
    "adjacency_precision": "adj P",
    "adjacency_recall": "adj R",
    "arrow_precision": "arr P",
    "arrow_recall": "arr R",
}
_NOTHING = "-"


COMPARISON_EXTENSIONS = (".json", ".csv", ".md", ".tex", ".pdf", ".png")


def writer_for(path: Path) -> Callable[[JsonObject], bytes]:
    """What makes the file's content. A format that cannot be written is refused here."""
    suffix = output_extension(path, COMPARISON_EXTENSIONS)
    if suffix in (".pdf", ".png"):
        from imsetlp.study.comparison_figure import figure

        return partial(figure, file_format=suffix[1:])
    texts = {".json": json_list, ".csv": _csv, ".md": _markdown, ".tex": _latex}
    return lambda comparison: f"{texts[suffix](comparison)}\n".encode()


def json_list(comparison: JsonObject) -> str:
    """Each row names its format and its settings, so that lists can be joined."""
    about = {key: comparison[key] for key in ("format", "format_version", "settings")}
    return json_text([row | about for row in comparison["rows"]])


def frame_of(rows: Sequence[JsonObject]) -> pd.DataFrame:
    def flat(row: JsonObject) -> JsonObject:
        least, most = row["gap_range"] or (None, None)
        numbers = {key: row[key] for key in ("score", "gap", "seconds")}
        numbers |= {"gap_at_least": least, "gap_at_most": most}
        for reference in references(rows):
            found = row[f"to_{reference}"] or {}
            numbers |= {f"{reference}_{key}": found.get(key) for key in _HEADS}
        return numbers

    frame = pd.DataFrame(map(flat, rows), pd.Index([row["method"] for row in rows]), dtype=float)
    frame.insert(0, "status", [row["status"] for row in rows])
    return frame.assign(note=[row["note"] for row in rows]).rename_axis("method")


def summary(comparison: JsonObject) -> str:
    lines = [caption(comparison), "", *_aligned(_scores(comparison["rows"]))]
    for reference in references(comparison["rows"]):
        table = _distances(comparison["rows"], reference)
        lines += ["", f"Distance to the {reference}", *_aligned(table)]
    notes = _notes(comparison["rows"])
    return "\n".join([*lines, *([""] if notes else []), *notes])


def caption(comparison: JsonObject) -> str:
    """The question, and what is proved about its optimum."""
    settings, best, bound = (comparison[key] for key in ("settings", "best", "bound"))
    limit = settings["max_parents"]
    scope = [settings["score"]["name"], f"parent limit {'none' if limit is None else limit}"]
    about = f"({', '.join(scope + ['with knowledge'] * bool(settings['knowledge']))})"
    if comparison["optimum"] is not None:
        return f"The optimum {about} is {best:.4f}."
    return f"The optimum {about} is not proved; it is {_between(best, bound, 4)}."


def gap_text(row: JsonObject) -> str:
    if row["gap"] is not None or row["gap_range"] is None:
        return _number(row["gap"], 2)
    least, most = row["gap_range"]
    return _between(least, most, 2)


def _between(least: float | None, most: float | None, digits: int) -> str:
    low, high = _number(least, digits), _number(most, digits)
    if least is None:
        return "unknown" if most is None else f"at most {high}"
    return f"at least {low}" if most is None else f"{low} to {high}"


def _number(value: float | None, digits: int) -> str:
    if value is None:
        return _NOTHING
    if isinstance(value, int):
        return str(value)
    # A gap that is not 0 must not look it.
    return f"{value:.1g}" if 0 < abs(value) < 10**-digits else f"{value:.{digits}f}"


def references(rows: Sequence[JsonObject]) -> list[str]:
    return [name for name in ("optimum", "truth") if any(row[f"to_{name}"] for row in rows)]


def _scores(rows: Sequence[JsonObject]) -> list[list[str]]:
    def cells(row: JsonObject) -> list[str]:
        numbers = _number(row["score"], 2), gap_text(row), _number(row["seconds"], 3)
        return [spelt(row["method"]), row["status"].replace("_", " "), *numbers]

    return [["method", "status", "score", "gap", "seconds"], *map(cells, rows)]


def _distances(rows: Sequence[JsonObject], reference: str) -> list[list[str]]:
    def cells(row: JsonObject) -> list[str]:
        found = row[f"to_{reference}"] or {}
        return [spelt(row["method"]), *(_number(found.get(key), 2) for key in _HEADS)]

    return [["method", *_HEADS.values()], *map(cells, rows)]


def _notes(rows: Sequence[JsonObject]) -> list[str]:
    return [spelt(f"{row['method']}: {row['note']}") for row in rows if row["note"]]


def _aligned(table: list[list[str]]) -> list[str]:
    return aligned(table, _alignment(table[0]))


def _alignment(heads: list[str]) -> str:
    return "".join("l" if head in ("method", "status") else "r" for head in heads)


def _for_a_paper(rows: Sequence[JsonObject]) -> list[list[str]]:
    """One table that fits a page: the last reference's precisions and recalls only."""
    table, names = _scores(rows), references(rows)
    for reference in names:
        end = None if reference == names[-1] else 3
        for cells, more in zip(table, _distances(rows, reference), strict=True):
            cells += more[1:end]
    return table


def _spans(rows: Sequence[JsonObject]) -> list[tuple[str, int]]:
    """Each reference, and its number of columns in `_for_a_paper`."""
    names = references(rows)
    return [(name, len(_HEADS) if name == names[-1] else 2) for name in names]


def _csv(comparison: JsonObject) -> str:
    frame = frame_of(comparison["rows"]).reset_index()
    frame["format"] = f"{comparison['format']} {comparison['format_version']}"
    frame = frame.astype(dict.fromkeys(("method", "status", "note", "format"), "category"))
    return b"".join(csv_blocks(frame)).decode().removesuffix("\n")


def _markdown(comparison: JsonObject) -> str:
    heads, *body = _for_a_paper(comparison["rows"])
    groups = [f" to {name}" for name, span in _spans(comparison["rows"]) for _ in range(span)]
    heads[5:] = [head + group for head, group in zip(heads[5:], groups, strict=True)]
    rules = [":--", ":--"] + ["--:"] * (len(heads) - 2)
    lines = [markdown_row(map(in_markdown, cells)) for cells in (heads, rules, *body)]
    notes = [f"- {in_markdown(note)}" for note in _notes(comparison["rows"])]
    return "\n".join([caption(comparison), "", *lines, "", *notes]).rstrip()


def _latex(comparison: JsonObject) -> str:
    """The caption and the notes are comments."""

    def line(cells: list[str]) -> str:
        words = [in_latex(cell) for cell in cells[:2]]
        numbers = ["--" if cell == _NOTHING else cell.replace("-", "$-$") for cell in cells[2:]]
        return latex_row(words + numbers)

    heads, *body = _for_a_paper(comparison["rows"])
    groups, rules, end = [r"\multicolumn{5}{c}{}"], "", 5
    for name, span in _spans(comparison["rows"]):
        groups.append(rf"\multicolumn{{{span}}}{{c}}{{to the {name}}}")
        rules += rf"\cmidrule(lr){{{end + 1}-{(end := end + span)}}}"
    comments = [f"% {text}" for text in (caption(comparison), *_notes(comparison["rows"]))]
    head = [*([latex_row(groups), rules] if rules else []), line(heads)]
    return "\n".join([*comments, booktabs(_alignment(heads), head, map(line, body))])
