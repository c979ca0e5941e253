"""Measurements that need no peer: growth, threads, start-up, other criteria and inputs.

python -m benchmarks.targets CORPUS [--save FOLDER]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import imsetlp
from benchmarks.fresh import sample, some_columns
from benchmarks.run import in_own_process, peak_mib
from imsetlp.problem import pose
from imsetlp.runtime.watch import Watch
from imsetlp.solvers.listing import listed_families


def timed(function, *arguments, **options):
    began = time.perf_counter()
    outcome = function(*arguments, **options)
    return outcome, time.perf_counter() - began


def learning(data, **settings) -> str:
    settings = {"threads": 1, "time_limit": 200} | settings
    imsetlp.learn(data, **settings | {"time_limit": 1.5})
    result, seconds = timed(imsetlp.learn, data, **settings)
    outcome = "proven in" if result.status == "optimal" else f"gap {result.gap:.1f} after"
    return f"{outcome} {seconds:.2f} s, {peak_mib():.0f} MiB"


def scoring(file: Path, threads: int) -> tuple[float, float]:
    listed_families(pose(file, "bdeu", 1, Watch()), Watch())
    runs = []
    for _ in range(2):
        problem = pose(file, "bdeu", 3, Watch(threads=threads))
        runs.append(timed(listed_families, problem, Watch(threads=threads))[1])
    return min(runs), peak_mib()


def anytime(file: Path, max_parents) -> str:
    asked, seen = {"max_parents": max_parents, "score": "bdeu" if max_parents else None}, []
    imsetlp.learn(file, time_limit=1.5, **asked)
    result, seconds = timed(
        imsetlp.learn, file, threads=1, time_limit=20, progress=seen.append, **asked
    )
    solving = [step for step in seen if step.bound is not None]
    first = solving[0].seconds - result.seconds["reading"] - result.seconds["scoring"]
    gaps = [
        f"{step.bound - step.score:,.0f} at {mark} s"
        for mark in (2, 5, 10)
        for step in [step for step in solving if step.seconds >= mark][:1]
    ]
    end = "proven" if result.status == "optimal" else f"{result.gap:,.0f}"
    return f"a network {first:.1f} s after scoring; gap {', '.join(gaps)}, {end} at {seconds:.1f} s"


def start_up(corpus: Path, folder: Path):
    def command(*arguments):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
        line = [sys.executable, "-m", "imsetlp", *arguments]
        return timed(subprocess.run, line, env=environment, check=True, capture_output=True)[1]

    asia, alarm = corpus / "discrete/asia.csv", corpus / "discrete/alarm_1000.csv"
    yield "`imsetlp learn` on asia, first run", f"{command('learn', asia):.1f} s"
    yield "later runs", f"{min(command('learn', asia) for _ in range(3)):.2f} s"
    larger = ("learn", alarm, "--max-parents", "3")
    yield "then on alarm_1000, first run", f"{command(*larger):.1f} s"
    yield "later runs", f"{min(command(*larger) for _ in range(3)):.2f} s"
    yield "then with no parent limit, first run", f"{command('learn', alarm):.1f} s"
    yield "later runs", f"{min(command('learn', alarm) for _ in range(2)):.2f} s"
    yield "`imsetlp --help`", f"{min(command('--help') for _ in range(3)):.2f} s"


def growth(corpus: Path, folder: Path):
    for rows in (10**4, 10**5, 10**6):
        sample(corpus, "alarm", rows).to_csv(folder / "alarm.csv", index=False)
        seconds, mib = in_own_process(scoring, folder / "alarm.csv", 1)
        yield f"scoring alarm, {rows:,} rows, 3 parents", f"{seconds:.2f} s, {mib:.0f} MiB"
    for name in ("barley_10000", "hepar2_10000", "mildew_10000"):
        one, two = (scoring(corpus / f"discrete/{name}.csv", threads)[0] for threads in (1, 2))
        yield f"scoring {name} on two threads", f"{one / two:.2f} times one thread"
    frame = some_columns(corpus, "alarm_1000", 20)
    imsetlp.data_vector(frame.iloc[:, :5])
    seconds = timed(imsetlp.data_vector, frame, threads=1)[1]
    yield "the data vector of 20 columns of alarm_1000", f"{seconds:.2f} s"


def variations(corpus: Path, folder: Path):
    alarm, gaussian = corpus / "discrete/alarm_1000.csv", corpus / "gaussian"
    imsetlp.export(alarm, folder / "alarm.jkl", max_parents=3)
    wide = some_columns(corpus, "alarm_1000", 25)
    for title, data, settings in [
        ("alarm_1000, 3 parents, from CSV", alarm, {"max_parents": 3}),
        ("from a DataFrame", pd.read_csv(alarm), {"max_parents": 3}),
        ("from a .jkl file", folder / "alarm.jkl", {}),
        ("under BIC", alarm, {"max_parents": 3, "score": "bic"}),
        ("with 4 parents", alarm, {"max_parents": 4}),
        ("with 5 parents", alarm, {"max_parents": 5}),
        ("25 of its columns, no limit, two threads", wide, {"max_parents": None, "threads": 2}),
        ("BGe: sachs_real, no limit", gaussian / "sachs_real.csv", {"max_parents": None}),
        ("BGe: wine, no limit", gaussian / "wine.csv", {"max_parents": None}),
        ("BGe: magic-niab_1000, 3 parents", gaussian / "magic-niab_1000.csv", {"max_parents": 3}),
        ("BGe: ecoli70_1000, 2 parents", gaussian / "ecoli70_1000.csv", {"max_parents": 2}),
        ("BGe: ecoli70_1000, 3 parents", gaussian / "ecoli70_1000.csv", {"max_parents": 3}),
    ]:
        settings |= {"score": "bge"} if title.startswith("BGe") else {}
        yield title, in_own_process(learning, data, **settings)


def hundreds_of_variables(corpus: Path, _folder: Path):
    for name in ("munin1_5000", "pigs_5000", "Diabetes_1000_1_2"):
        yield f"{name}, 20 s allowed", anytime(corpus / f"scores/{name}.jkl", None)
    yield "andes_1000, 20 s allowed", anytime(corpus / "discrete/andes_1000.csv", 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--save", type=Path, metavar="FOLDER")
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for group in (start_up, growth, variations, hundreds_of_variables):
            for work, figure in group(options.corpus, Path(folder)):
                print(f"{work}: {figure}", flush=True)
                rows.append({"work": work, "measured": figure})
    if options.save:
        pd.DataFrame(rows).to_csv(options.save / "targets.csv", index=False)


if __name__ == "__main__":
    main()
