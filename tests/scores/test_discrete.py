import math
import pickle

import numpy as np
import pandas as pd
import pytest

from imsetlp import (
    LML,
    BDe,
    BDeu,
    BDs,
    DiscreteNetwork,
    InputError,
    data_vector,
    evaluate,
    learn,
    standard_imset,
)
from imsetlp.scores.catalogue import read_and_resolve
from imsetlp.scores.gamma import log_rising, regret
from tests.problems import random_table
from tests.scores import twins


def with_prior(kind, seed):
    """A table, a criterion, and α for any family, from the joint table."""
    rng, frame = np.random.default_rng(seed), random_table(seed, 4, 40, (2, 3))
    shape = twins.counts(frame, list(frame)).shape
    if kind == "table":
        potential = twins.random_potential(rng, frame)
        score, joint = LML(potential.sample(frac=1, random_state=0)), potential.to_numpy()
    elif kind == "cases":
        cases = frame.apply(lambda column: rng.permutation(column)).head(7)
        cases = cases.astype(frame.dtypes)
        score, joint = LML(0.3, cases), 0.3 + twins.counts(cases, list(frame))
    else:
        network = twins.random_network(rng, frame, ["hidden"])
        score = BDe(5, network, prior_smoothing=0.1 * (seed % 2))
        p = np.flip(network.marginal(list(frame)))
        joint = 5 * (p + score.prior_smoothing * (1 / p.size - p))
    axis = {name: v for v, name in enumerate(frame)}
    return (
        frame,
        score,
        lambda names: np.einsum(joint.reshape(shape), range(4), [axis[v] for v in names]),
    )


PRIORS = pytest.mark.parametrize(
    ("kind", "seed"), [(kind, seed) for kind in ("table", "cases", "network") for seed in range(3)]
)


@PRIORS
def test_each_family_takes_the_marginal_of_the_hyper_potential(kind, seed):
    frame, score, alpha = with_prior(kind, seed)
    table, criterion = read_and_resolve(frame, score)
    for (child, parents), found in twins.family_scores(frame, score).items():
        family = [*parents, child]
        places = table.names.index(child), [table.names.index(p) for p in parents]
        expected = twins.log_beta_ratio(alpha(family), twins.counts(frame, family))
        assert found == pytest.approx(expected, rel=1e-10)
        assert criterion.local_score(table, *places) == pytest.approx(expected, rel=1e-10)
        assert criterion.dirichlet_prior(table, *places) == pytest.approx(alpha(family))


@PRIORS
def test_the_score_is_the_sum_of_sequential_log_predictions(kind, seed):
    frame, score, alpha = with_prior(kind, seed)
    dag, total = twins.graphs(frame)[100 + 97 * seed], 0.0
    for child, parents in dag.items():
        posterior = alpha([*parents, child]).copy()
        for cell in zip(*(frame[v].cat.codes for v in [*parents, child]), strict=True):
            total += math.log(posterior[cell] / posterior[cell[:-1]].sum())
            posterior[cell] += 1
    assert evaluate(frame, dag, score=score).score == pytest.approx(total, rel=1e-11)


@PRIORS
def test_equivalent_graphs_score_alike_and_only_one_vector_says_how(kind, seed):
    frame, score, alpha = with_prior(kind, seed)
    local = {
        (v, pa): twins.log_beta_ratio(alpha([*pa, v]), twins.counts(frame, [*pa, v]))
        for v, pa in twins.all_families(list(frame))
    }
    t = data_vector(frame, score=score)
    coordinates = t.to_series()
    large = [members for members in coordinates.index if len(members) > 1]
    assert not coordinates.iloc[:5].any()
    dags = twins.graphs(frame)
    rows = np.array([[1, *(-u[s] for s in large)] for u in map(standard_imset, dags)])
    scores = [sum(local[v, tuple(pa)] for v, pa in dag.items()) for dag in dags]
    assert np.linalg.matrix_rank(rows) == rows.shape[1]
    assert rows @ [t.saturated, *coordinates.iloc[5:]] == pytest.approx(scores, rel=1e-10)


@pytest.mark.parametrize(
    ("b", "saturated", "pair"), [([0, 0, 1, 1], 1 / 210, 70 / 27), ([0, 1, 0, 1], 1 / 840, 35 / 54)]
)
def test_the_worked_example(b, saturated, pair):
    data = {"a": [0, 0, 1, 1], "b": b}
    ones = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "alpha": 1})
    for score in LML(1), LML(ones), LML(ess=4), LML(0.5, ones.assign(alpha=0.5), "alpha"):
        t = data_vector(data, score=score)
        assert np.exp([t.saturated, t[{"a", "b"}]]) == pytest.approx([saturated, pair])
        assert evaluate(data, "[a][b]", score=score).score == pytest.approx(math.log(9 / 4900))


def slow_score(name, d):
    r, seen = d.shape[-1], d[d.sum(-1) > 0].reshape(-1, d.shape[-1])
    if name in ("k2", "bds"):
        return twins.log_beta_ratio(np.full(seen.shape, 1 if name == "k2" else 3 / seen.size), seen)
    likelihood = sum(x * math.log(x / row.sum()) for row in seen for x in row if x)
    if name == "fnml":
        return likelihood - sum(twins.exact_regret(int(row.sum()), r) for row in seen)
    total = int(d.sum())
    return likelihood - twins.exact_regret(total, d.size) + twins.exact_regret(total, d.size // r)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["k2", "bds", "fnml", "qnml"])
def test_the_other_criteria_follow_their_formulas(name, seed):
    frame = random_table(seed, 4, 25, (1, 2, 3, 4))
    frame["X1"] = frame["X1"].cat.add_categories([9])
    score = BDs(3) if name == "bds" else name
    expected = {
        (v, pa): slow_score(name, twins.counts(frame, [*pa, v]))
        for v, pa in twins.all_families(list(frame))
    }
    assert twins.family_scores(frame, score) == pytest.approx(expected, rel=1e-10, abs=1e-10)
    best = twins.best_score(list(frame), lambda *family: expected[family])
    assert learn(frame, score=score).score == pytest.approx(best, rel=1e-10)


@pytest.mark.parametrize("total", [1, 2, 7, 300])
@pytest.mark.parametrize("cells", [1, 2, 3, 50, 2000])
def test_the_regret_is_exact(total, cells):
    assert regret(total, cells) == pytest.approx(twins.exact_regret(total, cells), rel=1e-12)


def test_the_regret_of_far_more_cells_than_rows_is_that_of_lone_rows():
    assert regret(1000, 1e200) == pytest.approx(1000 * math.log(1e200 / 1000))


@pytest.mark.parametrize("alpha", [1e-150, 0.5, 999, 1000, 1e7, 1e16, 1e300])
def test_a_difference_of_log_gammas_keeps_its_digits(alpha):
    expected = math.fsum(math.log(alpha + m) for m in range(17))
    assert log_rising(alpha, 17) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("ess", [1e-300, 1e-9, 1e15, 1e300])
def test_bdeu_is_accurate_at_any_sample_size(ess):
    frame = random_table(0, 3, 30)
    for (v, pa), found in twins.family_scores(frame, BDeu(ess)).items():
        d = twins.counts(frame, [*pa, v])
        expected = twins.log_beta_ratio(np.full(d.shape, ess / d.size), d)
        assert found == pytest.approx(expected, abs=1e-9)


RAIN = DiscreteNetwork(
    {"rain": [], "wet": ["rain"]},
    {"rain": ["n", "y", "hail"], "wet": ["n", "y"]},
    {"rain": [0.5, 0.3, 0.2], "wet": [[0.9, 0.1], [0, 1], [0.5, 0.5]]},
)
DAYS = {"rain": ["n", "y", "n"], "wet": ["n", "y", "y"]}


def test_a_state_that_only_the_prior_has_counts():
    result = learn(DAYS, score=BDe(1, RAIN, prior_smoothing=1))
    assert result.data["columns"]["rain"]["states"] == ["n", "y", "hail"]
    declared = DAYS | {"rain": pd.Categorical(DAYS["rain"], ["n", "y", "hail"])}
    assert result.score == pytest.approx(learn(declared, score="bdeu").score)


def test_data_may_number_the_states_of_the_prior_network():
    numbered = learn({"rain": [0, 1, 0], "wet": [0, 1, 1]}, score=BDe(1, RAIN, 0.1, True))
    assert numbered.score == pytest.approx(learn(DAYS, score=BDe(1, RAIN, 0.1)).score)


def test_a_result_with_a_prior_table_can_be_pickled():
    result = learn(DAYS, score=LML(cases=DAYS))
    again = pickle.loads(pickle.dumps(result)).criterion
    assert evaluate(DAYS, result, score=again).score == pytest.approx(result.score)


@pytest.mark.parametrize(
    ("score", "message"),
    [
        (lambda: BDe(1, RAIN), "zero for 'wet'.*--prior-smoothing"),
        (lambda: BDe(1), "--prior-network"),
        (lambda: BDe(1, RAIN, 2), "at most 1"),
        (lambda: LML(0), "above 0"),
        (lambda: LML(1, ess=1), "give one"),
        (lambda: LML(np.ones((2, 2))), "give a Series"),
        (lambda: LML(DAYS | {"alpha": [1, 1, 1]}), "each of the 4 cells"),
        (lambda: LML(cases={"rain": ["n"]}), "column 'wet'"),
        (lambda: LML(cases=DAYS | {"w": [1e9, 1, 1]}, case_weights="w"), "at most 1e8"),
        (lambda: LML(1e-30, DAYS | {"w": [1e-20, 1, 1]}, "w"), "too little"),
    ],
)
def test_a_bad_prior_is_refused(score, message):
    with pytest.raises(InputError, match=message):
        learn(DAYS, score=score())


def test_data_that_the_prior_network_does_not_know_are_refused():
    with pytest.raises(InputError, match="'rain' has the state 'snow', which the prior network"):
        learn(DAYS | {"rain": ["n", "y", "snow"]}, score=BDe(1, RAIN, 0.1))
    with pytest.raises(InputError, match="no variable for column 'sun'"):
        learn(DAYS | {"sun": ["n", "y", "n"]}, score=BDe(1, RAIN, 0.1))


def test_nml_needs_whole_counts():
    with pytest.raises(InputError, match="whole counts"):
        learn(DAYS, score="qnml", weights=[0.5, 1, 1])


def test_priors_work_on_alarm_without_its_joint_table(corpus):
    from imsetlp import read_bif

    network = read_bif(corpus / "networks/alarm.bif")
    frame = network.sample(200, seed=0)
    for score in BDe(10, network, 0.01), LML(cases=network.sample(50, seed=1)):
        result, t = (
            learn(frame, score=score, max_parents=1),
            data_vector(frame, score=score, max_size=2),
        )
        assert result.status == "optimal"
        assert evaluate(frame, result, score=score).score == pytest.approx(result.score, rel=1e-11)
        assert t.score(result) == pytest.approx(result.score, rel=1e-11)
