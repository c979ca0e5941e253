"""`imsetlp predict`."""

from pathlib import Path
from typing import Any

import click

from imsetlp.cli.options import check_output
from imsetlp.cli.reading import reading_options
from imsetlp.cli.tables import csv_option, write_csv


@click.command()
@click.argument("model")
@click.argument("data")
@click.option("--target", metavar="NAME", help="The variable to predict from the others.")
@csv_option
@reading_options
def predict(model: str, data: str, target: str | None, output: Path | None, **reading: Any) -> None:
    """Predict one variable in each row, as CSV.

    MODEL is a JSON file that `imsetlp fit` saved. With no --target, give the log predictive
    probability of each row.
    """
    from imsetlp.networks.fitted.loading import read_predictor

    check_output(output, model, data, extensions=[".csv"])
    network = read_predictor(model)
    if target is None:
        write_csv(network.log_probability(data, **reading).to_frame(), output)
    else:
        write_csv(network.predict(data, target, **reading), output)
