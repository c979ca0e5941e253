"""Each formulation on each solver, against enumeration."""

import numpy as np
import pandas as pd
import pytest

from imsetlp import BIC, InputError, data_vector, learn
from imsetlp.mip.characteristic import characteristic_formulation
from imsetlp.mip.family import FamilyFormulation
from imsetlp.mip.formulations import formulate
from imsetlp.mip.generation import RowGeneration
from imsetlp.mip.solver import Solver
from imsetlp.mip.standard import StandardFormulation
from imsetlp.problem import pose
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import LocalScores, any_network
from imsetlp.solvers.branch_and_cut.cuts import blank_cuts
from imsetlp.solvers.listing import listed_families
from imsetlp.solvers.solve import Search, root_cuts
from tests.enumeration import all_dags
from tests.problems import (
    best_by_enumeration,
    families_from,
    random_scores,
    random_table,
    slow_bdeu,
    slow_bic,
)

FORMULATIONS = ["standard", "characteristic", "family"]


@pytest.fixture(scope="module", params=["highs", "cbc", "scip"])
def solver(request):
    with Solver(request.param) as started:
        yield started


@pytest.fixture
def unaided(monkeypatch):
    """Take the heuristics away, so that the network has to come from the solver."""
    monkeypatch.setattr("imsetlp.mip.generation.Annealer", lambda *_: None)


def stated(name, data, score="bdeu", max_parents=None):
    problem = pose(data, score, max_parents, Watch())
    scores = listed_families(problem, Watch())
    return formulate(name, problem, scores, Watch()), scores


def solved(formulation, solver):
    no_cuts = blank_cuts(0, len(formulation.scores.names))
    choice, score, bound = RowGeneration(formulation, solver, Watch()).run(no_cuts)
    assert bound == pytest.approx(score, abs=1e-6)
    return formulation.scores.dag(choice), score


def point_of(formulation, dag):
    names, families = formulation.scores.names, formulation.scores.families
    return formulation.values_of(
        np.array(
            [
                set(dag.parents[names[child]]) == {names[p] for p in families.parents_of(family)}
                for family, child in enumerate(families.child)
            ],
            float,
        )
    )


@pytest.mark.parametrize("name", FORMULATIONS)
@pytest.mark.parametrize(
    ("seed", "n", "limit"), [(0, 3, 2), (1, 4, 3), (2, 4, 1), (3, 5, 2), (4, 5, 4)]
)
def test_tables_agree_with_enumeration(solver, unaided, name, seed, n, limit):
    frame, (criterion, slow) = (
        random_table(seed, n),
        [("bdeu", slow_bdeu), ("bic", slow_bic)][seed % 2],
    )

    def local(child, parents):
        allowed = len(parents) <= limit
        return slow(frame, f"X{child}", [f"X{p}" for p in parents]) if allowed else -np.inf

    dag, score = solved(stated(name, frame, criterion, limit)[0], solver)
    assert score == pytest.approx(best_by_enumeration(n, local), abs=1e-7)
    assert score == pytest.approx(sum(slow(frame, *family) for family in dag.parents.items()))


@pytest.mark.parametrize("seed", range(12))
def test_listed_scores_with_near_ties_agree_with_enumeration(solver, unaided, seed):
    listed = random_scores(seed, 4)
    if seed % 3 == 1:
        del listed[0, ()]
    scores = LocalScores(tuple("ABCD"), families_from(4, listed))
    best = best_by_enumeration(4, lambda *family: listed.get(family, -np.inf))
    equivalent = seed % 6 == 1
    for formulation in [FamilyFormulation] + equivalent * [characteristic_formulation]:
        assert solved(formulation(scores), solver)[1] == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_characteristic_keeps_to_a_sparse_list_of_families(solver, unaided, seed):
    rng, listed = np.random.default_rng(seed), random_scores(1 + 6 * seed, 7)
    families = families_from(7, {k: v for k, v in listed.items() if not k[1] or rng.random() < 0.5})
    formulation = characteristic_formulation(LocalScores(tuple("ABCDEFG"), families))
    best = Search(families, Watch()).run("dp", 0).score
    assert solved(formulation, solver)[1] == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("name", FORMULATIONS)
def test_every_network_meets_the_rows_and_has_its_score(name):
    formulation, scores = stated(name, random_table(1, 4, rows=2000))
    model, families = formulation.model, formulation.scores.families
    cuts = root_cuts(scores.families, Watch())
    rows = [*model.rows, *formulation.first_rows(), *formulation.rank_rows(cuts)]
    index = {(c, tuple(families.parents_of(f))): f for f, c in enumerate(families.child)}
    dags = [dag for dag in all_dags(4) if all(family in index for family in enumerate(dag))]
    assert len(dags) > 10 and cuts.size
    for dag in dags:
        x = np.bincount([index[family] for family in enumerate(dag)], minlength=families.size)
        values = formulation.values_of(x.astype(float))
        assert model.constant + model.costs @ values == pytest.approx(families.score @ x)
        assert max(row.violation(values) for row in rows) < 1e-9
        assert all(c.lower <= v <= c.upper for c, v in zip(model.columns, values, strict=True))
        weights, _ = formulation.family_weights(values)
        assert (any_network(families.take(weights == 1)) >= 0).all()


def test_the_standard_objective_is_the_data_vector():
    t = data_vector(random_table(1, 4))
    model = StandardFormulation(t).model
    assert model.constant == pytest.approx(t.saturated)
    assert len(model.columns) == 16
    for column in model.columns:
        members = [t.names[int(v)] for v in column.name.split("_")[1:] if v]
        assert column.cost == pytest.approx(-t[members], abs=1e-9)


@pytest.mark.parametrize("name", FORMULATIONS)
@pytest.mark.parametrize("table", ["alarm_1000", "barley_1000"])
def test_bic_cancels_on_wide_tables(corpus, name, table):
    frame = pd.read_csv(corpus / "discrete" / f"{table}.csv", dtype="category", na_filter=False)
    result = learn(frame, score=BIC(), max_parents=2)
    formulation, _ = stated(name, frame, BIC(), 2)
    model = formulation.model
    objective = model.constant + model.costs @ point_of(formulation, result.dag)
    assert objective == pytest.approx(result.score, abs=1e-7)


def test_bic_cancels_when_the_whole_set_is_ruinous(solver):
    frame = random_table(0, 4, noise=0.05)
    for name in ("X0", "X1", "X2"):
        frame[name] = frame[name].cat.add_categories(range(10, 3000))
    best = learn(frame, score=BIC()).score
    assert solved(stated("standard", frame, BIC())[0], solver)[1] == pytest.approx(best, abs=1e-6)


def test_scores_that_are_not_equivalent_are_refused():
    listed = {(0, ()): -5, (0, (1,)): -3, (1, ()): -5, (1, (0,)): -3.001}
    with pytest.raises(InputError, match=r"score-equivalent.*0\.001.*--formulation family"):
        characteristic_formulation(LocalScores(("A", "B"), families_from(2, listed)))
