"""`learn` with a formulation: its settings, its refusals and the truth of its status."""

import json
import signal

import psutil
import pulp
import pytest

from imsetlp import InputError, learn
from imsetlp.mip.model import Column, Model
from imsetlp.mip.solver import Solver, _solve
from tests.problems import random_table, slow_bdeu


@pytest.mark.parametrize(
    ("formulation", "solver"), [("standard", "cbc"), ("characteristic", None), (None, "SCIP_PY")]
)
def test_the_result_is_that_of_the_fast_solver(capfd, formulation, solver):
    frame = random_table(2, 6).assign(same="always")
    result = learn(frame, max_parents=2, formulation=formulation, solver=solver)
    assert result.status == "optimal"
    assert result.score == pytest.approx(learn(frame, max_parents=2).score, abs=1e-7)
    assert not any("same" in arrow for arrow in result.dag.arrows)
    assert result.settings["formulation"] == (formulation or "family")
    assert result.settings["solver"] == {None: "highs", "SCIP_PY": "scip"}.get(solver, solver)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("formulation", ["standard", "characteristic", "family"])
@pytest.mark.parametrize("table", [{"a": [0, 1]}, {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}])
def test_tables_with_nothing_to_choose(formulation, table):
    result = learn(table, formulation=formulation)
    assert (result.status, result.dag.arrows) == ("optimal", ())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"formulation": "dual"}, "formulation must be one of"),
        ({"solver": "simplex"}, "no solver 'simplex'; installed are highs, cbc"),
        ({"solver": "mipcl_cmd"}, "not installed"),
        ({"solver": "cbc", "method": "dp"}, "does not go with"),
        ({"formulation": "standard", "max_parents": None}, "too large.*--max-parents"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(InputError, match=message):
        learn(random_table(0, 16), **settings)


def test_a_missing_scip_names_the_extra(monkeypatch, run):
    monkeypatch.setattr(pulp.SCIP_PY, "available", lambda _: False)
    with pytest.raises(InputError, match=r"scip extra.*pyscipopt"):
        learn(random_table(0, 3), solver="scip")
    assert "not installed" in run("solvers")[1]


@pytest.mark.parametrize("solver", ["highs", "cbc", "scip"])
def test_ctrl_c_gives_a_network_and_a_true_bound_and_ends_the_solver(solver):
    frame, pressed = random_table(1, 10, rows=2000), []

    def press_once_there_is_a_bound(progress):
        if progress.bound is not None and not pressed:
            pressed.extend(psutil.Process().children())
            signal.raise_signal(signal.SIGINT)

    others = set(psutil.Process().children())
    programme = {"formulation": "standard", "solver": solver, "score": "bdeu"}
    result = learn(frame, **programme, progress=press_once_there_is_a_bound)
    assert result.status == "interrupted"
    assert result.score - 1e-6 <= learn(frame, score="bdeu").score <= result.bound
    assert result.score == pytest.approx(sum(slow_bdeu(frame, *f) for f in result.parents.items()))
    started = set(pressed) - others
    assert started and not psutil.wait_procs(started, timeout=60)[1]


def test_a_gap_limit_brackets_the_optimum():
    frame = random_table(1, 7, rows=2000)
    result = learn(frame, score="bdeu", formulation="standard", gap=200)
    assert result.status == "gap_limit"
    optimum = learn(frame, score="bdeu").score
    assert result.score - 1e-6 <= optimum <= result.bound <= result.score + 200


def test_a_solver_with_an_unknown_gap_proves_nothing(monkeypatch):
    monkeypatch.setattr("imsetlp.mip.solver.closes_the_gap", lambda _: False)
    assert learn(random_table(1, 5), score="bdeu", solver="highs").status == "gap_limit"


def test_a_run_that_was_cut_short_is_no_answer(monkeypatch):
    def stop_early(_, problem):
        problem.assignStatus(pulp.LpStatusOptimal, pulp.LpSolutionIntegerFeasible)
        return pulp.LpStatusOptimal

    monkeypatch.setattr(pulp.HiGHS, "actualSolve", stop_early)
    with pytest.raises(InputError, match="it ended with 'Solution Found'"):
        _solve("highs", Model([Column("x_0", 1, 0, 1)], 0, []), relaxed=False)


def test_a_solver_that_dies_is_an_error(monkeypatch):
    solve = Solver.solve

    def after_a_crash(self, *arguments):
        self._worker._process.kill()
        return solve(self, *arguments)

    monkeypatch.setattr(Solver, "solve", after_a_crash)
    with pytest.raises(InputError, match="highs failed: its process ended with signal 9"):
        learn(random_table(1, 5), score="bdeu", solver="highs")


def test_the_commands(run, tmp_path):
    random_table(1, 4).to_csv(data := tmp_path / "data.csv", index=False)
    code, output, _ = run("learn", data, "--formulation", "standard", "--solver", "cbc", "--json")
    assert (code, json.loads(output)["status"]) == (0, "optimal")
    versions = dict(line.split() for line in run("solvers")[1].splitlines())
    assert all(versions[name][0].isdigit() for name in ("highs", "cbc", "scip"))
