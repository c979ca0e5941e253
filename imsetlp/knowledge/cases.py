"""Moved to subproblems.py."""

from imsetlp.knowledge.subproblems import Subproblem as Case
from imsetlp.knowledge.subproblems import local_constraints_around as case_around

__all__ = ["Case", "case_around"]
