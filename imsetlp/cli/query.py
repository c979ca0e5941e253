"""`imsetlp query`."""

from typing import Any

import click

from imsetlp.cli.asking import question_options, settings_of, show


@click.command()
@click.argument("model")
@click.option(
    "--target",
    "targets",
    multiple=True,
    required=True,
    metavar="NAME",
    help="A variable to ask about. Repeatable.",
)
@click.option(
    "--do",
    multiple=True,
    metavar="NAME=VALUE",
    help="A value that is set from outside. Repeatable.",
)
@question_options
def query(
    model: str,
    targets: tuple[str, ...],
    do: tuple[str, ...],
    given: tuple[str, ...],
    as_json: bool,
    **options: Any,
) -> None:
    """Find the distribution of some variables, given evidence and interventions.

    MODEL is a file that `imsetlp fit` saved, another program's network, or a Gaussian network in
    JSON. If the answer rests on an edge that the data leave open, each possibility is shown.
    """
    from imsetlp.networks.fitted.loading import read_network

    network = read_network(model)
    seen, fixed = (settings_of(texts, network.names) for texts in (given, do))
    show(network.query(targets, seen, fixed, **options), as_json)
