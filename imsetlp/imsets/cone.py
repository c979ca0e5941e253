"""Writing an imset as a non-negative combination of others, exactly."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

from imsetlp.errors import InputError
from imsetlp.imsets.imset import Imset

MOST_SECONDS = 60

# The coefficients of the unknowns by their index, and the right-hand side under _CONSTANT.
_Equation: TypeAlias = dict[int, Fraction]
_CONSTANT = -1
_NOISE = 1e-9  # A smaller weight from the solver stands for zero.
_SOLVED, _OUT_OF_TIME, _INFEASIBLE = 0, 1, 2


def conic_weights(
    target: Imset, generators: Sequence[Imset], *, integral: bool = False
) -> dict[int, Fraction] | None:
    """Positive weights, by index, with Σ weight · generator = target; None if there are none.

    HiGHS proposes the weights in floating point. Those returned hold in exact arithmetic.
    """
    if not target:
        return {}
    proposal = _propose(target, generators, integral) if generators else None
    if proposal is None:
        return None
    if integral:
        weights = {index: Fraction(round(x)) for index, x in enumerate(proposal)}
    else:
        used = {index: generators[index] for index, x in enumerate(proposal) if x > _NOISE}
        weights = _solve_exactly(target, used)
    weights = {index: weight for index, weight in sorted(weights.items()) if weight > 0}
    _verify(target, generators, weights)
    return weights


def _propose(target: Imset, generators: Sequence[Imset], integral: bool) -> list[float] | None:
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    row_of = {members: row for row, members in enumerate(target)}
    entries = [
        (float(value), row_of.setdefault(members, len(row_of)), column)
        for column, generator in enumerate(generators)
        for members, value in generator.items()
    ]
    values, rows, columns = zip(*entries, strict=True)
    result = linprog(
        [0] * len(generators),
        A_eq=coo_array((values, (rows, columns)), shape=(len(row_of), len(generators))),
        b_eq=[*target.values()] + [0] * (len(row_of) - len(target)),
        integrality=int(integral),
        options={"mip_rel_gap": 0, "time_limit": MOST_SECONDS},
    )
    if result.status == _OUT_OF_TIME:
        raise InputError(f"the search for a decomposition is undecided after {MOST_SECONDS} s")
    if result.status not in (_SOLVED, _INFEASIBLE):
        raise ArithmeticError(f"HiGHS gave no answer: {result.message}")
    return list(result.x) if result.status == _SOLVED else None


def _solve_exactly(target: Imset, generators: dict[int, Imset]) -> dict[int, Fraction]:
    """Sparse Gaussian elimination. The generators of an LP's vertex are linearly independent."""
    by_set: defaultdict[frozenset[str], _Equation] = defaultdict(dict)
    for index, imset in {**generators, _CONSTANT: target}.items():
        for members, value in imset.items():
            by_set[members][index] = Fraction(value)
    equations = list(by_set.values())
    pivots = []
    while equations := [equation for equation in equations if equation]:
        # The shortest equation causes the least fill-in.
        shortest = min(equations, key=len)
        pivot, index = dict(shortest), max(shortest)
        if index == _CONSTANT:
            raise ArithmeticError("HiGHS's solution fails in exact arithmetic")
        pivots.append((index, pivot))
        for equation in equations:
            if index in equation:
                _subtract(equation, pivot, equation[index] / pivot[index])
    weights: dict[int, Fraction] = {}
    for index, pivot in reversed(pivots):
        settled = sum(value * weights.get(other, 0) for other, value in pivot.items())
        weights[index] = (pivot.get(_CONSTANT, Fraction()) - settled) / pivot[index]
    return weights


def _subtract(equation: _Equation, pivot: _Equation, factor: Fraction) -> None:
    for index, value in pivot.items():
        equation[index] = equation.get(index, 0) - factor * value
        if not equation[index]:
            del equation[index]


def _verify(target: Imset, generators: Sequence[Imset], weights: dict[int, Fraction]) -> None:
    totals: defaultdict[frozenset[str], Fraction] = defaultdict(Fraction)
    for index, weight in weights.items():
        for members, value in generators[index].items():
            totals[members] += weight * value
    if {members: total for members, total in totals.items() if total} != dict(target):
        raise ArithmeticError("HiGHS's solution fails in exact arithmetic")
