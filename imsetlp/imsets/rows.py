"""The linear constraints whose integer points are the standard imsets (Studený and Haws, 2013)."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from imsetlp.errors import InputError
from imsetlp.graphs.sets import at_most, set_text, subsets
from imsetlp.imsets.imset import Imset, signed_sum

# A row has up to 2^n coefficients.
MOST_VARIABLES = 16
# Six variables have 7,828,352 specific rows, and seven have over 10^12.
MOST_VARIABLES_SPECIFIC = 6

_COMPARISONS = {"==": operator.eq, "<=": operator.le, ">=": operator.ge}


@dataclass(frozen=True)
class Row:
    """The constraint Σ_T coefficients[T] · u(T) `sense` `bound`. The `label` says which it is.

    >>> row = next(cluster_rows(["A", "B", "C"]))
    >>> print(row)
    cluster {A, B}: u{A, B} + u{A, B, C} >= 0
    >>> row.by_mask(["A", "B", "C"])
    {3: 1, 7: 1}
    """

    label: str
    coefficients: Imset
    sense: Literal["==", "<=", ">="]
    bound: int

    def value(self, u: Imset) -> int:
        """The left-hand side at `u`."""
        return sum(value * self.coefficients[members] for members, value in u.items())

    def holds(self, u: Imset) -> bool:
        """Whether `u` satisfies the row."""
        return bool(_COMPARISONS[self.sense](self.value(u), self.bound))

    def by_mask(self, names: Sequence[str]) -> dict[int, int]:
        """The non-zero coefficients by bit mask, where bit i stands for `names[i]`."""
        bit = {name: 1 << place for place, name in enumerate(names)}
        if missing := [name for name in self.coefficients.names if name not in bit]:
            raise InputError(f"the row's variable {missing[0]!r} is not among the names given")
        return {sum(map(bit.__getitem__, members)): k for members, k in self.coefficients.items()}

    def __str__(self) -> str:
        left = signed_sum(self.coefficients, lambda members: f"u{members}")
        return f"{self.label}: {left} {self.sense} {self.bound}"


def equality_rows(names: Iterable[str]) -> Iterator[Row]:
    """Lazily, Σ_T u(T) = 0 and then Σ_{T∋j} u(T) = 0 for each j. Up to 16 variables."""
    ordered = at_most(MOST_VARIABLES, names, "listing the equalities")

    def row(core: tuple[str, ...]) -> Row:
        terms = ((members, 1) for members in subsets(ordered) if members.issuperset(core))
        return Row(f"equality {set_text(core)}", Imset(terms, ordered), "==", 0)

    return map(row, chain([()], zip(ordered)))


def cluster_rows(names: Iterable[str]) -> Iterator[Row]:
    """Lazily, Σ_T max(0, |T ∩ C| − 1) u(T) ≥ 0 for each C with |C| ≥ 2. Up to 16 variables."""
    ordered = at_most(MOST_VARIABLES, names, "listing the cluster rows")

    def row(cluster: frozenset[str]) -> Row:
        terms = ((members, max(0, len(members & cluster) - 1)) for members in subsets(ordered))
        return Row(f"cluster {set_text(cluster)}", Imset(terms, ordered), ">=", 0)

    return map(row, subsets(ordered, min_size=2))


def specific_rows(names: Iterable[str]) -> Iterator[Row]:
    """Lazily, Σ_{T∈𝒜} u(T) ≤ 1 for each non-empty class 𝒜 of non-empty sets closed upwards.

    A row's label lists the minimal sets of its class. Up to 6 variables: beyond that,
    `most_violated_specific_class` finds the row that is needed.
    """
    ordered = at_most(MOST_VARIABLES_SPECIFIC, names, "listing the specific rows")
    sets = list(subsets(ordered, min_size=1))

    def row(minimal: tuple[frozenset[str], ...]) -> Row:
        terms = ((members, 1) for members in sets if any(map(members.issuperset, minimal)))
        return Row(f"specific {' '.join(map(set_text, minimal))}", Imset(terms, ordered), "<=", 1)

    return map(row, _antichains(sets))


def _antichains(sets: list[frozenset[str]]) -> Iterator[tuple[frozenset[str], ...]]:
    """Each non-empty choice of sets of which none contains another. Small sets must come first."""
    for place, first in enumerate(sets):
        yield (first,)
        for rest in _antichains([later for later in sets[place + 1 :] if not first <= later]):
            yield (first, *rest)
