"""The part of a network on which the distribution of some variables rests."""

from collections.abc import Iterable, Mapping


def ancestral_set(parents: Mapping[str, Iterable[str]], names: Iterable[str]) -> list[str]:
    """The variables and their ancestors, in the order of `parents`."""
    found, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting.extend(parents[name])
    return [name for name in parents if name in found]
