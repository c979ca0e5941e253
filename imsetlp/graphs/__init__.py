"""Directed acyclic graphs and their Markov equivalence classes."""

from imsetlp.graphs.dag import DAG, Arrow, GraphLike, as_dag
from imsetlp.graphs.equivalence import (
    covered_reversals,
    d_separated,
    is_submodel,
    markov_equivalent,
)
from imsetlp.graphs.essential import EssentialGraph, essential_graph

__all__ = [
    "DAG",
    "Arrow",
    "EssentialGraph",
    "GraphLike",
    "as_dag",
    "covered_reversals",
    "d_separated",
    "essential_graph",
    "is_submodel",
    "markov_equivalent",
]
