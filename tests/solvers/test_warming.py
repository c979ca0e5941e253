import psutil
import pytest

from imsetlp.runtime.compiling import COMPILE_CLOCK
from imsetlp.solvers import warming
from imsetlp.solvers.branch_and_cut.separation import Separator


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


def test_the_practice_reaches_a_point_that_can_be_cut_off(monkeypatch):
    found, separate = [], Separator.separate
    monkeypatch.setattr(Separator, "separate", lambda *given: found.append(separate(*given)))
    warming.practise()
    assert found[0].size > 0
