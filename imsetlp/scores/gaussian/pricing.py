"""Finding the Gaussian families whose score plus price is highest, among all parent sets.

This is best-subset regression by branch and bound. A node has some parents fixed, and others still
free. A cut's price only falls as parents join, so the price of the fixed ones is a bound. What
remains is to show that no free parents T can lower the residual variance r enough to pay their
costs λ_j. The logarithm of r is replaced by a secant, so the question becomes whether

    r(T) + κ Σ_{j∈T} λ_j  <  target.

With G the covariance of the free variables given the fixed ones, take a diagonal D ⪯ G. Then any
trial coefficients b, with residual variance r(b) and covariances g of the residuals with the free
variables, give the perspective bound (after Frangioni and Gentile, 2006)

    r(T) + κ Σ_{j∈T} λ_j  ≥  r(b) + Σ_{j∉T} (d_j b_j² + 2 g_j b_j) + Σ_{j∈T} (κ λ_j − g_j² / d_j).

It is tried at the least-squares coefficients, and at sparse ones from coordinate descent. It holds
however good the trial is. Each variable has its own term, so the bound also rules out single ones.
"""

import math
from typing import NamedTuple

import numpy as np

from imsetlp.knowledge.constraints import Constraints
from imsetlp.runtime.arrays import Bytes, Flags, Floats, Ints, Shorts, int64
from imsetlp.runtime.jit import kernel, step, summing_step
from imsetlp.scores.families import Families, sorted_families
from imsetlp.scores.gaussian.regression import (
    SECONDS_A_LOGARITHM,
    SECONDS_A_PRODUCT,
    Regression,
    Regressions,
    family_score,
)
from imsetlp.scores.pruning import tie_margin

# Passes of coordinate descent at a node. It starts from the coefficients of the node before.
_PASSES = 3
# A parent that earns more than this is branched on at once.
_LARGE_REWARD = 10.0
_MOST_SPARE = 100.0  # the logarithm of a target that is too high to compute with
# Room for the families that are found: at least, and for each second that the search may take.
_LEAST_ROOM, _ROOM_A_SECOND = 2**12, 2**15
# Seconds on the fixed scale: to set a search up, to start on a row, and to look a price up.
_SECONDS_A_CALL, _SECONDS_A_ROW, _SECONDS_A_PRICE = 4e-4, 2.5e-9, 0.5e-9


class ChildPrices(NamedTuple):
    """What the cuts add to one child's families: Σ_c price[c, union of the parents' labels]."""

    label: Bytes  # [cut, variable]
    price: Floats  # [cut, set of classes]

    @classmethod
    def of(cls, child: int, label: Bytes, rank: Floats, y: Floats) -> "ChildPrices":
        """From rank cuts and their multipliers: y (r(L(P) ∪ L(child)) − r(L(P))) for each."""
        own = np.flatnonzero(label[:, child])
        with_child = np.arange(rank.shape[1]) | label[own, child, None]
        increments = np.take_along_axis(rank[own], with_child, axis=1) - rank[own]
        return cls(label[own], y[own, None] * increments)


class Wanted(NamedTuple):
    """The families of a child whose score plus price passes `least`, and is within `depth` of the
    highest. Those that a subset beats by `slack` may be left out."""

    child: int
    arrows: Floats  # by parent: what the structure prior adds; minus infinity if it is forbidden
    required: Ints
    max_parents: int
    slack: float
    least: float = -np.inf
    depth: float = np.inf
    most_seconds: float = 1.0


class Priced(NamedTuple):
    families: Families
    peak: float  # the highest score plus price that was met, and at least `least`
    finished: bool  # whether all that was wanted has been found
    seconds: float  # on the fixed scale


class _Nodes(NamedTuple):
    """The nodes on the way down, by level. In the matrices, the child comes first."""

    size: Ints  # of the child and the free variables
    variable: Ints
    covariance: Floats  # given the fixed parents
    inverse: Floats  # G⁻¹, bordered by the least-squares coefficients and minus their residual
    trial: Floats
    union: Bytes  # by cut: the labels of the fixed parents
    fall: Floats  # by variable: how far the price falls if it joins
    price: Floats
    arrows: Floats
    log_det: Floats
    score: Floats
    best: Floats  # among the subsets on the way down
    branch: Ints  # the place of the variable that the next level has fixed


class _Terms(NamedTuple):
    """Of the bound at one node, by place."""

    cost: Floats  # κ λ
    diagonal: Floats
    gradient: Floats
    hopeless: Flags
    scratch: Floats


class _Search(NamedTuple):
    regression: Regression
    prices: ChildPrices
    wanted: Wanted
    most_gain: Floats  # by size: the most that `by_size` rises in any later step
    nodes: _Nodes
    terms: _Terms
    fixed: Ints
    parents: Shorts
    score: Floats
    figures: Floats  # the threshold, the peak, and the seconds


def wanted_cases(constraints: Constraints, arrows: Floats, slack: float) -> list[Wanted]:
    """All the families that obey, each in one case. `arrows` is by child and parent."""
    return [
        Wanted(child, np.where(allowed, arrows[child], -np.inf), required, limit, float(slack))
        for child, limit in enumerate(constraints.max_parents.tolist())
        for required, allowed in constraints.parent_cases(child)
    ]


def price(regressions: Regressions, prices: ChildPrices, wanted: Wanted, stop: Flags) -> Priced:
    """The wanted families, as far as the time allows."""
    regression = regressions.for_child(wanted.child)
    n = len(regression.own)
    free = np.setdiff1d(np.flatnonzero(wanted.arrows > -np.inf), wanted.required)
    nodes = _root(regression, prices, wanted, np.append(wanted.child, free))
    room = int(_LEAST_ROOM + _ROOM_A_SECOND * wanted.most_seconds)
    cost, diagonal, gradient, scratch = np.empty((4, n))
    search = _Search(
        regression,
        prices,
        wanted,
        np.maximum.accumulate(np.append(np.diff(regression.by_size), -np.inf)[::-1])[::-1].copy(),
        nodes,
        _Terms(cost, diagonal, gradient, np.empty(n, np.bool_), scratch),
        fixed=np.append(wanted.required, np.empty(n, np.int64)),
        parents=np.empty((room, n), np.uint16),
        score=np.empty(room),
        figures=np.array([wanted.least, wanted.least, _SECONDS_A_CALL]),
    )
    count, finished = _branch_and_bound(search, stop)
    _, peak, seconds = search.figures.tolist()
    child, parents = np.full(count, wanted.child), search.parents[:count]
    families = sorted_families(n, child, parents, search.score[:count])[0]
    return Priced(families, peak, finished, seconds)


def price_in_full(
    regression: Regressions, prices: ChildPrices, wanted: Wanted, stop: Flags
) -> Priced:
    """All the wanted families, however long that takes, unless the search is stopped."""
    while not (priced := price(regression, prices, wanted, stop)).finished and not stop[0]:
        wanted = wanted._replace(most_seconds=8 * wanted.most_seconds)
    return priced


def _root(regression: Regression, prices: ChildPrices, wanted: Wanted, variables: Ints) -> _Nodes:
    n, size, fixed = len(regression.own), len(variables), wanted.required
    levels = min(size, wanted.max_parents - len(fixed) + 1)
    covariance, inverse = np.empty((2, levels, size, size))
    factor = np.linalg.cholesky(regression.correlation[np.ix_(fixed, fixed)])
    shared = np.linalg.solve(factor, regression.correlation[np.ix_(fixed, variables)])
    covariance[0] = regression.correlation[np.ix_(variables, variables)] - shared.T @ shared
    inverse[0, 1:, 1:] = np.linalg.inv(covariance[0, 1:, 1:])
    slopes = np.linalg.solve(covariance[0, 1:, 1:], covariance[0, 0, 1:])
    inverse[0, 0, 1:] = inverse[0, 1:, 0] = slopes
    inverse[0, 0, 0] = slopes @ covariance[0, 0, 1:] - covariance[0, 0, 0]
    return _Nodes(
        size=np.full(levels, size),
        variable=np.tile(variables, (levels, 1)),
        covariance=covariance,
        inverse=inverse,
        trial=np.zeros((levels, size)),
        union=np.tile(np.bitwise_or.reduce(prices.label[:, fixed], axis=1), (levels, 1)),
        fall=np.empty((levels, n)),
        price=np.empty(levels),
        arrows=np.full(levels, (regression.by_arrow + wanted.arrows)[fixed].sum()),
        log_det=np.full(levels, 2 * np.log(factor.diagonal()).sum()),
        score=np.empty(levels),
        best=np.full(levels, -np.inf),
        branch=np.empty(levels, np.int64),
    )


@kernel
def _branch_and_bound(search: _Search, stop: Flags) -> tuple[int, bool]:
    """Return how many families were found, and whether the search came to its end.

    Each step bounds the node in hand. If it is open, a free variable is fixed in a new node a level
    down. Once that is closed, the variable is dropped here, and this node is bounded again.
    """
    nodes, level = search.nodes, int64(0)
    count = _visit(search, level, int64(0))
    while level >= 0:
        if stop[0] or search.figures[2] > search.wanted.most_seconds or count == len(search.score):
            break
        place = _place_to_branch(search, level) if level + 1 < len(nodes.size) else 0
        if place:
            _fix(search, level, place)
            level += 1
            count = _visit(search, level, count)
        else:
            level -= 1
            if level >= 0:
                _drop(search, level, nodes.branch[level])
    return count, level < 0


@step
def _visit(search: _Search, level: int, count: int) -> int:
    """Score and price the fixed parents, and note them if they are wanted."""
    nodes, wanted, figures = search.nodes, search.wanted, search.figures
    size, n = len(wanted.required) + level, search.parents.shape[1]
    residual = nodes.covariance[level, 0, 0]
    score = nodes.score[level] = family_score(
        search.regression, wanted.child, size, nodes.arrows[level], residual, nodes.log_det[level]
    )
    _set_prices(search, level)
    value = score + nodes.price[level]
    lead = score - tie_margin(score, search.regression.own[wanted.child], n) - nodes.best[level]
    nodes.best[level] = score if lead > 0 else nodes.best[level]
    figures[0], figures[1] = max(figures[0], value - wanted.depth), max(figures[1], value)
    if value < figures[0] - search.regression.rounding or lead <= -wanted.slack:
        return count
    search.score[count] = score
    for place in range(n):
        search.parents[count, place] = search.fixed[place] if place < size else n
    return count + 1


@step
def _set_prices(search: _Search, level: int) -> None:
    nodes, total = search.nodes, 0.0
    fall, free = nodes.fall[level], nodes.variable[level, 1 : nodes.size[level]]
    for variable in free:
        fall[variable] = 0.0
    for cut in range(len(search.prices.label)):
        union, label = nodes.union[level, cut], search.prices.label[cut]
        table = search.prices.price[cut]
        if table[union] > 0:
            total += table[union]
            search.figures[2] += _SECONDS_A_PRICE * len(free)
            for variable in free:
                fall[np.uint64(variable)] += (
                    table[union] - table[union | label[np.uint64(variable)]]
                )
    nodes.price[level] = total


@step
def _place_to_branch(search: _Search, level: int) -> int:
    """Drop the free variables that cannot help. Return the place of one that may, or else 0."""
    nodes, terms = search.nodes, search.terms
    while nodes.size[level] > 1:
        count, inverse = nodes.size[level], nodes.inverse[level]
        target, slope, needed, rewarded = _linearise(search, level)
        if -inverse[0, 0] >= target:
            return 0
        if rewarded:
            return rewarded
        place, loss = _most_missed(inverse, count)
        if loss - inverse[0, 0] >= target:
            return place
        _set_diagonal(inverse, count, terms)
        for k in range(1, count):
            terms.hopeless[k], terms.gradient[k] = False, 0.0
        left = _mark_hopeless(search, level, inverse[0], -inverse[0, 0], target, slope, needed)
        if left:
            residual = _descend(search, level)
            left = _mark_hopeless(
                search, level, nodes.trial[level], residual, target, slope, needed
            )
        search.figures[2] += count * (8 * _SECONDS_A_ROW + 2 * count * SECONDS_A_PRODUCT)
        if left == count - 1:
            return _most_promising(search, level, slope, needed)
        if not left:
            return 0
        for k in range(count - 1, 0, -1):
            if terms.hopeless[k]:
                _drop(search, level, k)
    return 0


@step
def _linearise(search: _Search, level: int) -> tuple[float, float, float, int]:
    """Set the free variables' costs. Return the target, κ, the score that a family needs, and the
    place of a variable whose reward leaves the bound of no use, if there is one.

    A parent is charged the least that it can cost at any size. That may be less than nothing, and
    then every family is credited with it.
    """
    nodes, regression, wanted = search.nodes, search.regression, search.wanted
    size, count, inverse = len(wanted.required) + level, nodes.size[level], nodes.inverse[level]
    least_residual, cost = -inverse[0, 0], search.terms.cost
    gain, credit = search.most_gain[size] + regression.by_arrow[wanted.child], 0.0
    rewarded = int64(0)
    for k in range(1, count):
        parent = nodes.variable[level, k]
        own = gain + regression.by_arrow[parent] + wanted.arrows[parent]
        if regression.growth:
            own += regression.growth * math.log(inverse[k, k] / least_residual)
        cost[k], credit = max(-own, 0.0), credit + max(own, 0.0)
        rewarded = k if own > _LARGE_REWARD else rewarded
    search.figures[2] += SECONDS_A_LOGARITHM * (count if regression.growth else 3)
    needed = max(search.figures[0] - nodes.price[level], nodes.best[level] - wanted.slack)
    weight = regression.weight + regression.growth * size
    spare = (nodes.score[level] + credit + search.regression.rounding - needed) / weight
    if spare > _MOST_SPARE:
        return np.inf, 0.0, needed, max(rewarded, 1)
    target = nodes.covariance[level, 0, 0] * math.exp(spare)
    excess = max(target / least_residual - 1, 1e-9)
    slope = least_residual * excess / math.log1p(excess) / weight
    for k in range(1, count):
        cost[k] *= slope
    return target, slope, needed, rewarded


@step
def _most_missed(inverse: Floats, count: int) -> tuple[int, float]:
    """The free variable without which the least residual variance rises most, and that rise."""
    place, most = int64(1), 0.0
    for k in range(1, count):
        loss = inverse[0, k] ** 2 / inverse[k, k]
        place, most = k if loss > most else place, max(most, loss)
    return place, most


@summing_step
def _set_diagonal(inverse: Floats, count: int, terms: _Terms) -> None:
    """D⁻¹ − G⁻¹ is diagonally dominant once scaled, so D ⪯ G (Gershgorin)."""
    scale = terms.scratch[1:count]
    for k in range(1, count):
        terms.scratch[k] = 1 / math.sqrt(inverse[k, k])
    for k in range(1, count):
        row, total = inverse[k, 1:count], 0.0
        for other in range(len(row)):
            total += abs(row[other]) * scale[other]
        terms.diagonal[k] = terms.scratch[k] / total


@step
def _descend(search: _Search, level: int) -> float:
    """Move the trial coefficients towards the best bound, and return their residual variance."""
    terms, count = search.terms, search.nodes.size[level]
    covariance, trial = search.nodes.covariance[level], search.nodes.trial[level]
    gradient, kink = terms.gradient[:count], terms.scratch
    for k in range(count):
        gradient[k] = covariance[0, k]
    for k in range(1, count):
        kink[k] = math.sqrt(terms.cost[k] * terms.diagonal[k])
        _subtract(search, gradient, covariance[k], trial[k])
    for _ in range(_PASSES):
        for k in range(1, count):
            variance = covariance[k, k]
            pull, new = gradient[k] + variance * trial[k], 0.0
            if abs(pull) > kink[k]:
                shrunk = (abs(pull) - kink[k]) / max(variance - terms.diagonal[k], 1e-300)
                new = math.copysign(min(shrunk, abs(pull) / variance), pull)
            _subtract(search, gradient, covariance[k], new - trial[k])
            trial[k] = new
    residual = gradient[0]
    for k in range(1, count):
        residual -= trial[k] * gradient[k]
    return float(residual)


@step
def _subtract(search: _Search, row: Floats, other: Floats, factor: float) -> None:
    if factor:
        search.figures[2] += _SECONDS_A_ROW + len(row) * SECONDS_A_PRODUCT
        for k in range(len(row)):
            row[k] -= factor * other[k]


@step
def _mark_hopeless(
    search: _Search,
    level: int,
    trial: Floats,
    residual: float,
    target: float,
    slope: float,
    needed: float,
) -> int:
    """Mark the free variables with which the bound misses the target, and count the others."""
    terms, count = search.terms, search.nodes.size[level]
    bound, left = residual, 0
    for k in range(1, count):
        without = trial[k] * (terms.diagonal[k] * trial[k] + 2 * terms.gradient[k])
        within = terms.cost[k] - terms.gradient[k] ** 2 / terms.diagonal[k]
        least = without if terms.hopeless[k] else min(without, within)
        bound, terms.scratch[k] = bound + least, within - least
    for k in range(1, count):
        extra = terms.scratch[k] + slope * _lost_price(search, level, k, needed)
        terms.hopeless[k] |= bound + extra >= target
        left += not terms.hopeless[k]
    return left


@step
def _lost_price(search: _Search, level: int, place: int, needed: float) -> float:
    """How much more than `needed` a family with this variable must score, for its lower price."""
    nodes = search.nodes
    price = nodes.price[level] - nodes.fall[level, nodes.variable[level, place]]
    return max(0.0, float(search.figures[0] - price - needed))


@step
def _most_promising(search: _Search, level: int, slope: float, needed: float) -> int:
    """The variable for which both branches are likeliest to close."""
    inverse, place, most = search.nodes.inverse[level], int64(1), -1.0
    for k in range(1, search.nodes.size[level]):
        dropped = inverse[0, k] ** 2 / inverse[k, k]
        fixed = search.terms.cost[k] + slope * _lost_price(search, level, k, needed)
        merit = dropped * (fixed + 1e-9)
        place, most = k if merit > most else place, max(most, merit)
    return place


@step
def _fix(search: _Search, level: int, place: int) -> None:
    """Make the next level the node that has the variable at `place` as a parent."""
    nodes, count, below = search.nodes, search.nodes.size[level], level + 1
    parent = nodes.variable[level, place]
    nodes.branch[level], nodes.size[below] = place, count
    search.fixed[len(search.wanted.required) + level] = parent
    for k in range(count):
        nodes.variable[below, k] = nodes.variable[level, k]
        nodes.trial[below, k] = nodes.trial[level, k]
    for matrices in (nodes.covariance, nodes.inverse):
        for k in range(count):
            row, copy = matrices[level, k, :count], matrices[below, k]
            for other in range(len(row)):
                copy[other] = row[other]
    search.figures[2] += 2 * count * (_SECONDS_A_ROW + count * SECONDS_A_PRODUCT)
    _eliminate(search, nodes.covariance[below], count, place)
    for cut in range(len(search.prices.label)):
        nodes.union[below, cut] = nodes.union[level, cut] | search.prices.label[cut, parent]
    arrow = search.regression.by_arrow[parent] + search.wanted.arrows[parent]
    nodes.arrows[below], nodes.best[below] = nodes.arrows[level] + arrow, nodes.best[level]
    nodes.log_det[below] = nodes.log_det[level] + math.log(nodes.covariance[level, place, place])
    _remove(nodes, below, place)


@step
def _drop(search: _Search, level: int, place: int) -> None:
    _eliminate(search, search.nodes.inverse[level], search.nodes.size[level], place)
    _remove(search.nodes, level, place)


@step
def _eliminate(search: _Search, matrix: Floats, count: int, pivot: int) -> None:
    """The Schur complement, which conditions a covariance and marginalises its inverse."""
    own, reciprocal = matrix[pivot], 1 / matrix[pivot, pivot]
    for k in range(count):
        if k != pivot:
            _subtract(search, matrix[k, :count], own, own[k] * reciprocal)


@step
def _remove(nodes: _Nodes, level: int, place: int) -> None:
    """The last free variable takes this place."""
    last = nodes.size[level] = nodes.size[level] - 1
    nodes.variable[level, place] = nodes.variable[level, last]
    nodes.trial[level, place] = nodes.trial[level, last]
    for matrix in (nodes.covariance[level], nodes.inverse[level]):
        for k in range(last + 1):
            matrix[place, k] = matrix[last, k]
        for k in range(last):
            matrix[k, place] = matrix[k, last]
