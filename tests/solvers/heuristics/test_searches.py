"""What all four heuristics promise."""

import contextlib
import itertools
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from imsetlp import DAG, BDeu, InputError, StructurePrior, data_vector, learn
from imsetlp.knowledge.statements import Knowledge
from imsetlp.networks.fixed.random_networks import random_network
from imsetlp.runtime.watch import Watch
from imsetlp.solvers.heuristics.climbing import climb
from imsetlp.solvers.heuristics.landscape import Best
from imsetlp.solvers.heuristics.methods import landscape_of, search
from imsetlp.solvers.heuristics.moves import Walk
from tests.enumeration import all_dags, named, random_parents
from tests.problems import best_by_enumeration, random_scores, random_table, slow_bdeu
from tests.solvers.heuristics.searching import METHODS, neighbours, offers, question_about


def check_offers(problem, found):
    for dag, score in found:
        assert problem.breach(dag) is None
        assert score == pytest.approx(problem.score_of(dag), abs=1e-8)
    assert all(a[1] < b[1] for a, b in itertools.pairwise(found))


def check_local_optimum(problem, dag):
    network, score = tuple(map(tuple, problem.constraints.parents_in(dag))), problem.score_of(dag)
    for _, moved in neighbours(network):
        with contextlib.suppress(InputError):  # a cycle
            if problem.breach(other := DAG(named(moved, problem.names))) is None:
                changed = [v for v in range(len(moved)) if moved[v] != network[v]]
                local = problem.local_score
                gain = sum(local(v, moved[v]) - local(v, network[v]) for v in changed)
                assert gain < 1e-7, (other, score)


def random_knowledge(seed, n):
    """Statements of every kind, all true of one random graph."""
    rng = random.Random(seed)
    dag = DAG(random_parents(rng, n, 0.3))
    above = {}
    for name in dag.topological_order:
        above[name] = {*dag.parents[name]}.union(*(above[p] for p in dag.parents[name]))
    true, false = [], []
    for a, b in itertools.permutations(dag.names, 2):
        (true if a in dag.parents[b] else false).append((a, "->", b))
        (true if a in dag.parents[b] or b in dag.parents[a] else false).append((a, "--", b))
        (true if a in above[b] else false).append((a, "~>", b))
    limits = {name: max(1, len(dag.parents[name])) for name in rng.sample(dag.names, 2)}
    require, forbid = rng.sample(true, min(3, len(true))), rng.sample(false, 5)
    return Knowledge(require=require, forbid=forbid, max_parents=limits)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(8))
def test_offers_obey_the_knowledge_and_end_in_a_local_optimum(method, seed):
    knowledge = random_knowledge(seed, 7) if seed else None
    problem = question_about(random_table(seed, 7), max_parents=3, knowledge=knowledge)
    found = offers(problem, method, seed)
    check_offers(problem, found)
    if not (
        method == "ges" and (problem.constraints.ancestors or problem.constraints.non_ancestors)
    ):
        check_local_optimum(problem, found[-1][0])


@pytest.mark.parametrize("seed", range(5))
def test_each_step_of_a_climb_is_the_best_move(seed):
    problem = question_about(random_table(seed, 4, noise=0.1), "k2", 2)
    land, dags = landscape_of(problem, Watch()), all_dags(4)
    allowed = {dag for dag in dags if max(map(len, dag)) <= 2}
    for start in random.Random(seed).sample(sorted(allowed), 10):
        path = []
        best = Best(start, lambda network, _, path=path: path.append(network))
        climb(Walk(land, start, np.random.default_rng(0)), best)
        for here, following in zip(path, [*path[1:], path[-1]], strict=True):
            near = {here, *(moved for _, moved in neighbours(here))} & allowed
            assert land.score(following) == pytest.approx(max(map(land.score, near)), abs=1e-8)


@pytest.mark.parametrize("method", METHODS)
def test_small_problems_are_solved(method):
    for seed in range(3):
        frame = random_table(seed, 4)
        optimum = best_by_enumeration(
            4, lambda v, parents, frame=frame: slow_bdeu(frame, f"X{v}", [f"X{p}" for p in parents])
        )
        assert offers(question_about(frame, score="bdeu"), method)[-1][1] == pytest.approx(optimum)


@pytest.mark.parametrize("method", METHODS)
def test_a_start_is_the_first_offer(method):
    problem = question_about(random_table(1, 7))
    start = DAG(random_parents(random.Random(0), 7, 0.5))
    found = offers(problem, method, start=start)
    check_offers(problem, found)
    assert found[0][0] == start and len(found) > 1


@pytest.mark.parametrize("method", METHODS)
def test_a_stopped_watch_leaves_the_start(method):
    (watch := Watch()).halt("time_limit")
    problem = question_about(random_table(1, 7), knowledge=Knowledge(require=["X0->X1"]))
    assert offers(problem, method, watch=watch) == [
        (problem.witness, pytest.approx(problem.score_of(problem.witness)))
    ]


@pytest.mark.parametrize("method", METHODS)
def test_a_users_function_is_not_called_on_after_a_stop(method):
    calls, watch = [], Watch()

    def score(names):
        calls.append(names)
        if len(calls) == 500:
            watch.halt("interrupted")
        return float(len(names) == 2)

    offers(question_about(random_table(0, 100, rows=20), score), method, watch=watch)
    assert 500 <= len(calls) < 520


@pytest.mark.parametrize("method", METHODS)
def test_mixed_data_vectors_and_constants(method):
    frame = random_table(2, 4)
    noise = np.random.default_rng(0).normal(size=(2, len(frame)))
    mixed = frame.assign(Y=frame.X0.cat.codes + noise[0], Z=frame.X0.cat.codes + noise.sum(axis=0))
    for data in (mixed, data_vector(frame, max_size=3), frame.assign(C="c"), frame[["X0"]]):
        problem = question_about(data)
        check_offers(problem, found := offers(problem, method))
        assert not any("C" in arrow for arrow in found[-1][0].arrows)
        check_local_optimum(problem, found[-1][0])


@pytest.mark.parametrize("method", ["hc", "tabu", "order"])
@pytest.mark.parametrize("seed", range(4))
def test_a_list_without_some_empty_sets(method, seed, tmp_path):
    scores = random_scores(seed, 6) | {(1, (0,)): -51.0, (2, (1,)): -51.0}
    del scores[1, ()], scores[2, ()]
    lines = ["6"]
    for v in range(6):
        own = [(parents, score) for (child, parents), score in scores.items() if child == v]
        lines += [f"{v} {len(own)}", *(" ".join(map(str, [s, len(p), *p])) for p, s in own)]
    (path := tmp_path / "scores.jkl").write_text("\n".join(lines))
    problem = question_about(path)
    check_offers(problem, found := offers(problem, method))
    check_local_optimum(problem, found[-1][0])
    with pytest.raises(InputError, match=r"ges .* \.jkl file"):
        offers(problem, "ges")


def test_a_start_that_is_left_out_is_repaired_or_refused():
    frame, knowledge = random_table(0, 4), Knowledge(require=["X0->X1"])
    problem = question_about(
        frame, lambda child, parents: -np.inf if parents == {"X0"} else 0.0, knowledge=knowledge
    )
    check_offers(problem, found := offers(problem, "hc"))
    assert found[-1][1] == 0
    problem = question_about(
        frame, lambda child, parents: -np.inf if "X0" in parents else 0.0, knowledge=knowledge
    )
    with pytest.raises(InputError, match="found no network"):
        offers(problem, "hc")


@pytest.mark.parametrize(
    "score",
    [
        "k2",
        lambda child, parents: 0.0,
        BDeu(structure_prior=StructurePrior(arrows={("X0", "X1"): 0.9})),
    ],
)
def test_ges_needs_score_equivalence(score):
    with pytest.raises(InputError, match="is not score equivalent"):
        offers(question_about(random_table(0, 3), score), "ges")


@pytest.mark.parametrize("method", METHODS)
def test_a_wide_table_needs_no_limit(method):
    rng = np.random.default_rng(0)
    causes = rng.integers(2, size=(200, 70))
    frame = pd.DataFrame(np.hstack([causes, causes ^ (rng.random(causes.shape) < 0.05)]))
    problem = question_about(frame, "bic")
    dag, score = offers(problem, method)[-1]
    assert problem.max_parents == 139
    assert {(v, v + 70) for v in range(70)} <= {tuple(sorted(map(int, a))) for a in dag.arrows}
    assert score == pytest.approx(problem.score_of(dag))


def test_the_seed_alone_settles_the_network():
    program = """
import sys
from imsetlp.runtime.watch import Watch
from tests.solvers.heuristics.searching import METHODS, offers, question_about
from tests.problems import random_table
k = int(sys.argv[1])
question = question_about(random_table(0, 14).iloc[::3 - 2 * k, ::3 - 2 * k])
print([offers(question, method, 5, watch=Watch(threads=k)) for method in METHODS])
"""
    first, second = (
        subprocess.run(
            [sys.executable, "-c", program, k],
            env=os.environ | {"PYTHONHASHSEED": k},
            cwd=Path(__file__).parents[2],
            capture_output=True,
            check=True,
        ).stdout
        for k in "12"
    )
    assert first == second and b"DAG" in first


def test_tabu_search_beats_hill_climbing_on_the_whole():
    reached = {"hc": 0, "tabu": 0}
    for seed in range(8):
        frame = random_network(20, arrows=30, seed=seed).sample(300, seed=seed)
        optimum, problem = learn(frame, max_parents=3).score, question_about(frame, max_parents=3)
        for method in reached:
            reached[method] += offers(problem, method)[-1][1] > optimum - 1e-6
    assert reached["tabu"] > reached["hc"]


def test_order_search_on_a_list_does_not_wait_for_a_climb(corpus):
    problem, watch, scores = question_about(corpus / "scores/pigs_5000.jkl"), Watch(), []

    def offer(_, score):
        scores.append(score)
        if len(scores) == 2:
            watch.halt("interrupted")

    search(problem, "order", 0, None, watch, offer)
    assert scores[1] > -1_680_000  # The empty network scores -2,298,810, and one arrow little more.


def test_seeds_differ():
    problem = question_about(random_table(0, 14))
    assert offers(problem, "hc", 0) != offers(problem, "hc", 1)


@pytest.mark.parametrize(
    ("method", "shortfall"), [("hc", 300), ("tabu", 300), ("ges", 1e-4), ("order", 1e-4)]
)
def test_alarm(corpus, method, shortfall):
    problem = question_about(corpus / "discrete/alarm_10000.csv", "bdeu", max_parents=3)
    assert -1e-4 < -106038.8494231 - offers(problem, method)[-1][1] < shortfall
