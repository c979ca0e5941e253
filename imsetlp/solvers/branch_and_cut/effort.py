"""How long to go on cutting at a node."""

from imsetlp.solvers.branch_and_cut.separation import LEVELS, Level

# Shares of the gap that a few rounds, and a pass through the levels, must close.
_STALL, _WORTH_ANOTHER_PASS = 0.1, 0.02
_CHEAP_LEVELS = 2  # The others wait until these have stalled.
# A stall is judged over so many rounds. The root gets more, since its cuts serve every node.
_ROUNDS_AT_ROOT, _ROUNDS_BELOW = 3, 2


class Effort:
    """Moves to a dearer level of separation when the bound stalls, and gives up when all have."""

    def __init__(self, at_root: bool) -> None:
        self._level, self._levels = 0, _CHEAP_LEVELS
        self._at_root = at_root
        self._rounds = _ROUNDS_AT_ROOT if at_root else _ROUNDS_BELOW
        self._bounds: list[float] = []
        self._bound_before_pass = float("inf")

    @property
    def level(self) -> Level:
        return LEVELS[self._level]

    def continues(self, bound: float, gap: float) -> bool:
        self._bounds.append(bound)
        recent = self._bounds[-1 - self._rounds :]
        if len(recent) <= self._rounds or recent[0] - bound > _STALL * gap:
            return True
        if not self._at_root:
            return False
        self._level, self._bounds = (self._level + 1) % self._levels, [bound]
        if self._level:
            return True
        gain, self._bound_before_pass = self._bound_before_pass - bound, bound
        if gain > _WORTH_ANOTHER_PASS * gap:
            return True
        # The dearest levels are the last resort before branching.
        exhausted, self._levels = self._levels == len(LEVELS), len(LEVELS)
        return not exhausted
