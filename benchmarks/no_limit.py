"""Time the search with no parent limit, on the corpus's frontier and on unseen tables.

python -m benchmarks.no_limit CORPUS [--part published]... [--blip JAR] [--page]
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import imsetlp
from benchmarks import peers
from benchmarks.fresh import SEED, sample
from benchmarks.page import figure
from benchmarks.parts import chosen, frontier, parser_for, run_parts
from benchmarks.timing import in_own_process, median_time, peak_mib, timed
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
# Sums of the same local scores may differ by this much.
TIE = 1e-6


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
    seconds, result = median_time(imsetlp.learn, file, **options)
    reached = [s.seconds for s in result.history if goal and s.score and s.score >= goal - TIE]
    return {"result": result, "seconds": seconds, "reached": reached, "mib": peak_mib()}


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
    return {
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


def unseen(options):
    tables = [
        (f"{name}_{rows}", labelled(sample(options.corpus, name, rows)), "bic")
        for name, rows in UNSEEN_SAMPLES
    ]
    tables += [
        ("linear_{}_{}_{}".format(*size), linear_table(*size), None) for size in UNSEEN_LINEAR
    ]
    with tempfile.TemporaryDirectory() as folder:
        for name, frame, score in tables:
            frame.to_csv(file := Path(folder, f"{name}.csv"), index=False)
            yield row_for(file, score)


def published(options):
    for p in frontier(options, "published"):
        yield row_for(options.corpus / p.file, p.criterion, p.score)


def longer(options):
    for score, names in LONGER.items():
        for name in names:
            yield row_for(options.corpus / f"discrete/{name}.csv", score, **TWO_MINUTES)
    for p in frontier(options, "linear"):
        if "hepar" in p.file:
            yield row_for(options.corpus / p.file, p.criterion, **TWO_MINUTES)


def linear(options):
    for p in frontier(options, "linear"):
        yield row_for(options.corpus / p.file, p.criterion, p.score)
    for name in ("magic-niab", "ecoli70"):
        yield row_for(options.corpus / f"gaussian/{name}_1000.csv", None)


def wide(options):
    """Beside blip, or without --blip beside the scores that were recorded for it."""
    for p in frontier(options, "wide"):
        file, seconds, goal = options.corpus / p.file, "recorded", p.peer_score
        if options.blip:
            run = peers.blip(options.blip, file)
            seconds = figure(run.seconds)
            goal = imsetlp.evaluate(file, run.outcome, score="bic").score
        yield row_for(file, "bic", p.score, goal) | {
            "blip's score": f"{goal:.3f}",
            "blip, s": seconds,
        }


def defaults(options):
    listed = pd.read_csv(options.corpus / "reference.csv").query("tier == 'core'")
    for instance in chosen(listed, options):
        if instance.file.endswith(".csv"):
            yield row_for(options.corpus / instance.file, None)


def _flop(frame: pd.DataFrame, restarts: int) -> tuple[float, float]:
    """FLOP's seconds from the array to its graph, and that graph's score."""
    from flopsearch import flop

    seconds, marks = timed(flop, frame.to_numpy(), 1.0, restarts=restarts)
    graph = flop_graph(marks, list(frame))
    return seconds, imsetlp.evaluate(frame, graph, score="bic").score


def flop(_options):
    """FLOP gets about as many restarts as fit the time, and we get as long as it really took."""
    for size in BESIDE_FLOP:
        frame = linear_table(*size)
        imsetlp.learn(frame, score="bic", threads=1, time_limit=0.5)
        first = _flop(frame, 0)
        each = first[0] if first[0] > 0.5 else _flop(frame, 5)[0] / 6
        for restarts in sorted({round(max(0, own / each - 1)) for own in FLOP_SECONDS}):
            seconds, theirs = _flop(frame, restarts) if restarts else first
            ours = imsetlp.learn(frame, score="bic", threads=1, time_limit=seconds)
            yield (
                dict(zip(["columns", "mean degree", "rows"], size, strict=True))
                | {"FLOP, s": figure(seconds), "imsetlp, s": figure(ours.seconds["total"])}
                | {
                    "FLOP's score": f"{theirs:.2f}",
                    "ours, less that": f"{ours.score - theirs:z.2f}",
                }
                | {"status": ours.status}
            )


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("--blip", type=Path, metavar="JAR", help="run blip on the wide tables")
    run_parts(parser, (unseen, published, longer, linear, wide, defaults, flop), "no_limit_")
