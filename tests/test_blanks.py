"""Tables with blanks, through `learn` and the commands around it."""

import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp import InputError

CHAIN = {frozenset("ab"), frozenset("bc")}


def chain_with_blanks(rows, seed=0, labels=("lo", "mid", "hi")):
    """a – b – c, with d apart, and a tenth of the cells blank."""
    random = np.random.default_rng(seed)
    codes = random.integers(len(labels), size=(4, rows))
    for child in (1, 2):
        codes[child] = np.where(random.random(rows) < 0.7, codes[child - 1], codes[child])
    frame = pd.DataFrame(np.array(labels, object)[codes.T], columns=list("abcd"))
    return frame.mask(random.random(frame.shape) < 0.1)


def skeleton(dag):
    return set(map(frozenset, dag.arrows))


@pytest.mark.parametrize("seed", range(3))
def test_counts_give_the_network_of_their_rows(seed):
    counts = chain_with_blanks(10_000, seed).value_counts(dropna=False).rename("n").reset_index()
    result = imsetlp.learn(counts, weights="n")
    assert skeleton(result.dag) == CHAIN
    assert result.data["rows"] == len(counts)
    assert result.imputation.blanks == counts.isna().sum().sum()


def test_too_many_counted_cases_are_refused_with_advice_that_works():
    survey = chain_with_blanks(400).assign(w=20_000)
    with pytest.raises(InputError, match="--weighting relative"):
        imsetlp.learn(survey, weights="w")
    assert skeleton(imsetlp.learn(survey, weights="w", weighting="relative").dag) == CHAIN


def test_the_next_step_promises_no_proof_that_cannot_be_had():
    frame = chain_with_blanks(200)
    assert f"keeps {len(frame.dropna())} of 200" in imsetlp.learn(frame).proof.next_step
    assert "proof" not in imsetlp.learn(frame, method="hc").proof.next_step
    frame.loc[:99, "a"] = frame.loc[100:, "d"] = None
    assert "--missing drop" not in imsetlp.learn(frame).proof.next_step


def test_a_bad_start_is_refused_before_the_blanks_are_filled_in(monkeypatch):
    monkeypatch.delattr("imsetlp.networks.fitted.structural_em.structural_em")
    with pytest.raises(InputError, match="the start"):
        imsetlp.learn(chain_with_blanks(50), start="[a][z|a]")


def test_a_column_of_ticks_is_named():
    frame = chain_with_blanks(200)
    frame["tick"] = np.where(frame["a"] == "hi", "yes", None)
    assert "Only one state besides blanks, and so no edges: tick." in str(imsetlp.learn(frame))
    assert frozenset(["a", "tick"]) in skeleton(imsetlp.learn(frame, missing="level").dag)


def test_a_comparison_says_what_dropping_rows_would_cost():
    frame = chain_with_blanks(200)
    with pytest.raises(InputError, match=f"needed here.* keeps {len(frame.dropna())} of 200 rows"):
        imsetlp.compare(frame)
    assert imsetlp.compare(frame, "hc", missing="drop").data["rows"] == len(frame.dropna())


def test_the_bootstrap_uses_incomplete_rows_and_resumes():
    frame = chain_with_blanks(400)
    frame.loc[:199, "a"] = frame.loc[200:, "d"] = None
    found = imsetlp.bootstrap(frame, resamples=3, workers=1)
    assert skeleton(found.dag) == CHAIN
    assert set(found.statuses) == {"unproven"}
    assert found.result.score == imsetlp.learn(frame).score
    assert "fills in its own blanks" in str(found)
    assert imsetlp.bootstrap(frame, resamples=2, workers=1, resume=found).graphs == found.graphs[:2]


def test_the_report_tells_of_the_blanks_and_lists_no_surcharges(tmp_path):
    imsetlp.learn(chain_with_blanks(200)).save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Structural EM filled in" in page
    assert "surcharges as in the saved result" in page
