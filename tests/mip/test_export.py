"""Exported files, as solvers with no callback read them."""

import json
import re
import subprocess

import highspy
import pulp
import pyscipopt
import pytest

from imsetlp import InputError, export, learn, read_solution, relax
from tests.problems import random_table, slow_bdeu

AWKWARD = ["wet grass", "e1", "End", "a+b: 50%20", "größe\n*", "x_0", '"\\|']


def highs(model, solution, relaxed=False):
    solver = highspy.Highs()
    for option, value in {
        "output_flag": False,
        "mip_rel_gap": 0,
        "solve_relaxation": relaxed,
    }.items():
        solver.setOptionValue(option, value)
    assert solver.readModel(str(model)) == highspy.HighsStatus.kOk
    solver.run()
    solver.writeSolution(str(solution), 0)
    return solver.getObjectiveValue()


def scip(model, solution):
    solver = pyscipopt.Model()
    solver.hideOutput()
    solver.readProblem(str(model))
    solver.optimize()
    solver.writeBestSol(str(solution))
    return solver.getObjVal()


def cbc(model, solution):
    command = [pulp.PULP_CBC_CMD.pulp_cbc_path, model, "-solve", "-solution", solution]
    subprocess.run(command, check=True, capture_output=True)
    return float(re.match(r"Optimal - objective value (\S+)", solution.read_text())[1])


def awkward_table(n):
    return random_table(1, n).set_axis(AWKWARD[:n], axis=1)


@pytest.mark.parametrize("formulation", ["standard", "characteristic", "family"])
@pytest.mark.parametrize(
    ("n", "limit", "cuts"),
    [(1, 0, "rank"), (4, 3, "none"), (4, 1, "cluster"), (6, 2, "none"), (7, 2, "rank")],
)
def test_a_model_is_complete_and_its_solution_maps_back(tmp_path, formulation, n, limit, cuts):
    frame, solution = awkward_table(n), tmp_path / "solution"
    best = learn(frame, max_parents=limit, score="bdeu").score
    for file, solvers in {"model.mps": [highs, scip], "model.lp": [cbc]}.items():
        model = tmp_path / file
        export(frame, model, formulation=formulation, max_parents=limit, cuts=cuts, score="bdeu")
        for solver in solvers:
            assert solver(model, solution) == pytest.approx(best, abs=1e-6)
            network = read_solution(model, solution)
            assert network.score == pytest.approx(best, abs=1e-7)
            assert sum(slow_bdeu(frame, *f) for f in network.parents.items()) == pytest.approx(best)


def test_five_variables_need_the_imset_alone(tmp_path):
    frame, model = random_table(1, 5), tmp_path / "model.mps"
    export(frame, model, formulation="standard", max_parents=2)
    assert "x_0" not in model.read_text().partition("ENDATA")[0]
    assert highs(model, tmp_path / "solution") == pytest.approx(learn(frame, max_parents=2).score)


@pytest.mark.parametrize("formulation", ["standard", "characteristic", "family"])
@pytest.mark.parametrize("n", [5, 8])
def test_a_model_with_cuts_is_as_tight_as_the_relaxation(tmp_path, formulation, n):
    frame, model = random_table(1, n, rows=1000), tmp_path / "model.lp"
    best = learn(frame).score
    for cuts in ("cluster", "rank"):
        export(frame, model, formulation=formulation, cuts=cuts)
        bound = highs(model, tmp_path / "solution", relaxed=True)
        assert best - 1e-5 <= bound <= relax(frame, formulation=formulation, cuts=cuts).bound + 1e-5
        assert cuts == "rank" or not re.search(r"(?m)^rank_", model.read_text())


@pytest.mark.parametrize("frame", [random_table(1, 6), awkward_table(7)])
def test_local_scores_round_trip(tmp_path, frame):
    export(frame, tmp_path / "scores.jkl")
    direct, listed = learn(frame), learn(tmp_path / "scores.jkl")
    assert (listed.score, listed.essential_graph) == (direct.score, direct.essential_graph)
    export(tmp_path / "scores.jkl", tmp_path / "again.jkl")
    assert (tmp_path / "again.jkl").read_bytes() == (tmp_path / "scores.jkl").read_bytes()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x_0_1 1\nx_1_0 1", "cycle"),
        ("x_0_1 0.5\nx_0 0.5\nx_1 1", "not a whole number"),
        ("x_0 1", "'b' 0 parent sets"),
        ("x_0 1\nx_0_1 1\nx_1 1", "'a' 2 parent sets"),
        ("x_0 1\nx_7 1", "no column x_7"),
        ("objective value: -1\nx_0 1\nx_1 1", "its objective is -1"),
        ("u_0 2", "not standard"),
        ("Infeasible", "no solution"),
    ],
)
def test_a_wrong_solution_is_refused(tmp_path, text, message):
    export({"a": [0, 1] * 9, "b": [0, 1] * 9}, tmp_path / "model.lp")
    (tmp_path / "wrong.sol").write_text(text)
    with pytest.raises(InputError, match=f"wrong.sol: .*{message}"):
        read_solution(tmp_path / "model.lp", tmp_path / "wrong.sol")


def test_a_model_from_elsewhere_or_the_future_is_refused(tmp_path):
    export(random_table(0, 3), model := tmp_path / "model.lp")
    model.write_text(model.read_text().replace('"format_version":1', '"format_version":2'))
    with pytest.raises(InputError, match="version 2"):
        read_solution(model, model)
    model.write_text("Maximize\nEnd\n")
    with pytest.raises(InputError, match="not a model that imsetlp exported"):
        read_solution(model, model)


def test_the_commands(run, tmp_path):
    frame, model, solution = random_table(1, 4), tmp_path / "model.mps", tmp_path / "model.sol"
    frame.to_csv(data := tmp_path / "data.csv", index=False)
    assert run("export", data, "-o", model, "--formulation", "standard", "--cuts", "rank")[0] == 0
    best = highs(model, solution)
    assert f"{best:.4f}" in run("solution", model, solution)[1]
    assert json.loads(run("solution", model, solution, "--json")[1])["score"] == pytest.approx(best)
    assert "-o" in run("export", data)[2]
    assert "must end in" in run("export", data, "-o", tmp_path / "model.txt")[2]
    assert "do not apply" in run("export", data, "-o", tmp_path / "s.jkl", "--cuts", "rank")[2]


@pytest.mark.parametrize(
    ("n", "expected"),
    [
        (4, {"equality", "equality_3", "specific_1__0_2", "cluster_0_2"}),
        (6, {"equality_3", "parents_5", "tie_u_0"}),
    ],
)
def test_rows_are_named_by_their_kind_and_their_set(tmp_path, n, expected):
    export(random_table(1, n, rows=2000), path := tmp_path / "m.lp", formulation="standard")
    names = re.findall(r"(?m)^(\w+):", path.read_text())
    assert len(set(names)) == len(names) and expected <= set(names)
    assert not [name for name in names if name.startswith("row")]
