"""Tasks on this machine, each in a watched worker process."""

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from imsetlp.runtime.processes import Outcome, Task, Worker
from imsetlp.runtime.threads import thread_count

# A Dask worker is not told that a job has ended, so an unused process ends by itself after this.
_IDLE_SECONDS = 10.0
# The longest that a pool keeps its caller waiting with nothing finished.
WAIT_SECONDS = 1.0


def cores() -> int:
    return thread_count(None)


class WorkerCache:
    """Runs tasks for any number of threads at once, and reuses workers, which are slow to start."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._idle: dict[Worker, threading.Timer] = {}
        self._lock = threading.Lock()

    def run(self, task: Task, wanted: Callable[[], bool] = lambda: True) -> Outcome:
        """Wait for the task's outcome, or give it up as soon as it is no longer `wanted`."""
        worker = self._take_idle() or Worker(self._threads)
        try:
            return worker.run(task, wanted)
        finally:
            if worker.reusable:
                self._keep(worker)
            else:
                worker.close()

    def close(self) -> None:
        while worker := self._take_idle():
            worker.close()

    def _keep(self, worker: Worker) -> None:
        with self._lock:
            self._idle[worker] = timer = threading.Timer(_IDLE_SECONDS, self._expire, [worker])
            timer.daemon = True
            timer.start()

    def _take_idle(self) -> Worker | None:
        with self._lock:
            if not self._idle:
                return None
            worker, timer = self._idle.popitem()
        timer.cancel()
        return worker

    def _expire(self, worker: Worker) -> None:
        with self._lock:
            if self._idle.pop(worker, None):
                worker.close()


class LocalPool:
    """Has up to `width` tasks under way, each watched by a thread of this process."""

    def __init__(self, width: int, threads: int) -> None:
        self._width, self._watchers = width, ThreadPoolExecutor(width)
        self._workers, self._closed = WorkerCache(threads), threading.Event()

    def width(self) -> int:
        return self._width

    def submit(self, task: Task) -> Future[Outcome]:
        return self._watchers.submit(self._workers.run, task, lambda: not self._closed.is_set())

    def finished(self, futures: list[Future[Outcome]]) -> dict[Any, Outcome]:
        done = wait(futures, WAIT_SECONDS, FIRST_COMPLETED).done
        return {future: future.result() for future in done}

    def close(self) -> None:
        self._closed.set()
        self._watchers.shutdown(cancel_futures=True)
        self._workers.close()
