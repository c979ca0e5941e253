import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import imsetlp
from imsetlp import FittedNetwork, InputError, fit
from imsetlp.networks.fitted.priors import Priors
from imsetlp.networks.inference.rows import Rows
from imsetlp.scores.catalogue import read_and_resolve
from tests.networks.fitted.examples import (
    MIXED,
    gaussian_rows,
    mixed_rows,
    random_discrete,
    random_parents,
)


def discrete_case(random):
    network = random_discrete(random, 4)
    score = imsetlp.BDe(prior_network=network, ess=random.uniform(0.5, 9))
    return network.sample(12, seed=0), random_parents(random, 4), score


def potential_case(random):
    data, graph, _ = discrete_case(random)
    cells = pd.MultiIndex.from_product([data[v].cat.categories for v in data], names=list(data))
    return data, graph, imsetlp.LML(pd.Series(random.uniform(0.1, 3, len(cells)), cells))


def gaussian_case(random):
    root = pd.DataFrame(random.normal(size=(4, 6)), ["v0", "v1", "v2", "v3"])
    score = imsetlp.BGe(
        alpha_mu=random.uniform(0.1, 5),
        alpha_w=random.uniform(6, 12),
        prior_mean=dict(zip(root.index, random.normal(size=4), strict=True)),
        prior_covariance=root @ root.T,
    )
    return gaussian_rows(random, 12, 4), random_parents(random, 4), score


CASES = [discrete_case, potential_case, gaussian_case]


def assert_same_posterior(first, second):
    assert first.cases == pytest.approx(second.cases)
    for name, record in first.to_dict()["posterior"].items():
        for key, values in second.to_dict()["posterior"][name].items():
            if key != "given":
                np.testing.assert_allclose(record[key], values, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("seed", range(4))
def test_the_marginal_likelihood_is_the_sum_of_sequential_predictions(case, seed):
    data, graph, score = case(np.random.default_rng(seed))
    table, criterion = read_and_resolve(data, score)
    priors = Priors(table, criterion)
    dag = imsetlp.DAG(graph)
    rows = Rows.of(table)
    families = {name: priors.prior(name, dag.parents[name], rows) for name in dag.topological_order}
    network = FittedNetwork(dag, families, table.reading, {}, cases=0)
    expected = imsetlp.evaluate(data, graph, score=score).score
    assert network.joint_log_probability(data) == pytest.approx(expected, rel=1e-10)
    total = 0
    for row in range(len(data)):
        total += network.log_probability(data[row : row + 1])[row]
        network = network.update(data[row : row + 1])
    assert total == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("seed", range(4))
def test_two_batches_equal_one(case, seed):
    data, graph, score = case(np.random.default_rng(seed))
    first = fit(data[:5], graph, score=score)
    assert_same_posterior(first.update(data[5:]), fit(data, graph, score=score))
    assert first.cases == 5


def test_mixed_batches_sequences_and_weights_agree():
    data = mixed_rows(np.random.default_rng(0), 60)
    first, rest = fit(data[:50], MIXED), data[50:]
    network, total = first, 0
    for row in rest.index:
        total += network.log_probability(rest.loc[[row]])[row]
        network = network.update(rest.loc[[row]])
    assert_same_posterior(network, first.update(rest))
    assert first.joint_log_probability(rest) == pytest.approx(total)
    counted = data.assign(n=np.arange(60) % 3)
    repeated = data.loc[data.index.repeat(counted["n"])]
    assert_same_posterior(first.update(counted, weights="n"), first.update(repeated))


def test_the_probabilities_of_all_tables_of_counts_sum_to_one():
    cells = pd.DataFrame(itertools.product("pq", "rs"), columns=["a", "b"])
    network = fit(cells.assign(n=[3, 1, 0, 2]), {"a": [], "b": ["a"]}, weights="n")
    tables = [counts for counts in itertools.product(range(4), repeat=4) if sum(counts) == 3]
    logs = [network.log_probability_of_counts(cells.assign(n=counts)) for counts in tables]
    assert np.exp(logs).sum() == pytest.approx(1)
    rows = cells.loc[[0, 3, 0]]
    expected = network.joint_log_probability(rows) + math.log(3)
    assert network.log_probability_of_counts(rows) == pytest.approx(expected)
    with pytest.raises(InputError, match="whole numbers"):
        network.log_probability_of_counts(cells.assign(n=0.5))


def test_a_table_has_beta_intervals():
    network = fit({"a": list("pppq"), "c": list("kkkk")}, {"a": [], "c": ["a"]}, score="k2")
    expected = [4 / 6, *stats.beta(4, 2).interval(0.8), 4]
    np.testing.assert_allclose(network.table("a", level=0.8).loc["p"], expected)
    assert (network.table("c")[["probability", "lower", "upper"]] == 1).all(axis=None)


def test_coefficients_agree_with_draws_from_the_normal_wishart():
    random = np.random.default_rng(0)
    data = gaussian_rows(random, 8, 3)
    score = imsetlp.BGe(alpha_mu=2, alpha_w=7, prior_mean=0, prior_variance=1)
    network = fit(data, {"v0": [], "v1": [], "v2": ["v0", "v1"]}, score=score)
    centre = data.mean().to_numpy()
    scale = 2 * np.eye(3) + 7 * data.cov().to_numpy() + 1.6 * np.outer(centre, centre)
    precision = stats.wishart(15, np.linalg.inv(scale)).rvs(100_000, random)
    roots = np.linalg.cholesky(np.linalg.inv(10 * precision))
    mean = 0.8 * centre + (roots @ random.normal(size=(100_000, 3, 1)))[..., 0]
    slopes = -precision[:, 2, :2] / precision[:, 2, 2:]
    intercept = mean[:, 2] - (slopes * mean[:, :2]).sum(axis=1)
    draws = np.column_stack([intercept, slopes, 1 / precision[:, 2, 2]])
    expected = np.column_stack([draws.mean(axis=0), *np.quantile(draws, [0.05, 0.95], axis=0)])
    np.testing.assert_allclose(network.coefficients("v2", 0.9), expected, rtol=0.02, atol=0.01)


def test_mixed_data_give_a_regression_for_each_configuration_and_samples_follow_them():
    network = fit(mixed_rows(np.random.default_rng(0), 20_000), MIXED)
    for fitted in network, fit(network.sample(20_000, seed=0), MIXED):
        estimates = fitted.coefficients("y")["estimate"]
        np.testing.assert_allclose(estimates["high"], [1, 2, 0.25], atol=0.03)
        np.testing.assert_allclose(estimates["low"], [1, -1, 2.25], atol=0.12)


def test_a_saved_network_is_whole(tmp_path):
    data = mixed_rows(np.random.default_rng(0), 40)
    network = fit(data, MIXED)
    network.save(path := tmp_path / "model.json")
    again = FittedNetwork.load(path)
    assert again.to_dict() == network.to_dict()
    assert again.sample(9, seed=1).equals(network.sample(9, seed=1))
    assert again.update(data).to_dict() == network.update(data).to_dict()
    text = path.read_text()
    for old, new, message in [
        ('"format_version": 2', '"format_version": 3', "version 3"),
        ('"alpha": [', '"alpha": [1, ', "damaged"),
        ('"alpha_mu": [', '"alpha_mu": [-', "damaged"),
        ("imsetlp-network", "imsetlp-result", "imsetlp fit"),
    ]:
        path.write_text(text.replace(old, new))
        with pytest.raises(InputError, match=f"model.json: .*{message}"):
            FittedNetwork.load(path)


def test_what_cannot_be_fitted_is_refused(tmp_path):
    data = mixed_rows(np.random.default_rng(0), 40)
    with pytest.raises(InputError, match="'w', which is not a column"):
        fit(data, MIXED | {"w": []})
    with pytest.raises(InputError, match=r"BIF.*continuous 'x'"):
        fit(data, MIXED).save(tmp_path / "model.bif")
    wide = {f"v{k}": ["p", "q"] for k in range(40)}
    with pytest.raises(InputError, match="'v0' needs 1,099,511,627,776 cells"):
        fit(wide, dict.fromkeys(wide, ()) | {"v0": list(wide)[1:]}, score="k2")


@pytest.mark.parametrize("score", ["bic", imsetlp.BGe(prior_variance=1)])
def test_collinear_columns_are_fitted(score):
    x = np.random.default_rng(0).normal(size=50) * 1e9 + 0.5
    network = fit({"x": x, "y": 2 * x}, {"x": [], "y": ["x"]}, score=score)
    assert network.to_gaussian().coefficients["y"]["x"] == pytest.approx(2, rel=1e-9)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("network", [-5.8618706193, -4.2664539942], [-5.5498010085, -4.0956019202]),
        ("averaged", [-5.8274963475, -4.2508985535], [-5.4586641324, -4.0476166444]),
    ],
)
def test_files_of_version_1_give_the_answers_that_they_gave(name, before, after):
    kind = FittedNetwork if name == "network" else imsetlp.AveragedNetwork
    network = kind.load(Path(__file__).with_name("released") / f"{name}.json")
    rows = {"a": ["no", "yes"], "b": ["low", "high"], "x": [0.5, 2.5], "y": [1, 6], "z": [-1, -3]}
    np.testing.assert_allclose(network.log_probability(rows), before)
    np.testing.assert_allclose(network.update(rows).log_probability(rows), after)
    assert kind.from_dict(network.to_dict()).to_dict() == network.to_dict()


def test_bds_gives_a_configuration_with_no_rows_a_distribution():
    data = {"a": list("ppq"), "b": list("rrs"), "c": list("tuu")}
    network = fit(data, {"a": [], "b": [], "c": ["a", "b"]}, score="bds")
    assert network.table("c").loc["p", "s"]["probability"].tolist() == [0.5, 0.5]
