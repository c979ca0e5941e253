import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp import InputError, fit

PAIR = {"a": [], "b": ["a"]}


def test_a_state_never_seen_is_named():
    network = fit({"a": list("pq"), "b": list("rs")}, PAIR)
    for use in network.update, network.log_probability, lambda rows: network.predict(rows, "a"):
        with pytest.raises(InputError, match=r"'b' holds 'new' \(data row 2\), a state never seen"):
            use({"a": list("pp"), "b": ["r", "new"]})
    with pytest.raises(InputError, match="no column 'b'"):
        network.update({"a": ["p"]})
    with pytest.raises(InputError, match="--discretize"):
        network.update({"a": ["p"], "b": ["r"]}, discretize=2)
    unused = pd.Categorical(["s"], ["new", "s"])
    assert network.update({"a": ["p"], "b": unused, "other": [None]}).cases == 3


def test_kinds_and_states_are_not_inferred_again(tmp_path):
    network = fit({"a": ["01", "02", "more"] * 2, "b": np.arange(6) + 0.5}, PAIR)
    (path := tmp_path / "new.csv").write_text("b,a\n3,02\n")
    after = network.update(path)
    assert after.states == {"a": ("01", "02", "more")}
    assert (after.table("a") - network.table("a"))["alpha"].round().tolist() == [0, 1, 0]
    twins = fit({"a": ["01", "1", "x"]}, {"a": []})
    with pytest.raises(InputError, match="several states"):
        twins.update({"a": [1]})


def test_a_result_lends_its_cut_points_criterion_and_missing_values():
    data = {"a": [1.5, 2.5, 3.5, 4.5, None], "b": ["r", "r", "?", "s", "s"]}
    result = imsetlp.learn(data, score=imsetlp.BDeu(ess=0.3), discretize=2, missing="level", na="?")
    network = result.fit({"a": [2.5, 100.0, None], "b": ["?", "r", "r"]})
    assert network.states["a"] == ("(-inf, 2.5]", "(2.5, inf)", "(missing)")
    assert network.table("a")["alpha"].sum() == pytest.approx(3.3)
    assert network.update(network.sample(50, seed=0)).cases == 53
    assert network.update({"a": [-7], "b": ["?"]}).cases == 4
    assert len(result.fit(data, discretize=4).states["a"]) == 5


def test_a_result_lends_its_weights():
    data = {"a": list("pq"), "n": [3, 5]}
    assert imsetlp.learn(data, weights="n").fit(data).cases == 8
    result = imsetlp.learn(data, drop="n", weights=[3, 5])
    with pytest.raises(InputError, match="weights="):
        result.fit(data)
    assert result.fit(data, weights=[1, 2]).cases == 3


def test_answers_stay_beside_their_rows():
    network = fit({"a": list("pq"), "b": list("rs")}, PAIR)
    rows = pd.DataFrame({"a": ["q", None, "p"], "b": [None, "r", "r"]}, index=["x", "y", "x"])
    with pytest.raises(InputError, match="missing values in 'a'"):
        network.predict(rows, "b", missing="error")
    assert network.predict(rows, "b")["P(r)"].tolist() == pytest.approx([1 / 6, 1 / 2, 5 / 6])
    found = network.predict(rows, "b", missing="drop")["prediction"]
    assert found.index.equals(rows.index)
    assert found.cat.codes.tolist() == [1, -1, 0]
    assert network.log_probability(rows, missing="drop").isna().tolist() == [True, True, False]


def test_a_column_of_counts_that_is_absent_is_not_taken_for_ones():
    data = pd.DataFrame({"a": ["x", "y"], "n": [3, 5]})
    result = imsetlp.learn(data, weights="n")
    with pytest.raises(InputError, match="'n'"):
        result.fit(data[["a"]])
    assert result.fit(data[["a"]], weights=None).cases == 2


def test_weights_with_another_index_are_refused():
    data = pd.DataFrame({"a": list("xxxy"), "w": [1, 1, 1, 100]})
    assert imsetlp.fit(data[["a"]], {"a": []}, weights=data.w).cases == 103
    with pytest.raises(InputError, match="index"):
        imsetlp.fit(data[["a"]].iloc[::-1], {"a": []}, weights=data.w)


def test_a_new_value_whose_square_overflows_is_refused():
    network = imsetlp.fit({"x": [0.5, 1.5, 4.0], "y": [1.1, 2.0, 0.3]}, {"x": [], "y": ["x"]})
    with pytest.raises(InputError, match="'x' exceed"):
        network.log_probability({"x": [1e200], "y": [0.5]})
