import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from imsetlp import FittedNetwork, InputError, fit
from imsetlp.networks.fitted import logistic
from tests.networks.fitted.examples import RISK, risk_rows


def numeric(rows):
    return rows[["smokes", "age", "dose"]].assign(smokes=rows["smokes"] == "yes").to_numpy(float)


def test_it_agrees_with_logistic_regression():
    random = np.random.default_rng(0)
    data, new = risk_rows(random, 2000), risk_rows(random, 2000)
    network = FittedNetwork.from_dict(fit(data, RISK).to_dict())
    peer = LogisticRegression(C=1e9, solver="newton-cholesky").fit(numeric(data), data["ill"])
    ours, theirs = network.predict(new, "ill")["P(yes)"], peer.predict_proba(numeric(new))[:, 1]
    assert roc_auc_score(new["ill"], ours) > roc_auc_score(new["ill"], theirs) - 0.001
    found = network.coefficients("ill").loc["yes"]
    assert found.index.tolist() == ["(Intercept)", "smokes=yes", "age", "dose"]
    np.testing.assert_allclose(found["estimate"], [*peer.intercept_, *peer.coef_[0]], rtol=0.01)
    design = np.column_stack([np.ones(2000), numeric(data)])
    information = (design.T * peer.predict_proba(numeric(data)).prod(axis=1)) @ design
    errors = np.sqrt(np.linalg.inv(information).diagonal())
    np.testing.assert_allclose(found["upper"] - found["estimate"], 1.96 * errors, rtol=0.01)
    with pytest.raises(InputError, match="has coefficients"):
        network.table("ill")


def graded(random, rows, ordered):
    x = random.normal(size=rows)
    codes = (np.outer(x, range(4)) + random.gumbel(size=(rows, 4))).argmax(axis=1)
    return {
        "x": x,
        "y": pd.Categorical.from_codes(codes, ["poor", "fair", "good", "best"], ordered),
    }


@pytest.mark.parametrize("most_correlated", [1024, 0])
def test_a_scale_has_one_slope_and_keeps_its_order(most_correlated, monkeypatch):
    monkeypatch.setattr(logistic, "_MOST_CORRELATED", most_correlated)
    data = graded(np.random.default_rng(0), 3000, ordered=True)
    network = FittedNetwork.from_dict(fit(data, {"x": [], "y": ["x"]}).to_dict())
    slopes = network.coefficients("y").xs("x", level="term")
    assert slopes.index.tolist() == ["fair", "good", "best"]
    np.testing.assert_allclose(slopes, np.tile([1, 0.93, 1.07], (3, 1)), atol=0.08)
    for values in network.sample(9, seed=0)["y"], network.predict(data, "y")["prediction"]:
        assert values.dtype == data["y"].dtype


def test_samples_of_several_states_follow_the_fit():
    graph = {"x": [], "y": ["x"]}
    network = fit(graded(np.random.default_rng(0), 3000, ordered=False), graph)
    first, again = (
        own.coefficients("y")["estimate"]
        for own in (network, fit(network.sample(30_000, seed=0), graph))
    )
    np.testing.assert_allclose(first, again, atol=0.1)


def test_an_update_is_near_one_fit():
    data = risk_rows(np.random.default_rng(0), 1000)
    half, rest = fit(data[:800], RISK), data[800:]
    whole = fit(data, RISK).coefficients("ill")
    np.testing.assert_allclose(half.update(rest).coefficients("ill"), whole, rtol=0.02)
    assert half.joint_log_probability(rest) == pytest.approx(
        half.log_probability(rest).sum(), abs=3
    )


def test_states_that_a_measurement_separates_get_finite_odds():
    x = np.linspace(-1, 1, 200)
    network = fit({"x": x, "y": np.where(x > 0, "up", "down")}, {"x": [], "y": ["x"]})
    low, high = network.predict({"x": [-0.5, 0.5]}, "y")["P(up)"]
    assert 0 < low < 0.01 and 0.99 < high < 1
