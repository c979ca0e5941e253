"""Which nodes of a directed graph lead to which, whether they are names or numbers."""

from collections.abc import Callable, Hashable, Iterable
from typing import Protocol, TypeVar

Node = TypeVar("Node", bound=Hashable)


class Links(Protocol[Node]):
    """The parents of each node: a mapping by name, or a list by number."""

    def __getitem__(self, node: Node, /) -> Iterable[Node]: ...


def reachable(starts: Iterable[Node], step: Callable[[Node], Iterable[Node]]) -> dict[Node, Node]:
    """The nodes that repeated steps lead to from `starts`, in breadth-first order.

    Each maps to the node from which it was first reached, and each start maps to itself.

    >>> reachable([1], lambda node: [2 * node % 7])
    {1: 1, 2: 1, 4: 2}
    """
    came_from = {start: start for start in starts}
    for node in (queue := list(came_from)):
        for following in step(node):
            if following not in came_from:
                came_from[following] = node
                queue.append(following)
    return came_from


def ancestors(parents: Links[Node], nodes: Iterable[Node]) -> list[Node]:
    """The nodes and their ancestors, nearest first. Given children, it finds the descendants.

    >>> ancestors({"A": [], "B": ["A"], "C": ["B"]}, ["B"])
    ['B', 'A']
    """
    return list(reachable(nodes, parents.__getitem__))


def paths_to(parents: Links[Node], ends: Iterable[Node]) -> dict[Node, list[Node]]:
    """For the `ends` and their ancestors, nearest first, a shortest directed path to an end.

    >>> paths_to({"A": [], "B": ["A"], "C": ["B"]}, ["C"])["A"]
    ['A', 'B', 'C']
    """
    paths: dict[Node, list[Node]] = {}
    for node, child in reachable(ends, parents.__getitem__).items():
        paths[node] = [node, *paths.get(child, ())]
    return paths
