"""The independences that a DAG states, and whether two DAGs state the same ones or fewer."""

from collections.abc import Iterable, Iterator, Set

from imsetlp.errors import InputError
from imsetlp.graphs.dag import DAG, Arrow, GraphLike, as_dag
from imsetlp.graphs.essential import essential_graph
from imsetlp.graphs.reachability import reachable
from imsetlp.graphs.sets import disjoint_sets
from imsetlp.names import in_order, places


def markov_equivalent(first: GraphLike, second: GraphLike) -> bool:
    """Whether two graphs over the same variables state the same independences.

    >>> markov_equivalent({"A": [], "B": ["A"]}, {"A": ["B"], "B": []})
    True
    """
    one, other = comparable_dags(first, second)
    return essential_graph(one) == essential_graph(other)


def covered_reversals(start: GraphLike, goal: GraphLike) -> tuple[Arrow, ...]:
    """The arrows of `start` to reverse, in turn, to reach the Markov equivalent `goal`.

    Each is covered when its turn comes: pa(head) = pa(tail) ∪ {tail}. So every graph on the way
    is an equivalent DAG. No arrow turns twice (Chickering, 1995).

    >>> covered_reversals({"A": [], "B": ["A"], "C": ["B"]}, {"A": ["B"], "B": ["C"], "C": []})
    (('A', 'B'), ('B', 'C'))
    """
    source, target = comparable_dags(start, goal)
    if not markov_equivalent(source, target):
        raise InputError("the graphs are not Markov equivalent, so no covered reversals join them")
    rank = places(target.topological_order)
    reversals = []
    # Once the earlier heads agree with the goal, the arrow from the last wrong parent is covered.
    for head in source.topological_order:
        wrong = set(source.parents[head]).difference(target.parents[head])
        reversals += [(tail, head) for tail in sorted(wrong, key=rank.__getitem__, reverse=True)]
    return tuple(reversals)


def comparable_dags(first: GraphLike, second: GraphLike) -> tuple[DAG, DAG]:
    """Both graphs as DAGs, provided that they have the same variables."""
    one, other = as_dag(first), as_dag(second)
    if odd := set(one.names) ^ set(other.names):
        raise InputError(f"{in_order(odd)[0]!r} is a variable of only one of the two graphs")
    return one, other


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
