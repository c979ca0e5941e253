"""Penalties that dwarf the scores give the right optimum, or a refusal that names them."""

import pytest

from imsetlp import InputError, LocalScore, SetScore, data_vector, learn
from tests.problems import best_by_enumeration, random_table

FRAME = random_table(1, 5)
PAIRS = [{"X0", "X1"}, {"X1", "X4"}, {"X2", "X3"}]


@pytest.fixture(scope="module")
def t():
    return data_vector(FRAME)


def check_optimum(local_score, score, formulation):
    result = learn(FRAME, score=score, formulation=formulation)
    best = best_by_enumeration(5, lambda v, own: local_score(f"X{v}", {f"X{p}" for p in own}))
    assert result.status == "optimal"
    assert result.score == pytest.approx(best, rel=1e-12, abs=1e-6)


@pytest.mark.parametrize(
    ("penalty", "needy"), [(1e15, {"X0", "X1", "X2"}), (1e12, set(FRAME)), (1e25, set(FRAME))]
)
def test_a_penalty_for_having_no_parent(t, penalty, needy):
    def local_score(child, parents):
        return t[parents | {child}] - t[parents] - penalty * (child in needy and not parents)

    check_optimum(local_score, LocalScore(local_score), "family")


@pytest.mark.parametrize("formulation", ["standard", "characteristic", "family"])
def test_a_reward_for_edges(t, formulation):
    def value(names):
        return t[names] + 1e25 * sum(pair <= names for pair in PAIRS)

    check_optimum(lambda v, own: value(own | {v}) - value(own), SetScore(value), formulation)


def test_penalties_that_would_have_to_cancel_are_refused(t):
    score = SetScore(lambda names: t[names] - 1e12 * sum(pair <= names for pair in PAIRS))
    with pytest.raises(InputError, match=r"a cost of \de\+12.*smaller penalties.*--formulation"):
        learn(FRAME, score=score, formulation="standard")
