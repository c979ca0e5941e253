"""The options that several commands share."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from imsetlp.cli.criteria import PARAMETERS, criterion_options
from imsetlp.cli.decorating import Command, Option, with_options
from imsetlp.cli.reading import reading_options

_output_option = partial(click.option, "-o", "--output", metavar="FILE", type=Path, multiple=True)


def _parent_limit(_context: click.Context, _option: click.Parameter, given: str) -> object:
    return int(given) if given.isdecimal() else given.lower()


def data_options(command: Command) -> Command:
    """Add DATA and its options. They arrive under the names that the library gives them."""
    threads = click.option("--threads", type=int, metavar="T", help="[default: one for each core]")
    return with_options(
        command, [click.argument("data"), criterion_options, threads, reading_options]
    )


max_parents_option = click.option(
    "--max-parents",
    metavar="auto|none|K",
    default="auto",
    callback=_parent_limit,
    help="auto: no limit where that is affordable, else the highest that is.  [default: auto]",
)
result_files_option = _output_option(
    "outputs",
    help="Save it as .json, .csv, .dot, .graphml, .bif, .net, .xdsl, .xmlbif, .svg, .png, "
    ".pdf or .html. Repeatable.",
)
rename_option = click.option(
    "--rename", is_flag=True, help="In a network file, keep only the respelt names."
)


def pool_options(command: Command) -> Command:
    """Add the options that say where many runs are done."""
    workers = click.option(
        "--workers", type=int, metavar="N", help="Local processes.  [default and most: the cores]"
    )
    scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    return with_options(command, [workers, scheduler])


def json_option(what: str) -> Option:
    return click.option("--json", "as_json", is_flag=True, help=f"Print {what} as JSON.")


def outputs_option(text: str) -> Option:
    return _output_option("outputs", help=text)


def output_option(text: str) -> Option:
    return _output_option("output", help=text, callback=_only_one)


def _only_one(_context: click.Context, _option: click.Parameter, given: tuple[Path, ...]) -> object:
    if len(given) > 1:
        raise click.BadParameter("this command writes one file")
    return given[0] if given else None


def check_output(output: Path | None, *inputs: str | None, extensions: Sequence[str]) -> None:
    """Refuse, before any work, an output of an unknown format, or that would replace an input."""
    from imsetlp.data.writing import check_destination
    from imsetlp.formats import output_extension

    if output is None:
        return
    given = click.get_current_context().params
    files = [path for key in ("knowledge", "whitelist", "blacklist") for path in given.get(key, ())]
    check_destination(output, *inputs, *files, *map(given.get, PARAMETERS))
    output_extension(output, extensions)
