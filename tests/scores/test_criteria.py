"""What holds for every criterion; structure priors; a user's own functions."""

import json
import math

import numpy as np
import pytest

from imsetlp import (
    BIC,
    K2,
    LML,
    BDe,
    BDeu,
    BGe,
    InputError,
    LocalScore,
    SetScore,
    StructurePrior,
    data_vector,
    evaluate,
    learn,
)
from imsetlp.runtime.watch import Watch
from imsetlp.scores.catalogue import criterion_from_settings, read_and_resolve
from imsetlp.scores.subsets import subsets_of
from tests.problems import random_table, slow_bdeu
from tests.scores import twins

CATEGORIES, MEASUREMENTS = random_table(3, 4, 60), twins.gaussian_table(3, 4)
NAMES = list(CATEGORIES)
PLAIN = [
    *((CATEGORIES, name) for name in ("bdeu", "aic", "loglik", "qnml", "k2", "bds", "fnml")),
    (MEASUREMENTS, "bge"),
    (MEASUREMENTS, "aic"),
    (twins.mixed_table(3), "bic"),
    (twins.mixed_table(4, 300), "aic"),
    (CATEGORIES, BIC(structure_prior=StructurePrior(1, {("X0", "X1"): 0.9}, {("X2", "X1"): 0.1}))),
]
NOT_SAVED = [
    (CATEGORIES, LML(cases=CATEGORIES.head(9))),
    (CATEGORIES, BDe(2, twins.random_network(np.random.default_rng(0), CATEGORIES))),
    (MEASUREMENTS, BGe(prior_covariance=MEASUREMENTS.cov())),
]


@pytest.mark.parametrize(("frame", "score"), PLAIN + NOT_SAVED)
def test_no_bit_depends_on_the_order_of_rows_or_columns_or_on_threads(frame, score):
    frame = frame.assign(w=np.random.default_rng(0).integers(4, size=len(frame)))
    if score not in ("qnml", "fnml"):
        frame["w"] *= 0.37
    shuffled = frame.sample(frac=1, random_state=1).iloc[:, ::-1]
    expected = twins.family_scores(frame, score, weights="w")
    assert twins.family_scores(shuffled, score, threads=3, weights="w") == expected


@pytest.mark.parametrize(("frame", "score"), PLAIN + NOT_SAVED)
def test_a_count_is_that_many_rows(frame, score):
    counts = np.random.default_rng(0).integers(4, size=len(frame))
    expected = twins.family_scores(frame.loc[frame.index.repeat(counts)], score)
    assert twins.family_scores(frame, score, weights=counts) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("frame", "score"), PLAIN + NOT_SAVED)
def test_a_stopped_run_and_a_single_column_give_a_network(frame, score):
    result = learn(frame, score=score, time_limit=0)
    assert result.status == "time_limit"
    assert evaluate(frame, result, score=score).score == pytest.approx(result.score)
    if isinstance(score, str):
        alone = learn(frame[["X1"]], score=score)
        assert evaluate(frame[["X1"]], alone, score=score).score == pytest.approx(alone.score)


@pytest.mark.parametrize(("frame", "score"), PLAIN)
def test_saved_settings_rebuild_the_criterion(frame, score):
    result = learn(frame, score=score)
    assert (
        criterion_from_settings(json.loads(result.to_json())["settings"]["score"])
        == result.criterion
    )


@pytest.mark.parametrize(("frame", "score"), [*NOT_SAVED, (CATEGORIES, SetScore(len))])
def test_what_is_not_saved_is_asked_for(frame, score):
    record = json.loads(learn(frame, score=score).to_json())["settings"]["score"]
    with pytest.raises(InputError, match=r"does not hold its .* --score"):
        criterion_from_settings(record)


@pytest.mark.parametrize("score", ["bdeu", "k2", "bds", "qnml", SetScore(len)])
def test_what_cannot_fit_is_refused(score):
    frame = random_table(0, 60, 2000 if score == "bdeu" else 10, noise=0.8)
    with pytest.raises(InputError, match="would fit"):
        learn(frame, score=score, max_parents=None)


def test_a_criterion_that_is_not_score_equivalent_says_so():
    data = {"a": [0, 1, 2] * 10, "b": [0, 1, 1] * 10}
    result = learn(data, score=K2())
    ((tail, head),) = result.dag.arrows
    assert f"as it is not score equivalent (1)\n  {head} <- {tail}" in repr(result)
    with pytest.raises(InputError, match="not score equivalent"):
        data_vector(data, score="k2")


@pytest.mark.parametrize("seed", range(6))
def test_a_structure_prior_adds_its_log_odds(seed):
    frame, cost, directed = random_table(seed, 4, 30, (1, 2, 3)), seed - 2.5, seed % 2
    arrows = {("X3", "X0"): 0.99} if directed else {}
    score = BDeu(structure_prior=StructurePrior(cost, {("X1", "X2"): 0.2}, arrows))
    odds = dict.fromkeys([("X1", "X2"), ("X2", "X1")], math.log(1 / 4))
    odds |= dict.fromkeys(arrows, math.log(99))

    def local(child, parents):
        prior = sum(odds.get((parent, child), -cost) for parent in parents)
        return slow_bdeu(frame, child, list(parents)) + prior

    result = learn(frame, score=score)
    assert result.score == pytest.approx(twins.best_score(NAMES, local))
    assert evaluate(frame, result, score=score).score == pytest.approx(result.score)
    if directed:
        with pytest.raises(InputError, match="favours one direction"):
            data_vector(frame, score=score)
    else:
        t = data_vector(frame, score=score)
        assert learn(t).score == pytest.approx(result.score)
        assert data_vector(frame, score=score, max_size=2).saturated == pytest.approx(t.saturated)


@pytest.mark.parametrize("max_size", range(1, 7))
def test_pair_sums_and_numbers_follow_the_numbering(max_size):
    sets, values = subsets_of(6, max_size), np.random.default_rng(0).normal(size=(7, 7))
    values[6] = values[:, 6] = 0
    members = sets.members(np.arange(sets.total))
    expected = [np.tril(values[np.ix_(row, row)], -1).sum() for row in members]
    assert sets.pair_sums(values[:6, :6]) == pytest.approx(expected)
    assert sets.numbers(members[:, ::-1]).tolist() == list(range(sets.total))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"edges": {("X0", "Y"): 0.5}}, "names 'Y'"),
        ({"edges": {("X0", "X1"): 1}}, "below 1"),
        ({"edges": {("X0", "X0"): 0.5}}, "two different names"),
        ({"edges": {("X0", "X1"): 0.5}, "arrows": {("X1", "X0"): 0.2}}, "two probabilities"),
        ({"edge_cost": math.nan}, "finite"),
    ],
)
def test_a_bad_structure_prior_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        learn(CATEGORIES, score=StructurePrior(**given))


@pytest.mark.parametrize("seed", range(4))
def test_a_users_functions_are_optimised_even_on_constant_columns(seed):
    rng, frame = np.random.default_rng(seed), CATEGORIES.assign(X2="same")
    local = {
        (v, frozenset(pa)): -math.inf if pa and rng.random() < 0.2 else rng.normal()
        for v, pa in twins.all_families(NAMES)
    }
    best = twins.best_score(NAMES, lambda v, pa: local[v, frozenset(pa)])
    assert learn(frame, score=lambda v, pa: local[v, pa]).score == pytest.approx(best)
    t = {frozenset(members): rng.normal() for members in twins.subsets(NAMES)}
    best = twins.best_score(NAMES, lambda v, pa: t[frozenset([*pa, v])] - t[frozenset(pa)])
    assert learn(frame, score=lambda names: t[names]).score == pytest.approx(best)
    assert learn(data_vector(frame, score=SetScore(t.get))).score == pytest.approx(best)


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, None, "1"])
def test_a_function_that_gives_no_number_is_an_error(value):
    for score in SetScore(lambda names: value), LocalScore(lambda child, parents: value):
        with pytest.raises(InputError, match="the score function gave"):
            learn(CATEGORIES, score=score)


def test_a_users_function_is_not_called_once_the_watch_has_stopped():
    watch, calls = Watch(), []

    def function(names):
        calls.append(names)
        watch.halt("interrupted")
        return 0

    table, criterion = read_and_resolve(CATEGORIES, function)
    criterion.family_scores(table, 3, watch)
    assert len(calls) == 1
