"""Graphs as the searches hold them: the parents of each variable, all by number."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from imsetlp.graphs.dag import DAG
from imsetlp.graphs.reachability import ancestors
from imsetlp.names import places

Pair: TypeAlias = tuple[int, int]
Parents: TypeAlias = Sequence[Sequence[int]]


def numbered_parents(dag: DAG, names: Sequence[str]) -> list[list[int]]:
    """A variable's number is its place in `names`."""
    place = places(names)
    return [[place[parent] for parent in dag.parents[name]] for name in names]


def named_dag(parents: Parents, names: Sequence[str]) -> DAG:
    """The inverse of `numbered_parents`."""
    return DAG({name: [names[p] for p in own] for name, own in zip(names, parents, strict=True)})


def arrows_in(parents: Parents) -> list[Pair]:
    """The (tail, head) pairs."""
    return [(tail, head) for head, tails in enumerate(parents) for tail in tails]


def are_adjacent(parents: Parents, one: int, other: int) -> bool:
    return one in parents[other] or other in parents[one]


def descendants(parents: Parents, variable: int) -> list[int]:
    """The variable and its descendants, nearest first."""
    children = [[v for v, own in enumerate(parents) if p in own] for p in range(len(parents))]
    return ancestors(children, [variable])


def drawn_dags(
    parent_sets: Mapping[str, Sequence[Sequence[str]]], draws: Sequence[Sequence[int]]
) -> list[DAG]:
    """A draw gives the place of each variable's parents among its `parent_sets`."""
    return [
        DAG({name: sets[k] for (name, sets), k in zip(parent_sets.items(), draw, strict=True)})
        for draw in draws
    ]
