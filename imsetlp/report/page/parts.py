"""What the sections of the page are made of."""

from collections.abc import Mapping, Sequence

from imsetlp.report.markup import Content, Markup, tag


class Number(str):
    """A number as it is shown, so that its column is set to the right."""


def number(value: float | None, form: str = ".4g", absent: str = "") -> Number:
    return Number(absent if value is None else format(value, form).replace("-", "−"))


def note(*content: Content) -> Markup:
    return tag("p", *content, class_="note")


def facts(entries: Mapping[str, Content]) -> Markup:
    """Terms with their values, leaving out those that have none."""
    return tag("dl", ((tag("dt", term), tag("dd", text)) for term, text in entries.items() if text))


def table(
    header: Sequence[str], rows: Sequence[Sequence[str]], *, of: int = 0, most: int = 300
) -> Content:
    """At most `most` rows, and a note if there are more here, or `of` in all."""
    kept, total = rows[:most], max(of, len(rows))
    if not kept:
        return None
    styles = ["number" if isinstance(cell, Number) else None for cell in kept[0]]

    def row(cell: str, texts: Sequence[str]) -> Markup:
        cells = zip(texts, styles, strict=True)
        return tag("tr", (tag(cell, text, class_=style) for text, style in cells))

    body = tag("tbody", (row("td", texts) for texts in kept))
    whole = tag("div", tag("table", tag("thead", row("th", header)), body), class_="scrolling")
    short = len(kept) < total
    return whole, note(f"Cut short: the first {len(kept):,} of {total:,} rows.") if short else None
