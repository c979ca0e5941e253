import itertools
import json
import random
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp import AIC, BDe, BDeu, BGe, InputError, StructurePrior
from imsetlp.certificates.verify import verify
from imsetlp.graphs import DAG
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.statements import Knowledge
from imsetlp.solvers.branch_and_cut.node_programme import NodeProgramme
from tests.certificates.proofs import (
    certifier_for,
    certify,
    leave_it_to_the_tree,
    nodes,
    score_file,
    steps,
)
from tests.enumeration import all_dags, named
from tests.problems import best_by_enumeration, random_scores, random_table, slow_bdeu
from tests.solvers.test_search import fail_every_lp


@pytest.fixture
def path(tmp_path):
    return tmp_path / "proof.json"


def assert_optimal(data, path, best=None, **reading):
    verdict = verify(data, path, **reading)
    assert (verdict.reason, verdict.status) == (None, "optimal")
    assert best is None or verdict.score - 1e-8 <= best <= verdict.bound <= best + 1.1e-6
    return verdict


def measurements(seed, rows=60):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, 4)) @ rng.normal(size=(4, 4)), columns=[*"abcd"])


@pytest.mark.parametrize("seed", range(24))
def test_a_proof_by_branching_matches_enumeration(monkeypatch, path, seed):
    leave_it_to_the_tree(monkeypatch)
    scores = random_scores(seed, n := 4 + seed // 18)
    if seed % 3 == 0:
        del scores[1, ()]  # A file need not list the empty set.
        scores[1, (0,)] = -50.0
    certify(path, data := score_file(path.parent, n, scores))
    assert_optimal(data, path, best_by_enumeration(n, lambda *own: scores.get(own, -np.inf)))


def test_deep_trees_use_the_rows_of_their_branches(monkeypatch, path):
    leave_it_to_the_tree(monkeypatch)
    records = []
    for seed in range(6):
        records.append(certify(path, data := random_table(seed, 10, 400), max_parents=3))
        assert_optimal(data, path, imsetlp.learn(data, max_parents=3, method="dp").score)
    assert max(len(nodes(record)) for record in records) > 20
    assert any(step["connected"] for record in records for step in steps(record))


@pytest.mark.parametrize("seed", range(4))
def test_with_no_lp_the_tree_lists_networks_and_cycles(monkeypatch, path, seed):
    leave_it_to_the_tree(monkeypatch)
    fail_every_lp(monkeypatch)
    scores = random_scores(2 * seed + 1, 4, 1)
    record = certify(path, data := score_file(path.parent, 4, scores))
    assert any("family" in node for node in nodes(record))
    assert_optimal(data, path, best_by_enumeration(4, lambda *own: scores.get(own, -np.inf)))


@pytest.mark.parametrize("seed", range(12))
def test_a_forest_needs_no_lp(monkeypatch, path, seed):
    monkeypatch.delattr(NodeProgramme, "solve")
    certify(path, data := score_file(path.parent, 25, random_scores(seed, 25, 1)))
    assert_optimal(data, path, imsetlp.learn(data).score)


def random_knowledge(rng, names):
    """Knowledge of each kind that one random DAG obeys."""
    order = rng.sample(names, len(names))
    (a, b), (c, d), (e, f) = rng.sample(list(itertools.combinations(order, 2)), 3)
    kinds = [
        Knowledge(require=[(a, b)]),
        Knowledge(require=[(d, "--", c)]),
        Knowledge(forbid=[(e, "--", f)]),
        Knowledge(tiers=[order[:2], order[2:]]),
        Knowledge(roots=order[:1], leaves=order[-1:]),
        Knowledge(max_parents={order[1]: 1}),
    ]
    return sum(rng.sample(kinds, rng.choice([1, 2, 6])), Knowledge())


@pytest.mark.parametrize("seed", range(30))
def test_knowledge_matches_enumeration(monkeypatch, path, seed):
    if seed % 2:
        leave_it_to_the_tree(monkeypatch)
    frame = random_table(seed, 4)
    if seed % 5 == 0:
        frame["X2"] = pd.Categorical(["same"] * len(frame))
    names = list(frame)
    score = cache(lambda v, parents: slow_bdeu(frame, names[v], [names[p] for p in parents]))
    knowledge = random_knowledge(random.Random(seed), names)
    known = Constraints.of(knowledge, tuple(names))
    allowed = [dag for dag in all_dags(4) if not known.breach(DAG(named(dag, names)))]
    listed = {family: score(*family) for dag in all_dags(4) for family in enumerate(dag)}
    data = score_file(path.parent, 4, listed) if seed % 3 == 0 else frame
    certify(path, data, knowledge=knowledge, score="bdeu" if data is frame else None)
    best = max(sum(itertools.starmap(score, enumerate(dag))) for dag in allowed)
    assert_optimal(data, path, best)


@pytest.mark.parametrize("limit", [0, 1, 2, None])
@pytest.mark.parametrize("n", [1, 2, 7])
def test_each_limit_and_a_duplicate_column(path, n, limit):
    data = random_table(n, n)
    if n > 2:
        data["twin"] = data["X0"]
    certify(path, data, max_parents=limit)
    assert_optimal(data, path, imsetlp.learn(data, max_parents=limit).score)


@pytest.mark.parametrize(
    "score",
    [
        *("bic", "qnml", "k2", "bds", "fnml", "lml"),
        AIC(structure_prior=StructurePrior(-1, arrows={("X0", "X1"): 0.99})),
    ],
)
def test_the_discrete_criteria(path, score):
    certify(path, data := random_table(3, 5), score=score)
    assert_optimal(data, path, imsetlp.learn(data, score=score).score)


def test_a_prior_from_a_file_is_in_the_certificate(path):
    data, file = random_table(1, 3, arities=(2,)), path.with_name("prior.csv")
    cells = pd.DataFrame(itertools.product([0, 1], repeat=3), columns=list(data))
    covariance = measurements(5).cov()
    for frame, table, criterion in [
        (data, cells.assign(alpha=np.arange(1, 9) / 4), lambda: imsetlp.LML(alpha=file)),
        (data, cells[:3], lambda: imsetlp.LML(alpha=0.5, cases=file)),
        (data, cells[:3].assign(w=[1, 2, 5.5]), lambda: imsetlp.LML(cases=file, case_weights="w")),
        (measurements(1), covariance.reset_index(), lambda: BGe(prior_covariance=file)),
    ]:
        table.to_csv(file, index=False)
        certify(path, frame, score=criterion())
        best = imsetlp.learn(frame, score=criterion()).score
        file.unlink()
        assert_optimal(frame, path, best)


def test_prior_networks_are_in_the_certificate(path):
    discrete = imsetlp.DiscreteNetwork(
        {"a": [], "b": ["a"]},
        {"a": "xy", "b": ["u", "v", "unseen"]},
        {"a": [0.3, 0.7], "b": [[0.1, 0.8, 0.1], [0.6, 0.3, 0.1]]},
    )
    gaussian = imsetlp.GaussianNetwork(
        {"a": [], "b": ["a"]}, {"a": 1, "b": 0}, {"b": {"a": 2}}, {"a": 1, "b": 3}
    )
    for data, score in [
        ({"a": [*"xxxyy"], "b": [*"uuvvv"]}, BDe(ess=4, prior_network=discrete)),
        (measurements(2)[["a", "b"]], BGe(prior_network=gaussian)),
    ]:
        certify(path, data, score=score)
        assert_optimal(data, path, imsetlp.learn(data, score=score).score)


@pytest.mark.parametrize("mixed", [False, True])
def test_measurements_saved_another_way_and_shuffled(path, mixed):
    data = measurements(0, 200)
    if mixed:
        data["a"] = np.where(data["a"] > 0, "high", "low")
    certify(path, data)
    data.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv(copy := path.with_name("t.csv.gz"))
    assert_optimal(copy, path, imsetlp.learn(data).score)
    data.loc[7, "b"] = np.nextafter(data.loc[7, "b"], 9)
    assert "digest differs" in verify(data, path).reason


def test_the_certificate_says_how_the_table_was_read(path):
    frame = measurements(3).round(3).assign(w=np.arange(60) % 3 + 1, note="x", same=1.5)
    frame.loc[4, "a"] = -99
    file = path.with_name("table.csv")
    file.write_text("a title\n" + frame.to_csv(index=False, sep="|"))
    reading = {"delimiter": "|", "header": 2, "na": -99, "missing": "drop", "weights": "w"}
    intervals = {"a": 3, "b": [0.0], "c": 2, "d": 2, "same": 2}
    certify(path, file, drop="note", discretize=intervals, **reading)
    question = assert_optimal(file, path).question
    assert question["data"] == "59 rows (1 dropped), 5 variables"
    assert (question["left out"], question["weights"]) == ('["note"]', '"w"')
    assert_optimal(frame.drop(columns="note"), path)
    assert not verify(frame.assign(w=1), path)


def test_declared_states_survive_a_csv_file_and_are_shown(path):
    data = random_table(0, 3)
    data["X1"] = pd.Categorical(data["X1"], [9, *data["X1"].cat.categories[::-1]])
    certify(path, data)
    data.to_csv(copy := path.with_name("table.csv"), index=False)
    verdict = assert_optimal(copy, path, imsetlp.learn(data).score)
    assert verdict.question["unseen states"] == '{"X1": ["9"]}'


def test_weights_from_outside_the_table_are_asked_for(path):
    data, weights = random_table(0, 3), np.linspace(1, 2, 200)
    certify(path, data, weights=weights)
    assert_optimal(data, path, weights=weights)
    assert not verify(data, path, weights=weights[::-1])
    with pytest.raises(InputError, match="--weights"):
        verify(data, path)


def test_a_data_vector(path):
    data = random_table(2, 6).assign(same="x")
    vector = imsetlp.data_vector(data, max_size=4)
    certify(path, vector, max_parents=2)
    vector.save(file := path.with_name("vector.json"))
    assert_optimal(file, path, imsetlp.learn(data, max_parents=2).score)
    assert "not a table" in verify(data, path).reason
    assert not verify(imsetlp.data_vector(data[1:], max_size=4), path)


def test_at_every_moment_of_a_search_its_bound_is_certified(monkeypatch, path):
    leave_it_to_the_tree(monkeypatch)
    data, solve, bounds = random_table(5, 8, 400), NodeProgramme.solve, []
    best = imsetlp.learn(data, max_parents=3).score
    certifier, run = certifier_for(data, max_parents=3)

    def verify_and_solve(*arguments):
        dag, score, bound = certifier.found()
        certifier.save(path, dag)
        verdict = verify(data, path)
        assert (verdict.reason, verdict.score, verdict.bound) == (None, score, bound)
        bounds.append(bound)
        return solve(*arguments)

    monkeypatch.setattr(NodeProgramme, "solve", verify_and_solve)
    run(0.0, None)
    assert min(bounds) >= best
    assert len(set(np.round(bounds, 3))) > 4


def test_a_gap_is_certified_as_a_gap(path):
    certify(path, data := random_table(1, 9, 400), gap=60.0)
    verdict = verify(data, path)
    assert verdict.status == "bounded"
    assert verdict.score - 1e-8 <= imsetlp.learn(data).score <= verdict.bound <= verdict.score + 60


def test_a_search_that_stops_at_once_returns_its_start(monkeypatch, path):
    leave_it_to_the_tree(monkeypatch)
    start = imsetlp.learn(data := random_table(5, 8, 400))
    certifier, run = certifier_for(data)
    run(1e9, start.dag)
    assert certifier.found()[1] == pytest.approx(start.score, abs=1e-8)


def test_another_network_may_be_claimed(path):
    certifier, run = certifier_for(data := random_table(1, 5), score="bdeu")
    run(0.0, None)
    certifier.save(path, empty := DAG({name: [] for name in data}))
    verdict = verify(data, path)
    assert (verdict.status, verdict.dag) == ("bounded", empty)
    assert verdict.score == pytest.approx(sum(slow_bdeu(data, name, []) for name in data))


def test_nothing_is_written_before_the_scores_are_there(path):
    result = imsetlp.learn(random_table(1, 5), time_limit=0, certificate=path)
    assert result.settings["certificate"] is False
    assert "No certificate was written" in repr(result)
    assert not path.exists()


def test_what_the_checker_could_not_follow_is_refused():
    class Mine(BDeu):
        pass

    data = random_table(0, 3)
    for score in (Mine(), imsetlp.LocalScore(lambda *_: 0.0)):
        with pytest.raises(InputError, match="a score of your own"):
            certifier_for(data, score)
    with pytest.raises(InputError, match="ancestors"):
        certifier_for(data, knowledge=Knowledge(forbid="X0~>X1"))


def test_the_checker_loads_no_solver(path):
    random_table(0, 4).to_csv(data := path.with_name("table.csv"), index=False)
    certify(path, data)
    script = (
        "import json, sys; from imsetlp.certificates.verify import verify; "
        "assert verify(*sys.argv[1:]); print(json.dumps(list(sys.modules)))"
    )
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", script, data, path]))
    barred = ("imsetlp.solvers", "imsetlp.solvers.heuristics", "imsetlp.problem", "highspy", "pulp")
    assert [name for name in loaded if name.startswith(barred)] == []


@pytest.mark.parametrize(
    ("file", "best"),
    [("discrete/alarm_1000.csv", -11179.4453416), ("scores/wine_BIC_bf3.jkl", -1258.4459086)],
)
def test_the_corpus(corpus, path, file, best):
    settings = {"score": "bdeu", "max_parents": 3} if file.endswith("csv") else {}
    certify(path, corpus / file, **settings)
    assert assert_optimal(corpus / file, path).score == pytest.approx(best, abs=1e-6)


def test_a_run_that_stops_while_scoring_keeps_the_earlier_proof(path):
    data = random_table(0, 4)
    imsetlp.learn(data, certificate=path)
    assert imsetlp.learn(data, certificate=path, time_limit=0).settings.certificate is False
    assert verify(data, path).status == "optimal"


def test_swapped_arguments_get_one_line(path):
    with pytest.raises(InputError, match=r"^verify takes the data and then .* is a DataFrame$"):
        verify(path, random_table(0, 4))


def test_penalties_of_many_sizes_do_not_blunt_the_check(path):
    lines = ["a 4\n-1e90 0\n1.3 1 b\n-1e60 1 c\n-1e30 2 b c", "b 2\n0 0\n1.1 1 c"]
    (scores := path.with_suffix(".jkl")).write_text("\n".join(["3", *lines, "c 2\n0 0\n0.7 1 a"]))
    imsetlp.learn(scores, certificate=path)
    assert verify(scores, path).status == "optimal"
