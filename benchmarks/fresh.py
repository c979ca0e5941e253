"""Tables outside the corpus: new samples, and random columns of the real tables."""

from pathlib import Path

import numpy as np
import pandas as pd

import imsetlp

SEED = 8209
SAMPLES = [
    ("alarm", 2000),
    ("barley", 2000),
    ("child", 3000),
    ("hailfinder", 2000),
    ("hepar2", 3000),
    ("insurance", 3000),
    ("water", 3000),
]
COLUMNS = [("autos", 21), ("kdd", 22), ("kr-vs-kp", 20), ("soybean", 22), ("wdbc", 22)]


def sample(corpus: Path, network: str, rows: int) -> pd.DataFrame:
    """Integer codes, less the constant columns, as in the corpus."""
    frame = imsetlp.read_bif(corpus / f"networks/{network}.bif").sample(rows, seed=SEED)
    codes = frame.apply(lambda column: pd.factorize(column, sort=True)[0])
    return codes.loc[:, codes.max() > 0]


def some_columns(corpus: Path, table: str, count: int) -> pd.DataFrame:
    frame = pd.read_csv(corpus / f"discrete/{table}.csv", dtype=str, keep_default_na=False)
    return frame[np.random.default_rng(SEED).choice(frame.columns, count, replace=False)]


def fresh_tier(corpus: Path, folder: Path) -> pd.DataFrame:
    """Write the tables, and list them as reference.csv would, but with nothing known.

    Every column is meant as a category. Whole numbers may be taken for a scale by default, so a
    benchmark of these tables names BDeu, which takes them as categories.
    """
    tables = {f"{name}_{rows}": sample(corpus, name, rows) for name, rows in SAMPLES}
    tables |= {f"{name}_{k}_columns": some_columns(corpus, name, k) for name, k in COLUMNS}
    for name, frame in tables.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    files = [folder / f"{name}.csv" for name in tables]
    return pd.DataFrame({"tier": "fresh", "file": files, "max_parents": "3"})
