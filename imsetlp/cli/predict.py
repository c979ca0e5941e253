"""`imsetlp predict`."""

import warnings
from pathlib import Path
from typing import Any

import click

from imsetlp.cli.options import check_output
from imsetlp.cli.reading import reading_options
from imsetlp.cli.tables import csv_option, write_csv
from imsetlp.report.words import spelt


@click.command()
@click.argument("model")
@click.argument("data")
@click.option("--target", metavar="NAME", help="The variable to predict from the others.")
@csv_option
@reading_options
def predict(model: str, data: str, target: str | None, output: Path | None, **reading: Any) -> None:
    """Predict one variable in each row, as CSV.

    MODEL is a JSON file that `imsetlp fit` saved. With no --target, give the log predictive
    probability of each row. Blanks are summed out.
    """
    from imsetlp.networks.fitted.loading import read_predictor
    from imsetlp.networks.fitted.predictor import UnseenStateWarning

    check_output(output, model, data, extensions=[".csv"])
    network = read_predictor(model)
    with warnings.catch_warnings(
        record=True, action="always", category=UnseenStateWarning
    ) as notes:
        if target is None:
            answers = network.log_probability(data, **reading).to_frame()
        else:
            answers = network.predict(data, target, **reading)
    for note in notes or ():
        click.echo(spelt(str(note.message)), err=True)
    write_csv(answers, output)
