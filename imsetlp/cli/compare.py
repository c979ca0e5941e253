"""`imsetlp compare`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

import imsetlp
from imsetlp.cli.knowledge import knowledge_options
from imsetlp.cli.options import (
    check_output,
    data_options,
    json_option,
    max_parents_option,
    outputs_option,
)


@click.command()
@click.option("--truth", metavar="GRAPH", help="Also give the distances to this graph.")
@click.option(
    "--methods",
    metavar="NAME,...",
    multiple=True,
    help="Of imsetlp, an adapter such as pgmpy:hc, or module:function.  "
    "[default: exact,hc,tabu,ges,order]",
)
@click.option("--graph", "graphs", metavar="GRAPH", multiple=True, help="Add a row for this graph.")
@json_option("a list of the rows")
@outputs_option("Save .json, a table as .csv, .md or .tex, or a figure as .pdf or .png.")
@max_parents_option
@click.option(
    "--time-limit",
    type=float,
    metavar="S",
    help="Seconds for each method.",
)
@click.option("--seed", type=int, default=0, metavar="S", help="[default: 0]")
@knowledge_options
@data_options
def compare(
    data: str, methods: tuple[str, ...], as_json: bool, outputs: tuple[Path, ...], **settings: Any
) -> None:
    """Measure heuristics, other learners and given graphs against the optimum.

    DATA is a table with a header. GRAPH is as for `imsetlp score`.
    --methods, --graph and --output may be repeated.
    """
    from imsetlp.study.compare.comparison import COMPARISON_EXTENSIONS

    for output in outputs:
        check_output(
            output, data, settings["truth"], *settings["graphs"], extensions=COMPARISON_EXTENSIONS
        )
    if methods:
        settings["methods"] = [name.strip() for name in ",".join(methods).split(",")]
    # What another learner prints must not get into the table or the JSON.
    with redirect_stdout(sys.stderr):
        comparison = imsetlp.compare(data, progress=_announce, **settings)
    try:
        for output in outputs:
            comparison.save(output)
    finally:
        click.echo(comparison.to_json() if as_json else comparison)
    if any(row["status"] == "interrupted" for row in comparison.rows):
        raise click.Abort


def _announce(name: str) -> None:
    if sys.stderr.isatty():
        click.echo(f"running {name!r}", err=True)
