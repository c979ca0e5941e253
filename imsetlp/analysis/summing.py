"""Sums over all DAGs, by inclusion and exclusion over their sinks (Tian and He, 2009).

A DAG weighs exp(score). With A_v(U) the weight of v's parent sets within U, the DAGs on a set S
weigh H(S) = Σ (−1)^(|T|+1) H(U) Π_{v∈T} A_v(U), over the splits of S into U and some sinks T.
Required adjacencies fit in: no two sinks are such a pair, and a sink has its partners in U as
parents.

The signs alternate, but each term is the weight of some of the DAGs on S, so none exceeds the sum.
An error in H(S) reaches the total in proportion to the probability that S is ancestral. So each of
the 3^n terms is rounded on a scale of at most the total, and errors add up but do not multiply.

Weights differ by far more than a float's range. Each is a *scaled* number, a mantissa and an
exponent of two, where the exponent of a sum is that of its best DAG. Unlike logarithms, these
rescale with no rounding, which the cancellation would magnify.
"""

import math
from typing import NamedTuple

import numpy as np

from imsetlp.errors import InputError
from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.runtime.jit import kernel, step

_MANTISSA, _EXPONENT = 0, 1
# Mantissas lie between 1 and 2^300, so a number that is further down than this changes no sum.
_HALVINGS = np.append(0.5 ** np.arange(600), 0.0)
# Probabilities that must add up to 1 may miss it by this much.
_TOLERANCE = 1e-7


class DagSpace(NamedTuple):
    """The DAGs to sum over. Sets of variables are bit masks."""

    parents: Ints  # [child, k]: a parent set
    scores: Floats  # [child, k]: its score, or minus infinity if it is not allowed
    partners: Ints  # by variable, those to which it must be adjacent


class _Terms(NamedTuple):
    """The terms that one set U gives to larger ones. Each adds one sink to an earlier term."""

    members: Ints  # U ∪ T
    weight: Floats  # scaled, and signed
    earlier: Ints
    sink: Ints


class DagSum:
    """The weight of all DAGs in a space. It means nothing once `stop` is set."""

    def __init__(self, space: DagSpace, stop: Flags) -> None:
        self._partners, self._stop, self._n = space.partners, stop, len(space.partners)
        self._within = _scaled_zeros(self._n, 1 << self._n)  # A_v(U)
        for child, table in enumerate(self._within):
            allowed = space.scores[child] > -np.inf
            table[space.parents[child, allowed]] = _scaled_exp(space.scores[child, allowed])
            _sum_over_subsets(table, ~(int(space.partners[child]) | 1 << child))
        self._totals = _scaled_zeros(1 << self._n)  # H(S)
        self._totals[0] = 1, 0
        _sum_over_sinks(self._within, self._partners, self._totals, self._work_space(), stop)

    @property
    def total(self) -> float:
        """For sums that a float can hold, such as counts."""
        mantissa, exponent = self._totals[-1]
        return float(mantissa * np.exp2(exponent))

    @property
    def log_total(self) -> float:
        mantissa, exponent = self._totals[-1]
        return float(math.log(mantissa) + exponent * math.log(2)) if mantissa else -math.inf

    def arrow_probabilities(self) -> Floats:
        """[child, parent]: the share of the total that the DAGs with the arrow have."""
        ancestral, above = np.zeros(1 << self._n), np.zeros((self._n, 1 << self._n))
        space = self._work_space()
        _share_out(self._within, self._partners, self._totals, ancestral, above, space, self._stop)
        if self._stop[0]:
            return np.zeros((self._n, self._n))
        ones = np.append(above.sum(axis=1), ancestral[0])
        if not np.abs(ones - 1).max() < _TOLERANCE:
            raise InputError("the scores are too large for an accurate sum over all graphs")
        arrows = [self._parent_probabilities(v, above[v] / ones[v]) for v in range(self._n)]
        return np.clip(arrows, 0, 1)

    def _parent_probabilities(self, child: int, above: Floats) -> list[float]:
        """Given its non-descendants U, a child picks among its parent sets within U by weight."""
        sets, (mantissa, exponent) = np.flatnonzero(above), self._within[child].T
        probabilities = []
        for parent in range(self._n):
            holding = sets[sets >> parent & 1 == 1]
            shares, rest = above[holding], holding ^ 1 << parent
            if not self._partners[child] >> parent & 1:
                scale = np.exp2(exponent[rest] - exponent[holding])
                shares *= 1 - mantissa[rest] / mantissa[holding] * scale
            probabilities.append(float(shares.sum()))
        return probabilities

    def _work_space(self) -> _Terms:
        members, earlier, sink = np.empty((3, 1 << self._n), np.int64)
        return _Terms(members, _scaled_zeros(1 << self._n), earlier, sink)


def _scaled_zeros(*shape: int) -> Floats:
    return np.full((*shape, 2), [0.0, -np.inf])


def _scaled_exp(logs: Floats) -> Floats:
    exponent, fraction = np.divmod(logs / math.log(2), 1)
    return np.column_stack([np.exp2(fraction), exponent])


@step
def _halved(mantissa: float, times: float) -> float:
    return float(mantissa * _HALVINGS[np.uint64(min(times, len(_HALVINGS) - 1))])


@step
def _add(sums: Floats, place: int, mantissa: float, exponent: float) -> None:
    """Add a scaled number that is not zero."""
    lead = sums[place, _EXPONENT] - exponent
    if lead >= 0:
        sums[place, _MANTISSA] += _halved(mantissa, lead)
    else:
        sums[place, _MANTISSA] = mantissa + _halved(sums[place, _MANTISSA], -lead)
        sums[place, _EXPONENT] = exponent


@kernel
def _sum_over_subsets(table: Floats, optional: int) -> None:
    """Add to each set's weight those of its subsets that lack only optional members."""
    member = 1
    while member < len(table):
        if member & optional:
            for rest in range(len(table)):
                if not rest & member and table[rest, _MANTISSA]:
                    _add(table, rest | member, table[rest, _MANTISSA], table[rest, _EXPONENT])
        member *= 2


@step
def _list_terms(within: Floats, partners: Ints, totals: Floats, base: int, terms: _Terms) -> int:
    """Fill in the terms of U = `base` that are not zero, and count them. The first has no sinks."""
    members, weight, earlier, sink = terms
    members[0], count = base, 1
    weight[0, _MANTISSA], weight[0, _EXPONENT] = -totals[base, _MANTISSA], totals[base, _EXPONENT]
    for v in range(len(partners)):
        mantissa, exponent = within[v, base, _MANTISSA], within[v, base, _EXPONENT]
        if base >> v & 1 or not mantissa or not totals[base, _MANTISSA]:
            continue
        rivals = partners[v] & ~base
        for term in range(count):
            if not members[term] & rivals:
                members[count], earlier[count], sink[count] = members[term] | 1 << v, term, v
                weight[count, _MANTISSA] = -weight[term, _MANTISSA] * mantissa
                weight[count, _EXPONENT] = weight[term, _EXPONENT] + exponent
                count += 1
    return count


@kernel
def _sum_over_sinks(
    within: Floats, partners: Ints, totals: Floats, terms: _Terms, stop: Flags
) -> None:
    """Fill in H(S). Sets come in increasing order, so H(U) is whole before it gives its terms."""
    for base in range(len(totals)):
        if stop[0]:
            return
        for term in range(1, _list_terms(within, partners, totals, base, terms)):
            mantissa, exponent = terms.weight[term, _MANTISSA], terms.weight[term, _EXPONENT]
            _add(totals, terms.members[term], mantissa, exponent)


@kernel
def _share_out(
    within: Floats,
    partners: Ints,
    totals: Floats,
    ancestral: Floats,
    above: Floats,
    terms: _Terms,
    stop: Flags,
) -> None:
    """Run the sum backwards, as probabilities.

    `ancestral[U]` is that of U holding all parents of its members, and `above[v, U]` that of U
    being the non-descendants of v. The first gathers the terms of U; the second, those with sink v.
    """
    ancestral[-1] = 1.0
    for base in range(len(totals) - 2, -1, -1):
        if stop[0]:
            return
        count, weight = _list_terms(within, partners, totals, base, terms), terms.weight
        weight[0, _MANTISSA] = 0.0
        for term in range(1, count):
            whole = terms.members[term]
            share = weight[term, _MANTISSA] / totals[whole, _MANTISSA] * ancestral[whole]
            lead = totals[whole, _EXPONENT] - weight[term, _EXPONENT]
            weight[term, _MANTISSA] = _halved(share, lead)
        for term in range(count - 1, 0, -1):
            above[terms.sink[term], base] += weight[term, _MANTISSA]
            weight[terms.earlier[term], _MANTISSA] += weight[term, _MANTISSA]
        ancestral[base] = weight[0, _MANTISSA]
