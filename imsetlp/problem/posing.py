"""From the data and the settings to the question."""

import os
from pathlib import Path
from typing import Unpack

from imsetlp.data import ReadingOptions
from imsetlp.data.files import extension
from imsetlp.errors import InputError
from imsetlp.problem.base import KnowledgeSource, Problem
from imsetlp.problem.listed import ListedProblem
from imsetlp.problem.table import TableProblem
from imsetlp.problem.vector import VectorProblem
from imsetlp.scores.catalogue import Score, read_and_resolve
from imsetlp.scores.jkl import holds_local_scores
from imsetlp.scores.parent_limit import ParentLimit, asked_limit
from imsetlp.scores.vectors import DataVector


def pose(
    data: object,
    score: Score,
    max_parents: ParentLimit,
    threads: int,
    knowledge: KnowledgeSource = None,
    on_demand: bool = False,
    **reading: Unpack[ReadingOptions],
) -> Problem:
    """Read the data, and settle the criterion, the parent limit and the knowledge.

    A search that scores families `on_demand` can afford any limit.
    """
    max_parents = asked_limit(max_parents)
    path = Path(data) if isinstance(data, str | os.PathLike) else Path()
    if holds_local_scores(path):
        _refuse_options(str(path), score=score, **(reading | {"encoding": None}))
        return ListedProblem(path, max_parents, reading.get("encoding"), knowledge)
    if isinstance(data, DataVector):
        _refuse_options("the data vector", score=score, **reading)
        return VectorProblem(data, max_parents, "the data vector", knowledge)
    if extension(path) == ".json":
        _refuse_options(str(path), score=score, **reading)
        return VectorProblem(DataVector.load(path), max_parents, str(path), knowledge)
    table, criterion = read_and_resolve(data, score, threads, **reading)
    limit = None if on_demand and max_parents == "auto" else max_parents
    problem = TableProblem(table, criterion, limit, knowledge)
    if not on_demand:
        problem.check_fits(threads)
    return problem


def _refuse_options(source: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{source}: it holds scores, so --{name} ({name}=) does not apply")
