"""The compiled scores of a family's neighbours, against the criteria themselves."""

import ctypes

import numpy as np
import pytest

from tests.solvers.test_no_limit import discrete_problem, gaussian_problem

FUNCTION = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)


@pytest.mark.parametrize("seed", range(24))
def test_every_removal_and_every_gainful_addition_is_exact(seed):
    problem, rng = [discrete_problem, gaussian_problem][seed % 2](seed), np.random.default_rng(seed)
    n, parents = len(problem.names), []
    scorer = problem.forms.neighbour_scorer(np.where(np.eye(n), -np.inf, problem.arrow_scores))
    function, state = scorer.callee.callback
    for _ in range(6):
        # Each family shares some first parents with the last, which the scorer makes use of.
        parents = list(
            dict.fromkeys([*parents[: rng.integers(4)], *rng.integers(n, size=2).tolist()])
        )
        child = int(rng.choice(np.setdiff1d(range(n), parents)))
        scorer.request.parents[: len(parents)] = parents
        score = FUNCTION(function)(state, child, len(parents))
        assert score == pytest.approx(problem.local_score(child, parents), abs=1e-5)
        for other in set(range(n)) - {child}:
            gain = problem.local_score(child, sorted(set(parents) ^ {other})) - score
            if other in parents or max(gain, scorer.request.gains[other]) > 1e-5:
                assert scorer.request.gains[other] == pytest.approx(gain, abs=1e-5)
