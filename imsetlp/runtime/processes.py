"""Running a call in a child process that is watched from outside, and can be ended at any time.

Three processes take part. The owner sends pickled calls to a worker, and watches its time, its
memory and its life. A guard ends the worker once the owner is gone, however the owner went. The
worker cannot see to that itself, since a call that hangs in compiled code may hold the GIL.
"""

import importlib
import math
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple, Self

import psutil

from imsetlp.errors import InputError

Failure = Literal["refused", "crashed", "hung", "memory_limit"]

# How soon the owner notices a death, a missed deadline or a change of mind.
_POLL_SECONDS = 0.05
# Finding a worker's descendants reads every process of the machine, so it is done less often.
_MEMORY_POLL_SECONDS = 0.1
# How long a thread that a call left behind may take to end.
_SETTLING_SECONDS = 0.5
_LONGEST_MESSAGE = 500
_THREAD_VARIABLES = (
    *(f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")),
    *("VECLIB_MAXIMUM_THREADS", "LOKY_MAX_CPU_COUNT"),
)


class Task(NamedTuple):
    """A pickled function of no arguments, with its limits in bytes and seconds.

    `patience` is allowed for each stretch of the call in which it has set no deadline of its own.
    """

    call: bytes
    memory: float = math.inf
    patience: float = math.inf


class Outcome(NamedTuple):
    """What the call returned, or else how it failed. "refused" stands for an InputError."""

    value: Any = None
    failure: Failure | None = None
    message: str | None = None


class _Deadline(NamedTuple):
    seconds: float | None


class _Done(NamedTuple):
    outcome: Outcome
    threads_ended: bool


class Worker:
    """A fresh interpreter, in a temporary folder of its own, that runs one task at a time.

    Unlike a process of multiprocessing, it does not run the user's script again. What it prints is
    discarded. Close it, or use it in a `with` block.

    Args:
        threads: How many BLAS, OpenMP and numba may use. By default, as in this process.
        preload: A module to import while the owner prepares the first task.
    """

    def __init__(self, threads: int | None = None, preload: str = __name__) -> None:
        self._folder = tempfile.mkdtemp(prefix="imsetlp-")
        self._process = _spawn(_serve, threads, self._folder, preload)
        self._handle = psutil.Process(self._process.pid)
        self._guard = _spawn(_guard, 1, self._folder, str(self._process.pid))
        self._descendants = {self._handle}
        self._messages: queue.SimpleQueue[_Deadline | _Done] = queue.SimpleQueue()
        # Whether the last task ended, and left no thread or memory behind to hinder the next.
        self.reusable = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, task: Task, wanted: Callable[[], bool] = lambda: True) -> Outcome:
        """Wait for the task's outcome, or give it up as soon as it is no longer `wanted`."""
        self.reusable = False
        threading.Thread(target=self._exchange, args=(task.call,), daemon=True).start()
        now = time.monotonic()
        deadline, next_look = now + task.patience, now + _MEMORY_POLL_SECONDS
        while wanted():
            message = self._next_message()
            now = time.monotonic()
            if isinstance(message, _Done):
                self.reusable = message.threads_ended and self._memory() < task.memory / 2
                return message.outcome
            if message:
                deadline = now + (task.patience if message.seconds is None else message.seconds)
            elif (code := self._process.poll()) is not None:
                cause = f"signal {-code}" if code < 0 else f"exit code {code}"
                return Outcome(None, "crashed", f"its process ended with {cause}")
            if now > deadline:
                return Outcome(None, "hung", "it gave no answer within the time limit")
            if now > next_look:
                self._descendants = _with_descendants(self._handle)
                next_look = now + _MEMORY_POLL_SECONDS
                if self._memory() > task.memory:
                    return Outcome(None, "memory_limit", "it went over the memory limit")
        return Outcome(None, "crashed", "it was cancelled")

    def close(self) -> None:
        """End the worker and all that it started, and remove its folder."""
        # A worker that crashed has no children any more, so those seen last are ended too.
        _kill(self._descendants | _with_descendants(self._handle))
        self._guard.kill()
        self._guard.communicate()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            pipe.raw.close()  # type: ignore[union-attr]
        shutil.rmtree(self._folder, ignore_errors=True)

    def _exchange(self, call: bytes) -> None:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        # The worker may die at any point, which `run` notices for itself.
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            pickle.dump(call, requests)
            requests.flush()
            while isinstance(message := pickle.load(replies), _Deadline):
                self._messages.put(message)
            self._messages.put(message)

    def _next_message(self) -> _Deadline | _Done | None:
        with suppress(queue.Empty):
            return self._messages.get(timeout=_POLL_SECONDS)
        return None

    def _memory(self) -> int:
        total = 0
        for process in self._descendants:
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total


# In a worker, the pipe to its owner.
_replies: IO[bytes] | None = None


def set_deadline(seconds: float | None) -> None:
    """Have the owner end this worker unless it reports again in time. None lifts the deadline.

    In a process that is not a worker, nobody watches, and this does nothing.
    """
    _reply(_Deadline(seconds))


def outcome_of(call: Callable[[], object]) -> Outcome:
    """Call a function that may fail in any way. Only Ctrl-C gets past."""
    try:
        return Outcome(call())
    except InputError as error:
        return Outcome(None, "refused", str(error))
    except MemoryError:
        return Outcome(None, "memory_limit", "there is not enough memory")
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # SystemExit is no Exception, and nor is a panic in Rust.
        line = " ".join(f"{type(error).__name__}: {error}".split())
        return Outcome(None, "crashed", line[:_LONGEST_MESSAGE])


def _serve(folder: str, preload: str) -> None:
    """The worker's main function."""
    global _replies
    requests, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a call reads or prints must not pass for a message.
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    # A batch system signals every process of a job. The owner must not take that for a crash.
    signal.signal(signal.SIGTERM, lambda *_: None)
    os.chdir(folder)
    importlib.import_module(preload)
    with suppress(EOFError):
        while True:
            _reply(_Done(_outcome_of_pickled(pickle.load(requests)), _threads_end()))


def _outcome_of_pickled(call: bytes) -> Outcome:
    return outcome_of(lambda: pickle.loads(call)())


def _reply(message: _Deadline | _Done) -> None:
    if _replies:
        _replies.write(pickle.dumps(message))
        _replies.flush()


def _threads_end() -> bool:
    others = [t for t in threading.enumerate() if not t.daemon and t is not threading.main_thread()]
    for thread in others:
        thread.join(_SETTLING_SECONDS / len(others))
    return not any(thread.is_alive() for thread in others)


def _guard(folder: str, worker_id: str) -> None:
    """The guard's main function."""
    with suppress(psutil.NoSuchProcess):
        worker = psutil.Process(int(worker_id))
        sys.stdin.read()  # The owner writes nothing, so this lasts as long as the owner does.
        _kill(_with_descendants(worker))
    shutil.rmtree(folder, ignore_errors=True)


def _spawn(
    main: Callable[..., None], threads: int | None, *arguments: str
) -> "subprocess.Popen[bytes]":
    code = f"import sys; from {__name__} import {main.__name__} as main; main(*sys.argv[1:])"
    settings = dict.fromkeys(_THREAD_VARIABLES if threads else (), str(threads))
    settings["PYTHONHASHSEED"] = "0"  # Other people's learners break ties by the order of a set.
    settings["PYTHONPATH"] = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-c", code, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | settings,
        start_new_session=True,  # Ctrl-C is for the owner alone.
    )


def _with_descendants(process: psutil.Process) -> set[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        return {process, *process.children(recursive=True)}
    return set()


def _kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
