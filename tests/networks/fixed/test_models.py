import json

import numpy as np
import pytest

from imsetlp import DiscreteNetwork, GaussianNetwork, InputError
from tests.networks.fitted.examples import joint_table, random_discrete, random_parents


@pytest.mark.parametrize("seed", range(10))
def test_marginals_agree_with_the_joint_table(seed):
    random = np.random.default_rng(seed)
    network = random_discrete(random, 6)
    joint = joint_table(network)
    for size in range(5):
        axes = random.permutation(6)[:size].tolist()
        found = network.marginal([network.names[axis] for axis in axes])
        np.testing.assert_allclose(found, np.einsum(joint, range(6), axes))


def test_a_lone_string_is_one_parent():
    tables = {"rain": [0.75, 0.25], "wet": [[1.0, 0.0], [0.5, 0.5]]}
    states = dict.fromkeys(tables, ("no", "yes"))
    network = DiscreteNetwork({"rain": [], "wet": "rain"}, states, tables)
    assert network.marginal(["wet"]).tolist() == [0.875, 0.125]


def test_a_marginal_that_is_too_large_or_unknown_is_refused():
    names = [f"x{k}" for k in range(30)]
    parts = [], "ab", [0.5, 0.5]
    network = DiscreteNetwork(*(dict.fromkeys(names, part) for part in parts))
    with pytest.raises(InputError, match="1,073,741,824 cells"):
        network.marginal(names)
    with pytest.raises(InputError, match="x99"):
        network.marginal(["x99"])


def test_discrete_samples_follow_the_joint_table():
    network = random_discrete(np.random.default_rng(1), 4)
    sample, joint = network.sample(100_000, seed=1), joint_table(network)
    counts = np.zeros(joint.shape)
    np.add.at(counts, tuple(sample[name].cat.codes for name in network.names), 1)
    assert (abs(counts - 1e5 * joint) < 5 * np.sqrt(1e5 * joint) + 2).all()
    assert sample.equals(network.sample(100_000, seed=1))
    assert not sample.equals(network.sample(100_000, seed=2))


def test_gaussian_moments_follow_the_formula_and_the_samples():
    random = np.random.default_rng(2)
    parents = random_parents(random, 5)
    names = sorted(parents)
    slopes = {child: {name: random.normal() for name in parents[child]} for child in names}
    intercepts, variances = random.normal(size=5), random.uniform(0.5, 2, 5)
    by_name = [dict(zip(names, values, strict=True)) for values in (intercepts, variances)]
    network = GaussianNetwork(parents, by_name[0], slopes, by_name[1])
    inverse = np.linalg.inv(np.eye(5) - [[slopes[j].get(i, 0) for j in names] for i in names])
    np.testing.assert_allclose(network.mean, intercepts @ inverse)
    expected = inverse.T @ np.diag(variances) @ inverse
    np.testing.assert_allclose(network.covariance, expected, atol=1e-12)
    sample = network.sample(200_000, seed=0)
    np.testing.assert_allclose(sample.mean(), network.mean, atol=0.05)
    np.testing.assert_allclose(sample.cov(), expected, rtol=0.03, atol=0.05)


def test_a_gaussian_network_loads(corpus):
    path = corpus / "networks/ecoli70.json"
    network = GaussianNetwork.load(path)
    assert set(network.dag.arrows) == set(map(tuple, json.loads(path.read_text())["arcs"]))
    assert network.coefficients["yheI"] == {"atpD": -0.9633, "yedE": 0.3382}
    with pytest.raises(InputError, match="not a Gaussian network"):
        GaussianNetwork.load(corpus / "networks/asia.bif")
