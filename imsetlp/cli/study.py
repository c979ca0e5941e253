"""`imsetlp study`."""

import warnings
from pathlib import Path

import click

from imsetlp.cli.options import pool_options
from imsetlp.cli.progress import counting


@click.command()
@click.argument("file", type=Path)
@click.option(
    "-o",
    "--output",
    metavar="FOLDER",
    type=Path,
    required=True,
    help="For the rows and the report.",
)
@pool_options
def study(file: Path, output: Path, workers: int | None, scheduler: str | None) -> None:
    """Run an experiment on heuristics or solvers, and report it.

    FILE is a study in TOML. Each run is saved as it ends, and the same command resumes a study
    that was stopped.
    """
    from imsetlp.report.words import spelt
    from imsetlp.study.runs.report.findings import disagreements
    from imsetlp.study.runs.report.writing import PAGE, summary
    from imsetlp.study.runs.running import DisagreementWarning, run_study

    quiet = warnings.catch_warnings(action="ignore", category=DisagreementWarning)
    try:
        with counting("runs") as progress, quiet:
            rows = run_study(file, output, workers=workers, scheduler=scheduler, progress=progress)
    except KeyboardInterrupt:
        click.echo("The finished runs are saved, and the same command resumes.", err=True)
        raise
    click.echo(f"{summary(rows)}\n")
    for disagreement in disagreements(rows):
        click.secho(f"WARNING: {spelt(disagreement)}", bold=True)
    click.echo(f"The report is in {output / PAGE}")
