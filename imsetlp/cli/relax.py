"""`imsetlp relax`."""

from pathlib import Path
from typing import Any, get_args

import click

import imsetlp
from imsetlp.cli.options import (
    check_output,
    data_options,
    json_option,
    max_parents_option,
    output_option,
)
from imsetlp.cli.progress import terminal_progress
from imsetlp.mip import CutClass, FormulationName

formulation_option = click.option(
    "--formulation",
    type=click.Choice(get_args(FormulationName)),
    help="The programme's variables.  [default: family]",
)


@click.command()
@formulation_option
@click.option(
    "--cuts",
    type=click.Choice(get_args(CutClass)),
    default="cluster",
    help="The inequalities that work against cycles.  [default: cluster]",
)
@json_option("the bound, the point and the binding rows")
@output_option("Save it as .json.")
@max_parents_option
@data_options
def relax(data: str, as_json: bool, output: Path | None, **settings: Any) -> None:
    """Solve the linear relaxation, and print its bound, point and binding rows."""
    check_output(output, data, extensions=(".json",))
    with terminal_progress() as progress:
        relaxed = imsetlp.relax(data, progress=progress, **settings)
    if output:
        relaxed.save(output)
    click.echo(relaxed.to_json() if as_json else relaxed)
