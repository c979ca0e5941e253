"""A network's distribution as an arithmetic circuit (Darwiche, 2003).

Variable elimination is written down once, as a list of multiplications. With one indicator for each
state, a pass forwards and a pass backwards give P(evidence, X = x) for every X and x at once.
"""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple, cast

import numpy as np

from imsetlp.errors import InputError
from imsetlp.networks.inference.elimination import Factor, elimination_steps, spread
from imsetlp.runtime.arrays import Floats, Indices, Ints
from imsetlp.runtime.jit import step

# Each occupied cell takes a pass through all the products, so more would never finish.
_MOST_PRODUCTS = 5_000_000


class Circuit(NamedTuple):
    """Nodes are the indicators, the probabilities, and then sums of products. The root is last."""

    first: Ints  # variable v has the indicators first[v]:first[v + 1]
    start: Floats  # the value of each node before a pass
    products: Indices  # rows (sum, left, right): add left · right to sum


def circuit_of(families: Sequence[Sequence[int]], tables: Sequence[Floats]) -> Circuit:
    """`families[v]` lists the axes of `tables[v]`, which end with v."""
    return _Builder([table.shape[-1] for table in tables]).build(families, tables)


class _Builder:
    """Its factors hold the numbers of nodes, in place of probabilities."""

    def __init__(self, arity: list[int]) -> None:
        self.arity: dict[Hashable, int] = dict(enumerate(arity))
        self.size, self.length = 0, 0
        self.products: list[Ints] = []

    def build(self, families: Sequence[Sequence[int]], tables: Sequence[Floats]) -> Circuit:
        factors = [self._new([v]) for v in range(len(tables))]
        factors += [self._new(family) for family in families]
        root = self._new([])
        leaves = np.concatenate([np.ones(sum(self.arity.values())), *map(np.ravel, tables), [1.0]])
        for v, _ in elimination_steps([f.scope for f in factors], self.arity):
            bucket = sorted((f for f in factors if v in f.scope), key=lambda f: f.values.size)
            product = bucket[0]
            for factor in bucket[1:]:
                product = self._multiply(product, factor, v if factor is bucket[-1] else None)
            factors = [*(f for f in factors if v not in f.scope), product]
        for factor in factors:
            root = self._multiply(root, factor, None)
        start = np.append(leaves, np.zeros(self.size - len(leaves)))
        products = np.concatenate(self.products).astype(np.uint32)
        return Circuit(np.cumsum([0, *self.arity.values()]), start, products)

    def _shape(self, scope: Sequence[Hashable]) -> list[int]:
        return [self.arity[v] for v in scope]

    def _new(self, scope: Sequence[Hashable]) -> Factor:
        shape, first = self._shape(scope), self.size
        self.size += math.prod(shape)
        return Factor(tuple(scope), np.arange(first, self.size).reshape(shape))

    def _multiply(self, left: Factor, right: Factor, summed_out: Hashable | None) -> Factor:
        scope = sorted(cast(set[int], {*left.scope, *right.scope}))
        self.length += math.prod(self._shape(scope))
        if self.length > _MOST_PRODUCTS:
            raise InputError(
                f"the prior network is too dense: a marginal takes over {_MOST_PRODUCTS:,} "
                "products; imaginary cases drawn from it can stand in (--score lml --cases)"
            )
        result = self._new([v for v in scope if v != summed_out])
        nodes = [spread(factor, scope) for factor in (result, left, right)]
        self.products.append(np.stack(np.broadcast_arrays(*nodes), axis=-1).reshape(-1, 3))
        return result


@step
def reset(circuit: Circuit, value: Floats) -> None:
    for node in range(len(value)):
        value[node] = circuit.start[node]


@step
def observe(circuit: Circuit, value: Floats, variable: int, state: int) -> None:
    for node in range(circuit.first[variable], circuit.first[variable + 1]):
        value[node] = node == circuit.first[variable] + state


@step
def propagate(circuit: Circuit, value: Floats, slope: Floats) -> None:
    """Leave P(evidence, X = x) in `slope`, at the indicator of each unobserved X and its x."""
    products = circuit.products
    for k in range(len(products)):
        value[products[k, 0]] += value[products[k, 1]] * value[products[k, 2]]
    for node in range(len(slope)):
        slope[node] = node == len(slope) - 1
    for k in range(len(products) - 1, -1, -1):
        above, left, right = slope[products[k, 0]], products[k, 1], products[k, 2]
        slope[left] += above * value[right]
        slope[right] += above * value[left]
