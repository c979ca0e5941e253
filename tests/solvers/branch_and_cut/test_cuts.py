"""Every cut that can be generated holds for every DAG."""

import numpy as np
import pytest
from scipy.optimize import linprog

from imsetlp.runtime.bits import random_state
from imsetlp.runtime.jit import kernel
from imsetlp.runtime.watch import Watch
from imsetlp.solvers.branch_and_cut import polymatroid, separation
from imsetlp.solvers.branch_and_cut.branching import branches
from imsetlp.solvers.branch_and_cut.clusters import violated_clusters
from imsetlp.solvers.branch_and_cut.cuts import blank_cuts
from imsetlp.solvers.branch_and_cut.point import point_of, rounded_order
from imsetlp.solvers.branch_and_cut.polymatroid import cone_of, new_simplex
from imsetlp.solvers.branch_and_cut.prices import least_of_each, prices_of
from imsetlp.solvers.branch_and_cut.separation import LEVELS, Separator
from imsetlp.solvers.branch_and_cut.tightening import tighten
from imsetlp.solvers.solve import root_cuts
from tests.problems import all_families, families_from, random_scores

FAMILIES, CHOICES = all_families(5)


def random_point(seed):
    """A few families for each variable, with no regard to cycles."""
    rng = np.random.default_rng(seed)
    own = [np.arange(*FAMILIES.start[v : v + 2]) for v in range(5)]
    used = np.sort(np.concatenate([rng.choice(each, 3, replace=False) for each in own]))
    return point_of(FAMILIES.take(used), rng.dirichlet(np.ones(3), 5).ravel())


@kernel
def lowest_rank(cone, simplex, u, rank, random):
    return polymatroid.lowest_rank(cone, simplex, u, rank, random)


def left_sides(cuts):
    """[cut, DAG]"""
    return cuts.coefficients(FAMILIES)[:, CHOICES].sum(axis=2)


@pytest.mark.parametrize("seed", range(12))
def test_separated_cuts_are_violated_by_the_point_and_by_no_dag(seed):
    point, none = random_point(seed), blank_cuts(0, 5)
    cuts = Separator(random_state(seed), np.zeros(1, bool)).separate(
        point, none, none, LEVELS[seed % 4]
    )
    assert cuts.size
    assert (cuts.coefficients(point.families) @ point.x < 1).all()
    assert left_sides(cuts).min() >= 1 - 1e-12


@pytest.mark.parametrize("seed", range(8))
def test_refined_cuts_are_valid(seed):
    point, stop, classes = random_point(seed), np.zeros(1, bool), 2 + seed % 4
    coarse = blank_cuts(30, 5)
    coarse.classes[:] = classes - 1
    coarse.label[:, :5] = 1 << np.random.default_rng(seed).integers(classes - 1, size=(30, 5))
    plan = np.array([[classes, separation._REFINE, 200]])
    cuts = separation._fresh_rank_cuts(point, coarse, plan, random_state(seed), stop)
    assert cuts.size
    assert (cuts.coefficients(point.families) @ point.x < 1).all()
    assert left_sides(cuts).min() >= 1 - 1e-12


@pytest.mark.parametrize("count", [0, 1, 8, 9, 30])
def test_a_weighted_sum_of_cuts_is_that_of_their_rows_on_any_threads(count):
    rng, cuts = np.random.default_rng(count), blank_cuts(count, 5)
    cuts.label[:, :5] = rng.integers(128, size=(count, 5)) * (rng.random((count, 5)) < 0.7)
    cuts.rank[:], y = rng.random(cuts.rank.shape), rng.random(count) * (rng.random(count) < 0.9)
    total = cuts.weighted_sum(FAMILIES, y)
    assert total == pytest.approx(y @ cuts.coefficients(FAMILIES), abs=1e-12)
    assert (cuts.weighted_sum(FAMILIES, y, threads=3) == total).all()


@pytest.mark.parametrize("seed", range(4))
def test_each_variable_keeps_its_least_values(seed):
    rng = np.random.default_rng(seed)
    values, most = rng.integers(9, size=FAMILIES.size).astype(float), rng.integers(1, 20, size=5)
    keep = least_of_each(FAMILIES, values, most)
    for own, count in zip(FAMILIES.child == np.arange(5)[:, None], most, strict=True):
        assert sorted(values[own & keep]) == sorted(values[own])[:count]


@pytest.mark.parametrize("seed", range(6))
def test_the_cuts_of_a_root_are_valid(seed):
    cuts = root_cuts(families_from(5, random_scores(seed, 5)), Watch())
    assert cuts.size
    assert left_sides(cuts).min() >= 1 - 1e-12


@pytest.mark.parametrize("seed", range(10))
def test_any_rank_function_under_any_tightened_labels_is_valid(seed):
    rng, classes, point = np.random.default_rng(seed), 3 + seed % 5, random_point(seed)
    cone, cuts = cone_of(classes), blank_cuts(20, 5)
    for rank in cuts.rank:
        u = rng.normal(size=1 << classes)
        assert lowest_rank(cone, new_simplex(cone), u, rank, random_state(seed)) < np.inf
    cuts.classes[:] = classes
    cuts.label[:, :5] = rng.integers(1 << classes, size=(20, 5))
    cuts.label[:, 0] |= ~np.bitwise_or.reduce(cuts.label, axis=1) & ((1 << classes) - 1)
    before = cuts.coefficients(point.families) @ point.x
    values = tighten(point, cuts, 500, 0.1, random_state(seed), np.zeros(1, bool))
    assert values == pytest.approx(cuts.coefficients(point.families) @ point.x)
    assert (values <= before + 1e-9).all()
    assert left_sides(cuts).min() >= 1 - 1e-12


@pytest.mark.parametrize("seed", range(12))
def test_the_lowest_rank_function_is_that_of_a_general_lp_solver(seed):
    classes = 3 + seed % 4
    size, cone = 1 << classes, cone_of(classes)
    u, rank = np.random.default_rng(seed).normal(size=size), np.zeros(size)
    value = lowest_rank(cone, new_simplex(cone), u, rank, random_state(seed))
    unit, pairs = np.eye(size), [(a, b) for a in range(size) for b in range(a)]
    rows = [unit[a | b] + unit[a & b] - unit[a] - unit[b] for a, b in pairs]
    rows += [unit[a & b] - unit[a] for a, b in pairs]
    best = linprog(u, rows, np.zeros(len(rows)), unit[[0, -1]], [0, 1])
    assert value == pytest.approx(best.fun, abs=1e-6)
    assert u @ rank == pytest.approx(value, abs=1e-6)
    assert (np.array(rows) @ rank).max() <= 1e-15


@pytest.mark.parametrize("seed", range(40))
def test_an_integer_point_yields_a_cluster_exactly_if_it_has_a_cycle(seed):
    rng, n = np.random.default_rng(seed), 10 * (1 + seed % 12)
    arrows = rng.random((n, n)) < np.where(np.tri(n, k=-1), 2 / n, 3 / n**2) * (1 - np.eye(n))
    families = families_from(n, {(v, tuple(np.flatnonzero(arrows[v]))): 0 for v in range(n)})
    point = point_of(families, np.ones(n))
    cuts = violated_clusters(point, random_state(seed))
    assert bool(cuts.size) == np.linalg.matrix_power(arrows, n).any()
    assert not cuts.coefficients(families).any()


def test_an_acyclic_integer_point_rounds_to_one_of_its_orders():
    for choice in CHOICES[::500]:
        families = FAMILIES.take(choice)
        order = rounded_order(point_of(families, np.ones(5)), random_state())[0].tolist()
        assert all(set(families.parents_of(v)) <= set(order[: order.index(v)]) for v in range(5))


@pytest.mark.parametrize("seed", range(8))
def test_each_dag_is_in_exactly_one_branch(seed):
    point = random_point(seed) if seed else point_of(FAMILIES.take(CHOICES[9]), np.ones(5))
    prices = prices_of(FAMILIES, np.arange(FAMILIES.size), blank_cuts(0, 5), np.zeros(0))
    inside = [
        branch.keep[CHOICES].all(axis=1) & (left_sides(branch.rows) >= 1).all(axis=0)
        for branch in branches(prices, point, blank_cuts(0, 5))[1:]
    ]
    assert (inside[0] != inside[1]).all()
    assert all(side.any() for side in inside)
