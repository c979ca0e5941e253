import numpy as np
import pandas as pd
import pytest

from imsetlp import InputError, fit
from imsetlp.networks.inference import component, rows
from tests.networks.fitted.examples import (
    MIXED,
    RISK,
    gaussian_rows,
    joint_table,
    mixed_rows,
    random_discrete,
    random_parents,
    risk_rows,
    with_blanks,
)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(rows, "BLOCK_CELLS", 40)


@pytest.mark.parametrize("seed", range(15))
def test_a_discrete_prediction_is_the_conditional_of_the_joint_table(seed):
    random = np.random.default_rng(seed)
    source = random_discrete(random, 6)
    data = source.sample(30, seed=seed)
    network = fit(data, source)
    target, *seen = random.permutation(6)[: 2 + seed % 5].tolist()
    margin = np.einsum(joint_table(network.to_discrete()), range(6), [*seen, target])
    expected = margin[tuple(data.iloc[:, axis].cat.codes for axis in seen)]
    found = network.predict(data.iloc[:, [target, *seen]], f"v{target}")
    np.testing.assert_allclose(found.iloc[:, 1:], expected / expected.sum(axis=1, keepdims=True))
    assert (found["prediction"].cat.codes == found.iloc[:, 1:].to_numpy().argmax(axis=1)).all()


@pytest.mark.parametrize("seed", range(15))
def test_a_gaussian_prediction_is_the_conditional_of_the_joint_normal(seed):
    random = np.random.default_rng(seed)
    data = gaussian_rows(random, 30, 6)
    network = fit(data, random_parents(random, 6))
    target, *seen = random.permutation(6)[: 2 + seed % 5].tolist()
    mean, covariance = network.to_gaussian().mean, network.to_gaussian().covariance
    slopes = np.linalg.solve(covariance[np.ix_(seen, seen)], covariance[seen, target])
    found = network.predict(data.iloc[:, seen], f"v{target}")
    expected = mean[target] + (data.iloc[:, seen] - mean[seen]) @ slopes
    np.testing.assert_allclose(found["prediction"], expected)
    variance = covariance[target, target] - slopes @ covariance[seen, target]
    assert (found["sd"] ** 2 > variance * (1 - 1e-9)).all()
    at_the_mean = network.predict(data.mean().to_frame().T.iloc[:, seen], f"v{target}")
    np.testing.assert_allclose(at_the_mean["sd"] ** 2, variance)


def test_a_discrete_target_in_mixed_data_uses_its_continuous_children():
    data = mixed_rows(np.random.default_rng(0), 25)
    network = fit(data, MIXED)
    joint = np.exp(
        [
            [network.log_probability(data.assign(a=a, b=b)) for b in network.states["b"]]
            for a in network.states["a"]
        ]
    )
    expected = joint.sum(axis=1) / joint.sum(axis=(0, 1))
    np.testing.assert_allclose(network.predict(data, "a", drop="b").iloc[:, 1:], expected.T)


def test_a_continuous_target_in_mixed_data_agrees_with_quadrature():
    data = mixed_rows(np.random.default_rng(0), 50_000)
    network, grid = fit(data, MIXED), np.linspace(-8, 11, 2001)
    found = network.predict(data[:6], "x")
    for row in range(6):
        density = np.exp(network.log_probability(data.loc[[row] * len(grid)].assign(x=grid)))
        mean = np.average(grid, weights=density)
        deviation = np.average((grid - mean) ** 2, weights=density) ** 0.5
        np.testing.assert_allclose(found.loc[row], [mean, deviation], atol=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_each_row_s_blanks_are_summed_out_of_the_joint_table(seed):
    random = np.random.default_rng(seed)
    source = random_discrete(random, 6)
    network = fit(data := source.sample(30, seed=seed), source)
    holed, joint = with_blanks(data, random, 0.4), joint_table(network.to_discrete())
    logs, found = network.log_probability(holed), network.predict(holed, "v0").iloc[:, 1:]
    for row, codes in enumerate(holed.apply(lambda column: column.cat.codes).to_numpy()):
        cells = tuple(slice(None) if code < 0 else code for code in codes)
        assert logs[row] == pytest.approx(np.log(joint[cells].sum()), abs=1e-12)
        margin = np.array([own[cells[1:]].sum() for own in joint])
        np.testing.assert_allclose(found.loc[row], margin / margin.sum())


# Each kind of arrow is here, and `b` is logistic in a measurement and a category.
BOTH_WAYS = {"a": [], "x": ["a"], "b": ["a", "x"], "y": ["b", "x"], "z": ["x", "y"]}


@pytest.mark.parametrize("graph", [MIXED, BOTH_WAYS])
def test_blanks_of_both_kinds_agree_with_quadrature(graph, monkeypatch):
    monkeypatch.setattr(rows, "BLOCK_CELLS", 2**20)
    data = mixed_rows(np.random.default_rng(0), 20_000)
    network, grid = fit(data, graph), np.linspace(-8, 11, 1901)
    holed = data[:4].assign(x=np.nan, b=None)
    logs, x, b = (network.log_probability(holed), *(network.predict(holed, v) for v in "xb"))
    for row in range(4):
        line = data.loc[[row] * len(grid)].assign(x=grid)
        density = np.exp([network.log_probability(line.assign(b=s)) for s in network.states["b"]])
        assert logs[row] == pytest.approx(np.log(density.sum() * 0.01), abs=0.01)
        np.testing.assert_allclose(b.iloc[row, 1:], density.sum(1) / density.sum(), atol=0.003)
        mean = np.average(grid, weights=density.sum(0))
        deviation = np.average((grid - mean) ** 2, weights=density.sum(0)) ** 0.5
        np.testing.assert_allclose(x.loc[row], [mean, deviation], atol=0.005)


def test_several_unknown_parents_of_a_logistic_family_agree_with_a_sample():
    network = fit(risk_rows(np.random.default_rng(0), 3000), RISK)
    sample = network.sample(200_000, seed=0)
    shares = (sample["ill"] == "yes").groupby(sample["smokes"]).mean()
    found = network.predict({"smokes": ["no", "yes"]}, "ill")["P(yes)"]
    np.testing.assert_allclose(found, shares, atol=0.01)
    ages = sample.groupby("ill")["age"].agg(["mean", "std"])
    np.testing.assert_allclose(network.predict({"ill": ["no", "yes"]}, "age"), ages, atol=0.3)


def test_sums_that_are_too_large_are_sampled(monkeypatch):
    data = mixed_rows(np.random.default_rng(0), 2000)
    network, new = fit(data, MIXED), data[:3].assign(a=None, b=None, x=np.nan, y=np.nan)

    def answers():
        found = network.predict(new, "a")["P(no)"], network.predict(new, "x") / 3
        return np.column_stack([*found, network.log_probability(new)])

    exact = answers()
    monkeypatch.setattr(component, "MOST_CELLS", 1)
    np.testing.assert_allclose(answers(), exact, atol=0.05)
    with pytest.raises(InputError, match="too many linked variables"):
        network.predict({"z": [500.0]}, "a")


def test_a_target_must_be_a_variable():
    with pytest.raises(InputError, match="no variable 'w'"):
        fit({"a": list("pq")}, {"a": []}).predict({"a": ["p"]}, "w")


def test_many_unlikely_children_do_not_underflow():
    children = [f"c{k}" for k in range(200)]
    data = pd.DataFrame({name: ["p", "q"] for name in ["class", *children]})
    network = fit(data, {"class": []} | dict.fromkeys(children, ("class",)), weights=[1e9, 1e9])
    row = {name: ["pq"[k % 2]] for k, name in enumerate(children)}
    assert network.predict(row, "class")["P(p)"][0] == pytest.approx(0.5)
