import itertools
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from imsetlp import BDeu, fit, learn
from imsetlp.estimator import BayesianNetworkEstimator
from tests.networks.fitted.examples import gaussian_rows, mixed_rows
from tests.problems import random_table

LABELS = random_table(3, 4).map(lambda code: "pqr"[code]).astype(object)


def test_it_passes_scikit_learn_s_checks():
    outcomes = check_estimator(BayesianNetworkEstimator(), on_skip=None)
    assert len(outcomes) > 35
    # That one runs only when SciPy is set up for other array libraries.
    not_passed = {row["check_name"] for row in outcomes if row["status"] != "passed"}
    assert not_passed <= {"check_array_api_input"}


@pytest.mark.parametrize(
    "frame", [LABELS.astype("category"), gaussian_rows(np.random.default_rng(0), 80, 4)]
)
def test_the_score_is_the_held_out_log_likelihood(frame):
    training, held_out = frame.iloc[:60], frame.iloc[60:]
    estimator = BayesianNetworkEstimator(max_parents=1).fit(training)
    result = learn(training, max_parents=1)
    expected = fit(training, result).log_probability(held_out)
    assert estimator.result_.dag == result.dag
    assert estimator.score_samples(held_out) == pytest.approx(expected.to_numpy())
    assert estimator.score(held_out) == pytest.approx(expected.mean())


def test_the_spare_state_keeps_the_probabilities_a_distribution():
    estimator = BayesianNetworkEstimator().fit(LABELS)
    states = [[*estimator.network_.states[name], "new"] for name in LABELS]
    every_row = pd.DataFrame(itertools.product(*states), columns=LABELS.columns)
    assert np.exp(estimator.score_samples(every_row)).sum() == pytest.approx(1)
    alone = BayesianNetworkEstimator(BDeu(3)).fit(pd.DataFrame({"a": ["1", "1", "2"]}))
    assert alone.network_.states == {"a": ("1", "2")}
    new_rows = pd.DataFrame({"a": ["01", 2.0, "3", "other"]})
    assert np.exp(alone.score_samples(new_rows)) == pytest.approx([3 / 6, 2 / 6, 1 / 6, 1 / 6])


@pytest.mark.parametrize("frame", [LABELS, mixed_rows(np.random.default_rng(0), 200)])
def test_a_grid_search_survives_a_state_that_a_fold_lacks(frame):
    frame = frame.copy()
    frame.iloc[0, 0] = "rare"
    grid = {"max_parents": [0, 2], "criterion": [None, "aic"]}
    search = GridSearchCV(BayesianNetworkEstimator(), grid, cv=3, error_score="raise").fit(frame)
    assert all(map(math.isfinite, search.cv_results_["mean_test_score"]))
    assert search.best_params_["max_parents"] == 2


def test_a_missing_value_is_not_taken_for_a_new_label():
    holed = LABELS.copy()
    holed.iloc[2, 1] = None
    estimator = BayesianNetworkEstimator().fit(LABELS)
    assert estimator.score_samples(holed)[2] > estimator.score_samples(LABELS)[2]
    assert holed.iloc[0].tolist() == LABELS.iloc[0].tolist()


def test_cross_validation_survives_a_rare_state_of_a_polars_categorical():
    frame = LABELS.copy()
    frame.iloc[0, 0] = "rare"
    table = pl.from_pandas(frame).cast(pl.Categorical)
    found, expected = (
        cross_val_score(BayesianNetworkEstimator(), rows, cv=3, error_score="raise")
        for rows in (table, frame)
    )
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("target", ["a", "z"])
def test_it_predicts_a_named_column_or_y(target):
    rows = mixed_rows(np.random.default_rng(0), 200)
    others, expected = rows.drop(columns=target), learn(rows).fit().predict(rows, target)
    named = BayesianNetworkEstimator(target=target).fit(rows)
    with_y = BayesianNetworkEstimator().fit(others, rows[target])
    for found in (named.predict(rows), named.predict(others), with_y.predict(others)):
        assert found.tolist() == pytest.approx(expected["prediction"].tolist())
    assert with_y.score(others) == pytest.approx(named.score(others))
    assert hasattr(named, "predict_proba") == (target == "a")


def test_probabilities_follow_the_sorted_classes():
    rows = mixed_rows(np.random.default_rng(0), 200)
    y = pd.Categorical(rows.pop("a"), ["yes", "no"])
    estimator = BayesianNetworkEstimator().fit(rows, pd.Series(y))
    assert estimator.classes_.tolist() == ["no", "yes"]
    likeliest = estimator.classes_[estimator.predict_proba(rows).argmax(axis=1)]
    assert likeliest.tolist() == estimator.predict(rows).tolist()
    assert cross_val_score(estimator, rows, y == "yes", cv=2, scoring="roc_auc").min() > 0.9


def test_an_unseen_state_affects_only_its_own_prediction():
    estimator, rows = BayesianNetworkEstimator(target=LABELS.columns[0]).fit(LABELS), LABELS.copy()
    rows.iloc[0, 1] = "new"
    with pytest.warns(UserWarning, match="never seen"):
        found = estimator.predict_proba(rows)
    assert found[1:] == pytest.approx(estimator.predict_proba(LABELS)[1:])
    assert found[0].sum() == pytest.approx(1)
