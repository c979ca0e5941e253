import json

import numpy as np
import pytest

import imsetlp
from imsetlp.cli import run
from tests.networks.fitted.examples import MIXED, mixed_rows, random_discrete


@pytest.fixture
def ask(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = mixed_rows(np.random.default_rng(0), 200)
    imsetlp.fit(rows, MIXED).save("own.json")
    imsetlp.learn(rows[["a", "b"]]).fit().save("learnt.json")

    def output(line, code=0):
        assert run(line.split()) == code
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in line else printed.out + printed.err

    return output


def test_a_query_gives_what_the_library_does(ask):
    network = imsetlp.FittedNetwork.load("own.json")
    found = ask("query own.json --target z --given a=yes --do x=1.5 --json")
    assert found == network.query("z", {"a": "yes"}, {"x": 1.5}).to_dict()
    assert found["intervals"]["mean"][0] < found["mean"] < found["intervals"]["mean"][1]
    found = ask("query own.json --target a --target b --target y --json")
    assert len(found["joint"]) == 4 and set(found["marginals"]["a"]["probabilities"]) == {
        "no",
        "yes",
    }
    assert ask("query own.json --target a --given x=2").startswith("P(a | x=2)\n")


def test_open_edges_are_shown(ask):
    assert "disagree" in ask("query learnt.json --target b --do a=yes")
    assert "disagree" in ask("effect learnt.json --of a --on b")
    found = ask("effect learnt.json --of a --on b --from yes --json")
    assert [(own["parents"], own["to"]) for own in found["effects"]] == [([], "no"), (["b"], "no")]


def test_a_bif_file_is_causal_and_has_no_intervals(ask):
    imsetlp.write_bif(network := random_discrete(np.random.default_rng(0), 4), "network.bif")
    cause, target = network.dag.arrows[0]
    found = ask(f"query network.bif --target {target} --do {cause}=q --json")
    assert found["probabilities"] == pytest.approx(
        network.query(target, do={cause: "q"}).probabilities
    )
    assert "intervals" not in found
    assert "lower" not in ask(f"effect network.bif --of {cause} --on {target}")


def test_names_and_states_may_hold_an_equals_sign(ask):
    imsetlp.fit({"n=1": ["<=5", ">5"] * 4, "y": ["p", "q"] * 4}, {"n=1": [], "y": ["n=1"]}).save(
        "m.json"
    )
    assert ask("query m.json --target y --given n=1=<=5 --json")["given"] == {"n=1": "<=5"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--given a", "NAME=VALUE"),
        ("--given a=no --given a=yes", "twice"),
        ("--do x=nan", "a number"),
    ],
)
def test_bad_settings_are_refused(ask, options, message):
    assert message in ask(f"query own.json --target z {options}", code=2)
