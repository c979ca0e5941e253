"""The relaxation and the separation, against listed rows and enumeration."""

import itertools
import json
import random
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

from imsetlp import (
    Imset,
    InputError,
    data_vector,
    evaluate,
    export,
    learn,
    relax,
    separate,
    standard_imset,
)
from imsetlp.imsets import (
    all_standard_imsets,
    cluster_rows,
    elementary_statements,
    equality_rows,
    from_characteristic,
    is_standard,
    specific_rows,
)
from imsetlp.mip import separation
from imsetlp.scores.jkl import read_jkl
from imsetlp.solvers.branch_and_cut.cuts import blank_cuts
from tests.enumeration import all_dags
from tests.problems import random_table

FORMULATIONS = ["standard", "characteristic", "family"]


def subsets(names):
    return [frozenset(s) for k in range(len(names) + 1) for s in itertools.combinations(names, k)]


def listed_bound(frame, listed, structural=False):
    """The optimum of the programme in u, with every row written out.

    A `structural` u is a combination of elementary imsets, so it meets all supermodular rows.
    """
    t, sets = data_vector(frame, score="bdeu"), subsets(list(frame))
    signs = [-1 if row.sense == ">=" else 1 for row in listed]
    left = [[k * row.coefficients[s] for s in sets] for k, row in zip(signs, listed, strict=True)]
    equalities = [[row.coefficients[s] for s in sets] for row in equality_rows(frame)]
    right, zeros = [row.bound for row in listed], np.zeros(len(equalities))
    basis = np.eye(len(sets))
    if structural:
        basis = np.array(
            [[dict(e.imset).get(s, 0) for e in elementary_statements(frame)] for s in sets]
        )
    cost, ranges = np.array([t[s] for s in sets]) @ basis, (0 if structural else None, None)
    return t.saturated - linprog(cost, left @ basis, right, equalities @ basis, zeros, ranges).fun


@pytest.fixture(scope="module")
def specific():
    return {n: list(specific_rows(f"X{v}" for v in range(n))) for n in (3, 4, 5)}


@pytest.mark.parametrize(("seed", "n"), [(0, 3), (1, 4), (2, 4), (3, 4), (1, 5)])
def test_bounds_are_those_of_the_listed_rows(seed, n, specific, monkeypatch):
    # With no help from the heuristic, the exact search has to find every cluster.
    monkeypatch.setattr(separation, "violated_clusters", lambda *_: blank_cuts(0, n))
    frame = random_table(seed, n, rows=2000)
    expected = {
        "none": listed_bound(frame, specific[n]),
        "cluster": listed_bound(frame, [*specific[n], *cluster_rows(frame)]),
    }
    optimum = learn(frame, score="bdeu").score
    for cuts, bound in expected.items():
        found = {f: relax(frame, formulation=f, cuts=cuts, score="bdeu") for f in FORMULATIONS}
        assert [found["standard"].bound, found["family"].bound] == pytest.approx(
            [bound] * 2, abs=1e-5
        )
        assert optimum - 1e-6 <= found["characteristic"].bound <= bound + 1e-5
        assert max(found["characteristic"].c.values()) <= 1
        assert all(row.holds(found["standard"].u) for row in specific[n])
        assert separate(found["standard"].u, cuts) == []
    closure = listed_bound(frame, specific[n], structural=True)
    assert relax(frame, cuts="rank", score="bdeu").bound == pytest.approx(closure, abs=1e-5)


def test_the_cluster_bound_survives_the_dropping_of_slack_rows(tmp_path):
    export(random_table(2, 9, rows=2000), path := tmp_path / "scores.jkl", max_parents=3)
    families = read_jkl(path).families
    child, parents = 1 << families.child.astype(int), families.parent_masks().astype(int)
    clusters = np.arange(1, 2**9)[:, None]
    # Some member of each cluster has no parent in it.
    sources = (child & clusters > 0) & (parents & clusters == 0)
    own = child == 1 << np.arange(9)[:, None]
    listed = linprog(-families.score, -1.0 * sources, -np.ones(len(sources)), own, np.ones(9))
    assert relax(path).bound == pytest.approx(-listed.fun, abs=1e-5)


def test_on_more_variables_the_bounds_still_close_in_on_the_optimum():
    frame = random_table(1, 10, rows=2000)
    none, cluster, rank = (relax(frame, cuts=c, max_parents=3) for c in ("none", "cluster", "rank"))
    best = learn(frame, max_parents=3, method="dp")
    assert none.bound > cluster.bound > rank.bound >= best.score - 1e-6
    cuts = separate(cluster.u)
    assert {cut.kind for cut in cuts} == {"rank"}
    assert min(cut.slack(best.standard_imset) for cut in cuts) > -1e-9


@pytest.mark.parametrize("cuts", ["none", "cluster", "rank"])
@pytest.mark.parametrize(("score", "limit"), [("bdeu", 3), ("bic", 2)])
def test_the_multipliers_account_for_every_networks_distance_from_the_bound(cuts, score, limit):
    frame = random_table(1, 4, rows=2000)
    relaxed = relax(frame, formulation="standard", cuts=cuts, score=score, max_parents=limit)
    rows = [*relaxed.rows, *relaxed.specific_rows()]
    assert [row.slack(relaxed.u) for row, _ in rows] == pytest.approx([0] * len(rows), abs=1e-5)
    dags = [dag for dag in all_dags(4) if max(map(len, dag)) <= limit]
    for dag in random.Random(0).sample(dags, 15):
        graph = {f"X{child}": [f"X{p}" for p in parents] for child, parents in enumerate(dag)}
        costs = [y * row.slack(standard_imset(graph)) for row, y in rows]
        assert min(costs) > -1e-6
        expected = evaluate(frame, graph, score=score).score
        assert relaxed.bound - sum(costs) == pytest.approx(expected, abs=1e-4)


def test_separation_is_complete_and_cuts_off_no_network(specific):
    names, rng, kinds = [f"X{v}" for v in range(4)], random.Random(0), set()
    networks, clusters = list(all_standard_imsets(names)), list(cluster_rows(names))
    for _ in range(60):
        values = [0, 0, Fraction(1, 2), Fraction(1, 2), 1]
        c = {
            s: rng.choice(values) if len(s) < 3 or rng.random() < 0.2 else 0
            for s in subsets(names)[5:]
        }
        if rng.random() < 0.6:
            c |= {s: rng.choice([1, 1, Fraction(1, 2)]) for s in c if len(s) == 2}
        u = from_characteristic(Imset(c, names))
        found = separate(u)
        assert all(row.slack(u) < 0 for row in found)
        assert all(row.slack(v) > -1e-9 for row in found[:2] for v in networks)
        assert found or all(row.holds(u) for row in [*specific[4], *clusters])
        kinds |= {row.kind for row in found}
    assert kinds >= {"specific", "cluster"}


def test_a_rank_cut_removes_the_fractional_vertex_of_three_variables():
    half = Fraction(1, 2)
    c = {("A", "B"): 1, ("A", "C"): 1, ("B", "C"): 1, ("A", "B", "C"): 3 * half}
    u = from_characteristic(Imset(c))
    assert not is_standard(u) and separate(u, "cluster") == []
    cut = separate({members: float(value) for members, value in u.items()})[0]
    assert cut.kind == "rank" and cut.slack(u) < 0
    assert min(cut.slack(v) for v in all_standard_imsets("ABC")) > -1e-9


@pytest.mark.parametrize(
    ("point", "message"),
    [
        ({"A": 0.5}, "breaks an equality"),
        ([1], "a mapping"),
        ({"A": np.nan}, "finite"),
        ({}, "no v"),
    ],
)
def test_a_bad_point_is_refused(point, message):
    with pytest.raises(InputError, match=message):
        separate(point)


def test_one_variable_has_nothing_to_cut():
    relaxed = relax({"a": ["x", "y"]}, formulation="standard", cuts="rank")
    assert relaxed.is_network and not relaxed.rows and separate(relaxed.u) == []


def test_the_command(run, tmp_path):
    random_table(1, 4, rows=2000).to_csv(data := tmp_path / "d.csv", index=False)
    code, printed, _ = run("relax", data, "--cuts", "rank", "--json", "-o", tmp_path / "r.json")
    record = json.loads(printed)
    assert code == 0 and record == json.loads((tmp_path / "r.json").read_text())
    relaxed = relax(data, cuts="rank")
    assert record["bound"] == relaxed.bound and Imset.from_list(record["u"]) == relaxed.u
    assert f"The bound is {relax(data).bound:.4f} for all networks" in run("relax", data)[1]
