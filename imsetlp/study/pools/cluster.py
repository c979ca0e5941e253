"""Tasks on a Dask cluster. There too, each runs in a watched process of its own."""

import functools
import getpass
import logging
import os
import tempfile
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

import imsetlp
from imsetlp.errors import InputError
from imsetlp.runtime.extras import needing
from imsetlp.runtime.processes import Outcome, Task
from imsetlp.study.pools.local import WAIT_SECONDS, WorkerCache, cores

with needing("dask"):
    import distributed

_SECONDS_TO_CONNECT = 10
# A batch system may still be starting the workers when the scheduler already answers.
_SECONDS_FOR_A_WORKER = 60
_POLL_SECONDS = 0.02
# How many jobs may take turns on one Dask worker and still reuse their processes.
_JOBS_REMEMBERED = 16


@contextmanager
def cluster_pool(address: str, threads: int) -> Iterator["ClusterPool"]:
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    try:
        _check_workers(client, address, threads)
        yield ClusterPool(client, address, threads)
    finally:
        # Closing cancels what is under way. With the scheduler gone, it would log a traceback.
        with distributed.utils.silence_logging_cmgr(logging.CRITICAL):
            client.close()


class ClusterPool:
    def __init__(self, client: Any, address: str, threads: int) -> None:
        self._client, self._address, self._threads = client, address, threads
        self._job = uuid.uuid4().hex

    def width(self) -> int:
        self._check_connected()
        return 1 + int(sum(self._client.nthreads().values()))

    def submit(self, task: Task) -> Any:
        key = f"imsetlp-{uuid.uuid4().hex}"
        with warnings.catch_warnings():
            # Data sent with the task outlive a worker, and scattered data would not.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(_run_task, self._job, key, self._threads, *task, key=key)

    def finished(self, futures: list[Any]) -> dict[Any, Outcome]:
        # `distributed.wait` needs a default client, and the user may have one of their own.
        until = time.monotonic() + WAIT_SECONDS
        while not any(future.done() for future in futures) and time.monotonic() < until:
            time.sleep(_POLL_SECONDS)
        return {future: self._outcome(future) for future in futures if future.done()}

    def _outcome(self, future: Any) -> Outcome:
        try:
            outcome: Outcome = future.result()
        except distributed.KilledWorker:
            return Outcome(None, "crashed", "several Dask workers died while they ran it")
        except distributed.CancelledError:
            raise self._lost() from None
        return outcome

    def _check_connected(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> OSError:
        return ConnectionError(f"the Dask scheduler at {self._address} was lost")


def _check_workers(client: Any, address: str, threads: int) -> None:
    try:
        client.wait_for_workers(1, _SECONDS_FOR_A_WORKER)
    except TimeoutError:
        raise InputError(f"the Dask scheduler at {address} has no workers") from None
    for worker, found in client.run(_version_and_cores, on_error="return").items():
        if not isinstance(found, tuple) or found[0] != imsetlp.__version__:
            raise InputError(f"the Dask worker {worker} needs imsetlp {imsetlp.__version__}")
        if found[1] < threads:
            raise InputError(f"threads is {threads}, but {worker} has {found[1]} cores")


def _version_and_cores() -> tuple[str, int]:
    return imsetlp.__version__, cores()


def _run_task(job: str, key: str, threads: int, *fields: Any) -> Outcome:
    """What a Dask worker does for a task."""
    task, worker = Task(*fields), distributed.get_worker()
    state = worker.state.tasks[key]

    def wanted() -> bool:
        return state.state != "cancelled" and worker.status.name not in ("closing", "closed")

    with _holding_cores(threads, wanted):
        outcome = _workers_of(job, threads).run(task, wanted)
    if not wanted():  # It was cut short through no fault of its own.
        raise distributed.Reschedule
    return outcome


@functools.lru_cache(maxsize=_JOBS_REMEMBERED)
def _workers_of(_job: str, threads: int) -> WorkerCache:
    """Jobs share no processes, since a learner's module may have changed between them."""
    return WorkerCache(threads)


@contextmanager
def _holding_cores(count: int, wanted: Callable[[], bool]) -> Iterator[None]:
    """Wait for free cores. The Dask workers of one machine may have more threads than it has."""
    folder = Path(tempfile.gettempdir(), f"imsetlp-cores-{getpass.getuser()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    while True:
        with ExitStack() as held:
            taken = 0
            for core in _core_numbers():
                if taken < count:
                    with suppress(Timeout):
                        held.enter_context(FileLock(folder / str(core), blocking=False))
                        taken += 1
            if taken == min(count, cores()) or not wanted():
                yield
                return
        time.sleep(_POLL_SECONDS)


def _core_numbers() -> list[int]:
    """Workers that are pinned to different cores need not wait for one another."""
    return sorted(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(cores()))
