"""SVG and HTML, built so that text can never become markup."""

from collections.abc import Iterable
from html import escape

from imsetlp.report.words import spelt

_VOID = ("img", "input", "link", "meta")


class Markup(str):
    """Text that is markup already. Any other text is escaped where it is used."""


Content = str | Iterable["Content"] | None


def tag(name: str, /, *content: Content, **attributes: str | float | None) -> Markup:
    """An element. In an attribute's name "_" stands for "-", and is dropped at the end.

    >>> tag("b", "1 < 2", class_="true", data_x=0.5)
    '<b class="true" data-x="0.5">1 &lt; 2</b>'
    """
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_value(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    rest = "" if name in _VOID else f"{_joined(content)}</{name}>"
    return Markup(f"<{name}{listed}>{rest}")


def length(value: float) -> str:
    """To a hundredth of a pixel."""
    return f"{value:.2f}".rstrip("0").rstrip(".")


def _value(value: str | float) -> str:
    return escape(spelt(value)) if isinstance(value, str) else length(value)


def _joined(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else escape(spelt(content))
    return "".join(map(_joined, content or ()))
