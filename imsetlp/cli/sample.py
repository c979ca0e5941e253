"""`imsetlp sample`."""

from pathlib import Path

import click

from imsetlp.cli.options import check_output
from imsetlp.cli.tables import csv_option, write_csv


@click.command()
@click.argument("model")
@click.option("-n", "--rows", type=int, required=True, metavar="N", help="How many rows to draw.")
@click.option("--seed", type=int, metavar="S", help="The same seed gives the same rows.")
@csv_option
def sample(model: str, rows: int, seed: int | None, output: Path | None) -> None:
    """Draw rows from a network, as CSV.

    MODEL is a file that `imsetlp fit` saved, a BIF file, or a Gaussian network in JSON.
    """
    from imsetlp.networks.fitted.loading import read_network

    check_output(output, model, extensions=[".csv"])
    write_csv(read_network(model).sample(rows, seed=seed), output)
