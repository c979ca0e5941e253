import json

import numpy as np
import pytest

from imsetlp import (
    DAG,
    BDe,
    BDeu,
    BGe,
    InputError,
    StructurePrior,
    evaluate,
    learn,
    log_bayes_factor,
)
from imsetlp.interop import read_graph
from imsetlp.networks.fixed import write_bif
from tests.cli.conftest import run  # noqa: F401
from tests.problems import random_table, slow_bdeu
from tests.scores.twins import gaussian_table, random_network

FRAME, MODEL = random_table(1, 3), "[X0][X2|X1:X0][X1]"
PARENTS = {"X0": [], "X1": [], "X2": ["X0", "X1"]}


@pytest.fixture
def score_json(run, tmp_path):  # noqa: F811
    def command(frame, *arguments):
        frame.to_csv(tmp_path / "data.csv", index=False)
        code, output, errors = run("score", tmp_path / "data.csv", *arguments, "--json")
        return errors if code else json.loads(output)

    return command


def test_the_score_is_the_sum_of_its_families():
    evaluation = evaluate(FRAME, MODEL, score="bdeu")
    expected = {v: slow_bdeu(FRAME, v, parents) for v, parents in PARENTS.items()}
    assert evaluation.by_node == pytest.approx(expected)
    assert evaluation.score == pytest.approx(sum(expected.values()))
    assert f"{expected['X2']:.4f}  X2 <- X0, X1" in repr(evaluation)


def test_a_graph_comes_in_many_forms(tmp_path):
    (tmp_path / "g.json").write_text(json.dumps({"parents": PARENTS}))
    (tmp_path / "g.txt").write_text(MODEL + "\n")
    for graph in PARENTS, DAG(PARENTS), MODEL, tmp_path / "g.json", str(tmp_path / "g.txt"):
        assert read_graph(graph) == DAG(PARENTS)
    result = learn(FRAME)
    result.save(tmp_path / "result.json")
    assert read_graph(result) == read_graph(tmp_path / "result.json") == result.dag
    assert len(read_graph("".join(f"[V{v}]" for v in range(2000))).names) == 2000


def test_the_bayes_factor_leaves_out_the_structure_prior():
    expected = slow_bdeu(FRAME, "X2", ["X0", "X1"]) - slow_bdeu(FRAME, "X2", [])
    for score in "bdeu", BDeu(structure_prior=StructurePrior(5)):
        assert log_bayes_factor(FRAME, MODEL, "[X0][X1][X2]", score=score) == pytest.approx(
            expected
        )


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("[X0|X1][X1|X0][X2]", "cycle: 'X0' -> 'X1' -> 'X0'"),
        ("[X0][X1][X2][Y]", "'Y', which is not a column"),
        ("[X0][X1][X2|Y]", "'Y', a parent of 'X2'"),
        ("[X0][X1]", "lacks the column 'X2'"),
        ("[X0][X0]", "'X0' twice"),
        ("[X0][X1", "looks like"),
        ("absent.json", "absent.json: cannot read"),
        (3, "not int"),
    ],
)
def test_a_bad_graph_is_shown(graph, message):
    with pytest.raises(InputError, match=message):
        evaluate(FRAME, graph)


@pytest.mark.parametrize("text", ["", "a,b", "{}", '{"parents": {"X0": "X1"}}'])
def test_a_file_with_no_graph_is_refused(text, tmp_path):
    (tmp_path / "g.json").write_text(text)
    with pytest.raises(InputError, match=r"g\.json: it"):
        read_graph(tmp_path / "g.json")


def test_the_command_passes_on_the_priors(score_json):
    record = score_json(FRAME, MODEL, "--ess", 3, "--edge-cost", 2, "--against", "[X0][X1][X2]")
    assert record["score"] == pytest.approx(evaluate(FRAME, MODEL, score=BDeu(3)).score - 4)
    assert record["log_bayes_factor"] == pytest.approx(
        record["score"] + 4 - record["against"]["score"]
    )
    frame = gaussian_table(0, 3)
    expected = evaluate(
        frame, MODEL, score=BGe(prior_variance=1, prior_mean=dict.fromkeys(frame, 2))
    )
    means = [f"--prior-mean={name}=2" for name in frame]
    record = score_json(frame, MODEL, "--prior-variance", 1, *means)
    assert record["by_node"] == pytest.approx(expected.by_node)
    record = score_json(frame, MODEL, "--edge-prior", "X2", "X0", 0.5)
    expected = evaluate(frame, MODEL, score=StructurePrior(edges={("X0", "X2"): 0.5}))
    assert record["score"] == pytest.approx(expected.score)
    assert evaluate(frame, MODEL).log_prior < expected.log_prior < 0
    assert "--ess does not apply" in score_json(frame, MODEL, "--score", "bge", "--ess", 1)


def test_a_bif_file_is_a_graph_and_a_prior(score_json, tmp_path):
    network = random_network(np.random.default_rng(0), FRAME)
    write_bif(network, path := tmp_path / "prior.bif")
    expected = evaluate(FRAME, network, score=BDe(4, network))
    record = score_json(FRAME, path, "--prior-network", path, "--ess", 4)
    assert record["by_node"] == pytest.approx(expected.by_node)
    assert record["criterion"]["prior_network"] == {"not_saved": str(path)}
