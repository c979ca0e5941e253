"""The adapters, against the real libraries."""

import itertools

import numpy as np
import pandas as pd
import pytest
from pgmpy.base import PDAG

from imsetlp import DAG, BDeu, InputError, evaluate, markov_equivalent
from imsetlp.data import read_table
from imsetlp.interop.partial import NoExtensionError
from imsetlp.knowledge.statements import Knowledge
from imsetlp.study.adapters import ADAPTERS
from imsetlp.study.learners import learner_named
from tests.networks.fitted.examples import mixed_rows

# Each of these names trips up some library.
TRUTH = {"a b": [], "x~1": [], "變數": ["a b", "x~1"], "10": []}


def collider(discrete):
    random = np.random.default_rng(1)
    a, b, alone = random.integers(2, size=(3, 400)) if discrete else random.normal(size=(3, 400))
    child = a + b + (random.random(400) < 0.1 if discrete else random.normal(size=400))
    frame = pd.DataFrame(dict(zip(TRUTH, (a, b, child, alone), strict=True)))
    return frame.map(lambda code: ["?", "N/B", "None", "z"][code]) if discrete else frame


UNFIT = [("pyagrum:hc", False), ("pyagrum:tabu", False), ("flopsearch:flop", True)]


@pytest.mark.parametrize(("name", "discrete"), UNFIT)
def test_an_adapter_refuses_data_that_its_library_cannot_take(name, discrete):
    with pytest.raises(InputError, match=r"takes no \w+ data"):
        learner_named(name)(collider(discrete))


@pytest.mark.parametrize(
    ("name", "discrete"),
    [pair for pair in itertools.product(ADAPTERS, [True, False]) if pair not in UNFIT],
)
def test_each_adapter_finds_a_plain_collider(name, discrete, capfd):
    found = learner_named(name)(collider(discrete))
    # A hill climber may direct its first arrow wrongly, and then needs a third.
    assert markov_equivalent(found, TRUTH) or ("hc" in name and len(found.arrows) == 3)
    assert not found.parents["10"] + found.children["10"]
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("name", ["pgmpy:hc", "pyagrum:hc", "pyagrum:tabu"])
@pytest.mark.parametrize("limit", [0, 1])
def test_the_parent_limit_is_passed_on(name, limit):
    found = learner_named(name, max_parents=limit)(collider(discrete=True))
    assert max(map(len, found.parents.values())) == limit


def test_causal_learn_adds_no_arrow_past_the_limit():
    assert not learner_named("causal-learn:ges", max_parents=0)(collider(discrete=True)).arrows


@pytest.mark.parametrize("name", ["pgmpy:hc", "pyagrum:hc", "pyagrum:tabu"])
def test_forbidden_and_required_arrows_are_passed_on(name):
    knowledge = Knowledge(require=[("10", "x~1")], forbid=[("a b", "變數")])
    arrows = learner_named(name, knowledge=knowledge)(collider(discrete=True)).arrows
    assert ("10", "x~1") in arrows
    assert ("a b", "變數") not in arrows
    assert ("變數", "a b") in arrows


@pytest.mark.parametrize("name", ["pgmpy:hc", "pgmpy:ges", "pyagrum:hc"])
def test_the_criterion_is_passed_on(name):
    """On two variables, a greedy search joins them exactly if its criterion prefers that."""
    decisions = set()
    for excess in range(12):
        cells = [("p", "p"), ("q", "q")] * (10 + excess) + [("p", "q"), ("q", "p")] * 10
        frame = pd.DataFrame(cells, columns=["a", "b"])
        for score in BDeu(1), BDeu(3), BDeu(30), "bic", "aic":
            apart, joined = (evaluate(frame, g, score=score).score for g in ("[a][b]", "[a][b|a]"))
            found = learner_named(name, score=score)(frame)
            assert bool(found.arrows) == (joined > apart), (excess, score)
            decisions.add((excess, joined > apart))
    assert len(decisions) > 12


@pytest.mark.parametrize("name", ["flopsearch:flop", "causal-learn:boss", "causal-learn:grasp"])
@pytest.mark.parametrize(("score", "penalty"), [("bic", np.log(200) / 2), ("aic", 1)])
@pytest.mark.parametrize("share", [0.95, 1.05])
def test_order_searches_charge_the_criterions_penalty(name, score, penalty, share):
    """The arrow gains `share` times its penalty, so any other penalty decides one case wrongly."""
    noise = np.random.default_rng(0).normal(size=(200, 2))
    x, rest = np.linalg.qr(noise - noise.mean(axis=0))[0].T
    unexplained = np.exp(-2 * share * penalty / 200)
    frame = pd.DataFrame({"x": x, "y": np.sqrt(1 - unexplained) * x + np.sqrt(unexplained) * rest})
    assert bool(learner_named(name, score=score)(frame).arrows) == (share > 1)


def test_flop_takes_one_variable():
    assert not learner_named("flopsearch:flop")(collider(False)[["10"]]).arrows


def test_pgmpy_keeps_continuous_parents_from_discrete_variables():
    frame = mixed_rows(np.random.default_rng(0), 100)[["a", "x"]]
    assert learner_named("pgmpy:hc")(frame).arrows == (("a", "x"),)


def test_a_function_is_found_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "def chain(frame):\n    return {'a': [], 'b': ['a'] if frame.a[0] == 'x' else []}"
    (tmp_path / "my_own_learners.py").write_text(source)
    learner = learner_named("my_own_learners:chain")
    assert learner({"a": ["x", "y"], "b": ["p", "q"]}) == DAG({"a": [], "b": ["a"]})


def test_a_graph_that_stands_for_no_dag_is_told():
    ring = PDAG([], [("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")])
    with pytest.raises(NoExtensionError):
        learner_named(lambda frame: ring)({name: ["x", "y"] for name in "abcd"})


def test_weights_are_not_dropped_in_silence():
    with pytest.raises(InputError, match="no weights"):
        learner_named("pyagrum:hc")(read_table({"a": ["x", "y"]}, weights=[1, 5]))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("pgmpy:best", "one of pgmpy:hc"),
        ("greedy", "module:function"),
        ("no_such_module:f", "cannot be imported"),
        ("math:pi", "no function 'pi'"),
    ],
)
def test_a_bad_name_is_refused_before_any_table(name, message):
    with pytest.raises(InputError, match=message):
        learner_named(name)
