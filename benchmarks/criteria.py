"""Time each criterion, through Python and the command line, on tables drawn from random networks.

python -m benchmarks.criteria [--rows 1000 100000] [--variables 20] [--max-parents 3]
                              [--only default]

`scoring` is the part of `python` that the criterion takes, and `ratio` sets it against BDeu's
on the table of categories with as many rows. `whole` does the same for `python`, which includes
settling a default's priors. Each figure is the least of a few runs on one thread.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import imsetlp
from imsetlp.networks.fixed import write_bif
from imsetlp.scores.catalogue import criterion_named

REPEATS = 3
# The search is not what is measured, and under the plain likelihood it may take long.
GAP = 1e12


def random_parents(rng: np.random.Generator, n: int) -> dict[str, list[str]]:
    return {f"X{v}": [f"X{p}" for p in rng.permutation(v)[:2]] for v in range(n)}


def discrete_network(rng: np.random.Generator, n: int) -> imsetlp.DiscreteNetwork:
    parents = random_parents(rng, n)
    states = {name: list("abcd"[: rng.integers(2, 5)]) for name in parents}
    tables = {
        name: rng.dirichlet(np.ones(len(states[name])), [len(states[p]) for p in own])
        for name, own in parents.items()
    }
    return imsetlp.DiscreteNetwork(parents, states, tables)


def gaussian_network(rng: np.random.Generator, n: int) -> imsetlp.GaussianNetwork:
    parents = random_parents(rng, n)
    slopes = {name: {p: rng.uniform(-1, 1) for p in own} for name, own in parents.items()}
    ones = dict.fromkeys(parents, 1.0)
    return imsetlp.GaussianNetwork(parents, ones, slopes, ones)


def write_inputs(folder: Path, n: int, rows: int) -> list[tuple[str, str, dict]]:
    """Write the tables and the priors, and list each run's table, criterion and parameters."""
    rng = np.random.default_rng(0)
    network, measured = discrete_network(rng, n), gaussian_network(rng, n).sample(rows, seed=1)
    cut = {name: np.where(measured[name] > 1, "high", "low") for name in measured.columns[::2]}
    tables = {
        "discrete": network.sample(rows, seed=1),
        "gaussian": measured,
        "mixed": measured.assign(**cut),
        "cases": network.sample(100, seed=2),
    }
    for kind, table in tables.items():
        table.to_csv(folder / f"{kind}.csv", index=False, float_format="%.6g")
    write_bif(network, folder / "prior.bif")
    plain = ("bdeu", "bic", "aic", "loglik", "qnml", "k2", "bds", "fnml")
    return [
        *(("discrete", name, {}) for name in (*plain, "default")),
        ("discrete", "lml", {"cases": folder / "cases.csv"}),
        ("discrete", "bde", {"prior_network": folder / "prior.bif"}),
        *(("gaussian", name, {}) for name in ("default", "bge", "bic", "aic", "loglik")),
        *(("mixed", name, {}) for name in ("default", "bic", "aic", "loglik")),
    ]


def time_python(file: Path, name: str, parameters: dict, max_parents: int) -> dict[str, float]:
    score = None if name == "default" else criterion_named(name, **parameters)
    runs = [
        imsetlp.learn(file, score=score, max_parents=max_parents, gap=GAP, threads=1).seconds
        for _ in range(REPEATS)
    ]
    return {"python": min(r["total"] for r in runs), "scoring": min(r["scoring"] for r in runs)}


def time_command(file: Path, name: str, parameters: dict, max_parents: int) -> float:
    options = {"score": name, "max_parents": max_parents, "gap": GAP, "threads": 1, **parameters}
    if name == "default":
        del options["score"]
    command = [sys.executable, "-m", "imsetlp", "learn", str(file)]
    command += [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]

    def once() -> float:
        began = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began

    return min(once() for _ in range(REPEATS))


def time_criteria(n: int, rows: int, max_parents: int, only: list[str]) -> pd.DataFrame:
    records = []
    with tempfile.TemporaryDirectory() as folder:
        for kind, name, parameters in write_inputs(Path(folder), n, rows):
            if only and name not in ("bdeu", *only):
                continue
            run = Path(folder) / f"{kind}.csv", name, parameters, max_parents
            seconds = time_python(*run) | {"command": time_command(*run)}
            records.append({"rows": rows, "data": kind, "criterion": name, **seconds})
    table = pd.DataFrame(records)
    return table.assign(
        ratio=table.scoring / table.scoring[0], whole=table.python / table.python[0]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--variables", type=int, default=20)
    parser.add_argument("--max-parents", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=[], help="criteria to time beside bdeu")
    options = parser.parse_args()
    for rows in options.rows:
        table = time_criteria(options.variables, rows, options.max_parents, options.only)
        print(table.to_string(index=False, float_format="{:.3f}".format), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
