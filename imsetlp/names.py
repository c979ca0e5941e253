"""Names and labels: their canonical order, on which reproducible results rest, and look-ups."""

import re
from collections.abc import Container, Iterable

_DIGITS = re.compile(r"([0-9]+)")


def natural_key(name: str) -> tuple[list[tuple[int, str]], str]:
    """A sort key that puts X2 before X10."""
    parts = _DIGITS.split(name)
    # Odd parts are digits: the longer number is the larger, however many digits it has.
    key = [
        (len(part.lstrip("0")), part.lstrip("0")) if place % 2 else (0, part)
        for place, part in enumerate(parts)
    ]
    return key, name


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """The names in canonical order."""
    return tuple(sorted(names, key=natural_key))


def places(names: Iterable[str]) -> dict[str, int]:
    """Each name's number in a list of them."""
    return {name: place for place, name in enumerate(names)}


def named_in(items: Iterable[str], names: Container[str]) -> list[str]:
    """The names in some items. What is not a name may be several, with commas between."""
    return [
        name.strip() for item in items for name in ([item] if item in names else item.split(","))
    ]


def nearest_name(name: str, names: Iterable[str], likeness: float = 0.6) -> str | None:
    """The one that a misspelt name may mean, whatever the case. With `likeness` 0, any will do."""
    import difflib

    folded = {known.casefold(): known for known in names}
    close = difflib.get_close_matches(name.casefold(), folded, 1, likeness)
    return folded[close[0]] if close else None
