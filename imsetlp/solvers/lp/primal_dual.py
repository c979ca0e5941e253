"""The primal-dual hybrid gradient method (Chambolle and Pock, 2011), with adaptive steps.

It seeks a saddle point of  score · x + y · (A x − 1),  where y ≥ 0 and the weights x of each
variable's columns add up to one. A step costs one pass over A, however many rows are tight, and
the points that it gives lie in the middle of the best face, where a simplex method gives a corner.
"""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Flags, Floats, Indices, Ints, Singles, aligned, int64
from imsetlp.runtime.jit import kernel, step, summing_step
from imsetlp.runtime.lanes import COMBINED_LANES, combine_rows

GROUP = COMBINED_LANES  # A variable's columns are padded to whole groups of so many.
NO_COLUMN = -1e30  # the score of the padding

# These keep a row or a variable that hardly varies from taking huge steps.
_LEAST_ROW_VARIANCE, _LEAST_VARIABLE_VARIANCE = 0.02, 0.1
# A step is this share of the longest that the last one showed to be safe, and grows only slowly:
# nearer to the limit, the points swing widely.
_SAFETY, _GROWTH = 0.8, 1.005
_IDLE_STEPS = 4  # A variable whose weights have not moved is looked at again after so many.


class Blocks(NamedTuple):
    """A as one dense block for each variable. Its *lines* are the rows in which it has entries."""

    first_column: Ints  # by variable, and then the end
    first_line: Ints
    first_entry: Ints  # with room for its lines to fill whole groups too
    row: Indices  # by line
    by_line: Singles  # for each block [line, column], flat
    by_column: Singles  # for each block [column, line], flat. `iterate` fills it.


class Iterate(NamedTuple):
    """A point, and how far each coordinate moves for a unit of its gradient."""

    x: Singles
    y: Floats
    x_step: Floats  # by variable
    y_step: Floats
    mean_x: Floats  # over the later half of the steps
    mean_y: Floats


class _Space(NamedTuple):
    left_side: Floats  # by row: A x
    change: Floats  # of that, in this step
    first_y: Floats
    moved: Singles  # by row: how far y is from that
    next_step: Ints  # by variable: the next step in which it takes part
    of_columns: Singles  # a number for each column of one block
    of_lines: Singles
    offsets: Ints  # of the lines or the columns that are added up


def whole_groups(count: Ints) -> Ints:
    return -(-count // GROUP) * GROUP


def blank_blocks(columns: Ints, lines: Ints, row: Indices) -> Blocks:
    """For variables that have so many columns and lines."""
    sizes = np.zeros((3, len(columns) + 1), np.int64)
    sizes[:, 1:] = whole_groups(columns), lines, whole_groups(columns) * whole_groups(lines)
    first_column, first_line, first_entry = sizes.cumsum(axis=1)
    by_line, by_column = aligned(2 * first_entry[-1], np.float32, np.zeros).reshape(2, -1)
    return Blocks(first_column, first_line, first_entry, row, by_line, by_column)


def iterate(
    blocks: Blocks,
    score: Singles,
    x: Singles,
    y: Floats,
    balance: float,
    length: float,
    steps: int,
    stop: Flags,
) -> tuple[Iterate, float]:
    """Take so many steps from x and y, and return the outcome and the length for the next step.

    `score` must already hold what y adds to each column, so that single precision only has to
    carry the changes. `balance` is about how far y must move while x moves by one.
    """
    n, most = len(blocks.first_column) - 1, max(len(x), len(y) + GROUP)
    y_step, mean_y, left, change = np.zeros((4, len(y)))
    point = Iterate(x.copy(), y.copy(), np.empty(n), y_step, np.zeros(len(x)), mean_y)
    of_block = aligned(most, np.float32), aligned(most, np.float32), np.empty(most, np.int64)
    space = _Space(left, change, y, np.zeros(len(y), np.float32), np.zeros(n, np.int64), *of_block)
    _prepare(blocks, score, point, space, float(balance))
    return point, _run(blocks, score, point, space, length, steps, stop)


@step
def _shape(blocks: Blocks, variable: int) -> tuple[int, int, int]:
    """Of a block: its columns, its lines, and those rounded up to whole groups."""
    lines = blocks.first_line[variable + 1] - blocks.first_line[variable]
    columns = blocks.first_column[variable + 1] - blocks.first_column[variable]
    return columns, lines, (lines + GROUP - 1) & -GROUP


@kernel
def _prepare(blocks: Blocks, score: Singles, point: Iterate, space: _Space, balance: float) -> None:
    """Fill `by_column` and A x, and scale each step by how much the entries that it meets vary."""
    for variable in range(len(point.x_step)):
        columns, lines, padded = _shape(blocks, variable)
        own, first = blocks.first_column[variable], blocks.first_entry[variable]
        x, total = point.x[own : own + columns], _LEAST_VARIABLE_VARIANCE
        _spread_weights(x, score[own:], space.of_columns)
        for line in range(lines):
            entries = blocks.by_line[first + line * columns :]
            left, variance = _moments(entries, x, space.of_columns)
            row, total = blocks.row[blocks.first_line[variable] + line], total + variance
            space.left_side[row] += left
            point.y_step[row] += variance
            for column in range(columns):
                blocks.by_column[np.uint64(first + column * padded + line)] = entries[column]
        point.x_step[variable] = 1 / (balance * total)
    for row in range(len(point.y)):
        point.y_step[row] = balance / (point.y_step[row] + _LEAST_ROW_VARIANCE)


@step
def _spread_weights(x: Singles, score: Singles, weight: Singles) -> None:
    """Halfway between x and equal weights, since x will move."""
    columns = 0
    for column in range(len(x)):
        columns += score[column] > NO_COLUMN / 2
    for column in range(len(x)):
        weight[column] = (x[column] + (column < columns) / columns) / 2


@summing_step
def _moments(entries: Singles, x: Singles, weight: Singles) -> tuple[float, float]:
    """The mean under x, and the variance under the weights."""
    left, mean, square = 0.0, np.float32(0), np.float32(0)
    for group in range(0, len(x), GROUP):
        for lane in range(GROUP):
            column = np.uint64(group + lane)
            left += entries[column] * np.float64(x[column])
            mean += entries[column] * weight[column]
            square += entries[column] * entries[column] * weight[column]
    return left, abs(np.float64(square - mean * mean))


@kernel
def _run(
    blocks: Blocks,
    score: Singles,
    point: Iterate,
    space: _Space,
    length: float,
    steps: int,
    stop: Flags,
) -> float:
    """The rule for the length of a step is that of Applegate et al. (2021), with no step undone."""
    for done in range(steps):
        share, distance = 1 / (steps - steps // 2) if done >= steps // 2 else 0.0, 0.0
        for variable in range(0 if stop[0] else len(point.x_step)):
            if space.next_step[variable] <= done:
                own = _move_weights(blocks, score, point, space, variable, length)
                distance, space.next_step[variable] = (
                    distance + own,
                    done + _IDLE_STEPS * (own == 0),
                )
        interaction, dual_distance = _move_multipliers(point, space, length, share)
        for column in range(len(point.x) if share else 0):
            point.mean_x[column] += share * point.x[column]
        if distance + dual_distance:
            safe = (distance + dual_distance) / abs(2 * interaction)
            length = min(_GROWTH * length, _SAFETY * safe)
    return length


@step
def _move_weights(
    blocks: Blocks, score: Singles, point: Iterate, space: _Space, variable: int, length: float
) -> float:
    """Step up the gradient and back onto the simplex. Return the squared distance, scaled."""
    columns, lines, padded = _shape(blocks, variable)
    own, first = blocks.first_column[variable], blocks.first_entry[variable]
    row, value, offsets = blocks.row[blocks.first_line[variable] :], space.of_columns, space.offsets
    for line in range(lines):
        space.of_lines[line], offsets[line] = space.moved[row[line]], line * columns
    combine_rows(value, blocks.by_line, first, space.of_lines, offsets, lines, columns)
    rate = np.float32(length * point.x_step[variable])
    distance, moving = _project(point.x[own:], score[own:], rate, value, columns), np.uint64(0)
    if not distance:
        return 0.0
    for column in range(columns):
        value[moving], offsets[moving] = value[column], column * padded
        moving += np.uint64(value[column] != 0)
    combine_rows(space.of_lines, blocks.by_column, first, value, offsets, int64(moving), padded)
    for line in range(lines):
        space.change[row[line]] += space.of_lines[line]
    return float(distance / point.x_step[variable])


@summing_step
def _project(x: Singles, score: Singles, rate: np.float32, value: Singles, columns: int) -> float:
    """Michelot's method, from the columns that had weight. `value` is left with the change in x.

    The loops go by groups, whose fixed length makes each a few vector instructions.
    """
    for group in range(0, columns, GROUP):
        for lane in range(GROUP):
            column = np.uint64(group + lane)
            value[column] = x[column] + rate * (score[column] + value[column])
    level = _level(value, x, np.float32(1e-30), columns)
    while True:
        higher = _level(value, value, level, columns)
        if not higher > level:
            break
        level = higher
    distance = np.float32(0)
    for group in range(0, columns, GROUP):
        for lane in range(GROUP):
            column = np.uint64(group + lane)
            new = value[column] - level if value[column] > level else np.float32(0)
            value[column], x[column] = new - x[column], new
            distance += value[column] * value[column]
    return float(distance)


@summing_step
def _level(value: Singles, test: Singles, least: np.float32, columns: int) -> np.float32:
    """What must come off each value that passes the test, for those to add up to one."""
    total, count = np.float32(-1), np.float32(0)
    for group in range(0, columns, GROUP):
        for lane in range(GROUP):
            column = np.uint64(group + lane)
            total += value[column] if test[column] >= least else np.float32(0)
            count += np.float32(test[column] >= least)
    return total / count


@summing_step
def _move_multipliers(
    point: Iterate, space: _Space, length: float, share: float
) -> tuple[float, float]:
    """Step against the rows as x would leave them after a second step like its last.

    Return how the two moves interact through A, and the squared distance, scaled.
    """
    interaction, distance = 0.0, 0.0
    for row in range(len(point.y)):
        change, space.change[row] = space.change[row], 0.0
        space.left_side[row] += change
        move = -min(point.y[row], length * point.y_step[row] * (space.left_side[row] + change - 1))
        point.y[row] += move
        point.mean_y[row] += share * point.y[row]
        space.moved[row] = point.y[row] - space.first_y[row]
        interaction += move * change
        distance += move * move / point.y_step[row]
    return interaction, distance
