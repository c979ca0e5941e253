"""Other programs' tables, and covariance matrices."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import rdata

import imsetlp
from imsetlp.data import read_table
from imsetlp.errors import InputError
from tests.data.tables import contents, refusal, states


def test_parquet_keeps_a_named_index_and_drops_an_unnamed_one(tmp_path):
    frame = pd.DataFrame({"g": list("aab"), "x": list("uvv")}, index=[7, 3, 5])
    for stored in (frame, frame.set_index("g"), frame.set_index("g", append=True)):
        stored.to_parquet(path := tmp_path / "data.parquet")
        assert contents(read_table(path)) == contents(read_table(frame))
    assert "index 'g' is not read" in read_table(frame.set_index("g")).reading["notes"][0]


def test_parquet_keeps_the_arity_of_integer_categories(tmp_path):
    frame = pd.DataFrame(
        {"a": pd.Categorical([1, 2, 1], [1, 2, 3]), "b": pd.Categorical([5, 4, 5])}
    )
    frame.to_parquet(path := tmp_path / "data.parquet")
    assert states(path) == {"a": ("1", "2", "(unseen 1)"), "b": ("4", "5")}
    assert contents(read_table(path, states={"a": [1, 2, 3]})) == contents(read_table(frame))


def test_large_integers_beside_a_null_stay_apart(tmp_path):
    frame = pl.DataFrame({"a": [2**53, 2**53 + 1, None], "lists": [[1], [2], []]})
    frame.write_parquet(tmp_path / "data.parquet")
    frame.write_ipc(tmp_path / "data.feather")
    for data in (frame, frame.to_arrow(), tmp_path / "data.parquet", tmp_path / "data.feather"):
        assert states(data, drop="lists", missing="drop") == {"a": (str(2**53), str(2**53 + 1))}
        assert "add: --drop lists" in refusal(data, blanks=True)


def test_slices_and_chunks_of_arrow_tables():
    frame = pd.DataFrame({"a": [0.5, None, 2.5, 3.5], "b": ["x", "y", None, "z"], "c": [True] * 4})
    frame["d"] = frame["a"].astype("float32")
    table = pa.concat_tables([pa.table(frame).slice(1), pa.table(frame).slice(3)])
    expected = read_table(frame.iloc[[1, 2, 3, 3]], missing="drop")
    assert contents(read_table(table, missing="drop")) == contents(expected)


def test_spss_labels_missing_values_and_scales(tmp_path):
    frame = pd.DataFrame({"mood": [3, 1, 9, 2], "pay": [1.5, -1, 2.5, 3.5], "trust": [1, 4, 7, 4]})
    pyreadstat.write_sav(
        frame,
        str(path := tmp_path / "data.sav"),
        variable_value_labels={
            "mood": {1: "sad", 2: "fine", 3: "glad", 9: "refused"},
            "trust": {1: "none", 7: "full"},
        },
        missing_ranges={"mood": [9], "pay": [{"lo": -9, "hi": -1}]},
        variable_measure={"mood": "ordinal"},
    )
    table = read_table(path, blanks=True)
    mood, pay, trust = table.columns
    assert (mood.states, mood.codes.tolist()) == (("sad", "fine", "glad"), [2, 0, -1, 1])
    assert np.isnan(pay.values).tolist() == [False, True, False, False]
    assert trust.states == ("1", "4", "7")
    assert "trust (1 is 'none')" in table.reading["notes"][0]


FRAME = pd.DataFrame({"dose": [0.5, None, 2.5], "ill": pd.Categorical(["yes", "no", "no"])})
ARFF = "@relation r\n@attribute dose real\n@attribute ill {yes,no}\n@data\n0.5,yes\n?,no\n2.5,no\n"
WRITERS = {
    "data.dta": lambda path: FRAME.to_stata(path, write_index=False, version=118),
    "data.rds": lambda path: rdata.write_rds(path, FRAME),
    "data.RData": lambda path: rdata.write_rda(path, {"trial": FRAME, "size": np.array([3])}),
    "data.arff": lambda path: path.write_text(ARFF),
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_programs_files_give_the_table_of_the_frame(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    dose, ill = read_table(path, blanks=True).columns
    np.testing.assert_array_equal(dose.values, [0.5, np.nan, 2.5])
    assert (ill.states, ill.codes.tolist()) == (("no", "yes"), [1, 0, 0])
    path.write_text("a,b\n1,2\n")
    assert "cannot read" in refusal(path)


def test_r_data_with_several_frames(tmp_path):
    rdata.write_rda(path := tmp_path / "data.rda", {"one": FRAME, "two": FRAME[["ill"]]})
    assert "'one', 'two' with --sheet" in refusal(path)
    assert read_table(path, sheet="two", blanks=True).names == ("ill",)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (pickle.dumps([1]), "pickle"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b'{"a": 1}\n{"a": 2}\n', "JSON"),
        (b"PK\x03\x04\x14\0", ".xlsx"),
    ],
)
def test_a_format_that_cannot_be_read_is_named(saved, content, kind):
    assert kind in refusal(saved(content))


@pytest.fixture
def chain():
    steps = np.random.default_rng(1).normal(size=(300, 4))
    return pd.DataFrame(steps.cumsum(axis=1) * [1, 10, 0.1, 1], columns=list("wxyz"))


def tetrad_text(matrix, rows):
    lines = ["\t".join(map(repr, row[: k + 1])) for k, row in enumerate(matrix.values.tolist())]
    return "\n".join([str(rows), "\t".join(matrix), *lines])


@pytest.mark.parametrize("score", ["bic", "bge"])
def test_a_covariance_matrix_scores_as_its_rows_do(chain, saved, score):
    expected, matrix = imsetlp.learn(chain, score=score), chain.cov()
    triangle = matrix.where(np.tri(4, dtype=bool))
    results = [
        imsetlp.learn(matrix, score=score, sample_size=300),
        imsetlp.learn(saved(triangle.to_csv()), score=score, sample_size=300),
        imsetlp.learn(saved(tetrad_text(matrix, 300), "cov.txt"), score=score),
    ]
    assert [result.score for result in results] == pytest.approx([expected.score] * 3)


def test_a_matrix_is_never_taken_for_rows(chain, saved):
    matrix = chain.corr().round(3)
    for data in (matrix, saved(matrix.to_csv()), saved(matrix.to_csv(index=False), "bare.csv")):
        assert "--sample-size" in refusal(data)
    with pytest.raises(InputError, match="rows themselves are needed for fitting"):
        read_table(matrix, sample_size=50).require_real_rows("fitting")
    assert "no square" in refusal(chain, sample_size=50)
    assert "for categories" in refusal(matrix, "discrete", sample_size=50)
    assert "more than 3 rows" in refusal(matrix, sample_size=3)
    matrix.iloc[0, 2] = matrix.iloc[2, 0] = -0.9
    assert "semidefinite" in refusal(matrix, sample_size=50)


def test_a_certificate_reads_its_table_again_in_the_same_way(saved, tmp_path):
    chance = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": range(60),
            "size": chance.choice(["low", "high"], 60),
            "mark": chance.choice(["1", "2", "3", "?"], 60),
            "w": chance.uniform(500, 900, 60),
        }
    )
    path, proof = saved(frame.to_csv(index=False) + "Source: a survey\n"), tmp_path / "proof.json"
    scale = {"ordinal": "size", "states": {"size": ["low", "mid", "high"]}}
    imsetlp.learn(path, certificate=proof, weights="w", missing="drop", skip_last=1, **scale)
    assert imsetlp.verify(path, proof)


def test_a_certificate_holds_for_a_file_that_is_in_doubt_without_it(saved, tmp_path):
    path, proof = saved("a;b\n1.234;0\n987;1\n2.125;1\n5;0\n"), tmp_path / "proof.json"
    imsetlp.learn(path, score="bge", decimal=".", certificate=proof)
    proof.write_text(proof.read_text().replace('"decimal":"."', '"decimal":null'))
    assert imsetlp.verify(path, proof)

    pd.DataFrame({"a": pd.Categorical([1, 2], [1, 2, 3])}).to_parquet(tmp_path / "data.parquet")
    imsetlp.learn({"a": [1, 2]}, score="bdeu", certificate=proof)
    assert imsetlp.verify(tmp_path / "data.parquet", proof)
