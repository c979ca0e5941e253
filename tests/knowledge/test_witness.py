import itertools
import random

import pytest

import imsetlp
from imsetlp import InputError, Knowledge
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.witness import ClashError, witness
from imsetlp.runtime.watch import Watch
from tests.enumeration import all_dags, named
from tests.knowledge.obeying import KINDS, holds, names_of, obeys, random_knowledge


@pytest.mark.parametrize("seed", range(150))
def test_a_witness_is_found_exactly_when_a_network_obeys(seed):
    knowledge, limit = random_knowledge(seed, 4, [*KINDS, "allow"], 5), 1 + seed % 3
    constraints = Constraints.of(knowledge, tuple(names_of(4)))
    graphs = [named(dag, names_of(4)) for dag in all_dags(4) if max(map(len, dag)) <= limit]
    obeying = [graph for graph in graphs if obeys(graph, knowledge)]
    for graph in graphs[seed % 7 :: 7]:
        assert (constraints.breach(imsetlp.DAG(graph)) is None) == (graph in obeying)
    if obeying:
        assert witness(constraints, limit) in map(imsetlp.DAG, obeying)
    else:
        with pytest.raises(InputError, match="contradictory"):
            witness(constraints, limit)


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"forbid": "Rian->wet"}, "names 'Rian', which is not a variable; did you mean 'rain'"),
        ({"require": "rain->wet", "forbid": "wet--rain"}, "'wet' -- 'rain' is forbidden"),
        ({"require": "wet->rain", "tiers": ["rain", "wet"]}, "to an earlier tier"),
        ({"require": ["rain->wet", "wet->sun", "sun->rain"]}, "closes the cycle 'wet' -> 'sun'"),
        ({"require": "rain--wet", "roots": ["rain", "wet"]}, "'wet' is a root, and 'rain' is a"),
        ({"require": "rain~>wet", "leaves": "rain"}, "'rain' is a leaf, and no longer path"),
        ({"require": ["rain->sun", "sun->wet"], "forbid": "rain~>wet"}, "~> 'wet' is forbidden"),
        ({"require": ["rain->wet", "sun->wet"], "max_parents": {"wet": 1}}, "parent limit of 1"),
        ({"tiers": ["rain", ["rain", "wet"]]}, "'rain' in two tiers"),
        ({"tiers": {"rain", "wet"}}, "a set has no order"),
        ({"require": [{"rain", "wet"}]}, "a set has no order"),
    ],
)
def test_mistakes_are_shown_before_any_scoring(stated, message):
    def never(_names):
        raise AssertionError("scored")

    data = {name: ["y", "n"] * 5 for name in ("rain", "sun", "wet")}
    with pytest.raises(InputError, match=message):
        imsetlp.learn(data, score=never, max_parents=2, knowledge=Knowledge(**stated))


def test_knowledge_may_clash_with_the_model_for_mixed_data():
    data = {"kind": ["y", "n"] * 10, "size": [0.5 + v**1.5 for v in range(20)]}
    with pytest.raises(InputError, match="no arrow from a continuous variable to a discrete one"):
        imsetlp.learn(data, knowledge=Knowledge(require="size->kind"), score="bic")


@pytest.mark.parametrize(
    ("require", "forbid", "clash"),
    [
        (["X0~>X1"], ["X0~>X1"], "'X0' ~> 'X1', but 'X0' ~> 'X1' is forbidden"),
        (["X0~>X1", "X1->X2", "X2~>X3"], ["X0~>X3"], "'X0' ~> 'X1' ~> 'X2' ~> 'X3', but 'X0' ~>"),
        (["X0~>X1", "X1~>X2", "X2~>X0"], [], "'X0' ~> 'X1' ~> 'X2' ~> 'X0', but that is a cycle"),
    ],
)
def test_a_clash_of_paths_is_shown_among_many_variables(require, forbid, clash):
    constraints = Constraints.of(Knowledge(require=require, forbid=forbid), tuple(names_of(30)))
    with pytest.raises(InputError, match=f"contradictory: it requires {clash}"):
        witness(constraints, 3)


def test_many_paths_among_many_variables_have_a_witness():
    require = [f"X{v}~>X{v + 30}" for v in range(40)]
    forbid = [f"X{v + 1}~>X{v}" for v in range(40)]
    knowledge = Knowledge(require=require, forbid=forbid)
    assert obeys(witness(Constraints.of(knowledge, tuple(names_of(70))), 2).parents, knowledge)


def test_paths_through_unnamed_variables_agree_with_enumeration():
    """X3 and X4 are alike unless an arrow is forbidden, so the search may skip one or both."""
    names, answers = names_of(5), set()
    graphs = [named(dag, names) for dag in all_dags(5) if max(map(len, dag)) <= 1]
    for seed in range(150):
        rng = random.Random(seed)
        paths = [f"{a}~>{b}" for a, b in rng.sample(list(itertools.permutations(names[:3], 2)), 3)]
        among = names[: rng.choice([3, 5])]
        arrows = rng.sample(list(itertools.permutations(among, 2)), len(among) + 1)
        knowledge = Knowledge(require=paths[:2], forbid=[*paths[2 : 2 + seed % 2], *arrows])
        try:
            found = obeys(witness(Constraints.of(knowledge, tuple(names)), 1).parents, knowledge)
        except ClashError:
            found = False
        assert found == any(obeys(graph, knowledge) for graph in graphs)
        answers.add(found)
    assert answers == {True, False}


@pytest.mark.parametrize(
    ("limit", "counts"),
    [(2, (57, 0, 0, 0)), (2, (50, 10, 10, 0)), (1, (5, 30, 30, 0)), (2, (20, 40, 40, 400))],
)
@pytest.mark.parametrize("seed", range(3))
def test_knowledge_that_is_true_of_a_hidden_network_has_a_witness(limit, counts, seed):
    rng, names = random.Random(seed), names_of(30)
    order = rng.sample(names, 30)
    hidden = {v: rng.sample(order[max(0, k - 6) : k], min(k, limit)) for k, v in enumerate(order)}

    def some(kind, true, count):
        links = [(a, kind, b) for a, b in itertools.permutations(names, 2)]
        return rng.sample([link for link in links if holds(link, hidden) == true], count)

    knowledge = Knowledge(
        require=some("--", True, counts[0]) + some("~>", True, counts[1]),
        forbid=some("~>", False, counts[2]) + some("->", False, counts[3]),
    )
    found = witness(Constraints.of(knowledge, tuple(names)), limit)
    assert obeys(found.parents, knowledge) and max(map(len, found.parents.values())) <= limit


def test_a_hard_clash_is_proven_unless_time_runs_out():
    """With one parent each, two ancestors of a variable lie on one path."""
    names = tuple(names_of(30))
    knowledge = Knowledge(
        require=["X0~>X2", "X1~>X2"], forbid=["X0~>X1", "X1~>X0"], tiers=[names[4:10], names[10:20]]
    )
    for time_limit, message in ((None, "contradictory"), (0, r"stopped \(time limit\)")):
        with pytest.raises(ClashError, match=message) as error:
            witness(Constraints.of(knowledge, names), 1, Watch(time_limit))
        assert error.value.certain == (time_limit is None)
    assert witness(Constraints.of(knowledge, names), 2, Watch(0)).parents["X2"] == ("X0", "X1")
