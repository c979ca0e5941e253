"""`imsetlp forecast`."""

from pathlib import Path
from typing import Any

import click

from imsetlp.cli.options import check_output
from imsetlp.cli.reading import reading_options
from imsetlp.cli.tables import csv_option, write_csv


@click.command()
@click.argument("model")
@click.argument("data")
@click.option("--steps", type=int, default=1, metavar="N", help="How far ahead.  [default: 1]")
@click.option("--level", type=float, default=0.95, help="Of the intervals.  [default: 0.95]")
@click.option("--seed", type=int, default=0, metavar="S", help="For the paths that are drawn.")
@csv_option
@reading_options
def forecast(model: str, data: str, output: Path | None, **options: Any) -> None:
    """Forecast the steps that follow a time series, as CSV.

    MODEL is a JSON file that `imsetlp fit` saved, of a network that was learnt with --lags.
    """
    from imsetlp.networks.fitted import FittedNetwork
    from imsetlp.networks.fitted.loading import read_predictor

    check_output(output, model, data, extensions=[".csv"])
    if not isinstance(network := read_predictor(model), FittedNetwork):
        raise click.UsageError("a forecast needs one network; fit it without --average")
    write_csv(network.forecast(data, **options), output)
