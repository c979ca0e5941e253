import math
import random
from fractions import Fraction

import pytest

from imsetlp.errors import InputError
from imsetlp.graphs import d_separated, is_submodel
from imsetlp.imsets import (
    Imset,
    Independence,
    combinatorial_decomposition,
    cone,
    elementary_imset,
    elementary_statements,
    is_combinatorial,
    is_structural,
    semi_elementary_imset,
    standard_imset,
    structural_decomposition,
    structurally_implies,
)
from tests.enumeration import random_parents


def statements(text):
    """'AB,C|D' is {A, B} ⊥ C | D."""
    return [Independence(*map(list, word.replace("|", ",").split(","))) for word in text.split()]


def assert_adds_up(weights, u):
    assert all(weight > 0 for weight in weights.values())
    assert all(len(s.left) == len(s.right) == 1 for s in weights)
    scale = math.lcm(*(Fraction(weight).denominator for weight in weights.values()))
    assert sum((int(k * scale) * s.imset for s, k in weights.items()), Imset()) == scale * u


def test_statements_and_their_imsets():
    assert Independence("B", ["A"], {"C"}) == Independence("A", "B", "C")
    assert len(set(elementary_statements(list("ABCDE")))) == 80
    chain_rule = elementary_imset("A", "B", "D") + elementary_imset("A", "C", ["B", "D"])
    assert semi_elementary_imset("A", ["B", "C"], "D") == chain_rule
    assert semi_elementary_imset("A", [], "D") == Imset()


@pytest.mark.parametrize("n", range(2, 9))
def test_sums_of_elementary_imsets_are_decomposed(n):
    rng = random.Random(n)
    elementary = list(elementary_statements(list("ABCDEFGH"[:n])))
    for count in 0, 1, 4, 12:
        u = sum((s.imset for s in rng.choices(elementary, k=count)), Imset())
        assert_adds_up(structural_decomposition(u), u)
        assert_adds_up(combinatorial_decomposition(u), u)
        assert is_structural(-u) == is_combinatorial(-u) == (count == 0)


def test_a_structural_imset_need_not_be_combinatorial():
    halves = statements(
        "A,B A,B|CDF A,C|BE A,C|DE A,D A,D|BCF A,E|BC A,E|BF "
        "A,E|CD A,E|DF A,F|BE A,F|DE C,F|B C,F|D C,F|AB C,F|AD"
    )
    twice = sum(statement.imset for statement in halves)
    u = Imset({members: value // 2 for members, value in twice.items()})
    assert 2 * u == twice
    assert_adds_up(structural_decomposition(u), u)
    assert is_combinatorial(twice)
    assert not is_combinatorial(u)


def dense_imset():
    chosen = random.Random(0).choices(list(elementary_statements(list("ABCDEFGH"))), k=400)
    return Imset(term for statement in chosen for term in statement.imset.items())


def test_weights_are_exact_however_large_their_denominators():
    u = dense_imset()
    assert_adds_up(structural_decomposition(u), u)


def test_running_out_of_time_is_no_answer(monkeypatch):
    monkeypatch.setattr(cone, "MOST_SECONDS", 0)
    with pytest.raises(InputError, match="undecided"):
        is_combinatorial(dense_imset())


@pytest.mark.parametrize("integral", [False, True])
def test_a_wrong_proposal_of_the_solver_is_caught(monkeypatch, integral):
    monkeypatch.setattr(cone, "_propose", lambda *_: [1.0])
    u = elementary_imset("A", "B")
    with pytest.raises(ArithmeticError):
        cone.conic_weights(-u, [u], integral=integral)


def test_an_imset_off_the_equalities_is_not_structural():
    assert not is_structural(elementary_imset("A", "B") + Imset({"A": 1}))
    assert not is_structural(Imset({(): 1}))


def test_inclusion_of_models_is_a_combinatorial_difference():
    rng = random.Random(0)
    answers = set()
    for _ in range(150):
        smaller, larger = random_parents(rng, 5, 0.3), random_parents(rng, 5, 0.8)
        u = standard_imset(smaller) - standard_imset(larger)
        answers.add((is_submodel(smaller, larger), is_combinatorial(u), is_structural(u)))
    assert answers == {(True, True, True), (False, False, False)}


def test_a_standard_imset_implies_what_its_graph_separates():
    rng = random.Random(1)
    answers = set()
    for _ in range(80):
        graph = random_parents(rng, 6, 0.35)
        names = rng.sample(list(graph), rng.randint(3, 6))
        sets = names[:1], names[1:3], names[3:]
        implied = structurally_implies(standard_imset(graph), Independence(*sets))
        answers.add((implied, d_separated(graph, *sets)))
    assert answers == {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("premises", "conclusion", "expected"),
    [
        pytest.param("A,BC|D", "A,B|D", True, id="decomposition"),
        pytest.param("A,BC|D", "A,B|CD", True, id="weak union"),
        pytest.param("A,B|CD A,C|D", "A,BC|D", True, id="contraction"),
        pytest.param("A,B|C A,C|D A,D|B", "A,C|B", True, id="beyond the semi-graphoid axioms"),
        pytest.param("A,B|C A,C|B", "A,BC", False, id="intersection"),
        pytest.param("A,B A,C", "A,BC", False, id="composition"),
        pytest.param("A,B", "A,Z", False, id="a new variable"),
        pytest.param("", "A,B", False, id="no premise"),
        pytest.param("", "A,|B", True, id="trivial"),
    ],
)
def test_implication(premises, conclusion, expected):
    assert structurally_implies(statements(premises), *statements(conclusion)) is expected


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: Independence("A", ["A", "B"]), "'A' is in two"),
        (lambda: is_structural(statements("ABCD,EFGHI")[0].imset), "limited to 8 variables"),
        (lambda: is_combinatorial(10**9 * elementary_imset("A", "B")), "limited to values"),
        (lambda: structurally_implies(Imset({"A": 1}), Independence("A", "B")), "not a structural"),
        (lambda: structurally_implies([("A", "B")], Independence("A", "B")), "expected a statem"),
    ],
)
def test_refusals(action, message):
    with pytest.raises(InputError, match=message):
        action()
