import shutil
import signal
import subprocess
import sys

import pandas as pd
import psutil
import pytest

import imsetlp
from imsetlp.errors import InputError
from imsetlp.networks.fixed import write_bif
from imsetlp.networks.fixed.random_networks import random_network
from imsetlp.study.distances import distances
from imsetlp.study.pools import pool_for
from imsetlp.study.pools.local import cores
from tests.problems import best_by_enumeration, slow_bic
from tests.study.bench import (
    RELEASED,
    are_gone,
    numbers_in,
    random_data,
    start,
    wait_for,
    write_study,
)


def test_rows_agree_with_enumeration_and_a_study_grows_but_does_not_change(tmp_path):
    write_bif(network := random_network(4, seed=2), tmp_path / "net.bif")
    frame = network.sample(300, seed=1)
    frame.to_csv(tmp_path / "table.csv", index=False)
    data = '\ncriteria = "bic"\n[[data]]\nfile = "table.csv"\ntruth = "net.bif"'
    study, out = write_study(tmp_path, 'methods = ["exact"]' + data), tmp_path / "out"
    imsetlp.run_study(study, out)
    first = (out / "runs.jsonl").read_bytes()
    grown = 'methods = ["exact", "hc"]\nformulations = "family"' + data
    rows = imsetlp.run_study(write_study(tmp_path, grown), out, workers=1)

    assert (out / "runs.jsonl").read_bytes().startswith(first)
    assert rows["method"].tolist() == ["exact", "hc", "family/highs"]
    assert rows["status"].tolist() == ["optimal", "heuristic", "optimal"]
    numbered = frame.set_axis(range(4), axis=1)
    best = best_by_enumeration(4, lambda child, parents: slow_bic(numbered, child, parents))
    assert rows["optimum"].tolist() == pytest.approx([best] * 3)
    assert rows["truth_shd"].tolist() == [distances(p, network)["shd"] for p in rows["parents"]]
    assert rows["versions"][2].keys() >= {"imsetlp", "python", "highs"}
    assert (
        len(pd.read_json(out / "runs.jsonl", lines=True)) == len(pd.read_csv(out / "runs.csv")) == 3
    )

    saved = (out / "runs.jsonl").read_bytes()
    for text, complaint in {
        "time_limit = 5\n" + grown: "time_limit was 600.0 and is now 5.0",
        "max_parents = 1\n" + grown: "max_parents was null and is now 1",
        'methods = ["exact"]' + data: "the study has no such run",
    }.items():
        with pytest.raises(InputError, match=complaint):
            imsetlp.run_study(write_study(tmp_path, text), out)
    frame.assign(X1=frame["X2"]).to_csv(tmp_path / "table.csv", index=False)
    with pytest.raises(InputError, match="the data changed"):
        imsetlp.run_study(write_study(tmp_path, grown), out)
    assert (out / "runs.jsonl").read_bytes() == saved


def test_a_run_that_goes_wrong_is_a_row_and_the_others_go_on(tmp_path):
    expected = {
        "complete": "outside",
        "counts_threads": "heuristic",
        "dies": "crashed",
        "empty": "heuristic",
        "hangs": "hung",
        "raises": "crashed",
        "strays": "crashed",
    }
    methods = [f"mine:{name}" for name in expected]
    text = f"methods = {methods}\nmax_parents = 1\ntime_limit = 1" + random_data(50)
    rows = imsetlp.run_study(write_study(tmp_path, text), tmp_path / "out").set_index("method")
    assert rows["status"].to_dict() == dict(zip(methods, expected.values(), strict=True))
    assert "exit code 7" in rows["message"]["mine:dies"]
    assert "ZeroDivisionError" in rows["message"]["mine:raises"]
    assert "does not fit the table" in rows["message"]["mine:strays"]
    assert numbers_in(tmp_path / "threads") == numbers_in(tmp_path / "seeds") == [1]
    assert wait_for(lambda: are_gone(numbers_in(tmp_path / "pids")), 10)


def test_memory_is_limited_from_outside(tmp_path):
    text = 'methods = ["mine:hoards", "mine:empty"]\nmemory_limit_mb = 600' + random_data(50)
    rows = imsetlp.run_study(write_study(tmp_path, text), tmp_path / "out", workers=1)
    assert rows["status"].tolist() == ["heuristic", "memory_limit"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_study_leaves_no_process_and_resumes(tmp_path, stop):
    study = write_study(tmp_path, 'methods = "mine:waits"' + random_data([10, 20, 30, 40]))
    arguments = ("study", study, "-o", out := tmp_path / "out", "--workers", 1)
    with start(
        *arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as first:
        try:
            wait_for(lambda: numbers_in(tmp_path / "pids"))
            family = [child.pid for child in psutil.Process(first.pid).children(recursive=True)]
            if stop == signal.SIGINT:
                with pytest.raises(InputError, match="another study is running"):
                    imsetlp.run_study(study, out)
        finally:
            first.send_signal(stop)
            first.communicate()
    assert first.returncode == (130 if stop == signal.SIGINT else -stop)
    assert wait_for(lambda: are_gone(family), 10)
    assert imsetlp.read_study(out)["rows"].tolist() == [10, 20]
    if stop == signal.SIGKILL:
        with (out / "runs.jsonl").open("ab") as file:
            file.write(b'{"format": "imsetlp-study-run", "for')
        assert len(imsetlp.read_study(out)) == 2
        (tmp_path / "go").touch()
        assert imsetlp.run_study(study, out, workers=1)["rows"].tolist() == [10, 20, 30, 40]
        assert numbers_in(tmp_path / "calls") == [10, 20, 30, 30, 40]


def test_a_script_needs_no_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import imsetlp\nprint('ran')\n"
        "print(imsetlp.bootstrap({'a': ['x', 'y'], 'b': ['x', 'y']}, resamples=1).optimal)"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("ran\n1\n", "")


def test_threads_never_outnumber_cores():
    for threads, width in {1: cores(), cores(): 1}.items():
        with pool_for(1000, None, threads) as pool:
            assert pool.width() == width


def test_a_folder_with_other_files_of_the_reports_names_is_refused(tmp_path):
    (tmp_path / "report.md").write_text("mine")
    with pytest.raises(InputError, match=r"would replace report\.md"):
        imsetlp.run_study(write_study(tmp_path, random_data(10)), tmp_path)


def test_the_learner_beside_the_study_is_run_and_not_a_namesake(tmp_path, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "mine.py").write_text("def complete(frame): return {v: [] for v in frame}")
    monkeypatch.syspath_prepend(elsewhere)
    study = write_study(tmp_path, 'methods = "mine:complete"' + random_data(20))
    assert imsetlp.run_study(study, tmp_path / "out")["arrows"].tolist() == [6]


def test_a_study_from_version_0_3_opens_and_grows(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    assert imsetlp.read_study(tmp_path)["status"].tolist() == ["optimal", "heuristic"]
    study = tmp_path / "study.toml"
    study.write_text(study.read_text().replace('"hc"', '"hc", "dp"'))
    rows = imsetlp.run_study(study, tmp_path, workers=1)
    assert (tmp_path / "runs.jsonl").read_bytes().startswith((RELEASED / "runs.jsonl").read_bytes())
    assert rows["method"].tolist() == ["exact", "dp", "hc"]
    assert rows["gap"].tolist()[:2] == [0, 0]


def test_rows_under_the_default_criterion_of_version_0_3_resume_only_under_its_name(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "default.jsonl").replace(tmp_path / "runs.jsonl")
    text = 'methods = "exact"\n[[data]]\nfile = "table.csv"\n'
    with pytest.raises(InputError, match="criterion_settings was"):
        imsetlp.run_study(write_study(tmp_path, text), tmp_path)
    assert len(imsetlp.run_study(write_study(tmp_path, text + 'criteria = "bdeu"'), tmp_path)) == 1
