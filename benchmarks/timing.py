"""How the benchmarks take a time and a peak of memory."""

import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

# A longer run is made only once, or the page would take hours.
LONGEST_REPEATED = 10.0


class Timed(NamedTuple):
    seconds: float
    outcome: Any


def timed(function: Callable, *arguments, **options) -> Timed:
    began = time.perf_counter()
    outcome = function(*arguments, **options)
    return Timed(time.perf_counter() - began, outcome)


def median_run(run: Callable, first=None):
    """The middle one of three runs, by their `seconds`. One may have been made already."""
    first = first or run()
    if first.seconds > LONGEST_REPEATED:
        return first
    return sorted([first, run(), run()], key=lambda made: made.seconds)[1]


def median_time(function: Callable, *arguments, **options) -> Timed:
    return median_run(lambda: timed(function, *arguments, **options))


def in_own_process(function: Callable, *arguments, **options):
    """So that the peak memory is the function's own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments, **options).result()


def peak_mib() -> float:
    """Linux only. `getrusage` would report the parent's peak where that is higher."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
