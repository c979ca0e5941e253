"""Families with one or many sets of parameter values, so that a posterior's draws go together.

Each array's first axis runs over the sets. A row says in its column `DRAW` which one it uses.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imsetlp.networks.inference.drawing import Columns, draw_states
from imsetlp.networks.inference.elimination import Factor, spread
from imsetlp.networks.inference.families import members
from imsetlp.runtime.arrays import Floats

DRAW = "\0draw"  # No file holds a null character, so this is no variable's name.
# A posterior rules nothing out, so none of its probabilities may round to zero.
LEAST_PROBABILITY = 1e-100
_WHOLE_AXES = repeat(slice(None))


@dataclass(frozen=True, eq=False)
class Probabilities:
    """A category's table, with the axes (draw, *parents, child)."""

    child: str
    parents: tuple[str, ...]
    table: Floats

    @cached_property
    def has_zeros(self) -> bool:
        return not self.table.all()

    @cached_property
    def whole(self) -> Factor:
        return Factor((DRAW, *members(self)), self.table)

    def factor(self, columns: Columns) -> tuple[Sequence[str], Floats]:
        """The entries that agree with each row, along the axes (row, *unknown members)."""
        scope = (DRAW, *self.parents, self.child)
        known = [axis for axis, name in enumerate(scope) if name in columns]
        free = [axis for axis, name in enumerate(scope) if name not in columns]
        values = self.table.transpose(known + free)[tuple([columns[scope[k]] for k in known])]
        return (DRAW, *[scope[axis] for axis in free]), values

    def factor_at(self, codes: Mapping[str, int]) -> tuple[Sequence[str], Floats]:
        """`factor` for one row and the first draw, as a view with no axis for the rows."""
        scope, values = first = self._first
        if codes.keys().isdisjoint(scope):
            return first
        index = tuple(map(codes.get, scope, _WHOLE_AXES))
        return [*filterfalse(codes.__contains__, scope)], values[index]

    @cached_property
    def _first(self) -> tuple[Sequence[str], Floats]:
        return members(self), self.table[0]

    def log_probability(self, columns: Columns) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.table[tuple(columns[m] for m in (DRAW, *members(self)))]))

    def draw(self, columns: Columns, count: int, random: np.random.Generator) -> NDArray[Any]:
        return draw_states(self.table, (DRAW, *self.parents), columns, count, random)

    def reversed(self, head: "Probabilities") -> tuple["Probabilities", "Probabilities"]:
        """This family and its child's, with the covered arrow between them turned round."""
        scope = (DRAW, *self.parents, head.child, self.child)
        joint = np.maximum(spread(self.whole, scope) * spread(head.whole, scope), 1e-300)
        marginal = joint.sum(axis=-1)
        return (
            Probabilities(self.child, (*self.parents, head.child), joint / marginal[..., None]),
            Probabilities(head.child, self.parents, marginal),
        )


@dataclass(frozen=True, eq=False)
class Linear:
    """A measurement's regression. Each array has the axes (draw, *categories), which are sorted."""

    child: str
    categories: tuple[str, ...]
    intercepts: Floats
    slopes: Mapping[str, Floats]
    variances: Floats

    @property
    def parents(self) -> tuple[str, ...]:
        return (*self.categories, *self.slopes)

    def log_probability(self, columns: Columns) -> Floats:
        mean, variance = self._moments(columns)
        squares = (columns[self.child] - mean) ** 2 / variance
        return np.asarray(-(squares + np.log(2 * math.pi * variance)) / 2)

    def draw(self, columns: Columns, count: int, random: np.random.Generator) -> NDArray[Any]:
        mean, variance = self._moments(columns)
        return np.asarray(mean + np.sqrt(variance) * random.standard_normal(count))

    def equation(self, columns: Columns, unknown: Sequence[str]) -> tuple[Floats, Floats, Floats]:
        at_zero = {**columns, **dict.fromkeys(unknown, np.zeros(1))}
        mean, variance = self._moments(at_zero)
        deviation, group = np.sqrt(variance), self._group(columns)
        weights = np.zeros((*deviation.shape, len(unknown)))
        for place, name in enumerate(unknown):
            if name == self.child:
                weights[..., place] = 1 / deviation
            elif name in self.slopes:
                weights[..., place] = -self.slopes[name][group] / deviation
        return weights, (at_zero[self.child] - mean) / deviation, deviation

    def slope_variance(self, columns: Columns) -> Floats:
        return np.zeros(())

    def reversed(self, head: "Linear") -> tuple["Linear", "Linear"]:
        """This family and its child's, with the covered arrow between them turned round."""
        link = head.slopes[self.child]
        intercepts = head.intercepts + link * self.intercepts
        slopes = {name: head.slopes[name] + link * own for name, own in self.slopes.items()}
        variances = head.variances + link**2 * self.variances
        back = link * self.variances / variances
        turned = Linear(
            self.child,
            self.categories,
            self.intercepts - back * intercepts,
            {name: own - back * slopes[name] for name, own in self.slopes.items()}
            | {head.child: back},
            self.variances * head.variances / variances,
        )
        return turned, Linear(head.child, self.categories, intercepts, slopes, variances)

    def _group(self, columns: Columns) -> tuple[NDArray[Any], ...]:
        return tuple(columns[name] for name in (DRAW, *self.categories))

    def _moments(self, columns: Columns) -> tuple[Floats, Floats]:
        group = self._group(columns)
        terms = (slopes[group] * columns[name] for name, slopes in self.slopes.items())
        return sum(terms, self.intercepts[group]), self.variances[group]
