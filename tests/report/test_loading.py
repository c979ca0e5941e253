import json
from pathlib import Path

import numpy as np
import pytest

import imsetlp
from imsetlp.result import load
from tests.report.examples import GARDEN

RELEASED = Path(__file__).parent / "released"
NOISE = np.random.default_rng(0).normal(size=(2, 80))
MEASURED = {"x": NOISE[0], "y": NOISE[0] + NOISE[1]}


def reloaded(result, folder):
    result.save(folder / "result.json")
    return load(folder / "result.json")


def test_every_part_comes_back(full, awkward, tmp_path):
    for result in (full, awkward):
        again = reloaded(result, tmp_path)
        assert (again, again.to_dict(), repr(again)) == (result, result.to_dict(), repr(result))
        assert again.table is None


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (GARDEN, {"score": imsetlp.BDeu(ess=7, structure_prior=imsetlp.StructurePrior(2.0))}),
        (GARDEN, {"score": "k2", "drop": "post"}),
        (MEASURED, {"score": imsetlp.BGe(alpha_mu=3)}),
        (MEASURED, {"discretize": 3}),
        (MEASURED | {"sign": NOISE[0] > 0}, {}),
    ],
)
def test_a_loaded_result_has_its_criterion_and_fits_alike(data, options, tmp_path):
    result = imsetlp.learn(data, **options)
    again = reloaded(result, tmp_path)
    assert again.to_dict() == result.to_dict()
    assert again.criterion.settings() == result.criterion.settings()
    assert again.fit(data).to_dict() == result.fit(data).to_dict()
    with pytest.raises(imsetlp.InputError, match="does not hold its table"):
        again.fit()


@pytest.mark.parametrize(
    "options",
    [
        {"margins": True, "top": 3, "posterior": True, "knowledge_cost": True},
        {"method": "hc"},
    ],
)
def test_all_that_learn_can_add_comes_back_and_is_reported(options, tmp_path):
    result = imsetlp.learn(GARDEN, knowledge=imsetlp.Knowledge(require="post--rain"), **options)
    again = reloaded(result, tmp_path)
    assert again.to_dict() == result.to_dict()
    again.save(tmp_path / "a.html")
    assert ('id="runners-up"' in (tmp_path / "a.html").read_text()) == ("top" in options)


def test_a_prior_that_was_not_saved_is_asked_for(tmp_path):
    prior = imsetlp.learn(GARDEN).fit(GARDEN).to_discrete()
    result = imsetlp.learn(GARDEN, score=imsetlp.BDe(prior_network=prior), max_parents=1)
    again = reloaded(result, tmp_path)
    assert (again.to_dict(), again.criterion) == (result.to_dict(), None)
    with pytest.raises(imsetlp.InputError, match="does not hold its prior network"):
        again.save(tmp_path / "a.bif", data=GARDEN)
    again.save(tmp_path / "a.bif", data=GARDEN, score=result.criterion)
    assert imsetlp.read_bif(tmp_path / "a.bif").dag == result.dag


@pytest.mark.parametrize(
    "name", ["bge", "every_answer", "heuristic", "score_file", "structure_prior"]
)
def test_results_of_the_first_release_open_whole(name, tmp_path):
    result = load(RELEASED / f"{name}.json")
    saved = json.loads((RELEASED / f"{name}.json").read_text())
    assert result.to_dict() == saved | {"format_version": 2, "proof": result.proof}
    assert (result.criterion is None) == (name == "score_file")
    result.save(tmp_path / "a.html")
    assert "need the data" in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "version 3; upgrade"),
        ({"format": "imsetlp-network"}, "not a result"),
        ({"score": "high"}, "damaged.*score"),
        ({"score": float("nan")}, "damaged"),
        ({"bound": 0.0}, "'gap' does not agree"),
        ({"bound": None, "gap": None}, "'status' does not agree"),
        ({"status": "fine"}, "damaged.*status"),
        ({"standard_imset": []}, "'standard_imset' does not agree"),
        ({"parents": {"A": ["B"], "B": ["A"]}}, "cycle"),
        ({"settings": {}}, "damaged.*score.*settings"),
        ({"margins": [{"from": "rain"}]}, "damaged.*`to`.*margins"),
    ],
)
def test_a_damaged_result_is_refused(full, tmp_path, change, message):
    (tmp_path / "a.json").write_text(json.dumps(full.to_dict() | change))
    with pytest.raises(imsetlp.InputError, match=rf"a\.json: .*{message}"):
        load(tmp_path / "a.json")


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": "imsetlp-result"', b"\x89PNG"])
def test_another_file_is_refused(tmp_path, content):
    (tmp_path / "a.json").write_bytes(content)
    with pytest.raises(imsetlp.InputError, match="not a result"):
        load(tmp_path / "a.json")


def test_show_prints_and_converts(run, full, tmp_path):
    full.save(saved := tmp_path / "result.json")
    assert run("show", saved) == (0, f"{full}\n", "")
    assert run("show", saved, "--json") == (0, saved.read_text(), "")
    code, _, error = run("show", saved, "-o", tmp_path / "a.bif")
    assert (code, "--data" in error) == (2, True)
    assert run("show", saved, "-o", tmp_path / "a.bif", "--data", GARDEN)[0] == 0
    assert imsetlp.read_bif(tmp_path / "a.bif").dag == full.dag
    assert "replace the input" in run("show", saved, "-o", saved)[2]
    assert "are for -o" in run("show", saved, "--data", GARDEN)[2]
    assert "cannot read" in run("show", tmp_path / "absent.json")[2]
