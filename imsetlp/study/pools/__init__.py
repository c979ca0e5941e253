"""Doing many tasks at once, in local processes or on a Dask cluster."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing
from itertools import islice
from typing import Any, Protocol, TypeVar

from imsetlp.errors import InputError, check_whole
from imsetlp.runtime.processes import Outcome, Task
from imsetlp.study.pools.local import LocalPool, cores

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
        from imsetlp.study.pools.cluster import cluster_pool

        return cluster_pool(scheduler, threads)
    if threads > (most := cores()):
        raise InputError(f"threads is {threads}, but this machine has {most} cores")
    asked = most if workers is None else check_whole("workers", workers, least=1)
    return closing(LocalPool(min(asked, most // threads), threads))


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
