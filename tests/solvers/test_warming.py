from unittest.mock import Mock

import psutil
import pytest

from imsetlp.runtime.compiling import COMPILE_CLOCK
from imsetlp.solvers import warming
from imsetlp.solvers.branch_and_cut import separation


def _helpers():
    children = psutil.Process().children()
    return [c for c in children if c.status() != "zombie" and warming.__name__ in c.cmdline()]


@pytest.mark.parametrize(("variables", "threads", "expected"), [(40, 2, 1), (40, 1, 0), (8, 2, 0)])
def test_the_second_process_starts_on_compiling_and_ends_with_the_job(variables, threads, expected):
    with warming.warming(variables, threads):
        assert not _helpers()
        for _ in range(2):
            COMPILE_CLOCK.start()
            COMPILE_CLOCK.stop()
        assert len(_helpers()) == expected
    assert not _helpers()


def test_the_practice_reaches_the_search_for_rank_cuts(monkeypatch):
    monkeypatch.setattr(separation, "_draw_each", spy := Mock(wraps=separation._draw_each))
    warming.practise()
    assert spy.called
