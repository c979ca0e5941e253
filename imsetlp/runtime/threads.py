"""Spreading work that releases the GIL over threads."""

import functools
import math
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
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
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def both(
    first: Callable[[], Item], second: Callable[[], Outcome], threads: int
) -> tuple[Item, Outcome]:
    """Two jobs that share nothing that either changes."""
    if threads == 1:
        return first(), second()
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        return first(), other.result()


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
