import itertools

import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp.data import read_table
from imsetlp.data.table import blanks_of, entries_of
from imsetlp.networks.fitted.structural_em import structural_em
from imsetlp.runtime.watch import Watch
from tests.networks.fitted.examples import with_blanks


def search(table, criterion, start):
    return imsetlp.learn(table, score=criterion, max_parents=2, threads=1).dag


def learnt(frame, watch=None, solve=search):
    return structural_em(read_table(frame, blanks=True), None, watch or Watch(), solve, seed=0)


def pairs(dag):
    return {frozenset(arrow) for arrow in dag.arrows}


def chain(random, rows, kinds):
    """Each variable follows the one before: a category for each "c", else a measurement."""
    columns, value = {}, random.normal(size=rows)
    for k, kind in enumerate(kinds):
        value = random.normal(0.85 * value, 0.55)
        value = np.sign(value) if kind == "c" else value
        columns[f"v{k}"] = np.where(value > 0, "yes", "no") if kind == "c" else value
    return pd.DataFrame(columns)


@pytest.mark.parametrize("kinds", ["c" * 9, "m" * 7, "cmmm"])
def test_a_chain_is_found_with_a_fifth_of_its_cells_blank(kinds):
    random = np.random.default_rng(0)
    data = with_blanks(chain(random, 700, kinds), random, 0.2)
    found = learnt(data)
    assert pairs(found.dag) == set(map(frozenset, itertools.pairwise(data)))
    assert (found.blanks, found.table.blanks) == (data.isna().sum(axis=None).sum(), 0)
    for before, after in zip(
        read_table(data, blanks=True).columns, found.table.columns, strict=True
    ):
        present = ~blanks_of(before)
        assert np.array_equal(entries_of(before)[present], entries_of(after)[present])


def test_columns_that_are_blank_together_are_not_joined():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.choice(["p", "q"], (500, 3)), columns=list("abc"))
    data.loc[random.random(500) < 0.4, ["a", "b"]] = None
    assert not learnt(data).dag.arrows


def test_filled_in_cells_do_not_keep_the_edge_that_filled_them():
    """In their 16 common rows the columns agree by chance, too weakly to pay for an edge."""
    a, b = list("ppppppqqqqqqppqq"), list("ppppppqqqqqqqqpp")
    rest = list("pq" * 300)
    data = pd.DataFrame({"a": a + rest + [None] * 600, "b": b + [None] * 600 + rest})

    def joined(table, criterion, start):
        return imsetlp.DAG({"a": [], "b": ["a"]})

    prior = imsetlp.BDeu(structure_prior=imsetlp.StructurePrior(edge_cost=2))
    found = structural_em(read_table(data, blanks=True), prior, Watch(), joined, seed=0)
    assert not search(found.table, found.criterion, None).arrows and found.settled


def test_a_stopped_run_starts_no_further_round():
    random, watch = np.random.default_rng(0), Watch()

    def interrupted(table, criterion, start):
        watch.halt("interrupted")
        return search(table, criterion, start)

    found = learnt(with_blanks(chain(random, 100, "cc"), random, 0.2), watch, interrupted)
    assert (found.rounds, found.settled, found.table.blanks) == (2, False, 0)


@pytest.mark.parametrize("kinds", ["c" * 8, "m" * 6, "cmmm"])
def test_learn_uses_incomplete_rows_by_default_and_claims_no_proof(kinds, tmp_path):
    random = np.random.default_rng(1)
    data = with_blanks(chain(random, 700, kinds), random, 0.15)
    result = imsetlp.learn(data, margins=True)
    assert pairs(result.dag) == set(map(frozenset, itertools.pairwise(data)))
    assert (result.status, result.bound, result.imputation.exact) == ("unproven", None, True)
    assert result.imputation.blanks == result.table.blanks == data.isna().to_numpy().sum()
    assert "filled-in" in result.covers
    assert result.fit().sample(5, seed=0).shape == (5, len(kinds))
    assert imsetlp.learn(data, missing="drop").status == "optimal"
    with pytest.raises(imsetlp.InputError, match="--missing drop"):
        imsetlp.learn(data, certificate=tmp_path / "proof.json")
