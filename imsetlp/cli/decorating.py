"""Adding a group of options to a command."""

from collections.abc import Callable, Sequence
from typing import Any

Command = Callable[..., Any]
Option = Callable[[Command], Command]


def with_options(command: Command, options: Sequence[Option]) -> Command:
    """--help lists them in the order given."""
    for option in reversed(options):
        command = option(command)
    return command
