"""The part of a network on which the distribution of some variables rests."""

from collections.abc import Iterable, Mapping

from imsetlp.graphs.reachability import ancestors


def ancestral_set(parents: Mapping[str, Iterable[str]], names: Iterable[str]) -> list[str]:
    """The variables and their ancestors, in the order of `parents`."""
    found = set(ancestors(parents, names))
    return [name for name in parents if name in found]
