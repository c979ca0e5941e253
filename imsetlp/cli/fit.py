"""`imsetlp fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import imsetlp
from imsetlp.cli.criteria import criterion_options
from imsetlp.cli.options import check_output, output_option, rename_option
from imsetlp.cli.reading import reading_options
from imsetlp.cli.tables import estimates_text
from imsetlp.report.words import with_parents

if TYPE_CHECKING:
    from imsetlp.networks.fitted import FittedNetwork


@click.command()
@click.argument("data")
@click.argument("graph")
@output_option(
    "Save the network: whole as .json, or its probabilities as .bif, .net, .xdsl or .bifxml."
)
@rename_option
@click.option(
    "--average", is_flag=True, help="Fit all the networks that `learn` listed or sampled."
)
@criterion_options
@reading_options
def fit(
    data: str, graph: str, output: Path | None, rename: bool, average: bool, **settings: Any
) -> None:
    """Fit a graph's parameters. With no --output, print them with 95% credible intervals.

    GRAPH is as for `imsetlp score`. A saved result also gives the criterion, and the way to read
    DATA. With --average, `imsetlp predict` weighs each network by how probable it is.
    """
    from imsetlp.networks.fitted.source import fitting_source
    from imsetlp.networks.fixed.files import NETWORK_EXTENSIONS, respelling_note

    if average and not output:
        raise click.UsageError("--average has no one table to print; save it with --output FILE")
    check_output(
        output, data, graph, extensions=[".json", *(() if average else NETWORK_EXTENSIONS)]
    )
    source = fitting_source(graph)
    options = {option: value for option, value in settings.items() if value is not None}
    named = click.get_current_context().params["score"]
    if "score" in options and not named and source.settings.get("score"):
        raise click.UsageError(
            "a criterion's option replaces the whole criterion of the result; "
            "give --score too, with all its options"
        )
    if average and output:
        averaged = imsetlp.average(data, graph, **options)
        averaged.save(output)
        click.echo(averaged)
        return
    network = imsetlp.fit(data, source, **options)
    if output:
        network.save(output, rename=rename)
        foreign = output.suffix.lower() in NETWORK_EXTENSIONS
        if foreign and (note := respelling_note(network.states, output)):
            click.echo(note, err=True)
    click.echo(network)
    if not output:
        for name in network.parents:
            click.echo(f"\n{_parameters(network, name)}")


def _parameters(network: "FittedNetwork", name: str) -> str:
    title = f"P({with_parents(name, network.parents[name], '|')})"
    return f"{title}\n{estimates_text(network.parameters(name))}"
