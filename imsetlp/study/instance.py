"""The one problem that every method or resample of an experiment is given."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from imsetlp.data import DiscreteColumn, ReadingOptions, Table
from imsetlp.errors import InputError
from imsetlp.problem import KnowledgeSource, Problem, TableProblem, pose
from imsetlp.report.claims import networks_within
from imsetlp.runtime.watch import Watch
from imsetlp.scores.catalogue import Score
from imsetlp.scores.parent_limit import ParentLimit
from imsetlp.study.pools.packing import digest


@dataclass(frozen=True)
class Instance:
    """The arguments of `learn` that say which network is best.

    `max_parents` stays as the user gave it, so "auto" means here what it means to `learn`.
    """

    data: Table | Path
    score: Score
    max_parents: ParentLimit
    knowledge: KnowledgeSource

    @property
    def options(self) -> dict[str, Any]:
        return {"score": self.score, "max_parents": self.max_parents, "knowledge": self.knowledge}

    def problem(self) -> Problem:
        """The instance, checked, in the form that scores a graph and says if it is allowed."""
        return _posed(self.data, **self.options)


def read_instance(
    data: object,
    score: Score,
    max_parents: ParentLimit,
    knowledge: KnowledgeSource,
    purpose: str,
    **reading: Unpack[ReadingOptions],
) -> tuple[Instance, TableProblem]:
    """Read a table, and settle its criterion and knowledge once for all the runs to come."""
    problem = _posed(data, score, max_parents, knowledge, **reading)
    if not isinstance(problem, TableProblem):
        raise InputError(f"{purpose} needs the table itself, and not its scores")
    return Instance(problem.table, problem.criterion, max_parents, problem.knowledge), problem


def problem_record(problem: Problem) -> dict[str, Any]:
    """The criterion, the parent limit and the knowledge, in the plain types of JSON."""
    return {
        "score": dict(problem.criterion_record() or {}),
        "max_parents": problem.limit_in_force,
        "knowledge": problem.knowledge.to_dict() if problem.knowledge else None,
    }


def networks_allowed(record: dict[str, Any]) -> str:
    """The networks that a `problem_record` allows, in words."""
    networks = networks_within(record["max_parents"])
    return f"{networks} that obey the knowledge" if record["knowledge"] else networks


def table_digest(table: Table) -> str:
    """Tells whether saved work came from this table, wherever its file has moved."""
    parts = [] if table.weights is None else [table.weights.tobytes()]
    for column in table.columns:
        if isinstance(column, DiscreteColumn):
            labels, cells = [column.name, *column.states], column.codes.astype("<i4").tobytes()
        else:
            labels, cells = [column.name], column.values.tobytes()
        parts += [json.dumps(labels).encode(), cells]
    if table.experiments:
        parts.append(json.dumps(table.experiments.labels().tolist()).encode())
    return digest(*parts)


def _posed(
    data: object,
    score: Score,
    max_parents: ParentLimit,
    knowledge: KnowledgeSource,
    **reading: Unpack[ReadingOptions],
) -> Problem:
    return pose(data, score, max_parents, Watch(), knowledge, **reading)
