"""Time the reading of a large CSV file beside pandas.read_csv.

python -m benchmarks.reading [--rows N] [--columns K] [--repeats R]

Each figure is the median wall time of the repeats, which take turns, each in a new process.
"""

import argparse
import csv
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.run import in_own_process
from imsetlp.data import read_table


def choice_of(*labels):
    return lambda random, shape: random.choice(labels, shape)


def floats(random, shape):
    return random.normal(size=shape).round(6)


def floats_with_gaps(random, shape):
    return np.where(random.random(shape) < 0.002, np.nan, floats(random, shape))


FILES = {
    "Integer codes": (choice_of(0, 1, 2, 3), {}),
    "Floats": (floats, {}),
    "Floats, with `NA` in 0.2%": (floats_with_gaps, {"na_rep": "NA"}),
    "Labels": (choice_of("low", "medium", "high"), {}),
    "Long labels": (choice_of("disagree", "undecided", "agree"), {}),
    "Quoted labels with accents, CRLF": (
        choice_of("sí", "no", "no, nunca"),
        {"quoting": csv.QUOTE_ALL, "lineterminator": "\r\n"},
    ),
}


def without_arrow(path: Path) -> pd.DataFrame:
    """As pandas reads where pyarrow is not installed."""
    with pd.option_context("mode.string_storage", "python"):
        return pd.read_csv(path)


def seconds_of(reader, path: Path) -> float:
    return timeit.timeit(partial(reader, path), number=1)


def median_seconds(path: Path, repeats: int) -> np.ndarray:
    readers = [partial(read_table, missing="drop"), without_arrow, pd.read_csv]
    seconds = [
        [in_own_process(seconds_of, reader, path) for reader in readers] for _ in range(repeats)
    ]
    return np.median(seconds, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=40)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print("| Cells | MB | imsetlp, s | Ratio to pandas | Ratio to pandas with pyarrow |")
    print("|---|--:|--:|--:|--:|")
    for kind, (draw, saving) in FILES.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            cells = draw(np.random.default_rng(0), (options.rows, options.columns))
            pd.DataFrame(cells).add_prefix("x").to_csv(path, index=False, **saving)
            ours, plain, arrow = median_seconds(path, options.repeats)
            size = path.stat().st_size / 1e6
        print(f"| {kind} | {size:.0f} | {ours:.2f} | {ours / plain:.1f} | {ours / arrow:.1f} |")


if __name__ == "__main__":
    main()
