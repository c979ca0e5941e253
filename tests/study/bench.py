"""Studies on disk, with learners that misbehave, for the tests of studies."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil

# Files that version 0.3 wrote.
RELEASED = Path(__file__).parent / "released"

LEARNERS = """
import ctypes, os, subprocess, sys, time
from pathlib import Path

NOTES = Path({notes!r})


def note(name, text=""):
    with (NOTES / name).open("a") as file:
        file.write(f"{{text}}\\n")


def empty(frame):
    print("Chatter must do no harm.")
    return {{name: [] for name in frame}}


def complete(frame):
    return {{name: list(frame)[:place] for place, name in enumerate(frame)}}


def strays(frame, seed):
    note("seeds", seed)
    return {{"another": []}}


def raises(frame):
    raise ZeroDivisionError("=1/0 <b>")


def dies(frame):
    os._exit(7)


def hangs(frame):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
    note("pids", f"{{os.getpid()}} {{child.pid}}")
    ctypes.PyDLL(None).sleep(120)  # With the GIL held.


def hoards(frame):
    hoard = b"x" * 700_000_000
    time.sleep(120)


def counts_threads(frame):
    from threadpoolctl import threadpool_info

    note("threads", max(pool["num_threads"] for pool in threadpool_info()))
    return empty(frame)


def waits(frame):
    '''Hangs on the table of 30 rows until the file "go" is there.'''
    note("calls", len(frame))
    if len(frame) == 30 and not (NOTES / "go").exists():
        note("parent", os.getppid())
        hangs(frame)
    return empty(frame)
"""


def write_study(folder, text):
    (folder / "mine.py").write_text(LEARNERS.format(notes=str(folder)))
    (folder / "study.toml").write_text(text)
    return folder / "study.toml"


def random_data(rows, variables=4):
    return f"\n[[data]]\nrandom = {{ variables = {variables} }}\nrows = {rows}\n"


def start(*arguments, **options):
    command = [sys.executable, "-m", "imsetlp", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def numbers_in(path):
    return [int(word) for word in path.read_text().split()] if path.exists() else []


def are_gone(pids):
    def is_gone(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, pids))


def write_rows(folder, *rows):
    """A study's file of rows, from what differs between them."""
    usual = {
        "format": "imsetlp-study-run",
        "format_version": 1,
        "data": "d",
        "criterion": "bdeu",
        "rows": 100,
        "seed": 1,
        "exact": False,
        "status": "heuristic",
        "seconds": 1.0,
        "time_limit": 15,
        "memory_limit_mb": 100,
        "threads": 1,
        "versions": {"imsetlp": "0"},
    }
    (folder / "runs.jsonl").write_text("".join(f"{json.dumps(usual | row)}\n" for row in rows))
    return folder
