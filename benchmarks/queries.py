"""Time exact queries beside pgmpy and pyAgrum, on networks of the corpus.

python -m benchmarks.queries CORPUS [--queries N] [--evidence K]... [--networks FILE...]

Each query has one random target, and evidence on other variables from a row of a sample. All three
programs must give the same answers. Each builds its network once, and pgmpy its engine too. pyAgrum
is timed with its variable elimination. The times are milliseconds a query, the best of the repeats.
"""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyagrum
from pgmpy.inference import VariableElimination

import imsetlp
from benchmarks.fitting import seconds

NETWORKS = ["alarm.bif", "hepar2.bif", "andes.bif"]


def questions(network: imsetlp.DiscreteNetwork, count: int, evidence: int) -> Iterator[tuple]:
    random = np.random.default_rng(0)
    for row in network.sample(count, seed=0).to_dict("records"):
        target, *seen = random.choice(network.names, evidence + 1, replace=False).tolist()
        yield target, {name: row[name] for name in seen}


def programs(network: imsetlp.DiscreteNetwork) -> dict:
    """For each program, a function from a target and evidence to the probabilities."""
    engine, agrum = VariableElimination(imsetlp.to_pgmpy(network)), imsetlp.to_pyagrum(network)

    def by_pyagrum(target: str, given: dict) -> np.ndarray:
        inference = pyagrum.VariableElimination(agrum)
        inference.setEvidence(given)
        inference.addTarget(target)
        return inference.posterior(target).toarray()

    return {
        "imsetlp": lambda target, given: [*network.query(target, given).probabilities.values()],
        "pgmpy": lambda target, given: engine.query([target], given, show_progress=False).values,
        "pyAgrum": by_pyagrum,
    }


def compare(path: Path, count: int, evidence: int, repeats: int) -> dict:
    network = imsetlp.read_bif(path)
    asked, answering = list(questions(network, count, evidence)), programs(network)
    for question in asked:
        assert network.query(*question).exact
        ours, *others = (answer(*question) for answer in answering.values())
        np.testing.assert_allclose(others, [ours, ours], atol=1e-6)
    times = {
        name: 1000 * seconds(lambda answer=answer: [answer(*own) for own in asked], repeats) / count
        for name, answer in answering.items()
    }
    ratio = times["pgmpy"] / times["imsetlp"]
    return {"network": path.stem, "evidence": evidence, **times, "pgmpy/imsetlp": ratio}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--queries", type=int, default=50)
    parser.add_argument("--evidence", type=int, action="append")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--networks", nargs="+", default=NETWORKS)
    options = parser.parse_args()
    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    records = [
        compare(options.corpus / "networks" / name, options.queries, evidence, options.repeats)
        for name in options.networks
        for evidence in options.evidence or [0, 3, 10]
    ]
    print(pd.DataFrame(records).to_string(index=False, float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
