"""Learning from experiments, beside the `gies` package: python -m benchmarks.experiments [SIZES].

Both graphs are scored by us. The errors are the pairs of variables on which an interventional
essential graph differs from the true one. It needs `pip install gies`.
"""

import sys

import gies
import numpy as np
import pandas as pd

import imsetlp
from imsetlp.graphs import DAG, essential_graph
from imsetlp.graphs.essential import extended, separated_arrows

OBSERVED_ROWS, ROWS_AN_EXPERIMENT, SEEDS = 500, 100, range(3)


def simulated(n, random):
    """About 1.5 arrows a variable, and one experiment on each of a fifth of the variables."""
    slopes = np.triu(random.uniform(0.3, 0.9, (n, n)) * random.choice([-1, 1], (n, n)), 1)
    slopes *= random.random((n, n)) < 3 / (n - 1)
    order = random.permutation(n)
    slopes = slopes[np.ix_(order, order)]
    targets, samples = [[], *([int(v)] for v in random.permutation(n)[: n // 5])], []
    for target in targets:
        cut = slopes.copy()
        cut[:, target] = 0
        noise = random.normal(size=(ROWS_AN_EXPERIMENT if target else OBSERVED_ROWS, n))
        samples.append(noise @ np.linalg.inv(np.eye(n) - cut))
    return slopes != 0, targets, samples


def dag_of(matrix, names):
    """A member of the class of a partially directed graph, given by [tail, head]."""
    directed, both = matrix & ~matrix.T, np.argwhere(np.triu(matrix & matrix.T))
    parents = {v: [names[p] for p in np.flatnonzero(directed[:, k])] for k, v in enumerate(names)}
    return extended(DAG(parents), [(names[a], names[b]) for a, b in both])


def errors(dag, truth, targets):
    graphs = [essential_graph(own, separated_arrows(own, targets)) for own in (dag, truth)]
    links = [{*graph.arrows, *map(frozenset, graph.edges)} for graph in graphs]
    return len({frozenset(link) for link in links[0] ^ links[1]})


def main(sizes):
    print("variables seed criterion status score_above_gies errors errors_of_gies seconds")
    for n in sizes:
        for seed in SEEDS:
            matrix, targets, samples = simulated(n, np.random.default_rng([n, seed]))
            names = [f"x{v}" for v in range(n)]
            named = [[names[v] for v in target] for target in targets]
            frame = pd.concat(
                pd.DataFrame(rows, columns=names).assign(set="+".join(target))
                for rows, target in zip(samples, named, strict=True)
            ).reset_index(drop=True)
            truth, theirs = dag_of(matrix, names), gies.fit_bic(samples, targets)[0]
            theirs = dag_of(theirs != 0, names)
            for score in (None, "bic"):
                result = imsetlp.learn(frame, interventions="set", score=score)
                rival = imsetlp.evaluate(frame, theirs, interventions="set", score=score).score
                counts = (errors(dag, truth, named) for dag in (result.dag, theirs))
                lead, seconds = f"{result.score - rival:.2f}", f"{result.seconds['total']:.1f}"
                print(
                    n, seed, score or "default", result.status, lead, *counts, seconds, flush=True
                )


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [10, 20, 40])
