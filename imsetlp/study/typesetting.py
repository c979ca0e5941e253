"""Cells of text as a table in Markdown and in LaTeX. The caller escapes them."""

from collections.abc import Iterable


def markdown_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def booktabs(alignment: str, head: Iterable[str], body: Iterable[str]) -> str:
    """A tabular round these lines, set tightly enough for a dozen columns to fit a page."""
    opening = r"{\footnotesize\setlength{\tabcolsep}{3pt}%", rf"\begin{{tabular}}{{{alignment}}}"
    closing = r"\bottomrule", r"\end{tabular}}"
    return "\n".join([*opening, r"\toprule", *head, r"\midrule", *body, *closing])
