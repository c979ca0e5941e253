"""A piece of work that can be done in another process or on another machine, and its outcome."""

import math
from typing import Any, Literal, NamedTuple

Failure = Literal["refused", "crashed", "hung", "memory_limit"]


class Task(NamedTuple):
    """`patience` is the seconds allowed for each stretch that the work does not time itself."""

    call: bytes
    threads: int = 1
    memory: float = math.inf
    patience: float = math.inf


class Outcome(NamedTuple):
    """What the call returned, or else how it failed."""

    value: Any = None
    failure: Failure | None = None
    message: str | None = None


def one_line(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())
