"""What `imsetlp query` and `imsetlp effect` share."""

import json
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import click

from imsetlp.cli.decorating import Command, with_options
from imsetlp.cli.options import json_option
from imsetlp.cli.tables import estimates_text
from imsetlp.errors import InputError, check_distinct
from imsetlp.report.words import spelt

if TYPE_CHECKING:
    from imsetlp.networks.inference.answers import Findings


def question_options(command: Command) -> Command:
    given = click.option(
        "--given", multiple=True, metavar="NAME=VALUE", help="A value that was seen. Repeatable."
    )
    level = click.option(
        "--level",
        type=float,
        default=0.95,
        metavar="P",
        help="That of the credible intervals.  [default: 0.95]",
    )
    seed = click.option(
        "--seed", type=int, default=0, metavar="S", help="For whatever is sampled.  [default: 0]"
    )
    return with_options(command, [given, level, seed, json_option("the answer")])


def settings_of(texts: Sequence[str], names: Collection[str]) -> dict[str, str]:
    """NAME=VALUE pairs. Either side may hold an equals sign, so the variables' names decide."""
    pairs = []
    for text in texts:
        splits = [(text[:k].strip(), text[k + 1 :]) for k, mark in enumerate(text) if mark == "="]
        if not splits:
            raise InputError(f"{text!r} needs a value, as in NAME=VALUE")
        pairs.append(next((pair for pair in splits[::-1] if pair[0] in names), splits[0]))
    check_distinct("the variable", [name for name, _ in pairs])
    return dict(pairs)


def show(answer: "Findings", as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(answer.to_dict(), indent=2))
    else:
        click.echo(
            "\n".join([spelt(answer.title), estimates_text(answer.to_frame()), *answer.notes])
        )
