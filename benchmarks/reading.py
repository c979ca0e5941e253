"""Time the reading of a large CSV file, beside another checkout of imsetlp if one is named.

python -m benchmarks.reading [--against FOLDER] [--rows N] [--columns K] [--repeats R]

Each figure is the median wall time of the repeats, which take turns, each in a new process. It
leaves out the imports, which a first reading of a small file has paid for.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parents[1]
PROGRAM = """
import sys, time
from imsetlp.data import read_table
read_table(sys.argv[1], missing="drop")
start = time.perf_counter()
read_table(sys.argv[2], missing="drop")
print(time.perf_counter() - start)
"""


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


def seconds_of(checkout: Path, small: Path, large: Path) -> float:
    # The working folder comes first on the path of `python -c`.
    command = [sys.executable, "-c", PROGRAM, small, large]
    return float(subprocess.check_output(command, cwd=checkout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=40)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    checkouts = [HERE, *filter(None, [options.against])]
    print("| Cells | MB | Seconds |" + " The other checkout |" * bool(options.against))
    print("|---|--:|" + "--:|" * len(checkouts))
    for kind, (draw, saving) in FILES.items():
        with tempfile.TemporaryDirectory() as folder:
            small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
            cells = draw(np.random.default_rng(0), (options.rows, options.columns))
            frame = pd.DataFrame(cells).add_prefix("x")
            frame.head(100).to_csv(small, index=False, **saving)
            frame.to_csv(large, index=False, **saving)
            seconds = [
                [seconds_of(checkout, small, large) for checkout in checkouts]
                for _ in range(options.repeats)
            ]
            size = large.stat().st_size / 1e6
        medians = "".join(f" {median:.2f} |" for median in np.median(seconds, axis=0))
        print(f"| {kind} | {size:.0f} |{medians}")


if __name__ == "__main__":
    main()
