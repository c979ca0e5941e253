"""On a first run, a second process compiles branch and cut while the job compiles its scoring.

numba's compiler holds a global lock, so a thread would not do. The process works on a small random
problem, which leaves the kernels in the cache on disk, whichever they are.

Neither process waits for the other. numba replaces each file in one step, so if both compile a
kernel, either copy will do. That holds for one signature only: two that are saved at once may get
the same file name. So the practice must keep to kernels that are always called with the same types.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import combinations

import numpy as np

from imsetlp.runtime.compiling import COMPILE_CLOCK
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import Families
from imsetlp.solvers.solve import Search

# With fewer variables, the dynamic programme usually does all the work.
_LEAST_VARIABLES = 24
# Random scores on this many variables need every kind of cut within so many rounds.
_PRACTICE_VARIABLES, _PRACTICE_ROUNDS = 12, 4


@contextmanager
def warming(variables: int, threads: int) -> Iterator[None]:
    """Start the process if the block has anything to compile, and end it with the block."""
    with ExitStack() as stack:

        def start() -> None:
            nowhere = subprocess.DEVNULL
            with suppress(OSError):
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=nowhere,
                    stdout=nowhere,
                    stderr=nowhere,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                )
                stack.callback(process.wait)
                stack.callback(process.kill)

        if variables < _LEAST_VARIABLES or threads == 1:
            yield
            return
        with COMPILE_CLOCK.on_start(start):
            yield


def practise() -> None:
    """A few rounds of cuts. That is half of the compiling, and the job does the other half."""
    from imsetlp.solvers.branch_and_cut.clusters import likely_pairs
    from imsetlp.solvers.branch_and_cut.cuts import blank_cuts
    from imsetlp.solvers.branch_and_cut.first_order import cold_start
    from imsetlp.solvers.branch_and_cut.node_programme import NodeProgramme

    watch = Watch()
    (start,) = Search(_random_families(_PRACTICE_VARIABLES), watch).incumbents
    families, no_rows = start.families, blank_cuts(0, start.families.n)
    programme = NodeProgramme(families, watch)
    cold = cold_start(families, likely_pairs(families))
    programme.begin(cold, np.arange(families.size), no_rows, at_root=True)
    for _ in range(_PRACTICE_ROUNDS):
        programme.cut(*programme.solve(start.choice, start.threshold))


def _random_families(n: int) -> Families:
    """Every set of up to two parents. Larger sets score more, so that none is dominated."""
    parents = np.array(
        [
            (*chosen, n, n)[:2]
            for child in range(n)
            for size in (2, 1, 0)
            for chosen in combinations(np.delete(np.arange(n), child), size)
        ],
        np.uint16,
    )
    each = len(parents) // n
    child = np.repeat(np.arange(n, dtype=np.uint16), each)
    score = (parents < n).sum(axis=1) + np.random.default_rng(0).random(len(parents))
    order = np.lexsort((-score, child))
    return Families(np.arange(n + 1) * each, child, parents[order], score[order])


if __name__ == "__main__":
    practise()
