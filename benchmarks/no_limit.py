"""Time the search with no parent limit, on the corpus's frontier and on unseen tables.

python -m benchmarks.no_limit CORPUS [--part published]... [--save FOLDER]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import imsetlp
from benchmarks.fresh import SEED, sample
from benchmarks.page import figure, markdown
from benchmarks.run import in_own_process, peak_mib
from imsetlp.study.adapters import flop_graph

TWO_MINUTES = {"max_parents": None, "threads": 2, "time_limit": 120}
LONGER = {
    "bic": ["alarm_10000", "insurance_10000", "hailfinder_1000", "kr-vs-kp", "win95pts_1000"],
    "bdeu": ["insurance_1000", "autos", "flag"],
}
UNSEEN_SAMPLES = [("alarm", 2000), ("barley", 2000), ("hailfinder", 2000), ("insurance", 3000)]
# Variables, mean degree and rows.
UNSEEN_LINEAR = [(40, 3, 2000), (60, 2, 500), (90, 2, 1000)]
BESIDE_FLOP = [(30, 4, 1000), (50, 16, 1000), (100, 4, 1000), (100, 16, 1000), (250, 8, 2000)]
BESIDE_FLOP += [(500, 4, 1000), (500, 16, 2000)]
FLOP_SECONDS = [1.0, 4.0]


def linear_table(n: int, degree: float, rows: int) -> pd.DataFrame:
    """A random linear network. Each column is standardised as it is made, and then shuffled."""
    rng = np.random.default_rng([SEED, n, degree])
    slopes = rng.uniform(0.25, 1, (n, n)) * rng.choice([-1, 1], (n, n))
    slopes *= np.triu(rng.random((n, n)) < degree / (n - 1), 1)
    values = np.zeros((rows, n))
    for column in range(n):
        own = values @ slopes[:, column] + rng.normal(size=rows) * rng.uniform(0.7, 1.4)
        values[:, column] = own / own.std()
    return pd.DataFrame(values[:, rng.permutation(n)]).add_prefix("x")


def labelled(codes: pd.DataFrame) -> pd.DataFrame:
    return "s" + codes.astype(str)


def criterion(name: str | None):
    if name and name.startswith("loglik "):
        prior = imsetlp.StructurePrior(edge_cost=float(name.split()[1]))
        return imsetlp.LogLikelihood(structure_prior=prior)
    return name


def _timed(file: Path, score: str | None, goal: float | None, options: dict) -> dict:
    """From the file's path to the answer, after a short run that loads the kernels."""
    options = {"score": criterion(score), "threads": 1} | options
    imsetlp.learn(file, **options | {"time_limit": 0.6, "max_parents": "auto"})
    began = time.perf_counter()
    result = imsetlp.learn(file, **options)
    reached = [s.seconds for s in result.history if goal and s.score and s.score >= goal]
    return {
        "result": result,
        "seconds": time.perf_counter() - began,
        "reached": reached,
        "mib": peak_mib(),
    }


def row_for(
    file: Path, score: str | None, known: float | None = None, goal=None, **options
) -> dict:
    run = in_own_process(_timed, file, score, goal, options)
    result, limit = run["result"], run["result"].proof.max_parents
    proof = "no proof" if limit is None else f"up to {limit} parent{'s' * (limit != 1)}"
    if result.bound is not None:
        empty = imsetlp.evaluate(file, {v: [] for v in result.parents}, score=criterion(score))
        share = result.gap / (result.score - empty.score)
        proof = f"gap {figure(result.gap)}, or {share:.1%} of the gain"
    row = {
        "table": file.stem,
        "criterion": (score or "default").split()[0],
        "columns": len(result.parents),
        "score": f"{result.score:.3f}",
        **({} if known is None else {"over the best known": f"{result.score - known:z.2f}"}),
        "proof": "**all networks**" if result.status == "optimal" else proof,
        "seconds": figure(run["seconds"]),
        **({"to blip's score, s": figure(min(run["reached"], default=np.inf))} if goal else {}),
        "MiB": figure(run["mib"]),
    }
    print(*row.values(), sep="  ", flush=True)
    return row


def frontier(corpus: Path, tier: str) -> list:
    return list(pd.read_csv(corpus / "frontier.csv").query(f"tier == '{tier}'").itertuples())


def unseen(corpus: Path) -> list[dict]:
    tables = [
        (f"{name}_{rows}", labelled(sample(corpus, name, rows)), "bic")
        for name, rows in UNSEEN_SAMPLES
    ]
    tables += [
        ("linear_{}_{}_{}".format(*size), linear_table(*size), None) for size in UNSEEN_LINEAR
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, frame, _ in tables:
            frame.to_csv(Path(folder, f"{name}.csv"), index=False)
        return [row_for(Path(folder, f"{name}.csv"), score) for name, _, score in tables]


def published(corpus: Path) -> list[dict]:
    return [row_for(corpus / p.file, p.criterion, p.score) for p in frontier(corpus, "published")]


def longer(corpus: Path) -> list[dict]:
    rows = [
        row_for(corpus / f"discrete/{name}.csv", score, **TWO_MINUTES)
        for score, names in LONGER.items()
        for name in names
    ]
    hepar = next(p for p in frontier(corpus, "linear") if "hepar" in p.file)
    return [*rows, row_for(corpus / hepar.file, hepar.criterion, **TWO_MINUTES)]


def linear(corpus: Path) -> list[dict]:
    rows = [row_for(corpus / p.file, p.criterion, p.score) for p in frontier(corpus, "linear")]
    tables = [corpus / f"gaussian/{name}_1000.csv" for name in ("magic-niab", "ecoli70")]
    return rows + [row_for(file, None) for file in tables]


def wide(corpus: Path) -> list[dict]:
    return [
        row_for(corpus / p.file, "bic", p.score, p.peer_score) for p in frontier(corpus, "wide")
    ]


def defaults(corpus: Path) -> list[dict]:
    files = pd.read_csv(corpus / "reference.csv").query("tier == 'core'").file
    rows = [row_for(corpus / file, None) for file in files if file.endswith(".csv")]
    seconds = [float(row["seconds"]) for row in rows]
    print(f"median {statistics.median(seconds):.2f} s, longest {max(seconds):.1f} s")
    return rows


def _flop(frame: pd.DataFrame, restarts: int) -> tuple[float, float]:
    """FLOP's seconds from the array to its graph, and that graph's score."""
    from flopsearch import flop

    values, names, began = frame.to_numpy(), list(frame), time.perf_counter()
    marks = flop(values, 1.0, restarts=restarts)
    seconds = time.perf_counter() - began
    graph = flop_graph(marks, names)
    return seconds, imsetlp.evaluate(frame, graph, score="bic").score


def flop(corpus: Path) -> list[dict]:
    """FLOP gets about as many restarts as fit the time, and we get as long as it really took."""
    rows = []
    for size in BESIDE_FLOP:
        frame = linear_table(*size)
        imsetlp.learn(frame, score="bic", threads=1, time_limit=0.5)
        first = _flop(frame, 0)
        each = first[0] if first[0] > 0.5 else _flop(frame, 5)[0] / 6
        for restarts in sorted({round(max(0, own / each - 1)) for own in FLOP_SECONDS}):
            seconds, theirs = _flop(frame, restarts) if restarts else first
            ours = imsetlp.learn(frame, score="bic", threads=1, time_limit=seconds)
            rows.append(
                dict(zip(["columns", "mean degree", "rows"], size, strict=True))
                | {"FLOP, s": figure(seconds), "imsetlp, s": figure(ours.seconds["total"])}
                | {
                    "FLOP's score": f"{theirs:.2f}",
                    "ours, less that": f"{ours.score - theirs:z.2f}",
                }
                | {"status": ours.status}
            )
            print(*rows[-1].values(), sep="  ", flush=True)
    return rows


PARTS = {f.__name__: f for f in (unseen, published, longer, linear, wide, defaults, flop)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="the folder that holds frontier.csv")
    parser.add_argument("--part", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="for a CSV file of each part")
    options = parser.parse_args()
    for part in options.part or PARTS:
        rows = pd.DataFrame(PARTS[part](options.corpus)).fillna("")
        print(markdown(rows))
        if options.save:
            rows.to_csv(options.save / f"no_limit_{part}.csv", index=False)


if __name__ == "__main__":
    main()
