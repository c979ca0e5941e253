"""The values ť(A) of a score-equivalent criterion, and the family scores that they imply."""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.runtime.jit import kernel
from imsetlp.scores.subsets import (
    Subsets,
    count_subsets,
    first_run,
    next_run,
    number_with,
    subsets_of,
)


class SetValues(NamedTuple):
    """ť(A) for every set up to some size."""

    subsets: Subsets
    values: Floats

    def parentless_scores(self) -> Floats:
        """ť({i}) − ť(∅), for each variable."""
        return np.asarray(self.values[1 : self.subsets.n + 1] - self.values[0])

    def up_to(self, max_size: int) -> "SetValues":
        subsets = subsets_of(self.subsets.n, max_size)
        return SetValues(subsets, self.values[: subsets.total])

    def family_scores(self, child: int, stop: Flags, less: Floats | None = None) -> Floats:
        """ť(P ∪ {child}) − ť(P), for the sets P as numbered among the other variables.

        `less` is another set function to subtract, in place of ť.
        """
        less = self.values if less is None else less
        n, max_size = self.subsets.n, self.subsets.max_size
        scores = np.empty(count_subsets(n - 1, max_size - 1))
        space = np.empty((2, n + 1), np.int64)
        _differences(self.subsets, self.values, less, child, scores, space, stop)
        return scores


@kernel
def _differences(
    subsets: Subsets,
    values: Floats,
    less: Floats,
    child: int,
    scores: Floats,
    space: Ints,
    stop: Flags,
) -> None:
    """Score each parent set P of the child as values[P ∪ {child}] − less[P].

    Sets that differ only in their least member have consecutive numbers, so each such run needs
    its numbers worked out only twice: for the members below the child, and for those above.
    """
    members, variables = space[0], space[1]
    scores[0] = values[1 + child] - less[0]
    done = 1
    for size in range(1, subsets.max_size):
        first_run(members, size, subsets.n - 1)
        more = True
        while more and not stop[0]:
            parents = subsets.first[size]
            for place in range(1, size):
                variables[place] = members[place] + (members[place] >= child)
                parents += subsets.binomial[place + 1, variables[place]]
            # Below the child, the least parent adds itself to both numbers.
            variables[0] = 0
            family = number_with(subsets, variables, size, child)
            for least in range(min(child, members[1])):
                scores[np.uint64(done + least)] = (
                    values[np.uint64(family + least)] - less[np.uint64(parents + least)]
                )
            if members[1] > child:
                variables[0] = child + 1
                family = (
                    number_with(subsets, variables, size, child) - subsets.binomial[2, child + 1]
                )
                for least in range(child + 1, members[1] + 1):
                    scores[np.uint64(done + least - 1)] = (
                        values[np.uint64(family + subsets.binomial[2, least])]
                        - less[np.uint64(parents + least)]
                    )
            done += members[1]
            more = next_run(members, size)
