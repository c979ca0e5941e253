"""Doing many tasks at once, in local processes or on a Dask cluster."""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from typing import Any, Protocol, TypeVar

from imsetlp.errors import InputError, check_whole
from imsetlp.runtime.threads import thread_count
from imsetlp.study.supervising import Crew
from imsetlp.study.tasks import Outcome, Task

Label = TypeVar("Label")


class Pool(Protocol):
    def width(self) -> int:
        """How many tasks to have under way."""

    def submit(self, task: Task) -> Any:
        """Start a task, and give its future."""

    def finished(self, futures: list[Any]) -> dict[Any, Outcome]:
        """Wait a little, and give the outcomes of those that are done."""


def pool_for(
    workers: int | None, scheduler: str | None, threads: int
) -> AbstractContextManager[Pool]:
    """Check where tasks of so many threads are to run. Nothing starts before it is entered."""
    if scheduler is not None:
        if workers is not None:
            raise InputError("give --workers (workers=) or --scheduler (scheduler=), not both")
        from imsetlp.study.cluster import cluster_pool

        return cluster_pool(scheduler, threads)
    if threads > (most := cores()):
        raise InputError(f"threads is {threads}, but this machine has {most} cores")
    asked = most if workers is None else check_whole("workers", workers, least=1)
    return _local_pool(min(asked, most // threads))


def outcomes(pool: Pool, tasks: Iterable[tuple[Label, Task]]) -> Iterator[tuple[Label, Outcome]]:
    """Each task's outcome as soon as it is known. Tasks are drawn only as there is room."""
    waiting = iter(tasks)
    under_way: dict[Any, Label] = {}
    while True:
        for label, task in islice(waiting, max(0, pool.width() - len(under_way))):
            under_way[pool.submit(task)] = label
        if not under_way:
            return
        for future, outcome in pool.finished(list(under_way)).items():
            yield under_way.pop(future), outcome


def cores() -> int:
    return thread_count(None)


class _LocalPool:
    def __init__(self, workers: int) -> None:
        self._workers, self._threads = workers, ThreadPoolExecutor(workers)
        self._crew, self._closed = Crew(), threading.Event()

    def width(self) -> int:
        return self._workers

    def submit(self, task: Task) -> Future[Outcome]:
        return self._threads.submit(self._crew.attempt, task, lambda: not self._closed.is_set())

    def finished(self, futures: list[Future[Outcome]]) -> dict[Any, Outcome]:
        return {future: future.result() for future in wait(futures, 1, FIRST_COMPLETED).done}

    def close(self) -> None:
        self._closed.set()
        self._threads.shutdown(cancel_futures=True)
        self._crew.dismiss()


@contextmanager
def _local_pool(workers: int) -> Iterator[Pool]:
    pool = _LocalPool(workers)
    try:
        yield pool
    finally:
        pool.close()
