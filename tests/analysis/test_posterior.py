import json
import math
from functools import cache
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax

import imsetlp
from imsetlp import DAG, InputError, StructurePrior
from imsetlp.analysis.posterior import check_posterior, posterior
from imsetlp.knowledge.statements import Knowledge
from imsetlp.problem import pose
from imsetlp.runtime.watch import Watch
from tests.enumeration import all_dags, named
from tests.networks.fitted.examples import gaussian_rows, random_discrete

NAMES = ["v0", "v1", "v2", "v3"]
DAGS = [DAG(named(dag, NAMES)) for dag in all_dags(4)]
PRIORS = [
    StructurePrior(),
    StructurePrior(edge_cost=1.5, edges={("v0", "v3"): 0.9}),
    StructurePrior(edge_cost=-0.5, arrows={("v2", "v1"): 0.8}),
]
KNOWLEDGE = [
    Knowledge(),
    Knowledge(require=["v0->v1"], forbid=["v2->v3", "v0--v3"]),
    Knowledge(require=["v0--v1", "v1--v2", "v0--v3"]),
    Knowledge(tiers=[["v3"], ["v0", "v1"]], leaves=["v2"]),
    Knowledge(require=["v1--v3"], roots=["v0"], max_parents={"v1": 1}),
]
essential_graph = cache(imsetlp.essential_graph)


def assert_as_enumerated(problem, prior):
    allowed = [dag for dag in DAGS if problem.breach(dag) is None]
    scores = np.array([problem.score_of(dag) for dag in allowed])
    shares, best = softmax(scores), allowed[scores.argmax()]
    check_posterior(problem)
    found = json.loads(json.dumps(posterior(problem, best, Watch(threads=2))))
    assert len({(arrow["from"], arrow["to"]) for arrow in found["arrows"]}) == 12
    for arrow in found["arrows"]:
        having = [arrow["from"] in dag.parents[arrow["to"]] for dag in allowed]
        assert arrow["probability"] == pytest.approx(shares[having].sum(), abs=1e-9)
    members = [essential_graph(dag) == essential_graph(best) for dag in allowed]
    assert found["optimal_class_size"] == sum(members)
    assert found["optimal_class"] == pytest.approx(shares[members].sum(), abs=1e-9)
    odds, place = prior.arrow_scores(NAMES), NAMES.index
    priors = [sum(odds[place(b), place(a)] for a, b in dag.arrows) for dag in allowed]
    assert found["log_evidence"] == pytest.approx(logsumexp(scores) - logsumexp(priors), rel=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_the_posterior_agrees_with_enumeration(seed):
    random, prior = np.random.default_rng(seed), PRIORS[seed % 3]
    kind = [imsetlp.BDeu, imsetlp.K2, imsetlp.BDs, imsetlp.BGe][seed % 4]
    if kind is imsetlp.BGe:
        data, weights = gaussian_rows(random, 25, 4), None
    else:
        data, weights = random_discrete(random, 4).sample(25, seed=seed), random.choice([1, 1000])
        # A copy and a constant give exact ties.
        data = data.assign(v1=data["v0"], v3="same") if seed % 7 < 2 else data
        weights = np.full(25, weights)
    score, limit = kind(structure_prior=prior), [None, 2, 1][random.integers(3)]
    problem = pose(data, score, limit, Watch(), KNOWLEDGE[seed % 5], weights=weights)
    assert_as_enumerated(problem, prior)


def mixed_rows(count):
    data = gaussian_rows(np.random.default_rng(0), count, 4)
    return data.assign(v0=data["v0"] > data["v0"].median(), v2=data["v2"] > data["v2"].median())


def test_the_default_for_mixed_data_has_a_posterior():
    problem = pose(mixed_rows(40), None, "auto", Watch())
    assert problem.criterion_record()["name"] == "mixed"
    prior = SimpleNamespace(arrow_scores=lambda _: problem.arrow_scores)
    assert_as_enumerated(problem, prior)


def test_a_data_vector_will_do():
    data = random_discrete(np.random.default_rng(0), 4).sample(50, seed=0)
    vector = imsetlp.data_vector(data, score=imsetlp.BDeu(structure_prior=PRIORS[1]))
    assert_as_enumerated(pose(vector, None, "auto", Watch(), KNOWLEDGE[2]), PRIORS[1])


def constants(n):
    return {f"v{v}": ["same"] * 2 for v in range(n)}


def test_every_class_has_its_size():
    problem = pose(constants(4), "bdeu", None, Watch())
    classes = pd.Series(DAGS).groupby([str(essential_graph(dag)) for dag in DAGS])
    for _, members in classes:
        found = posterior(problem, members.iloc[0], Watch())
        assert found["optimal_class_size"] == len(members)
        assert found["optimal_class"] == pytest.approx(len(members) / 543)


def test_a_complete_graph_on_18_variables():
    names = list(constants(18))
    known = Knowledge(require=[(a, "--", b) for a, b in combinations(names, 2)])
    problem = pose(constants(18), None, None, Watch(), known)
    found = posterior(problem, problem.witness, Watch())
    assert found["optimal_class_size"] == math.factorial(18)
    assert found["optimal_class"] == pytest.approx(1)
    assert [arrow["probability"] for arrow in found["arrows"]] == pytest.approx([0.5] * 306)


def test_a_stop_gives_no_answer():
    problem, watch = pose(constants(3), None, None, Watch()), Watch()
    watch.halt("time_limit")
    assert posterior(problem, problem.witness, watch) is None


@pytest.mark.parametrize(
    ("n", "score", "known", "message"),
    [
        (251, None, None, "at most 250 variables, not 251"),
        (3, "bic", None, "marginal likelihood.*'bic'"),
        (3, lambda names: 0, None, "marginal likelihood"),
        (3, None, Knowledge(require="v0~>v1"), "ancestors"),
        (3, None, Knowledge(forbid="v0~>v1"), "ancestors"),
    ],
)
def test_refusals(n, score, known, message):
    with pytest.raises(InputError, match=message):
        check_posterior(pose(constants(n), score, 1, Watch(), known))


def test_a_score_file_is_refused(tmp_path):
    (path := tmp_path / "scores.jkl").write_text("1\nA 1\n-1.0 0\n")
    with pytest.raises(InputError, match=r"\.jkl"):
        check_posterior(pose(path, None, "auto", Watch()))
