"""Variable elimination: the sum of a product of tables."""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from string import ascii_letters
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from imsetlp.errors import InputError
from imsetlp.runtime.arrays import Floats

Key = TypeVar("Key", bound=Hashable)

MOST_CELLS = 2**24  # 128 MiB of floats, and elimination holds a few such tables at once.
_MOST_AXES = 50  # NumPy allows 64, and callers add a few of their own.
# NumPy's einsum has quick loops for up to three arrays. On few cells, one slow call costs less.
_QUICK_OPERANDS, _FEW_CELLS, _MOST_OPERANDS = 3, 128, 16
# Past a table of so many cells, it pays to find an order for the variables that are left.
_WORTH_PLANNING = 512
_FIRST_SYMBOL = ord("A")  # It comes after the punctuation of einsum's subscripts.
_ONE = np.ones(())

_Term = tuple[str, Floats]  # A factor whose scope has a character for each variable.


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
    names, place = list(costs), dict(zip(costs, itertools.count()))
    waiting = sorted(zip(costs.values(), itertools.count()))
    while costs:
        cost, number = heapq.heappop(waiting)
        if costs.get(name := names[number]) != cost:  # A later entry has taken its place.
            continue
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
                heapq.heappush(waiting, (costs[other], place[other]))


def standing_turns(scopes: Sequence[Sequence[Key]], arity: Mapping[Key, int]) -> dict[Key, int]:
    """Each variable's turn in one order for a whole network, which suits most parts of it too.

    Once the tables are too large to be of use, the rest follow as they stand.
    """
    steps = elimination_steps(scopes, arity)
    useful = itertools.takewhile(lambda step: math.prod(step[1]) <= MOST_CELLS, steps)
    return dict(zip(dict.fromkeys([*dict(useful), *arity]), itertools.count()))


def elimination_order(
    scopes: Sequence[Sequence[Key]], arity: Mapping[Key, int], kept: Sequence[Key]
) -> tuple[list[Key], int]:
    """The variables to sum out, and the size of the largest table, which must be allowed."""
    shapes = dict(elimination_steps(scopes, arity, kept))
    largest = max([[arity[name] for name in kept], *shapes.values()], key=math.prod)
    check_cells("exact inference", largest)
    return list(shapes), math.prod(largest)


def contract(
    factors: Iterable[tuple[Sequence[Key], NDArray[Any]]],
    order: Sequence[Key],
    kept: Sequence[Key],
    arity: Mapping[Key, int],
    planned: bool = False,
) -> tuple[Floats, int] | None:
    """The product of the factors, summed over `order`, with the axes `kept`; and the cells it took.

    Each factor waits in the bucket of its first variable to be summed out (Dechter, 1999). Unless
    the order was `planned` for these factors, it is followed only while the tables are small. The
    answer is None if a table would be too large.
    """
    # A variable is one character, and these rise with its turn. Scopes are then einsum's strings.
    names = [*order, *kept]
    symbols = "".join(map(chr, range(_FIRST_SYMBOL, _FIRST_SYMBOL + len(names))))
    symbol_of = dict(zip(names, symbols, strict=True)).__getitem__
    states = dict(zip(symbols, map(arity.__getitem__, names), strict=True))
    axes, work = symbols[len(order) :], 0
    if (last_cells := math.prod(map(states.__getitem__, axes))) > MOST_CELLS:
        return None
    buckets: defaultdict[str, list[_Term]] = defaultdict(list)
    for members, values in factors:
        scope = "".join(map(symbol_of, members))
        buckets[min(scope) if scope else ""].append((scope, values))
    for symbol in symbols[: len(order)]:
        scopes, tables = zip(*buckets[symbol], strict=True)
        scope = "".join(sorted({*"".join(scopes)}))
        if (cells := math.prod(map(states.__getitem__, scope))) > _WORTH_PLANNING and not planned:
            found = _contract_by_plan([*itertools.chain(*buckets.values())], axes, states)
            return found and (found[0], work + found[1])
        del buckets[symbol]
        work, rest = work + cells, scope[1:]
        buckets[rest[:1]].append((rest, _product(scopes, tables, scope, rest, cells)))
    scopes, tables = zip(("", _ONE), *itertools.chain(*buckets.values()), strict=True)
    return _product(scopes, tables, axes, axes, last_cells), work + last_cells


def _contract_by_plan(
    terms: list[_Term], kept: str, arity: Mapping[str, int]
) -> tuple[Floats, int] | None:
    order = []
    for symbol, shape in elimination_steps([scope for scope, _ in terms], arity, [*kept]):
        if math.prod(shape) > MOST_CELLS:
            return None
        order.append(symbol)
    return contract(terms, order, kept, arity, planned=True)


def _product(
    scopes: Sequence[str], tables: Sequence[Floats], whole: str, kept: str, cells: int
) -> Floats:
    """Of the `whole` scope, what is not `kept` is summed out with the last multiplication."""
    if len(tables) > _QUICK_OPERANDS and (
        len(tables) > _MOST_OPERANDS or max(cells, tables[-1].size) > _FEW_CELLS
    ):
        terms = sorted(zip(scopes, tables, strict=True), key=lambda term: term[1].size)
        while len(terms) > _QUICK_OPERANDS:
            scopes, tables = zip(*terms[:_QUICK_OPERANDS], strict=True)
            own = "".join(sorted({*"".join(scopes)}))
            terms[:_QUICK_OPERANDS] = [(own, _product(scopes, tables, own, own, cells))]
        scopes, tables = zip(*terms, strict=True)
    letters = str.maketrans(whole, ascii_letters[: len(whole)])
    product: Floats = np.einsum(f"{','.join(scopes)}->{kept}".translate(letters), *tables)
    return product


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
