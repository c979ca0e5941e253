import json
import random

import pytest

import imsetlp
from imsetlp import InputError, Knowledge
from imsetlp.solvers.solve import Search
from tests.knowledge.obeying import (
    KINDS,
    Problem,
    class_of,
    listed_problem,
    obeys,
    random_knowledge,
    table_problem,
)
from tests.problems import random_table


def check_optimum(problem, knowledge, **settings):
    """Returns whether any network obeys."""
    networks, settings = problem.networks(knowledge), problem.settings | settings
    if not networks:
        with pytest.raises(InputError, match=r"contradictory|found no network"):
            imsetlp.learn(problem.data, knowledge=knowledge, **settings)
        return False
    result = imsetlp.learn(problem.data, knowledge=knowledge, threads=1, **settings)
    assert result.status == "optimal"
    assert obeys(result.parents, knowledge)
    assert result.score == pytest.approx(networks[0][0], abs=1e-6)
    assert result.score == pytest.approx(problem.score_of(result.parents), abs=1e-8)
    assert result.bound >= networks[0][0] - 1e-9
    if "knowledge_cost" in settings:
        free = problem.networks(Knowledge())[0][0]
        assert result.knowledge_cost == pytest.approx(free - networks[0][0], abs=2e-6)
    return True


@pytest.mark.parametrize("kind", [*KINDS, "allow"])
@pytest.mark.parametrize("method", ["dp", "ilp"])
def test_each_kind_alone(kind, method):
    feasible = [
        check_optimum(table_problem(seed), random_knowledge(seed, 4, [kind], 2), method=method)
        for seed in range(12)
    ]
    assert sum(feasible) >= 8


@pytest.mark.parametrize("seed", range(120))
def test_kinds_mixed(seed, tmp_path):
    n = 5 if seed % 12 < 2 else 4
    problem = table_problem(seed, n) if seed % 3 else listed_problem(seed // 3, tmp_path, n)
    method = ["auto", "ilp"][seed // 2 % 2]
    check_optimum(problem, random_knowledge(seed, n), method=method, knowledge_cost=True)


@pytest.mark.parametrize("formulation", ["family", "characteristic"])
@pytest.mark.parametrize(
    "knowledge",
    [
        Knowledge(require="X3->X0", max_parents={"X1": 1}),
        Knowledge(require=["X0--X3", "X1--X2"], tiers=["X2", "X0"]),
        Knowledge(require="X0~>X3", forbid="X1~>X2"),
    ],
)
def test_formulations(formulation, knowledge):
    assert check_optimum(table_problem(3), knowledge, formulation=formulation)


def test_the_standard_formulation_refuses_knowledge():
    with pytest.raises(InputError, match=r"standard.*takes no knowledge"):
        imsetlp.learn(random_table(0, 3), knowledge=Knowledge(roots="X0"), formulation="standard")


def test_a_data_vector_takes_knowledge():
    problem, knowledge = table_problem(2), Knowledge(require=["X0--X3", "X2->X1"], forbid="X3~>X1")
    result = imsetlp.learn(imsetlp.data_vector(problem.data, score="bdeu"), knowledge=knowledge)
    assert result.score == pytest.approx(problem.networks(knowledge)[0][0])


def feasible_knowledge(problem, seed, kinds, count):
    """Random knowledge that some network obeys, and those networks."""
    drawn = (random_knowledge(seed + 1000 * k, problem.n, kinds, count) for k in range(20))
    return next((each, networks) for each in drawn if (networks := problem.networks(each)))


@pytest.mark.parametrize("seed", range(60))
def test_the_essential_graph_has_what_the_obeying_members_share(seed):
    problem = table_problem(seed, 5 if seed % 10 == 3 else 4)
    knowledge, networks = feasible_knowledge(problem, seed, [*KINDS, "limits", "-~>"], 2)
    result = imsetlp.learn(problem.data, knowledge=knowledge, **problem.settings)
    own, graph = class_of(result.parents), result.essential_graph
    members = [parents for _, parents in networks if class_of(parents) == own]
    shared = {(a, b) for a, b in result.dag.arrows if all(a in each[b] for each in members)}
    assert set(graph.arrows) == shared
    assert set(graph.by_knowledge) == shared - set(imsetlp.essential_graph(result).arrows)


@pytest.mark.parametrize("seed", range(30))
def test_a_stopped_search_obeys_and_its_bound_holds(seed, monkeypatch):
    problem = table_problem(seed)
    knowledge, networks = feasible_knowledge(problem, seed, ["+--", "+~>", "-~>"], 3)
    run, calls = Search.run, iter(range(seed % 3, -99, -1))

    def run_or_stop(search, *arguments):
        if not next(calls):
            search._watch.halt("interrupted")
        return run(search, *arguments)

    monkeypatch.setattr(Search, "run", run_or_stop)
    for limit in (None, 0):
        result = imsetlp.learn(
            problem.data, knowledge=knowledge, time_limit=limit, **problem.settings
        )
        assert obeys(result.parents, knowledge)
        assert result.score == pytest.approx(problem.score_of(result.parents))
        assert result.bound is None if limit == 0 else result.bound >= networks[0][0] - 1e-9


def test_many_required_adjacencies_take_one_search(monkeypatch):
    run, calls = Search.run, []
    monkeypatch.setattr(Search, "run", lambda *given: calls.append(1) or run(*given))
    knowledge = Knowledge(require=[f"X{v}--X{v + 1}" for v in range(11)])
    result = imsetlp.learn(random_table(3, 12), knowledge=knowledge, max_parents=2)
    assert (result.status, len(calls)) == ("optimal", 1)
    assert obeys(result.parents, knowledge)


def test_the_result_shows_and_keeps_the_knowledge(tmp_path):
    knowledge = Knowledge(roots="season")
    result = imsetlp.learn("examples/garden.csv", knowledge=knowledge, knowledge_cost=True)
    assert set(result.essential_graph.by_knowledge) == {
        ("season", "cloudy"),
        ("season", "sprinkler"),
        ("cloudy", "rain"),
    }
    assert "given the knowledge" in repr(result)
    assert "Arrows that the knowledge orients (3)" in repr(result)
    result.save(tmp_path / "result.json")
    assert imsetlp.load(tmp_path / "result.json").to_dict() == json.loads(result.to_json())


@pytest.mark.parametrize("method", ["auto", "ilp", "hc", "order"])
def test_a_start_is_never_made_worse(method, tmp_path):
    data = random_table(4, 9, 500)
    (best := imsetlp.learn(data)).save(tmp_path / "best.json")
    for settings in ({"time_limit": 0}, {"gap": 1e9}):
        result = imsetlp.learn(data, start=tmp_path / "best.json", method=method, **settings)
        assert result.score >= best.score - 1e-9


def test_a_start_outside_the_question_is_refused():
    data, start = random_table(0, 3), "[X0][X1][X2|X0:X1]"
    with pytest.raises(InputError, match="'X2' has 2 parents, and the limit is 1"):
        imsetlp.learn(data, start=start, max_parents=1)
    with pytest.raises(InputError, match="it has 'X0' -> 'X2', but 'X0' is a leaf"):
        imsetlp.learn(data, start=start, knowledge=Knowledge(leaves="X0"))
    with pytest.raises(InputError, match="'X2' is only in the data"):
        imsetlp.learn(data, start="[X0][X1]")


@pytest.mark.parametrize("penalty", [-1e12, -1e30])
@pytest.mark.parametrize("require", [[], ["X0--X1"]])
@pytest.mark.parametrize("seed", range(4))
def test_a_huge_penalty_does_not_swamp_the_other_scores(seed, require, penalty):
    def local_score(child, parents):
        return (
            random.Random(f"{seed}{child}{parents}").random() if parents or not child else penalty
        )

    def by_name(child, parents):
        return local_score(int(child[1:]), tuple(sorted(int(name[1:]) for name in parents)))

    problem = Problem(random_table(0, 4), 4, local_score, score=by_name)
    assert check_optimum(problem, Knowledge(require=require))


def test_an_adjacency_that_costs_more_than_any_reward(tmp_path):
    (path := tmp_path / "scores.jkl").write_text("2\na 2\n0 0\n-2e9 1 b\nb 2\n0 0\n-1e9 1 a\n")
    knowledge = Knowledge(require="a--b")
    result = imsetlp.learn(path, knowledge=knowledge, top=2)
    assert (result.status, [each["score"] for each in result.top]) == ("optimal", [-1e9, -2e9])
    with pytest.raises(InputError, match="require their arrows"):
        imsetlp.learn(path, knowledge=knowledge, certificate=tmp_path / "proof.json")
