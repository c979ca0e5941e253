"""A table as plain text, Markdown, LaTeX and CSV. In each, a user's text stays text."""

import json
from collections.abc import Callable
from typing import Any

import pandas as pd

from imsetlp.data.writing import csv_blocks
from imsetlp.report.tables import aligned, padded
from imsetlp.report.words import spelt
from imsetlp.study.escaping import in_latex, in_markdown
from imsetlp.study.typesetting import booktabs, latex_row, markdown_row

# Each column's heading, and its format if it holds numbers.
_COLUMNS = {
    "data": ("Data", ""),
    "criterion": ("Criterion", ""),
    "rows": ("Rows", ",d"),
    "method": ("Method", ""),
    "status": ("Status", ""),
    "message": ("First message", ""),
    "runs": ("Runs", ",d"),
    "failed": ("Failed", ",d"),
    "proved": ("Proved", ",d"),
    "reached": ("At optimum", ".0%"),
    "mean_gap": ("Mean gap", ",.2f"),
    "worst_gap": ("Worst gap", ",.2f"),
    "behind_best": ("Behind best", ",.2f"),
    "optimum_shd": ("SHD optimum", ".1f"),
    "truth_shd": ("SHD truth", ".1f"),
    "median_seconds": ("Seconds", ",.3f"),
    "problems": ("Problems", ",d"),
    "solved": ("Solved", ",d"),
    "fastest": ("Fastest", ",d"),
    "shifted_mean": ("Shifted geometric mean (s)", ",.3f"),
    "relative": ("Relative", ",.1f"),
}


def plain(table: pd.DataFrame) -> str:
    return "\n".join(aligned(_cells(table, spelt), _alignment(table), indent=""))


def markdown(table: pd.DataFrame) -> str:
    heading, *body = padded(_cells(table, in_markdown), _alignment(table))
    rules = ["--:" if side == "r" else "---" for side in _alignment(table)]
    return "\n".join(map(markdown_row, (heading, rules, *body)))


def latex(table: pd.DataFrame) -> str:
    """Headings break after their first word, so that the table fits a page."""

    def stacked(heading: str) -> str:
        first, *rest = heading.split(maxsplit=1)
        lines = r"\\".join([first, *map(str.strip, rest)])
        return r"\begin{tabular}[b]{@{}r@{}}" + lines + r"\end{tabular}" if rest else first

    headings, *rows = padded(_cells(table, in_latex), _alignment(table))
    head = latex_row(map(stacked, headings))
    return booktabs(_alignment(table), [head], map(latex_row, rows)) + "\n"


def csv(table: pd.DataFrame) -> bytes:
    """With every digit. A cell that holds a mapping is written as JSON."""
    columns = {
        name: column if column.dtype == float else pd.Categorical([*map(_as_text, column)])
        for name, column in table.items()
    }
    return b"".join(csv_blocks(pd.DataFrame(columns)))


def _as_text(value: Any) -> str | None:
    if isinstance(value, dict):
        return json.dumps(value)
    return None if pd.isna(value) else spelt(str(value))


def _filled(table: pd.DataFrame) -> list[str]:
    """The columns that have something to show."""
    return [name for name in table.columns if table[name].notna().any()]


def _alignment(table: pd.DataFrame) -> str:
    return "".join("r" if _COLUMNS[name][1] else "l" for name in _filled(table))


def _cells(table: pd.DataFrame, escaped: Callable[[str], str]) -> list[tuple[str, ...]]:
    """The heading and the rows, as text."""
    columns = []
    for name in _filled(table):
        heading, form = _COLUMNS[name]
        texts = ["" if pd.isna(value) else format(value, form) for value in table[name].tolist()]
        columns.append([escaped(text) for text in (heading, *texts)])
    return list(zip(*columns, strict=True))
