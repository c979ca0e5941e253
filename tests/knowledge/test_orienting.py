import itertools
import random

import pytest

from imsetlp import DAG, Knowledge
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.orienting import oriented
from tests.knowledge.obeying import class_of, holds, names_of, obeys


def members_of(parents):
    """Each equivalent DAG directs the edges along some order."""
    own = class_of(parents)
    graphs = (
        {v: [p for p in order[:k] if frozenset((p, v)) in own[0]] for k, v in enumerate(order)}
        for order in itertools.permutations(parents)
    )
    distinct = {frozenset((p, v) for v in graph for p in graph[v]): graph for graph in graphs}
    return {arrows: graph for arrows, graph in distinct.items() if class_of(graph) == own}


@pytest.mark.parametrize("seed", range(40))
def test_an_edge_is_oriented_exactly_when_all_obeying_members_agree(seed):
    rng, names = random.Random(seed), names_of(6)
    parents = {names[0]: []}
    for name in names[1:]:  # Mostly cliques, so that the class is large.
        last = rng.choice(list(parents))
        others = list(parents) if rng.random() < 0.1 else parents[last]
        parents[name] = sorted({last, *(other for other in others if rng.random() < 0.5)})
    members = members_of(parents)
    for _ in range(10):
        paths = [(a, "~>", b) for a, b in rng.sample(list(itertools.permutations(names, 2)), 3)]
        limited = rng.sample(names, rng.randrange(4))
        knowledge = Knowledge(
            require=[path for path in paths if holds(path, parents)],
            forbid=[path for path in paths if not holds(path, parents)],
            max_parents={name: max(1, len(parents[name])) for name in limited},
        )
        obeying = [arrows for arrows, graph in members.items() if obeys(graph, knowledge)]
        graph = oriented(DAG(parents), Constraints.of(knowledge, tuple(names)), [])
        assert set(graph.arrows) == frozenset.intersection(*obeying)


def test_a_class_of_billions():
    """A clique of 14 has 14! members. A chain of two more variables hangs on it."""
    clique = names_of(14)
    parents = {name: clique[:k] for k, name in enumerate(clique)} | {"a": ["X0"], "b": ["a"]}
    dag = DAG(parents)

    def by_knowledge(**stated):
        return set(oriented(dag, Constraints.of(Knowledge(**stated), dag.names), []).by_knowledge)

    assert by_knowledge(require="X0~>b") == {("X0", "a"), ("a", "b")}
    # X0 and X1 must then come first in the clique.
    limits = {"X0": 1, "X1": 1}
    assert by_knowledge(max_parents=limits) == {(a, b) for a in limits for b in clique[2:]}
