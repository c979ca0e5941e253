"""The solvers against enumeration and against each other, with each shortcut on and off."""

import os

import numpy as np
import pytest

from imsetlp.runtime.budget import Budget
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import any_network
from imsetlp.solvers import dynamic, lp
from imsetlp.solvers.branch_and_cut import (
    finishing,
    first_order,
    node_programme,
    search,
    separation,
)
from imsetlp.solvers.branch_and_cut.clusters import likely_pairs
from imsetlp.solvers.branch_and_cut.master import Master
from imsetlp.solvers.branch_and_cut.prefixes import Prefixes
from imsetlp.solvers.branch_and_cut.prices import prices_of
from imsetlp.solvers.branch_and_cut.rounding import Rounding
from imsetlp.solvers.branch_and_cut.separation import LEVELS, Effort, Separator
from imsetlp.solvers.components import components
from imsetlp.solvers.heuristics.annealing import Annealer
from imsetlp.solvers.incumbent import tolerance
from imsetlp.solvers.lp.dense import DenseProgramme
from imsetlp.solvers.solve import Search
from tests.problems import best_by_enumeration, families_from, random_scores

PROBLEMS = int(os.environ.get("IMSETLP_PROBLEMS", 800))
RUNNING = np.zeros(1, bool)


class BoundKeeper(Watch):
    lowest = np.inf

    def report(self, **changes):
        self.lowest = min(self.lowest, changes["bound"])


def optimum(families):
    return families.score[dynamic.best_choice(families, RUNNING)].sum()


def assert_solves(families, method, best):
    watch = BoundKeeper()
    choice, score, bound = Search(families, watch).run(method, 0.0)
    assert (any_network(families.take(choice)) >= 0).all()
    assert score == pytest.approx(families.score[choice].sum(), abs=1e-9)
    assert score - 1e-9 <= best <= min(bound, watch.lowest) + 1e-9
    assert bound - score <= tolerance(score)


def branch_early(monkeypatch):
    """Leave the work to the tree: one round of cuts a node, and no help from good networks."""

    def round_only(self, _prices, point, _work):
        if point.families.size == len(set(point.families.child)) == point.families.n:
            families = self._incumbent.families
            listed = {
                (c, *p): f
                for f, (c, p) in enumerate(zip(families.child, families.parents, strict=True))
            }
            own = zip(point.families.child, point.families.parents, strict=True)
            self.offer_if_acyclic(np.array([listed[c, *p] for c, p in own]))

    rounds = iter(range(10**9))
    monkeypatch.setattr(finishing, "_MOST_VARIABLES", 0)
    monkeypatch.setattr(Effort, "continues", lambda *_: next(rounds) % 2)
    monkeypatch.setattr(Rounding, "improve", round_only)
    monkeypatch.setattr(node_programme, "_affords_simplex", lambda _, gap: gap < 0.01)
    monkeypatch.setattr("imsetlp.solvers.solve.quick_choice", any_network)


def turn_exact_at_once(monkeypatch):
    monkeypatch.setattr(node_programme, "_LARGE_ERROR", 0)
    monkeypatch.setattr(node_programme, "_STUCK_ROUNDS", 1)
    monkeypatch.setattr(node_programme, "_affords_simplex", lambda *_: True)


def fail_every_lp(monkeypatch):
    turn_exact_at_once(monkeypatch)
    monkeypatch.setattr(first_order, "_STEPS", 1)
    monkeypatch.setattr(first_order, "_FIRST_LENGTH", 0.0)
    monkeypatch.setattr(DenseProgramme, "_run", lambda _: None)


@pytest.mark.parametrize("seed", range(36))
def test_both_methods_match_enumeration(seed):
    n = 3 + seed // 12
    scores = random_scores(seed, n, n - 1)
    best = best_by_enumeration(n, lambda *family: scores.get(family, -np.inf))
    assert_solves(families_from(n, scores), "dp", best)
    assert_solves(families_from(n, scores), "ilp", best)


@pytest.mark.parametrize("first", range(0, PROBLEMS, 20))
def test_branch_and_cut_matches_the_dynamic_programme(first):
    for seed in range(first, first + 20):
        n = 6 + seed % 11
        families = families_from(n, random_scores(seed, n, 3 if n < 12 else 2))
        assert_solves(families, "ilp", optimum(families))


@pytest.mark.parametrize("seed", range(42))
def test_the_tree_alone_finds_the_optimum(monkeypatch, seed):
    branch_early(monkeypatch)
    families = families_from(5 + seed % 5, random_scores(seed, 5 + seed % 5))
    assert_solves(families, "ilp", optimum(families))


def test_no_set_is_branched_on_twice(monkeypatch):
    branch_early(monkeypatch)
    push, rows = search.BranchAndCut._push, []

    def checked(self, node):
        rows.append(node.rows.size)
        assert len(np.unique(node.rows.label, axis=0)) == node.rows.size
        push(self, node)

    monkeypatch.setattr(search.BranchAndCut, "_push", checked)
    rewarded = [{2, 3}, {1, 2}, {0, 3}]
    scores = {
        (child, parents): score + 1e9 * sum({child, p} in rewarded for p in parents)
        for (child, parents), score in random_scores(8, 5).items()
    }
    Search(families_from(5, scores), Watch(), Budget(1)).run("ilp", 0.0)
    assert max(rows) > 1


@pytest.mark.parametrize("most_for_a_tableau", [0, 100])
@pytest.mark.parametrize("seed", range(6))
def test_the_simplex_method_can_take_over_at_every_node(monkeypatch, seed, most_for_a_tableau):
    branch_early(monkeypatch)
    turn_exact_at_once(monkeypatch)
    monkeypatch.setattr(lp, "MOST_FOR_A_TABLEAU", most_for_a_tableau)
    families = families_from(8, random_scores(seed, 8))
    assert_solves(families, "ilp", optimum(families))


@pytest.mark.parametrize("seed", range(6))
def test_a_failing_lp_solver_costs_time_but_not_truth(monkeypatch, seed):
    branch_early(monkeypatch)
    fail_every_lp(monkeypatch)
    families = families_from(4, random_scores(seed, 4, 1))
    assert_solves(families, "ilp", optimum(families))


@pytest.mark.parametrize("seed", range(12))
def test_a_long_search_is_right_and_the_same_on_any_threads(monkeypatch, seed):
    monkeypatch.setattr(search, "_LONG_SECONDS", 0)
    monkeypatch.setattr(separation, "_SECONDS_A_BATCH", 1e-4)
    monkeypatch.setattr(node_programme, "_STALLS_BEFORE_PERTURBING", 0)
    monkeypatch.setattr(first_order, "_SIFTED", 1)
    monkeypatch.setattr(finishing, "_MOST_VARIABLES", seed % 2 * 100)
    monkeypatch.setattr(finishing, "_FIRST_PROBE_SECONDS", 0)
    monkeypatch.setattr("imsetlp.runtime.watch._WORTH_THREADS_SECONDS", 0)
    families = families_from(13, random_scores(seed, 13))
    watches = Watch(threads=1), Watch(threads=3)
    one, three = (Search(families, watch).run("ilp", 0.0) for watch in watches)
    assert one.score == pytest.approx(optimum(families), abs=1e-9)
    assert (one.choice == three.choice).all()
    bounds = [sorted({step.bound for step in watch.history}) for watch in watches]
    assert bounds[0] == bounds[1]


@pytest.mark.parametrize("seed", range(12))
def test_the_first_order_method_approaches_the_simplex_methods_value(seed):
    parts = components(families_from(12, random_scores(seed, 12)))
    families = max((part.families for part in parts), key=lambda own: own.n)
    exact, rough = Master(families, Watch()), first_order.FirstOrderMaster(families, Watch())
    cuts, choice = root_prices(families, 4).cuts, any_network(families)
    exact.add_cuts(cuts)
    value = -1e9
    for _ in range(10):  # Each solve prices only until most of the gap to its threshold is closed.
        point = exact.solve(choice, value)[1]
        value = point.x @ point.families.score
    for _ in range(5):
        rough.add_cuts(cuts)
        prices, point = rough.solve(choice, value - 0.01, perturbed=False)
    assert value - 1e-6 <= prices.bound <= value + 0.01
    assert (cuts.coefficients(point.families) @ point.x).min() > 0.98


@pytest.mark.parametrize("method", ["dp", "ilp"])
@pytest.mark.parametrize("seed", range(12))
def test_empty_parent_sets_may_be_missing(seed, method):
    scores = random_scores(seed, 5, 2)
    scores |= {(v, (0,)): -500.0 for v in range(1, 5)}
    scores = {(v, parents): score for (v, parents), score in scores.items() if parents or not v}
    best = best_by_enumeration(5, lambda *family: scores.get(family, -np.inf))
    families = families_from(5, scores)
    assert_solves(families, method, best)
    choice, score, bound = Search(families, Watch()).run(method, gap=1e9)
    assert (families.child[choice] == np.arange(5)).all()
    assert (any_network(families.take(choice)) >= 0).all()
    assert score - 1e-9 <= best <= bound + 1e-9


@pytest.mark.parametrize("seed", range(60))
def test_the_best_forest_matches_the_dynamic_programme(seed):
    n = 2 + seed % 13
    families = families_from(n, random_scores(seed, n, 1))
    assert_solves(families, "auto", optimum(families))


@pytest.mark.parametrize("seed", range(4))
def test_components_add_up_beyond_64_variables(seed):
    blocks = [random_scores(10 * seed + block, 8) for block in range(10)]
    scores = {
        (8 * block + child, tuple(8 * block + p for p in parents)): score
        for block, own in enumerate(blocks)
        for (child, parents), score in own.items()
    }
    best = sum(optimum(families_from(8, own)) for own in blocks)
    assert_solves(families_from(80, scores), "auto", best)
    # Links that gain next to nothing, and only in a cycle, join the blocks into one component.
    scores |= {(v, ((v + 8) % 80,)): scores[v, ()] + 1e-11 for v in range(80)}
    assert_solves(families_from(80, scores), "auto", best)


def root_prices(families, rounds):
    master, choice = Master(families, Watch()), any_network(families)
    separator = Separator(np.zeros(1, np.uint64), RUNNING)
    master.add_cuts(likely_pairs(families))
    for _ in range(rounds):
        prices, point = master.solve(choice, -1e9)
        master.add_cuts(separator.separate(point, prices.cuts, master.retired, LEVELS[0]))
    return prices


@pytest.mark.parametrize("seed", range(36))
def test_the_search_over_prefixes_is_exact_when_wide_and_bounds_when_narrow(seed):
    n, rng = 7 + seed % 5, np.random.default_rng(seed)
    parts = components(families_from(n, random_scores(seed, n)))
    families = max((part.families for part in parts), key=lambda own: own.n)
    best, prices = optimum(families), root_prices(families, 1 + seed % 4)
    # Any multipliers will do, not only the LP's.
    y = prices.y * rng.uniform(0.8, 1.2, len(prices.y)) if seed % 3 else prices.y
    prices = prices_of(families, prices.origin, prices.cuts, y)
    assert prices.bound >= best - 1e-9
    threshold = best - [1e-6, 2.0][seed // 18]
    for width, work in ((1, 1), (3, 1), (20, 1), (10**4, 1e-5), (10**4, 1)):
        outcome = Prefixes(prices.above(threshold), threshold, Watch()).search(width, work)
        found = -np.inf if outcome.choice is None else families.score[outcome.choice].sum()
        assert found - 1e-9 <= best <= max(found, outcome.bound) + 1e-9
    assert (found, outcome.bound) == (pytest.approx(best, abs=1e-9), -np.inf)


@pytest.mark.parametrize("blocks", [9, 17])
def test_the_search_over_prefixes_is_exact_on_sets_of_several_words(blocks):
    own = [random_scores(block, 8) for block in range(blocks)]
    scores = {
        (blocks * child + block, tuple(blocks * p + block for p in parents)): score
        for block in range(blocks)
        for (child, parents), score in own[block].items()
    }
    best = sum(optimum(families_from(8, each)) for each in own)
    families = families_from(8 * blocks, scores)
    (root := Search(families, Watch())).guess()
    prices = prices_of(families, np.arange(families.size), *root.multipliers())
    for width in (1, 5, 5000):
        choice, bound = Prefixes(prices.above(best - 0.1), best - 0.1, Watch()).search(width, 10)
        found = -np.inf if choice is None else families.score[choice].sum()
        assert found - 1e-9 <= best <= max(found, bound) + 1e-9
    assert (found, bound) == (pytest.approx(best, abs=1e-9), -np.inf)


@pytest.mark.parametrize("seed", range(12))
def test_the_order_search_returns_the_best_families_for_its_order(seed):
    families = families_from(10, random_scores(seed, 10))

    def score_of(order):
        return sum(
            max(
                families.score[f]
                for f in range(*families.start[v : v + 2])
                if set(families.parents_of(f)) <= set(order[:place])
            )
            for place, v in enumerate(order)
        )

    temperatures = np.append(np.geomspace(2, 0.1, 3 * seed), np.zeros(30 * (seed % 2 == 0)))
    order, choice = Annealer(families, RUNNING).improve(np.arange(10), temperatures)
    assert families.score[choice].sum() == pytest.approx(score_of(order), abs=1e-9)
    assert score_of(order) > score_of(range(10))
