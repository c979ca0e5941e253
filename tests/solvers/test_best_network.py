"""The default run on tables that are too wide to score in full."""

import json

import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp import InputError, Knowledge, evaluate, learn, verify
from imsetlp.problem import pose
from imsetlp.runtime.budget import Budget
from imsetlp.runtime.watch import Watch
from imsetlp.solvers import dynamic
from imsetlp.solvers.branch_and_cut.search import BranchAndCut
from imsetlp.solvers.solve import Search
from tests.problems import families_from, random_scores, random_table


def linear_table(seed, n, rows=300):
    rng = np.random.default_rng(seed)
    slopes = np.triu(rng.uniform(0.4, 0.9, (n, n)) * (rng.random((n, n)) < 2.2 / n), 1)
    values = rng.normal(size=(rows, n)) @ np.linalg.inv(np.eye(n) - slopes)
    return pd.DataFrame(values, columns=[f"X{v}" for v in range(n)])


def with_a_large_family(n=40):
    """X0 is the majority of five others."""
    frame = random_table(3, n, rows=1500, arities=(2,))
    voters = np.random.default_rng(0).integers(2, size=(5, len(frame)))
    columns = {f"X{v}": votes for v, votes in enumerate([voters.sum(axis=0) > 2, *voters])}
    return frame.assign(**{name: pd.Categorical(own.astype(int)) for name, own in columns.items()})


BOUNDED, PRICED, OPEN = random_table(0, 32, 150), linear_table(0, 32), with_a_large_family()
QUICKLY = {"effort": 0.04}
KNOWLEDGE = [
    None,
    Knowledge(require=["X1->X2", "X3--X9"], forbid=["X4--X5"], max_parents={"X6": 1}),
    Knowledge(forbid=["X10~>X11"]),
]


@pytest.mark.parametrize("knowledge", KNOWLEDGE)
@pytest.mark.parametrize(("table", "score"), [(BOUNDED, "bic"), (PRICED, "bic"), (PRICED, None)])
def test_bounds_and_pricing_prove_the_best_of_all_networks(table, score, knowledge):
    result = learn(table, score=score, knowledge=knowledge)
    assert result.proof.statement.startswith("optimal among all networks")
    assert (result.status, result.settings.max_parents) == ("optimal", None)
    assert evaluate(table, result, score=score).score == pytest.approx(result.score, abs=1e-6)
    limited = learn(table, score=score, knowledge=knowledge, max_parents=3)
    if max(map(len, result.parents.values())) <= 3:
        assert result.score == pytest.approx(limited.score, abs=1e-6)
    assert result.score >= limited.score - 1e-6


@pytest.mark.parametrize("knowledge", KNOWLEDGE)
def test_an_unproven_network_says_up_to_which_limit_it_is_best(knowledge):
    result = learn(OPEN, knowledge=knowledge, **QUICKLY)
    limit = result.proof.max_parents
    assert (result.status, result.bound, result.settings.max_parents) == ("unproven", None, None)
    assert f"no network with at most {limit} parents scores more" in str(result).splitlines()[0]
    assert len(result.parents["X0"]) == 5 > limit
    assert result.score > learn(OPEN, knowledge=knowledge, max_parents=limit).score
    assert evaluate(OPEN, result).score == pytest.approx(result.score, abs=1e-6)
    # A start is checked against the knowledge.
    assert learn(OPEN, knowledge=knowledge, start=result, time_limit=0).dag == result.dag


@pytest.mark.parametrize("method", ["hc", "ges", "order"])
def test_no_heuristic_does_better(method):
    assert learn(OPEN, **QUICKLY).score >= learn(OPEN, method=method, **QUICKLY).score - 1e-6


@pytest.mark.parametrize("table", [OPEN, PRICED], ids=["open", "priced"])
def test_the_answer_depends_on_neither_threads_nor_the_order_of_the_table(table):
    one = learn(table, threads=1, **QUICKLY)
    other = learn(table.iloc[::-1, ::-1], threads=2, **QUICKLY)
    assert (one.dag, one.proof) == (other.dag, other.proof)


@pytest.mark.parametrize("score", ["k2", "qnml", "mixed"])
def test_a_criterion_with_no_compiled_search_is_served_too(score):
    table = random_table(1, 30, 200)
    result = learn(table, score=score, effort=0.02)
    assert result.status == "unproven"
    assert evaluate(table, result, score=score).score == pytest.approx(result.score, abs=1e-6)
    assert result.score >= learn(table, score=score, max_parents=2).score - 1e-6


def test_an_error_in_the_users_score_reaches_the_user():
    def score(names):
        if len(names) > 2:
            raise ZeroDivisionError("mine")
        return float(len(names) ** 2)

    with pytest.raises((ZeroDivisionError, InputError), match="mine"):
        learn(random_table(1, 40, 20), score=score, effort=0.02)


@pytest.mark.parametrize("table", [OPEN, PRICED], ids=["open", "priced"])
def test_further_answers_say_which_networks_they_cover(table):
    result = learn(table, margins=True, top=3, **QUICKLY)
    assert result.covers in str(result)
    assert len(result.margins) == len(result.dag.arrows)
    assert all(margin.adjacency >= 0 for margin in result.margins)
    assert result.top[0].score == result.score >= result.top[1].score >= result.top[2].score
    assert evaluate(table, result.top[2].parents).score == pytest.approx(result.top[2].score)


def test_margins_are_exact_where_bounds_list_the_families_quickly():
    result = learn(BOUNDED, score="bic", margins=True)
    margin = result.margins[0]
    apart = Knowledge(forbid=[f"{margin.tail}--{margin.head}"])
    assert result.covers is None
    without = learn(BOUNDED, score="bic", knowledge=apart).score
    assert margin.adjacency == pytest.approx(result.score - without, abs=1e-6)


def test_export_takes_what_bounds_leave_or_asks_for_a_limit(tmp_path):
    assert imsetlp.export(BOUNDED, tmp_path / "all.jkl", score="bic") is None
    assert learn(tmp_path / "all.jkl").score == pytest.approx(learn(BOUNDED, score="bic").score)
    with pytest.raises(InputError, match="name one, such as --max-parents"):
        imsetlp.export(OPEN, tmp_path / "open.jkl")
    with pytest.raises(InputError, match="name one, such as --max-parents"):
        learn(OPEN, solver="highs")


@pytest.mark.parametrize("knowledge", KNOWLEDGE[:2])
@pytest.mark.parametrize("table", [BOUNDED, PRICED], ids=["bounded", "priced"])
def test_a_certificate_covers_all_networks_and_cannot_hide_one(table, knowledge, tmp_path):
    path = tmp_path / "proof.json"
    result = learn(table, score="bic", knowledge=knowledge, certificate=path)
    verdict = verify(table, path)
    assert (verdict.status, verdict.max_parents, verdict.dag) == ("optimal", None, result.dag)
    assert verdict.question["parents"] == "no limit"

    # A true proof under one parent, passed off as one for all networks.
    pricing = json.loads(path.read_text())["proof"].get("pricing")
    learn(table, score="bic", knowledge=knowledge, max_parents=1, certificate=path)
    record = json.loads(path.read_text())
    record["question"]["max_parents"] = len(table.columns) - 1
    if pricing:
        pairs = [k for k, cut in enumerate(record["proof"]["cuts"]) if len(cut["variables"]) == 2]
        record["proof"]["pricing"] = {
            "cuts": pairs,
            "connected": [],
            "multipliers": [9.0] * len(pairs),
        }
    path.write_text(json.dumps(record))
    assert "was dropped" in verify(table, path).reason


def test_the_certificate_of_an_unproven_network_says_what_it_covers(tmp_path):
    path = tmp_path / "proof.json"
    result = learn(OPEN, certificate=path, **QUICKLY)
    verdict, limit = verify(OPEN, path), result.proof.max_parents
    assert (verdict.status, verdict.max_parents, verdict.dag) == ("unproven", limit, result.dag)
    assert f"no network with at most {limit} parents beats its own" in repr(verdict)
    record = json.loads(path.read_text())
    record["claim"]["status"] = "optimal"
    path.write_text(json.dumps(record))
    assert "the status is 'unproven'" in verify(OPEN, path).reason
    record["claim"]["status"], record["proof"]["max_parents"] = "unproven", limit + 1
    path.write_text(json.dumps(record))
    assert "was dropped" in verify(OPEN, path).reason


@pytest.mark.parametrize("seed", [1, 7, 13])
def test_branch_and_cut_hands_back_to_the_dynamic_programme(seed, monkeypatch):
    families, steps = families_from(11, random_scores(seed, 11)), []
    best = Search(families, Watch()).run("dp", 0.0).score

    def spy_on(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: steps.append(name) or real(*given))

    spy_on(BranchAndCut, "run")
    spy_on(dynamic, "best_choice")
    # The programme no longer counts as instant, but costs less than one round of cuts.
    monkeypatch.setattr("imsetlp.solvers.solve._INSTANT_SECONDS", 0.0)
    solution = Search(families, Watch()).run("auto", 0.0)
    assert steps[-2:] == ["run", "best_choice"]
    assert solution.score == solution.bound == pytest.approx(best)


def test_a_search_that_runs_out_of_budget_keeps_a_true_bound():
    families = families_from(11, random_scores(1, 11))
    best = Search(families, Watch()).run("dp", 0.0).score
    solution = Search(families, Watch(), Budget(0.005)).run("ilp", 0.0)
    assert solution.score <= best < solution.bound


def test_huge_multipliers_cannot_hide_families_from_the_checker(tmp_path):
    path = tmp_path / "proof.json"
    learn(PRICED, score="bic", max_parents=1, certificate=path)
    record = json.loads(path.read_text())
    proof, record["question"]["max_parents"] = record["proof"], len(PRICED.columns) - 1
    proof["rank_tables"].append([0, 1])
    proof["cuts"].append(
        {"rank_table": len(proof["rank_tables"]) - 1, "variables": [0], "labels": [1]}
    )
    proof["pricing"] = {"cuts": [len(proof["cuts"]) - 1], "connected": [], "multipliers": [1e30]}
    path.write_text(json.dumps(record))
    assert "rounding would hide the scores" in verify(PRICED, path).reason


def test_a_subclass_with_scores_of_its_own_is_not_priced_as_its_parent():
    class Halved(imsetlp.BIC):
        def value(self, table, members):
            return super().value(table, members) / 2

    assert pose(PRICED, imsetlp.BIC(), None, Watch()).forms.regression is not None
    assert pose(PRICED, Halved(), None, Watch()).forms.regression is None
