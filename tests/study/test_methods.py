import numba
import pytest

import imsetlp
from imsetlp.study import methods
from tests.problems import random_table


def test_the_clock_and_the_deadline_stop_while_numba_compiles(monkeypatch):
    now = [0.0]
    deadlines = []
    monkeypatch.setattr(methods, "set_deadline", deadlines.append)
    monkeypatch.setattr(methods.time, "perf_counter", lambda: now[0])

    def slow_to_compile():
        raise NotImplementedError

    @numba.extending.overload(slow_to_compile)
    def _():
        now[0] += 100
        return lambda: 1

    with methods.timed(10) as stopwatch:
        now[0] += 2
        numba.njit(lambda: slow_to_compile())()
        now[0] += 1
    assert now[0] > 100 and stopwatch.seconds == 3
    assert deadlines[:2] == [10, None] and deadlines[-2:] == [8, None]


def test_plain_hill_climbing_makes_no_restart():
    frame = random_table(1, 10, rows=1000)
    rows = imsetlp.compare(frame, ["plain-hc", "hc"], max_parents=3).to_frame()
    once = imsetlp.learn(frame, max_parents=3, method="hc", restarts=0)
    assert rows["score"]["hc"] > rows["score"]["plain-hc"] == pytest.approx(once.score)
    assert rows["status"]["plain-hc"] == "heuristic" and not methods.Method("plain-hc").exact
