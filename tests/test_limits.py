"""Runs that are cut short still tell the truth."""

import signal
import threading

import pytest

from imsetlp import BDeu, InputError, learn
from imsetlp.runtime import memory, watch
from imsetlp.runtime.watch import Watch
from imsetlp.solvers import dynamic
from tests.problems import random_table, slow_bdeu


def rescored(frame, result):
    return sum(slow_bdeu(frame, child, parents) for child, parents in result.parents.items())


def halt_at_report(monkeypatch, field, count):
    """Stop a run at a fixed point in its work, whatever the clock says."""
    report, seen = Watch.report, []

    def counting(self, **changes):
        report(self, **changes)
        seen.extend(changes.keys() & {field})
        if len(seen) >= count and self.time_limit:
            self.halt("time_limit")

    monkeypatch.setattr(Watch, "report", counting)


def test_a_stop_before_scoring_gives_the_empty_network_and_no_bound():
    frame = random_table(0, 8)
    result = learn(frame, time_limit=0, score="bdeu")
    assert (result.status, result.bound, result.gap) == ("time_limit", None, None)
    assert result.score == pytest.approx(rescored(frame, result))
    assert result.to_dict()["gap"] is None


def test_a_stop_during_scoring_gives_a_network_from_a_short_search(monkeypatch):
    frame = random_table(0, 22, rows=500)
    halt_at_report(monkeypatch, "score", 2)
    result = learn(frame, max_parents=None, time_limit=1000, score="bdeu")
    assert (result.status, result.bound) == ("time_limit", None)
    assert result.dag.arrows
    assert result.score == pytest.approx(rescored(frame, result))


@pytest.mark.parametrize(("method", "count"), [("ilp", 1), ("ilp", 3), ("ilp", 5), ("dp", 1)])
def test_a_stop_during_the_search_brackets_the_optimum(monkeypatch, method, count):
    frame = random_table(1, 21, rows=2000, noise=0.15)
    best = learn(frame, max_parents=3, score="bdeu").score
    halt_at_report(monkeypatch, "bound", count)
    result = learn(frame, max_parents=3, method=method, time_limit=1000, score="bdeu")
    assert result.status == "time_limit"
    assert result.score - 1e-6 <= best <= result.bound
    assert result.score == pytest.approx(rescored(frame, result))


def test_a_gap_limit_brackets_the_optimum():
    frame = random_table(1, 21, rows=2000, noise=0.15)
    result = learn(frame, max_parents=3, method="ilp", gap=3000)
    assert result.status == "gap_limit"
    assert result.gap <= 3000
    assert result.score - 1e-6 <= learn(frame, max_parents=3).score <= result.bound


def test_ctrl_c_returns_the_best_network_so_far():
    frame, seen = random_table(0, 24, rows=3000), []

    def press_once_there_is_a_network(progress):
        if progress.score is not None and not seen:
            seen.append(progress)
            signal.raise_signal(signal.SIGINT)

    result = learn(frame, max_parents=None, progress=press_once_there_is_a_network)
    assert result.status == "interrupted"
    assert result.score >= seen[0].score


def test_a_search_that_is_slow_to_stop_is_not_waited_for(monkeypatch):
    release = threading.Event()

    def stuck(_incumbent, _method, _cuts, own_watch, _budget):
        own_watch.halt("time_limit")
        release.wait(60)
        release.set()

    monkeypatch.setattr("imsetlp.solvers.solve._settle", stuck)
    result = learn(random_table(1, 8), method="ilp")
    assert not release.is_set()
    release.set()
    assert result.status == "time_limit"
    assert result.dag.arrows
    assert result.bound > result.score
    assert "solving" in result.seconds


def test_scores_that_cannot_fit_are_refused_with_a_limit_that_would(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 2**30)
    with pytest.raises(InputError, match=r"no parent limit needs .* --max-parents 6 "):
        learn(random_table(0, 40), score="qnml", max_parents=None, threads=1)


def test_a_dynamic_programme_that_cannot_fit_is_refused():
    with pytest.raises(InputError, match="--method ilp"):
        learn(random_table(0, 70, rows=50), max_parents=2, method="dp", score="bdeu")


def test_a_search_that_outgrows_memory_returns_its_best_network(monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(dynamic, "best_choice", exhausted)
    result = learn(random_table(1, 26, rows=100), score=BDeu(50), max_parents=2, method="dp")
    assert result.status == "memory_limit"
    assert result.dag.arrows


def test_a_machine_that_runs_out_of_memory_stops_the_run(monkeypatch):
    monkeypatch.setattr(watch, "available_memory", lambda: 0)
    assert learn(random_table(0, 24, rows=3000), max_parents=None).status == "memory_limit"
