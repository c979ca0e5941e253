"""Counted work. A search that stops on it gives the same answer on any machine, in any run.

Work is counted in *seconds on a fixed scale*: each kind of step is charged what it took on the one
core on which the performance page was measured.
"""

import math


class Budget:
    """So many seconds of work. What a `part` of it spends counts here too."""

    def __init__(self, seconds: float = math.inf, whole: "Budget | None" = None) -> None:
        self.seconds, self.spent, self._whole = seconds, 0.0, whole

    @property
    def left(self) -> float:
        own = max(0.0, self.seconds - self.spent)
        return own if self._whole is None else min(own, self._whole.left)

    @property
    def exhausted(self) -> bool:
        return self.left == 0

    def part(self, seconds: float) -> "Budget":
        return Budget(seconds, self)

    def spend(self, seconds: float) -> None:
        self.spent += seconds
        if self._whole is not None:
            self._whole.spend(seconds)

    def close(self) -> None:
        """Give up what is left."""
        self.seconds = 0.0
