"""Working through the subsets a few at a time, so that a stop is soon heeded."""

from collections.abc import Callable, Iterator

import numpy as np

from imsetlp.runtime.arrays import Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.subsets import Subsets

# numpy gets through this many sets in a millisecond or so.
LONGEST_BATCH = 2**16
# Enough batches to keep all threads busy to the end.
_MOST_BATCHES = 64


def batches(
    subsets: Subsets, watch: Watch, length: int = LONGEST_BATCH
) -> Iterator[tuple[int, slice]]:
    """A size, and the numbers of up to `length` sets of that size, until the watch stops."""
    for size in range(subsets.max_size + 1):
        for start in range(subsets.first[size], end := subsets.first[size + 1], length):
            if watch.stopped:
                return
            yield size, slice(start, min(start + length, end))


def for_batches(subsets: Subsets, most: int, visit: Callable[[Ints], None], watch: Watch) -> None:
    """Hand every set to `visit`, on the watch's threads, as the rows of batches of up to `most`."""
    length = max(1, min(most, subsets.total // _MOST_BATCHES))

    def run(numbers: slice) -> None:
        if not watch.stopped:
            visit(subsets.members(np.arange(numbers.start, numbers.stop)))
            watch.report(sets_scored=int(numbers.stop), sets_to_score=subsets.total)

    watch.map(run, [numbers for _, numbers in batches(subsets, watch, length)])
