import html
import json
import pickle
from dataclasses import replace

import pandas as pd
import pytest

import imsetlp
from imsetlp.report.claims import networks_within, proof_of
from imsetlp.result import load
from imsetlp.result_parts import Imputation, Settings
from tests.report.examples import GARDEN


@pytest.fixture(scope="module")
def result():
    return imsetlp.learn(GARDEN, top=3, margins=True, posterior=True)


def first_line(result):
    return repr(result).splitlines()[0]


def test_parts_are_read_by_attribute_and_by_key(result):
    for each in (result, pickle.loads(pickle.dumps(result)), result.from_dict(result.to_dict())):
        margin = each.margins[0]
        assert (margin.tail, margin.head) == (margin["from"], margin["to"]) == each.dag.arrows[0]
        assert each.top[0].parents == each.top[0]["parents"] == each.parents
        assert each.ranking.edge_shares[0].share == each.ranking["edge_shares"][0]["share"]
        assert each.posterior.arrows[0].probability == each.posterior["arrows"][0]["probability"]
        assert (each.settings.top, each.settings.seed, "seed" in each.settings) == (3, None, False)


def test_parts_serve_wherever_a_dict_does(result):
    assert json.loads(json.dumps(result.margins)) == result.margins
    assert list(pd.DataFrame(result.margins))[:2] == ["from", "to"]


@pytest.mark.parametrize(
    ("options", "scope"),
    [
        ({}, "all networks"),
        ({"max_parents": 1}, "networks with at most 1 parent"),
        ({"knowledge": imsetlp.Knowledge(roots="rain")}, "all networks, given the knowledge"),
    ],
)
def test_a_proven_result_names_the_networks_that_it_beats(options, scope):
    result = imsetlp.learn(GARDEN, **options)
    assert first_line(result) == f"This network is optimal among {scope}."
    assert (result.proof.max_parents, result.proof.next_step) == (None, None)


def test_an_unproven_result_says_what_was_proved_and_covered(result, tmp_path):
    proof = proof_of("unproven", result.settings, max_parents=4)
    unproven = replace(
        result, status="unproven", bound=None, proof=proof, covers=networks_within(4)
    )
    assert first_line(unproven) == (
        "This network is unproven, but no network with at most 4 parents scores more."
    )
    assert proof.next_step in repr(unproven)
    assert repr(unproven).count(", among networks with at most 4 parents") == 2
    unproven.save(tmp_path / "a.json")
    assert load(tmp_path / "a.json") == unproven


def test_an_optimum_of_version_1_holds_within_its_limit(result):
    old = result.to_dict() | {"format_version": 1, "settings": result.settings | {"max_parents": 2}}
    del old["proof"]
    opened = imsetlp.Result.from_dict(old)
    assert first_line(opened) == "This network is optimal among networks with at most 2 parents."


def test_the_reading_the_criterion_and_the_blanks_are_reported_and_saved(result, tmp_path):
    told = replace(
        result,
        data=result.data | {"notes": ["Left out: <id>\a"]},
        settings=Settings(result.settings, score=result.settings.score | {"description": "BDeu!"}),
        imputation=Imputation(blanks=1812, rounds=4, settled=True, exact=False),
    )
    told.save(tmp_path / "a.json")
    (loaded := load(tmp_path / "a.json")).save(tmp_path / "a.html")
    page = html.unescape((tmp_path / "a.html").read_text())
    blanks = "1,812 blank cells in 4 rounds; the last search was not exact"
    for words in (r"Left out: <id>\x07", "BDeu!", blanks):
        assert words in repr(loaded) and words in page
