"""The options that say where many runs are done."""

import click

from imsetlp.cli.decorating import Command, with_options


def spreading_options(command: Command) -> Command:
    workers = click.option(
        "--workers", type=int, metavar="N", help="Local processes.  [default and most: the cores]"
    )
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    return with_options(command, [workers, scheduler])
