"""Time hill climbing and greedy equivalence search beside pgmpy's, and print a Markdown table.

python -m benchmarks.heuristics CORPUS [--tables NAME...] [--methods hc ges] [--repeats K]

Each run is the first call in a new process, on one thread, from the CSV file to the graph, under
BDeu 1. Hill climbing has at most 3 parents. pgmpy's GES takes no limit, so neither has one.
imsetlp's time is the median of the repeats. pgmpy runs once: its GES takes many minutes on hepar2.
"""

import argparse
import importlib
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

LIMITS = {"hc": 3, "ges": None}
HEADER = """\
| table | method | imsetlp, s | pgmpy, s | ratio | with imports | imsetlp's score | pgmpy's score |
|---|---|--:|--:|--:|--:|--:|--:|"""


class Run(NamedTuple):
    seconds: float
    with_imports: float
    parents: dict[str, list[str]]


def own_graph(file: Path, method: str) -> dict[str, list[str]]:
    from imsetlp import learn

    return learn(file, score="bdeu", method=method, max_parents=LIMITS[method], threads=1).parents


def pgmpy_graph(file: Path, method: str) -> dict[str, list[str]]:
    import pandas as pd
    from pgmpy.causal_discovery import GES, HillClimbSearch
    from pgmpy.structure_score import BDeu

    data = pd.read_csv(file, dtype="category", keep_default_na=False)
    score = BDeu(data, equivalent_sample_size=1)
    search = (
        HillClimbSearch(score, max_indegree=LIMITS[method], return_type="dag", show_progress=False)
        if method == "hc"
        else GES(score, return_type="dag")
    )
    dag = search.fit(data).causal_graph_
    return {name: list(dag.predecessors(name)) for name in data}


MODULES = {own_graph: "imsetlp.learn", pgmpy_graph: "pgmpy.causal_discovery"}


def timed(learner: Callable, file: Path, method: str) -> Run:
    began = time.perf_counter()
    importlib.import_module(MODULES[learner])
    imported = time.perf_counter()
    parents = learner(file, method)
    ended = time.perf_counter()
    return Run(ended - imported, ended - began, parents)


def in_new_process(learner: Callable, file: Path, method: str) -> Run:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(timed, learner, file, method).result()


def row(file: Path, method: str, repeats: int) -> str:
    from imsetlp import evaluate

    own = statistics.median_low(in_new_process(own_graph, file, method) for _ in range(repeats))
    peer = in_new_process(pgmpy_graph, file, method)
    cells = [file.stem, method, f"{own.seconds:.2f}", f"{peer.seconds:.1f}"]
    cells += [f"{peer.seconds / own.seconds:.0f}", f"{peer.with_imports / own.with_imports:.0f}"]
    cells += [f"{evaluate(file, run.parents, score='bdeu').score:.1f}" for run in (own, peer)]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tables", nargs="+", default=["alarm_10000", "hepar2_10000"])
    parser.add_argument("--methods", nargs="+", choices=list(LIMITS), default=list(LIMITS))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    print(HEADER, flush=True)
    for method in options.methods:
        for table in options.tables:
            file = options.corpus / "discrete" / f"{table}.csv"
            print(row(file, method, options.repeats), flush=True)


if __name__ == "__main__":
    main()
