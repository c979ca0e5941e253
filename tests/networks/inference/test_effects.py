import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp import DAG, DiscreteNetwork, FittedNetwork, InputError, Knowledge, essential_graph
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.orienting import oriented
from imsetlp.networks.inference import intervening
from tests.enumeration import all_dags, named
from tests.networks.fitted.examples import gaussian_rows, mixed_rows
from tests.networks.inference.test_queries import enumerated

DAGS = [DAG(named(dag)) for dag in all_dags(4)]
CLASSES = [essential_graph(dag) for dag in DAGS]
KNOWLEDGE = [Knowledge(), Knowledge(forbid=["A -> B"]), Knowledge(max_parents={"A": 1, "C": 1})]


def random_class(random, rows):
    """A fitted network, and by enumeration the DAGs that the data and its knowledge allow."""
    knowledge = KNOWLEDGE[random.integers(3)]
    constraints = Constraints.of(knowledge, tuple("ABCD"))
    dag = DAGS[random.choice([k for k, own in enumerate(DAGS) if not constraints.breach(own)])]
    graph = essential_graph(dag)
    equivalent = [own for own, other in zip(DAGS, CLASSES, strict=True) if other == graph]
    edges = oriented(dag, constraints, []).edges
    network = replace(imsetlp.fit(rows, dag), open_edges=edges, knowledge=knowledge)
    return network, [own for own in equivalent if not constraints.breach(own)]


def along(dag, network):
    """The network's joint distribution, factorised along another DAG."""
    joint = network.to_discrete()
    tables = {name: joint.marginal([*dag.parents[name], name]) for name in dag.names}
    tables = {name: table / table.sum(axis=-1, keepdims=True) for name, table in tables.items()}
    return DiscreteNetwork(dag.parents, joint.states, tables)


@pytest.fixture(params=["turning arrows", "adjusting"])
def method(request, monkeypatch):
    if request.param == "adjusting":
        monkeypatch.setattr(intervening, "_turned", lambda *_: None)
    return request.param


def test_interventions_on_categories_agree_with_each_dag_of_the_class(method):
    disagreements = 0
    for seed in range(50):
        random = np.random.default_rng(seed)
        rows = pd.DataFrame(random.choice(list("pqr"), (40, 4)), columns=list("ABCD"))
        network, members = random_class(random, rows)
        x, y, second, third = random.permutation(network.names).tolist()
        do = {x: "q"} | ({second: "p"} if seed % 2 else {})
        targets, given = ([y, third], {}) if seed % 3 else ([y], {third: "r"})
        answer = network.query(targets, given, do, level=None)
        found = {tuple(own.parents.values()): own.probabilities for own in answer.alternatives}
        assert len(found) == len(answer.findings) and answer.exact
        assert set(found) == {tuple(dag.parents[name] for name in do) for dag in members}
        expected = [enumerated(along(dag, network), targets, given, do).ravel() for dag in members]
        for dag, own in zip(members, expected, strict=True):
            assert [*found[tuple(dag.parents[name] for name in do)].values()] == pytest.approx(own)
        assert answer.agree == (np.ptp(expected, axis=0).max() < 1e-10)
        disagreements += not answer.agree
    assert disagreements > 10


def test_effects_on_measurements_are_the_regressions_of_ida(method):
    for seed in range(30 if method == "turning arrows" else 12):
        random = np.random.default_rng(seed)
        rows = gaussian_rows(random, 60, 4).set_axis(list("ABCD"), axis=1)
        network, members = random_class(random, rows)
        x, y = random.permutation(network.names)[:2].tolist()
        covariance = pd.DataFrame(network.to_gaussian().covariance, list("ABCD"), list("ABCD"))
        effects = network.effect(x, y, level=None).to_dict()["effects"]
        assert sorted(tuple(e["parents"]) for e in effects) == sorted(
            {d.parents[x] for d in members}
        )
        for effect in effects:
            terms = [x, *effect["parents"]]
            slope = np.linalg.solve(covariance.loc[terms, terms], covariance.loc[terms, y])[0]
            assert effect["mean"] == pytest.approx(0 if y in terms else slope, abs=1e-8)


def test_an_effect_s_interval_is_that_of_least_squares():
    rows = gaussian_rows(np.random.default_rng(0), 200, 3)
    network = imsetlp.fit(rows, essential_graph({"v0": [], "v1": ["v0"], "v2": ["v0", "v1"]}))
    effects = network.effect("v1", "v2").to_frame().droplevel([1, 2])
    for label, others in [("(none)", []), ("v0", ["v0"])]:
        direct = imsetlp.fit(rows, {"v0": [], "v1": [], "v2": ["v1", *others]})
        expected = direct.coefficients("v2").loc["v1"]
        width = expected["upper"] - expected["lower"]
        assert effects.loc[label].tolist() == pytest.approx(expected.tolist(), abs=0.05 * width)
    assert effects.loc["v2"].tolist() == [0, 0, 0]


def test_a_category_is_adjusted_for_a_measurement():
    """Along x → a → y ← x, the effect of a is 2. The fitted DAG has a → x."""
    random = np.random.default_rng(0)
    a = random.integers(2, size=4000)
    x = random.normal(a, 1)
    rows = {"a": np.array(["no", "yes"])[a], "x": x, "y": random.normal(2 * a + 3 * x, 1)}
    network = imsetlp.fit(rows, imsetlp.learn(rows))
    assert "a" in network.parents["x"]
    effect = network.effect("a", "y")
    effects = effect.to_frame().droplevel([1, 2])
    assert not effect.agree and not effect.exact
    for parents, truth in [("(none)", 5), ("x", 2), ("y", 0), ("x, y", 0)]:
        found = effects.loc[parents]
        assert found["estimate"] == pytest.approx(truth, abs=0.2)
        assert found["lower"] <= found["estimate"] <= found["upper"] < found["lower"] + 0.5
    slopes = network.effect("x", "y").to_frame().droplevel([1, 2])["estimate"]
    # With no parents, x also acts through P(a | x) = σ(x − 1/2), over its sd of √1.25.
    through_a = 2 * np.tanh(1.25**0.5 / 4) / 1.25**0.5
    assert slopes[["a", "(none)"]].tolist() == pytest.approx([3, 3 + through_a], abs=0.1)


CHAIN = mixed_rows(np.random.default_rng(0), 300)[["a", "b"]]


@pytest.mark.parametrize("suffix", [None, ".json", ".csv", ".graphml"])
def test_an_open_edge_gives_no_single_answer(suffix, tmp_path):
    graph = result = imsetlp.learn(CHAIN)
    if suffix:
        result.save(graph := tmp_path / f"graph{suffix}")
    imsetlp.fit(CHAIN, graph).update(CHAIN).save(path := tmp_path / "model.json")
    for network in (FittedNetwork.load(path), imsetlp.fit(CHAIN, path)):
        answer = network.query("b", do={"a": "yes"})
        assert "probabilities" not in answer.to_dict() and len(answer.alternatives) == 2
        with pytest.raises(InputError, match="leave open"):
            _ = answer.probabilities


def test_knowledge_or_a_dag_of_one_s_own_settles_it(tmp_path):
    imsetlp.learn(CHAIN, knowledge=Knowledge(forbid=["b -> a"])).fit().save(tmp_path / "m.json")
    for network in (FittedNetwork.load(tmp_path / "m.json"), imsetlp.fit(CHAIN, "[a][b|a]")):
        seen, done = (network.query("b", **{how: {"a": "yes"}}) for how in ("given", "do"))
        assert done.probabilities == pytest.approx(seen.probabilities)
        assert not network.effect("b", "a").to_frame().to_numpy().any()


def test_a_network_of_version_1_settles_no_direction():
    path = Path(__file__).parent.parent / "fitted/released/network.json"
    network = FittedNetwork.load(path)
    assert (
        network.open_edges == essential_graph(json.loads(path.read_text())["parents"]).edges != ()
    )


def test_the_change_can_be_chosen():
    rows = mixed_rows(np.random.default_rng(0), 300)
    network = imsetlp.fit(rows[["b", "x", "y"]], "[b][x][y|b:x]")
    slope = network.coefficients("y").loc[("low", "x"), "estimate"]
    effect = network.effect("x", "y", start=1, to=4, given={"b": "low"}).to_frame()
    assert effect["estimate"].item() == pytest.approx(3 * slope)
    assert network.effect("b", "y", to="high").to_dict()["effects"][0]["from"] == "low"
    with pytest.raises(InputError, match="both"):
        network.effect("x", "y", to=4)


def test_the_outcome_of_a_logistic_family_may_be_the_cause():
    random = np.random.default_rng(0)
    dose = random.gamma(2, 1, 1000)
    ill = random.logistic(size=1000) < dose - 2
    rows = {"dose": dose, "ill": ill, "pain": random.normal(dose + ill)}
    network = replace(
        imsetlp.fit(rows, "[dose][ill|dose][pain|dose:ill]"), open_edges=(("dose", "ill"),)
    )
    effects = network.effect("ill", "pain", level=None).to_frame().droplevel([1, 2])["estimate"]
    plain = network.sample(400_000, seed=0).groupby("ill")["pain"].mean().diff().iloc[1]
    assert effects["(none)"] == pytest.approx(plain, abs=0.04)
    assert effects["dose"] == pytest.approx(1, abs=0.2)


def test_an_experiment_settles_it(tmp_path):
    random = np.random.default_rng(0)
    a, was_set = random.random(600) < 0.5, np.arange(600) < 200
    b = np.where(was_set, random.random(600) < 0.5, a ^ (random.random(600) < 0.1))
    rows = {"a": a, "b": b, "set": np.where(was_set, "b", "none")}
    imsetlp.learn(rows, interventions="set").fit().save(tmp_path / "model.json")
    [effect] = FittedNetwork.load(tmp_path / "model.json").effect("a", "b").to_dict()["effects"]
    assert max(effect["probabilities"].values()) == pytest.approx(0.8, abs=0.08)
