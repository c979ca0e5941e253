import json
import sys

import highspy
import pandas as pd
import pytest

import imsetlp
from imsetlp import InputError, cli
from imsetlp.study.runs.plan import read_plan
from imsetlp.study.runs.running import DisagreementWarning
from tests.study.bench import random_data, write_study

SOLVER = """
import sys, highspy
highs = highspy.Highs()
highs.setOptionValue("mip_rel_gap", 0)
highs.readModel(sys.argv[1]), highs.run(), highs.writeSolution(sys.argv[2], 0)
"""
# It claims the empty graph as optimal, with a score that it makes up, and warns in mid-line.
BOASTER = """
import sys
for variable in range(int(open(sys.argv[1]).readline())):
    print(f"{variable}<", end="", flush=True)
    print("a warning", file=sys.stderr)
    print("- 1e9")
print("proved")
"""
FAMILY = r"^(?P<child>\d+)<-(?P<parents>\S*) "


def program(name, *arguments, **keys):
    keys |= {"name": name, "command": [sys.executable, *arguments]}
    return "\n[[programs]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in keys.items())


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    assert cli.run(["suite", str(folder), "--variables", "6", "--rows", "300"]) == 0
    return folder


def test_a_suite_repeats_and_its_manifest_agrees_with_another_solver(suite, tmp_path):
    (entry,) = json.loads((suite / "manifest.json").read_text())["instances"]
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False), highs.setOptionValue("mip_rel_gap", 0)
    highs.readModel(str(suite / "random6_300.mps")), highs.run()
    assert entry["optimum"] == pytest.approx(highs.getObjectiveValue(), abs=1e-6)
    none, cluster, rank = (entry[f"root_bound_{cuts}"] for cuts in ("none", "cluster", "rank"))
    assert none > cluster + 1 and cluster + 1e-6 >= rank >= entry["optimum"] - 1e-6
    assert entry["grade"] == "easy"
    imsetlp.write_suite(tmp_path, variables=[6], rows=[300])
    for name in ("random6_300.mps", "random6_300.jkl"):
        assert (tmp_path / name).read_bytes() == (suite / name).read_bytes()
    with pytest.raises(InputError, match="not empty"):
        imsetlp.write_suite(tmp_path)


def test_a_suite_takes_a_standard_network_by_name(tmp_path):
    instances = imsetlp.write_suite(tmp_path / "suite", networks=["pgmpy:asia"], rows=[2000])
    assert instances[["name", "variables"]].to_numpy().tolist() == [["asia_2000", 8]]
    with pytest.raises(InputError, match="did you mean 'alarm'"):
        imsetlp.write_suite(tmp_path / "other", networks=["pgmpy:alarms"])


def test_a_suite_that_runs_out_of_time_claims_nothing(tmp_path):
    imsetlp.write_suite(tmp_path, variables=[30], rows=[500], max_parents=2, time_limit=1e-6)
    (entry,) = json.loads((tmp_path / "manifest.json").read_text())["instances"]
    assert (entry["optimum"], entry["root_bound_cluster"], entry["grade"]) == (None, None, "hard")


def test_programs_stand_beside_our_solver_and_a_claim_is_scored_again(suite, tmp_path):
    (suite / "solver.py").write_text(SOLVER)
    (suite / "boaster.py").write_text(BOASTER)
    study = suite / "programs.toml"
    text = (suite / "study.toml").read_text()
    text += program(
        "honest", "{folder}/solver.py", "{input}", "{output}", input="mps", optimal="^Optimal"
    )
    text += program(
        "silent", "-c", "exit('no licence')", "{input}", family=FAMILY, optimal="proved"
    )
    study.write_text(text)
    rows = imsetlp.run_study(study, tmp_path, workers=1).set_index("method")
    assert rows["status"].to_dict() == {
        "exact": "optimal",
        "honest": "optimal",
        "silent": "crashed",
    }
    assert rows["gap"]["honest"] == 0
    assert "exit code 1, saying no licence" in rows["message"]["silent"]
    assert "honest" in (tmp_path / "solvers.csv").read_text()

    study.write_text(
        text + program("boaster", "{folder}/boaster.py", "{input}", family=FAMILY, optimal="proved")
    )
    with pytest.warns(DisagreementWarning, match="boaster proves at most"):
        rows = imsetlp.run_study(study, tmp_path, workers=1).set_index("method")
    assert rows["score"]["boaster"] < rows["score"]["exact"] and rows["optimum"].isna().all()
    solved = pd.read_csv(tmp_path / "solvers.csv", index_col="method")["solved"]
    assert solved.to_dict() == {"exact": 1, "honest": 1, "silent": 0, "boaster": 0}

    study.write_text(study.read_text().replace("^Optimal", "."))
    with pytest.raises(InputError, match="the learner changed"):
        imsetlp.run_study(study, tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (program("p", "{input}"), "say how to read its answer"),
        (program("p", family=FAMILY), "needs {input}"),
        (program("p", "{input}", family="("), "not a regular expression"),
        (program("p", "{input}", family="x"), "needs the groups"),
        (program("p", "{input}", famly="x"), "did you mean 'family'"),
        (program("hc", "{input}", family=FAMILY), "another name"),
        (program("p", "{input}", family=FAMILY).replace(sys.executable, "absent"), "not found"),
        ('knowledge = {roots = ["X1"]}' + program("p", "{input}", family=FAMILY), "no knowledge"),
    ],
)
def test_a_mistake_in_a_program_is_told(tmp_path, text, message):
    with pytest.raises(InputError) as caught:
        read_plan(write_study(tmp_path, text + random_data(20)))
    assert message in str(caught.value)
