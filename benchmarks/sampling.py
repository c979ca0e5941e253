"""Time the sampled posterior until two seeds agree, beside Gibby if it is given.

python -m benchmarks.sampling CORPUS [--gibby PROGRAM] [--max-parents K] [--tables FILE...]

Both programs sample under BDeu with an equivalent sample size of 1, a uniform prior over DAGs and
the same parent limit. Seeds 1 and 2 run side by side, each as a whole process on one thread, so two
idle cores are needed. A time is that until they agree to 0.05 on every arrow, and includes scoring.

imsetlp starts afresh with more work until then, and its last run counts. Gibby runs once, and
its estimates are read as it goes, which can only favour it. It is stopped at four times our time or
after a minute, whichever is more. `against ours` compares the means of the two programs' seeds.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import imsetlp
from benchmarks.peers import coded, timed_process

TABLES = ["discrete/alarm_1000.csv", "discrete/hailfinder_1000.csv"]
SEEDS, AGREEMENT = (1, 2), 0.05
EFFORTS = (0.035, 0.05, 0.07, 0.1, 0.14, 0.2, 0.4)
LEAST_PATIENCE_SECONDS, PATIENCE_MULTIPLE = 60, 4
ITERATIONS_A_SNAPSHOT, SECONDS_A_POLL = 50, 0.2


class Outcome(NamedTuple):
    """`estimates` is indexed [seed, tail, head], and is NaN where a program gave none."""

    seconds: float
    estimates: np.ndarray

    @property
    def difference(self) -> float:
        return float(np.ptp(self.estimates, axis=0).max())

    @property
    def agreed(self) -> bool:
        return self.difference <= AGREEMENT

    def __str__(self) -> str:
        seconds = f"{'' if self.agreed else 'more than '}{self.seconds:.1f} s"
        return f"{seconds}, seeds differ by {self.difference:.3f}"


def our_run(
    table: pd.DataFrame, max_parents: int, effort: float, seed: int
) -> tuple[float, np.ndarray]:
    """The seconds and the probabilities, which are NaN if the chains disagree."""
    with tempfile.TemporaryDirectory() as folder:
        ("s" + table.astype(str)).to_csv(Path(folder, "rows.csv"), index=False)
        command = [sys.executable, "-m", "imsetlp", "learn", "rows.csv", "-o", "result.json"]
        problem = f"--score bdeu --ess 1 --max-parents {max_parents} --sample-posterior"
        options = f"{problem} --threads 1 --seed {seed} --effort {effort}"
        seconds, _ = timed_process([*command, *options.split()], folder)
        posterior = imsetlp.load(Path(folder, "result.json")).posterior
    found = pd.DataFrame(0.0 if posterior else np.nan, table.columns, table.columns)
    for arrow in posterior.arrows if posterior else ():
        found.loc[arrow.tail, arrow.head] = arrow.probability
    return seconds, found.to_numpy()


def ours(table: pd.DataFrame, max_parents: int) -> Outcome:
    our_run(table, max_parents, EFFORTS[0], 0)  # This compiles the kernels.
    for effort in EFFORTS:
        with ThreadPoolExecutor(len(SEEDS)) as pool:
            runs = pool.map(partial(our_run, table, max_parents, effort), SEEDS)
            seconds, estimates = zip(*runs, strict=True)
        if (outcome := Outcome(max(seconds), np.array(estimates))).agreed:
            break
    return outcome


class GibbyRun:
    """A running Gibby, which appends the mean of all its DAGs so far to a file."""

    def __init__(self, process: subprocess.Popen, folder: Path) -> None:
        self._process, self._folder, self._bytes_read = process, folder, 0
        self.means: list[np.ndarray] = []

    def read_snapshots(self) -> None:
        if (status := self._process.poll()) is not None:
            raise subprocess.CalledProcessError(status, self._process.args)
        for path in self._folder.glob("results/*_iPPE_*"):
            with path.open("rb") as file:
                file.seek(self._bytes_read)
                *complete, _ = file.read().split(b"\n\n")
            self._bytes_read += sum(len(matrix) + 2 for matrix in complete)
            self.means += [np.loadtxt(matrix.splitlines()) for matrix in complete]

    def estimate(self, snapshots: int) -> np.ndarray:
        """The mean of so many snapshots without their first eleventh, which is Gibby's burn-in."""
        burnt = snapshots // 11
        total = snapshots * self.means[snapshots - 1] - burnt * self.means[burnt - 1]
        return total / (snapshots - burnt)


@contextmanager
def started(program: Path, table: pd.DataFrame, max_parents: int, seed: int) -> Iterator[GibbyRun]:
    with tempfile.TemporaryDirectory() as folder:
        rows = np.vstack([np.arange(table.shape[1]), table.max() + 1, table])
        np.savetxt(Path(folder, "rows.dat"), rows, fmt="%d")
        problem = f"rows.dat -e 1 -p 0 -d {max_parents}"
        options = f"{problem} -R {seed} -burnin 0 -iter {10**9} -iPPE {ITERATIONS_A_SNAPSHOT}"
        command = [program.resolve(), *options.split()]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as process:
            try:
                yield GibbyRun(process, Path(folder))
            finally:
                process.kill()


def gibby(program: Path, table: pd.DataFrame, max_parents: int, patience: float) -> Outcome:
    outcome = Outcome(0.0, np.full((len(SEEDS), table.shape[1], table.shape[1]), np.nan))
    with ExitStack() as stack:
        runs = [stack.enter_context(started(program, table, max_parents, s)) for s in SEEDS]
        began = time.perf_counter()
        while not outcome.agreed and outcome.seconds < patience:
            time.sleep(SECONDS_A_POLL)
            for run in runs:
                run.read_snapshots()
            estimates = outcome.estimates
            if snapshots := min(len(run.means) for run in runs):
                estimates = np.array([run.estimate(snapshots) for run in runs])
            outcome = Outcome(time.perf_counter() - began, estimates)
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tables", nargs="+", default=TABLES)
    parser.add_argument("--gibby", type=Path, help="the compiled program")
    parser.add_argument("--max-parents", type=int, default=4)
    options = parser.parse_args()
    for path in (options.corpus / name for name in options.tables):
        table = coded(path)
        own = ours(table, options.max_parents)
        print(f"{path.stem} imsetlp: {own}", flush=True)
        if options.gibby:
            patience = max(LEAST_PATIENCE_SECONDS, PATIENCE_MULTIPLE * own.seconds * own.agreed)
            other = gibby(options.gibby, table, options.max_parents, patience)
            against = np.abs(own.estimates.mean(axis=0) - other.estimates.mean(axis=0)).max()
            print(f"{path.stem} Gibby: {other}, against ours {against:.3f}", flush=True)


if __name__ == "__main__":
    main()
