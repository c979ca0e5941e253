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
            linked.setdefault(name, set()).update(scope)

    def shape(name: Key) -> list[int]:
        return [arity[other] for other in linked[name]]

    costs = {name: math.prod(shape(name)) for name in linked if name not in kept}
    while costs:
        name = min(costs, key=costs.__getitem__)
        yield name, shape(name)
        del costs[name]
        others = linked.pop(name) - {name}
        for other in others:
            linked[other] = (linked[other] | others) - {name}
            if other in costs:
                costs[other] = math.prod(shape(other))


def elimination_order(
    scopes: Sequence[Sequence[Key]], arity: Mapping[Key, int], kept: Sequence[Key]
) -> tuple[list[Key], int]:
    """The variables to sum out, and the size of the largest table, which must be allowed."""
    shapes = dict(elimination_steps(scopes, arity, kept))
    largest = max([[arity[name] for name in kept], *shapes.values()], key=math.prod)
    check_cells("exact inference", largest)
    return list(shapes), math.prod(largest)


def eliminate(
    factors: list[Factor],
    order: Sequence[Hashable],
    kept: Sequence[Hashable],
    logarithms: bool = False,
) -> Floats:
    """The product of the factors, summed over `order`, with the axes `kept`."""
    times, plus = (np.add, np.logaddexp) if logarithms else (np.multiply, np.add)

    def product(first: Factor, second: Factor) -> Factor:
        scope = tuple(dict.fromkeys(first.scope + second.scope))
        return Factor(scope, times(spread(first, scope), spread(second, scope)))

    for name in order:
        scope, values = reduce(product, (factor for factor in factors if name in factor.scope))
        rest = tuple(other for other in scope if other != name)
        factors = [factor for factor in factors if name not in factor.scope]
        factors.append(Factor(rest, plus.reduce(values, scope.index(name))))
    return spread(reduce(product, factors, Factor((), np.array(times.identity, float))), kept)


def spread(factor: Factor, scope: Sequence[Hashable]) -> NDArray[Any]:
    """The factor's values with the axes of a larger scope, ready to broadcast."""
    axes = [factor.scope.index(name) for name in scope if name in factor.scope]
    index = tuple(slice(None) if name in factor.scope else None for name in scope)
    return factor.values.transpose(axes)[index]
