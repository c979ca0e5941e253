"""What is asked: the best network for which data, under which criterion, limit and knowledge."""

from imsetlp.problem.base import KnowledgeSource, Problem
from imsetlp.problem.listed import ListedProblem
from imsetlp.problem.posing import pose
from imsetlp.problem.table import TableProblem
from imsetlp.problem.vector import VectorProblem

__all__ = [
    "KnowledgeSource",
    "ListedProblem",
    "Problem",
    "TableProblem",
    "VectorProblem",
    "pose",
]
