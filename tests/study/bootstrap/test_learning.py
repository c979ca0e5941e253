from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp.data import read_table
from imsetlp.interop import read_graph
from imsetlp.learn import answer
from imsetlp.request import Request
from imsetlp.runtime.watch import Watch
from imsetlp.solvers.branch_and_cut.search import BranchAndCut
from imsetlp.solvers.listing import plain_listing
from imsetlp.study.bootstrap import learning
from imsetlp.study.resampling import Resampler
from tests.problems import random_table

LEARNER = learning.ResampleLearner(imsetlp.BDeu(), "auto", None)


@pytest.fixture
def no_full_listing(monkeypatch):
    """Sets of more than four parents are out of reach, as they would be in a larger table."""

    def seconds(_problem, limit, _watch):
        return 0.0 if limit <= 4 else np.inf

    for module in ("solvers.listing", "solvers.best_network", "study.bootstrap.learning"):
        monkeypatch.setattr(f"imsetlp.{module}.listing_seconds", seconds)
    monkeypatch.setattr("imsetlp.solvers.best_network.cheapest_listing", plain_listing)


@pytest.mark.parametrize("seed", range(6))
def test_a_resample_is_as_good_as_its_proof_says(seed, no_full_listing):
    frame = random_table(seed, 7, 300)
    resample = replace(LEARNER, limits=[(1, 2), (3, 4)][seed % 2]).learn(read_table(frame))
    score = imsetlp.evaluate(frame, read_graph(resample.graph), score="bdeu").score
    within = imsetlp.learn(frame, score="bdeu", max_parents=resample.proved_limit, method="dp")
    assert resample.status == "unproven" and resample.proved_limit in (2, 3, 4)
    assert score >= within.score - 1e-6


@pytest.mark.parametrize("limits", [(1,), (2,), (3,)])
def test_parents_beyond_the_limit_are_found(limits):
    """Nothing gains under a limit of 1, and the network presses against one of 2."""
    a, b, c = np.random.default_rng(0).integers(2, size=(3, 400))
    frame = pd.DataFrame({"a": a, "b": b, "c": c, "odd": a ^ b}).astype("category")
    resample = replace(LEARNER, limits=limits).learn(read_table(frame))
    assert len(resample.graph.arrows) == 2
    assert resample[1:] == (("unproven", 3) if limits == (3,) else ("optimal", None))


def test_limits_are_tried_only_where_the_full_proof_is_out_of_reach():
    assert LEARNER.after_trying(read_table(random_table(0, 7))).limits == ()


def test_the_first_resample_sets_the_limits_and_spares_the_others(no_full_listing, monkeypatch):
    first, requests = read_table(random_table(0, 7, 300)), []
    assert replace(LEARNER, max_parents=None).after_trying(first).limits == ()
    assert (learner := LEARNER.after_trying(first)).limits == (4,)
    monkeypatch.setattr(
        learning,
        "answer",
        lambda *given, **more: requests.append(given[4]) or answer(*given, **more),
    )
    assert learner.learn(first).proved_limit == 4
    assert requests == [Request(), learning._SHORT_SEARCH]


@pytest.mark.parametrize("seed", range(3))
def test_the_cuts_of_the_whole_table_start_a_resample_and_keep_its_optimum(seed, monkeypatch):
    table, run, given = read_table(random_table(seed, 12, 400)), BranchAndCut.run, []
    question = imsetlp.BDeu(), 3, None, Request(method="ilp")
    _, cuts = answer(table, *question, Watch())
    resample = Resampler(table).resample(np.random.default_rng(seed))
    monkeypatch.setattr(BranchAndCut, "run", lambda *own: given.append(own[1]) or run(*own))
    result, _ = answer(resample, *question, Watch(), cuts=cuts)
    exact = imsetlp.learn(resample, score="bdeu", max_parents=3, method="dp")
    assert max(own.size for own in given) > 0
    assert (result.status, result.score) == ("optimal", pytest.approx(exact.score, abs=1e-6))


def test_what_is_proved_is_said_saved_and_resumed(tmp_path):
    frame = random_table(0, 3)
    found = imsetlp.bootstrap(frame, resamples=3, workers=1)
    assert found.proved_limits == (None,) * 3
    found = replace(found, statuses=("unproven",) * 3, proved_limits=(5, None, 4))
    assert "In 2 of them, no network with at most 4 parents scores more." in repr(found)
    found.save(path := tmp_path / "b.json")
    assert imsetlp.bootstrap(frame, resamples=3, resume=path).proved_limits == (5, None, 4)
