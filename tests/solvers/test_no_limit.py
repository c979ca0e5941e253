"""Bounds and pricing, against scoring every parent set and the dynamic programme."""

import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp import AIC, BIC, BDeu, BGe, Knowledge, LogLikelihood, StructurePrior
from imsetlp.errors import InputError
from imsetlp.problem import pose
from imsetlp.runtime.budget import Budget
from imsetlp.runtime.watch import Watch
from imsetlp.scores.bounds import BoundedWalk
from imsetlp.scores.candidates import BoundedCandidates
from imsetlp.scores.families import no_families
from imsetlp.scores.gaussian.pricing import ChildPrices, price_in_full, wanted_cases
from imsetlp.scores.subsets import subsets_of
from imsetlp.solvers.column_generation import PricedCandidates
from imsetlp.solvers.incumbent import tolerance
from imsetlp.solvers.optimum import Optimum, by_own_solver
from imsetlp.solvers.tuning import PRICING
from tests.problems import random_table

PROBLEMS_A_TEST = 50


def size_for(rng):
    """From 6 to 18 variables. Most are small, since the reference doubles with each."""
    return int(rng.integers(13, 19) if rng.random() < 0.02 else rng.integers(6, 11))


def categories(rng, n):
    rows, arities = rng.choice([12, 40, 150, 600]), [(2,), (2, 3), (2, 3, 6)][rng.integers(3)]
    frame = random_table(rng.integers(2**32), n, rows, arities, rng.choice([0, 0.05, 0.3, 0.8]))
    if rng.random() < 0.3:
        frame["X1"] = frame["X0"]
    if rng.random() < 0.2:
        frame["X2"] = pd.Categorical(np.zeros(rows, int))
    if rng.random() < 0.3:  # Neither parent tells anything alone.
        frame["X3"] = pd.Categorical((frame["X4"].cat.codes + frame["X5"].cat.codes) % 2)
    return frame


def measurements(rng, n, exact_copies):
    rows = int(rng.choice([n + 3 if n < 15 else 200, 60, 400, 5000]))
    slopes = np.triu(rng.normal(size=(n, n)) * (rng.random((n, n)) < rng.choice([0.15, 0.4])), 1)
    values = rng.normal(size=(rows, n)) @ np.linalg.inv(np.eye(n) - slopes)
    values /= values.std(axis=0)
    noise = 0.0 if exact_copies else rng.choice([3e-2, 2e-3])
    if rng.random() < 0.25:
        values[:, 1] = values[:, 0] + noise * rng.normal(size=rows)
    if rng.random() < 0.25:
        values[:, 2] = values[:, 3] - 2 * values[:, 4] + noise * rng.normal(size=rows)
    values *= 10.0 ** rng.integers(-3, 4, n)
    return pd.DataFrame(values[:, rng.permutation(n)], columns=[f"X{v}" for v in range(n)])


def prior_for(rng, n, least_cost=None):
    pairs = [tuple(f"X{v}" for v in pair) for pair in rng.permutation(n)[:6].reshape(3, 2)]
    cost = rng.choice([0.0, 0.7, 4.0, -0.3]) if least_cost is None else least_cost
    if rng.random() < 0.4:
        return StructurePrior(cost, {pairs[0]: 0.9999, pairs[1]: 0.01}, {pairs[2]: 0.97})
    return StructurePrior(cost)


def knowledge_for(rng, n):
    a, b, c, d, e, f = (f"X{v}" for v in rng.permutation(n)[:6])
    kinds = [
        Knowledge(require=[f"{a}->{b}", f"{c}->{b}"], forbid=[f"{d}--{e}"]),
        Knowledge(require=[f"{a}--{b}", f"{c}--{d}"], max_parents={e: 1, a: 2}),
        Knowledge(tiers=[[a, b], [c, d, e]], require=[f"{f}->{c}"]),
        Knowledge(require=[f"{a}~>{b}"], forbid=[f"{c}->{d}"]),
        Knowledge(forbid=[f"{a}~>{b}"], roots=[c], leaves=[d]),
    ]
    # Paths split a problem into many, each with its own list, so they are tried on small ones.
    kind = rng.integers(5 if n < 9 else 3)
    return kinds[kind] if rng.random() < 0.5 and n < 13 else None


def weights_for(rng, rows):
    weights = [None, None, rng.integers(1, 5, rows), rng.uniform(0.2, 3, rows)][rng.integers(4)]
    return {} if weights is None else {"weights": weights, "weighting": "counts"}


def discrete_problem(seed):
    rng = np.random.default_rng(seed)
    frame = categories(rng, n := size_for(rng))
    score = [
        BIC(structure_prior=prior_for(rng, n)),
        AIC(structure_prior=prior_for(rng, n)),
        LogLikelihood(structure_prior=prior_for(rng, n, 3.0)),
        BDeu(ess=rng.choice([0.1, 1, 20]), structure_prior=prior_for(rng, n)),
    ][rng.integers(4) if n < 15 else 0]  # Weak penalties leave too many sets.
    weights = weights_for(rng, len(frame))
    if isinstance(score, BDeu) and weights:
        weights["weights"] = np.maximum(weights["weights"], 1.01)
    return pose(frame, score, None, Watch(), knowledge_for(rng, n), **weights)


def gaussian_problem(seed):
    """Drawn again if the columns are too nearly collinear to be priced."""
    rng = np.random.default_rng(seed)
    while True:
        n, kind = size_for(rng), rng.integers(4)
        frame = measurements(rng, n, exact_copies=kind > 1)
        score = [
            BIC(structure_prior=prior_for(rng, n)),
            LogLikelihood(structure_prior=prior_for(rng, n, 8.0)),
            BGe(alpha_mu=rng.choice([0.1, 1, 30]), structure_prior=prior_for(rng, n)),
            BGe(alpha_w=n + rng.choice([1.1, 10, 300]), structure_prior=prior_for(rng, n)),
        ][kind]
        reading = weights_for(rng, len(frame)) | {"continuous": list(frame)}
        problem = pose(frame, score, None, Watch(), knowledge_for(rng, n), **reading)
        if problem.forms.regression is not None:
            return problem


def best_among(problem, candidates, optimum=None):
    optimum = optimum or Optimum(problem.search_constraints, Watch())
    optimum.search(candidates, by_own_solver("dp", 0.0), 0.0, None)
    return optimum.found()


def all_sets(problem):
    return problem.candidates(problem.max_parents, Watch())


def bounded(problem, threads=1):
    watch = Watch(threads=threads)
    walk = BoundedWalk(problem.forms.bounded, problem.arrow_scores, problem.max_parents, watch)
    return BoundedCandidates(walk, problem.local_score, problem.constraints, problem.witness, watch)


def assert_is_optimum(problem, found, reference):
    assert found.proven
    assert problem.breach(found.dag) is None
    assert found.score == pytest.approx(reference.score, abs=tolerance(reference.score), rel=1e-9)
    assert problem.score_of(found.dag) == pytest.approx(found.score, abs=1e-6, rel=1e-9)


def by_family(families):
    return {
        (int(families.child[k]), *families.parents_of(k)): families.score[k]
        for k in range(families.size)
    }


@pytest.mark.parametrize("first", range(0, 800, PROBLEMS_A_TEST))
def test_bounds_leave_the_optimum(first):
    for seed in range(first, first + PROBLEMS_A_TEST):
        problem = discrete_problem(seed)
        reference = best_among(problem, all_sets(problem))
        assert_is_optimum(problem, best_among(problem, bounded(problem)), reference)


@pytest.mark.parametrize("first", range(0, 500, PROBLEMS_A_TEST))
def test_pricing_leaves_the_optimum_and_its_bounds_hold(first, monkeypatch):
    # Few cuts leave a wide gap, so the proof rests on listing all the families within it.
    hasty = PRICING._replace(first_cutting_seconds=0.004, easy_depth=np.inf, first_columns=2)
    monkeypatch.setattr("imsetlp.solvers.column_generation.PRICING", hasty)
    for seed in range(first, first + PROBLEMS_A_TEST):
        problem, heard = gaussian_problem(seed), []
        reference, pool = best_among(problem, all_sets(problem)), no_families(len(problem.names))
        small = problem.candidates(1, Watch()).families(problem.model_constraints, 0.0, 0.0)
        if problem.constraints.adjacent:  # The reward for an adjacency needs some scores to go by.
            pool = small
        priced = PricedCandidates(
            problem, pool, small, problem.witness, Watch(), Budget(), heard.append
        )
        assert_is_optimum(problem, best_among(problem, priced), reference)
        lowest = min(found.bound for found in heard)
        assert reference.score - 1e-6 - 1e-9 * abs(lowest) <= lowest < np.inf


@pytest.mark.parametrize("seed", range(2000, 2060))
def test_bounds_lose_no_family_that_comes_within_a_slack_of_its_subsets(seed):
    problem, slack = discrete_problem(seed), [0.0, 0.37, 6.1][seed % 3]
    n, constraints = len(problem.names), problem.search_constraints
    constraints = constraints.with_a_parent(0, [2, 3, n - 1]).with_a_parent(0, [1, 3])
    found, expected = (
        by_family(candidates.families(constraints, 5.0, slack))
        for candidates in (bounded(problem, 1 + seed % 2), all_sets(problem))
    )
    assert found == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("seed", range(3000, 3100))
def test_pricing_finds_every_family_near_the_peak(seed):
    problem, rng = gaussian_problem(seed), np.random.default_rng(seed)
    n, depth = len(problem.names), rng.choice([0.0, 2.0, 15.0])
    # Each cut has the rank function of a uniform matroid on three classes.
    label = (rng.integers(8, size=(12, n + 1)) * (rng.random((12, n + 1)) < 0.4)).astype(np.uint8)
    label[:, n], most = 0, rng.integers(1, 4, (12, 1))
    rank = np.minimum(np.bitwise_count(np.arange(8)), most) / most
    y, scores_of = rng.exponential(rng.choice([3, 100]), 12), problem.family_scores(n - 1, Watch())
    members = subsets_of(n - 1, n - 1).members(np.arange(2 ** (n - 1)))

    def prices(child, parents):
        union, cuts = np.bitwise_or.reduce(label[:, parents], axis=2), np.arange(12)[:, None]
        return y @ (rank[cuts, union | label[:, [child]]] - rank[cuts, union])

    for case in wanted_cases(problem.constraints, problem.arrow_scores, 1e9)[:4]:
        own = ChildPrices.of(case.child, label, rank, y)
        priced = price_in_full(
            problem.forms.regression, own, case._replace(depth=depth), Watch().stop
        )
        parents = members + (members >= case.child)
        values = scores_of(case.child) + prices(case.child, parents)
        assert priced.peak == pytest.approx(values.max(), abs=1e-6, rel=1e-9)
        near = parents[values >= values.max() - depth].tolist()
        assert {(case.child, *(p for p in own if p < n)) for own in near} <= {
            *by_family(priced.families)
        }


@pytest.mark.parametrize("seed", range(12))
def test_a_short_budget_never_gives_a_false_claim(seed):
    rng = np.random.default_rng(seed)
    frame = measurements(rng, 14, False) if seed % 2 else categories(rng, 14)
    scores = ["bic", None] if seed % 2 else ["bic", None, "k2"]
    options = {"score": scores[seed // 2 % len(scores)], "knowledge": knowledge_for(rng, 8)}
    exact = imsetlp.learn(frame, max_parents=None, **options)
    result = imsetlp.learn(frame, effort=[1e-5, 1e-4, 1e-3][seed % 3], **options)
    assert result.score <= exact.score + 1e-6
    assert result.bound is None or result.bound >= exact.score - 1e-6
    assert result.status == "unproven" or result.score == pytest.approx(exact.score, abs=1e-6)
    if (limit := result.proof.max_parents) is not None:
        assert imsetlp.learn(frame, max_parents=limit, **options).score <= result.score + 1e-6


def test_a_likelihood_with_no_maximum_asks_for_a_limit():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 30))).rename(columns=str)
    with pytest.raises(InputError, match="no maximum; give --max-parents 3"):
        imsetlp.learn(frame, score="bic")
    assert imsetlp.learn(frame, score="bic", max_parents=1).status == "optimal"
