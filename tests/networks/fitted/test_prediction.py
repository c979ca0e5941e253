import numpy as np
import pandas as pd
import pytest

from imsetlp import InputError, fit
from imsetlp.networks.fitted import unobserved
from tests.networks.fitted.examples import (
    MIXED,
    gaussian_rows,
    joint_table,
    mixed_rows,
    random_discrete,
    random_parents,
)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(unobserved, "_BLOCK_CELLS", 40)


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
    np.testing.assert_allclose(found["sd"] ** 2, variance)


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


def test_an_absent_column_of_the_other_kind_is_asked_for_only_if_it_matters():
    data = mixed_rows(np.random.default_rng(0), 25)
    network = fit(data, MIXED)
    with pytest.raises(InputError, match="'a' needs the column 'x'"):
        network.predict(data[["b", "y"]], "a")
    with pytest.raises(InputError, match="'x' needs the column 'b'"):
        network.predict(data[["a", "y"]], "x")
    assert network.predict(data[["x", "y"]], "z").equals(network.predict(data, "z"))
    with pytest.raises(InputError, match="no variable 'w'"):
        network.predict(data, "w")


def test_many_unlikely_children_do_not_underflow():
    children = [f"c{k}" for k in range(200)]
    data = pd.DataFrame({name: ["p", "q"] for name in ["class", *children]})
    network = fit(data, {"class": []} | dict.fromkeys(children, ("class",)), weights=[1e9, 1e9])
    row = {name: ["pq"[k % 2]] for k, name in enumerate(children)}
    assert network.predict(row, "class")["P(p)"][0] == pytest.approx(0.5)
