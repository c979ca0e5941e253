import csv

import numpy as np
import pytest

import imsetlp
from imsetlp.errors import InputError
from imsetlp.study.runs.report import findings, writing
from tests.study.bench import write_rows

CHAIN, EMPTY = {"a": [], "b": ["a"]}, {"a": [], "b": []}


def proof(method, score, **more):
    found = {"status": "optimal", "score": score, "bound": score, "parents": CHAIN}
    return {"method": method, "exact": True, **found, **more}


def test_gaps_and_shares(tmp_path):
    rows = imsetlp.read_study(
        write_rows(
            tmp_path,
            {"method": "hc", "score": -13.0, "parents": EMPTY},
            proof("exact", -10.0),
            proof("exact", -20.0, seed=2),
            {"method": "hc", "score": -20.0 - 1e-9, "parents": CHAIN, "seed": 2},
            proof("exact", -30.0, seed=3),
            {"method": "hc", "status": "hung", "seed": 3},
            proof("exact", -42.0, seed=4, status="time_limit", bound=-35.0),
            {"method": "hc", "score": -43.0, "parents": CHAIN, "seed": 4},
            proof("exact", -50.0, seed=5),
            {"method": "hc", "score": -1.0, "parents": CHAIN, "seed": 5, "status": "outside"},
        )
    )
    climbs = rows[rows["method"] == "hc"]
    np.testing.assert_array_equal(climbs["gap"], [3, 0, np.nan, np.nan, np.nan])
    assert climbs.iloc[3][["gap_low", "gap_high"]].tolist() == [1, 8]
    assert not findings.disagreements(rows)
    line = findings.accuracy(rows, []).iloc[1]
    assert line["behind_best"] == pytest.approx(4 / 3)
    assert line[["runs", "failed", "optimum_known"]].tolist() == [5, 2, 4]
    assert (line["reached"], line["mean_gap"]) == (0.25, 1.5)


def test_shifted_means_and_profiles(tmp_path):
    rows = imsetlp.read_study(
        write_rows(
            tmp_path,
            proof("ilp", -1.0, seconds=1.0),
            proof("dp", -1.0, seconds=3.0),
            proof("ilp", -1.0, seconds=7.0, seed=2),
            proof("dp", -1.0, seconds=0.5, seed=2, status="memory_limit", bound=None),
        )
    )
    speed = findings.speed(rows).set_index("method")
    assert speed["shifted_mean"].to_dict() == pytest.approx({"ilp": 4 - 1, "dp": 8 - 1})
    assert speed["solved"].to_dict() == {"ilp": 2, "dp": 1}
    ratios = findings.performance_ratios(findings.proof_times(rows))
    assert ratios.to_numpy().tolist() == [[1, 3], [1, np.inf]]


def test_a_disagreement_is_in_bold_and_leaves_no_optimum(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_can_plot", lambda: False)
    rows = imsetlp.read_study(write_rows(tmp_path, proof("ilp", -10.0), proof("dp", -10.01)))
    assert rows["optimum"].isna().all()
    writing.write_report("Title", rows, tmp_path)
    assert (
        "**Warning: Exact methods disagree on d (100 rows, seed 1, bdeu): dp proves at most "
        "-10.010000, but ilp finds -10.000000.**"
    ) in (tmp_path / "report.md").read_text()


def test_names_stay_text_in_every_file(tmp_path):
    pytest.importorskip("matplotlib")
    name = "=$\\nope{$ <img> | *a*_\n# b"
    runs = [proof("ilp", -1.0), proof("dp", -1.0), {"method": "_m:f", "score": -2.0}]
    rows = imsetlp.read_study(write_rows(tmp_path, *(run | {"data": name} for run in runs)))
    writing.write_report(name, rows, tmp_path)
    page = (tmp_path / "report.md").read_text()
    assert page.count(r"=\$\\nope{\$ \<img\> \| \*a\*\_\\n\# b") == 3
    assert r"=\$\textbackslash{}nope\{\$" in (tmp_path / "sizes.tex").read_text()
    for file in tmp_path.glob("*.csv"):
        cells = [cell for line in csv.reader(file.read_text().splitlines()) for cell in line]
        assert not any(cell.startswith("=") for cell in cells)
    assert {path.stem for path in tmp_path.glob("*.png")} == {"gap", "reached", "profile"}
    assert {path.name for path in tmp_path.iterdir()} <= {"runs.jsonl", *writing._FILE_NAMES}


def test_a_damaged_or_newer_row_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 1: its format has version 2"):
        imsetlp.read_study(write_rows(tmp_path, proof("dp", 0, format_version=2)))
    (tmp_path / "runs.jsonl").write_text('{"format": "imsetlp-st\n')
    with pytest.raises(InputError, match="line 1: it is not the row of a run"):
        imsetlp.read_study(tmp_path)
    assert imsetlp.read_study(write_rows(tmp_path)).empty


def test_a_heuristic_that_beats_an_unproven_search_is_the_best_known(tmp_path):
    searched = proof("exact", -12.0, status="unproven", bound=None)
    climbed = {"method": "hc", "score": -10.0, "parents": EMPTY}
    rows = imsetlp.read_study(write_rows(tmp_path, searched, climbed))
    assert rows["optimum"].isna().all() and rows["gap_low"].tolist() == [2, 0]
    assert findings.troubles(rows).empty and not findings.disagreements(rows)
    assert "Behind best" in writing.summary(rows)
