"""Learn from tables with blanks, beside the complete table, dropped rows and filled-in modes.

python -m benchmarks.blanks CORPUS [--rows N]... [--share P] [--dependent] [--networks FILE...]

Each line gives the distance to the true equivalence class (SHD) and the seconds of `learn`. The
last columns time `fit` and `predict` on the table with blanks. With --dependent, a fifth of the
columns are complete, and one of them sets each other column's chance of a blank.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import imsetlp
from imsetlp.networks.fitted.loading import read_network
from imsetlp.study.distances import distances

NETWORKS = ["alarm.bif", "insurance.bif", "ecoli70.json"]


def with_blanks(data: pd.DataFrame, share: float, dependent: bool, seed: int) -> pd.DataFrame:
    random, chances = np.random.default_rng(seed), np.full(data.shape, share)
    if dependent:
        complete = random.permutation(data.shape[1])[: data.shape[1] // 5]
        ranks = data.apply(lambda column: pd.factorize(column, sort=True)[0]).rank(pct=True)
        chances *= 2 * ranks.to_numpy()[:, random.choice(complete, data.shape[1])]
        chances[:, complete] = 0
    return data.mask(random.random(data.shape) < chances)


def typical(column: pd.Series) -> object:
    return column.mean() if column.dtype == float else column.mode()[0]


def timed(call, *arguments, **options):
    began = time.perf_counter()
    return call(*arguments, **options), time.perf_counter() - began


def compare(path: Path, rows: int, options: argparse.Namespace) -> dict:
    source = read_network(path)
    complete = source.sample(rows, seed=options.seed)
    holed = with_blanks(complete, options.share, options.dependent, options.seed)
    tables = {
        "complete": complete,
        "dropped": holed.dropna(),
        "modes": holed.fillna({name: typical(holed[name]) for name in holed}),
        "EM": holed,
    }
    record = {"network": path.stem, "rows": rows}
    settings = {"max_parents": options.max_parents or "auto", "time_limit": options.time_limit}
    imsetlp.learn(complete.iloc[:200, :8], **settings)  # It loads the compiled code.
    for label, table in tables.items():
        if len(table) > 1:
            result, seconds = timed(imsetlp.learn, table, **settings)
            record |= {f"{label} SHD": distances(result, source)["shd"], f"{label} s": seconds}
    network, record["fit s"] = timed(result.fit)
    _, record["predict s"] = timed(network.predict, holed, source.names[0])
    return record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rows", type=int, action="append")
    parser.add_argument("--share", type=float, default=0.1)
    parser.add_argument("--dependent", action="store_true")
    parser.add_argument("--max-parents", type=int)
    parser.add_argument("--time-limit", type=float)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--networks", nargs="+", default=NETWORKS)
    options = parser.parse_args()
    records = [
        compare(options.corpus / "networks" / name, rows, options)
        for name in options.networks
        for rows in options.rows or [1_000, 5_000, 100_000]
    ]
    print(pd.DataFrame(records).to_string(index=False, float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
