import io
import json
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax

import imsetlp
from imsetlp import AveragedNetwork, average
from tests.cli.conftest import run as run
from tests.networks.fitted.examples import (
    MIXED,
    gaussian_rows,
    joint_table,
    mixed_rows,
    random_discrete,
    random_parents,
)

SHARES = np.array([0.5, 0.3, 0.2])


def listing(graphs, shares=SHARES):
    top = [{"parents": g, "share": float(share)} for g, share in zip(graphs, shares, strict=True)]
    return SimpleNamespace(parents=graphs[0], top=top)


def three_graphs(random, size):
    graphs = {imsetlp.DAG(random_parents(random, size)): None for _ in range(10)}
    return [dict(dag.parents) for dag in graphs][:3]


def discrete_case(seed):
    random = np.random.default_rng(seed)
    data = random_discrete(random, 4).sample(40, seed=seed)
    return data, average(data, listing(three_graphs(random, 4)))


@pytest.mark.parametrize(("seed", "given"), list(product(range(4), [[1], [1, 3], [1, 2, 3]])))
def test_a_discrete_prediction_conditions_the_mixture(seed, given):
    data, model = discrete_case(seed)
    joint = np.tensordot(SHARES, [joint_table(n.to_discrete()) for n in model.networks], 1)
    codes = [data[name].cat.codes for name in model.names]
    np.testing.assert_allclose(model.log_probability(data), np.log(joint[tuple(codes)]))
    expected = np.einsum(joint, range(4), [*given, 0])[tuple(codes[v] for v in given)]
    expected /= expected.sum(axis=1, keepdims=True)
    found = model.predict(data.iloc[:, given], "v0")
    np.testing.assert_allclose(found.iloc[:, 1:], expected)
    assert found["prediction"].cat.codes.tolist() == found.iloc[:, 1:].to_numpy().argmax(1).tolist()


@pytest.mark.parametrize(("seed", "given"), list(product(range(4), [[1], [1, 3], [1, 2, 3]])))
def test_a_gaussian_prediction_conditions_the_mixture(seed, given):
    random = np.random.default_rng(seed)
    data = gaussian_rows(random, 30, 4)
    model = average(data, listing(three_graphs(random, 4)))
    others = data.assign(**{f"v{v}": np.nan for v in range(4) if v not in given})
    logs = [network.log_probability(others) for network in model.networks]
    answers = np.array([network.predict(others, "v0") for network in model.networks])
    means, variances = answers[..., 0], answers[..., 1] ** 2
    weights = softmax(np.log(SHARES)[:, None] + logs, axis=0)
    mean = (weights * means).sum(axis=0)
    deviation = np.sqrt((weights * (np.array(variances) + (means - mean) ** 2)).sum(axis=0))
    found = model.predict(data.iloc[:, given], "v0")
    np.testing.assert_allclose(found, np.column_stack([mean, deviation]))


def test_mixed_data():
    data = mixed_rows(np.random.default_rng(0), 60)
    graphs = [MIXED, MIXED | {"b": []}, MIXED | {"x": [], "z": ["a"]}]
    model = average(data, listing(graphs))
    logs = [model.log_probability(data.assign(a=state)) for state in model.states["a"]]
    np.testing.assert_allclose(model.predict(data, "a").iloc[:, 1:], softmax(logs, axis=0).T)
    # The first two agree on x given a, and differ only in how probable they find b given a.
    a, b = (data[name].astype("category").cat.codes for name in "ab")
    tables = [network.families["b"].probabilities for network in model.networks]
    model = AveragedNetwork(model.networks[1:], np.log([0.5, 0.5]))
    weights = np.array([tables[1][b], tables[2][a, b]])
    means = [network.predict(data[["a", "b"]], "x")["prediction"] for network in model.networks]
    found = model.predict(data[["a", "b"]], "x")["prediction"]
    np.testing.assert_allclose(found, np.average(means, 0, weights))


def test_only_the_table_that_gave_the_shares_is_averaged(tmp_path):
    data, _ = discrete_case(0)
    imsetlp.learn(data, top=3).save(path := tmp_path / "result.json")
    assert len(average(data[::-1], path, score="k2").networks) == 3
    for other in data[1:], data.assign(v0=data["v0"].to_numpy()[::-1]), data.mask(data == "p"):
        with pytest.raises(imsetlp.InputError, match="not the table that gave"):
            average(other, path)


def test_new_rows_reweigh_the_networks():
    data, model = discrete_case(0)
    more, stepped, total = data.iloc[:5], model, 0
    for row in range(5):
        total += stepped.log_probability(more.iloc[[row]]).item()
        stepped = stepped.update(more.iloc[[row]])
    assert model.joint_log_probability(more) == pytest.approx(total)
    np.testing.assert_allclose(model.update(more).weights, stepped.weights)
    assert stepped.cases == 45 and not np.allclose(stepped.weights, SHARES)
    counts = more.assign(count=[1, 2, 3, 1, 4])
    logs = [n.log_probability_of_counts(counts, weights="count") for n in model.networks]
    found = model.log_probability_of_counts(counts, weights="count")
    assert found == pytest.approx(logsumexp(logs, b=SHARES))


def test_samples_follow_the_mixture():
    data = pd.DataFrame({"a": list("pq") * 50, "b": list("rs") * 50})
    model = average(data, listing([{"a": [], "b": []}, {"a": [], "b": ["a"]}], [0.4, 0.6]))
    rows = model.sample(20_000, seed=1)
    assert rows.equals(model.sample(20_000, seed=1))
    alike = rows["a"].cat.codes == rows["b"].cat.codes
    assert [alike[:10_000].mean(), alike[10_000:].mean()] == pytest.approx([0.797] * 2, abs=0.015)


def test_dropped_rows_and_shares_of_zero():
    data, model = discrete_case(1)
    graphs = [network.parents for network in model.networks]
    alone = average(data, listing(graphs, [1, 0, 0]))
    new = data.set_axis(range(100, 140)).assign(v1=lambda rows: rows["v1"].shift())
    expected = model.networks[0].predict(new, "v0", missing="drop")
    pd.testing.assert_frame_equal(alone.predict(new, "v0", missing="drop"), expected)


def test_the_commands(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mixed_rows(np.random.default_rng(0), 80).to_csv("data.csv", index=False)
    assert run("learn", "data.csv", "--discretize", 2, "--top", 5, "-o", "result.json")[0] == 0
    assert "5 networks" in run("fit", "data.csv", "result.json", "--average", "-o", "m.json")[1]
    model = imsetlp.average("data.csv", imsetlp.learn("data.csv", discretize=2, top=5))
    assert AveragedNetwork.load("m.json").to_dict() == model.to_dict()
    found = pd.read_csv(io.StringIO(run("predict", "m.json", "data.csv", "--target", "a")[1]))
    np.testing.assert_allclose(found["P(no)"], model.predict("data.csv", "a")["P(no)"])
    assert len(run("sample", "m.json", "-n", 7)[1].splitlines()) == 8
    assert run("learn", "data.csv", "-o", "plain.json")[0] == 0
    for arguments, message in [
        (["plain.json", "-o", "out.json"], "--top"),
        (["result.json", "-o", "out.bif"], "must end in .json"),
        (["result.json"], "--output"),
    ]:
        code, _, error = run("fit", "data.csv", "--average", *arguments)
        assert code == 2 and message in error


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "version 3"),
        ({"format": "imsetlp-network"}, "--average"),
        ({"log_weights": [0.0]}, "damaged"),
        ({"log_weights": [0.0] * 3}, "damaged"),
        ({"log_weights": [], "networks": []}, "damaged"),
    ],
)
def test_a_damaged_file(tmp_path, change, message):
    (path := tmp_path / "model.json").write_text(json.dumps(discrete_case(0)[1].to_dict() | change))
    with pytest.raises(imsetlp.InputError, match=message):
        AveragedNetwork.load(path)
