"""Standard imsets: that of a graph, the way back to a graph, and the list of them all."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator

from imsetlp.errors import InputError
from imsetlp.graphs import DAG, EssentialGraph, GraphLike, as_dag, essential_graph
from imsetlp.graphs.sets import at_most, subsets
from imsetlp.imsets.imset import Imset, Term
from imsetlp.imsets.independence import semi_elementary_imset

MOST_VARIABLES_LISTED = 5  # Five have 8,782 standard imsets, and six have over a million.


def standard_imset(graph: GraphLike) -> Imset:
    """u_G = δ_N − δ_∅ + Σ_i (δ_pa(i) − δ_{i}∪pa(i)), for a mapping of parents, a DAG or a result.

    Two graphs over the same variables have the same standard imset exactly when they are
    Markov equivalent.

    >>> print(standard_imset({"A": [], "B": ["A"], "C": ["B"]}))
    δ{B} − δ{A, B} − δ{B, C} + δ{A, B, C}
    """
    dag = as_dag(graph)
    terms: list[Term] = [(dag.names, 1), ((), -1)]
    for name, parents in dag.parents.items():
        terms += [(parents, 1), ((name, *parents), -1)]
    return Imset(terms, dag.names)


def family_terms(u: Imset) -> Imset:
    """u − δ_N + δ_∅. In a standard imset these terms are no larger than the families."""
    return Imset([*u.items(), (u.names, -1), ((), 1)], u.names)


def check_equalities(u: Imset, refusal: str) -> None:
    """Refuse an imset whose values do not add up to 0, overall and for each variable."""
    if total := sum(u.values()):
        raise InputError(f"{refusal}: its values add up to {total}, not 0")
    totals: Counter[str] = Counter()
    for members, value in u.items():
        totals.update(dict.fromkeys(members, value))
    for name in u.names:
        if totals[name]:
            raise InputError(
                f"{refusal}: its values on the sets with {name!r} add up to {totals[name]}, not 0"
            )


def dag_from_imset(u: Imset) -> DAG:
    """A DAG over `u.names` whose standard imset is `u`. Refuses an imset that is not standard.

    >>> dag_from_imset(Imset({"B": 1, ("A", "B"): -1, ("B", "C"): -1, ("A", "B", "C"): 1}))
    DAG({'A': (), 'B': ('A',), 'C': ('B',)})
    """
    check_equalities(u, "the imset is not standard")
    parents = _peel_sinks(u)
    if parents is None:
        raise InputError(
            "the imset is not standard: it meets the equalities, "
            f"but no DAG over its {len(u.names)} variables has it"
        )
    return DAG(parents)


def essential_graph_from_imset(u: Imset) -> EssentialGraph:
    """The essential graph of the DAGs whose standard imset is `u`."""
    return essential_graph(dag_from_imset(u))


def is_standard(u: Imset) -> bool:
    """Whether `u` is the standard imset of a DAG over `u.names`."""
    return _peel_sinks(u) is not None


def _peel_sinks(u: Imset) -> dict[str, frozenset[str]] | None:
    """Take δ_pa(i) − δ_{i}∪pa(i) off, sink by sink, until nothing is left.

    A variable is a sink of some equivalent DAG exactly when only one of the remaining sets
    contains it, and that set is then its family.
    """
    remainder = _Remainder(u)
    parents: dict[str, frozenset[str]] = {}
    # The last name is tried first, so that open edges tend to point from A to Z.
    priority = {name: -place for place, name in enumerate(u.names)}
    candidates = sorted((priority[name], name) for name in u.names)
    while candidates:
        _, name = heapq.heappop(candidates)
        if family := remainder.sole_family(name):
            parents[name] = family - {name}
            remainder.add(family, 1)
            remainder.add(parents[name], -1)
            for parent in parents[name]:
                heapq.heappush(candidates, (priority[parent], parent))
    complete = len(parents) == len(u.names) and not any(remainder.values.values())
    return parents if complete else None


class _Remainder:
    """The family terms that are still unexplained, indexed by variable."""

    def __init__(self, u: Imset) -> None:
        self.values: Counter[frozenset[str]] = Counter()
        self.sets_with: dict[str, set[frozenset[str]]] = {name: set() for name in u.names}
        for members, value in family_terms(u).items():
            self.add(members, value)

    def add(self, members: frozenset[str], value: int) -> None:
        self.values[members] += value
        for name in members:
            if self.values[members]:
                self.sets_with[name].add(members)
            else:
                self.sets_with[name].remove(members)

    def sole_family(self, name: str) -> frozenset[str] | None:
        if len(self.sets_with[name]) != 1:
            return None
        (family,) = self.sets_with[name]
        return family if self.values[family] == -1 else None


def all_standard_imsets(names: Iterable[str]) -> Iterator[Imset]:
    """Lazily, one imset for each Markov equivalence class. Up to 5 variables.

    >>> len(list(all_standard_imsets(["A", "B", "C"])))
    11
    """
    return _distinct(at_most(MOST_VARIABLES_LISTED, names, "listing the standard imsets"))


def _distinct(names: tuple[str, ...]) -> Iterator[Imset]:
    seen = set()
    for u in _with_each_sink(names) if names else [Imset()]:
        if u not in seen:
            seen.add(u)
            yield u


def _with_each_sink(names: tuple[str, ...]) -> Iterator[Imset]:
    """A sink adds the statement that it is independent of the rest given its parents."""
    for sink in names:
        rest = tuple(name for name in names if name != sink)
        steps = [semi_elementary_imset(sink, set(rest) - given, given) for given in subsets(rest)]
        for u in _distinct(rest):
            yield from (u + step for step in steps)
