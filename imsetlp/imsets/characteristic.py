"""The characteristic imset, and the Möbius maps between it and the standard imset."""

from collections import defaultdict
from collections.abc import Mapping

from imsetlp.errors import InputError
from imsetlp.graphs import GraphLike
from imsetlp.graphs.sets import set_text
from imsetlp.imsets.imset import Imset
from imsetlp.imsets.standard import check_equalities, family_terms, standard_imset

MOST_SETS = 2**18  # Each is a Python set, so many more would take gigabytes.


def characteristic_imset(graph: GraphLike) -> Imset:
    """c(S) = 1 when S has two or more members and one of them has all the others as parents.

    >>> print(characteristic_imset({"A": [], "B": [], "C": ["A", "B"]}))
    δ{A, C} + δ{B, C} + δ{A, B, C}
    """
    return to_characteristic(standard_imset(graph))


def to_characteristic(u: Imset) -> Imset:
    """c(S) = 1 − Σ_{T⊇S} u(T) for |S| ≥ 2, for any `u` that meets the equalities."""
    check_equalities(u, "the imset has no characteristic imset")
    sums = _superset_sums(family_terms(u), sign=1)
    return Imset({members: -total for members, total in sums.items() if len(members) > 1}, u.names)


def from_characteristic(c: Imset) -> Imset:
    """The inverse of `to_characteristic`: u(T) = Σ_{S⊇T} (−1)^|S∖T| (1 − c(S)).

    >>> print(from_characteristic(Imset({("A", "B"): 1, ("B", "C"): 1})))
    δ{B} − δ{A, B} − δ{B, C} + δ{A, B, C}
    """
    for members in c:
        if len(members) < 2:
            raise InputError(
                "a characteristic imset has values only on sets of two or more variables, "
                f"not on {set_text(members)!r}"
            )
    extended = {**c, **{frozenset([name]): 1 for name in c.names}}
    terms = [(members, -total) for members, total in _superset_sums(extended, sign=-1).items()]
    return Imset([*terms, (c.names, 1), ((), -1)], c.names)


def _superset_sums(values: Mapping[frozenset[str], int], sign: int) -> dict[frozenset[str], int]:
    """S ↦ Σ_{T⊇S} sign^|T∖S| values(T), one variable at a time, on the subsets that occur."""
    _check_count(2 ** max(map(len, values), default=0))
    sums: dict[frozenset[str], int] = {}
    sets_with: defaultdict[str, list[frozenset[str]]] = defaultdict(list)

    def add(members: frozenset[str], value: int) -> None:
        if members not in sums:
            sums[members] = 0
            _check_count(len(sums))
            for member in members:
                sets_with[member].append(members)
        sums[members] += value

    for members, value in values.items():
        add(members, value)
    for name in sets_with:
        for members in sets_with[name]:
            add(members - {name}, sign * sums[members])
    return sums


def _check_count(sets: int) -> None:
    if sets > MOST_SETS:
        raise InputError(
            f"the Möbius maps are limited to {MOST_SETS:,} sets, and this one needs more: "
            "a family of k variables has 2^k subsets"
        )
