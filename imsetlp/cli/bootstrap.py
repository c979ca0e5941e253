"""`imsetlp bootstrap`."""

import itertools
from pathlib import Path
from typing import Any

import click

import imsetlp
from imsetlp.cli.criteria import criterion_options
from imsetlp.cli.knowledge import knowledge_options
from imsetlp.cli.options import (
    check_output,
    json_option,
    max_parents_option,
    outputs_option,
    pool_options,
)
from imsetlp.cli.progress import counting
from imsetlp.cli.reading import reading_options


@click.command()
@click.argument("data")
@click.option("-n", "--resamples", type=int, default=100, metavar="B", help="[default: 100]")
@click.option("--seed", type=int, default=0, metavar="S", help="[default: 0]")
@click.option(
    "--threshold",
    type=float,
    default=0.5,
    metavar="P",
    help="Average the edges of more than this share of resamples.  [default: 0.5]",
)
@click.option(
    "--replacement",
    is_flag=True,
    help="Draw as many rows as there are, with replacement, and not 63% of them without.",
)
@max_parents_option
@click.option("--time-limit", type=float, metavar="S", help="Seconds for each resample.")
@click.option("--threads", type=int, metavar="T", help="For each resample.  [default: 1]")
@pool_options
@json_option("every edge")
@outputs_option(
    "Save as .json, or the averaged network as .svg, .png, .pdf, .dot, .graphml or .csv. "
    "Repeatable."
)
@click.option(
    "--resume",
    metavar="FILE",
    type=Path,
    help="Keep the resamples of this saved bootstrap, and learn only the others.",
)
@knowledge_options
@criterion_options
@reading_options
def bootstrap(
    data: str, as_json: bool, outputs: tuple[Path, ...], resume: Path | None, **settings: Any
) -> None:
    """Find how often each edge is in the best network of a resample.

    DATA is a table with a header. An interrupted run saves its finished resamples, and with
    -o FILE.json the same command resumes it.
    """
    from imsetlp.report.outputs import GRAPH_EXTENSIONS

    for output in outputs:
        check_output(output, data, extensions=GRAPH_EXTENSIONS)
    json_files = [output for output in outputs if output.suffix.lower() in (".json", "")]
    resume = resume or next(filter(_holds_unfinished_bootstrap, json_files), None)
    with counting("resamples") as progress:
        found = imsetlp.bootstrap(data, resume=resume, progress=progress, **settings)
    try:
        if found.complete:
            for output in outputs:
                found.save(output)
        else:
            _keep_resamples(found, json_files)
    finally:
        click.echo(found.to_json() if as_json else found)
    if not found.complete:
        raise click.Abort


def _holds_unfinished_bootstrap(path: Path) -> bool:
    try:
        return path.is_file() and not imsetlp.read_bootstrap(path).complete
    except imsetlp.InputError:
        return False


def _keep_resamples(found: "imsetlp.Bootstrap", json_files: list[Path]) -> None:
    """Save only JSON, since a picture could not say that resamples are missing from it."""
    paths = json_files or [_unused_name()]
    for path in paths:
        found.save(path)
    click.echo(
        f"The finished resamples are saved. To go on, run it again with --resume {paths[0]}",
        err=True,
    )


def _unused_name() -> Path:
    names = (Path(f"bootstrap-{number}.json") for number in itertools.count(1))
    return next(name for name in names if not name.exists())
