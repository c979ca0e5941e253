"""Any solver, in a process of its own: there it can be stopped at once, and nobody hears it."""

import os
import pickle
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Self

import psutil

from imsetlp.errors import InputError
from imsetlp.mip.catalogue import closes_the_gap
from imsetlp.mip.model import Model
from imsetlp.mip.worker import Answer, kill_with_children
from imsetlp.runtime.watch import Watch

_POLL_SECONDS = 0.05
_SERVE = "import sys; from imsetlp.mip.worker import serve; serve(*sys.argv[1:])"


class Solver:
    """A context manager. The solver gets no limit, so it never calls a stopped run optimal."""

    def __init__(self, name: str) -> None:
        self.name, self.closes_the_gap = name, closes_the_gap(name)

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE, self.name, self._folder.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the watch alone.
        )
        self._handle, self._courier = psutil.Process(self._process.pid), ThreadPoolExecutor(1)
        return self

    def __exit__(self, *_: object) -> None:
        kill_with_children(self._handle)
        self._courier.shutdown()
        with suppress(BrokenPipeError), self._process:
            pass  # Leaving the block closes the pipes.
        self._process.wait()
        self._folder.cleanup()

    def solve(self, model: Model, relaxed: bool, watch: Watch) -> Answer | None:
        """An optimal point, or None if the watch stops first."""
        exchange = self._courier.submit(self._exchange, model, relaxed)
        while not wait([exchange], _POLL_SECONDS).done:
            if watch.stopped:
                return None
        if isinstance(reply := exchange.result(), str):
            raise self.failure(reply)
        return reply

    def failure(self, cause: str) -> InputError:
        return InputError(
            f"the solver {self.name} failed: {cause}; try another --solver or --formulation"
        )

    def _exchange(self, model: Model, relaxed: bool) -> Answer | str:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            pickle.dump((model, relaxed), requests)
            requests.flush()
            reply: Answer | str = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            return "its process died"
        return reply
