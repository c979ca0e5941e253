import re

import pytest

import imsetlp
from imsetlp.errors import InputError
from imsetlp.networks.fixed import write_bif
from imsetlp.networks.fixed.random_networks import random_network
from imsetlp.study.runs.plan import read_plan
from tests.study.bench import random_data, write_study
from tests.test_docs import ROOT

DATA = random_data(50)
FILE = '[[data]]\nfile = "table.csv"\n'

MISTAKES = {
    "methods = [": "it is not TOML",
    "": "at least one table headed [[data]]",
    "format_version = 2" + DATA: "its format has version 2",
    'metods = ["hc"]' + DATA: "there is no key 'metods'; did you mean 'methods'?",
    'methods = ["taboo"]' + DATA: "did you mean 'tabu'?",
    'methods = ["hc", "hc"]' + DATA: "the method 'hc' is given twice",
    "methods = []" + DATA: "methods is empty",
    "methods = [3]" + DATA: "methods[0]: expected text, got a whole number",
    'formulations = ["standart"]' + DATA: "did you mean 'standard'?",
    'solvers = ["nope"]' + DATA: "there is no solver 'nope'",
    'criteria = ["bdue"]' + DATA: "did you mean 'bde",
    'criteria = [{name = "bdeu", es = 2}]' + DATA: "did you mean 'ess'?",
    'criteria = [{name = "bdeu", ess = -2}]' + DATA: "ess must be",
    'criteria = ["bge"]' + DATA: "data 'random'",
    'criteria = ["bic", "bic"]' + DATA: "the criterion 'bic' is given twice",
    "time_limit = 0" + DATA: "time_limit: expected a number > 0",
    'memory_limit_mb = "2 GB"' + DATA: "memory_limit_mb: expected a number, got text",
    "threads = 100000" + DATA: "this machine has",
    "max_parents = -1" + DATA: "max_parents must be",
    "seeds = [1, 1]" + DATA: "the seed 1 is given twice",
    "seeds = 900000" + DATA: "runs are over the limit",
    'knowledge = {roots = ["X9"]}' + DATA: "'X9', which is not a variable",
    'knowledge = {root = ["X1"]}' + DATA: "did you mean 'roots'?",
    DATA + 'methods = ["hc"]': "goes above the first [[data]]",
    DATA + DATA: "the data name 'random' is given twice",
    DATA + 'missing = "drop"': "missing goes with file",
    DATA + 'file = "table.csv"': "just one of file, network and random",
    random_data([10, 0]): "rows[1]: expected a whole number >= 1",
    "[[data]]\nrandom = {variables = 3}": "say how many rows",
    "[[data]]\nrandom = {variabels = 3}\nrows = 5": "did you mean 'variables'?",
    "[[data]]\nrandom = {variables = 3, arrows = 9}\nrows = 5": "room for 3 arrows",
    '[[data]]\nnetwork = "absent.bif"\nrows = 5': "absent.bif: cannot read the file",
    DATA + '[[data]]\nfile = "absent.csv"': "absent.csv: cannot read the file",
    '[[data]]\nfile = "~absent.csv"': "~absent.csv: cannot read the file",
    FILE + "rows = 5": "5 rows cannot be drawn from 3",
    FILE + 'truth = "other.txt"': "'b' is in only one of the data and the truth",
    FILE + 'drop = "z"': "'z'",
    'methods = ["mine:absent"]' + DATA: "has no function 'absent'",
}


@pytest.mark.parametrize("text", MISTAKES, ids=MISTAKES.values())
def test_a_mistake_is_told_before_anything_is_written(tmp_path, text):
    (tmp_path / "table.csv").write_text("a,b\nx,y\ny,x\ny,y\n")
    (tmp_path / "other.txt").write_text("[a][c|a]")
    with pytest.raises(InputError, match=re.escape(MISTAKES[text])) as caught:
        imsetlp.run_study(write_study(tmp_path, text), tmp_path / "out")
    assert "\n" not in str(caught.value)
    assert not (tmp_path / "out").exists()


def test_everything_is_crossed_and_paths_are_relative_to_the_file(tmp_path):
    write_bif(network := random_network(4, seed=3), tmp_path / "net.bif")
    text = """
        methods = ["hc"]
        formulations = ["family", "standard"]
        solvers = ["highs", "cbc"]
        criteria = ["bic", { name = "bdeu", ess = 10 }]
        [[data]]
        network = "net.bif"
        rows = [20, 40]
        seeds = [5, 7, 9]
    """
    plan = read_plan(write_study(tmp_path, text))
    assert [method.name for method in plan.methods] == [
        *("hc", "family/highs", "family/cbc", "standard/highs", "standard/cbc")
    ]
    found = {
        tuple(p[k] for k in ("data", "criterion", "rows", "seed")) for p in plan.problems.values()
    }
    assert found == {
        ("net", criterion, rows, seed)
        for criterion in ("bic", "bdeu (ess 10)")
        for rows in (20, 40)
        for seed in (5, 7, 9)
    }
    assert len({columns["data_digest"] for columns in plan.problems.values()}) == 6
    assert next(iter(plan.problems)).draw()[1] == network.dag


@pytest.mark.parametrize("name", ["heuristics", "learners", "solvers"])
def test_the_examples_are_sound(name):
    assert len(read_plan(ROOT / "examples" / f"{name}.toml").problems) > 10
