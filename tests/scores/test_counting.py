import itertools
import math

import numpy as np
import pandas as pd
import pytest

from imsetlp import BDeu
from imsetlp.data import read_table
from imsetlp.runtime.watch import Watch
from imsetlp.scores.counting import tallies, walk
from imsetlp.scores.subsets import subsets_of
from tests.problems import random_table


@pytest.fixture(autouse=True)
def tallies_on_small_tables(monkeypatch):
    monkeypatch.setattr(walk, "_LEAST_TALLY_WORK", 0)


def slow_value(table, members):
    weights = np.ones(table.rows) if table.weights is None else table.weights
    codes = np.array([np.zeros(table.rows, int), *(table.columns[v].codes for v in members)])
    cells = np.unique(codes, axis=1, return_inverse=True)[1].ravel()
    alpha = 1 / math.prod(len(table.columns[v].states) for v in members)
    return math.fsum(
        math.lgamma(alpha + d) - math.lgamma(alpha) for d in np.bincount(cells, weights)
    )


def assert_counts_right(table, max_size, threads=1):
    n = len(table.columns)
    subsets = subsets_of(n, max_size)
    values = BDeu().set_values(table, subsets, Watch(threads=threads))
    for size in range(max_size + 1):
        for members in itertools.combinations(range(n), size):
            expected = slow_value(table, members)
            assert values[subsets.number(list(members))] == pytest.approx(expected, 1e-11, 1e-9)
    return values


@pytest.mark.parametrize("seed", range(24))
def test_every_set_has_its_value(seed):
    rows, arities = [5, 60, 1500][seed % 3], [(2,), (1, 2, 3), (2, 5, 9), (2, 3, 90)][seed % 4]
    table = read_table(random_table(seed, 6, rows, arities))
    assert_counts_right(table, max_size=1 + seed // 4)


@pytest.mark.parametrize("scale", [1, 1000, 0.37])
def test_weights_count_as_repeated_rows(scale):
    weights = scale * np.random.default_rng(0).integers(5, size=900)
    assert_counts_right(read_table(random_table(1, 6, 900), weights=weights), 4)


@pytest.mark.parametrize("limit", ["MOST_INDICATORS", "_MOST_COUNTS", "_SPARE_WORDS"])
@pytest.mark.parametrize("room", [0, 1000, 12_000])
def test_what_a_tally_has_no_room_for_is_scanned(monkeypatch, limit, room):
    monkeypatch.setattr(tallies, limit, room)
    assert_counts_right(read_table(random_table(3, 7, 900, (2, 4, 9))), 5)


@pytest.mark.parametrize("max_size", [2, 3, 4, 5, 7])
def test_threads_and_tasks_change_no_bit(monkeypatch, max_size):
    table = read_table(random_table(2, 7, 700, (2, 3, 12)))
    whole = BDeu().set_values(table, subsets_of(7, max_size), Watch())
    monkeypatch.setattr(walk, "_LEAST_TASK_WORK", 0)
    assert (assert_counts_right(table, max_size, threads=3) == whole).all()


def test_nine_columns_of_256_states_overflow_nothing():
    distinct = np.random.default_rng(0).integers(256, size=(40, 9))
    frame = pd.DataFrame(np.tile(distinct, (3, 1))).astype(pd.CategoricalDtype(range(256)))
    assert_counts_right(read_table(frame), 9)


def test_tables_too_large_to_index_are_hashed():
    distinct = np.random.default_rng(0).integers(3000, size=(4000, 3))
    frame = pd.DataFrame(np.vstack([distinct, distinct[:, ::-1], distinct])).astype("category")
    assert_counts_right(read_table(frame), 3)
