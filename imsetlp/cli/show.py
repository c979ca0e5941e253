"""`imsetlp show`."""

from pathlib import Path
from typing import Any

import click

from imsetlp.cli.options import check_output, json_option, rename_option, result_files_option
from imsetlp.cli.reading import reading_options

_VIEW_OPTIONS = ("around", "steps", "blanket", "labels", "page")


@click.command()
@click.argument("file")
@json_option("the result")
@result_files_option
@click.option("--data", metavar="DATA", help="The table, for a network file or the report.")
@rename_option
@click.option("--around", metavar="NAME", multiple=True, help="Draw only it and its neighbours.")
@click.option("--steps", type=int, metavar="K", help="How many edges --around goes.  [default: 1]")
@click.option("--blanket", metavar="NAME", multiple=True, help="Draw only its Markov blanket.")
@click.option("--labels", metavar="FILE", help="A CSV file of names, and the labels to draw.")
@click.option("--page", metavar="SIZE", help="Fit a4, letter, a4-landscape, or WxH in millimetres.")
@reading_options
def show(
    file: str,
    as_json: bool,
    outputs: tuple[Path, ...],
    data: str | None,
    rename: bool,
    **reading: Any,
) -> None:
    """Print a saved result or bootstrap, or write it in another format.

    DATA is read as the result's own table was. The options for reading overrule that.
    """
    from imsetlp.formats import load_json
    from imsetlp.report.outputs import RESULT_EXTENSIONS, WITH_PARAMETERS
    from imsetlp.result import Result

    view = {key: value for key in _VIEW_OPTIONS if (value := reading.pop(key)) not in (None, ())}
    if view and not outputs:
        raise click.UsageError(f"--{min(view)} is for a picture, such as -o FILE.svg")
    given = {option: value for option, value in reading.items() if value is not None}
    fitted = [output for output in outputs if output.suffix.lower() in WITH_PARAMETERS]
    if (data is not None or given) and not fitted:
        raise click.UsageError("--data and its options are for -o FILE.html, or a network file")
    for output in outputs:
        check_output(output, file, data, view.get("labels"), extensions=RESULT_EXTENSIONS)
    saved = load_json(file, _result_or_bootstrap, "a result in JSON")
    for output in outputs:
        fitting = {"data": data, **given} if output in fitted else {}
        options = {"rename": rename, **fitting} if isinstance(saved, Result) else {}
        saved.save(output, **view, **options)
    click.echo(saved.to_json() if as_json else saved)


def _result_or_bootstrap(record: Any) -> Any:
    from imsetlp.formats import BOOTSTRAP
    from imsetlp.result import Result

    if BOOTSTRAP.claims(record):
        from imsetlp.study.bootstrap.result import SavedBootstrap

        return SavedBootstrap(record)
    return Result.from_dict(record)
