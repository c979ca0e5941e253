"""From the solution file of HiGHS, SCIP or CBC back to a network."""

import math
import re
from collections import Counter
from typing import NamedTuple

from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.graphs.dag import parent_lists
from imsetlp.imsets import Imset, dag_from_imset
from imsetlp.mip.model import column_name
from imsetlp.names import places

_NUMBER = r"([-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?)"
# CBC puts a number before the name, and marks a value out of bounds with stars.
_VALUE = re.compile(rf"(?m)^[ \t*0-9]*([xu]_[0-9_]*)[ \t]+{_NUMBER}")
_OBJECTIVE = re.compile(rf"(?i)objective(?: value)?:?[ \t]+{_NUMBER}")
# How far a value may lie from a whole number: ten times the loosest default of the three solvers.
_INTEGRALITY = 1e-4
# The relative difference allowed between the objective in the file, which is rounded, and ours.
_AGREEMENT = 1e-6


class ScoredNetwork(NamedTuple):
    """A network and its score. Whether it is the best is for its solver to say."""

    dag: DAG
    score: float

    @property
    def parents(self) -> dict[str, list[str]]:
        return parent_lists(self.dag)


def network_in(text: str, names: list[str], scores: dict[str, float]) -> ScoredNetwork:
    """Check that the solution is a DAG of the model's families, with the score that it claims."""
    values = _whole_values(text.partition("# Dual solution")[0])
    chosen = {column: value for column, value in values.items() if column[0] == "x"}
    # A complete graph has u = 0, and solvers omit zeros: the constant's column may be all there is.
    if not values and not re.search(r"\bone[ \t]+1\b", text):
        raise InputError("it holds no solution in the format of HiGHS, SCIP or CBC")
    dag = _from_families(chosen, names) if chosen else _from_imset(values, names)
    number = places(names)
    columns = [
        column_name("x", [number[child], *sorted(map(number.__getitem__, parents))])
        for child, parents in dag.parents.items()
    ]
    if foreign := [column for column in columns if column not in scores]:
        raise InputError(f"the model has no family {foreign[0]}")
    score = math.fsum(scores[column] for column in columns)
    # A solver that only minimises reports the opposite sign.
    if (claimed := _OBJECTIVE.search(text)) and not math.isclose(
        abs(float(claimed[1])), abs(score), rel_tol=_AGREEMENT, abs_tol=_INTEGRALITY
    ):
        raise InputError(
            f"its objective is {claimed[1]}, but its network scores {score:.6f} in this model"
        )
    return ScoredNetwork(dag, score)


def _whole_values(text: str) -> dict[str, int]:
    values = {}
    for column, word in _VALUE.findall(text):
        value = float(word)
        if not math.isfinite(value) or abs(value - round(value)) > _INTEGRALITY:
            raise InputError(f"{column} is {word}, which is not a whole number")
        values[column] = round(value)
    return values


def _members(column: str, names: list[str]) -> list[str]:
    numbers = [int(word) for word in column.split("_")[1:] if word]
    if max(numbers, default=0) >= len(names):
        raise InputError(f"the model has no column {column}")
    return [names[number] for number in numbers]


def _from_families(values: dict[str, int], names: list[str]) -> DAG:
    parents, counts = {}, Counter[str]()
    for column, value in values.items():
        if value:
            child, *members = _members(column, names)
            parents[child] = members
            counts[child] += abs(value)
    if wrong := [name for name in names if counts[name] != 1]:
        raise InputError(f"it gives {wrong[0]!r} {counts[wrong[0]]} parent sets, not one")
    return DAG(parents)


def _from_imset(values: dict[str, int], names: list[str]) -> DAG:
    u = {frozenset(_members(column, names)): value for column, value in values.items()}
    # u(N) may be no column, and a solver may omit a zero. The coordinates sum to zero.
    u.setdefault(frozenset(names), -sum(u.values()))
    return dag_from_imset(Imset(u, names))
