"""The operators against enumeration, and the whole search against causal-learn's."""

import functools
import random
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from imsetlp import DAG, essential_graph, learn
from imsetlp.networks.fixed.random_networks import random_network
from imsetlp.runtime.watch import Watch
from imsetlp.solvers.heuristics.equivalence import equivalence_search, greedy_phase
from imsetlp.solvers.heuristics.landscape import Best
from imsetlp.solvers.heuristics.methods import landscape_of
from imsetlp.solvers.heuristics.operators import deletions, insertions, turns
from imsetlp.solvers.heuristics.patterns import Pattern
from tests.enumeration import all_dags, random_parents
from tests.problems import random_table
from tests.solvers.heuristics.searching import neighbours, offers, question_about

OPERATORS = {"add": insertions, "delete": deletions, "reverse": turns}


def signature(dag):
    """The adjacencies and the immoralities."""
    pairs = frozenset(frozenset((p, v)) for v, parents in enumerate(dag) for p in parents)
    colliders = ((a, b, v) for v, own in enumerate(dag) for a in own for b in own if a < b)
    return pairs, frozenset(c for c in colliders if frozenset(c[:2]) not in pairs)


@functools.cache
def classes(n):
    """The members of each DAG's class."""
    members = defaultdict(list)
    for dag in all_dags(n):
        members[signature(dag)].append(dag)
    return {dag: own for own in members.values() for dag in own}


@pytest.mark.parametrize(("n", "limit"), [(4, 3), (4, 2), (5, 4), (5, 2)])
def test_operators_reach_exactly_the_neighbouring_classes(n, limit):
    land = landscape_of(question_about(random_table(0, n), max_parents=limit), Watch())
    members = {dag: own for dag, own in classes(n).items() if max(map(len, dag)) <= limit}
    # Drawing DAGs favours large classes, which are the hard ones.
    drawn = members if n == 4 else random.Random(0).sample(sorted(members), 300)
    for dag in {members[dag][0] for dag in drawn}:
        expected = defaultdict(set)
        for kind, moved in (move for member in members[dag] for move in neighbours(member)):
            if moved in members and members[moved] is not members[dag]:
                expected[kind].add(members[moved][0])
        pattern = Pattern.of(land.dag(dag), land.constraints.names)
        for kind, operators in OPERATORS.items():
            reached = set()
            for operator in (o for v in range(n) for o in operators(land, pattern, v, -np.inf)):
                moved = operator.applied_to(pattern).extension(range(n))
                assert operator.gain == pytest.approx(land.score(moved) - land.score(dag), abs=1e-8)
                reached.add(members[moved][0])
            assert reached == expected[kind]


@pytest.mark.parametrize("seed", range(4))
def test_each_step_of_a_phase_takes_the_best_operator(seed):
    land, path = landscape_of(question_about(random_table(seed, 16, rows=1000)), Watch()), []
    start = land.constraints.parents_in(DAG(random_parents(random.Random(seed), 16, 0.1)))
    best = Best(start := tuple(map(tuple, start)), lambda network, _: path.append(network))
    best.consider(start, land.score(start))
    for operators in (turns, insertions, deletions, turns):
        del path[:-1]
        greedy_phase(land, best, operators)
        for here, following in zip(path, [*path[1:], path[-1]], strict=True):
            pattern = Pattern.of(land.dag(here), land.constraints.names)
            gains = [o.gain for v in range(16) for o in operators(land, pattern, v, 0.0)]
            gained = land.score(following) - land.score(here)
            assert gained == pytest.approx(max(gains, default=0), abs=1e-7)


def test_an_extension_is_found_whenever_a_member_is_allowed():
    rng, land = random.Random(0), landscape_of(question_about(random_table(0, 4)), Watch())
    for dag, members in classes(4).items():
        banned = [set(rng.sample(range(4), 1)) for _ in dag]
        limits = [rng.randint(1, 3) for _ in dag]

        def allows(child, parents, banned=banned, limits=limits):
            return len(parents) <= limits[child] and banned[child].isdisjoint(parents)

        found = Pattern.of(land.dag(dag), land.constraints.names).extension(range(4), allows)
        assert found in ([m for m in members if all(map(allows, range(4), m))] or [None])


@pytest.mark.parametrize("seed", range(8))
def test_forward_and_backward_phases_agree_with_causal_learn(seed):
    ges = pytest.importorskip("causallearn.search.ScoreBased.GES").ges
    rng, n = np.random.default_rng(seed), 9
    weights = np.triu(rng.uniform(0.3, 1, (n, n)) * rng.choice([-1, 0, 0, 0, 1], (n, n)), 1)
    values = (rng.normal(size=(500, n)) @ np.linalg.inv(np.eye(n) - weights))[:, rng.permutation(n)]
    land = landscape_of(question_about(pd.DataFrame(values), "bic"), Watch())
    best = Best(empty := ((),) * n, lambda *_: None)
    best.consider(empty, land.score(empty))
    greedy_phase(land, best, insertions)
    greedy_phase(land, best, deletions)
    ours, marks = essential_graph(land.dag(best.network)), ges(values, "local_score_BIC")["G"].graph
    arrows = np.argwhere((marks == -1) & (marks.T == 1))
    edges = np.argwhere(np.triu((marks == -1) & (marks.T == -1)))
    assert ours.arrows == tuple((str(a), str(b)) for a, b in arrows)
    assert ours.edges == tuple((str(a), str(b)) for a, b in edges)
    assert len(ours.arrows + ours.edges) > 5


def test_detours_over_the_parent_limit_close_most_of_the_gap():
    gaps = {False: [], True: []}
    for seed in range(1, 5):
        frame = random_network(18, arrows=27, kind="gaussian", seed=seed).sample(3000, seed=seed)
        problem, optimum = question_about(frame, max_parents=3), learn(frame, max_parents=3).score
        for detours, own in gaps.items():
            land = replace(landscape_of(problem, Watch()), scores_any_family=detours)
            best = Best(empty := ((),) * 18, lambda *_: None)
            best.consider(empty, land.score(empty))
            equivalence_search(land, best, None)
            assert problem.breach(land.dag(best.network)) is None
            own.append(optimum - best.score)
    assert all(a <= b for a, b in zip(gaps[True], gaps[False], strict=True))
    assert sum(gaps[True]) < sum(gaps[False]) / 2


def test_a_set_over_the_limit_need_have_no_score():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 4)), columns=list("abcd"))
    collinear = frame.assign(s=frame.a + frame.b + frame.c)
    assert offers(question_about(collinear, "bic", 2), "ges")[-1][0].arrows

    def score(names):
        assert len(names) <= 2
        return float(len(names) == 2)

    assert len(offers(question_about(frame, score, 1), "ges")[-1][0].arrows) == 3
