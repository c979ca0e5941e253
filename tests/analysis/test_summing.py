import math
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from imsetlp import InputError
from imsetlp.analysis.summing import DagSpace, DagSum
from tests.enumeration import all_dags

GO = np.zeros(1, np.bool_)


def space_of(scores, adjacent=()):
    """From scores[child, mask], with those of sets that hold the child left out."""
    n, masks = len(scores), np.arange(scores.shape[1])
    parents = np.array([masks[masks >> v & 1 == 0] for v in range(n)])
    partners = np.zeros(n, np.int64)
    for a, b in adjacent:
        partners[[a, b]] |= [1 << b, 1 << a]
    return DagSpace(parents, np.take_along_axis(scores, parents, 1), partners)


def enumerated(scores, adjacent):
    n = len(scores)
    masks = np.array([[sum(1 << p for p in parents) for parents in dag] for dag in all_dags(n)])
    arrows, logs = masks[:, :, None] >> np.arange(n) & 1, scores[np.arange(n), masks].sum(axis=1)
    for a, b in adjacent:
        logs[arrows[:, a, b] + arrows[:, b, a] == 0] = -np.inf
    return logs, arrows


@pytest.mark.parametrize("seed", range(60))
def test_sums_agree_with_enumeration(seed):
    random = np.random.default_rng(seed)
    n, spread = 1 + seed % 5, [0, 1, 30, 5000][seed % 4]
    # Few distinct values give ties at every scale.
    scores = spread * random.integers(-2, 3, (n, 2**n)) - random.uniform(0, 1e5, (n, 1))
    scores += random.normal(size=scores.shape) * (seed % 3 == 0)
    scores[random.random(scores.shape) < random.choice([0, 0.4])] = -np.inf
    adjacent = [pair for pair in combinations(range(n), 2) if random.random() < 0.4 * (seed > 24)]
    logs, arrows = enumerated(scores, adjacent)
    found = DagSum(space_of(scores, adjacent), GO)
    if logs.max() == -np.inf:
        assert (found.total, found.log_total) == (0, -math.inf)
    else:
        assert found.log_total == pytest.approx(logsumexp(logs), abs=1e-9, rel=0)
        expected = np.tensordot(softmax(logs), arrows, 1)
        np.testing.assert_allclose(found.arrow_probabilities(), expected, atol=1e-9)


def robinson(n, odds):
    """Σ odds^arrows over all DAGs, exactly."""
    sums = [1]
    for m in range(1, n + 1):
        terms = [
            math.comb(m, k) * (1 + odds) ** (k * (m - k)) * sums[m - k] for k in range(1, m + 1)
        ]
        sums.append(sum(terms[::2]) - sum(terms[1::2]))
    return sums[n]


def test_the_twin_counts_as_enumeration_does():
    assert [robinson(n, 1) for n in range(1, 6)] == [len(all_dags(n)) for n in range(1, 6)]


# The sparser the graphs, the more sinks they have, and the worse the cancellation.
@pytest.mark.parametrize(
    ("n", "odds"),
    [(12, 1), (14, 1), (16, 1), (13, 10**9), (14, Fraction(1, 30)), (16, Fraction(1, 10**6))],
)
def test_many_variables_against_exact_arithmetic(n, odds):
    sizes = np.bitwise_count(np.arange(2**n)).astype(float)
    found = DagSum(space_of(np.tile(sizes * math.log(odds) - 0.3, (n, 1))), GO)
    exact, step = Fraction(robinson(n, odds)), Fraction(1, 10**30)
    log_exact = math.log(exact.numerator) - math.log(exact.denominator) - 0.3 * n
    assert found.log_total == pytest.approx(log_exact, abs=1e-9, rel=0)
    mean_arrows = (robinson(n, odds * (1 + step)) / exact - 1) / step
    expected = float(mean_arrows / (n * (n - 1))) * (1 - np.eye(n))
    np.testing.assert_allclose(found.arrow_probabilities(), expected, atol=1e-10, rtol=0)


def test_a_spoilt_sum_is_refused():
    found = DagSum(space_of(np.zeros((3, 8))), GO)
    found._totals[3, 0] *= 1.001
    with pytest.raises(InputError, match="accurate"):
        found.arrow_probabilities()


@pytest.mark.filterwarnings("error")
def test_a_stopped_sum_warns_of_nothing():
    assert not DagSum(space_of(np.zeros((3, 8))), ~GO).arrow_probabilities().any()
