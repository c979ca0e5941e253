import json

import numpy as np
import pandas as pd
import pytest

from imsetlp import InputError, cross_validate, learn
from imsetlp.cli import run
from tests.networks.fitted.examples import mixed_rows, with_blanks

ROWS = mixed_rows(np.random.default_rng(0), 200)


def test_leaving_one_out_is_learning_without_each_row():
    rows = ROWS[["a", "x"]].head(20).astype({"a": "category"})
    logs, misses = [], []
    for k in rows.index:
        network = learn(rows.drop(k)).fit()
        logs.append(network.log_probability(rows.loc[[k]]).item())
        misses.append(network.predict(rows.loc[[k]], "x")["prediction"].item() - rows["x"][k])
    assert cross_validate(rows, folds=20).measures == pytest.approx(
        {"log_likelihood": np.mean(logs)}
    )
    expected = {"rmse": np.sqrt(np.mean(np.square(misses))), "mae": np.mean(np.abs(misses))}
    assert cross_validate(rows, "x", folds=20).measures == pytest.approx(expected)


def test_noise_is_predicted_no_better_than_with_no_arrows():
    rows = pd.DataFrame(
        np.random.default_rng(0).choice(list("pq"), (300, 5)), columns=list("abcde")
    )
    found = cross_validate(rows, "a")
    assert found.measures["log_loss"] >= found.baseline["log_loss"] - 1e-9 > 0.68


@pytest.mark.parametrize("target", ["a", "b", "x", None])
def test_blanks_and_a_state_that_a_fold_lacks_stop_nothing(target):
    rows = with_blanks(ROWS[["a", "b", "x"]], np.random.default_rng(0), 0.05 * (target == "a"))
    rows.loc[0, "b"] = "rare"
    found = cross_validate(rows, target, folds=2)
    assert np.isfinite(found.to_frame()).all(axis=None)
    assert sum(fold["cases"] for fold in found.folds) == (rows[target].count() if target else 200)


def test_a_table_of_counts_is_split_case_by_case():
    counts = (ROWS[["a", "b"]].value_counts() * 10).reset_index()
    found = cross_validate(counts, "b", weights="count")
    assert found.measures["accuracy"] == pytest.approx(counts["count"].nlargest(2).sum() / 2000)


def test_the_command_gives_what_the_library_does(tmp_path, capsys):
    ROWS.to_csv(path := tmp_path / "rows.csv", index=False)
    assert run(["cv", str(path), "--target", "a", "--folds", "3", "--json"]) == 0
    found = cross_validate(path, "a", folds=3)
    assert json.loads(capsys.readouterr().out) == found.to_dict()
    assert found.measures["accuracy"] > 0.85 > 0.6 > found.baseline["accuracy"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"folds": 1}, "at least 2"), ({"folds": 201}, "too few"), ({"target": "q"}, "no column 'q'")],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        cross_validate(ROWS, **options)
