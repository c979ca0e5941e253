"""Time fitting and sampling beside pgmpy, on networks of the corpus.

python -m benchmarks.fitting CORPUS [--rows N]... [--repeats K] [--networks FILE...]

Both programs fit the true graph to one DataFrame, and return samples as a DataFrame. Each time is
the best of the repeats, after one run that loads what the call needs.
"""

import argparse
import logging
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator
from pgmpy.sampling import BayesianModelSampling

import imsetlp
from imsetlp.networks.fitted.loading import read_network

NETWORKS = ["asia.bif", "alarm.bif", "hepar2.bif", "ecoli70.json", "magic-irri.json"]


def pgmpy_fit(data: pd.DataFrame, dag: imsetlp.DAG, discrete: bool):
    model = (DiscreteBayesianNetwork if discrete else LinearGaussianBayesianNetwork)(dag.arrows)
    model.add_nodes_from(dag.names)
    bdeu = DiscreteBayesianEstimator(prior_type="BDeu", equivalent_sample_size=1)
    return model.fit(data, estimator=bdeu if discrete else None)


def pgmpy_sample(model, rows: int, discrete: bool) -> pd.DataFrame:
    if discrete:
        return BayesianModelSampling(model).forward_sample(rows, seed=0, show_progress=False)
    return model.simulate(rows, seed=0)


def check_same_tables(ours: imsetlp.DiscreteNetwork, theirs) -> None:
    for name, parents in ours.parents.items():
        cpd, family = theirs.get_cpds(name), (*parents, name)
        values = cpd.values.transpose([cpd.variables.index(member) for member in family])
        places = [[ours.states[m].index(state) for state in cpd.state_names[m]] for m in family]
        np.testing.assert_allclose(ours.tables[name][np.ix_(*places)], values)


def seconds(call: Callable[[], object], repeats: int) -> float:
    call()
    return min(timeit.repeat(call, number=1, repeat=repeats))


def compare(path: Path, rows: int, repeats: int) -> Iterator[dict]:
    source = read_network(path)
    discrete = isinstance(source, imsetlp.DiscreteNetwork)
    data, dag = source.sample(rows, seed=0), source.dag
    if discrete:  # pgmpy counts only the states that occur.
        data = data.apply(lambda column: column.cat.remove_unused_categories())
    ours, theirs = imsetlp.fit(data, dag), pgmpy_fit(data, dag, discrete)
    if discrete:
        check_same_tables(ours.to_discrete(), theirs)
    tasks = {
        "fit": (lambda: imsetlp.fit(data, dag), lambda: pgmpy_fit(data, dag, discrete)),
        "sample": (lambda: ours.sample(rows, seed=0), lambda: pgmpy_sample(theirs, rows, discrete)),
    }
    for task, calls in tasks.items():
        own, peer = (seconds(call, repeats) for call in calls)
        times = {"imsetlp": own, "pgmpy": peer, "ratio": peer / own}
        yield {"network": path.stem, "rows": rows, "task": task, **times}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rows", type=int, action="append")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--networks", nargs="+", default=NETWORKS)
    options = parser.parse_args()
    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    records = [
        record
        for name in options.networks
        for rows in options.rows or [1_000, 100_000]
        for record in compare(options.corpus / "networks" / name, rows, options.repeats)
    ]
    print(pd.DataFrame(records).to_string(index=False, float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
