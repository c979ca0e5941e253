import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp import InputError, fit

PAIR = {"a": [], "b": ["a"]}


def test_a_state_never_seen_is_named():
    network = fit({"a": list("pq"), "b": list("rs")}, PAIR)
    new = {"a": list("ppq"), "b": ["r", "new", "s"]}
    with pytest.raises(InputError, match=r"'b' holds 'new' \(data row 2\), a state never seen"):
        network.update(new)
    with pytest.warns(UserWarning, match=r"'new' in column 'b' \(data row 2\); such a cell"):
        found = network.predict(new, "a")
    assert found.equals(network.predict(new | {"b": ["r", None, "s"]}, "a"))
    with pytest.warns(UserWarning, match="no answer"):
        assert network.log_probability(new).isna().tolist() == [False, True, False]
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


@pytest.mark.parametrize(
    "values",
    [
        [10, 2, -1],
        [2**53 + 1, 2**53, 0],
        [True, False, True],
        pd.Categorical(["low", "mid", "high"], ["mid", "low", "high", "unused"]),
        pd.Categorical(["low", "mid", "high"], ["low", "mid", "high"], ordered=True),
        pd.Categorical([3, 1, 2], [3, 2, 1]),
    ],
)
def test_answers_come_back_in_the_column_s_own_type(values):
    data = pd.DataFrame({"a": list("pqr"), "b": values}).iloc[[0, 1, 2] * 10].reset_index(drop=True)
    network = imsetlp.FittedNetwork.from_dict(fit(data, PAIR, discrete="b").to_dict())
    found = network.predict(data, "b")
    pd.testing.assert_series_equal(found["prediction"], data["b"], check_names=False)
    assert network.sample(5, seed=0)["b"].dtype == data["b"].dtype
    if data["b"].dtype == "category":
        assert found.columns[1:].tolist() == [f"P({state})" for state in values.categories]
    dropped = network.predict({"a": [None, "p"]}, "b", missing="drop")["prediction"]
    assert dropped.isna()[0] and str(dropped[1]) == str(values[0])


def test_whole_numbers_in_a_file_are_predicted_as_numbers(tmp_path):
    (path := tmp_path / "rows.csv").write_text("a,b\n" + "0,1\n1,0\n" * 5)
    assert fit(path, [("a", "b")]).predict(path, "b")["prediction"].tolist() == [1, 0] * 5


def test_a_list_of_edges_need_not_name_every_column():
    network = fit({"a": list("pq"), "b": list("rs"), "c": list("tu")}, [("a", "b")])
    assert network.parents == {"a": (), "b": ("a",), "c": ()}
