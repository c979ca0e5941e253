import json

import numpy as np
import pandas as pd
import pytest

import imsetlp
from imsetlp import BIC, BDeu, InputError, learn
from tests.problems import best_by_enumeration, random_table, slow_bdeu, slow_bic

METHODS = ["ilp", "dp"]


def rescored(frame, result, slow=slow_bdeu):
    return sum(slow(frame, child, parents) for child, parents in result.parents.items())


@pytest.mark.parametrize("seed", range(24))
def test_the_optimum_is_that_of_all_dags(seed):
    n, limit = 2 + seed % 4, [None, 1, 2][seed % 3]
    criterion, slow = [(BDeu(), slow_bdeu), (BIC(), slow_bic)][seed // 12]
    frame = random_table(seed, n)

    def local_score(child, parents):
        allowed = limit is None or len(parents) <= limit
        return slow(frame, f"X{child}", [f"X{v}" for v in parents]) if allowed else -np.inf

    best = best_by_enumeration(n, local_score)
    for method in METHODS:
        result = learn(frame, score=criterion, max_parents=limit, method=method)
        assert result.status == "optimal"
        assert [result.score, result.bound, rescored(frame, result, slow)] == pytest.approx(
            [best] * 3, abs=1e-6
        )


@pytest.mark.parametrize("seed", range(18))
def test_the_methods_agree_on_tables(seed):
    frame = random_table(seed, 6 + seed // 2, rows=[30, 1000][seed % 2])
    ilp, dp = (learn(frame, max_parents=3, method=method) for method in METHODS)
    assert ilp.status == dp.status == "optimal"
    assert ilp.score == pytest.approx(dp.score, abs=1e-6)


def test_more_than_64_variables():
    frame = random_table(0, 70, rows=300, arities=(2,))
    result = learn(frame, max_parents=2, score="bdeu")
    assert result.status == "optimal"
    assert rescored(frame, result) == pytest.approx(result.score)
    reversed_names = frame.set_axis(frame.columns[::-1], axis=1)
    assert learn(reversed_names, max_parents=2, score="bdeu").score == pytest.approx(
        result.score, abs=1e-6
    )


def test_a_tree_on_80_variables_is_the_best_spanning_forest():
    from scipy.sparse.csgraph import minimum_spanning_tree

    frame = random_table(1, 80, rows=60)
    alone = {name: slow_bdeu(frame, name, []) for name in frame}
    gain = [[slow_bdeu(frame, a, [b]) - alone[a] if a < b else 0 for b in frame] for a in frame]
    best = sum(alone.values()) - minimum_spanning_tree(-np.maximum(gain, 0)).sum()
    assert learn(frame, max_parents=1, score="bdeu").score == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_ties_break_alike_whatever_the_order_and_the_threads(method):
    frame = random_table(3, 8).astype(str)
    frame = frame.assign(twin=frame.X1, triplet=frame.X1, other=frame.X5)
    first = learn(frame, method=method, threads=1)
    for seed in range(4):
        shuffled = frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        again = learn(shuffled, method=method, threads=1 + seed)
        assert (again.parents, again.score) == (first.parents, first.score)


def test_a_declared_state_counts_even_if_unseen():
    frame = random_table(0, 3)
    wider = frame.assign(X0=frame.X0.cat.add_categories([7]))
    result = learn(wider, score="bdeu")
    assert result.score == pytest.approx(rescored(wider, result))
    assert result.score < learn(frame, score="bdeu").score


def test_arrays_and_integer_names():
    array = random_table(0, 4).to_numpy(int)
    result = learn(array)
    assert list(result.parents) == ["0", "1", "2", "3"]
    assert learn(pd.DataFrame(array)).parents == result.parents


@pytest.mark.parametrize("score", ["bdeu", "bic"])
@pytest.mark.parametrize("seed", range(4))
def test_a_constant_column_stays_isolated(score, seed):
    frame = random_table(seed, 6, rows=3000, arities=(2, 3, 7))
    result = learn(frame.assign(A="same", Z="same"), score=score, max_parents=3)
    assert not {"A", "Z"} & {name for arrow in result.dag.arrows for name in arrow}
    assert result.score == pytest.approx(learn(frame, score=score, max_parents=3).score)


def test_one_column_and_one_row():
    assert learn({"a": ["x", "y", "y"]}).parents == {"a": []}
    assert learn({"a": ["x"], "b": ["y"]}, score="bic").parents == {"a": [], "b": []}


def test_a_duplicated_column_is_linked_to_its_twin_alone():
    frame = random_table(0, 4, rows=500, noise=1)
    assert learn(frame.assign(twin=frame.X0), score="bic").essential_graph.edges == (
        ("X0", "twin"),
    )


def test_the_result_and_its_json(tmp_path):
    frame = random_table(5, 6, rows=500).assign(lonely="x")
    result = learn(frame, score=BDeu(ess=2), max_parents=2, time_limit=60, threads=1)
    result.save(tmp_path / "result.json")
    saved = json.loads((tmp_path / "result.json").read_text())
    assert saved == result.to_dict()
    assert (saved["format"], saved["format_version"]) == ("imsetlp-result", 2)
    assert saved["parents"]["lonely"] == []
    assert saved["gap"] == saved["bound"] - saved["score"]
    assert saved["settings"]["score"] == {"name": "bdeu", "ess": 2}
    assert saved["seconds"].keys() == {"reading", "scoring", "solving", "total"}
    assert result.standard_imset == imsetlp.standard_imset(saved["parents"])


def test_a_parent_limit_is_never_hidden():
    narrow, wide = random_table(0, 6), random_table(0, 130, rows=40, arities=(2,))
    assert "optimal among all networks" in str(learn(narrow))
    assert learn(narrow, max_parents=9).settings["max_parents"] is None
    assert "optimal among networks with at most 3 parents" in str(learn(narrow, max_parents=3))
    stopped = learn(wide, time_limit=0)
    assert stopped.settings["max_parents"] is None
    assert "not proven optimal, so another network may score more" in str(stopped)


def test_the_library_is_silent(capfd):
    learn(random_table(0, 12), method="ilp")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "setting",
    [
        {"max_parents": -1},
        {"max_parents": 1.5},
        {"max_parents": "many"},
        {"time_limit": -1},
        {"time_limit": float("nan")},
        {"gap": "small"},
        {"threads": 0},
        {"method": "guess"},
        {"score": "best"},
        {"max_parent": 2},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        learn(random_table(0, 3), **setting)


@pytest.mark.parametrize("ess", [0, -1, float("inf"), "1"])
def test_the_equivalent_sample_size_is_positive(ess):
    with pytest.raises(InputError, match="ess"):
        BDeu(ess)


def test_a_certificate_is_not_named_as_a_compressed_file(tmp_path):
    with pytest.raises(imsetlp.InputError, match=r"not compressed; leave \.gz off"):
        imsetlp.learn(random_table(0, 3), certificate=tmp_path / "p.json.gz")
    assert not list(tmp_path.iterdir())
