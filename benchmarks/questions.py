"""Time each way to ask a network something, through Python and through the command.

python -m benchmarks.questions [--size VARIABLES ROWS]...

The inputs are generated and saved as CSV, which both ways read. In Python, `query`, `effect`,
`predict` and `forecast` have their network loaded already. Each time is in seconds, and is the
median of three runs. One run on a tiny input comes first, and loads or compiles what the jobs need.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import imsetlp
from benchmarks.timing import median_time

SIZES = [(5, 500), (20, 50_000)]
TINY = 3, 100
STEPS = 20


class Job(NamedTuple):
    name: str
    call: Callable[[], object]
    arguments: list[str]


def chain(variables: int, rows: int, was_set: np.ndarray | None = None) -> pd.DataFrame:
    """Each measurement follows the two before it, but in the rows in which it `was_set`."""
    values = np.random.default_rng(0).normal(size=(variables, rows))
    for v in range(1, variables):
        pull = values[max(0, v - 2) : v].mean(axis=0) * 0.8
        values[v] += pull if was_set is None else pull * (was_set != v)
    return pd.DataFrame(values.T).add_prefix("x")


def experiments(variables: int, rows: int) -> pd.DataFrame:
    """Every fifth variable is set in some rows, and half of the rows are only observed."""
    random = np.random.default_rng(1)
    was_set = np.where(random.random(rows) < 0.5, -1, random.choice(range(1, variables, 5), rows))
    labels = [f"x{v}" if v >= 0 else "none" for v in was_set]
    return chain(variables, rows, was_set).assign(set=labels)


def series(variables: int, rows: int) -> pd.DataFrame:
    """Each measurement follows its own last value and its neighbour's."""
    values = np.random.default_rng(2).normal(size=(rows, variables))
    for t in range(1, rows):
        values[t] += 0.5 * values[t - 1] + 0.3 * np.roll(values[t - 1], 1)
    hours = pd.date_range("2020-01-01", periods=rows, freq="h")
    return pd.DataFrame(values).add_prefix("x").assign(hour=hours)


def jobs(variables: int, rows: int, folder: Path) -> list[Job]:
    """The questions are about categories, and the experiments and the series are measurements."""
    table, trials, hours, model, dynamic = (
        str(folder / name)
        for name in ("table.csv", "trials.csv", "hours.csv", "model.json", "dynamic.json")
    )
    (chain(variables, rows) > 0).replace({True: "high", False: "low"}).to_csv(table, index=False)
    experiments(variables, rows).to_csv(trials, index=False)
    series(variables, rows).to_csv(hours, index=False)
    in_order = {f"x{v}": [f"x{p}" for p in range(max(0, v - 2), v)] for v in range(variables)}
    (network := imsetlp.fit(table, in_order)).save(model)
    (process := imsetlp.learn(hours, lags=1).fit()).save(dynamic)
    last = f"x{variables - 1}"
    return [
        Job(
            "query",
            lambda: network.query("x0", given={last: "high"}),
            ["query", model, "--target", "x0", "--given", f"{last}=high"],
        ),
        Job(
            "effect",
            lambda: network.effect("x1", last),
            ["effect", model, "--of", "x1", "--on", last],
        ),
        Job(
            "predict",
            lambda: network.predict(table, "x1"),
            ["predict", model, table, "--target", "x1"],
        ),
        Job(
            "cv --max-parents 3",
            lambda: imsetlp.cross_validate(table, "x1", max_parents=3),
            ["cv", table, "--target", "x1", "--max-parents", "3"],
        ),
        Job(
            "learn --interventions",
            lambda: imsetlp.learn(trials, interventions="set"),
            ["learn", trials, "--interventions", "set"],
        ),
        Job("learn --lags", lambda: imsetlp.learn(hours, lags=1), ["learn", hours, "--lags", "1"]),
        Job(
            "forecast",
            lambda: process.forecast(hours, STEPS),
            ["forecast", dynamic, hours, "--steps", str(STEPS)],
        ),
    ]


def seconds(job: Job) -> dict[str, float]:
    def by_command() -> None:
        command = [sys.executable, "-m", "imsetlp", *job.arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    ways = {"Python": job.call, "command": by_command}
    return {way: median_time(run).seconds for way, run in ways.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, nargs=2, action="append", metavar=("VARIABLES", "ROWS"))
    options, records = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for job in jobs(*TINY, Path(folder)):
            job.call()
        for variables, rows in options.size or SIZES:
            size = {"variables": variables, "rows": rows}
            for job in jobs(variables, rows, Path(folder)):
                records.append({"job": job.name, **size, **seconds(job)})
    print(pd.DataFrame(records).to_string(index=False, float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
