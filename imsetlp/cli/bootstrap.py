"""`imsetlp bootstrap`."""

from pathlib import Path
from typing import Any

import click

import imsetlp
from imsetlp.cli.criteria import criterion_options
from imsetlp.cli.knowledge import knowledge_options
from imsetlp.cli.options import check_output, json_option, max_parents_option, output_option
from imsetlp.cli.progress import counting
from imsetlp.cli.reading import reading_options
from imsetlp.cli.spreading import spreading_options


@click.command()
@click.argument("data")
@click.option("-n", "--resamples", type=int, default=100, metavar="B", help="[default: 100]")
@click.option("--seed", type=int, default=0, metavar="S", help="[default: 0]")
@click.option(
    "--threshold",
    type=float,
    default=0.5,
    metavar="P",
    help="Average the edges of more than this share of resamples.  [default: 0.5]",
)
@max_parents_option
@click.option("--time-limit", type=float, metavar="S", help="Seconds for each resample.")
@click.option("--threads", type=int, metavar="T", help="For each resample.  [default: 1]")
@spreading_options
@json_option("every edge")
@output_option("Save as JSON, or the averaged network as .svg, .png, .pdf, .dot, .graphml or .csv.")
@knowledge_options
@criterion_options
@reading_options
def bootstrap(data: str, as_json: bool, output: Path | None, **settings: Any) -> None:
    """Find how often each edge is in the optimum of a resample.

    DATA is a table with a header.
    """
    from imsetlp.report.outputs import GRAPH_EXTENSIONS

    check_output(output, data, extensions=GRAPH_EXTENSIONS)
    with counting("resamples") as progress:
        found = imsetlp.bootstrap(data, progress=progress, **settings)
    try:
        if output:
            found.save(output)
    finally:
        click.echo(found.to_json() if as_json else found)
