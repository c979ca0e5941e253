"""Visiting the rows cell by cell, for criteria that need more of a cell than its count."""

from typing import NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Indices, Ints, Shorts
from imsetlp.runtime.jit import step


class Grouping(NamedTuple):
    """Coded rows, and one thread's space to sort them."""

    codes: Shorts  # [column, row]
    arity: Ints
    order: Indices
    spare: Indices
    place: Ints  # by state


def new_grouping(codes: Shorts, arity: Ints) -> Grouping:
    order, spare = np.empty((2, codes.shape[1]), np.uint32)
    return Grouping(codes, arity, order, spare, np.empty(arity.max(initial=0) + 1, np.int64))


def cell_starts(codes: Shorts) -> Ints:
    """Where each cell begins, among rows that are sorted already."""
    return np.flatnonzero(np.append(True, (codes[:, 1:] != codes[:, :-1]).any(axis=0)))


@step
def sort_rows(groups: Grouping, members: Ints) -> None:
    """Bring the rows that agree in these columns together, and keep their order otherwise."""
    order, spare, place = groups.order, groups.spare, groups.place
    for row in range(len(order)):
        order[row] = row
    for column in members:
        codes = groups.codes[column]
        for state in range(groups.arity[column] + 1):
            place[state] = 0
        for row in range(len(order)):
            place[codes[row] + 1] += 1
            spare[row] = order[row]
        for state in range(groups.arity[column]):
            place[state + 1] += place[state]
        for row in spare:
            order[place[codes[row]]] = row
            place[codes[row]] += 1


@step
def cell_end(groups: Grouping, members: Ints, start: int) -> int:
    """Where the cell that begins at `start` ends, among the sorted rows."""
    first = groups.order[start]
    for end in range(start + 1, len(groups.order)):
        for column in members:
            if groups.codes[column, groups.order[end]] != groups.codes[column, first]:
                return end
    return len(groups.order)
