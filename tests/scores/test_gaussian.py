import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_t

from imsetlp import (
    BGe,
    GaussianNetwork,
    InputError,
    Mixed,
    data_vector,
    evaluate,
    learn,
    standard_imset,
)
from imsetlp.data import read_table
from imsetlp.scores.catalogue import read_and_resolve
from imsetlp.scores.gaussian.moments import moments_of
from tests.enumeration import subsets
from tests.scores import twins
from tests.scores.twins import family_scores, gaussian_table, mixed_table


def random_prior(seed, names):
    rng, n = np.random.default_rng(seed), len(names)
    root = rng.normal(size=(n, n + 2))
    scale = pd.DataFrame(root @ root.T, names, names)
    mean = dict(zip(names, rng.normal(size=n), strict=True))
    return BGe(rng.uniform(0.1, 5), n - 1 + rng.uniform(0.1, 5), mean, prior_scale=scale)


def sequential(frame, score, names):
    """The sum of multivariate t log densities, each given the rows before."""
    if not (names := list(names)):
        return 0.0
    weight, degrees, total = score.alpha_mu, score.alpha_w - frame.shape[1] + 1, 0.0
    mean = np.array([score.prior_mean[name] for name in names])
    scale = score.prior_scale.loc[names, names].to_numpy()
    for x in frame[names].to_numpy():
        total += multivariate_t.logpdf(x, mean, scale * (weight + 1) / weight / degrees, degrees)
        scale = scale + np.outer(x - mean, x - mean) * weight / (weight + 1)
        mean, weight, degrees = mean + (x - mean) / (weight + 1), weight + 1, degrees + 1
    return total


@pytest.mark.parametrize(("seed", "rows"), [(0, 1), (1, 3), (2, 12)])
def test_bge_is_the_sum_of_sequential_log_predictions(seed, rows):
    frame = gaussian_table(seed, 4, rows)
    score = random_prior(seed, list(frame))
    for (v, pa), found in twins.family_scores(frame, score).items():
        expected = sequential(frame, score, [*pa, v]) - sequential(frame, score, pa)
        assert found == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_equivalent_graphs_score_alike_under_random_gaussian_priors(seed):
    frame = gaussian_table(seed, 3)
    score = random_prior(seed, list(frame))
    t = data_vector(frame, score=score)
    scores = [evaluate(frame, dag, score=score).score for dag in twins.graphs(frame)]
    by_imset = [t.saturated - t @ standard_imset(dag) for dag in twins.graphs(frame)]
    assert scores == pytest.approx(by_imset, rel=1e-11)
    assert len(set(np.round(scores, 7))) == 11
    assert learn(frame, score=score).score == pytest.approx(max(scores), rel=1e-11)


def test_updating_in_two_batches_equals_one():
    frame, weights = gaussian_table(0, 3), np.random.default_rng(0).exponential(size=40)
    prior, x = random_prior(0, list(frame)).normal_wishart(read_table(frame)), frame.to_numpy()
    once, twice = prior.given(moments_of(x, weights)), prior
    for rows in (slice(15), slice(15, None), slice(0)):
        twice = twice.given(moments_of(x[rows], weights[rows]))
    for key, value in vars(once).items():
        assert getattr(twice, key) == pytest.approx(value, rel=1e-12)


def test_the_three_ways_to_give_a_prior_covariance_agree(tmp_path):
    frame, dag = gaussian_table(0, 2), "[X0][X1|X0]"
    network = GaussianNetwork(
        {"X0": [], "X1": ["X0"]}, {"X0": 1, "X1": 0}, {"X1": {"X0": 2}}, {"X0": 1, "X1": 3}
    )
    covariance = pd.DataFrame([[7, 2], [2, 1]], ["X1", "X0"], ["X1", "X0"])
    covariance.to_csv(tmp_path / "prior.csv")
    expected, mean = (
        evaluate(frame, dag, score=BGe(3, 7, prior_network=network)),
        {"X0": 1, "X1": 2},
    )
    for given in (
        {"prior_covariance": covariance},
        {"prior_covariance": str(tmp_path / "prior.csv")},
        {"prior_scale": 3 * covariance},
    ):
        found = evaluate(frame, dag, score=BGe(3, 7, mean, **given))
        assert found.score == pytest.approx(expected.score, rel=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_a_change_of_units_never_changes_the_graph(seed):
    frame = gaussian_table(seed, 5, 100)
    result, moved = learn(frame), learn((frame + 1e4) * [1e-9, 1, 1e9, 3, 1e-3])
    assert result.settings["score"]["name"] == "bge"
    assert moved.essential_graph == result.essential_graph
    assert moved.score == pytest.approx(result.score - 100 * math.log(3e-3), rel=1e-9)


def test_a_prior_from_the_data_is_frozen():
    frame, later = gaussian_table(0, 3), gaussian_table(1, 3)
    prior = learn(frame).criterion.normal_wishart(read_table(later))
    assert prior.mean == pytest.approx(frame.mean())
    assert prior.scale == pytest.approx(np.diag(frame.var()) / 2)


def test_degenerate_tables_give_a_right_answer_or_name_the_columns():
    frame = gaussian_table(0, 4)
    collinear, constant = frame.assign(X3=frame.X0 - 2 * frame.X2), frame.assign(X1=0.1)
    for table, score in (collinear, None), (frame.head(2), None), (constant, BGe(prior_variance=1)):
        result = learn(table, score=score)
        assert math.isfinite(result.score) and result.status == "optimal"
        assert evaluate(table, result, score=score).score == pytest.approx(result.score)
    for table, score, message in [
        (constant, None, "no variance in 'X1'.*--drop"),
        (constant, "bge", "no variance in 'X1'.*--prior-variance"),
        (constant, "bic", "no variance in 'X1'"),
        (collinear, "bic", "'X0', 'X2', 'X3' are collinear"),
        (collinear * 1e12 + 0.5, BGe(prior_variance=1), "'X0', 'X2', 'X3' is lost to rounding"),
        (frame.assign(X0=frame.X1 + 1e-4 * frame.X3), "bic", "'X0', 'X1', 'X3' are collinear"),
        (frame.head(3), "aic", "fit 3 rows exactly.*--max-parents 1"),
        (frame.assign(X2=frame.X2 * 1e200), "bge", "'X2' exceed 1e100"),
        (frame, BGe(alpha_w=5), "above 5"),
        (frame, BGe(prior_mean={"X0": 1}), "no mean for column 'X1'"),
        (frame, BGe(prior_mean=1e200), "lost to rounding"),
        (frame, BGe(prior_scale=collinear.cov()), "'X0', 'X2', 'X3' is not positive definite"),
        (frame, BGe(prior_scale=-frame.cov() * np.eye(4)), "'X0' is not positive definite"),
        (frame, BGe(prior_scale=frame.cov() * [1, 2, 1, 1]), "not symmetric"),
        (frame, BGe(prior_covariance=np.eye(4)), "labelled 'X0'"),
    ]:
        with pytest.raises(InputError, match=message):
            learn(table, score=score)


def slow_bic(frame, child, parents):
    """One regression, or one multinomial, for each configuration of the discrete parents."""
    given = [p for p in parents if frame[p].dtype == "category"]
    measured, penalty = [p for p in parents if p not in given], math.log(len(frame)) / 2
    cells, score = math.prod(len(frame[p].cat.categories) for p in given), 0.0
    groups = [group for _, group in frame.groupby(given, observed=True)] if given else [frame]
    if frame[child].dtype == "category":
        for d in (group[child].value_counts() for group in groups):
            score += sum(x * math.log(x / d.sum()) for x in d if x)
        return -math.inf if measured else score - penalty * cells * (len(d) - 1)
    for group in groups:
        x = np.column_stack([np.ones(len(group)), group[measured]])
        if np.linalg.matrix_rank(np.column_stack([x, group[child]])) <= x.shape[1]:
            return -math.inf
        squares = np.linalg.lstsq(x, group[child])[1][0]
        score -= len(group) / 2 * (1 + math.log(2 * math.pi * squares / len(group)))
    return score - penalty * cells * (len(measured) + 2)


@pytest.mark.parametrize(
    "frame",
    [
        gaussian_table(0, 4),
        *(mixed_table(seed, rows) for seed, rows in enumerate([60, 200, 14, 9, 6])),
        mixed_table(0).assign(X1=lambda frame: frame.X3 * 0.3),
        mixed_table(0, 300).assign(X1=lambda frame: frame.X1.where(frame.X0 == 0, 0.1)),
        mixed_table(0, 300).assign(X0=pd.Categorical([0] * 298 + [1] * 2)),
        mixed_table(0).assign(X1=lambda frame: frame.X1.where(frame.X0 == 0, 0.1)),
    ],
)
def test_bic_on_measurements_and_mixed_data_follows_the_regressions(frame):
    expected = {family: slow_bic(frame, *family) for family in twins.all_families(list(frame))}
    for limit in (0, 1, 3):
        for (v, pa), found in twins.family_scores(frame, "bic", limit).items():
            if frame[v].dtype != "category" or all(frame[p].dtype == "category" for p in pa):
                assert found == pytest.approx(expected[v, pa], rel=1e-9)
    result = learn(frame, score="bic")
    assert result.score == pytest.approx(twins.best_score(list(frame), lambda *f: expected[f]))
    assert evaluate(frame, result, score="bic").score == pytest.approx(result.score, rel=1e-11)


def test_no_arrow_leads_from_continuous_to_discrete():
    rng = np.random.default_rng(0)
    z = rng.integers(2, size=300)
    y = 4 * z + rng.normal(size=300)
    data = {"z": z, "y": y, "x": y + rng.normal(size=300)}
    result = learn(data, score="bic")
    assert result.settings["score"]["name"] == "bic"
    assert result.essential_graph.arrows == (("y", "x"), ("z", "y"))
    assert "Read as continuous: x, y\nRead as discrete: z\nNo arrow may" in repr(result)
    with pytest.raises(InputError, match="forbids arrows"):
        data_vector(data, score="bic")
    with pytest.raises(InputError, match="'y' -> 'z' leads from continuous to discrete"):
        evaluate(data, "[x][y][z|y]", score="bic")


def test_a_family_that_cannot_be_fitted_has_no_score():
    with pytest.raises(InputError, match="no score for 'X3'"):
        evaluate(mixed_table(0, 6), "[X0][X1][X2][X3|X0:X1:X2]", score="bic")


@pytest.mark.parametrize("score", [None, "bge", "bic", BGe(2, 9, 1, 3), Mixed(normal_scores=True)])
def test_the_determinant_form_gives_every_value(score):
    table, criterion = read_and_resolve(gaussian_table(0, 4), score)
    gram, size_terms, member_terms, weights = criterion.determinant_form(table)
    assert gram.factor.T @ gram.factor == pytest.approx(gram.matrix)
    for members in map(list, subsets(range(4))):
        log_det = np.linalg.slogdet(gram.matrix[np.ix_(members, members)])[1]
        size = len(members)
        value = size_terms[size] + member_terms[members].sum() - weights[size] * log_det
        assert value == pytest.approx(criterion.value(table, members))


def test_other_criteria_have_no_determinant_form():
    frame = gaussian_table(0, 3)
    for data, score in (frame, BGe(prior_covariance=frame.cov())), (mixed_table(0), "bic"):
        table, criterion = read_and_resolve(data, score)
        assert criterion.determinant_form(table) is None


def test_a_residual_far_below_the_rounding_of_a_covariance_is_exact():
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    data = {"x": 1e8 * x, "y": 1e8 * x + noise}
    # Taking x off y changes no residual, and leaves a regression that is easy to compute.
    expected = family_scores(data | {"y": data["y"] - data["x"]}, "loglik")["y", ("x",)]
    assert family_scores(data, "loglik")["y", ("x",)] == pytest.approx(expected, abs=1e-4)
    assert evaluate(data, "[x][y|x]", score="loglik").by_node["y"] == pytest.approx(expected)
