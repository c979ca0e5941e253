"""A user's text in Markdown and in LaTeX, where it stays text."""

import re

from imsetlp.report.words import spelt

# A dot or a colon is escaped only where it would start a link.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|#$~&!@]|:(?=//)|(?<=www)\.")
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[*"}  # After a line's end, they would be its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def in_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", spelt(text))


def in_latex(text: str) -> str:
    return spelt(text).translate(_LATEX)
