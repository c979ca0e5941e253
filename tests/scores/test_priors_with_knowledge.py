"""`bde` and `lml` against enumeration, together with knowledge, `top` and `margins`."""

import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp import LML, BDe
from tests.knowledge.obeying import Problem, assert_margins, class_of, obeys, random_knowledge
from tests.problems import random_table
from tests.scores.twins import counts, log_beta_ratio, random_network, random_potential

KINDS = ("+->", "-->", "tiers", "+--", "---")


def by_prior_network(rng, frame):
    """Each gives a criterion, and its α on the joint table."""
    network, names = random_network(rng, frame, extra=["hidden"]), [*frame, "hidden"]
    factors = []
    for name in names:
        factors += [network.tables[name], [*map(names.index, (*network.parents[name], name))]]
    p = np.flip(np.einsum(*factors, range(frame.shape[1])))  # Its states run backwards.
    return BDe(ess=6, prior_network=network, prior_smoothing=0.1), 6 * (0.9 * p + 0.1 / p.size)


def by_full_table(rng, frame):
    potential = random_potential(rng, frame)
    return LML(potential), potential.to_numpy().reshape(counts(frame, list(frame)).shape)


def by_cases(rng, frame):
    cases = pd.DataFrame({name: frame[name].array.take(rng.permutation(15)) for name in frame})
    return LML(alpha=0.2, cases=cases), 0.2 + counts(cases, list(frame))


@pytest.mark.parametrize("prior", [by_prior_network, by_full_table, by_cases])
@pytest.mark.parametrize("seed", range(12))
def test_against_enumeration(seed, prior):
    frame, limit = random_table(seed, 4, rows=60), [3, 2][seed % 2]
    criterion, alpha = prior(np.random.default_rng(seed), frame)
    joint = counts(frame, list(frame))

    def local_score(child, parents):
        family = (np.einsum(table, range(4), [*parents, child]) for table in (alpha, joint))
        return log_beta_ratio(*family) if len(parents) <= limit else -np.inf

    problem = Problem(frame, 4, local_score)
    drawn = (random_knowledge(100 * seed + attempt, 4, KINDS) for attempt in range(100))
    knowledge = next(filter(problem.networks, drawn))
    networks = problem.networks(knowledge)
    settings = {"max_parents": limit, "method": ["auto", "ilp"][seed // 2 % 2]}
    result = imsetlp.learn(
        frame, score=criterion, knowledge=knowledge, top=8, margins=True, **settings
    )

    assert result.status == "optimal"
    assert result.score == pytest.approx(networks[0][0], abs=2e-6)
    by_class = {class_of(parents): score for score, parents in networks}
    best = sorted(by_class.values(), reverse=True)[:8]
    assert [each["score"] for each in result.top] == pytest.approx(best, abs=2e-6)
    assert len({class_of(each["parents"]) for each in result.top}) == len(best)
    for each in result.top:
        assert obeys(each["parents"], knowledge)
        assert each["score"] == pytest.approx(problem.score_of(each["parents"]), abs=2e-6)

    assert_margins(result, networks)
