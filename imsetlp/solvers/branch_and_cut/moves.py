"""Which variables to try next in an order. Most would only repeat what the others find."""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Floats, Indices, Ints
from imsetlp.runtime.jit import step
from imsetlp.runtime.wide import Sets, get, least, only, put, sets_of, size
from imsetlp.solvers.branch_and_cut.prices import Prices


class Options(NamedTuple):
    start: Ints
    parents: Sets
    score: Floats
    loss: Floats
    headroom: float  # by which a family may fall short of the best one at hand, and still matter
    best: Indices  # work space, by variable: its best family among the placed variables
    needs: Sets  # work space, by variable: any family that is worth a wait has a parent in here


def options_of(prices: Prices, headroom: float) -> Options:
    families = prices.families
    parents = sets_of(families.parents, families.n)
    space = np.empty(families.n, np.uint32), np.empty(families.n, parents.dtype)
    return Options(families.start, parents, families.score, prices.loss, float(headroom), *space)


@step
def sufficient_moves(options: Options, left: int, slack: float) -> int:
    """The variables that may come next, whose families are then in `best`."""
    movable, rest = left ^ left, left
    while rest:
        variable = least(rest)
        rest ^= only(rest, variable)
        if _scan_families(options, variable, left, slack):
            movable |= only(rest, variable)
    return _fewest_in_a_closed_set(options.needs, left, movable)


@step
def _scan_families(options: Options, variable: int, left: int, slack: float) -> bool:
    """Fill `best` and `needs`, and say whether the variable can come next within the slack."""
    family, end = np.uint64(options.start[variable]), np.uint64(options.start[variable + 1])
    needs, floor, movable = only(left, variable), -np.inf, False
    while family < end:
        missing = get(options.parents, family) & left
        if missing & needs:
            pass
        elif options.score[family] <= floor:
            break
        elif missing:
            if options.loss[family] < slack:
                needs |= only(left, least(missing))
        elif floor == -np.inf:
            options.best[variable], movable = family, options.loss[family] < slack
            floor = options.score[family] - options.headroom
            if not options.headroom:
                break
        family += np.uint64(1)
    put(options.needs, variable, needs)
    return movable


@step
def _fewest_in_a_closed_set(needs: Sets, left: int, movable: int) -> int:
    """The fewest movable variables in a set that is closed under `needs`.

    In a best completion, the first member of such a set has no parent in it, so it does no better
    than it would now. It may as well come next.
    """
    fewest, seeds = movable, left
    while seeds:
        closure, done = only(seeds, least(seeds)), ~left
        seeds ^= closure
        while closure & ~done and size(closure & movable) < size(fewest):
            member = least(closure & ~done)
            closure, done = closure | get(needs, member), done | only(done, member)
            if get(needs, member) & left & ~seeds & ~done:
                closure = left  # It holds an earlier seed's closure, which was no better.
        if size(closure & movable) < size(fewest):
            fewest = closure & movable
    return fewest
