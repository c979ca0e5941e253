"""Structural and combinatorial imsets, and the implication that they define."""

from collections.abc import Iterable
from fractions import Fraction

from imsetlp.errors import InputError
from imsetlp.graphs.sets import at_most
from imsetlp.imsets.cone import conic_weights
from imsetlp.imsets.imset import Imset
from imsetlp.imsets.independence import Independence, elementary_statements

MOST_VARIABLES = 8
# Keeps a difference of 1 far above the solver's tolerances.
LARGEST_VALUE = 10_000


def structural_decomposition(u: Imset) -> dict[Independence, Fraction] | None:
    """Positive rational weights with which elementary imsets add up to `u`, or None.

    A linear programme, for up to 8 variables in the sets of `u` and values up to ±10,000.
    """
    return _decompose(u, integral=False)


def combinatorial_decomposition(u: Imset) -> dict[Independence, int] | None:
    """Positive integer weights with which elementary imsets add up to `u`, or None.

    An integer programme, with the limits of `structural_decomposition`. It gives up with an
    error after a minute, which dense imsets on 8 variables can take.

    >>> combinatorial_decomposition(2 * Independence("A", "B").imset)
    {Independence(('A',), ('B',), given=()): 2}
    """
    weights = _decompose(u, integral=True)
    return None if weights is None else {statement: int(k) for statement, k in weights.items()}


def is_structural(u: Imset) -> bool:
    """Whether `u` is a combination of elementary imsets with non-negative rational weights."""
    return structural_decomposition(u) is not None


def is_combinatorial(u: Imset) -> bool:
    """Whether `u` is a sum of elementary imsets, with repeats allowed."""
    return combinatorial_decomposition(u) is not None


def structurally_implies(
    premises: Iterable[Independence] | Imset, conclusion: Independence
) -> bool:
    """Whether k·u − v is structural for some k: u sums the premises' imsets, v is the conclusion's.

    True proves that every discrete or regular Gaussian distribution that obeys the premises obeys
    the conclusion. False does not prove the opposite: some valid implications are not structural.
    A structural imset can stand in for the premises. They may mention up to 8 variables.

    >>> premises = [Independence("A", "B"), Independence("A", "C", given="B")]
    >>> structurally_implies(premises, Independence("A", "B", given="C"))
    True
    """
    if isinstance(premises, Imset):
        if not is_structural(premises):
            raise InputError("the premise is not a structural imset, so it states no independences")
        u = premises
    else:
        u = Imset(term for premise in premises for term in _imset_of(premise).items())
    v = _imset_of(conclusion)
    if not u:
        return not v
    generators = [statement.imset for statement in _candidates(u)]
    # −v = Σ weight · elementary − k · u
    return conic_weights(-v, [*generators, -u]) is not None


def _imset_of(statement: Independence) -> Imset:
    if not isinstance(statement, Independence):
        raise InputError(f"expected a statement such as Independence('A', 'B'), not {statement!r}")
    return statement.imset


def _decompose(u: Imset, *, integral: bool) -> dict[Independence, Fraction] | None:
    statements = _candidates(u)
    weights = conic_weights(u, [statement.imset for statement in statements], integral=integral)
    return None if weights is None else {statements[index]: k for index, k in weights.items()}


def _candidates(u: Imset) -> list[Independence]:
    """The elementary statements that can take part in a multiple of `u`.

    Nothing cancels the maximal and minimal sets of a decomposition, so each of its statements
    lies between two sets on which `u` is positive.
    """
    names = at_most(MOST_VARIABLES, frozenset().union(*u), "the search for a decomposition")
    if any(abs(value) > LARGEST_VALUE for value in u.values()):
        raise InputError(
            f"the search for a decomposition is limited to values of ±{LARGEST_VALUE:,}"
        )
    positive = [members for members, value in u.items() if value > 0]

    def fits(statement: Independence) -> bool:
        bottom = frozenset(statement.given)
        top = bottom.union(statement.left, statement.right)
        return any(map(bottom.issuperset, positive)) and any(map(top.issubset, positive))

    return list(filter(fits, elementary_statements(names)))
