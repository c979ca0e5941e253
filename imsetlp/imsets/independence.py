"""Conditional independence statements, and the imsets that stand for them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

from imsetlp.graphs.sets import at_most, disjoint_sets, subsets
from imsetlp.imsets.imset import Imset
from imsetlp.names import in_order

MOST_VARIABLES = 16


@dataclass(frozen=True, init=False, repr=False)
class Independence:
    """The statement that `left` and `right` are independent given `given`.

    Each is a name or a collection of names. The two sides are kept in a fixed order, so a
    statement equals its mirror image.

    >>> print(Independence("A", ["B", "C"], given="D"))
    A ⊥ B, C | D
    """

    left: tuple[str, ...]
    right: tuple[str, ...]
    given: tuple[str, ...]

    def __init__(
        self, left: Iterable[str], right: Iterable[str], given: Iterable[str] = ()
    ) -> None:
        *sides, condition = map(in_order, disjoint_sets(left, right, given))
        object.__setattr__(self, "left", min(sides))
        object.__setattr__(self, "right", max(sides))
        object.__setattr__(self, "given", condition)

    @property
    def imset(self) -> Imset:
        """The semi-elementary imset δ_ABC + δ_C − δ_AC − δ_BC of A ⊥ B | C."""
        a, b, c = self.left, self.right, self.given
        return Imset([(a + b + c, 1), (c, 1), (a + c, -1), (b + c, -1)])

    def __repr__(self) -> str:
        return f"Independence({self.left!r}, {self.right!r}, given={self.given!r})"

    def __str__(self) -> str:
        sides = " ⊥ ".join(", ".join(side) or "∅" for side in (self.left, self.right))
        return f"{sides} | {', '.join(self.given)}" if self.given else sides


def semi_elementary_imset(
    left: Iterable[str], right: Iterable[str], given: Iterable[str] = ()
) -> Imset:
    """δ_ABC + δ_C − δ_AC − δ_BC, for disjoint sets A = `left`, B = `right` and C = `given`."""
    return Independence(left, right, given).imset


def elementary_imset(left: str, right: str, given: Iterable[str] = ()) -> Imset:
    """The semi-elementary imset of two single variables.

    >>> print(elementary_imset("A", "B", given="C"))
    δ{C} − δ{A, C} − δ{B, C} + δ{A, B, C}
    """
    return semi_elementary_imset([left], [right], given)


def elementary_statements(names: Iterable[str]) -> Iterator[Independence]:
    """Lazily, the n(n − 1)/2 · 2^(n−2) statements about two single variables, for n ≤ 16."""
    ordered = at_most(MOST_VARIABLES, names, "listing the elementary statements")
    return (
        Independence(left, right, given)
        for left, right in combinations(ordered, 2)
        for given in subsets([name for name in ordered if name not in (left, right)])
    )
