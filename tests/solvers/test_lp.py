"""Both solvers of linear programmes, through random changes, against SciPy's from scratch."""

import numpy as np
import pytest
from scipy.optimize import linprog

from imsetlp.runtime.watch import Watch
from imsetlp.solvers.lp import sparse
from imsetlp.solvers.lp.dense import DenseProgramme
from imsetlp.solvers.lp.sparse import SparseProgramme

both = pytest.mark.parametrize("kind", [DenseProgramme, SparseProgramme])


class Twin:
    """A programme like the master's, highly degenerate, and a plain record of it."""

    def __init__(self, kind, seed, watch=None):
        self.random, self.n = np.random.default_rng(seed), 2 + seed % 7
        self.lp = kind(self.n, watch or Watch())
        self.score, self.matrix = np.array([-1000.0]), np.ones((self.n, 1))
        self.allowed = np.ones(1, bool)
        self.lp.add_columns(self.score, self.matrix.T)

    def entries(self, *shape):
        return self.random.choice([0, 0, 0, 1 / 3, 1 / 2, 1], shape)

    def grow(self):
        count = self.random.integers(1, 25)
        own = np.eye(self.n)[self.random.integers(self.n, size=count)]
        columns = np.hstack([own, self.entries(count, len(self.matrix) - self.n)])
        score = -self.random.integers(6, size=count).astype(float)
        self.lp.add_columns(score, columns)
        self.score, self.allowed = np.append(self.score, score), np.append(self.allowed, own.any(1))
        rows = self.entries(self.random.integers(12), len(self.score))
        rows[:, 0] = 1
        self.lp.add_rows(rows)
        self.matrix = np.vstack([np.hstack([self.matrix, columns.T]), rows])

    def change_bounds(self):
        self.allowed[1:] = self.random.random(len(self.score) - 1) < 0.8
        self.lp.allow_columns(self.allowed)

    def shrink(self, vertex):
        rows = ~vertex.row_is_basic | (self.random.random(len(self.matrix)) < 0.5)
        columns = (abs(vertex.reduced_cost) < 1e-6) | (self.random.random(len(self.score)) < 0.5)
        rows[: self.n] = columns[0] = True
        self.lp.keep(rows, columns)
        self.matrix = self.matrix[rows][:, columns]
        self.score, self.allowed = self.score[columns], self.allowed[columns]

    def checked_vertex(self):
        vertex, n, matrix = self.lp.solve(), self.n, self.matrix
        cuts = matrix[n:]
        bounds = [(0, None if allowed else 0) for allowed in self.allowed]
        best = -linprog(-self.score, -cuts, -np.ones(len(cuts)), matrix[:n], np.ones(n), bounds).fun
        assert [vertex.value, self.score @ vertex.x, -vertex.dual.sum()] == pytest.approx(
            [best] * 3, abs=1e-6
        )
        assert matrix[:n] @ vertex.x == pytest.approx(1)
        assert np.append(cuts @ vertex.x - 1, vertex.x).min() > -1e-7
        assert vertex.x[~self.allowed] == pytest.approx(0, abs=1e-7)
        assert (self.score + vertex.dual @ matrix)[self.allowed].max() < 1e-7
        assert vertex.dual[n:].min(initial=0) > -1e-7
        return vertex


@both
@pytest.mark.parametrize("seed", range(25))
def test_every_vertex_is_optimal(kind, seed, monkeypatch):
    twin = Twin(kind, seed)
    monkeypatch.setattr(DenseProgramme, "_start_afresh", lambda _: pytest.fail("it had to restart"))
    for _ in range(12):
        twin.grow()
        if twin.random.random() < 0.5:
            twin.change_bounds()
        twin.shrink(twin.checked_vertex())


@pytest.mark.parametrize("seed", range(10))
def test_huge_scores_only_scale_the_optimum(seed, monkeypatch):
    plain, add_columns = Twin(DenseProgramme, seed), DenseProgramme.add_columns
    for _ in range(5):
        plain.grow()
    monkeypatch.setattr(
        DenseProgramme,
        "add_columns",
        lambda lp, score, matrix: add_columns(lp, 7e9 * score, matrix),
    )
    huge = Twin(DenseProgramme, seed)
    for _ in range(5):
        huge.grow()
    assert huge.lp.solve().value / 7e9 == pytest.approx(plain.checked_vertex().value, abs=1e-6)


@pytest.mark.parametrize("error", [1e-3, np.nan])
def test_a_spoilt_tableau_is_built_again(error):
    twin = Twin(DenseProgramme, 3)
    twin.grow()
    twin.checked_vertex()
    twin.lp._tableau.values += error
    twin.checked_vertex()


@both
def test_a_long_run_goes_on_until_the_watch_stops(kind, monkeypatch):
    monkeypatch.setattr(sparse, "_UNWATCHED_PIVOTS", 1)
    going, stopped = Twin(kind, 5), Twin(kind, 5, watch := Watch())
    for twin in [going, stopped] * 5:
        twin.grow()
    watch.halt("interrupted")
    assert going.checked_vertex().x.any()
    assert not stopped.lp.solve().x.any()
