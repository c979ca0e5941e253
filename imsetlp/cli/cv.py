"""`imsetlp cv`."""

import json
from typing import Any

import click

import imsetlp
from imsetlp.cli.knowledge import knowledge_options
from imsetlp.cli.options import data_options, json_option, max_parents_option
from imsetlp.cli.progress import counting


@click.command()
@click.option("--target", metavar="NAME", help="The variable to predict from the others.")
@click.option("--folds", type=int, default=5, metavar="K", help="[default: 5]")
@click.option("--seed", type=int, default=0, metavar="S", help="[default: 0]")
@max_parents_option
@click.option("--time-limit", type=float, metavar="S", help="Seconds for each fold's search.")
@json_option("every fold")
@knowledge_options
@data_options
def cv(data: str, as_json: bool, **settings: Any) -> None:
    """Cross-validate the whole of learning and fitting.

    DATA is a table with a header. With no --target, give the log-likelihood of a held-out row.
    """
    with counting("folds") as progress:
        found = imsetlp.cross_validate(data, progress=progress, **settings)
    click.echo(json.dumps(found.to_dict(), indent=2) if as_json else found)
