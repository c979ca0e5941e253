"""The options for reading a table, which every command that takes DATA shares."""

import csv

import click

from imsetlp.cli.decorating import Command, Option, with_options


def _names(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> object:
    # Commas are split once the columns are known, since a name may hold one.
    return list(given) or None


def _labels(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> object:
    return [label for item in given for label in item.split(",") if label] if given else None


def _header(_context: click.Context, _option: click.Parameter, given: str | None) -> object:
    if given is None or given == "auto":
        return None
    if given != "none" and not given.isdecimal():
        raise click.BadParameter(f"{given!r} is not auto, none or a line number")
    return given != "none" and int(given)


def _discretize(
    _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
) -> object:
    if len(given) == 1 and given[0].isdecimal():
        return int(given[0])
    rules: dict[str, int | list[float]] = {}
    for item in given:
        try:
            name, rule = item.rsplit("=", 1)
            cuts = rule.removesuffix(",").split(",")
            rules[name] = int(rule) if rule.isdecimal() else [float(cut) for cut in cuts]
        except ValueError:
            raise click.BadParameter(
                f"{item!r} is not NAME=K or NAME=CUT,CUT; a plain K must stand alone"
            ) from None
    return rules or None


def _states(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> object:
    states = {}
    for item in given:
        name, _, labels = item.partition("=")
        if not labels:
            raise click.BadParameter(f"{item!r} is not NAME=STATE,STATE")
        states[name] = next(csv.reader([labels], skipinitialspace=True))
    return states or None


def _names_option(flag: str, text: str) -> Option:
    return click.option(flag, metavar="NAMES", multiple=True, callback=_names, help=text)


def reading_options(command: Command) -> Command:
    """Add the reading options. Each arrives under its Python name, as None if it was not given."""
    options: list[Option] = [
        _names_option("--columns", "Read only these columns (a,b,c)."),
        _names_option("--drop", "Leave these columns out."),
        _names_option("--discrete", "Read these columns as categories."),
        _names_option("--continuous", "Read these columns as measurements."),
        _names_option("--ordinal", "Read these columns as ordered scales."),
        click.option(
            "--states",
            metavar="NAME=STATE,STATE",
            multiple=True,
            callback=_states,
            help="All the states of a column; with --ordinal, from lowest to highest.",
        ),
        click.option(
            "--discretize",
            metavar="K|NAME=K|NAME=CUT,CUT",
            multiple=True,
            callback=_discretize,
            help="Cut measurements into K intervals by quantiles, or at the given points.",
        ),
        click.option("--weights", metavar="NAME", help="The column of row weights or counts."),
        click.option(
            "--weighting",
            type=click.Choice(["counts", "relative"]),
            help="What the weights are.  [default: counts if whole, else relative]",
        ),
        click.option(
            "--interventions",
            metavar="NAME",
            help="The column that names the variables set in each row: a, a+b, or none.",
        ),
        click.option("--lags", type=int, metavar="K", help="Read a time series, K steps back."),
        click.option("--time", metavar="NAME", help="With --lags: the column of times or dates."),
        click.option("--series", metavar="NAME", help="With --lags: the column that parts series."),
        _names_option("--difference", "With --lags: use these columns' changes from step to step."),
        click.option(
            "--sample-size",
            type=int,
            metavar="N",
            help="The number of rows behind a covariance or correlation matrix.",
        ),
        click.option(
            "--na",
            metavar="LABELS",
            multiple=True,
            callback=_labels,
            help='The labels that mean missing; "" for none.',
        ),
        click.option(
            "--missing",
            type=click.Choice(["keep", "error", "drop", "level"]),
            help="On blanks: use the other cells, stop, drop the rows, or make them a state.",
        ),
        click.option(
            "--header", metavar="auto|none|LINE", callback=_header, help="The line of the names."
        ),
        click.option("--skip-rows", type=int, metavar="K", help="Skip K rows under the names."),
        click.option("--skip-last", type=int, metavar="K", help="Skip the last K rows."),
        click.option("--delimiter", metavar="CHAR", help="The delimiter, or tab or space."),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option("--encoding", metavar="NAME", help="The encoding of a text file."),
        click.option("--sheet", metavar="NAME", help="A workbook's sheet, or an R data frame."),
    ]
    return with_options(command, options)
