"""A table as plain text, Markdown, LaTeX and CSV. In each, a user's text stays text."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from imsetlp.data.writing import csv_blocks
from imsetlp.report.words import spelt

if TYPE_CHECKING:
    import pandas as pd

# A dot or a colon is escaped only where it would start a link.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|#$~&!@]|:(?=//)|(?<=www)\.")
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[*"}  # After a line's end, they would be its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


class Column(NamedTuple):
    """A column's heading, and how its values are written.

    A column with a `form` holds numbers, and is aligned right. The form is a specification for
    `format`, such as ",.2f", or a function from a value to its text. Neighbouring columns of one
    `group` share a second heading in LaTeX; elsewhere the group follows each heading.
    """

    heading: str
    form: str | Callable[[Any], str] | None = None
    group: str = ""


@dataclass(frozen=True)
class TextTable:
    """Rows of values, to be written for a reader. `blank` stands for a value of None or NaN.

    >>> table = TextTable([Column("name"), Column("score", ".1f")], [("a|b", -2.5), ("c", None)])
    >>> print(table.markdown())
    | name | score |
    | :-- | --: |
    | a\\|b |  -2.5 |
    | c    |       |
    """

    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    blank: str = ""

    def text(self, indent: str = "") -> str:
        """Aligned columns, for a terminal."""
        lines = [[*map(spelt, cells)] for cells in (self._headings(), *self.cells())]
        return "\n".join(aligned(lines, self._alignment(), indent))

    def markdown(self) -> str:
        lines = [[*map(in_markdown, cells)] for cells in (self._headings(), *self.cells())]
        heading, *body = padded(lines, self._alignment())
        rule = [":--" if side == "l" else "--:" for side in self._alignment()]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in (heading, rule, *body))

    def latex(self, *, stacked: bool = False) -> str:
        """A booktabs tabular, set tightly enough for a dozen columns to fit a page.

        With `stacked`, headings break after their first word, which saves more room.
        """
        headings = [in_latex(column.heading) for column in self.columns]
        body = [[*map(self._latex_cell, self.columns, cells)] for cells in self.cells()]
        return "\n".join(
            [
                r"{\footnotesize\setlength{\tabcolsep}{3pt}%",
                rf"\begin{{tabular}}{{{self._alignment()}}}",
                r"\toprule",
                *self._latex_groups(),
                _latex_row(map(_stacked, headings) if stacked else headings),
                r"\midrule",
                *map(_latex_row, padded(body, self._alignment()) if body else ()),
                r"\bottomrule",
                r"\end{tabular}}",
            ]
        )

    def _alignment(self) -> str:
        return "".join("l" if column.form is None else "r" for column in self.columns)

    def _headings(self) -> list[str]:
        return [f"{column.heading} {column.group}".strip() for column in self.columns]

    def cells(self) -> list[list[str]]:
        """Each row as text, not yet escaped."""
        return [
            [self._cell(*pair) for pair in zip(self.columns, r, strict=True)] for r in self.rows
        ]

    def _cell(self, column: Column, value: Any) -> str:
        if _is_missing(value):
            return self.blank
        return column.form(value) if callable(column.form) else format(value, column.form or "")

    def _latex_cell(self, column: Column, cell: str) -> str:
        if column.form is None:
            return in_latex(cell)
        return "--" if cell == "-" else in_latex(cell).replace("-", "$-$")

    def _latex_groups(self) -> list[str]:
        cells, rules, end = [], "", 0
        for group, members in groupby(self.columns, lambda column: column.group):
            start, end = end, end + len(list(members))
            cells.append(rf"\multicolumn{{{end - start}}}{{c}}{{{in_latex(group)}}}")
            rules += rf"\cmidrule(lr){{{start + 1}-{end}}}" if group else ""
        return [_latex_row(cells), rules] if rules else []


def csv_bytes(frame: "pd.DataFrame") -> bytes:
    """The frame's columns as CSV, with every digit. A cell that holds a mapping becomes JSON."""
    import pandas as pd

    columns = {
        name: column if column.dtype == float else pd.Categorical([*map(_csv_cell, column)])
        for name, column in frame.items()
    }
    return b"".join(csv_blocks(pd.DataFrame(columns)))


def in_markdown(text: str) -> str:
    """The text, escaped so that Markdown shows it as it is."""
    return _MARKDOWN.sub(r"\\\g<0>", spelt(text))


def in_latex(text: str) -> str:
    """The text, escaped so that LaTeX shows it as it is."""
    return spelt(text).translate(_LATEX)


def aligned(rows: Sequence[Sequence[str]], alignment: str, indent: str = "  ") -> list[str]:
    """Cells of text as lines on the screen. `alignment` has "l" or "r" for each column."""
    return [(indent + "  ".join(cells)).rstrip() for cells in padded(rows, alignment)]


def padded(rows: Sequence[Sequence[str]], alignment: str) -> list[list[str]]:
    """Cells of equal width down each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        [
            cell.rjust(width) if side == "r" else cell.ljust(width)
            for cell, width, side in zip(row, widths, alignment, strict=True)
        ]
        for row in rows
    ]


def _is_missing(value: Any) -> bool:
    import pandas as pd

    return pd.isna(value) is True


def _csv_cell(value: Any) -> str | None:
    if isinstance(value, dict):
        return json.dumps(value)
    return None if _is_missing(value) else spelt(str(value))


def _latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _stacked(heading: str) -> str:
    first, _, rest = heading.partition(" ")
    return rf"\begin{{tabular}}[b]{{@{{}}r@{{}}}}{first}\\{rest}\end{{tabular}}" if rest else first
