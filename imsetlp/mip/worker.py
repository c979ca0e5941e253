"""The process in which a solver runs: pickled models come in, and answers go out."""

import os
import pickle
import queue
import re
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
import pulp

from imsetlp.mip.catalogue import pulp_solver
from imsetlp.mip.model import Model
from imsetlp.runtime.arrays import Floats

_CBC_LOG = Path("cbc.log")


class Answer(NamedTuple):
    """A point that the solver calls optimal, and its tree's size where it tells."""

    values: Floats
    nodes: int | None


def serve(name: str, folder: str) -> None:
    """Reply to each request with an `Answer`, or with a line that says why there is none."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a solver prints must not pass for a reply.
    os.chdir(folder)
    requests: queue.SimpleQueue[tuple[Model, bool]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        try:
            reply = _solve(name, *requests.get())
        except Exception as error:  # Each solver has exceptions of its own.
            reply = " ".join(f"{type(error).__name__}: {error}".split())
        pickle.dump(reply, replies)
        replies.flush()


def kill_with_children(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for doomed in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                doomed.kill()


def _listen(requests: "queue.SimpleQueue[tuple[Model, bool]]") -> None:
    """Pass on requests. When the caller is gone, so is the reason to go on solving."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        kill_with_children(psutil.Process())


def _solve(name: str, model: Model, relaxed: bool) -> Answer | str:
    problem, variables = model.to_pulp(relaxed)
    solver = pulp_solver(name)
    solver.tmpDir = os.curdir
    if name == "cbc":
        solver.optionsDict["logPath"] = str(_CBC_LOG)
    elif name == "scip":  # PuLP's own call would keep `_listen` from running.
        solver.callSolver = lambda problem: problem.solverModel.optimizeNogil()
    problem.solve(solver)
    # `status` alone also says "Optimal" of a run that was cut short.
    if (problem.status, problem.sol_status) != (pulp.LpStatusOptimal, pulp.LpSolutionOptimal):
        return f"it ended with {pulp.LpSolution[problem.sol_status]!r}"
    values = np.array([variable.varValue or 0.0 for variable in variables], float)
    return Answer(values, 0 if relaxed else _nodes(name, problem))


def _nodes(name: str, problem: Any) -> int | None:
    if name == "highs":
        return int(problem.solverModel.getInfo().mip_node_count)
    if name == "scip":
        return int(problem.solverModel.getNTotalNodes())
    if name == "cbc" and (found := re.search(r"Enumerated nodes:\s*(\d+)", _CBC_LOG.read_text())):
        return int(found[1])
    return None
