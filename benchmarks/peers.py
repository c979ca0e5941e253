"""Timing other programs, as whole processes, from an integer-coded table to the answer."""

import re
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.timing import Timed, median_run, timed

# For its scoring, and again for its search.
BLIP_SECONDS = 30


class Run(NamedTuple):
    seconds: float
    proven: bool
    score: float
    bound: float


def coded(table: Path) -> pd.DataFrame:
    frame = pd.read_csv(table, dtype="category", keep_default_na=False)
    return pd.DataFrame({f"v{k}": frame[name].cat.codes for k, name in enumerate(frame)})


def timed_process(command: list, folder: str | None = None, **options) -> Timed:
    """The outcome is what it printed."""
    return timed(
        subprocess.check_output, command, cwd=folder, stderr=subprocess.PIPE, text=True, **options
    )


def write_dat(table: Path, file: Path) -> None:
    """A row of names, a row of arities, and the codes."""
    codes = coded(table)
    pd.concat([codes.max().to_frame().T + 1, codes]).to_csv(file, sep=" ", index=False)


def quickest(binaries: list[Path], run: Callable[..., Run]) -> Run | None:
    """The median run of the quickest binary. One that has taken longer than another is stopped."""
    runs: dict[Path, Run] = {}
    for binary in binaries:
        to_beat = min((made.seconds for made in runs.values() if made.proven), default=None)
        with suppress(subprocess.TimeoutExpired):
            runs[binary] = run(binary, timeout=to_beat)
    if not runs:
        return None
    best = min(runs, key=lambda binary: (not runs[binary].proven, runs[binary].seconds))
    return median_run(partial(run, best), runs[best])


def gobnilp(
    binary: Path, file: Path, max_parents, time_limit: float, solve: bool = True, timeout=None
) -> Run:
    """`time_limit` is for its search, and `timeout` for the process. Scoring alone is `proven`."""
    settings = {"scoring/palim": -1 if max_parents is None else max_parents, "scoring/alpha": 1}
    settings |= {} if solve else {"onlyscores": "TRUE"}
    lines = [f"gobnilp/{key} = {value}" for key, value in settings.items()]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "run.set").write_text("\n".join([*lines, f"limits/time = {time_limit}\n"]))
        if file.suffix != ".jkl":
            table, file = file, Path(folder, "table.dat")
            write_dat(table, file)
        command = [binary.resolve(), "-g=run.set", f"-f={file.suffix[1:]}", file.resolve()]
        seconds, output = timed_process(command, folder, timeout=timeout)
    found = [re.search(rf"{side} Bound *: *(\S+)", output) for side in ("Primal", "Dual")]
    score, bound = (float(match[1]) if match else float("nan") for match in found)
    return Run(seconds, not solve or "[optimal solution found]" in output, score, bound)


def bene(script: Path, file: Path) -> Run:
    codes = coded(file)
    states = ["\t".join(map(str, [name, *range(codes[name].max() + 1)])) for name in codes]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "table.vd").write_text("\n".join(states) + "\n")
        codes.to_csv(Path(folder, "table.idt"), sep=" ", index=False, header=False)
        seconds, output = timed_process(
            [script.resolve(), "table.vd", "table.idt", "1", "out"], folder
        )
    score = float(output.split()[-1])
    return Run(seconds, True, score, score)


def blip(jar: Path, table: Path) -> Timed:
    """Its scoring under BIC and its search, on one thread. The outcome is each column's parents."""
    java = ["java", "-XX:+UseSerialGC", "-jar", jar.resolve()]
    shared = ["-d", "table.dat", "-j", "table.jkl", "-t", str(BLIP_SECONDS), "-b", "1"]
    tasks = ["scorer.is"], ["solver.winasobs.adv", "-smp", "ent", "-r", "table.res"]
    with tempfile.TemporaryDirectory() as folder:
        write_dat(table, Path(folder, "table.dat"))
        seconds = sum(timed_process([*java, *task, *shared], folder).seconds for task in tasks)
        network = Path(folder, "table.res").read_text()
    names = list(pd.read_csv(table, nrows=0))
    # A line is "7: -2148.79  (4,5)".
    families = re.findall(r"(?m)^(\d+): \S+ *\(?([\d,]*)", network)
    parents = {names[int(v)]: [names[int(p)] for p in own.split(",") if p] for v, own in families}
    return Timed(seconds, parents)
