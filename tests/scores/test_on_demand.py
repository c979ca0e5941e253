"""Scores on demand, against each criterion's score of one family."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from imsetlp import LML, BDe, BDeu, InputError, StructurePrior, data_vector, fit
from imsetlp.problem import pose
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import sorted_families
from imsetlp.scores.on_demand import FamilyScorer
from imsetlp.solvers.heuristics.methods import landscape_of
from tests.problems import random_table


def check(data, score=None, most=4, **reading):
    problem = pose(data, score, "auto", Watch(), **reading)
    scorer, n = landscape_of(problem, Watch()).scorer, len(problem.names)
    rng = np.random.default_rng(0)
    for size in [*range(most + 1)] * 2:
        child, *others = rng.permutation(n).tolist()
        parents, extras = tuple(sorted(others[:size])), sorted(others[size:])
        families = [parents, *(tuple(sorted((*parents, extra))) for extra in extras)]
        expected = [problem.local_score(child, family) for family in families]
        scorer.extended(child, parents, np.array(extras[1::2], int))
        found = [scorer.score(child, parents), *scorer.extended(child, parents, np.array(extras))]
        assert found == pytest.approx(expected, rel=1e-10, abs=1e-8)


def measurements(rows=80):
    rng = np.random.default_rng(1)
    return pd.DataFrame(rng.normal(size=(rows, 7)) @ rng.normal(size=(7, 7))).add_prefix("Y")


@pytest.mark.parametrize("score", ["bdeu", "bic", "aic", "loglik", "qnml", "k2", "bds", "fnml"])
@pytest.mark.parametrize("arities", [(2, 3), (1, 2, 7), (40, 60)])
def test_discrete_criteria(score, arities):
    check(random_table(0, 7, arities=arities), score)


@pytest.mark.parametrize("scale", [0.37, 1, 1000, 2**33])
def test_weights(scale):
    frame = random_table(1, 7)
    check(frame.assign(w=np.arange(len(frame)) % 5 * scale), "bdeu", weights="w")


def test_a_state_that_never_occurs_counts():
    frame = random_table(2, 7)
    check(frame.assign(X3=frame["X3"].cat.add_categories([9])), "bdeu")


def test_priors():
    frame, cases = random_table(3, 7, arities=(2,)), random_table(4, 7, rows=30, arities=(2,))
    network = fit(cases, {name: ["X0"] * (name != "X0") for name in cases}).to_discrete()
    check(frame, LML(cases=cases))
    check(frame, BDe(ess=3, prior_network=network))
    check(frame, BDeu(structure_prior=StructurePrior(edge_cost=2, arrows={("X0", "X4"): 0.9})))


@pytest.mark.parametrize("score", ["bge", "bic"])
def test_gaussian_criteria(score):
    check(measurements(), score)


def test_mixed_data_leave_out_what_cannot_be_fitted():
    check(measurements(30).iloc[:, :4].join(random_table(5, 3, rows=30)))


def test_users_functions():
    frame = random_table(6, 7)
    check(frame, lambda names: float(len("".join(names)) ** 2))
    check(
        frame, lambda child, parents: -np.inf if "X1" in parents else len(parents) * int(child[1])
    )


def test_a_data_vector():
    check(data_vector(random_table(7, 7)))


@pytest.mark.parametrize("seed", range(5))
def test_a_list_with_gaps_and_repeats(seed):
    rng, n, used = np.random.default_rng(seed), 300, [0, 1, 2, 255, 256, 299]
    sets = [members for size in range(4) for members in combinations(used[1:], size)]
    drawn = [sets[k] for k in rng.integers(16, size=20)]  # Up to two parents.
    rows = np.array([[*members, n, n][:2] for members in drawn])
    families, _ = sorted_families(n, np.zeros(len(rows), int), rows, rng.normal(size=len(rows)))
    scorer = FamilyScorer.of_list(families)
    for members in sets:
        extras = np.setdiff1d(used[1:], members)
        expected = [families.score_of(0, [*members, extra]) for extra in extras]
        assert scorer.extended(0, members, extras).tolist() == expected
        assert scorer.score(0, members) == families.score_of(0, members)
    assert scorer.score(3, (0,)) == -np.inf


def test_collinear_columns_are_refused_by_name():
    frame = measurements()
    problem = pose(frame.assign(Y6=frame.Y0 - frame.Y1), "bic", None, Watch())
    scorer = landscape_of(problem, Watch()).scorer
    with pytest.raises(InputError, match="'Y0', 'Y1', 'Y6' are collinear"):
        scorer.extended(0, (1,), np.arange(2, 7))


def test_too_many_parents_for_the_rows_are_refused():
    scorer = landscape_of(pose(measurements(5), "bic", None, Watch()), Watch()).scorer
    with pytest.raises(InputError, match=r"5 columns fit the 5 rows .* --max-parents"):
        scorer.score(0, (1, 2, 3, 4))
