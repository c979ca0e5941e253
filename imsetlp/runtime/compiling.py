"""Knowing when kernels are being compiled, and for how long. This module does not import numba."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class _CompileClock:
    """The time that this process has spent on the compiler, which time limits leave out."""

    def __init__(self) -> None:
        self._depth, self._since, self._total = 0, 0.0, 0.0
        self._waiting: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    def start(self) -> None:
        self._since = self._since if self._depth else time.perf_counter()
        self._depth += 1
        with self._lock:
            while self._waiting:
                self._waiting.pop(0)()

    def stop(self) -> None:
        self._total, self._since = self.seconds, time.perf_counter()
        self._depth -= 1

    @property
    def running(self) -> bool:
        return self._depth > 0

    @property
    def seconds(self) -> float:
        return self._total + (time.perf_counter() - self._since if self.running else 0.0)

    @contextmanager
    def on_start(self, action: Callable[[], object]) -> Iterator[None]:
        """Take the action once, if the clock starts within the block."""
        self._waiting.append(action)
        try:
            yield
        finally:
            with self._lock:
                if action in self._waiting:
                    self._waiting.remove(action)


COMPILE_CLOCK = _CompileClock()
