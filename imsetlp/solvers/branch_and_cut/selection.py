"""Choosing among cuts: the deepest, less those that are nearly parallel to a deeper one."""

import numpy as np

from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.runtime.jit import kernel
from imsetlp.solvers.branch_and_cut.cuts import Cuts
from imsetlp.solvers.branch_and_cut.point import Point

VIOLATED = 0.995  # a left side below this is worth a row

_CUTS_A_VARIABLE, _MOST_CUTS = 3, 800  # in one round, since each row slows every step of the LP
_PARALLEL = 0.9  # the cosine from which a cut adds little to a deeper one
_ADDED_LENGTH = 0.1  # keeps a very short row from seeming deep


def most_useful(point: Point, cuts: Cuts) -> Cuts:
    families = point.families
    rows = cuts.coefficients(families)
    value = np.einsum("ij,j->i", rows, point.x)
    violated = np.flatnonzero(value < VIOLATED)
    rows, length = rows[violated], np.empty(len(violated))
    _normalise(rows, families.start, length)
    order = np.argsort((value[violated] - 1) / (length + _ADDED_LENGTH), kind="stable")
    most = min(_CUTS_A_VARIABLE * families.n, _MOST_CUTS)
    count = _keep_unlike(rows, order, np.empty((families.size, most)), np.empty(most))
    return cuts.take(violated[order[:count]])


@kernel
def _normalise(rows: Floats, start: Ints, length: Floats) -> None:
    """Each variable's weights sum to one, so only the deviations from its mean matter."""
    for cut in range(len(rows)):
        row, square = rows[cut], 1e-18
        for variable in range(len(start) - 1):
            own, total = row[start[variable] : start[variable + 1]], 0.0
            for family in range(len(own)):
                total += own[family]
            for family in range(len(own) if total else 0):
                own[family] -= total / len(own)
                square += own[family] ** 2
        length[cut] = np.sqrt(square)
        for family in range(len(row)):
            row[family] *= 1 / length[cut]


@kernel
def _keep_unlike(rows: Floats, order: Ints, kept: Floats, cosine: Floats) -> int:
    """Move the chosen cuts to the front of `order`, and count them."""
    count = 0
    for place in range(len(order)):
        row, nearest = rows[order[place]], 0.0
        for other in range(count):
            cosine[other] = 0.0
        for family in range(len(row)):
            entry, column = row[family], kept[family]
            column[count] = entry
            for other in range(count if entry else 0):
                cosine[other] += entry * column[other]
        for other in range(count):
            nearest = max(nearest, cosine[other])
        if nearest < _PARALLEL:
            order[count] = order[place]
            count += 1
            if count == len(cosine):
                break
    return count
