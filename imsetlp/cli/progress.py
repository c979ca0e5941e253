"""A line of progress on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from imsetlp.runtime.watch import Progress

# A callback that shows progress on standard error, or None if that is not a terminal.
Callback = Callable[..., None] | None


def terminal_progress() -> AbstractContextManager[Callback]:
    """For one search, which reports a `Progress`."""
    return _spinner("reading", _line)


def counting(things: str) -> AbstractContextManager[Callback]:
    """For many runs, which report how many are done and how many there are."""
    return _spinner("starting", lambda done, total: f"{done:,} of {total:,} {things}")


@contextmanager
def _spinner(first_line: str, line_for: Callable[..., str]) -> Iterator[Callback]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console

    with Console(stderr=True).status(first_line, spinner="line") as status:
        yield lambda *report: status.update(line_for(*report))


def _line(progress: "Progress") -> str:
    parts = [f"{progress.seconds:.1f} s", progress.phase]
    if progress.phase == "compiling":
        parts.append("(first run only)")
    if progress.phase == "scoring" and progress.sets_to_score:
        parts.append(f"{progress.sets_scored:,} of {progress.sets_to_score:,} sets")
    if progress.score is not None:
        parts.append(f"best {progress.score:.3f}")
        if progress.bound is not None:
            parts += [f"bound {progress.bound:.3f}", f"gap {progress.bound - progress.score:.3f}"]
    return "  ".join(parts)
