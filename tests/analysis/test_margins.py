import pytest

import imsetlp
from tests.knowledge.obeying import assert_margins, listed_problem, random_knowledge, table_problem
from tests.problems import random_table


@pytest.mark.parametrize("seed", range(90))
def test_against_enumeration(seed, tmp_path):
    n = 5 if seed % 18 in (1, 6) else 4
    problem = table_problem(seed, n) if seed % 3 else listed_problem(seed // 3, tmp_path, n)
    knowledge = random_knowledge(seed, n, count=seed // 2 % 4)
    if not (networks := problem.networks(knowledge)):  # It contradicts itself, so do without.
        networks = problem.networks(knowledge := imsetlp.Knowledge())
    settings = problem.settings | {"method": ["auto", "ilp"][seed // 5 % 2], "margins": True}
    result = imsetlp.learn(problem.data, knowledge=knowledge, **settings)

    assert_margins(result, networks)
    if seed % 3:
        for margin in result.margins:
            arrow = margin["from"], margin["to"]
            assert margin["compelled"] == (arrow in result.essential_graph.arrows)


@pytest.mark.parametrize("seed", range(3))
def test_shared_cuts_and_threads_change_nothing(seed):
    data = random_table(seed, 12, 400)
    by_cuts = imsetlp.learn(data, max_parents=3, margins=True, method="ilp", threads=2)
    by_sets = imsetlp.learn(
        data, max_parents=3, margins=True, start=by_cuts, method="dp", threads=1
    )
    losses = [sorted(each["adjacency"] for each in result.margins) for result in (by_cuts, by_sets)]
    assert losses[0] == pytest.approx(losses[1], abs=2e-6)
