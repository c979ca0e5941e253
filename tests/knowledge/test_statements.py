import pytest

import imsetlp
from imsetlp import InputError, Knowledge
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.witness import witness
from tests.enumeration import all_dags, named
from tests.knowledge.obeying import names_of, obeys, random_knowledge


@pytest.mark.parametrize(
    ("given", "link"),
    [
        ("a->b", ("a", "->", "b")),
        (" my age --> CD4+ ", ("my age", "->", "CD4+")),
        ("b <- a", ("a", "->", "b")),
        ("CD4- -> x-ray", ("CD4-", "->", "x-ray")),
        ("a---b", ("a", "--", "b")),
        ("b<~a", ("a", "~>", "b")),
        ((1, 2), ("1", "->", "2")),
        (("a->b", "--", "c"), ("a->b", "--", "c")),
    ],
)
def test_links(given, link):
    assert Knowledge(require=[given]).require == (link,)


@pytest.mark.parametrize("given", ["a", "a-", "a->", "a->b->c", "a<->b", "a->a", ("a",), 3])
def test_what_is_no_link(given):
    with pytest.raises(InputError):
        Knowledge(forbid=[given])


def test_joining_keeps_the_lower_limit_and_the_record_reads_back():
    both = Knowledge(max_parents={"a": 1}, tiers=["a", ["b", "c"]]) + Knowledge(
        max_parents={"a": 2}
    )
    assert both.to_dict() == {"tiers": [["a"], ["b", "c"]], "max_parents": {"a": 1}}
    assert Knowledge(**both.to_dict()) == both


@pytest.mark.parametrize("seed", range(150))
def test_a_witness_is_found_exactly_when_a_network_obeys(seed):
    knowledge, limit = random_knowledge(seed, 4, count=5), 1 + seed % 3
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
