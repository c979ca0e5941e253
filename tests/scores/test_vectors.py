import json
import math

import pandas as pd
import pytest

from imsetlp import BIC, BDeu, DataVector, Imset, InputError, data_vector, learn, standard_imset
from tests.enumeration import all_dags, named, subsets
from tests.problems import random_table, slow_bdeu, slow_bic

NAMES = ["X0", "X1", "X2", "X3"]


@pytest.mark.parametrize(
    ("b", "saturated", "coordinate"),
    [
        ([0, 0, 1, 1], -math.log(210), math.log(70 / 27)),
        ([0, 1, 0, 1], -math.log(840), math.log(35 / 54)),
    ],
)
def test_worked_numbers(b, saturated, coordinate):
    t = data_vector({"a": [0, 0, 1, 1], "b": b}, score=BDeu(ess=4))
    assert (t.saturated, t[{"a", "b"}]) == pytest.approx((saturated, coordinate))
    assert t.score({"a": [], "b": []}) == pytest.approx(math.log(9 / 4900))
    assert t[set()] == t["a"] == 0


@pytest.mark.parametrize(("criterion", "slow"), [(BDeu(), slow_bdeu), (BIC(), slow_bic)])
def test_the_identity_holds_for_every_dag(criterion, slow):
    frame = random_table(0, 4, 60)
    t = data_vector(frame, score=criterion)
    for dag in all_dags(4)[::7]:
        parents = named(dag, NAMES)
        expected, u = (
            sum(slow(frame, *family) for family in parents.items()),
            standard_imset(parents),
        )
        assert [t.saturated - t @ u, t.score(u), t.score(parents)] == pytest.approx([expected] * 3)


def test_any_imset_has_a_product_and_a_score():
    t = data_vector(random_table(0, 4))
    u = Imset({frozenset(NAMES[:2]): 3, frozenset(NAMES[:1]): 5}, NAMES)
    assert t @ u == pytest.approx(3 * t[NAMES[:2]])
    assert t.score(u) == pytest.approx(t.saturated - t @ u)


def test_a_complete_graph_on_other_variables_has_no_score():
    t = data_vector(random_table(0, 3))
    with pytest.raises(InputError, match="lacks the variable 'X2'"):
        t.score({"X0": [], "X1": ["X0"]})
    with pytest.raises(InputError, match="'Y' is not a variable"):
        t.score({"X0": [], "X1": ["X0"], "X2": ["X0", "X1"], "Y": ["X0", "X1", "X2"]})
    assert t.score({"X0": [], "X1": ["X0"], "X2": ["X0", "X1"]}) == t.score(Imset()) == t.saturated


def test_a_coordinate_that_was_not_computed_is_an_error():
    frame = random_table(0, 4)
    whole, part = data_vector(frame), data_vector(frame, max_size=2)
    assert [part[NAMES], part[NAMES[:2]]] == pytest.approx([whole[NAMES], whole[NAMES[:2]]])
    for ask in (lambda: part[NAMES[:3]], lambda: learn(part, max_parents=2)):
        with pytest.raises(InputError, match="2"):
            ask()
    with pytest.raises(InputError, match="'Y' is not a variable"):
        part[{"Y"}]
    with pytest.raises(InputError, match="lacks the variable 'X2'"):
        part.score({"X0": [], "X1": []})


@pytest.mark.parametrize("max_size", [2, None])
def test_the_series_has_every_coordinate(max_size):
    t = data_vector(random_table(0, 4), max_size=max_size)
    sets = [s for s in subsets(NAMES) if len(s) <= (max_size or 4) or len(s) == 4]
    assert t.to_series().to_dict() == pytest.approx({members: t[members] for members in sets})


@pytest.mark.parametrize("max_size", [3, None])
def test_a_saved_vector_learns_the_same_network(tmp_path, max_size):
    frame = random_table(1, 7).assign(constant="secret")
    data_vector(frame, score="bic", max_size=max_size).save(tmp_path / "t.json")
    direct = learn(frame, score="bic", max_parents=max_size and max_size - 1)
    for source in (tmp_path / "t.json", DataVector.load(tmp_path / "t.json")):
        result = learn(source)
        assert (result.parents, result.score) == (direct.parents, direct.score)
        assert result.settings == direct.settings
    assert "secret" not in (tmp_path / "t.json").read_text()


def test_format_version_1_opens(tmp_path):
    record = {"format": "imsetlp-data-vector", "format_version": 1, "names": ["a", "b"]}
    record |= {"criterion": {"name": "bic"}, "rows": 9, "constant": [], "max_size": 2}
    record |= {"whole": -4.0, "values": [1.0, -2.0, -3.0, -4.0]}
    (tmp_path / "t.json").write_text(json.dumps(record))
    t = DataVector.load(tmp_path / "t.json")
    assert (t.saturated, t[{"a", "b"}]) == (-5, 2)
    for damage in ({"values": [1.0]}, {"format": "other"}, {"format_version": 2}, {"names": 3}):
        (tmp_path / "t.json").write_text(json.dumps(record | damage))
        with pytest.raises(InputError, match=r"t\.json"):
            DataVector.load(tmp_path / "t.json")


def test_a_vector_too_large_is_refused_with_a_size_that_fits():
    with pytest.raises(InputError, match=r"--max-size \d+"):
        data_vector(random_table(0, 60, rows=10))


@pytest.mark.parametrize("name", ["alarm_1000", "barley_1000"])
def test_bic_cancels_symbolically_on_wide_tables(corpus, name):
    frame = pd.read_csv(corpus / f"discrete/{name}.csv", dtype="category")
    t = data_vector(frame, score=BIC(), max_size=3)
    result = learn(frame, score=BIC(), max_parents=2)
    assert t.saturated < -1e15
    assert t.score(result.standard_imset) == pytest.approx(result.score, abs=1e-6)
