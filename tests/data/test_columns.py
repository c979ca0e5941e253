import json

import numpy as np
import pandas as pd
import pytest

from imsetlp.data import read_table
from imsetlp.data.known import read_known
from tests.data.tables import contents, refusal, states

MARKS = {"mark": [2 * value for value in range(30)] * 2}


def test_order_of_rows_and_columns_does_not_matter():
    frame = pd.DataFrame({"x10": [10, -1, 2, -5], "x2": ["b", "10", "a", "9"]})
    for shuffled in (frame, frame.iloc[::-1, ::-1]):
        assert list(states(shuffled).items()) == [
            ("x2", ("9", "10", "a", "b")),
            ("x10", ("-5", "-1", "2", "10")),
        ]


@pytest.mark.parametrize("dtype", ["int8", "uint64", ">i4", "float32", "object", "U1"])
def test_arrays_are_named_by_position(dtype):
    array = np.array([[1, 0], [0, 0], [1, 0]]).astype(dtype)
    assert states(array) == states(pd.DataFrame(array)) == {"0": ("0", "1"), "1": ("0",)}


def test_one_number_is_one_state():
    column = pd.Series([1, 1.0, "1.0", " 1", 0, -0.0], dtype=object)
    assert states({"a": column}) == {"a": ("0", "1")}


def test_long_whole_numbers_stay_apart(saved):
    labels = ("9007199254740992", "9007199254740993"), ("1" * 25 + "0", "1" * 26)
    text = "a,b\n" + "\n".join(map(",".join, zip(*labels, strict=True)))
    assert states(saved(text)) == {"a": labels[0], "b": labels[1]}


def test_booleans_keep_their_spelling(saved):
    assert states(saved("a,b\nTRUE,true\nFALSE,false\n")) == {
        "a": ("FALSE", "TRUE"),
        "b": ("false", "true"),
    }


@pytest.mark.parametrize("options", [{}, {"na": -9.5}])
def test_equal_numbers_are_one_state_once_the_only_fraction_is_gone(options):
    data = {"a": [1.0, 2.0] * 30 + [-9.5], "b": ["x"] * 60 + ["x" if options else None]}
    assert states(data, missing="drop", **options)["a"] == ("1", "2")


def test_declared_states_all_count():
    column = pd.Categorical(["NA", "b", None], categories=["c", "b", "NA"])
    assert contents(read_table({"a": column}, missing="drop")) == {
        "a": (("NA", "b", "c"), ["NA", "b"])
    }
    assert len(states({"a": pd.Categorical(range(30))})["a"]) == 30


def test_constant_and_duplicated_columns_are_valid():
    assert states({"a": [0, 1], "b": [0, 1], "c": [7, 7]}) == {
        "a": ("0", "1"),
        "b": ("0", "1"),
        "c": ("7",),
    }


def test_many_whole_numbers_are_settled_by_the_score_or_an_option():
    assert states(MARKS) == {"mark": None}
    assert "read as measurements: mark" in read_table(MARKS).reading["notes"][0]
    assert len(states(MARKS, "discrete")["mark"]) == 30
    assert len(states(MARKS, discrete="mark")["mark"]) == 30
    assert states(MARKS, "continuous") == states(MARKS, continuous="mark") == {"mark": None}
    assert len(states({"a": range(20)})["a"]) == 20


@pytest.mark.parametrize(
    ("column", "accepts", "words"),
    [
        ([1, 2.5], "discrete", "fractional numbers such as 2.5"),
        (range(0, 42, 2), "discrete", "nearly all occur once"),
        ([f"id{row}" for row in range(21)], "any", "identifiers"),
        (["2024-01-05", "2024-01-06"], "any", "dates"),
        (pd.to_datetime(["2024-01-05", "2024-01-06"]), "any", "dates"),
        (["yes", "Yes", "no"], "any", "letter case"),
        (["10%", "12.5%"], "any", "units"),
        (["1.5", "2,5"], "any", "mixed decimal marks"),
        (["Leeds", "Leeds."], "any", "full stop"),
        ([1.5, 2.5, "oops"], "any", "'oops' (data row 3)"),
        ([1, 2] * 20 + ["oops"], "discrete", "'oops' (data row 41)"),
        ([1, 2, "-"] * 5, "discrete", "'-'"),
    ],
)
def test_doubtful_categories_need_the_users_word(column, accepts, words):
    message = refusal({"a": column}, accepts)
    assert "column 'a'" in message
    assert words in message
    assert len(states({"a": column}, accepts, discrete="a")["a"]) == len(set(column))


def test_numbers_and_a_common_word_are_categories():
    assert states({"a": [1, 2, "more"] * 5}) == {"a": ("1", "2", "more")}


def test_what_is_not_a_measurement():
    assert "'x' (data row 2)" in refusal({"a": [1.5, "x"]}, "continuous")
    assert "row numbers" in refusal({"a": range(30)}, "continuous")
    assert "infinite" in refusal({"a": [1.5, np.inf]})
    assert "is discrete" in refusal({"a": pd.Categorical([1, 2])}, "continuous")
    assert "is continuous" in refusal({"a": [1, 2]}, "discrete", continuous="a")
    assert "compound" in refusal({"a": [[1], [2]]})


def test_na_among_labels_is_a_question():
    data = {"a": ["NA", "None", "?"]}
    assert '--na ""' in refusal(data, missing="drop")
    assert states(data, na=[]) == states(data, na="") == {"a": ("?", "NA", "None")}
    assert states(data, na="NA", missing="drop") == {"a": ("?", "None")}
    assert states(data, na="?", missing="drop") == {"a": ("NA", "None")}


def test_na_among_numbers_is_missing(saved):
    path = saved("a,b\n1.5,1\nNA,2\n-999,NA\n2.5,1\n")
    assert "'a' (1, first in data row 2), 'b' (1, first in data row 3)" in refusal(path)
    assert contents(read_table(path, missing="drop"))["a"][1] == [1.5, 2.5]
    assert read_table(path, columns="a", na=["NA", -999], missing="drop").rows == 2
    assert states(path, columns="b", na=[]) == {"b": ("1", "2", "NA")}


def test_missing_values_are_dropped_or_made_a_level():
    data = {"a": ["x", None, "y", " "], "b": pd.array([1, 2, None, 1], dtype="Int64")}
    dropped = read_table(data, missing="drop", weights=[5, 6, 7, 8])
    assert contents(dropped) == {"a": (("x",), ["x"]), "b": (("1",), ["1"])}
    assert dropped.weights.tolist() == [5]
    assert dropped.reading["rows_dropped"] == 3
    assert dropped.reading["missing_values"] == {"a": 2, "b": 1}
    levels = contents(read_table(data, missing="level"))
    assert levels["b"] == (("1", "2", "(missing)"), ["1", "2", "(missing)", "1"])
    assert "--missing drop" in refusal({"a": [0.5, None]}, missing="level")
    assert "every row" in refusal({"a": [1, 2], "b": [None, 1], "c": [1, None]}, missing="drop")


def test_messages_count_the_rows_that_were_dropped():
    assert "data row 4" in refusal({"a": [None, 0.5, 1.5, "oops"]}, missing="drop")


def test_columns_and_drop():
    data = {"a": [1], "b": [None], "c": [1], "a,c": [1], 7: [1]}
    assert read_table(data, columns="c,7").names == ("7", "c")
    assert read_table(data, columns="a,c").names == ("a,c",)
    assert read_table(data, drop=["b", 7]).reading["columns_left_out"] == ["7", "b"]
    assert "did you mean 'smoker'" in refusal({"smoker": [1]}, drop="smokr")
    assert "no columns" in refusal({"a": [1]}, drop="a")


def test_discretize():
    data = {"a": [4.5, 1.5, 3.5, 2.5], "b": [1, 2, 3, 4]}
    table = read_table(data, "discrete", discretize=2)
    low, high = "(-inf, 2.5]", "(2.5, inf)"
    assert contents(table)["a"] == ((low, high), [high, low, high, low])
    assert table.reading["columns"]["a"]["cuts"] == [2.5]
    assert "cuts" not in table.reading["columns"]["b"]
    given = read_table(data, discretize={"b": [2, 10]}).columns[1]
    assert given.states == ("(-inf, 2]", "(2, 10]", "(10, inf)")
    assert given.codes.tolist() == [0, 0, 1, 1]


def test_tied_values_give_fewer_intervals_and_none_empty():
    table = read_table({"a": [0.5] + [1.5] * 9}, discretize=4)
    assert table.columns[0].states == ("(-inf, 0.5]", "(0.5, inf)")


def test_counts_give_the_quantiles_of_the_rows_they_stand_for():
    chance = np.random.default_rng(0)
    values, counts = chance.normal(size=50), chance.integers(0, 9, 50)
    counted = read_table({"a": values, "n": counts}, weights="n", discretize=4)
    expanded = read_table({"a": values.repeat(counts)}, discretize=4)
    assert counted.reading["columns"] == expanded.reading["columns"]
    assert counted.weights.tolist() == counts.tolist()


def test_labels_with_counts_are_not_identifiers():
    assert read_table({"a": range(30), "n": [5] * 30}, "discrete", weights="n").names == ("a",)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sep": ";"}, "unknown option 'sep'"),
        ({"missing": "skip"}, "--missing"),
        ({"header": 0}, "counted from 1"),
        ({"header": 1}, "does not apply"),
        ({"delimiter": "::"}, "one character"),
        ({"encoding": "klingon"}, "name of an encoding"),
        ({"discretize": 1}, "--discretize"),
        ({"discretize": {"a": [2, 1]}}, "rising"),
        ({"discrete": "a", "continuous": "a"}, "both"),
        ({"weights": [1]}, "each of 2 rows"),
        ({"weights": [1, -1]}, "data row 2"),
        ({"weights": [1, None]}, "is missing"),
        ({"weights": [0, 0]}, "weight 0"),
    ],
)
def test_bad_options(options, words):
    assert words in refusal({"a": [1, 2]}, **options)


@pytest.mark.parametrize("data", [None, 3, [1, 2], [[1, 2], [3]], np.zeros((2, 2, 2))])
def test_what_is_not_a_table(data):
    assert "2-D array" in refusal(data)


def test_a_table_passes_through():
    table = read_table({"a": [0.5, 1.5], "b": [1, 2]}, discretize=np.int64(2), weights=[1, 2])
    assert read_table(table, "discrete", na=None) is table
    assert "already read" in refusal(table, drop="a")
    assert json.loads(json.dumps(table.reading, allow_nan=False)) == table.reading


def test_a_table_does_not_change_with_the_frame_it_came_from():
    frame = pd.DataFrame({"a": [0.5, 1.5]})
    table = read_table(frame)
    frame.loc[0, "a"] = 9.5
    assert contents(table)["a"] == (None, [0.5, 1.5])


@pytest.mark.parametrize(
    ("known", "cells", "na"),
    [(["01", "1", "z"], ["01", "NA", "1"], None), (["1", "2", "NA"], ["1", "", "NA"], [])],
)
def test_known_labels_keep_their_spelling_among_numbers(saved, known, cells, na):
    reading = read_table({"a": known}, discrete="a", na=na).reading
    path = saved("a,b\n" + "".join(f"{cell},x\n" for cell in cells))
    new = read_known(path, reading, missing="drop")
    assert contents(new.table)["a"][1] == [cells[0], cells[2]]


def test_blanks_are_kept_only_for_a_caller_that_can_use_them():
    data = {"a": ["x", None, "y"], "b": [0.5, 1.5, None], "c": [1.5, None, 9.5]}
    table = read_table(data, blanks=True, discretize={"c": [5]})
    a, b, c = table.columns
    assert (a.codes.tolist(), c.codes.tolist()) == ([0, -1, 1], [0, -1, 1])
    assert np.isnan(b.values).tolist() == [False, False, True]
    assert table.blanks == table.reading["blanks"] == 3
    assert read_known(table, table.reading, blanks=True).table.blanks == 3
    assert "--missing drop" in refusal(data)
    assert "complete rows" in refusal(table)
    assert read_table(data, blanks=True, missing="drop").blanks == 0


def test_scales_keep_their_order():
    size = pd.Categorical(["low", "high"], ["low", "mid", "high"], ordered=True)
    data = {"a": size, "b": [10, 9], "c": [10, 9], "d": [10, 9]}
    columns = read_table(data, ordinal="b", discrete="c").columns
    assert [(c.states, c.ordered, c.numbered) for c in columns] == [
        (("low", "mid", "high"), True, False),
        (("9", "10"), True, False),
        (("9", "10"), False, False),
        (("9", "10"), False, True),
    ]


def test_declared_states_count_and_give_a_scale_its_order():
    data = {"size": ["high", "low", "NA"], "n": [1.0, 3.0, 1.0]}
    declared = {"size": ["low", "mid", "high"], "n": [1, 2, 3]}
    table = read_table(data, states=declared, ordinal="size", missing="drop")
    assert contents(table) == {
        "n": (("1", "2", "3"), ["1", "3"]),
        "size": (("low", "mid", "high"), ["high", "low"]),
    }
    assert "'high' (data row 1), which" in refusal(data, states={"size": ["low"]}, blanks=True)
    assert "--states size=" in refusal(data, ordinal="size", na=[])


def test_a_record_keeps_the_type_and_the_order_of_the_source(saved):
    data = {"a": [1, 0], "b": [True, False], "c": ["1", "0"], "d": pd.Categorical([2, 1], [2, 1])}
    records = read_table(data).reading["columns"].values()
    assert [record.get("type") for record in records] == ["integer", "boolean", None, "integer"]
    assert [record.get("categories") for record in records] == [None, None, None, ["2", "1"]]
    assert read_table(saved("a,b\n1,x\n0,y\n")).reading["columns"]["a"]["type"] == "integer"


def test_fractional_weights_are_scaled_to_the_effective_size():
    data = {"a": ["x", "y", "x"], "w": [1000.5, 1000.5, 2001.0]}
    table = read_table(data, weights="w")
    assert table.weights == pytest.approx([2 / 3, 2 / 3, 4 / 3])
    assert "total 4,002, and are read as relative" in table.reading["notes"][0]
    assert read_known(data, table.reading).table.weights == pytest.approx(table.weights)
    counted = read_table(data, weights="w", weighting="counts")
    assert counted.weights.tolist() == data["w"]
    earlier = {key: value for key, value in counted.reading.items() if key != "weighting"}
    for again in (read_known(data, earlier), read_known(counted, table.reading)):
        assert again.table.weights.tolist() == data["w"]
    assert read_table(data, weights=[5, 5, 5], weighting="relative").weights.tolist() == [1, 1, 1]


def test_unseen_states_can_be_read_as_blanks():
    reading = read_table({"a": ["x", "y"], "b": ["u", None]}, missing="level").reading
    rows = {"a": ["x", None, "z"], "b": [None, "w", "u"]}
    new = read_known(rows, reading, blanks=True, unseen="blank")
    assert [column.codes.tolist() for column in new.table.columns] == [[0, -1, -1], [1, -1, 0]]
    assert [(*each[:2], each.rows.tolist()) for each in new.unseen] == [
        ("a", "z", [2]),
        ("b", "w", [1]),
    ]
