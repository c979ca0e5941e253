import itertools

import numpy as np
import pytest

from imsetlp import DAG, InputError, Knowledge
from imsetlp.graphs import essential_graph
from imsetlp.knowledge.constraints import Constraints
from imsetlp.networks.fitted.orientation import categories_first
from tests.networks.fitted.examples import random_parents


def equivalent_dags(dag):
    for turns in itertools.product([1, -1], repeat=len(dag.arrows)):
        arrows = [arrow[::turn] for arrow, turn in zip(dag.arrows, turns, strict=True)]
        try:
            other = DAG({name: [a for a, b in arrows if b == name] for name in dag.names})
        except InputError:
            continue
        if essential_graph(other) == essential_graph(dag):
            yield other


@pytest.mark.parametrize("seed", range(30))
def test_no_equivalent_dag_has_those_arrows_from_categories_and_more(seed):
    random = np.random.default_rng(seed)
    dag = DAG(random_parents(random, 5))
    states = {name: "pq" for name in dag.names if random.random() < 0.5}
    constraints = Constraints.of(Knowledge(require=dag.arrows[: seed % 2]), dag.names)
    allowed = [other for other in equivalent_dags(dag) if not constraints.breach(other)]

    def wanted(graph):
        return {(a, b) for a, b in graph.arrows if a in states and b not in states}

    found = categories_first(dag, states, constraints)
    assert found in allowed
    assert not any(wanted(other) > wanted(found) for other in allowed)
