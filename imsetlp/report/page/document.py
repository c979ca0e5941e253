"""Filling in report.html.jinja, the template that lays out the page from top to bottom."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import jinja2

from imsetlp.errors import InputError
from imsetlp.formats import REPORT
from imsetlp.networks.fitted import FittedNetwork
from imsetlp.report.certainty import (
    LEAST_PROBABILITY,
    among,
    differences,
    likely_edges,
    sampling_note,
    weakest_first,
)
from imsetlp.report.page.assumptions import assumptions
from imsetlp.report.page.history import history_chart
from imsetlp.report.page.variables import variable_cards
from imsetlp.report.sketch import Sketch
from imsetlp.report.svg import svg
from imsetlp.report.tables import Column, TextTable
from imsetlp.report.text import headline
from imsetlp.report.words import link, minus_signs, spelt
from imsetlp.result_parts import ResultRecord

# Longer lists are cut short, so that the page stays quick to open.
_MOST_ROWS, _MOST_NETWORKS = 300, 100


def document(result: ResultRecord, sketch: Sketch, fit: Callable[[], FittedNetwork] | None) -> str:
    """The page for a result and its picture. `fit` gives the parameters, if there are data."""
    about_variables, cards = variable_cards(result, fit)
    return _template().render(
        result=result,
        title=f"A Bayesian network for {PurePath(result.data['source']).name}",
        headline=headline(result),
        **_picture(sketch),
        assumptions=assumptions(result),
        history=history_chart(result.history or []),
        among=among(result),
        margins=_margins(result),
        runners_up=_runners_up(result),
        edge_shares=_edge_shares(result),
        posterior=_posterior(result),
        sampling=result.sampling and " ".join(sampling_note(result.sampling)),
        about_variables=about_variables,
        variables=cards,
        mark=REPORT.mark,
        most_rows=_MOST_ROWS,
        least_probability=LEAST_PROBABILITY,
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: spelt(value) if type(value) is str else value,
        extensions=["jinja2.ext.do"],
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["minus_signs"] = minus_signs
    return environment.get_template("report.html.jinja")


def _picture(sketch: Sketch) -> dict[str, Any]:
    try:
        return {"picture": svg(sketch)}
    except InputError as error:
        return {"picture": None, "why_not_drawn": str(error)}


def _margins(result: ResultRecord) -> TextTable | None:
    def loss(value: float | None) -> str:
        return "∞" if value is None else f"{value:.3f}"

    if result.margins is None:
        return None
    rows = [
        (
            link(margin.tail, margin.head, margin.compelled),
            loss(margin.adjacency),
            loss(margin.direction) if margin.compelled else "open",
        )
        for margin in weakest_first(result.margins)
    ]
    return TextTable([Column("edge"), Column("adjacency", str), Column("direction", str)], rows)


def _runners_up(result: ResultRecord) -> TextTable | None:
    if result.top is None:
        return None
    columns = [
        Column("rank", "d"),
        Column("score", ".4f"),
        Column("log Bayes factor", ".3f"),
        Column("share", ".3f"),
        Column("differs by"),
    ]
    rows = [
        (rank, network.score, network.log_bayes_factor, network.share, ", ".join(changes))
        for rank, (network, changes) in enumerate(differences(result, _MOST_NETWORKS), 1)
    ]
    return TextTable(columns, rows)


def _edge_shares(result: ResultRecord) -> TextTable | None:
    if result.ranking is None:
        return None
    rows = [(link(e.tail, e.head, e.directed), e.share) for e in result.ranking.edge_shares]
    return TextTable([Column("edge"), Column("share", ".3f")], rows)


def _posterior(result: ResultRecord) -> TextTable | None:
    if result.posterior is None:
        return None
    numbers = [Column(heading, ".3f") for heading in ("probability", "reversed", "either way")]
    rows = [
        (arrow, forward, max(0.0, either - forward), either)
        for arrow, forward, either in likely_edges(result.posterior)
    ]
    return TextTable([Column("arrow"), *numbers], rows)
