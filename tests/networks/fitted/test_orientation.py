import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from imsetlp import DAG, InputError, Knowledge, fit, learn
from imsetlp.graphs import essential_graph
from imsetlp.knowledge.constraints import Constraints
from imsetlp.networks.fitted.orientation import categories_first
from tests.networks.fitted.examples import random_parents, risk_rows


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


def test_groups_keep_their_spread_unless_the_knowledge_or_the_user_says_otherwise(tmp_path):
    random = np.random.default_rng(0)
    cow = random.random(400) < 0.5
    kg = np.where(cow, 600, 0.02) * random.normal(1, 0.1, 400)
    data = {"kg": kg, "species": np.where(cow, "cow", "mouse")}
    for columns in data, {"weight": kg, "animal": data["species"]}:
        measurement, category = columns
        network = learn(columns).fit()
        assert network.dag.arrows == ((category, measurement),)
        assert network.sample(1000, seed=0)[measurement].min() > 0
    learn(data, knowledge=Knowledge(tiers=["kg", "species"])).save(path := tmp_path / "r.json")
    for graph in path, {"kg": [], "species": ["kg"]}:
        assert fit(data, graph).dag.arrows == (("kg", "species"),)


def skewed_risk_rows(random, rows):
    dose = random.lognormal(size=rows)
    ill = random.logistic(size=rows) < 0.7 * dose - 1
    return pd.DataFrame({"dose": dose, "ill": np.where(ill, "yes", "no")})


@pytest.mark.parametrize("rows", [risk_rows, skewed_risk_rows])
def test_an_outcome_is_predicted_as_well_as_by_logistic_regression(rows):
    random = np.random.default_rng(0)
    data, new = rows(random, 1500), rows(random, 3000)
    ours = learn(data).fit().predict(new, "ill")["P(yes)"]
    factors, new_factors = (pd.get_dummies(own.drop(columns="ill")) for own in (data, new))
    theirs = LogisticRegression(max_iter=500).fit(factors, data["ill"]).predict_proba(new_factors)
    assert roc_auc_score(new["ill"], ours) > roc_auc_score(new["ill"], theirs[:, 1]) - 0.01
