"""`imsetlp export`."""

from pathlib import Path
from typing import Any, get_args

import click

import imsetlp
from imsetlp.cli.options import check_output, data_options, max_parents_option, output_option
from imsetlp.cli.progress import terminal_progress
from imsetlp.cli.relax import formulation_option
from imsetlp.mip import CutClass


@click.command()
@output_option("An .mps or .lp file for the programme, or a .jkl file for the scores.  [required]")
@formulation_option
@click.option(
    "--cuts",
    type=click.Choice(get_args(CutClass)),
    default="none",
    help="Add the rows that bind in `relax` with these cuts: an easier version.  [default: none]",
)
@click.option("--numbered", is_flag=True, help="In a .jkl file, number the variables, for blip.")
@max_parents_option
@data_options
def export(data: str, output: Path | None, **settings: Any) -> None:
    """Write the integer programme, or the local scores, for another solver."""
    from imsetlp.mip.export import EXPORT_EXTENSIONS

    if output is None:
        raise click.UsageError("name the file to write with -o: model.mps, model.lp or scores.jkl")
    check_output(output, data, extensions=EXPORT_EXTENSIONS)
    with terminal_progress() as progress:
        limit = imsetlp.export(data, output, progress=progress, **settings)
    click.echo(f"Wrote {output}, with --max-parents {'none' if limit is None else limit}.")
