"""Spreading work that releases the GIL over threads."""

import functools
import math
import operator
import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

from imsetlp.errors import check_whole
from imsetlp.runtime.cgroups import cpu_quota

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def thread_count(threads: int | None) -> int:
    """As many as were asked for, or else one for each core that this process may keep busy."""
    if threads is not None:
        return check_whole("threads", threads, least=1)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, cpu_quota()))


def mapped(
    function: Callable[[Item], Outcome], items: Iterable[Item], threads: int
) -> list[Outcome]:
    """The function of each item, in order. Of several errors, the first item's is raised."""
    if threads == 1:
        return [function(item) for item in items]
    jobs = [(_pool(threads - 1).submit(function, item), item) for item in items]
    futures = [future for future, _ in jobs]
    try:
        # The caller takes whatever the pool has not begun, so calls may nest.
        for place, (future, item) in enumerate(jobs):
            if future.cancel():
                futures[place] = own = Future[Outcome]()
                try:
                    own.set_result(function(item))
                except Exception as error:
                    own.set_exception(error)
                    break
        return [future.result() for future in futures]
    finally:
        wait([future for future in futures if not future.cancel()])


def both(first: Callable[[], Outcome], second: Callable[[], object], threads: int) -> Outcome:
    """What the first job returns. The two must share nothing that either changes."""
    return cast(Outcome, mapped(operator.call, [first, second], threads)[0])


@functools.cache
def _pool(workers: int) -> ThreadPoolExecutor:
    """Kept, since a new thread takes milliseconds to reach a core of its own."""
    return ThreadPoolExecutor(workers)


def one_blas_thread(scipy_too: bool = True) -> AbstractContextManager[object]:
    """BLAS's own threads ignore --threads, and crawl when a core is busy."""
    limit = _libraries(scipy_too).limit(limits=1, user_api="blas")
    return cast(AbstractContextManager[object], limit)


@functools.cache
def _libraries(scipy_too: bool) -> Any:
    # Only libraries that are loaded by now can be limited, and SciPy brings a BLAS of its own.
    if scipy_too:
        import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
