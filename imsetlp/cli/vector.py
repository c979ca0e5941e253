"""`imsetlp vector`."""

from pathlib import Path
from typing import Any

import click

import imsetlp
from imsetlp.cli.options import check_output, data_options, output_option
from imsetlp.cli.progress import terminal_progress
from imsetlp.report.words import listing


@click.command()
@click.option("--max-size", type=int, metavar="K", help="Only sets of up to K variables, and all.")
@output_option("Save it as a .json file that `learn` takes, and print a summary.")
@data_options
def vector(data: str, output: Path | None, **settings: Any) -> None:
    """Print or save the data vector t_D."""
    check_output(output, data, extensions=[".json"])
    with terminal_progress() as progress:
        t = imsetlp.data_vector(data, progress=progress, **settings)
    if output:
        t.save(output)
        click.echo(t)
        return
    print(f"{t.saturated!r:>24}  s_D")
    series = t.to_series()
    for members, value in zip(series.index, series.tolist(), strict=True):
        if len(members) > 1:
            print(f"{value!r:>24}  {{{listing(members)}}}")
