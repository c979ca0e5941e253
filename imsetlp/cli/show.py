"""`imsetlp show`."""

from pathlib import Path
from typing import Any

import click

from imsetlp.cli.options import check_output, json_option, output_option, rename_option
from imsetlp.cli.reading import reading_options


@click.command()
@click.argument("file")
@json_option("the result")
@output_option("Save it as .json, .csv, .dot, .graphml, .bif, .svg, .png, .pdf or .html.")
@click.option("--data", metavar="DATA", help="The table, for the probabilities in BIF and HTML.")
@rename_option
@reading_options
def show(
    file: str, as_json: bool, output: Path | None, data: str | None, rename: bool, **reading: Any
) -> None:
    """Print a saved result, or write it in another format.

    DATA is read as the result's own table was. The options for reading overrule that.
    """
    from imsetlp.result import load

    given = {option: value for option, value in reading.items() if value is not None}
    if (data is not None or given) and output is None:
        raise click.UsageError("--data and its options are for -o FILE.bif and -o FILE.html")
    check_output(output, file)
    result = load(file)
    if output:
        result.save(output, data=data, rename=rename, **given)
    click.echo(result.to_json() if as_json else result)
