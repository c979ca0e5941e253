"""The page, from top to bottom."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import PurePath

from imsetlp.errors import InputError
from imsetlp.networks.fitted import FittedNetwork
from imsetlp.report.markup import Content, Markup, tag
from imsetlp.report.page.alternatives import margins, posterior, runners_up
from imsetlp.report.page.assumptions import assumptions
from imsetlp.report.page.history import history
from imsetlp.report.page.parts import note
from imsetlp.report.page.variables import variables
from imsetlp.report.sketch import sketch_of
from imsetlp.report.svg import svg
from imsetlp.report.text import headline
from imsetlp.result_parts import ResultRecord

FORMAT, FORMAT_VERSION = "imsetlp-report", 1

# The browser is told to fetch nothing and to run nothing.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def document(result: ResultRecord, fit: Callable[[], FittedNetwork] | None) -> str:
    title = f"A Bayesian network for {PurePath(result.data['source']).name}"
    contents: dict[str, Content] = {
        "Network": _network(result),
        "What was proved": assumptions(result),
        "Bound and score over time": history(result),
        "Margins": margins(result),
        "Runners-up": runners_up(result),
        "Posterior": posterior(result),
        "Variables": variables(result, fit),
    }
    anchors = {name: name.lower().replace(" ", "-") for name in contents if contents[name]}
    body = tag(
        "body",
        tag("h1", title),
        _verdict(result),
        tag("nav", (tag("a", name, href=f"#{anchor}") for name, anchor in anchors.items())),
        (tag("section", tag("h2", name), contents[name], id=at) for name, at in anchors.items()),
        tag("footer", "Written by imsetlp."),
    )
    return f"<!DOCTYPE html>\n{tag('html', _head(title), body, lang='en')}\n"


def _head(title: str) -> Markup:
    return tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", name="generator", content=f"{FORMAT} {FORMAT_VERSION}"),
        tag("title", title),
        tag("link", rel="icon", href="data:,"),
        tag("style", Markup(files(__package__).joinpath("page.css").read_text("utf-8"))),
    )


def _verdict(result: ResultRecord) -> Markup:
    lines = (tag("p", line) for line in headline(result))
    return tag("div", lines, class_=f"verdict {result.status}")


def _network(result: ResultRecord) -> Content:
    try:
        picture = svg(sketch_of(result))
    except InputError as error:
        return note(f"Not drawn: {error}.")
    return (
        tag("input", type="checkbox", id="actual-size"),
        tag("label", " Actual size", for_="actual-size"),
        tag("div", picture, class_="network scrolling"),
    )
