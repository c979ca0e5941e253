"""A general solver, in a process of its own: there it can be stopped at once, and prints nothing.

That process imports this module, which therefore leaves numba alone.
"""

import os
import pickle
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pulp

from imsetlp.errors import InputError
from imsetlp.mip.catalogue import closes_the_gap, pulp_solver
from imsetlp.mip.model import Model
from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.processes import Task, Worker

if TYPE_CHECKING:
    from imsetlp.runtime.watch import Watch

_CBC_LOG = Path("cbc.log")


class OptimalPoint(NamedTuple):
    """A point that the solver calls optimal, and the number of nodes in its tree if it tells."""

    values: Floats
    nodes: int | None


class Solver:
    """Solves models inside a `with` block.

    The solver is given no limit of its own, so it never calls a stopped run optimal.
    """

    def __init__(self, name: str) -> None:
        self.name, self.closes_the_gap = name, closes_the_gap(name)

    def __enter__(self) -> Self:
        self._worker = Worker(preload=__name__)
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.close()

    def solve(self, model: Model, relaxed: bool, watch: "Watch") -> OptimalPoint | None:
        """The optimum of the model or of its linear relaxation, or None if the watch stops."""
        task = Task(pickle.dumps(partial(_solve, self.name, model, relaxed)))
        outcome = self._worker.run(task, lambda: not watch.stopped)
        if outcome.failure and not watch.stopped:
            raise self.failure(str(outcome.message))
        point: OptimalPoint | None = outcome.value
        return point

    def failure(self, cause: str) -> InputError:
        return InputError(
            f"the solver {self.name} failed: {cause}; try another --solver or --formulation"
        )


def _solve(name: str, model: Model, relaxed: bool) -> OptimalPoint:
    """Runs in the worker, whose folder takes the solver's files."""
    programme, variables = model.to_pulp(relaxed)
    solver = pulp_solver(name)
    solver.tmpDir = os.curdir
    if name == "cbc":
        solver.optionsDict["logPath"] = str(_CBC_LOG)
    programme.solve(solver)
    # `status` alone also says "Optimal" of a run that was cut short.
    if (programme.status, programme.sol_status) != (pulp.LpStatusOptimal, pulp.LpSolutionOptimal):
        raise InputError(f"it ended with {pulp.LpSolution[programme.sol_status]!r}")
    values = np.array([variable.varValue or 0.0 for variable in variables], float)
    return OptimalPoint(values, 0 if relaxed else _nodes(name, programme))


def _nodes(name: str, programme: Any) -> int | None:
    if name == "highs":
        return int(programme.solverModel.getInfo().mip_node_count)
    if name == "scip":
        return int(programme.solverModel.getNTotalNodes())
    if name == "cbc" and (found := re.search(r"Enumerated nodes:\s*(\d+)", _CBC_LOG.read_text())):
        return int(found[1])
    return None
