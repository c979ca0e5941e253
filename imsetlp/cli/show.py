"""`imsetlp show`."""

from pathlib import Path
from typing import Any

import click

from imsetlp.cli.options import check_output, json_option, rename_option, result_files_option
from imsetlp.cli.reading import reading_options


@click.command()
@click.argument("file")
@json_option("the result")
@result_files_option
@click.option("--data", metavar="DATA", help="The table, for the probabilities in BIF and HTML.")
@rename_option
@reading_options
def show(
    file: str,
    as_json: bool,
    outputs: tuple[Path, ...],
    data: str | None,
    rename: bool,
    **reading: Any,
) -> None:
    """Print a saved result, or write it in another format.

    DATA is read as the result's own table was. The options for reading overrule that.
    """
    from imsetlp.report.outputs import RESULT_EXTENSIONS, WITH_PARAMETERS
    from imsetlp.result import load

    given = {option: value for option, value in reading.items() if value is not None}
    fitted = [output for output in outputs if output.suffix.lower() in WITH_PARAMETERS]
    if (data is not None or given) and not fitted:
        raise click.UsageError("--data and its options are for -o FILE.bif and -o FILE.html")
    for output in outputs:
        check_output(output, file, data, extensions=RESULT_EXTENSIONS)
    result = load(file)
    for output in outputs:
        result.save(output, rename=rename, **({"data": data, **given} if output in fitted else {}))
    click.echo(result.to_json() if as_json else result)
