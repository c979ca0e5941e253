import random
from itertools import product

import pytest

from imsetlp.errors import InputError
from imsetlp.graphs import DAG, covered_reversals, d_separated, is_submodel, markov_equivalent
from imsetlp.imsets import elementary_statements
from tests.enumeration import all_dags, named, random_parents
from tests.graphs.twins import equivalence_classes, long_chain, pattern


def test_equivalence_is_the_same_skeleton_and_immoralities():
    dags = [DAG(named(dag)) for dag in all_dags(3)]
    for one, other in product(dags, dags):
        assert markov_equivalent(one, other) == (pattern(one) == pattern(other))


def after_reversals(start, reversals):
    parents = {name: set(tails) for name, tails in start.parents.items()}
    for tail, head in reversals:
        assert parents[head] == parents[tail] | {tail}
        parents[head].remove(tail)
        parents[tail].add(head)
    return DAG(parents)


def test_covered_reversals_are_a_shortest_way_between_equivalent_graphs():
    rng = random.Random(0)
    pairs = [pair for members in equivalence_classes(4) for pair in product(members, members)]
    pairs += [rng.sample(members, 2) for members in equivalence_classes(5) if len(members) > 4]
    for start, goal in pairs:
        reversals = covered_reversals(start, goal)
        assert after_reversals(start, reversals) == goal
        assert len(reversals) == len(set(start.arrows) - set(goal.arrows))


def test_no_reversals_join_different_classes():
    with pytest.raises(InputError, match="not Markov equivalent"):
        covered_reversals({"A": [], "B": []}, {"A": [], "B": ["A"]})


@pytest.mark.parametrize("compare", [markov_equivalent, covered_reversals, is_submodel])
def test_graphs_over_different_variables_are_refused(compare):
    with pytest.raises(InputError, match="'B' is a variable of only one"):
        compare({"A": []}, {"A": [], "B": []})


def separated_in_moral_graph(dag, left, right, given):
    ancestors = {*left, *right, *given}
    for name in reversed(dag.topological_order):
        if name in ancestors:
            ancestors.update(dag.parents[name])
    cliques = [{name, *dag.parents[name]} - set(given) for name in ancestors]
    reached = set(left)
    for _ in dag.names:
        reached = reached.union(*(clique for clique in cliques if clique & reached))
    return reached.isdisjoint(right)


def test_d_separation_is_separation_in_the_moral_ancestral_graph():
    rng = random.Random(0)
    answers = set()
    for _ in range(1000):
        dag = DAG(random_parents(rng, 9, 0.25))
        names = rng.sample(dag.names, rng.randint(3, 8))
        statement = names[:1], names[1:3], names[3:]
        answers.add((d_separated(dag, *statement), separated_in_moral_graph(dag, *statement)))
    assert answers == {(True, True), (False, False)}


def test_a_submodel_states_every_independence_of_the_larger_model():
    statements = list(elementary_statements(list("ABCD")))
    stated = {
        dag: {s for s in statements if separated_in_moral_graph(dag, s.left, s.right, s.given)}
        for dag, *_ in equivalence_classes(4)
    }
    for smaller, larger in product(stated, stated):
        assert is_submodel(smaller, larger) == (stated[smaller] >= stated[larger])


def test_long_trails():
    chain = long_chain(5000)
    assert not d_separated(chain, "X0", "X4999")
    assert d_separated(chain, "X0", "X4999", given="X2500")


@pytest.mark.parametrize(("given", "message"), [("Z", "'Z' is not a variable"), ("A", "disjoint")])
def test_bad_statements_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        d_separated({"A": [], "B": []}, "A", "B", given)
