"""`imsetlp solution`."""

import click

import imsetlp
from imsetlp.cli.options import json_option
from imsetlp.report.words import with_parents


@click.command()
@click.argument("model")
@click.argument("solution_file", metavar="SOLUTION")
@json_option("the network")
def solution(model: str, solution_file: str, as_json: bool) -> None:
    """Check another solver's solution, and print its network.

    MODEL is a file from `imsetlp export`. SOLUTION is what HiGHS, SCIP or CBC wrote for it.
    """
    from imsetlp.formats import SOLUTION, json_text

    network = imsetlp.read_solution(model, solution_file)
    if as_json:
        click.echo(
            json_text(SOLUTION.header() | {"score": network.score, "parents": network.parents})
        )
        return
    click.echo(f"The solution is a network, with score {network.score:.4f}.\n")
    for child, parents in network.parents.items():
        click.echo(f"  {with_parents(child, parents)}")
