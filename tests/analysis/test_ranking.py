import math

import numpy as np
import pytest

import imsetlp
from imsetlp import InputError, Knowledge
from imsetlp.analysis.listing.cases import Case, cases_of
from imsetlp.analysis.listing.lister import Lister
from imsetlp.analysis.listing.probing import Sieve
from imsetlp.problem import pose
from imsetlp.runtime.watch import Watch
from tests.knowledge.obeying import (
    Problem,
    class_of,
    listed_problem,
    obeys,
    random_knowledge,
    table_problem,
)
from tests.problems import random_table


def check_list(problem, knowledge, top=None, within=None):
    if not (networks := problem.networks(knowledge)):  # It contradicts itself, so do without.
        networks = problem.networks(knowledge := imsetlp.Knowledge())
    result = imsetlp.learn(
        problem.data, knowledge=knowledge, top=top, within=within, **problem.settings
    )
    by_class = result.ranking["of"] == "equivalence classes"
    identity = class_of if by_class else imsetlp.DAG
    best = {identity(parents): score for score, parents in reversed(networks)}
    scores = sorted(best.values(), reverse=True)
    wanted = [s for s in scores if within is None or s >= scores[0] - within - 1e-6][: top or 1000]
    assert [each["score"] for each in result.top] == pytest.approx(wanted, abs=2e-6)
    assert len({identity(each["parents"]) for each in result.top}) == len(wanted)
    assert result.top[0]["parents"] == result.parents
    for each in result.top:
        assert obeys(each["parents"], knowledge)
        assert each["score"] == pytest.approx(problem.score_of(each["parents"]), abs=2e-6)
    return result


@pytest.fixture(params=["at once", "all sets", "prices and probes"])
def way(request, monkeypatch):
    if request.param != "at once":
        monkeypatch.setattr("imsetlp.analysis.ranking._TINY", 0)
        monkeypatch.setattr("imsetlp.analysis.listing.cases._HARMLESS_LEAD", 0.0)
    if request.param == "prices and probes":
        monkeypatch.setattr("imsetlp.analysis.listing.cases._FAR", 0.0)
        monkeypatch.setattr("imsetlp.analysis.listing.lister._FEW_VARIABLES", 0)
        monkeypatch.setattr("imsetlp.analysis.listing.lister._SECONDS_A_SET", 1.0)


@pytest.mark.parametrize("seed", range(60))
def test_against_enumeration(seed, way, tmp_path):
    n = 5 if seed % 15 in (1, 6) else 4
    problem = table_problem(seed, n) if seed % 3 else listed_problem(seed // 3, tmp_path, n)
    knowledge = random_knowledge(seed, n, count=seed // 2 % 4)
    check_list(problem, knowledge, top=[1, 5, 30][seed % 3])
    check_list(problem, knowledge, within=[0, 2, 6][seed // 3 % 3])


@pytest.mark.parametrize("seed", range(20))
def test_with_paths_and_adjacencies(seed, way):
    check_list(table_problem(seed), random_knowledge(seed, 4, ["+~>", "-~>", "+--"], 2), top=12)


def test_a_long_list_has_every_class_once_and_takes_one_round(monkeypatch):
    best, calls = Lister.best, []
    monkeypatch.setattr(Lister, "best", lambda *given: calls.append(1) or best(*given))
    result = check_list(table_problem(2), Knowledge(), top=500)
    assert (len(result.top), result.ranking["complete"], len(calls)) == (185, True, 1)


def test_the_rounds_end_when_there_are_too_few_classes(monkeypatch):
    monkeypatch.setattr("imsetlp.analysis.ranking._TINY", 0)
    result = imsetlp.learn(random_table(2, 3), top=500)
    assert (len(result.top), result.ranking["complete"]) == (11, True)


def test_a_criterion_that_is_not_score_equivalent_lists_dags():
    frame = random_table(1, 3)

    def k2(child, parents):
        graph = {name: [] for name in frame} | {f"X{child}": [f"X{p}" for p in parents]}
        return imsetlp.evaluate(frame, graph, score="k2").by_node[f"X{child}"]

    result = check_list(Problem(frame, 3, k2, score="k2"), Knowledge(), top=30)
    assert (result.ranking["of"], len(result.top)) == ("DAGs", 25)
    assert "not score equivalent (25)" in repr(result)


@pytest.mark.parametrize("seed", range(4))
def test_both_ways_agree_on_larger_tables(seed, monkeypatch):
    data = random_table(seed, 13, 300)
    plain = imsetlp.learn(data, max_parents=3, top=40)
    monkeypatch.setattr("imsetlp.analysis.listing.lister._FEW_VARIABLES", 0)
    monkeypatch.setattr("imsetlp.analysis.listing.lister._SECONDS_A_SET", 1.0)
    priced = imsetlp.learn(data, max_parents=3, top=40)
    assert [e["score"] for e in priced.top] == pytest.approx(
        [e["score"] for e in plain.top], abs=1e-6
    )


@pytest.mark.parametrize("seed", range(1, 6))
def test_cases_of_costly_knowledge_give_the_list_that_one_diagram_does(seed, monkeypatch):
    data, counts = random_table(seed, 8, 150), []
    arrows = imsetlp.learn(data, max_parents=2).dag.arrows
    paths = [(a, d) for a, b in arrows for c, d in arrows if b == c]
    knowledge = Knowledge(
        forbid=[f"{a} ~> {b}" for pair in paths[:2] for a, b in (pair, pair[::-1])]
    )

    def scores():
        result = imsetlp.learn(data, max_parents=2, knowledge=knowledge, top=25)
        assert len({class_of(each["parents"]) for each in result.top}) == 25
        assert all(obeys(each["parents"], knowledge) for each in result.top)
        return [each["score"] for each in result.top]

    def counted(*given):
        counts.append(len(cases := list(cases_of(*given))))
        return cases

    monkeypatch.setattr("imsetlp.analysis.ranking.cases_of", counted)
    monkeypatch.setattr("imsetlp.analysis.listing.cases._HARMLESS_LEAD", math.inf)
    whole = scores()
    monkeypatch.setattr("imsetlp.analysis.listing.cases._HARMLESS_LEAD", 0.0)
    monkeypatch.setattr("imsetlp.analysis.listing.lister._FEW_VARIABLES", seed % 2 * 8)
    monkeypatch.setattr("imsetlp.analysis.listing.lister._SECONDS_A_SET", 1.0)
    assert scores() == pytest.approx(whole, abs=1e-6)
    assert counts[0] == 1 < counts[1]


@pytest.mark.parametrize("few", [0, 18])
@pytest.mark.parametrize("lead", [1e-3, 1.0, 1e3])
def test_a_case_may_have_nothing_above_the_threshold(few, lead, monkeypatch):
    """Its ceiling is only a bound, where its search has ended early."""
    monkeypatch.setattr("imsetlp.analysis.listing.lister._FEW_VARIABLES", few)
    data, watch = random_table(2, 7), Watch()
    problem = pose(data, "bdeu", 2, watch, Knowledge(forbid=["X0 ~> X1"]))
    threshold = imsetlp.learn(data, score="bdeu", max_parents=2).score + lead
    case = Case(problem.constraints, threshold + 1, None)
    assert Lister(case, problem.candidates(2, watch), None, watch).best(5, threshold) == []


def test_the_list_starts_from_the_cuts_of_the_first_search(monkeypatch):
    start, given = Sieve.__init__, []
    monkeypatch.setattr(Sieve, "__init__", lambda *own: given.append(own[2]) or start(*own))
    monkeypatch.setattr("imsetlp.analysis.listing.lister._FEW_VARIABLES", 0)
    imsetlp.learn(random_table(0, 12, 400), max_parents=3, method="ilp", top=2)
    assert given[0].size > 0


def test_over_64_variables(tmp_path):
    """In 35 separate pairs, dropping an edge costs its own gain, so the best sums are known."""
    gains = 1 + np.random.default_rng(0).random(35)
    lines = [f"V{v} 2\n0 0\n{gains[v % 35]} 1 V{(v + 35) % 70}" for v in range(70)]
    (path := tmp_path / "pairs.jkl").write_text("\n".join(["70", *lines]))
    result = imsetlp.learn(path, top=30)
    losses = [result.score - each["score"] for each in result.top]
    assert losses == pytest.approx([0, *np.sort(gains)[:29]])
    assert "among the listed parent sets (30)" in repr(result)


def test_shares_and_bayes_factors():
    data, prior = random_table(2, 4, 40), imsetlp.StructurePrior(edge_cost=0.7)
    result = imsetlp.learn(data, score=prior, top=20)
    weights = [math.exp(each["score"] - result.score) for each in result.top]
    for each, weight in zip(result.top, weights, strict=True):
        assert each["share"] == pytest.approx(weight / sum(weights))
        factor = imsetlp.log_bayes_factor(data, each["parents"], result)
        assert each["bayes_factor"] == pytest.approx(math.exp(factor))
    for edge in result.ranking["edge_shares"]:
        arrow = edge["from"], edge["to"]
        having = [each for each in result.top if frozenset(arrow) in class_of(each["parents"])[0]]
        compelled = [e for e in having if arrow in imsetlp.essential_graph(e["parents"]).arrows]
        assert edge["share"] == pytest.approx(sum(each["share"] for each in having))
        assert edge["forward"] == pytest.approx(sum(each["share"] for each in compelled))


def test_the_cap_is_stated(monkeypatch):
    monkeypatch.setattr("imsetlp.analysis.ranking.MOST_WITHIN", 7)
    result = imsetlp.learn(random_table(2, 4), within=1e6)
    assert (len(result.top), result.ranking["complete"]) == (7, False)
    assert "cut short, at its cap" in repr(result)


def test_a_stopped_list_is_the_top_of_the_true_one(monkeypatch):
    data, best = random_table(2, 7, 40), Lister.best
    whole = imsetlp.learn(data, top=200)

    def best_or_stop(lister, *arguments):
        if len(found := best(lister, *arguments)) > 20:
            lister._watch.halt("time_limit")
        return found

    monkeypatch.setattr(Lister, "best", best_or_stop)
    result = imsetlp.learn(data, top=200, margins=True)
    scores = [each["score"] for each in result.top]
    assert scores == pytest.approx([each["score"] for each in whole.top[: len(scores)]])
    assert (result.status, result.ranking["complete"], result.margins) == ("optimal", False, None)
    assert "stopped before --margins" in repr(result)


@pytest.mark.parametrize(
    "settings",
    [
        {"top": 0},
        {"top": 10**6},
        {"within": -1},
        {"top": 2, "gap": 1},
        {"margins": True, "method": "hc"},
    ],
)
def test_what_cannot_be_listed_is_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        imsetlp.learn(random_table(0, 3), **settings)


@pytest.mark.parametrize(("top", "complete"), [(184, False), (185, True)])
def test_top_may_cut_within_short(top, complete):
    result = imsetlp.learn(random_table(2, 4), within=1e6, top=top)
    assert (len(result.top), result.ranking["complete"]) == (top, complete)


def test_on_mixed_data_the_differences_show_what_the_model_orients():
    data = {"kind": ["y", "n"] * 10, "size": [0.5 + v**1.5 for v in range(20)]}
    assert "+ kind -> size" in repr(imsetlp.learn(data, top=2, score="bic"))
