"""The study behind the default criteria: recovered networks, shuffled tables and held-out rows.

python -m benchmarks.defaults CORPUS [--figure docs/defaults.png] [--seed 100]

`plain` is BDeu with ess 1 for categories, BGe for measurements and BIC for mixed data. `by arity`
is that BDeu with an edge cost of ln(n − 1) + (r_i + r_j − 4) / 2, for columns of r states.
"""

import argparse
import itertools
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import imsetlp
from imsetlp.networks.fixed import read_bif
from imsetlp.study.distances import distances

ROWS = 200, 1000, 5000
DISCRETE = "asia", "sachs", "child", "insurance", "alarm", "water", "hailfinder", "hepar2"
GAUSSIAN = "ecoli70", "magic-niab"
REAL = {
    "categories": ("autos", "flag", "heart", "mushroom", "nursery", "soybean", "zoo"),
    "measurements": ("breast_cancer", "diabetes", "marks", "wine"),
}
MIXED_NETWORKS = 5
# A few of the runs without an edge cost would take minutes to prove; their best network will do.
SECONDS = 5
PANELS = {
    "shd": "Distance to the true class (mean SHD)",
    "shuffled": "Edges in shuffled real tables (mean)",
    "held out": "Held-out gain over no edges (nats a row)",
}


def by_arity(frame: pd.DataFrame) -> imsetlp.BDeu:
    spare, flat = (frame.nunique() - 2).clip(0) / 2, math.log(frame.shape[1] - 1)
    chances = {
        (a, b): 1 / (1 + math.exp(flat + spare[a] + spare[b]))
        for a, b in itertools.combinations(frame, 2)
    }
    return imsetlp.BDeu(structure_prior=imsetlp.StructurePrior(edges=chances))


def learnt(kind: str, frame: pd.DataFrame) -> Iterator[tuple[str, imsetlp.Result]]:
    """Each criterion's best network with at most 3 parents."""
    scores = {
        "categories": lambda: {"plain": "bdeu", "by arity": by_arity(frame)},
        "measurements": lambda: {"plain": "bge"},
        "mixed": lambda: {"plain": "bic"},
    }[kind]()
    options = {"max_parents": 3, "time_limit": SECONDS, "threads": 1, **kinds(frame)}
    for label, score in (scores | {"default": None}).items():
        yield label, imsetlp.learn(frame, score=score, **options)


def kinds(frame: pd.DataFrame) -> dict[str, list[str]]:
    measured = list(frame.select_dtypes(float))
    return {"continuous": measured, "discrete": [v for v in frame if v not in measured]}


def mixed_sample(rng: np.random.Generator, rows: int, skewed: bool) -> tuple[pd.DataFrame, dict]:
    """Five categories and five measurements in random order, with additive effects."""
    columns, parents = {}, {}

    def effect(names: list[str]) -> np.ndarray:
        total = np.zeros(rows)
        for own in map(columns.get, names):
            if own.dtype.kind == "i":
                own = rng.permutation(own.max() + 1)[own]
            total += rng.choice([-1, 1]) * rng.uniform(0.4, 1) * (own - own.mean()) / own.std()
        return total

    for v, is_category in enumerate(rng.permutation(10) < 5):
        parents[f"X{v}"] = own = [f"X{p}" for p in rng.permutation(v)[: rng.integers(1, 3)]]
        if is_category:
            logits = np.column_stack([effect(own) for _ in range(rng.integers(2, 5))])
            columns[f"X{v}"] = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
        else:
            noise = rng.lognormal(size=rows) / 2 if skewed else rng.normal(size=rows)
            columns[f"X{v}"] = effect(own) + noise
    return pd.DataFrame(columns), parents


def samples(corpus: Path, seed: int) -> Iterator[tuple[str, str, pd.DataFrame, object]]:
    """The kind of data, a name, the rows and the true graph."""
    rng = np.random.default_rng(seed)
    for rows in ROWS:
        for name in DISCRETE:
            network = read_bif(corpus / f"networks/{name}.bif")
            frame = network.sample(rows, seed=seed + rows).apply(lambda own: own.factorize()[0])
            yield "categories", name, frame, network.parents
        for name in GAUSSIAN:
            gaussian = imsetlp.GaussianNetwork.load(corpus / f"networks/{name}.json")
            yield "measurements", name, gaussian.sample(rows, seed=seed + rows), gaussian.parents
        for _, skewed in itertools.product(range(MIXED_NETWORKS), (False, True)):
            yield "mixed", "skewed" if skewed else "normal", *mixed_sample(rng, rows, skewed)


def real_tables(corpus: Path) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """A mixed table is one of measurements, with every other column cut at its tertiles."""
    for name in REAL["categories"]:
        frame = pd.read_csv(corpus / f"discrete/{name}.csv", dtype=str, keep_default_na=False)
        yield "categories", name, frame.astype("category")
    for name in REAL["measurements"]:
        frame = pd.read_csv(corpus / f"gaussian/{name}.csv").astype(float)
        yield "measurements", name, frame
        cut = {v: pd.qcut(frame[v], 3, labels=False, duplicates="drop") for v in frame.columns[::2]}
        yield "mixed", name, frame.assign(**cut).astype(dict.fromkeys(cut, "category"))


def findings(corpus: Path, seed: int) -> Iterator[tuple[str, str, str, str, float]]:
    """The panel, the kind of data, the table, the criterion and its figure."""
    for kind, name, frame, truth in samples(corpus, seed):
        for label, result in learnt(kind, frame):
            yield "shd", kind, name, label, distances(result, truth)["shd"]
    rng = np.random.default_rng(seed)
    for kind, name, frame in real_tables(corpus):
        shuffled = pd.DataFrame({v: rng.permutation(frame[v]) for v in frame}).astype(frame.dtypes)
        for label, result in learnt(kind, shuffled):
            yield "shuffled", kind, name, label, len(result.dag.arrows)
        train = frame.sample(frac=0.7, random_state=rng)
        test = frame.drop(train.index)
        apart = held_out(train, test, {v: [] for v in frame})
        for label, result in learnt(kind, train):
            yield "held out", kind, name, label, held_out(train, test, result.parents) - apart


def held_out(train: pd.DataFrame, test: pd.DataFrame, parents: dict) -> float:
    """Every graph is fitted under the same prior, so that only the graphs are compared."""
    return float(imsetlp.fit(train, parents, **kinds(train)).log_probability(test).mean())


def draw(means: pd.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10.5, 3), layout="constrained")
    for axes, (panel, title) in zip(figure.subplots(1, 3), PANELS.items(), strict=True):
        own = means.loc[panel]
        own.plot.bar(
            ax=axes, rot=0, width=0.85, xlabel="", legend=False, color=["0.75", "0.5", "#0072b2"]
        )
        for bars, label in zip(axes.containers, own, strict=True):
            axes.bar_label(bars, own[label].map("{:.1f}".format).replace("nan", ""), fontsize=8)
        axes.set_title(title, fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--figure", type=Path)
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    keys, order = ["panel", "kind", "table"], ["plain", "by arity", "default"]
    rows = pd.DataFrame(findings(options.corpus, options.seed), columns=[*keys, "score", "value"])
    by_table = rows.pivot_table("value", keys, "score")[order]
    means = rows.pivot_table("value", keys[:2], "score")[order]
    for table in by_table, means:
        print(table.to_string(float_format="{:.2f}".format, na_rep=""), end="\n\n")
    if options.figure:
        draw(means, options.figure)


if __name__ == "__main__":
    main()
