"""Lagged links of vector autoregressions, beside tigramite's PCMCI: python -m benchmarks.series.

PCMCI has partial correlations and its own defaults, and both get the true number of lags. Each
figure is the mean over the seeds. Each method first runs once on every size, which loads its code,
and those first calls are timed apart. It needs `pip install tigramite`.
"""

import time

import numpy as np
import pandas as pd
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI

import imsetlp
from imsetlp.data.series import lagged_name

CASES = [(5, 2, 200), (5, 2, 1000), (10, 2, 200), (10, 2, 1000), (20, 1, 500)]
SEEDS, SETTLING_STEPS = range(3), 200


def simulated(n, lags, rows, random):
    """A stable process: each variable follows itself, and about 1.5 lagged others."""
    while True:
        slopes = random.uniform(0.2, 0.5, (n, n * lags)) * random.choice([-1, 1], (n, n * lags))
        slopes *= random.random(slopes.shape) < 1.5 / (n * lags)
        slopes[range(n), range(n)] = random.uniform(0.2, 0.6, n)
        companion = np.vstack([slopes, np.eye(n * (lags - 1), n * lags)])
        if np.abs(np.linalg.eigvals(companion)).max() < 0.95:
            break
    values = random.normal(size=(rows + SETTLING_STEPS, n))
    for t in range(lags, len(values)):
        values[t] += slopes @ values[t - lags : t][::-1].ravel()
    links = {(column % n, head, 1 + column // n) for head, column in np.argwhere(slopes).tolist()}
    return values[SETTLING_STEPS:], links


def ours(values, lags):
    n = values.shape[1]
    result = imsetlp.learn(pd.DataFrame(values).add_prefix("x"), lags=lags)
    return {
        (tail, head, lag)
        for tail, head in np.ndindex(n, n)
        for lag in range(1, lags + 1)
        if lagged_name(f"x{tail}", lag) in result.parents[f"x{head}"]
    }, result.status == "optimal"


def pcmci(values, lags):
    graph = PCMCI(DataFrame(values), ParCorr()).run_pcmci(tau_max=lags)["graph"]
    return {tuple(link) for link in np.argwhere(graph == "-->").tolist() if link[2]}, False


def main():
    print("variables lags rows method precision recall F1 proven seconds first_call")
    for n, lags, rows in CASES:
        cases = [simulated(n, lags, rows, np.random.default_rng([n, rows, s])) for s in SEEDS]
        for method in (ours, pcmci):
            figures, start = [], time.perf_counter()
            method(cases[0][0], lags)
            first = time.perf_counter() - start
            for values, truth in cases:
                start = time.perf_counter()
                found, proven = method(values, lags)
                right, seconds = len(found & truth), time.perf_counter() - start
                sizes = max(1, len(found)), len(truth), (len(found) + len(truth)) / 2
                figures.append([*(right / size for size in sizes), proven, seconds])
            means = (f"{mean:.3f}" for mean in np.mean(figures, axis=0))
            print(n, lags, rows, method.__name__, *means, f"{first:.2f}", flush=True)


if __name__ == "__main__":
    main()
