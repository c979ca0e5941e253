import json
import os
import subprocess
import sys

import pytest

import imsetlp
from tests.problems import random_table


@pytest.fixture
def table(tmp_path):
    frame = random_table(0, 6)
    frame.assign(twin=frame.X0).to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def test_json_is_the_library_result(run, table, tmp_path):
    code, out, _ = run(
        "learn", table, "--score", "bic", "--max-parents", 2, "--json", "-o", tmp_path / "r.json"
    )
    expected = imsetlp.learn(table, score=imsetlp.BIC(), max_parents=2)
    assert code == 0
    assert json.loads(out) == json.loads((tmp_path / "r.json").read_text())
    assert (json.loads(out)["parents"], json.loads(out)["score"]) == (
        expected.parents,
        expected.score,
    )


def test_the_summary_fits_a_screen(run, tmp_path):
    random_table(0, 150, rows=300).to_csv(tmp_path / "wide.csv", index=False)
    _, out, err = run("learn", tmp_path / "wide.csv", "--max-parents", 1)
    assert out.startswith("This network is optimal among networks with at most 1 parent.")
    assert len(out.splitlines()) <= 40
    assert max(map(len, out.splitlines())) <= 100
    assert err == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\nx,y\nx\nx,y\n", "line 3"),
        ("a,a\nx,y\n", "'a'"),
        ("a,b\nx,NA\nx,y\n", "--na"),
    ],
)
def test_bad_input_is_one_message_and_damages_nothing(run, tmp_path, content, cause):
    bad, output = tmp_path / "bad.csv", tmp_path / "old.json"
    bad.write_text(content)
    output.write_text("old")
    code, out, err = run("learn", bad, "-o", output)
    with pytest.raises(imsetlp.InputError) as error:
        imsetlp.learn(bad)
    message = "\n".join(getattr(error.value, "lines", [str(error.value)]))
    assert (code, out, err) == (2, "", f"imsetlp: {message}\n")
    assert "bad.csv" in err
    assert cause in err
    assert output.read_text() == "old"


@pytest.mark.parametrize(
    "options",
    [
        ["--ess", "0"],
        ["--ess", "x"],
        ["--score", "bic", "--ess", "2"],
        ["--score", "x"],
        ["--max-parents", "-1"],
        ["--threads", "0"],
        ["--method", "x"],
        ["--unknown"],
        ["-o", "no/such/folder/r.json"],
    ],
)
def test_a_bad_option_is_one_line(run, table, options):
    code, out, err = run("learn", table, *options)
    assert (code, out, err.count("\n")) == (2, "", 1)


def test_the_output_never_replaces_the_input(run, table):
    before = table.read_text()
    assert run("learn", table, "-o", table)[0] == 2
    assert table.read_text() == before


def test_the_hash_seed_changes_nothing(table):
    command = [sys.executable, "-m", "imsetlp", "learn", table, "--json", "--method", "ilp"]
    first, second = (
        json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}))
        for seed in "12"
    )
    assert first | {"seconds": 0, "history": 0} == second | {"seconds": 0, "history": 0}


def test_help_loads_no_heavy_library():
    code = "import sys, imsetlp.cli; print({'numpy', 'numba', 'pandas'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("cells", [("yes", "no", "no"), (0.31, 1.27, 2.93)])
def test_a_plain_run_does_not_load_pandas(tmp_path, cells):
    rows = [f"{cells[k % 3] * (1 + k % 17)},{cells[k % 2] * (1 + k % 13)}" for k in range(200)]
    (path := tmp_path / "table.csv").write_text("\n".join(["a,b", *rows]))
    code = (
        "import sys; from imsetlp.cli import run; "
        "sys.exit(run(['learn', sys.argv[1]]) or 'pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, path], check=False).returncode == 0


@pytest.mark.parametrize(
    ("encoding", "options", "remarks"),
    [("cp1252", [], 1), ("cp1252", ["--encoding", "cp1252"], 0), ("utf-8", [], 0)],
)
def test_a_guess_at_the_encoding_is_remarked_on(run, tmp_path, encoding, options, remarks):
    path, saved = tmp_path / "drinks.csv", tmp_path / "result.json"
    path.write_text("drink,size\n" + "café,small\ntea,large\n" * 10, encoding=encoding)
    for code, out, _ in (run("learn", path, "-o", saved, *options), run("show", saved)):
        assert code == 0
        assert out.count("Windows-1252") == out.count("--encoding") == remarks
