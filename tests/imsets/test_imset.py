import json
import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

from imsetlp.errors import InputError
from imsetlp.imsets import Imset, is_combinatorial, is_standard, is_structural

U = Imset({("X10", "X2"): 3, "X10": -1, "X2": np.int64(-2), (): 1, "Y": 0})


def test_only_non_zero_values_are_listed_and_small_sets_come_first():
    assert U.names == ("X2", "X10", "Y")
    assert list(U.items()) == [(set(), 1), ({"X2"}, -2), ({"X10"}, -1), ({"X2", "X10"}, 3)]
    assert (U[{"X2", "X10"}], U["X10", "X2"], U["X2"], U[{"Y"}]) == (3, 3, -2, 0)
    assert {"X2"} in U
    assert {"Y"} not in U


def test_arithmetic():
    assert U + U == 2 * U == U * 2 == np.int64(2) * U == sum([U, U])
    assert U - U == 0 * U == Imset()
    assert (U - U).names == U.names
    assert (-U)["X2"] == 2
    assert (U + Imset({"A": 1})).names == ("A", *U.names)


@pytest.mark.parametrize("operation", [lambda: U * 0.5, lambda: U + 1, lambda: 1 + U])
def test_other_arithmetic_is_refused(operation):
    with pytest.raises(TypeError):
        operation()


def test_round_trips():
    saved = json.loads(json.dumps(U.to_list()))
    assert saved[-1] == {"set": ["X2", "X10"], "value": 3}
    for copy in Imset.from_list(saved, U.names), pickle.loads(pickle.dumps(U)), eval(repr(U)):
        assert (copy, hash(copy), copy.names) == (U, hash(U), U.names)


def test_text_and_html():
    assert str(U) == "δ∅ − 2δ{X2} − δ{X10} + 3δ{X2, X10}"
    assert str(Imset()) == "0"
    assert "−δ<sub>{&lt;b&gt;&amp;}</sub>" in Imset({"<b>&": -1})._repr_html_()


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: U[{"X2", "Z"}], "'Z' is not a variable"),
        (lambda: Imset({"A": 1}, names=["B"]), "'A' is not a variable"),
        (lambda: Imset({"A": 0.5}), "must be integers or Fractions, not 0.5"),
        (lambda: Imset({(1, 2): 1}), "must be text"),
        (lambda: Imset.from_list([{"set": []}]), "must be a list of"),
    ],
)
def test_bad_input_is_refused(action, message):
    with pytest.raises(InputError, match=message):
        action()


def test_importing_loads_no_heavy_library():
    code = "import sys, imsetlp.graphs, imsetlp.imsets; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "highspy", "numba", "pandas"}.intersection(loaded)


def test_fractions_are_exact_and_survive_json():
    third = Fraction(1, 3) * Imset({("A", "B"): 1, "A": -1, "B": -1, (): 1})
    assert str(third) == "(1/3)δ∅ − (1/3)δ{A} − (1/3)δ{B} + (1/3)δ{A, B}"
    assert Imset.from_list(json.loads(json.dumps(third.to_list()))) == third
    assert {type(value) for value in (third + third + third).values()} == {int}
    assert is_structural(third) and not is_combinatorial(third) and not is_standard(third)
