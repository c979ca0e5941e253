"""The output of the commands that give a table."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from imsetlp.cli.options import output_option
from imsetlp.report.words import interval, spelt

if TYPE_CHECKING:
    import pandas as pd

csv_option = output_option("Write the CSV here.  [default: standard output]")


def write_csv(frame: "pd.DataFrame", output: Path | None) -> None:
    from imsetlp.data.writing import csv_blocks, write_plain

    if output:
        write_plain(output, b"".join(csv_blocks(frame)))
    elif sys.stdout.isatty():  # A terminal would obey the control characters in a label.
        for block in csv_blocks(frame):
            click.echo("\n".join(map(spelt, block.decode().split("\n"))), nl=False)
    else:
        for block in csv_blocks(frame):
            click.echo(block, nl=False)


def estimates_text(frame: "pd.DataFrame") -> str:
    """A table whose first column holds estimates, rounded to suit `lower` and `upper`, if any."""
    frame = frame.rename(index=spelt).rename_axis([spelt(str(own)) for own in frame.index.names])
    if "lower" in frame:
        rounded = [interval(*row) for row in frame.iloc[:, :3].to_numpy()]
        frame = frame.assign(**dict(zip(frame.columns, zip(*rounded, strict=True), strict=False)))
    return frame.to_string(float_format="{:.4g}".format, na_rep="")
