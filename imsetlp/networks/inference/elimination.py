"""Variable elimination: the sum of a product of tables."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from imsetlp.errors import InputError
from imsetlp.runtime.arrays import Floats

Key = TypeVar("Key", bound=Hashable)

MOST_CELLS = 2**24  # 128 MiB of floats, and elimination holds a few such tables at once.
_MOST_AXES = 50  # NumPy allows 64, and callers add a few of their own.
_MOST_OPERANDS = 3  # NumPy's einsum has quick loops for up to three arrays.


class Factor(NamedTuple):
    """A table with one axis for each variable of its scope."""

    scope: tuple[Hashable, ...]
    values: NDArray[Any]


def check_cells(what: str, shape: Sequence[int]) -> None:
    """Refuse a table before it is built."""
    if (cells := math.prod(shape)) > MOST_CELLS:
        raise InputError(f"{what} needs {cells:,} cells, over the limit of {MOST_CELLS:,}")
    if len(shape) > _MOST_AXES:
        raise InputError(f"{what} needs {len(shape)} axes, over the limit of {_MOST_AXES}")


def elimination_steps(
    scopes: Sequence[Sequence[Key]], arity: Mapping[Key, int], kept: Sequence[Key] = ()
) -> Iterator[tuple[Key, list[int]]]:
    """Each variable to sum out, greedily by the smallest table, with that table's shape."""
    linked: dict[Key, set[Key]] = {}
    for scope in scopes:
        for name in scope:
            if name in linked:
                linked[name].update(scope)
            else:
                linked[name] = {*scope}

    states = arity.__getitem__
    costs = {name: math.prod(map(states, own)) for name, own in linked.items() if name not in kept}
    while costs:
        name = min(costs, key=costs.__getitem__)
        others = linked.pop(name)
        yield name, list(map(states, others))
        del costs[name]
        others.remove(name)
        for other in others:
            own = linked[other]
            own |= others
            own.remove(name)
            if other in costs:
                costs[other] = math.prod(map(states, own))


def elimination_order(
    scopes: Sequence[Sequence[Key]], arity: Mapping[Key, int], kept: Sequence[Key]
) -> tuple[list[Key], int]:
    """The variables to sum out, and the size of the largest table, which must be allowed."""
    shapes = dict(elimination_steps(scopes, arity, kept))
    largest = max([[arity[name] for name in kept], *shapes.values()], key=math.prod)
    check_cells("exact inference", largest)
    return list(shapes), math.prod(largest)


def contract(factors: list[Factor], order: Sequence[Hashable], kept: Sequence[Hashable]) -> Floats:
    """The product of the factors, summed over `order`, with the axes `kept`.

    Each factor waits in the bucket of its first variable to be summed out (Dechter, 1999).
    """
    last = len(order)
    turn: dict[Hashable, int] = dict.fromkeys(kept, last) | dict(
        zip(order, range(last), strict=True)
    )
    buckets: list[list[Factor]] = [[] for _ in range(last + 1)]
    for factor in factors:
        buckets[min(map(turn.__getitem__, factor.scope), default=last)].append(factor)
    for name, bucket in zip(order, buckets, strict=False):
        summed = _product(bucket, name)
        buckets[min(map(turn.__getitem__, summed.scope), default=last)].append(summed)
    return spread(_product(buckets[last] or [Factor((), np.ones(()))], None), kept)


def _product(factors: list[Factor], summed: Hashable) -> Factor:
    """With the variable `summed` summed out, in the same pass as the last multiplication."""
    if len(factors) > _MOST_OPERANDS:
        factors = sorted(factors, key=lambda factor: factor.values.size)
        while len(factors) > _MOST_OPERANDS:
            factors[:_MOST_OPERANDS] = [_product(factors[:_MOST_OPERANDS], None)]
    axes: dict[Hashable, int] = {}
    operands: list[Any] = []
    for scope, values in factors:
        for name in scope:
            if name not in axes:
                axes[name] = len(axes)
        operands += values, [*map(axes.__getitem__, scope)]
    axes.pop(summed, None)
    return Factor(tuple(axes), np.einsum(*operands, list(axes.values())))


def eliminate(factors: list[Factor], order: Sequence[Hashable], kept: Sequence[Hashable]) -> Floats:
    """As `contract`, for factors and a result that are logarithms."""

    def product(first: Factor, second: Factor) -> Factor:
        scope = tuple(dict.fromkeys(first.scope + second.scope))
        return Factor(scope, spread(first, scope) + spread(second, scope))

    for name in order:
        scope, values = reduce(product, (factor for factor in factors if name in factor.scope))
        rest = tuple(other for other in scope if other != name)
        factors = [factor for factor in factors if name not in factor.scope]
        factors.append(Factor(rest, np.logaddexp.reduce(values, scope.index(name))))
    return spread(reduce(product, factors, Factor((), np.zeros(()))), kept)


def spread(factor: Factor, scope: Sequence[Hashable]) -> NDArray[Any]:
    """The factor's values with the axes of a larger scope, ready to broadcast."""
    axes = [factor.scope.index(name) for name in scope if name in factor.scope]
    index = tuple(slice(None) if name in factor.scope else None for name in scope)
    return factor.values.transpose(axes)[index]
