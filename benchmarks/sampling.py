"""Time the sampled posterior until two seeds agree, beside Gibby if it is given.

python -m benchmarks.sampling CORPUS [--gibby PROGRAM] [--gibby-options "..."] [--tables FILE...]

Both programs sample under BDeu with an equivalent sample size of 1, a uniform prior over DAGs and
no parent limit, on one thread. Each gets twice the work until seeds 1 and 2 agree to 0.05 on every
arrow. `seconds` is the mean of those two runs, as whole processes, so ours includes the search for
the best network. `against_ours` compares the mean of the two seeds with that of ours.
"""

import argparse
import functools
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import imsetlp
from benchmarks.peers import coded, timed_process

TABLES = ["discrete/alarm_1000.csv", "discrete/hailfinder_1000.csv"]
AGREEMENT = 0.05
FIRST_EFFORT, FIRST_ITERATIONS = 0.025, 250

# (table, seed, multiple of the first amount of work): seconds, and probabilities by [tail, head].
Sampler = Callable[[pd.DataFrame, int, int], tuple[float, np.ndarray]]


def ours(table: pd.DataFrame, seed: int, work: int) -> tuple[float, np.ndarray]:
    """The probabilities are NaN if the chains disagree."""
    with tempfile.TemporaryDirectory() as folder:
        ("s" + table.astype(str)).to_csv(Path(folder, "rows.csv"), index=False)
        command = [sys.executable, "-m", "imsetlp", "learn", "rows.csv", "-o", "result.json"]
        options = f"--score bdeu --ess 1 --sample-posterior --threads 1 --seed {seed}"
        seconds, _ = timed_process(
            [*command, *options.split(), f"--effort={FIRST_EFFORT * work}"], folder
        )
        posterior = imsetlp.load(Path(folder, "result.json")).posterior
    found = pd.DataFrame(0.0 if posterior else np.nan, table.columns, table.columns)
    for arrow in posterior.arrows if posterior else ():
        found.loc[arrow.tail, arrow.head] = arrow.probability
    return seconds, found.to_numpy()


def gibby(
    command: list[str], table: pd.DataFrame, seed: int, work: int
) -> tuple[float, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        rows = np.vstack([np.arange(table.shape[1]), table.max() + 1, table])
        np.savetxt(Path(folder, "rows.dat"), rows, fmt="%d")
        options = f"-p 0 -e 1 -R {seed} -iter {FIRST_ITERATIONS * work}".split()
        seconds, _ = timed_process([command[0], "rows.dat", *options, *command[1:]], folder)
        [output] = Path(folder, "results").glob("*_gibby_p_*")
        return seconds, np.loadtxt(output)


def until_agreement(sampler: Sampler, table: pd.DataFrame, most_seconds: float) -> dict:
    work = 1
    while True:
        times, (one, other) = zip(*(sampler(table, seed, work) for seed in (1, 2)), strict=True)
        seconds, difference = np.mean(times), np.abs(one - other).max()
        if difference <= AGREEMENT or seconds > most_seconds / 2 or work >= 2**10:
            mean = (one + other) / 2
            return {"work": work, "seconds": seconds, "difference": difference, "mean": mean}
        work *= 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tables", nargs="+", default=TABLES)
    parser.add_argument("--gibby", type=Path, help="the compiled program")
    parser.add_argument("--gibby-options", type=shlex.split, default=[])
    parser.add_argument("--most-seconds", type=float, default=300, help="for one run, roughly")
    options = parser.parse_args()
    samplers: dict[str, Sampler] = {"imsetlp": ours}
    if options.gibby:
        command = [str(options.gibby.resolve()), *options.gibby_options]
        samplers["gibby"] = functools.partial(gibby, command)
    for path in (options.corpus / name for name in options.tables):
        table, found = coded(path), {}
        ours(table, 0, 1)  # This compiles the kernels.
        for name, sampler in samplers.items():
            try:
                own = found[name] = until_agreement(sampler, table, options.most_seconds)
            except subprocess.CalledProcessError as error:
                print(f"{path.stem} {name}: failed with the status {error.returncode}")
                continue
            against = np.abs(own["mean"] - found["imsetlp"]["mean"]).max()
            figures = [f"{key} {own[key]:.3g}" for key in ("work", "seconds", "difference")]
            print(path.stem, name, *figures, f"against_ours {against:.3g}", flush=True)


if __name__ == "__main__":
    main()
