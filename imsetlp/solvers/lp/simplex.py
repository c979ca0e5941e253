"""The simplex method on a dense tableau. The primal and the dual differ only in which side leads.

A pivot adds an outer product to the tableau. Four are added in one pass, which also measures
every edge, so that the steepest is nearly always the one taken.
"""

from typing import NamedTuple

from imsetlp.runtime.arrays import Flags, Floats, Ints, Words, int64
from imsetlp.runtime.bits import uniform
from imsetlp.runtime.jit import kernel, step, summing_step

# What a margin must be at the optimum. The rule for a loss is ZERO less that for the value.
ANY, NON_NEGATIVE, ZERO = 0, 1, 2
DELAY = 4  # as many as `_catch_up` has factors

# The largest breach that counts as none, the smallest safe pivot, and an entry that counts as 0.
_TOLERANCE, _LEAST_PIVOT, _NEGLIGIBLE = 1e-8, 1e-7, 1e-11
# Random shifts break the ties on which the method would cycle.
_VALUE_NOISE, _LOSS_NOISE = 1e-6, 1e-5
# Dual and primal phases take turns to undo the shifts, which are smaller each time.
_MOST_PHASES, _NOISE_DECAY = 12, 0.3


class Side(NamedTuple):
    """The basic variables, one for each row; or the others, one for each column."""

    variable: Ints
    rule: Ints
    margin: Floats  # a basic variable's value; what the objective loses as another one rises
    shifted: Floats  # the same, perturbed and made to obey, while the other side leads
    weight: Floats  # about the squared length of its row or column
    rate: Floats  # how fast the step in hand uses up the shifted margin
    delayed: Floats  # [pivot]: this side's factor of each outer product not yet added


@kernel
def optimise(
    table: Floats, rows: Side, columns: Side, most_pivots: int, random: Words, stop: Flags
) -> tuple[bool, int]:
    """Pivot until every margin obeys its rule. Return whether they do, and the pivots.

    The basic variables are `rows.margin + table @ others`, and the others are zero.
    """
    pivots = int64(0)
    for phase in range(_MOST_PHASES):
        dual = phase % 2 == 0
        leader, follower = (rows, columns) if dual else (columns, rows)
        if _steepest(leader) < 0:
            if phase:
                return True, pivots
            continue
        _shift(follower, (_LOSS_NOISE if dual else _VALUE_NOISE) * _NOISE_DECAY**phase, random)
        held = int64(0)
        while True:
            if held == 0:
                _catch_up(table, rows, columns)
            leading = _steepest(leader)
            if leading < 0:
                break
            _fetch(table, dual, leader, follower, leading, held)
            # Seen from the columns, the table changes sign.
            blocking = _first_to_block(follower, held, (leader.margin[leading] > 0) == dual)
            if blocking < 0 or stop[0] or pivots > most_pivots:
                return False, pivots
            _fetch(table, not dual, follower, leader, blocking, held)
            row, column = (leading, blocking) if dual else (blocking, leading)
            _pivot(rows, columns, row, column, held)
            held, pivots = (held + 1) % DELAY, pivots + 1
        if held:
            _catch_up(table, rows, columns)
    return False, pivots


@step
def _shift(side: Side, noise: float, random: Words) -> None:
    for place in range(len(side.margin)):
        side.shifted[place] = max(side.margin[place], 0.0) + noise * (1 + uniform(random))


@step
def _breach(rule: int, margin: float) -> float:
    """How far a margin is from obeying its rule, if that is above zero."""
    return abs(margin) if rule == ZERO else -margin * (rule == NON_NEGATIVE)


@step
def _steepest(side: Side) -> int:
    """The worst breach for the length of its edge."""
    steepest, best = int64(-1), 0.0
    for place in range(len(side.margin)):
        breach = _breach(side.rule[place], side.margin[place])
        if (breach > _TOLERANCE) & (breach * breach > best * side.weight[place]):
            steepest, best = place, breach * breach / side.weight[place]
    return steepest


@step
def _fetch(table: Floats, is_row: bool, own: Side, across: Side, place: int, held: int) -> None:
    """Write a row or column of the tableau, as it now stands, to the next delayed factor."""
    line = across.delayed[held]
    if is_row:
        for other in range(len(across.margin)):
            line[other] = table[place, other]
    else:
        for other in range(len(across.margin)):
            line[other] = table[other, place]
    for earlier in range(held):
        _add(line, own.delayed[earlier, place], across.delayed[earlier], len(across.margin))


@step
def _first_to_block(side: Side, held: int, forwards: bool) -> int:
    """Harris's ratio test: of those that block within the tolerance, the largest pivot."""
    line, sign, limit = side.delayed[held], 1.0 if forwards else -1.0, 1e300
    for place in range(len(side.margin)):
        side.rate[place] = _breach(side.rule[place], sign * line[place])
        side.shifted[place] = max(side.shifted[place], 0.0) * (side.rule[place] == NON_NEGATIVE)
    for place in range(len(side.margin)):
        rate, room = side.rate[place], side.shifted[place] + _TOLERANCE
        if (rate > _LEAST_PIVOT) & (room < limit * rate):
            limit = room / rate
    limit *= 1 + 1e-15  # Beside a huge margin the tolerance is lost to rounding.
    first, largest = int64(-1), _LEAST_PIVOT
    for place in range(len(side.margin)):
        if (side.rate[place] > largest) & (side.shifted[place] <= limit * side.rate[place]):
            first, largest = place, side.rate[place]
    return first


@step
def _pivot(rows: Side, columns: Side, row: int, column: int, held: int) -> None:
    """Turn the fetched column and row into the factors of an outer product, and swap variables."""
    scale, line = -1 / columns.delayed[held, column], columns.delayed[held]
    _eliminate(rows, rows.delayed[held], row, scale, 1.0)
    _eliminate(columns, line, column, scale, -1.0)
    for place in range(len(columns.margin)):
        line[place] *= scale
    rows.variable[row], columns.variable[column] = columns.variable[column], rows.variable[row]
    # A value that is free has a loss that must be zero, and the other way round.
    rows.rule[row], columns.rule[column] = ZERO - columns.rule[column], ZERO - rows.rule[row]


@step
def _eliminate(side: Side, line: Floats, pivot: int, scale: float, unit: float) -> None:
    """Bring one side's margins up to date, and guess its weights as if lines were orthogonal."""
    margin, shifted = scale * side.margin[pivot], scale * side.shifted[pivot]
    weight = scale * scale * side.weight[pivot]
    line[pivot] += unit  # Then the product also puts the pivot's own row and column right.
    for place in range(len(side.margin)):
        entry = line[place] = line[place] if abs(line[place]) > _NEGLIGIBLE else 0.0
        side.margin[place] += margin * entry
        side.shifted[place] += shifted * entry
        side.weight[place] += weight * entry * entry
    side.margin[pivot], side.shifted[pivot] = unit * margin, unit * shifted
    side.weight[pivot] = max(1.0, weight)


@summing_step
def _catch_up(table: Floats, rows: Side, columns: Side) -> None:
    """Add the delayed outer products, and measure the rows and columns."""
    u, v, weight = rows.delayed, columns.delayed, columns.weight
    for column in range(len(weight)):
        weight[column] = 1.0
    for row in range(len(rows.weight)):
        entries, total = table[row], 1.0
        factors = u[0, row], u[1, row], u[2, row], u[3, row]
        for column in range(len(weight)):
            entry = entries[column]
            for pivot in range(DELAY):
                entry += factors[pivot] * v[pivot, column]
            entries[column] = entry
            total += entry * entry
            weight[column] += entry * entry
        rows.weight[row] = total
        for pivot in range(DELAY):
            u[pivot, row] = 0.0  # One factor of zero is enough to cancel a product.


@summing_step
def _add(target: Floats, factor: float, source: Floats, count: int) -> None:
    for place in range(count if factor else 0):
        target[place] += factor * source[place]


@kernel
def add_product(target: Floats, sparse: Floats, dense: Floats, width: int) -> None:
    """Add sparse @ dense, as far as `width`. BLAS would ignore the zeros, and start threads."""
    for row in range(len(target)):
        for inner in range(sparse.shape[1]):
            _add(target[row], sparse[row, inner], dense[inner], width)
