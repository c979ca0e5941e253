"""`imsetlp suite`."""

from pathlib import Path
from typing import Any

import click

import imsetlp
from imsetlp.cli.progress import counting


@click.command()
@click.argument("folder", type=Path)
@click.option(
    "--variables",
    type=int,
    metavar="N",
    multiple=True,
    help="Add a random network of this size.  [default: 10, 15, 20, 30, 45]",
)
@click.option(
    "--network",
    "networks",
    metavar="FILE",
    multiple=True,
    help="Add this network, or a standard one such as pgmpy:alarm.",
)
@click.option(
    "--rows",
    type=int,
    metavar="N",
    multiple=True,
    default=(200, 2000),
    help="Sample each network at this size.  [default: 200, 2000]",
)
@click.option("--score", metavar="NAME", help="The criterion.  [default: bdeu for categories]")
@click.option("--max-parents", type=int, default=3, metavar="K", help="[default: 3]")
@click.option("--seed", type=int, default=0, metavar="S", help="[default: 0]")
@click.option(
    "--time-limit",
    type=float,
    default=60,
    metavar="S",
    help="For each proof and each root bound.  [default: 60]",
)
def suite(folder: Path, **settings: Any) -> None:
    """Write a graded set of instances for solvers, with their optima.

    FOLDER must be new or empty. --variables, --network and --rows may be repeated.
    """
    from imsetlp.report.tables import Column, TextTable
    from imsetlp.study.suite import MANIFEST

    with counting("instances") as progress:
        instances = imsetlp.write_suite(folder, progress=progress, **settings)
    forms = {"name": None, "grade": None, "families": ",d", "optimum": ".4f", "seconds": ".3f"}
    rows = list(instances[list(forms)].itertuples(index=False))
    click.echo(TextTable([Column(*pair) for pair in forms.items()], rows).text())
    click.echo(f"\nThe manifest is in {folder / MANIFEST}")
