import itertools
import json
import random
import sys
import threading
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from pgmpy.base import PDAG

from imsetlp import BDeu, InputError, learn
from imsetlp.knowledge.statements import Knowledge
from imsetlp.study import methods as methods_module
from imsetlp.study.compare.comparison import compare
from imsetlp.study.distances import distances
from tests.cli.conftest import run  # noqa: F401
from tests.networks.fitted.examples import mixed_rows
from tests.problems import best_by_enumeration, random_table, slow_bdeu

FRAME = random_table(5, 4)
EMPTY, FULL = "[X0][X1][X2][X3]", "[X0][X1|X0][X2|X0:X1][X3|X0:X1:X2]"
ODD = "=a|b_$x$ <&%\n{"


def by_method(comparison):
    return {row["method"]: row for row in comparison.rows}


def slow_score(parents, ess=1):
    return sum(slow_bdeu(FRAME, child, given, ess) for child, given in parents.items())


def slow_optimum(ess=1, limit=3):
    def local(child, parents):
        score = slow_bdeu(FRAME, f"X{child}", [f"X{p}" for p in parents], ess)
        return score if len(parents) <= limit else -np.inf

    return best_by_enumeration(4, local)


def test_every_graph_is_scored_again_and_measured_against_the_optimum():
    comparison = compare(FRAME, graphs=[EMPTY], truth=FULL, score=BDeu(5))
    rows = by_method(comparison)
    assert list(rows) == ["exact", "hc", "tabu", "ges", "order", "graph 1"]
    assert [row["status"] for row in rows.values()] == ["optimal", *["heuristic"] * 4, "given"]
    assert comparison.optimum == pytest.approx(optimum := slow_optimum(ess=5))
    for row in rows.values():
        assert row["score"] == pytest.approx(slow_score(row["parents"], ess=5))
        assert row["gap"] == pytest.approx(optimum - row["score"], abs=1e-6)
        assert row["to_optimum"] == distances(row["parents"], rows["exact"]["parents"])
        assert row["to_truth"] == distances(row["parents"], FULL)
    assert rows["exact"]["gap"] == 0 < rows["graph 1"]["gap"]


def test_all_methods_get_the_same_question():
    knowledge = Knowledge(require=["X3->X0"])
    methods = ["exact", "dp", "hc", "tabu", "ges", "order", "pgmpy:hc", "pyagrum:hc"]
    comparison = compare(FRAME, methods, max_parents=1, knowledge=knowledge)
    for row in comparison.rows:
        assert row["status"] in ("optimal", "heuristic"), row
        assert row["parents"]["X0"] == ["X3"]
        assert max(map(len, row["parents"].values())) == 1


def test_a_graph_outside_the_question_is_marked_and_is_not_the_optimum():
    best = learn(FRAME, score="bdeu")
    comparison = compare(FRAME, [], graphs={"best": best}, max_parents=0, score="bdeu")
    (row,) = comparison.rows
    assert (row["status"], row["score"]) == ("outside", pytest.approx(best.score))
    assert "the limit is 0" in row["note"]
    assert comparison.optimum == pytest.approx(slow_optimum(limit=0))
    assert row["gap"] < 0
    (row,) = compare(
        FRAME, [], graphs=FULL, knowledge=Knowledge(forbid=["X0->X1"]), score="bdeu"
    ).rows
    assert row["status"] == "outside"
    mixed = mixed_rows(np.random.default_rng(0), 100)[["a", "x"]]
    (row,) = compare(mixed, [], graphs="[x][a|x]", score="bic").rows
    assert (row["status"], row["score"], row["gap"]) == ("outside", None, None)


@pytest.fixture
def exact_stops(monkeypatch):
    """Have the exact solver stop with the empty graph, and a bound this far above the optimum."""

    def install(slack, status="unproven"):
        def stopped(table, **options):
            result = learn(table, **options)
            if options["method"] != "auto":
                return result
            bound = None if slack is None else result.score + slack
            return replace(learn(table, max_parents=0), status=status, bound=bound)

        monkeypatch.setattr(methods_module, "learn", stopped)

    return install


@pytest.mark.parametrize("slack", [7, None])
def test_without_a_proof_the_gap_is_a_range(slack, exact_stops, tmp_path):
    exact_stops(slack)
    comparison = compare(
        FRAME, ["exact"], graphs={"best": learn(FRAME, score="bdeu")}, score="bdeu"
    )
    exact, best = comparison.rows
    assert comparison.optimum is exact["gap"] is best["gap"] is best["to_optimum"] is None
    short = slow_optimum() - exact["score"]
    assert exact["gap_range"] == pytest.approx([short, slack and short + slack])
    assert best["gap_range"] == pytest.approx([0, slack])
    assert best["to_best"]["shd"] == 0 < exact["to_best"]["shd"]
    assert "among all networks is not proved" in repr(comparison)
    assert ("0.00 to 7.00" if slack else "at least 0.00") in repr(comparison)
    comparison.save(tmp_path / "range.png")


def test_a_failure_costs_only_its_own_row():
    def crashes(frame):
        raise RuntimeError("out of\nideas")

    ring = PDAG([], [("X0", "X1"), ("X1", "X2"), ("X2", "X3"), ("X3", "X0")])
    methods = [crashes, lambda frame: ring, lambda frame: "[X0]", lambda frame: None, "hc"]
    rows = compare(FRAME, methods, graphs=[ring]).rows
    statuses = ["crashed", "no_dag", "crashed", "refused", "heuristic", "no_dag"]
    assert [row["status"] for row in rows] == statuses
    assert (rows[0]["method"], rows[0]["note"]) == ("crashes", "RuntimeError: out of ideas")
    assert [row["gap"] is not None for row in rows] == [s == "heuristic" for s in statuses]


def test_a_learner_that_exits_costs_only_its_own_row():
    rows = compare(FRAME, [lambda frame: sys.exit(3), "exact"]).rows
    assert [(r["status"], r["note"]) for r in rows] == [
        ("crashed", "SystemExit: 3"),
        ("optimal", None),
    ]


def test_a_learner_is_stopped_at_the_time_limit_and_the_others_go_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "graph.txt").write_text(FULL)
    lock = threading.Lock()
    methods = {
        "slow": lambda frame: time.sleep(600),
        "reads here": lambda frame: "graph.txt",
        "cannot travel": lambda frame: lock.locked() or EMPTY,
    }
    slow, reader, local = compare(FRAME, methods, score="bdeu", time_limit=1).rows
    assert (slow["status"], slow["parents"]) == ("time_limit", None)
    assert reader["status"] == "heuristic"
    assert reader["score"] == pytest.approx(slow_score(reader["parents"]))
    assert local["status"] == "heuristic" and "could not stop it" in local["note"]


def test_a_learner_gets_the_seed_and_the_global_generators_are_put_back():
    seen = []

    def learner(frame, seed):
        seen.append((seed, random.random(), np.random.random()))
        return EMPTY

    before = random.getstate(), np.random.get_state()[1].tolist()
    compare(FRAME, [learner, partial(learner, seed=9)], seed=5)
    drawn = random.Random(5).random(), np.random.RandomState(5).random()
    assert seen == [(5, *drawn), (9, *drawn)]
    assert before == (random.getstate(), np.random.get_state()[1].tolist())


def test_a_notebook_gets_the_figure_or_else_the_tables(monkeypatch):
    from IPython.core.formatters import DisplayFormatter

    comparison = compare(FRAME, "exact")
    assert DisplayFormatter().format(comparison)[0]["image/png"]
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert DisplayFormatter().format(comparison)[0] == {"text/plain": repr(comparison)}


def test_long_names_leave_room_for_the_numbers_on_the_axis():
    from imsetlp.study.compare.figure import _drawing
    from imsetlp.study.plotting import rendered

    graphs = {"some/long/path/to/networks/alarm.bif": FULL}
    record = compare(FRAME, "exact", graphs=graphs, truth=FULL, max_parents=1).to_dict()
    record["rows"][1] |= {"gap": 9412.0, "gap_range": [9412.0, 9412.0]}

    def checked():
        (figure := _drawing(record)).draw_without_rendering()
        gaps = figure.axes[0]
        shown = [t for t in gaps.get_xticklabels() if t.get_position()[0] <= gaps.get_xlim()[1]]
        boxes = [label.get_window_extent() for label in shown]
        assert len(boxes) > 1 and all(a.x1 < b.x0 for a, b in itertools.pairwise(boxes))
        return figure

    rendered(checked)


def test_the_heuristics_run_where_the_exact_solver_refuses():
    exact, climbed = compare(
        random_table(0, 70), ["exact", "hc"], score="k2", max_parents=None
    ).rows
    assert (exact["status"], climbed["status"]) == ("refused", "heuristic")
    assert climbed["gap_range"] == [0, None]


def test_ctrl_c_keeps_the_rows_so_far():
    def interrupted(frame):
        raise KeyboardInterrupt

    rows = compare(FRAME, ["hc", interrupted, "ges"]).rows
    assert [row["status"] for row in rows] == ["heuristic", "interrupted", "interrupted"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["hc", "hill"]}, "no method 'hill'"),
        ({"methods": ["hc", "hc"]}, "'hc' is given twice"),
        ({"methods": {"exact": "hc"}}, "only the exact solver"),
        ({"methods": []}, "nothing to compare"),
        ({"truth": "[X0]"}, "lacks the column 'X1'"),
        ({"graphs": ["absent.json"]}, "absent.json: cannot read"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_mistake_is_told_before_anything_runs(options, message):
    started = []
    with pytest.raises(InputError, match=message):
        compare(FRAME, progress=started.append, **options)
    assert not started


def test_names_stay_text_in_every_format(tmp_path):
    comparison = compare(FRAME, ["exact"], graphs={ODD: EMPTY}, truth=FULL)
    for suffix in "csv", "md", "tex", "json", "pdf", "png":
        comparison.save(tmp_path / f"c.{suffix}")
    table = pd.read_csv(tmp_path / "c.csv")
    assert table["method"].tolist() == ["exact", " " + ODD.replace("\n", r"\n")]
    assert table["gap"].tolist() == pytest.approx([row["gap"] for row in comparison.rows])
    assert table["truth_shd"][1] == 6
    assert json.loads((tmp_path / "c.json").read_text())[1]["method"] == ODD
    markdown = [line for line in (tmp_path / "c.md").read_text().splitlines() if "|" in line]
    assert {line.replace(r"\|", "").count("|") for line in markdown} == {14}
    latex = (tmp_path / "c.tex").read_text()
    assert r"=a\textbar{}b\_\$x\$ \textless{}\&\%\textbackslash{}n\{ & given" in latex
    assert (tmp_path / "c.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")


def test_the_command(run, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("data.csv", index=False)
    (tmp_path / "empty.txt").write_text(EMPTY)
    (tmp_path / "chatty.py").write_text(f"def full(frame):\n    print('hi')\n    return {FULL!r}")
    learn(FRAME, score="bdeu").save("best.json")
    methods = "--methods", "exact,hc", "--methods", "chatty:full"
    graphs = "--graph", "empty.txt", "--graph", "best.json", "--truth", "best.json"
    code, output, _ = run(
        "compare", "data.csv", *methods, *graphs, "--json", "-o", "table.md", "--score", "bdeu"
    )
    rows = {row["method"]: row for row in json.loads(output)}
    assert (code, list(rows)) == (0, ["exact", "hc", "chatty:full", "empty.txt", "best.json"])
    assert rows["exact"]["score"] == pytest.approx(slow_optimum())
    assert rows["best.json"]["gap"] == rows["best.json"]["to_truth"]["shd"] == 0
    assert isinstance(rows["hc"]["seconds"], float)
    assert "| chatty:full |" in (tmp_path / "table.md").read_text()
    assert "Distance to the optimum" in run("compare", "data.csv")[1]
    for output, message in ("data.csv", "replace the input"), ("t.docx", "must end in"):
        code, printed, errors = run("compare", "data.csv", "-o", output)
        assert (code, printed, message in errors) == (2, "", True)
