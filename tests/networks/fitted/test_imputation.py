import numpy as np
import pandas as pd
import pytest

from imsetlp import InputError, fit
from tests.networks.fitted.examples import MIXED, RISK, mixed_rows, risk_rows, with_blanks

PAIR = {"x": [], "y": ["x"]}


def test_a_blank_with_nothing_below_it_leaves_the_rest_of_its_row_counted():
    network = fit({"x": list("ppq"), "y": ["r", None, "s"]}, PAIR)
    assert network.table("x")["alpha"].tolist() == [2.5, 1.5]
    assert network.table("y")["alpha"].tolist() == [1.25, 0.25, 0.25, 1.25]
    after = network.update({"x": ["q"], "y": [None]})
    assert after.table("x")["alpha"].tolist() == [2.5, 2.5]
    assert after.table("y").equals(network.table("y"))


def test_blanks_that_depend_on_another_column_bias_nothing_and_add_no_certainty():
    random = np.random.default_rng(0)
    x = random.normal(size=3000)
    y = random.normal(x, 0.7)
    data = pd.DataFrame({"x": np.where((y > 0) & (random.random(3000) < 0.6), np.nan, x), "y": y})
    found = fit(data, PAIR)
    np.testing.assert_allclose(found.coefficients("x")["estimate"], [0, 1], atol=0.06)
    np.testing.assert_allclose(found.coefficients("y")["estimate"], [0, 1, 0.49], atol=0.04)
    assert fit(data, PAIR, missing="drop").coefficients("x")["estimate"].iloc[0] < -0.2
    assert found.families["y"].freedom[0] == pytest.approx(data["x"].count() - 2)
    assert fit(data, PAIR).to_dict() == found.to_dict()


@pytest.mark.parametrize(("rows", "graph"), [(mixed_rows, MIXED), (risk_rows, RISK)])
def test_a_fit_with_blanks_predicts_nearly_as_well_as_one_without(rows, graph):
    random = np.random.default_rng(0)
    data, new = rows(random, 1500), rows(random, 3000)
    holed = with_blanks(data, random, 0.25)
    best = fit(data, graph).log_probability(new).mean()
    for network in fit(holed, graph), fit(data[:200], graph).update(holed[200:]):
        assert network.log_probability(new).mean() > best - 0.015


def test_a_precise_relation_stays_precise():
    random = np.random.default_rng(0)
    x = random.normal(size=500)
    data = with_blanks(pd.DataFrame({"x": x, "y": random.normal(x, 1e-6)}), random, 0.3)
    assert fit(data, PAIR).predict({"x": [0.5]}, "y")["sd"][0] == pytest.approx(1e-6, rel=0.15)


def test_a_column_with_no_cell_that_counts_is_refused():
    with pytest.raises(InputError, match="'y' is blank throughout"):
        fit({"x": list("pq"), "y": ["r", None]}, PAIR, weights=[0, 1])


def test_two_blank_parents_of_a_precise_child_move_together():
    random = np.random.default_rng(0)
    high, x = random.random(2000) < 0.5, random.normal(size=2000)
    columns = {"a": np.where(high, "high", "low"), "x": x, "y": random.normal(x + 9 * high, 0.01)}
    data = with_blanks(pd.DataFrame(columns), random, 0.3)
    network = fit(data, {"a": [], "x": [], "y": ["a", "x"]})
    np.testing.assert_allclose(network.coefficients("x")["estimate"], [0, 1], atol=0.1)
