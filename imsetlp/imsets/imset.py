"""Imsets: integer-valued functions on the subsets of the variables."""

import html
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from numbers import Integral, Rational
from typing import Any, TypeAlias

from imsetlp.errors import InputError
from imsetlp.graphs.sets import name_set, set_text
from imsetlp.names import in_order, places

# An int, or a Fraction at a point of a relaxation.
Value: TypeAlias = Any
Term: TypeAlias = tuple[Iterable[str], Value]

# A float in JSON is read as the nearest fraction with at most this denominator.
_LARGEST_DENOMINATOR = 10**9
# A fraction with a larger denominator is printed as a decimal.
_LARGEST_DENOMINATOR_PRINTED = 100


class Imset(Mapping[frozenset[str], Value]):
    """A sparse, immutable map from sets of variables to integers.

    `values` is a mapping or a list of (set, integer) pairs; a repeated set adds up. `names`
    defaults to the variables in those sets. Iteration gives the sets whose value is not zero,
    small sets first. Imsets are equal when their values are, whatever their `names`.
    A value may also be a `Fraction`, as at a point of a linear relaxation.

    >>> u = Imset({("A", "B"): 1, "A": -1, "B": -1, (): 1})
    >>> print(2 * u)
    2δ∅ − 2δ{A} − 2δ{B} + 2δ{A, B}
    >>> u[{"B", "A"}], (u - u)[{"A"}]
    (1, 0)
    """

    __slots__ = ("_names", "_values", "_variables")
    # Otherwise a numpy integer times an imset would try to make an array of it.
    __array_ufunc__ = None

    def __init__(
        self, values: Mapping[Any, Value] | Iterable[Term] = (), names: Iterable[str] | None = None
    ) -> None:
        totals: Counter[frozenset[str]] = Counter()
        for members, value in values.items() if isinstance(values, Mapping) else values:
            totals[name_set(members)] += _exact(value)
        mentioned: frozenset[str] = frozenset().union(*totals)
        self._variables = mentioned if names is None else name_set(names)
        self._check_known(mentioned)
        self._names = in_order(self._variables)
        place = places(self._names)
        support = [members for members, value in totals.items() if value]
        support.sort(key=lambda members: (len(members), sorted(map(place.__getitem__, members))))
        self._values = {members: _exact(totals[members]) for members in support}

    @property
    def names(self) -> tuple[str, ...]:
        """The variables N, in canonical order."""
        return self._names

    def to_list(self) -> list[dict[str, Any]]:
        """The non-zero values, ready for JSON: [{"set": [...], "value": k}, ...]."""
        return [
            {"set": list(in_order(members)), "value": k if isinstance(k, int) else float(k)}
            for members, k in self.items()
        ]

    @classmethod
    def from_list(
        cls, entries: Iterable[Mapping[str, Any]], names: Iterable[str] | None = None
    ) -> "Imset":
        """The inverse of `to_list`. Give `names` to keep variables that no entry mentions."""
        try:
            terms = [(entry["set"], _from_json(entry["value"])) for entry in entries]
        except (KeyError, TypeError):
            raise InputError('an imset must be a list of {"set": [...], "value": k}') from None
        return cls(terms, names)

    def __getitem__(self, members: Iterable[str]) -> Value:
        key = name_set(members)
        self._check_known(key)
        return self._values.get(key, 0)

    def __contains__(self, members: object) -> bool:
        return isinstance(members, Iterable) and name_set(members) in self._values

    def __iter__(self) -> Iterator[frozenset[str]]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        return self._values == other._values if isinstance(other, Imset) else NotImplemented

    def __hash__(self) -> int:
        return hash(frozenset(self._values.items()))

    def __add__(self, other: "Imset") -> "Imset":
        if not isinstance(other, Imset):
            return NotImplemented
        terms = [*self._values.items(), *other._values.items()]
        return Imset(terms, self._variables | other._variables)

    def __radd__(self, other: int) -> "Imset":
        """Lets `sum` start from 0."""
        return self if other == 0 else NotImplemented

    def __sub__(self, other: "Imset") -> "Imset":
        return self + -other if isinstance(other, Imset) else NotImplemented

    def __neg__(self) -> "Imset":
        return self * -1

    def __mul__(self, factor: int | Fraction) -> "Imset":
        if not isinstance(factor, Rational):
            return NotImplemented
        terms = [(members, _exact(factor) * value) for members, value in self._values.items()]
        return Imset(terms, self._variables)

    __rmul__ = __mul__

    def __repr__(self) -> str:
        values = {in_order(members): value for members, value in self._values.items()}
        return f"Imset({values!r}, names={self._names!r})"

    def __str__(self) -> str:
        return signed_sum(self, lambda members: f"δ{members}")

    def _repr_html_(self) -> str:
        formula = signed_sum(self, lambda members: f"δ<sub>{html.escape(members)}</sub>")
        # These classes keep MathJax from reading a $ in a name as the start of a formula.
        return f'<span class="tex2jax_ignore mathjax_ignore">{formula}</span>'

    def _check_known(self, members: frozenset[str]) -> None:
        if unknown := members - self._variables:
            raise InputError(f"{in_order(unknown)[0]!r} is not a variable of the imset")


def signed_sum(imset: Imset, symbol: Callable[[str], str]) -> str:
    """The imset as a formula, in which `symbol` turns the text of a set into its term."""
    text = ""
    for members, value in imset.items():
        plus, minus = (" + ", " − ") if text else ("", "−")
        factor = "" if abs(value) == 1 else _size_text(abs(value))
        text += f"{plus if value > 0 else minus}{factor}{symbol(set_text(members))}"
    return text or "0"


def _size_text(size: Value) -> str:
    if isinstance(size, int):
        return str(size)
    return f"({size})" if size.denominator <= _LARGEST_DENOMINATOR_PRINTED else f"{float(size):.4g}"


def _exact(value: object) -> Value:
    """An int wherever the value is whole. A float is refused, since sums must cancel exactly."""
    if isinstance(value, int | Integral):
        return int(value)
    if not isinstance(value, Fraction):
        raise InputError(f"an imset's values must be integers or Fractions, not {value!r}")
    return value.numerator if value.denominator == 1 else value


def _from_json(value: object) -> object:
    if isinstance(value, float) and math.isfinite(value):
        return Fraction(value).limit_denominator(_LARGEST_DENOMINATOR)
    return value
