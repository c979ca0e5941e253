import sys
from importlib import metadata

import pytest

from imsetlp import InputError
from imsetlp.data import read_table
from imsetlp.runtime.extras import how_to_add


def test_the_advice_names_this_python_and_the_libraries_alone():
    advice = how_to_add("plot")
    assert sys.executable in advice
    assert advice.partition(" -m pip install ")[2].startswith('"matplotlib>=')
    assert advice.count(">=") == 1


def test_a_clone_that_is_not_installed(monkeypatch):
    monkeypatch.setattr(metadata, "requires", lambda _: metadata.distribution("no such project"))
    assert how_to_add("plot").endswith('pip install ".[plot]"')


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [("data.xlsx", "python_calamine", "excel"), ("data.dta", "pyreadstat", "stats")],
)
def test_a_file_that_needs_an_extra(monkeypatch, tmp_path, name, module, extra):
    (path := tmp_path / name).touch()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError) as refusal:
        read_table(path)
    assert str(refusal.value).endswith(how_to_add(extra))
