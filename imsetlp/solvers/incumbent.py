"""Where a search stands: its best network, and a bound on all networks."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from imsetlp.runtime.arrays import Ints
from imsetlp.scores.families import Families

if TYPE_CHECKING:
    from imsetlp.solvers.branch_and_cut.cuts import Cuts


def tolerance(score: float) -> float:
    """The largest gap that counts as none."""
    return 1e-6 + 1e-12 * abs(score)


class Incumbent:
    """For families whose best score is zero at each variable, and which include every empty set.

    A search may discard any part of the space whose bound is at most `threshold`.
    """

    def __init__(self, families: Families, choice: Ints, on_change: Callable[[], None]) -> None:
        self.families = families
        self.choice = choice
        self.score = float(families.score[choice].sum())
        self.bound = 0.0
        self.tolerance = 0.0
        self.allowed_gap = 0.0
        self.cuts: Cuts | None = None  # those behind the root's bound, for similar problems
        self._on_change = on_change

    @property
    def threshold(self) -> float:
        return self.score + self.tolerance

    @property
    def proven(self) -> float:
        """A bound under which all that the search has discarded lies too."""
        return max(self.bound, self.threshold)

    @property
    def gap(self) -> float:
        return self.bound - self.score

    @property
    def settled(self) -> bool:
        return self.bound <= max(self.threshold, self.score + self.allowed_gap)

    def offer(self, choice: Ints) -> None:
        """Keep a network if it is the best so far."""
        score = float(self.families.score[choice].sum())
        if score > self.score:
            self.choice, self.score, self.bound = choice, score, max(self.bound, score)
            self._on_change()

    def primal_copy(self) -> "Incumbent":
        """A copy for a search whose networks count here, but not its bounds."""
        copy = Incumbent(self.families, self.choice, lambda: self.offer(copy.choice))
        copy.tolerance, copy.allowed_gap = self.tolerance, self.allowed_gap
        return copy

    def bound_the_rest(self, bound: float) -> None:
        """Record a bound on the networks that have been neither offered nor discarded."""
        self.bound = min(self.bound, max(self.threshold, bound))
        self._on_change()
