import itertools
import pickle

import numpy as np
import pyagrum
import pytest
from pgmpy.inference import CausalInference, VariableElimination

import imsetlp
from imsetlp import DiscreteNetwork, GaussianNetwork, InputError
from imsetlp.networks.inference import component, conditioning, elimination
from tests.networks.fitted.examples import (
    MIXED,
    RISK,
    joint_table,
    mixed_rows,
    random_discrete,
    random_parents,
    risk_rows,
)

CERTAIN = DiscreteNetwork(
    {"a": [], "b": ["a"], "c": []},
    dict.fromkeys("abc", ("0", "1")),
    {"a": [0.5, 0.5], "b": np.eye(2), "c": [0.2, 0.8]},
)


def random_question(random, network):
    names = random.permutation(network.names).tolist()
    first, second, third = np.cumsum([random.integers(1, 3), *random.integers(3, size=2)])
    values = {
        name: str(random.choice(network.states[name])) if network.states else random.normal()
        for name in names
    }
    given, do = ({n: values[n] for n in own} for own in (names[first:second], names[second:third]))
    return names[:first], given, do


def enumerated(network, targets, given, do):
    parents, tables = dict(network.parents), dict(network.tables)
    for name in do:
        parents[name], arity = (), len(network.states[name])
        tables[name] = np.full(arity, 1 / arity)
    joint, fixed = joint_table(DiscreteNetwork(parents, network.states, tables)), given | do
    index = [
        network.states[n].index(fixed[n]) if n in fixed else slice(None) for n in network.names
    ]
    free = [name for name in network.names if name not in fixed]
    table = np.einsum(joint[tuple(index)], range(len(free)), [free.index(n) for n in targets])
    return table / table.sum()


@pytest.mark.parametrize("way", ["standing order", "planned", "logarithms"])
def test_categories_agree_with_enumeration(way, monkeypatch):
    if way == "logarithms":
        monkeypatch.setattr(conditioning, "_UNDERFLOW", 2.0)
    if way == "planned":
        monkeypatch.setattr(elimination, "_WORTH_PLANNING", 12)
        monkeypatch.setattr(elimination, "_FEW_CELLS", 1)
    for seed in range(60):
        network = random_discrete(random := np.random.default_rng(seed), 7)
        targets, given, do = random_question(random, network)
        answer, expected = (
            network.query(targets, given, do),
            enumerated(network, targets, given, do),
        )
        assert answer.exact and answer.level is None
        assert list(answer.probabilities.values()) == pytest.approx(expected.ravel())
        first = expected.reshape(len(expected), -1).sum(axis=1)
        assert list(answer[targets[0]].probabilities.values()) == pytest.approx(first)


@pytest.mark.parametrize("seed", range(4))
def test_categories_agree_with_pgmpy_and_pyagrum(seed):
    network = random_discrete(random := np.random.default_rng(seed), 12)
    target, cause, *seen = random.permutation(network.names)[:5].tolist()
    given, model = dict.fromkeys(seen, "q"), imsetlp.to_pgmpy(network)
    ours = list(network.query(target, given).probabilities.values())
    assert ours == pytest.approx(VariableElimination(model).query([target], given).values)
    theirs = pyagrum.getPosterior(imsetlp.to_pyagrum(network), target=target, evs=given)
    assert ours == pytest.approx(theirs.toarray())
    cause, target = network.dag.arrows[seed]
    theirs = CausalInference(model).query([target], do={cause: "q"}, show_progress=False)
    ours = list(network.query(target, do={cause: "q"}).probabilities.values())
    assert ours == pytest.approx(theirs.values)


def test_measurements_agree_with_the_covariance_matrix():
    for seed in range(30):
        parents = random_parents(random := np.random.default_rng(seed), 7)
        slopes = {name: {p: random.normal() for p in own} for name, own in parents.items()}
        levels, noise = ({n: random.uniform(0.5, 2) for n in parents} for _ in range(2))
        network = GaussianNetwork(parents, levels, slopes, noise)
        targets, given, do = random_question(random, network)
        cut = GaussianNetwork(
            parents | dict.fromkeys(do, ()), levels, slopes | {name: {} for name in do}, noise
        )
        known = [cut.names.index(name) for name in given | do]
        gain = np.linalg.solve(cut.covariance[np.ix_(known, known)], cut.covariance[known]).T
        means = cut.mean + gain @ ([*(given | do).values()] - cut.mean[known])
        variances = (cut.covariance - gain @ cut.covariance[known]).diagonal()
        answer = network.query(targets, given, do)
        for name in targets:
            k = cut.names.index(name)
            assert (answer[name].mean, answer[name].sd ** 2) == pytest.approx(
                (means[k], variances[k])
            )


def test_mixed_targets_agree_with_a_sample():
    network = imsetlp.fit(mixed_rows(np.random.default_rng(0), 2000), MIXED)
    answer = network.query(["a", "z"], given={"b": "low"})
    rows = network.sample(400_000, seed=0).query("b == 'low'")
    assert answer.exact
    assert answer.probabilities["yes"] == pytest.approx((rows["a"] == "yes").mean(), abs=0.005)
    assert (answer.mean, answer.sd) == pytest.approx((rows["z"].mean(), rows["z"].std()), rel=0.01)


def test_intervals_are_those_of_the_parameters():
    network = imsetlp.fit(mixed_rows(np.random.default_rng(0), 40), MIXED)
    found = network.query("b", {"a": "no"}, level=0.8).estimates["low"]
    expected = network.table("b", 0.8).loc[("no", "low")].iloc[:3]
    assert found[:3] == pytest.approx(expected.tolist(), abs=0.01)
    for name, question, row in [
        ("y", {"b": "low", "x": 0}, ("low", "(Intercept)")),
        ("z", {"x": 0, "y": 0}, "(Intercept)"),
    ]:
        expected = network.coefficients(name).loc[row]
        width = expected["upper"] - expected["lower"]
        found = network.query(name, question).estimates["mean"]
        assert found[:3] == pytest.approx(expected.tolist(), abs=0.05 * width)


def test_a_logistic_interval_is_that_of_the_log_odds():
    network = imsetlp.fit(risk_rows(np.random.default_rng(0), 300), RISK)
    answer = network.query("ill", {"age": 0, "dose": 0, "smokes": "no"})
    found = np.array(answer.estimates["yes"][:3])
    expected = network.coefficients("ill").loc[("yes", "(Intercept)")]
    assert answer.exact and np.log(found / (1 - found)) == pytest.approx(expected.tolist(), abs=0.2)


def test_an_answer_that_is_not_exact_states_its_error():
    network = imsetlp.fit(risk_rows(np.random.default_rng(0), 500), RISK)
    answer = network.query("age", {"ill": "yes"})
    ages = network.sample(1_000_000, seed=0).query("ill == 'yes'")["age"]
    mean, lower, upper, error = answer.estimates["mean"]
    assert not answer.exact and 0 < error < 0.05 and lower < mean < upper
    assert abs(mean - ages.mean()) < 4 * np.hypot(error, ages.sem())
    assert answer.to_dict() == network.query("age", {"ill": "yes"}).to_dict()
    assert mean != network.query("age", {"ill": "yes"}, seed=1, level=None).mean


def test_a_sum_that_is_too_large_is_sampled(monkeypatch):
    network = random_discrete(np.random.default_rng(1), 8)
    first, *_, last = network.dag.topological_order
    exact = network.query(first, {last: "p"}).probabilities["p"]
    for module in (component, elimination):
        monkeypatch.setattr(module, "MOST_CELLS", 2)
    monkeypatch.setattr(elimination, "_WORTH_PLANNING", 2)
    found = network.query(first, {last: "p"}).estimates["p"]
    assert 0 < abs(found.value - exact) < 4 * found.error < 0.02


def test_much_evidence_does_not_underflow():
    signs = [f"s{k}" for k in range(400)]
    network = DiscreteNetwork(
        {"cause": []} | dict.fromkeys(signs, ("cause",)),
        dict.fromkeys(["cause", *signs], "ny"),
        {"cause": [0.3, 0.7]} | dict.fromkeys(signs, ((0.99, 0.01), (0.99, 0.01))),
    )
    answer = network.query("cause", dict.fromkeys(signs, "y"))
    assert answer.probabilities == pytest.approx({"n": 0.3, "y": 0.7})


def test_values_may_be_spelt_as_in_the_table():
    rows = {"ok": [True, False] * 6, "n": [1, 2] * 6, "kg": np.arange(12.0) + 0.5}
    graph = {"ok": ["n"], "n": [], "kg": ["ok"]}
    network = imsetlp.fit(rows, graph, discrete=["n"], discretize=2)
    for ok, kg in itertools.product([True, "true"], [11, "11", network.states["kg"][1]]):
        answer = network.query("n", {"ok": ok, "kg": kg}, level=None)
        assert answer.given == {"ok": network.states["ok"][1], "kg": network.states["kg"][1]}
    assert pickle.loads(pickle.dumps(network)).query("ok", {"n": 2.0}).given == {"n": "2"}


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"targets": "d"}, "no variable 'd'"),
        ({"targets": []}, "needs a target"),
        ({"targets": "c", "given": {"a": 2}}, "no state '2'"),
        ({"targets": "c", "given": ["a"]}, "must map"),
        ({"targets": "c", "given": {"c": 0}}, "given twice"),
        ({"targets": "c", "given": {"a": 0}, "do": {"a": 0}}, "given twice"),
        ({"targets": "c", "given": {"a": 0, "b": 1}}, "probability of 0"),
        ({"targets": "c", "level": 95}, "between 0 and 1"),
    ],
)
def test_a_bad_question_is_refused(question, message):
    with pytest.raises(InputError, match=message):
        CERTAIN.query(**question)
