"""All standard imsets over a few variables."""

from collections.abc import Iterable, Iterator

from imsetlp.graphs.sets import at_most, subsets
from imsetlp.imsets.imset import Imset
from imsetlp.imsets.independence import semi_elementary_imset

MOST_VARIABLES = 5


def all_standard_imsets(names: Iterable[str]) -> Iterator[Imset]:
    """Lazily, one imset for each Markov equivalence class. Up to 5 variables.

    >>> len(list(all_standard_imsets(["A", "B", "C"])))
    11
    """
    return _distinct(at_most(MOST_VARIABLES, names, "listing the standard imsets"))


def _distinct(names: tuple[str, ...]) -> Iterator[Imset]:
    seen = set()
    for u in _with_each_sink(names) if names else [Imset()]:
        if u not in seen:
            seen.add(u)
            yield u


def _with_each_sink(names: tuple[str, ...]) -> Iterator[Imset]:
    """A sink adds the statement that it is independent of the rest given its parents."""
    for sink in names:
        rest = tuple(name for name in names if name != sink)
        steps = [semi_elementary_imset(sink, set(rest) - given, given) for given in subsets(rest)]
        for u in _distinct(rest):
            yield from (u + step for step in steps)
