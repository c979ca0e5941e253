"""Watching over a running job: its time limit, Ctrl-C, its memory and its progress."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

import numpy as np

from imsetlp.errors import InputError, check_number
from imsetlp.runtime.compiling import COMPILE_CLOCK
from imsetlp.runtime.memory import available_memory
from imsetlp.runtime.threads import mapped, thread_count

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
StopReason = Literal["time_limit", "memory_limit", "interrupted"]

_TICK_SECONDS = (
    0.1  # Often enough for a progress line to look alive, and for Ctrl-C to feel prompt.
)
_GRACE_SECONDS = 0.2  # How long a halted job may take to return, before its best so far is taken.
_WORTH_THREADS_SECONDS = 1e-3  # Waking another thread takes about a tenth of this.
_MEMORY_RESERVE = 2**26  # A job is halted while there is still room to save its result.


@dataclass(frozen=True)
class Progress:
    """Where a run stands. A `progress` callback receives one about ten times a second."""

    phase: str = "reading"
    seconds: float = 0.0
    sets_scored: int = 0
    sets_to_score: int = 0
    score: float | None = None
    bound: float | None = None


class Watch:
    """Shared by a job and the thread that waits for it. Kernels poll `stop[0]`."""

    def __init__(self, time_limit: float | None = None, threads: int | None = 1) -> None:
        if time_limit is not None:
            time_limit = check_number("time_limit", time_limit, least=0)
        self.time_limit = time_limit
        self.threads = thread_count(threads)
        self.stop = np.zeros(1, np.bool_)
        self.reason: StopReason | None = None
        self.progress = Progress()
        self.history: list[Progress] = []  # the changes of the score and the bound
        self._muted = False
        self._phases: dict[str, tuple[float, float]] = {}
        self._began, self._halted_at = time.perf_counter(), np.inf
        self._compiled_before = COMPILE_CLOCK.seconds

    @property
    def stopped(self) -> bool:
        return self.reason is not None

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._began

    @property
    def seconds(self) -> dict[str, float]:
        """By phase, counting one that is still going on."""
        now = self.elapsed
        return {name: min(end, now) - began for name, (began, end) in self._phases.copy().items()}

    @property
    def seconds_left(self) -> float:
        if self.time_limit is None:
            return np.inf
        return self.time_limit - self.elapsed + COMPILE_CLOCK.seconds - self._compiled_before

    def halt(self, reason: StopReason) -> None:
        """Ask the job to return what it has."""
        self.reason, self._halted_at = self.reason or reason, min(self._halted_at, self.elapsed)
        self.stop[0] = True

    def report(self, **changes: float | None) -> None:
        if self._muted:
            return
        before, after = self.progress, replace(self.progress, **changes)  # type: ignore[arg-type]
        if before.score is not None and after.score is not None and after.score < before.score:
            after = replace(after, score=before.score)
        self.progress = after
        if (after.score, after.bound) != (before.score, before.bound):
            self.history.append(replace(after, seconds=self.elapsed))

    @contextmanager
    def muted(self) -> Iterator[None]:
        """Ignore the reports of searches whose scores are not those of the problem."""
        was_muted, self._muted = self._muted, True
        try:
            yield
        finally:
            self._muted = was_muted

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Count the time spent in the block under `seconds[name]`."""
        self.progress = replace(self.progress, phase=name)
        self._phases[name] = (began := self.elapsed, np.inf)
        try:
            yield
        finally:
            self._phases[name] = (began, self.elapsed)

    def map(self, function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
        """Apply a function to each item, on the job's threads."""
        return mapped(function, items, self.threads)

    def threads_for(self, seconds: float) -> int:
        """How many threads are worth starting for so much counted work."""
        return self.threads if seconds > _WORTH_THREADS_SECONDS else 1

    def run(
        self,
        job: Callable[[], Outcome],
        show: Callable[[Progress], object] | None = None,
        so_far: Callable[[], Outcome | None] = lambda: None,
    ) -> Outcome:
        """Run the job on another thread, since compiled code holds back Ctrl-C on its own.

        If it is slow to stop or runs out of memory, what it has `so_far` is returned. A second
        Ctrl-C gives up on it.
        """
        if self.seconds_left <= 0:
            self.halt("time_limit")
        pool = ThreadPoolExecutor(1)
        future = pool.submit(job)
        pool.shutdown(wait=False)
        try:
            while not self._wait_a_tick(future, show):
                overdue = self.elapsed > self._halted_at + _GRACE_SECONDS
                if overdue and (outcome := so_far()) is not None:
                    return outcome
            return future.result()
        except MemoryError:
            self.halt("memory_limit")
            if (outcome := so_far()) is None:
                raise InputError("there is not enough memory; try a lower parent limit") from None
            return outcome
        except BaseException:
            self.halt("interrupted")
            raise

    def run_whole(
        self, job: Callable[[], Outcome | None], show: Callable[[Progress], object] | None = None
    ) -> Outcome:
        """Run a job that returns None when stopped, as it has no partial answer."""
        if (outcome := self.run(job, show)) is not None:
            return outcome
        if self.reason == "interrupted":
            raise KeyboardInterrupt
        raise InputError(f"stopped at the {str(self.reason).replace('_', ' ')}, with no answer")

    def _wait_a_tick(self, future: Future[Any], show: Callable[[Progress], object] | None) -> bool:
        """Whether the job is done."""
        try:
            timeout = _TICK_SECONDS if self.stopped else min(_TICK_SECONDS, self.seconds_left)
            if not wait([future], max(0.0, timeout)).done:
                self._tick(show)
        except KeyboardInterrupt:
            if self.reason == "interrupted":
                raise
            self.halt("interrupted")
        return future.done()

    def _tick(self, show: Callable[[Progress], object] | None) -> None:
        if self.seconds_left <= 0:
            self.halt("time_limit")
        elif available_memory() < _MEMORY_RESERVE:
            self.halt("memory_limit")
        if show:
            phase = "compiling" if COMPILE_CLOCK.running else self.progress.phase
            show(replace(self.progress, phase=phase, seconds=self.elapsed))
