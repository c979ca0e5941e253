import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp.data import read_table
from tests.networks.fitted.examples import MIXED, mixed_rows

LABELS = ["NA", "None", "=1+1", 'say "x", y', "a;b", "two\nlines", "größe", "(1, 2]"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_learn_fit_predict_and_sample(run):
    data = mixed_rows(np.random.default_rng(0), 300)
    data.to_csv("data.csv", index=False)
    assert run("learn", "data.csv", "--discretize", 3, "-o", "result.json")[0] == 0
    assert run("fit", "data.csv", "result.json", "-o", "model.json")[0] == 0
    network = imsetlp.learn("data.csv", discretize=3).fit("data.csv")
    assert imsetlp.FittedNetwork.load("model.json").to_dict() == network.to_dict()
    found = pd.read_csv(io.StringIO(run("predict", "model.json", "data.csv", "--target", "a")[1]))
    np.testing.assert_allclose(found["P(no)"], network.predict("data.csv", "a")["P(no)"])
    found = pd.read_csv(io.StringIO(run("predict", "model.json", "data.csv")[1]))
    np.testing.assert_allclose(found["log_probability"], network.log_probability("data.csv"))
    assert run("fit", "data.csv", "result.json", "-o", "model.bif", "--rename")[0] == 0
    assert len(run("sample", "model.bif", "-n", 7)[1].splitlines()) == 8


def test_a_model_string_and_a_criterion(run):
    pd.DataFrame({"a": list("ppq"), "b": list("rss")}).to_csv("data.csv", index=False)
    assert run("fit", "data.csv", "[a][b|a]", "--ess", 2, "-o", "model.bif")[0] == 0
    np.testing.assert_allclose(imsetlp.read_bif("model.bif").tables["a"], [0.6, 0.4])
    assert "P(b | a)" in run("fit", "data.csv", "[a][b|a]")[1]


@pytest.mark.parametrize("names", [["x"], ["=x", "y; z"]])
def test_labels_survive_a_sample(run, names):
    network = imsetlp.fit(dict.fromkeys(names, LABELS), dict.fromkeys(names, ()), na=[])
    network.save("model.json")
    assert run("sample", "model.json", "-n", 200, "--seed", 3, "-o", "out.csv")[0] == 0
    expected = network.sample(200, seed=3)
    for column in read_table("out.csv", na=[]).columns:
        assert [column.states[code] for code in column.codes] == expected[column.name].tolist()
    assert run("predict", "model.json", "out.csv")[0] == 0
    assert set(pd.read_csv("out.csv").iloc[:, 0]) & {"=1+1", " =1+1"} == {" =1+1"}


def test_numbers_survive_a_sample(run):
    network = imsetlp.fit(mixed_rows(np.random.default_rng(0), 50), MIXED)
    network.save("model.json")
    text = run("sample", "model.json", "-n", 20, "--seed", 0)[1]
    found = pd.read_csv(io.StringIO(text), converters={"z": float})
    assert found["z"].equals(network.sample(20, seed=0)["z"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sample", "model.json", "-n", 0], "at least 1"),
        (["sample", "model.json", "-n", 10**14], "memory"),
        (["sample", "model.json", "-n", 1, "--seed", -1], "seed"),
        (["sample", "model.json", "-n", 1, "-o", "model.json"], "replace the input"),
        (["sample", "model.json", "-n", 1, "-o", "out.csv.gz"], "not compressed"),
        (["sample", "absent.bif", "-n", 1], "cannot read"),
        (["predict", "model.bif", "data.csv"], "not a fitted network"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, message):
    network = imsetlp.fit({"a": list("pq")}, {"a": []})
    network.save("model.json")
    network.save("model.bif")
    code, output, error = run(*arguments)
    assert (code, output, error.count("\n")) == (2, "", 1)
    assert message in error


def test_blanks_and_a_state_never_seen_stop_no_other_row(run):
    imsetlp.fit(mixed_rows(np.random.default_rng(0), 50), MIXED).save("model.json")
    Path("new.csv").write_text("a,b,x\nno,,0.5\nmaybe,low,\nyes,low,3\n")
    code, output, error = run("predict", "model.json", "new.csv", "--target", "y")
    assert code == 0 and "'maybe' in column 'a' (data row 2)" in error
    assert pd.read_csv(io.StringIO(output))["sd"].notna().tolist() == [True] * 3


def test_the_extension_chooses_the_format_before_any_work(run):
    code, _, error = run("fit", "absent.csv", "[a][b|a]", "-o", "model.xlsx")
    assert code == 2 and ".xlsx" in error and ".xdsl" in error
    pd.DataFrame({"a": list("ppq"), "b": list("rss")}).to_csv("data.csv", index=False)
    for name in "model.net", "model.xdsl", "model.bifxml":
        assert run("fit", "data.csv", "[a][b|a]", "--ess", 2, "-o", name)[0] == 0
        np.testing.assert_allclose(imsetlp.read_network(name).tables["a"], [0.6, 0.4])
        assert len(run("sample", name, "-n", 3)[1].splitlines()) == 4
