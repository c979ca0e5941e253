"""`imsetlp effect`."""

from typing import Any

import click

from imsetlp.cli.asking import question_options, settings_of, show


@click.command()
@click.argument("model")
@click.option("--of", required=True, metavar="NAME", help="The variable that is set.")
@click.option("--on", required=True, metavar="NAME", help="The variable that may change.")
@click.option(
    "--from",
    "start",
    metavar="VALUE",
    help="The value to compare with.  [default: the first state]",
)
@click.option("--to", metavar="VALUE", help="The new value.  [default: each other state]")
@question_options
def effect(model: str, given: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find the causal effect of one variable on another.

    It is given for each set of parents that the data leave possible. MODEL is as for `imsetlp
    query`. For a measurement with no --from and --to, the effect is per unit.
    """
    from imsetlp.networks.fitted.loading import read_network

    network = read_network(model)
    show(network.effect(given=settings_of(given, network.names), **options), as_json)
