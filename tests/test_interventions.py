"""Learning from experiments, against enumeration of every DAG."""

import json
import math
from collections import defaultdict
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp.errors import InputError
from imsetlp.graphs import essential_graph
from imsetlp.graphs.essential import separated_arrows
from imsetlp.problem import pose
from imsetlp.runtime.watch import Watch
from tests.enumeration import all_dags, named

NAMES = "ABCD"
DAGS = [named(dag) for dag in all_dags(4)]


def experiments(parents, targets, rows, random, discrete=()):
    """So many rows for each target. `parents` lists the variables in a causal order."""
    slopes = {v: random.choice([-1, 1], len(own)) * 0.8 for v, own in parents.items()}
    frames = []
    for target in targets:
        values = {}
        for name, own in parents.items():
            value = random.normal(size=rows)
            if name not in target:
                value += sum(s * values[p] for s, p in zip(slopes[name], own, strict=True))
            values[name] = np.sign(value) if name in discrete else value
        words = {name: np.where(values[name] > 0, "high", "low") for name in discrete}
        frames.append(pd.DataFrame(values | words).assign(set="+".join(target) or "none"))
    return pd.concat(frames, ignore_index=True)


def random_case(seed, discrete=()):
    random = np.random.default_rng(seed)
    order = random.permutation(list(NAMES)).tolist()
    parents = {v: [p for p in order[:k] if random.random() < 0.6] for k, v in enumerate(order)}
    targets = [[], *(random.permutation(order)[:size].tolist() for size in (1, 2)[seed % 2 :])]
    return experiments(parents, targets, 30, random, discrete), targets


def arrows(dag):
    return {(tail, head) for head, tails in dag.items() for tail in tails}


def class_of(dag, targets):
    """Hauser and Bühlmann's Theorem 10: the immoralities, and the skeleton after each target."""
    pairs = {frozenset(arrow) for arrow in arrows(dag)}
    immoral = {
        (frozenset(two), head)
        for head, tails in dag.items()
        for two in combinations(tails, 2)
        if frozenset(two) not in pairs
    }
    left = [frozenset(frozenset(a) for a in arrows(dag) if a[1] not in t) for t in [[], *targets]]
    return frozenset(immoral), tuple(left)


def scores_of(frame, result):
    """Each DAG's score, with each family's from a plain table of its own rows."""

    @cache
    def family(child, parents):
        own = frame[~frame["set"].str.contains(child)].drop(columns="set")
        graph = {name: list(parents) if name == child else [] for name in NAMES}
        return imsetlp.evaluate(own, graph, score=result.criterion).by_node[child]

    return [sum(family(v, tuple(own)) for v, own in dag.items()) for dag in DAGS]


@pytest.mark.parametrize("targets", [["A"], ["AB"], ["A", "BC"], ["AB", "BC"], ["ABC", "D"]])
def test_the_essential_graph_has_the_arrows_that_the_whole_class_shares(targets):
    classes = defaultdict(list)
    for dag in DAGS:
        classes[class_of(dag, targets)].append(dag)
    for members in classes.values():
        shared = set.intersection(*map(arrows, members))
        for dag in members:
            assert set(essential_graph(dag, separated_arrows(dag, targets)).arrows) == shared


@pytest.mark.parametrize(
    ("seed", "discrete"), [(0, NAMES), (1, NAMES), (2, ""), (3, ""), (4, "AB"), (5, "C")]
)
def test_every_answer_agrees_with_enumeration(seed, discrete):
    frame, targets = random_case(seed, discrete)
    summed = discrete in ("", NAMES)
    result = imsetlp.learn(frame, interventions="set", top=40, margins=True, posterior=summed)
    scores, classes = np.array(scores_of(frame, result)), defaultdict(list)
    for number, dag in enumerate(DAGS):
        classes[class_of(dag, targets)].append(number)
    assert result.status == "optimal"
    assert result.score == pytest.approx(scores.max())
    assert max(np.ptp(scores[members]) for members in classes.values()) < 1e-8

    best = sorted((scores[members[0]] for members in classes.values()), reverse=True)
    assert [each.score for each in result.top] == pytest.approx(best[:40])
    assert len({class_of(each.parents, targets) for each in result.top}) == 40

    own = classes[class_of(result.parents, targets)]
    shared = set.intersection(*(arrows(DAGS[number]) for number in own))
    assert set(result.essential_graph.arrows) == shared
    for margin in result.margins:
        arrow = margin.tail, margin.head
        assert margin.compelled == (arrow in shared)
        apart = [not {arrow, arrow[::-1]} & arrows(dag) for dag in DAGS]
        assert margin.adjacency == pytest.approx(scores.max() - scores[apart].max())
        if margin.compelled:
            without = [arrow not in arrows(dag) for dag in DAGS]
            assert margin.direction == pytest.approx(scores.max() - scores[without].max())
    if summed:
        weights = np.exp(scores - scores.max())
        assert result.posterior.optimal_class_size == len(own)
        assert result.posterior.optimal_class == pytest.approx(weights[own].sum() / weights.sum())


def test_knowledge_is_obeyed_and_told_apart_from_experiments():
    frame, _ = random_case(2)
    knowledge = imsetlp.Knowledge(roots=["A"], leaves=["C"])
    result = imsetlp.learn(frame, interventions="set", knowledge=knowledge)
    obeys = [not dag["A"] and all("C" not in own for own in dag.values()) for dag in DAGS]
    assert result.score == pytest.approx(np.array(scores_of(frame, result))[obeys].max())
    assert not set(result.essential_graph.by_knowledge) & set(result.essential_graph.by_experiments)


@pytest.mark.parametrize("score", [None, "bic"])
def test_pricing_gives_each_child_its_own_rows(score):
    from imsetlp.scores.gaussian.pricing import ChildPrices, price_in_full, wanted_cases

    watch = Watch()
    problem = pose(random_case(2)[0], score, None, watch, interventions="set")
    no_cuts = np.empty((0, 4), np.uint8), np.empty((0, 5)), np.empty(0)
    for case in wanted_cases(problem.constraints, problem.arrow_scores, 0.0):
        prices = ChildPrices.of(case.child, *no_cuts)
        priced = price_in_full(problem.forms.regression, prices, case, watch.stop)
        assert priced.peak == pytest.approx(problem.family_scores(3, watch)(case.child).max())
    assert problem.forms.counted is None


@pytest.mark.parametrize("score", ["bic", "bge"])
def test_the_compiled_search_over_orders_gives_each_child_its_own_rows(score):
    frame, options = random_case(2)[0], {"interventions": "set", "score": score}
    problem = pose(frame, score, None, Watch(), interventions="set")
    assert problem.forms.neighbour_scorer(problem.arrow_scores) is not None
    found = imsetlp.learn(frame, method="order", effort=0.01, **options)
    assert found.score == pytest.approx(problem.score_of(found.dag))
    assert found.score == pytest.approx(imsetlp.learn(frame, **options).score)


@pytest.fixture(scope="module")
def chain():
    parents = {"a": [], "b": ["a"], "c": ["b"]}
    return experiments(parents, [[], ["b"]], 500, np.random.default_rng(0), "abc")


def test_an_experiment_orients_a_chain(chain, tmp_path):
    result = imsetlp.learn(chain, interventions="set")
    assert result.essential_graph.by_experiments == (("a", "b"), ("b", "c"))
    assert "Arrows that the experiments orient (2)" in repr(result)
    assert imsetlp.evaluate(chain, result, interventions="set").score == pytest.approx(result.score)
    for name in ("result.json", "graph.svg", "graph.dot", "report.html"):
        result.save(tmp_path / name)
    assert imsetlp.load(tmp_path / "result.json").essential_graph == result.essential_graph
    assert "oriented by experiment" in (tmp_path / "graph.svg").read_text()


def test_a_fit_counts_only_the_rows_in_which_a_variable_was_not_set(chain, tmp_path):
    result = imsetlp.learn(chain, interventions="set", top=3)
    result.save(tmp_path / "result.json")
    observed = imsetlp.fit(chain[:500].drop(columns="set"), result.parents)
    pooled = imsetlp.fit(chain.drop(columns="set"), result.parents)
    averaged = imsetlp.average(chain, result).networks[0]
    for network in (result.fit(), imsetlp.fit(chain, tmp_path / "result.json"), averaged):
        pd.testing.assert_frame_equal(network.table("b"), observed.table("b"))
        pd.testing.assert_frame_equal(network.table("c"), pooled.table("c"))
        assert network.reading["interventions"]["targets"] == [[], ["b"]]
    with pytest.raises(InputError, match="variables were set"):
        result.fit().update(chain)
    assert result.fit().update(chain[:500]).cases == 1500


def test_an_effect_follows_the_arrows_that_an_experiment_oriented(chain):
    network = imsetlp.learn(chain, interventions="set").fit()
    assert network.open_edges == ()
    assert network.query("a", do={"b": "high"}).probabilities == pytest.approx(
        network.query("a").probabilities
    )


def test_a_fit_keeps_an_oriented_arrow_into_a_category():
    frame = experiments({"x": [], "k": ["x"]}, [[], ["k"]], 300, np.random.default_rng(1), "k")
    result = imsetlp.learn(frame, interventions="set", top=1)
    assert result.fit().parents["k"] == ("x",)
    assert imsetlp.average(frame, result).networks[0].parents["k"] == ("x",)


def test_a_certificate_covers_the_interventions(chain, tmp_path):
    proof = tmp_path / "proof.json"
    result = imsetlp.learn(chain, interventions="set", certificate=proof)
    verdict = imsetlp.verify(chain[::-1], proof)
    assert verdict.holds and verdict.score == pytest.approx(result.score)
    assert "interventions" in verdict.question
    assert not imsetlp.verify(chain.assign(set=chain["set"].to_numpy()[::-1]), proof)
    record = json.loads(proof.read_text())
    del record["question"]["data"]["reading"]["interventions"]
    proof.write_text(json.dumps(record))
    assert not imsetlp.verify(chain, proof)


def test_the_bootstrap_keeps_each_row_with_its_experiment(chain):
    found = imsetlp.bootstrap(chain, interventions="set", resamples=3, workers=1)
    assert all({("a", "b"), ("b", "c")} <= set(graph.by_experiments) for graph in found.graphs)


def test_labels_as_people_write_them():
    labels = ["", None, "None", "NA", "CD4+", " b + CD4+ ", "CD4++b", "gone"]
    frame = pd.DataFrame({"CD4+": [0, 1] * 4, "b": [0, 0, 1, 1] * 2, "gone": 1, "set": labels})
    result = imsetlp.learn(frame, interventions="set", drop="gone")
    assert result.data["interventions"]["targets"] == [[], ["CD4+"], ["CD4+", "b"]]
    assert result.data["interventions"]["rows"] == [5, 1, 2]


def test_no_intervention_changes_nothing(chain):
    plain = imsetlp.learn(chain, drop="set")
    assert imsetlp.learn(chain.assign(set=math.nan), interventions="set").score == plain.score


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"set": "b"}, {}, "'b' was set in every row"),
        ({"set": "a+B"}, {}, "no column 'B'; did you mean 'b'"),
        ({"a": [None, "x", "y", "x"] * 250}, {}, "needs complete rows"),
        ({}, {"method": "ges"}, "only observed"),
        ({}, {"formulation": "standard"}, "no data vector"),
        ({}, {"formulation": "characteristic"}, "score-equivalent"),
        ({}, {"score": lambda names: 0.0}, "does not see the rows"),
    ],
)
def test_what_cannot_be_answered_is_refused(chain, change, options, message):
    with pytest.raises(InputError, match=message):
        imsetlp.learn(chain.assign(**change), interventions="set", **options)
