"""Tabulate formulation against solver: size, root bound, nodes and seconds.

python -m benchmarks.formulations CORPUS [--instance NAME:PARENTS]... [--time-limit S] [-o FILE]

Each pair runs with and without the root's rank cuts. The seconds include stating the programme,
finding those cuts and starting the solver, but not scoring.
"""

import argparse
import itertools
import sys
from dataclasses import asdict
from pathlib import Path
from typing import get_args

import pandas as pd

import imsetlp
from imsetlp.mip import FormulationName
from imsetlp.mip.catalogue import installed
from imsetlp.mip.formulations import check_formulation, formulate
from imsetlp.mip.generation import RowGeneration
from imsetlp.mip.solver import Solver
from imsetlp.problem import Problem, pose
from imsetlp.runtime.watch import Watch
from imsetlp.solvers.branch_and_cut.cuts import blank_cuts
from imsetlp.solvers.incumbent import tolerance
from imsetlp.solvers.listing import listed_families
from imsetlp.solvers.solve import root_cuts

INSTANCES = ["asia:none", "insurance_1000:3"]


def measure(problem: Problem, name, solver_name, rank_cuts, time_limit, optimum) -> dict:
    check_formulation(name, problem)
    scores = listed_families(problem, Watch())
    watch = Watch(time_limit)
    with Solver(solver_name) as solver:
        formulation = formulate(name, problem, scores, watch)
        generation = RowGeneration(formulation, solver, watch)

        def prove():
            families = scores.families
            cuts = root_cuts(families, watch) if rank_cuts else blank_cuts(0, families.n)
            return generation.run(cuts)

        _, score, bound = watch.run(prove)
    if watch.reason == "interrupted":
        raise KeyboardInterrupt
    slack = tolerance(optimum)
    return {
        "status": "optimal" if bound - score <= slack else watch.reason or "gap_limit",
        "columns": len(formulation.model.columns),
        "rows": len(formulation.model.rows),
        **asdict(generation.statistics),
        "score": score,
        "seconds": watch.elapsed,
        "agrees": score - slack <= optimum <= bound + slack,
    }


def rows_of(instance: str, options):
    stem, _, limit = instance.partition(":")
    file = options.corpus / "discrete" / f"{stem}.csv"
    max_parents = int(limit) if limit.isdigit() else None
    # This also loads the kernels, so that no row pays for them.
    optimum = imsetlp.learn(file, max_parents=max_parents, method="ilp").score
    problem = pose(file, None, max_parents, Watch())
    for name, solver, cuts in itertools.product(
        options.formulation or get_args(FormulationName),
        options.solver or installed(),
        [True, False],
    ):
        row = {"instance": stem, "formulation": name, "solver": solver, "rank_cuts": cuts}
        try:
            row |= measure(problem, name, solver, cuts, options.time_limit, optimum)
        except imsetlp.InputError as error:
            print(error, file=sys.stderr)
            row |= {"status": "refused", "agrees": "failed" not in str(error)}
        print(stem, name, solver, cuts, row["status"], file=sys.stderr, flush=True)
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="the folder that holds discrete/")
    parser.add_argument("--instance", action="append", metavar="NAME:PARENTS")
    parser.add_argument("--formulation", action="append", choices=get_args(FormulationName))
    parser.add_argument("--solver", action="append", choices=installed())
    parser.add_argument("--time-limit", type=float, default=60, metavar="S")
    parser.add_argument("-o", "--output", type=Path, help="save the rows as CSV")
    options = parser.parse_args()
    instances = options.instance or INSTANCES
    rows = pd.DataFrame([row for instance in instances for row in rows_of(instance, options)])
    rows = rows.convert_dtypes()
    if options.output:
        rows.round(7).to_csv(options.output, index=False)
    print(rows.round(2).to_string(index=False))
    sys.exit(not rows.agrees.all())


if __name__ == "__main__":
    main()
