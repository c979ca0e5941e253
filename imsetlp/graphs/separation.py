"""The independences that a DAG states, and the inclusion of one model in another."""

from collections.abc import Iterable, Iterator, Set

from imsetlp.errors import InputError
from imsetlp.graphs.dag import DAG, GraphLike, as_dag
from imsetlp.graphs.equivalence import comparable_dags
from imsetlp.graphs.reachability import reachable
from imsetlp.graphs.sets import disjoint_sets
from imsetlp.names import in_order


def d_separated(
    graph: GraphLike, left: Iterable[str], right: Iterable[str], given: Iterable[str] = ()
) -> bool:
    """Whether the graph states that `left` and `right` are independent given `given`.

    >>> collider = {"A": [], "B": [], "C": ["A", "B"]}
    >>> d_separated(collider, "A", "B"), d_separated(collider, "A", "B", given="C")
    (True, False)
    """
    dag = as_dag(graph)
    sources, targets, observed = disjoint_sets(left, right, given)
    if unknown := (sources | targets | observed).difference(dag.names):
        raise InputError(f"{in_order(unknown)[0]!r} is not a variable of the graph")
    return targets.isdisjoint(_connected(dag, sources, observed))


def is_submodel(smaller: GraphLike, larger: GraphLike) -> bool:
    """Whether every distribution that factorises along `smaller` also does along `larger`.

    That is, `smaller` states every independence that `larger` states. It holds exactly when
    u_smaller − u_larger is a combinatorial imset, but takes only quadratic time.

    >>> is_submodel({"A": [], "B": []}, {"A": [], "B": ["A"]})
    True
    """
    inner, outer = comparable_dags(smaller, larger)
    # All independences of a DAG follow from one for each variable, about its predecessors.
    earlier: set[str] = set()
    for name in outer.topological_order:
        if not earlier.isdisjoint(_connected(inner, {name}, set(outer.parents[name]))):
            return False
        earlier.add(name)
    return True


def _connected(dag: DAG, sources: Set[str], observed: Set[str]) -> set[str]:
    """The unobserved variables that an active trail reaches: Shachter's (1998) Bayes ball."""

    def passed_on(visit: tuple[str, bool]) -> Iterator[tuple[str, bool]]:
        name, from_child = visit
        if name not in observed:
            yield from ((child, False) for child in dag.children[name])
        # The ball passes upwards through an unobserved variable, and bounces off an observed one.
        if from_child != (name in observed):
            yield from ((parent, True) for parent in dag.parents[name])

    seen = reachable([(name, True) for name in sources], passed_on)
    return {name for name, _ in seen if name not in observed}
