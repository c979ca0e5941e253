"""Measurements that need no peer: start-up, hard problems, threads, growth and other inputs.

python -m benchmarks.targets CORPUS [--part start_up]... [--page]
"""

import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

import imsetlp
from benchmarks.fresh import sample, some_columns
from benchmarks.page import figure
from benchmarks.parts import chosen, frontier, parent_limit, parser_for, run_parts
from benchmarks.run import run_python
from benchmarks.timing import Timed, in_own_process, median_run, median_time, peak_mib, timed
from imsetlp.problem import pose
from imsetlp.runtime.watch import Watch
from imsetlp.solvers.listing import listed_families

HARDER_SECONDS = 60
# The frontier's scores have three places.
RECORDED_PRECISION = 1e-3
# Tables whose search takes seconds, with their criteria and parent limits.
LONG_SEARCHES = pd.DataFrame(
    [
        ("discrete/soybean.csv", "bdeu", 3),
        ("discrete/plants.csv", "bdeu", 2),
        ("discrete/win95pts_1000.csv", "bdeu", 3),
        ("gaussian/ecoli70_1000.csv", "bge", 3),
        ("wide/accidents.csv", "bic", 3),
    ],
    columns=["file", "criterion", "max_parents"],
)


def measured(work: str, outcome: str) -> dict:
    return {"work": work, "measured": outcome}


def learning(data, **settings) -> tuple[float, imsetlp.Result, float]:
    """The seconds, the result and the peak in MiB, after a short run that loads the kernels."""
    settings = {"threads": 1, "time_limit": 200} | settings
    imsetlp.learn(data, **settings | {"time_limit": 1.5})
    return *median_time(imsetlp.learn, data, **settings), peak_mib()


def solving(corpus: Path, instance, threads: int) -> tuple[float, imsetlp.Result, float]:
    file, settings = corpus / instance.file, {"threads": threads, "time_limit": HARDER_SECONDS}
    if file.suffix != ".jkl":
        settings |= {"score": instance.criterion, "max_parents": parent_limit(instance)}
    return in_own_process(learning, file, **settings)


def scoring(file: Path, threads: int) -> tuple[float, float]:
    def run() -> Timed:
        problem = pose(file, "bdeu", 3, Watch(threads=threads))
        return Timed(timed(listed_families, problem, Watch(threads=threads)).seconds, None)

    listed_families(pose(file, "bdeu", 1, Watch()), Watch())
    return median_run(run).seconds, peak_mib()


def gaps_over_time(file: Path, max_parents) -> str:
    asked, seen = {"max_parents": max_parents, "score": "bdeu" if max_parents else None}, []
    imsetlp.learn(file, time_limit=1.5, **asked)
    seconds, result = timed(
        imsetlp.learn, file, threads=1, time_limit=20, progress=seen.append, **asked
    )
    bounded = [step for step in seen if step.bound is not None]
    first = bounded[0].seconds - result.seconds["reading"] - result.seconds["scoring"]
    gaps = [
        f"{step.bound - step.score:,.0f} at {mark} s"
        for mark in (2, 5, 10)
        for step in [step for step in bounded if step.seconds >= mark][:1]
    ]
    end = "proven" if result.status == "optimal" else f"{result.gap:,.0f}"
    return f"a network {first:.1f} s after scoring; gap {', '.join(gaps)}, {end} at {seconds:.1f} s"


def start_up(options):
    """Each first run has an empty cache of its own."""

    def first_run(*arguments) -> Timed:
        with tempfile.TemporaryDirectory() as cache:
            return run_python(*arguments, NUMBA_CACHE_DIR=cache)

    def later_runs(*arguments) -> str:
        run_python(*arguments)
        return f"{median_run(partial(run_python, *arguments)).seconds:.2f}"

    learn, tables = ("-m", "imsetlp", "learn"), options.corpus / "discrete"
    alarm = (*learn, tables / "alarm_1000.csv")
    limited = (*alarm, "--score", "bdeu", "--max-parents", "3")
    for title, arguments in [
        ("`imsetlp learn` on asia", (*learn, tables / "asia.csv")),
        ("on alarm_1000, BDeu, 3 parents", limited),
        ("the same with `--threads 1`", (*limited, "--threads", "1")),
        ("on alarm_1000, with the defaults", alarm),
    ]:
        later, first = later_runs(*arguments), median_run(partial(first_run, *arguments))
        yield {"command": title, "first run, s": f"{first.seconds:.1f}", "later runs, s": later}
    for title, arguments in [
        ("`imsetlp --help`", ("-m", "imsetlp", "--help")),
        ("importing numpy and numba", ("-c", "import os, numpy, numba; os._exit(0)")),
    ]:
        yield {"command": title, "later runs, s": later_runs(*arguments)}


def harder(options):
    for instance in frontier(options, "harder"):
        seconds, result, mib = solving(options.corpus, instance, threads=2)
        too_low = result.bound is not None and result.bound < instance.score - RECORDED_PRECISION
        if too_low:
            raise SystemExit(f"{instance.file}: the bound is below a known network's score")
        gap = "no bound" if result.bound is None else figure(result.gap)
        yield {
            "instance": Path(instance.file).stem,
            "variables": len(result.parents),
            "most parents": parent_limit(instance) or "as listed",
            "score": f"{result.score:.3f}",
            "gap": "**proven**" if result.status == "optimal" else gap,
            "seconds": figure(seconds),
            "MiB": figure(mib),
        }


def threads(options):
    """The search alone. A ratio needs both runs to end with a proof."""
    for instance in chosen(LONG_SEARCHES, options):
        one, two = (solving(options.corpus, instance, count)[1] for count in (1, 2))
        row = {"instance": Path(instance.file).stem}
        for title, result in (("one thread, s", one), ("two threads, s", two)):
            more = "" if result.status == "optimal" else "> "
            row[title] = more + figure(result.seconds["solving"])
        if one.status == two.status == "optimal":
            row["ratio"] = figure(one.seconds["solving"] / two.seconds["solving"])
            row["same network"] = "yes" if one.parents == two.parents else "no"
        yield row


def growth(options):
    corpus = options.corpus
    for rows in (10**4, 10**5, 10**6):
        with tempfile.TemporaryDirectory() as folder:
            sample(corpus, "alarm", rows).to_csv(file := Path(folder, "alarm.csv"), index=False)
            seconds, mib = in_own_process(scoring, file, 1)
        yield measured(
            f"scoring alarm, {rows:,} rows, 3 parents", f"{seconds:.2f} s, {mib:.0f} MiB"
        )
    for name in ("barley_10000", "hepar2_10000", "mildew_10000"):
        one, two = (scoring(corpus / f"discrete/{name}.csv", count)[0] for count in (1, 2))
        yield measured(f"scoring {name} on two threads", f"{one / two:.2f} times one thread")
    frame = some_columns(corpus, "alarm_1000", 20)
    imsetlp.data_vector(frame.iloc[:, :5])
    seconds = median_time(imsetlp.data_vector, frame, threads=1).seconds
    yield measured("the data vector of 20 columns of alarm_1000", f"{seconds:.2f} s")


def variations(options):
    with tempfile.TemporaryDirectory() as folder:
        for title, data, settings in _variations(options.corpus, Path(folder)):
            settings |= {"score": "bge"} if title.startswith("BGe") else {}
            seconds, result, mib = in_own_process(learning, data, **settings)
            outcome = "proven in" if result.status == "optimal" else f"gap {result.gap:.1f} after"
            yield measured(title, f"{outcome} {seconds:.2f} s, {mib:.0f} MiB")


def _variations(corpus: Path, folder: Path) -> list[tuple]:
    alarm, gaussian = corpus / "discrete/alarm_1000.csv", corpus / "gaussian"
    imsetlp.export(alarm, folder / "alarm.jkl", max_parents=3)
    wide = some_columns(corpus, "alarm_1000", 25)
    return [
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
    ]


def anytime(options):
    files = [
        (f"scores/{name}.jkl", None) for name in ("munin1_5000", "pigs_5000", "Diabetes_1000_1_2")
    ]
    for name, max_parents in [*files, ("discrete/andes_1000.csv", 2)]:
        file = options.corpus / name
        yield measured(f"{file.stem}, 20 s allowed", gaps_over_time(file, max_parents))


if __name__ == "__main__":
    run_parts(parser_for(__doc__), (start_up, harder, threads, growth, variations, anytime))
