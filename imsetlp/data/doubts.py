"""Doubts about how to read a table, and the one message that lists them all with their remedy."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from imsetlp.data.options import flag
from imsetlp.errors import InputError, ListedError

_MOST_SHOWN = 12


@dataclass(frozen=True)
class Doubt:
    """What is in doubt, and the options for the likeliest reading, as `Settings`."""

    text: str
    options: dict[str, Any]


class DoubtError(InputError):
    """Reading cannot go on until these doubts are settled."""

    def __init__(self, *doubts: Doubt) -> None:
        super().__init__("; ".join(doubt.text for doubt in doubts))
        self.doubts = doubts


def doubt(text: str, **options: object) -> DoubtError:
    return DoubtError(Doubt(text, options))


def settled(settings: Mapping[str, Any], doubts: Iterable[Doubt]) -> dict[str, Any]:
    """The settings with the remedies added, as repeating a flag adds to it."""
    merged = dict(settings)
    for option, value in (item for each in doubts for item in each.options.items()):
        if isinstance(value, list):
            value = list(dict.fromkeys([*merged.get(option, []), *value]))
        elif isinstance(value, dict):
            value = merged.get(option, {}) | value
        merged[option] = value
    return merged


def lines_of(doubts: list[Doubt]) -> list[str]:
    """A line for each doubt, and last the options to paste."""
    texts = list(dict.fromkeys(each.text for each in doubts))
    more = [f"- and {len(texts) - _MOST_SHOWN:,} more"] if len(texts) > _MOST_SHOWN else []
    flags = [word for item in settled({}, doubts).items() for word in _flags(*item)]
    listed = [f"- {text}" for text in texts[:_MOST_SHOWN]]
    return [*listed, *more, "For the likeliest reading, add:", shlex.join(flags)]


def refusal(source: str, doubts: list[Doubt], settings: Mapping[str, Any]) -> ListedError:
    *listed, advice, flags = lines_of(doubts)
    remedies = settled(settings, doubts)
    keywords = ", ".join(
        f"{option}={(remedies[option] or False) if option == 'header' else remedies[option]!r}"
        for option in settled({}, doubts)
    )
    texts = ". Also, ".join(line.removeprefix("- ") for line in listed)
    message = f"{source}: {texts}. {advice} {flags} (in Python: {keywords})"
    error = ListedError(" ".join(message.splitlines()))
    error.lines = [f"{source}: how should it be read?", *listed, advice, flags]
    return error


def _flags(option: str, value: Any) -> list[str]:
    if isinstance(value, dict):
        values = [f"{name}={rule}" for name, rule in value.items()]
    elif isinstance(value, list):  # A name with a comma in it needs a flag to itself.
        values = value if any("," in item for item in value) else [",".join(value)]
    else:
        values = ["none" if option == "header" and not value else str(value)]
    return [word for item in values for word in (flag(option), item)]
