"""What a study's rows say."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from imsetlp.study.methods import EXACT, FINISHED
from imsetlp.study.runs.journal import PROBLEM
from imsetlp.study.runs.rows import method_order

# Added to each time in the geometric mean, so that very short runs do not dominate it.
SHIFT_SECONDS = 1.0
# Shorter times count as this in a ratio, which would otherwise compare noise.
SHORTEST_SECONDS = 0.01


def in_method_order(methods: Iterable[str]) -> list[str]:
    return sorted(set(methods), key=method_order)


def compares_solvers(rows: pd.DataFrame) -> bool:
    return len(set(rows.loc[rows["exact"], "method"])) > 1


def compared_runs(rows: pd.DataFrame) -> pd.DataFrame:
    """The runs whose networks are compared. Several exact methods count as their best, "exact"."""
    if not compares_solvers(rows):
        return rows
    if rows["exact"].all():
        return rows[:0]
    exact = rows[rows["exact"]].sort_values(["gap_low", "gap_high", "seconds"])
    best = exact.drop_duplicates(PROBLEM).assign(method=EXACT)
    return pd.concat([best, rows[~rows["exact"]]]).sort_index()


def accuracy(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """A row for each method and each value of the columns `by`."""
    rows = compared_runs(rows)
    methods = pd.Categorical(rows["method"], in_method_order(rows["method"]))
    rows = rows.assign(method=methods, unanswered=rows["gap_low"].isna())
    table = rows.groupby([*by, "method"], dropna=False, observed=True).agg(
        runs=("status", "size"),
        failed=("unanswered", "sum"),
        optimum_known=("optimum", "count"),
        reached=("reached", "mean"),
        mean_gap=("gap", "mean"),
        worst_gap=("gap", "max"),
        behind_best=("gap_low", "mean"),
        optimum_shd=("optimum_shd", "mean"),
        truth_shd=("truth_shd", "mean"),
        median_seconds=("seconds", "median"),
    )
    if (table["optimum_known"] == table["runs"]).all():
        del table["behind_best"]  # It would repeat the mean gap.
    return table.reset_index()


def proof_times(rows: pd.DataFrame) -> pd.DataFrame:
    """[problem, exact method]: the seconds to a proof, or infinity where there was none.

    A claim of optimality is no proof if another method's network scores more.
    """
    exact = rows[rows["exact"]]
    proved = (exact["status"] == "optimal") & ~(exact["gap_low"] > 0)
    seconds = exact["seconds"].where(proved.to_numpy(bool), np.inf)
    problems = exact.groupby(PROBLEM, dropna=False).ngroup()
    times = exact.assign(problem=problems, seconds=seconds).pivot(
        index="problem", columns="method", values="seconds"
    )
    return times[in_method_order(times.columns.tolist())]


def performance_ratios(times: pd.DataFrame) -> pd.DataFrame:
    """Each time over the best on its problem (Dolan and Moré, 2002). Infinite with no proof."""
    times = times.clip(lower=SHORTEST_SECONDS)
    return times.div(times.min(axis=1), axis=0).fillna(np.inf)


def speed(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each exact method, the fastest first. No proof counts as the time limit."""
    times = proof_times(rows)
    charged = times.replace(np.inf, rows["time_limit"].max())
    mean = (charged + SHIFT_SECONDS).apply(np.log).mean().apply(np.exp) - SHIFT_SECONDS
    table = pd.DataFrame(
        {
            "problems": len(times),
            "solved": (times < np.inf).sum(),
            "fastest": (performance_ratios(times) == 1).sum(),
            "shifted_mean": mean,
            "relative": mean / mean.min(),
        }
    )
    return table.sort_values("shifted_mean", kind="stable").reset_index()


def troubles(rows: pd.DataFrame) -> pd.DataFrame:
    """How many runs of each method ended otherwise than planned, with the first one's message."""
    troubled = rows[~rows["status"].isin(FINISHED)]
    groups = troubled.groupby(["method", "status"], sort=False)
    return groups.agg(runs=("status", "size"), message=("message", "first")).reset_index()


def disagreements(rows: pd.DataFrame) -> list[str]:
    """A sentence for each problem on which a network beats a proven bound."""
    sentences = []
    for _, rivals in rows[rows["disputed"]].groupby(PROBLEM, dropna=False, sort=False):
        allowed = rivals[rivals["gap_low"].notna()]
        low = allowed.sort_values("bound", kind="stable").iloc[0]
        high = allowed.sort_values("score", ascending=False, kind="stable").iloc[0]
        size = "" if pd.isna(low["rows"]) else f"{low['rows']:,} rows, "
        sentences.append(
            f"{'Exact methods disagree' if high['exact'] else 'A proof is contradicted'} on "
            f"{low['data']} ({size}seed {low['seed']}, {low['criterion']}): {low['method']} "
            f"proves at most {low['bound']:.6f}, but {high['method']} finds {high['score']:.6f}."
        )
    return sentences
