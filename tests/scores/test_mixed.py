"""The mixed criterion, against its definition and against the criteria that it extends."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import multigammaln
from scipy.stats import norm, rankdata

from imsetlp import BDeu, BGe, InputError, Mixed, data_vector, evaluate, learn, load, verify
from imsetlp.runtime.watch import Watch
from imsetlp.scores.catalogue import read_and_resolve
from imsetlp.scores.mixed import design
from tests.enumeration import subsets
from tests.scores.twins import best_score, family_scores, gaussian_table, mixed_table

STEPS = ["low", "middle", "high", "top"]


def loose_table(seed, rows=40):
    """Two categories and three measurements, none of them precise enough to change the prior."""
    frame = gaussian_table(seed, 5, rows) + 3 * gaussian_table(seed + 99, 5, rows).to_numpy()[::-1]
    frame += np.random.default_rng(seed).normal(scale=4, size=frame.shape)
    return frame.assign(
        X1=pd.qcut(frame.X1, 3, labels=False).map("abc".__getitem__),
        X3=np.where(np.arange(rows) % 3, "u", "v"),
    )


def precise_table(seed, rows=60):
    frame = loose_table(seed, rows)
    return frame.assign(X2=1e7 * frame.X0 + frame.X2, X4=1e7 * frame.X0 + frame.X2 + frame.X4)


def slow_value(frame, names):
    """BDeu, and the matrix t density of a regression on centred indicators."""
    given = [name for name in names if name in ("X1", "X3")]
    values = frame[[name for name in names if name not in given]].to_numpy(float)
    rows, size = values.shape
    alpha = 1 / math.prod(frame[name].nunique() for name in given)
    counts = frame.value_counts(given) if given else [rows]
    total = sum(math.lgamma(alpha + count) - math.lgamma(alpha) for count in counts)
    if not size:
        return total
    dummies = pd.get_dummies(frame[given]).to_numpy(float) if given else np.empty((rows, 0))
    dummies, values = dummies - dummies.mean(axis=0), values - values.mean(axis=0)
    across = np.eye(rows) + 1 + dummies @ dummies.T
    prior, freedom = np.diag(values.var(axis=0, ddof=1) / 2), 2 + size
    posterior = prior + values.T @ np.linalg.solve(across, values)
    total += multigammaln((freedom + rows) / 2, size) - multigammaln(freedom / 2, size)
    total -= size / 2 * (rows * math.log(math.pi) + np.linalg.slogdet(across)[1])
    return (
        total
        + (
            freedom * np.linalg.slogdet(prior)[1]
            - (freedom + rows) * np.linalg.slogdet(posterior)[1]
        )
        / 2
    )


@pytest.mark.parametrize("limit", [0, 1, 2, None])
def test_every_family_has_the_score_of_the_definition(limit):
    frame = loose_table(limit or 0)
    values = {frozenset(own): slow_value(frame, own) for own in subsets(list(frame))}
    for (child, parents), score in family_scores(frame, "mixed", limit).items():
        expected = values[frozenset([child, *parents])] - values[frozenset(parents)]
        assert score == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("make", [loose_table, precise_table, mixed_table])
def test_all_three_ways_of_scoring_agree(make):
    frame = make(1)
    table, criterion = read_and_resolve(frame, "mixed")
    on_demand, place = criterion.extended_scores(table, Watch()), table.names.index
    scores = family_scores(frame, "mixed")
    for (child, parents), score in scores.items():
        numbers = tuple(map(place, parents))
        assert criterion.local_score(table, place(child), numbers) == pytest.approx(score, abs=1e-3)
        if others := [name for name in table.names if name not in (child, *parents)]:
            expected = [scores[child, tuple(sorted([*parents, other]))] for other in others]
            found = on_demand(place(child), numbers, np.array([*map(place, others)]))
            assert found == pytest.approx(expected, abs=1e-3)


def test_on_one_kind_of_column_it_is_bdeu_or_bge():
    frame = loose_table(0)
    for names, twin in (["X1", "X3"], BDeu()), (["X0", "X2", "X4"], BGe()):
        expected = family_scores(frame[names], twin)
        assert family_scores(frame[names], "mixed") == pytest.approx(expected)


def test_the_optimum_is_that_of_all_dags_and_of_the_data_vector():
    frame = mixed_table(2)
    scores, result = family_scores(frame, "mixed"), learn(frame, score="mixed", max_parents=3)
    assert result.score == pytest.approx(best_score(list(frame), lambda *family: scores[family]))
    vector = data_vector(frame, score="mixed")
    assert learn(vector, max_parents=3).score == pytest.approx(result.score)


def test_whole_weights_are_repeated_rows_and_the_order_of_rows_is_nothing():
    frame, counts = loose_table(3), np.arange(40) % 4
    for score in Mixed(), Mixed(normal_scores=True):
        repeated = family_scores(frame.loc[frame.index.repeat(counts)], score)
        assert family_scores(frame, score, weights=counts) == pytest.approx(repeated)
        assert family_scores(frame[::-1], score) == family_scores(frame, score)


def test_normal_scores_are_the_quantiles_of_mid_ranks():
    frame = loose_table(4).round({"X0": 0}).assign(X0=lambda own: own.X0 + 0.5)
    by_hand = {name: norm.ppf((rankdata(frame[name]) - 0.5) / 40) for name in ("X0", "X2", "X4")}
    expected = family_scores(frame.assign(**by_hand), "mixed")
    skewed = frame.assign(X2=np.exp(frame.X2))
    assert family_scores(skewed, Mixed(normal_scores=True)) == pytest.approx(expected)


def test_the_rarest_states_share_an_indicator(monkeypatch):
    monkeypatch.setattr(design, "MOST_INDICATORS", 2)
    frame = loose_table(5)[["X0"]].assign(g=list("aaaaabbbcc") * 4)
    pooled = frame.replace({"g": {"c": "b"}})
    own, expected = (family_scores(each, "mixed")["X0", ("g",)] for each in (frame, pooled))
    assert own == pytest.approx(expected)


def with_a_scale(frame):
    return frame.assign(X0=pd.qcut(frame.X0, 4, labels=STEPS))


def test_a_scale_is_scored_by_the_places_of_its_steps():
    frame = with_a_scale(loose_table(6))
    expected = family_scores(frame.assign(X0=frame.X0.cat.codes + 0.5), "mixed")
    assert family_scores(frame, "mixed") == pytest.approx(expected)
    as_text = frame.astype({"X0": str})
    assert family_scores(as_text, Mixed(scales={"X0": STEPS})) == pytest.approx(expected)


def test_a_saved_result_and_a_proof_keep_the_order_of_the_steps(tmp_path):
    frame = with_a_scale(gaussian_table(1, 4, 200)).assign(X3=lambda own: own.X3 > 0)
    proof, saved, file = (tmp_path / name for name in ("proof.json", "result.json", "data.csv"))
    result = learn(frame, max_parents=2, certificate=proof)
    result.save(saved)
    frame.to_csv(file, index=False)
    again = evaluate(file, result, score=load(saved).criterion)
    assert again.score == pytest.approx(result.score)
    assert verify(file, proof).status == "optimal"
    assert json.loads(saved.read_text())["settings"]["score"]["scales"] == {"X0": STEPS}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"scales": ["X1"]}, "must map the names"),
        ({"scales": {"X9": STEPS}}, "'X9', but there is no such column"),
        ({"scales": {"X1": ["a", "b"]}}, "state 'c', which the criterion's scale lacks"),
        ({"normal_scores": "yes"}, "True or False"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(InputError, match=message):
        learn(loose_table(0), score=Mixed(**parameters), max_parents=1)
