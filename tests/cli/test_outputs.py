"""What the commands print and save, and what they refuse before any work."""

import io
import subprocess
import sys

import pandas as pd
import pytest

import imsetlp

RED, WIPE = "\x1b[31mred\x07", "a\x1b[2Jb"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(columns):
    pd.DataFrame(columns).to_csv("data.csv", index=False)
    return "data.csv"


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.setattr(imsetlp, "learn", lambda *_, **__: pytest.fail("the search began"))


@pytest.mark.parametrize("name", ["a.bif", "a.net", "a.xdsl"])
def test_measurements_for_a_network_file_are_refused_before_the_search(run, no_search, name):
    columns = {"mm": [0.5, 1.5, 0.1], "wet": ["y", "n", "y"]}
    code, _, message = run("learn", saved(columns), "-o", name)
    assert code == 2 and "continuous 'mm'" in message


def test_a_name_that_other_programs_will_see_respelt_is_told(run):
    code, _, message = run("learn", saved({"wet grass": ["y", "n", "y"]}), "-o", "a.bif")
    assert code == 0 and "'wet grass' as wet_grass" in message
    assert imsetlp.read_bif("a.bif").names == ("wet grass",)


def test_scores_alone_give_no_bif(run, no_search):
    imsetlp.export({"a": ["y", "n"], "b": ["y", "n"]}, "scores.jkl")
    code, _, message = run("learn", "scores.jkl", "-o", "a.bif")
    assert code == 2 and "needs the table" in message


def test_bif_from_a_stream_with_reading_options_and_a_proof(run, tmp_path, monkeypatch):
    saved({"mm": [0.5, 1.5] * 9, "wet grass": ["y", "n"] * 9, "id": range(18)})
    stream = io.BytesIO((tmp_path / "data.csv").read_bytes())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    options = "--drop", "id", "--discretize", "mm=1,", "--rename", "--certificate", "proof.json"
    assert run("learn", "-", "-o", "a.bif", *options)[0] == 0
    assert set(imsetlp.read_bif("a.bif").names) == {"mm", "wet_grass"}
    assert imsetlp.verify("data.csv", "proof.json")


@pytest.mark.parametrize("option", ["-o", "--certificate"])
def test_a_compressed_name_is_refused_before_the_search(run, no_search, option):
    code, _, message = run("learn", saved({"a": ["y", "n"]}), option, "a.json.gz")
    assert code == 2 and "leave .gz off" in message


def test_a_result_is_not_saved_under_a_name_that_load_would_misread(tmp_path):
    with pytest.raises(imsetlp.InputError, match="not compressed"):
        imsetlp.learn({"a": ["y", "n"]}).save("a.json.gz")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "command",
    [
        ("fit", "data.csv", "result.json"),
        ("sample", "model.json", "-n", 20, "--seed", 0),
        ("predict", "model.json", "data.csv", "--target", RED),
    ],
)
def test_no_control_character_reaches_a_terminal(run, monkeypatch, command):
    heights = [k % 2 + k / 100 for k in range(20)]
    data = saved({RED: [WIPE, "c"] * 10, f"x{RED}": heights, "y": [x**2 for x in heights]})
    result = imsetlp.learn(data)
    result.save("result.json")
    result.fit().save("model.json")
    if command[0] != "fit":
        assert WIPE in run(*command)[1]  # A pipe gets the data as they are.
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    code, out, _ = run(*command)
    assert code == 0 and r"a\x1b[2Jb" in out and out.replace("\n", "").isprintable()


def test_each_of_several_outputs_is_written(run, tmp_path):
    data = saved({"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10})
    assert run("learn", data, "-o", "a.json", "-o", "a.bif")[0] == 0
    assert run("show", "a.json", "--data", data, "-o", "b.json", "-o", "b.bif")[0] == 0
    for suffix in ("json", "bif"):
        assert (tmp_path / f"a.{suffix}").read_text() == (tmp_path / f"b.{suffix}").read_text()


def test_a_command_that_writes_one_file_refuses_two(run, tmp_path):
    code, _, message = run("vector", saved({"a": ["y", "n"]}), "-o", "a.json", "-o", "b.json")
    assert code == 2 and "one file" in message
    assert not list(tmp_path.glob("*.json"))


def test_the_file_on_standard_input_is_never_replaced(tmp_path):
    data = tmp_path / saved({"rain": ["y", "n"], "wet": ["y", "n"]})
    before, command = data.read_text(), [sys.executable, "-m", "imsetlp", "learn", "-", "-o", data]
    with data.open() as stream:
        done = subprocess.run(command, stdin=stream, capture_output=True, text=True)
    assert "would replace the input" in done.stderr
    assert data.read_text() == before


@pytest.mark.parametrize(
    "command",
    [
        "learn absent.csv -o",
        "learn absent.csv --certificate",
        "show absent.json -o",
        "fit absent.csv absent.json -o",
        "predict absent.json absent.csv -o",
        "sample absent.json -n 1 -o",
        "vector absent.csv -o",
        "export absent.csv -o",
        "bootstrap absent.csv -o",
        "compare absent.csv -o",
    ],
)
def test_an_unknown_extension_is_refused_before_anything_is_read(run, tmp_path, command):
    (output := tmp_path / "out.xlsx").write_text("mine")
    code, _, error = run(*command.split(), output)
    assert (code, "cannot be saved as .xlsx" in error, output.read_text()) == (2, True, "mine")
