"""The options that state knowledge."""

import functools
from typing import TYPE_CHECKING, Any

import click

from imsetlp.cli.decorating import Command, Option, with_options
from imsetlp.names import named_in

if TYPE_CHECKING:
    from imsetlp.knowledge.statements import Knowledge


def _limits(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> object:
    pairs = [item.rpartition("=")[::2] for item in given]
    if not all(name and limit.isdecimal() for name, limit in pairs):
        raise click.BadParameter("give NAME=K, with a whole number K")
    return [(name, int(limit)) for name, limit in pairs]


_OPTIONS = {
    "require": (
        "LINK",
        'An arrow "A->B", an adjacency "A--B", or a path "A~>B" that must be there.',
    ),
    "forbid": ("LINK", "One that must not."),
    "allow": ("LINK", 'An edge "A--B" or an arrow "A->B" that may be there. No other may.'),
    "tier": ("NAMES", "A tier in time (a,b,c). Repeat it, earliest first."),
    "roots": ("NAMES", "Variables with no parents."),
    "leaves": ("NAMES", "Variables with no children."),
    "parent_limit": ("NAME=K", "The most parents of one variable."),
    "knowledge": ("FILE", "Knowledge in Tetrad's format, a from/to/type table, or JSON."),
    "whitelist": ("FILE", "A from/to table of required arrows."),
    "blacklist": ("FILE", "A from/to table of forbidden arrows."),
    "superstructure": ("FILE", "A from/to table of the only edges allowed, either way."),
}


def knowledge_options(command: Command) -> Command:
    """Add them all. They arrive as one argument, `knowledge`, which awaits the variables' names."""

    @functools.wraps(command)
    def with_knowledge(**options: Any) -> Any:
        given = {key: options.pop(key) for key in _OPTIONS}
        knowledge = functools.partial(_knowledge, given) if any(given.values()) else None
        return command(knowledge=knowledge, **options)

    return with_options(with_knowledge, [_option(key) for key in _OPTIONS])


def _option(key: str) -> Option:
    (metavar, text), callback = _OPTIONS[key], _limits if key == "parent_limit" else None
    flag = f"--{key.replace('_', '-')}"
    return click.option(flag, metavar=metavar, multiple=True, help=text, callback=callback)


def _knowledge(given: dict[str, Any], names: tuple[str, ...]) -> "Knowledge":
    from imsetlp.knowledge.files import read_knowledge
    from imsetlp.knowledge.statements import Knowledge

    stated = Knowledge(
        require=given["require"],
        forbid=given["forbid"],
        allow=given["allow"] or None,
        tiers=[named_in([tier], names) for tier in given["tier"]],
        roots=named_in(given["roots"], names),
        leaves=named_in(given["leaves"], names),
        max_parents=dict(sorted(given["parent_limit"], reverse=True)),
    )
    files = [read_knowledge(path, names) for path in given["knowledge"]]
    files += [read_knowledge(path, names, "require") for path in given["whitelist"]]
    files += [read_knowledge(path, names, "forbid") for path in given["blacklist"]]
    files += [read_knowledge(path, names, "allow") for path in given["superstructure"]]
    return sum(files, stated)
