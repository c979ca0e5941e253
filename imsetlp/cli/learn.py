"""`imsetlp learn`."""

from pathlib import Path
from typing import Any, get_args

import click

import imsetlp
from imsetlp.cli.decorating import Option
from imsetlp.cli.knowledge import knowledge_options
from imsetlp.cli.options import (
    check_output,
    data_options,
    json_option,
    max_parents_option,
    rename_option,
    result_files_option,
)
from imsetlp.cli.progress import terminal_progress
from imsetlp.errors import InputError
from imsetlp.mip import FormulationName


def _flag(name: str, text: str) -> Option:
    return click.option(name, is_flag=True, help=text)


@click.command()
@max_parents_option
@click.option(
    "--time-limit", type=float, metavar="S", help="Return the best network after S seconds."
)
@click.option(
    "--effort", type=float, default=1.0, metavar="X", help="Scale the default budget of work by X."
)
@click.option("--gap", type=float, default=0.0, metavar="D", help="Stop within D of the bound.")
@click.option(
    "--method",
    type=click.Choice(["auto", "ilp", "dp", "hc", "tabu", "ges", "order"]),
    default="auto",
    help="Branch and cut, dynamic programming, or the cheaper; or a heuristic.  [default: auto]",
)
@click.option(
    "--seed", type=int, default=0, metavar="N", help="For sampling, or a search with no proof."
)
@click.option("--restarts", type=int, metavar="N", help="For hc and tabu.  [default: 100]")
@click.option(
    "--formulation",
    type=click.Choice(get_args(FormulationName)),
    help="Hand this integer programme to a general solver.  [with --solver alone: family]",
)
@click.option(
    "--solver", metavar="NAME", help="One of `imsetlp solvers`.  [with --formulation alone: highs]"
)
@click.option("--start", metavar="GRAPH", help="Begin from this graph or saved result.")
@click.option("--top", type=int, metavar="K", help="List the K best equivalence classes.")
@click.option("--within", type=float, metavar="D", help="List those within D of the best.")
@_flag("--margins", "Find the score that is lost without each edge and each direction.")
@_flag("--posterior", "Find each arrow's probability over all DAGs. Past 18 variables, sample.")
@_flag("--sample-posterior", "Sample that posterior, however few the variables.")
@click.option(
    "--certificate", metavar="FILE", type=Path, help="Write a proof for `imsetlp verify`."
)
@json_option("the result")
@result_files_option
@rename_option
@knowledge_options
@_flag("--knowledge-cost", "Find how much more the best network would score with no knowledge.")
@data_options
def learn(
    data: str, as_json: bool, outputs: tuple[Path, ...], rename: bool, **settings: Any
) -> None:
    """Find the network with the highest score, and prove it.

    DATA is a table with a header, or a .jkl file of local scores. Ctrl-C returns the best network
    so far.
    """
    if settings.pop("sample_posterior"):
        settings["posterior"] = "sample"
    source: object = data
    if outputs or settings["certificate"]:
        _check_outputs(data, outputs, settings["certificate"])
        if networks := _network_files(outputs):
            source = _table_for_networks(data, networks, settings)
    with terminal_progress() as progress:
        result = imsetlp.learn(source, progress=progress, **settings)
    try:
        for output in outputs:
            result.save(output, rename=rename)
    finally:
        click.echo(result.to_json() if as_json else result)


def _check_outputs(data: str, outputs: tuple[Path, ...], proof: Path | None) -> None:
    from imsetlp.report.outputs import RESULT_EXTENSIONS
    from imsetlp.request import CERTIFICATE_EXTENSIONS

    check_output(proof, data, extensions=CERTIFICATE_EXTENSIONS)
    for output in outputs:
        check_output(output, data, extensions=RESULT_EXTENSIONS)
        if proof and output.resolve() == proof.resolve():
            raise click.UsageError("-o and --certificate name the same file")


def _network_files(outputs: tuple[Path, ...]) -> list[Path]:
    from imsetlp.networks.fixed.files import NETWORK_EXTENSIONS

    return [output for output in outputs if output.suffix.lower() in NETWORK_EXTENSIONS]


def _table_for_networks(data: str, outputs: list[Path], settings: dict[str, Any]) -> object:
    """Read DATA, and refuse before the search what a network file cannot hold.

    The reading options are taken out of `settings`, as a stream can be read only once.
    """
    from imsetlp.data import DiscreteColumn, ReadingOptions, Table
    from imsetlp.networks.fixed.files import respelling_note
    from imsetlp.problem import read

    reading = {key: settings.pop(key) for key in ReadingOptions.__annotations__}
    table = read(data, settings["score"], 1, blanks=True, **reading)
    if not isinstance(table, Table):
        raise InputError(
            f"{data}: it holds scores, and {outputs[0]} needs the table; save as .json"
        )
    states = {}
    for column in table.columns:
        if not isinstance(column, DiscreteColumn):
            raise InputError(
                f"{outputs[0]} cannot hold the continuous {column.name!r}; "
                "save as .json, or use --discretize"
            )
        states[column.name] = column.states
    for note in filter(None, (respelling_note(states, output) for output in outputs)):
        click.echo(note, err=True)
    return table
