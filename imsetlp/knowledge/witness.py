"""A network that obeys the knowledge, or else the clash. No data are needed for either.

Arrows, tiers, limits and adjacencies are settled directly. With statements about paths the question
is NP-complete, and a complete backtracking search answers it, usually with no step back.
"""

import random
from collections import Counter
from collections.abc import Iterator

import numpy as np

from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.graphs.numbered import Pair, named_dag
from imsetlp.graphs.reachability import paths_to
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.partial_network import PartialNetwork
from imsetlp.knowledge.statements import ADJACENCY, ANCESTOR, ARROW, Link
from imsetlp.runtime.watch import Watch

# One bad early arrow can cost exponential time, so the search restarts after this many dead ends.
# The allowance grows, so that in the end one attempt tries everything.
_FIRST_DEAD_ENDS, _GROWTH = 10, 1.3
_LINKS_SHOWN = 8


class ClashError(InputError):
    """No network obeys the knowledge; or, where that is not `certain`, time ran out first."""

    certain = True


def witness(constraints: Constraints, max_parents: int, watch: Watch | None = None) -> DAG:
    """A network with few arrows that obeys the constraints and the overall limit.

    The watch can stop the search only once it has met a dead end, so that plain knowledge has a
    network under any time limit.
    """
    constraints = constraints.limited_to(max_parents)
    network = PartialNetwork.empty(constraints)
    for head, tail in np.argwhere(constraints.required).tolist():
        if obstacle := network.obstacle(tail, head):
            raise _clash(f"it requires {constraints.link(tail, ARROW, head)}, but {obstacle}")
        network = network.with_arrow(tail, head)
    if not constraints.local:
        _check_chains(network)
        _check_each_requirement(network)
        network = _Search(network, watch or Watch()).run()
    return named_dag(network.parents, constraints.names)


def _check_chains(network: PartialNetwork) -> None:
    """Required arrows and paths join up into longer paths, which may be ruled out."""
    constraints, above = network.constraints, [list(own) for own in network.parents]
    for first, last in constraints.ancestors:
        above[last].append(first)
    ruled_out = [(a, b, "that is a cycle", [b]) for b, a in constraints.ancestors]
    ruled_out += [
        (a, b, f"{constraints.link(a, ANCESTOR, b)} is forbidden", [])
        for a, b in constraints.non_ancestors
    ]
    for first, last, reason, before in ruled_out:
        if chain := paths_to(above, [last]).get(first):
            path = f" {ANCESTOR} ".join(repr(constraints.names[v]) for v in before + chain)
            raise _clash(f"it requires {path}, but {reason}")


def _check_each_requirement(network: PartialNetwork) -> None:
    blocked = (link for link, arrows in network.unmet(network.open_tails()) if not arrows)
    if link := next(blocked, None):
        tail, head = map(network.constraints.names.index, (link.tail, link.head))
        other = network.obstacle(head, tail) if link.kind == ADJACENCY else "no longer path is open"
        reasons = [network.obstacle(tail, head), other]
        told = dict.fromkeys(reason or "the required paths leave it no room" for reason in reasons)
        raise _clash(f"it requires {link}, but {', and '.join(told)}")


class _Search:
    """Depth first, always at the requirement with the fewest ways left for its past failures."""

    def __init__(self, start: PartialNetwork, watch: Watch) -> None:
        self._twins, self._watch = _twins(start.constraints), watch
        self._start = _without_idle_variables(start, self._twins)
        self._failures: Counter[Link] = Counter()
        self._random = random.Random(0)
        self._restarted = False

    def run(self) -> PartialNetwork:
        allowance = float(_FIRST_DEAD_ENDS)
        while (found := self._attempt(allowance)) is None:
            allowance, self._restarted = allowance * _GROWTH, True
        return found

    def _attempt(self, dead_ends: float) -> PartialNetwork | None:
        """None if it meets more dead ends than it is allowed."""
        branches = [iter([self._start])]
        while branches:
            if (network := next(branches[-1], None)) is None:
                branches.pop()
                continue
            if self._failures and (self._watch.stopped or self._watch.seconds_left <= 0):
                raise self._undecided()
            tails = network.open_tails()
            if not (unmet := list(network.unmet(tails))):
                return network
            oriented = network.oriented_adjacencies(tails)
            if oriented and not network.constraints.about_paths:
                for arrow in oriented:
                    network = network.with_arrow(*arrow)
                return network
            link, arrows = min(unmet, key=lambda each: len(each[1]) / (1 + self._failures[each[0]]))
            if arrows and oriented is not None:
                branches.append(self._branches(network, self._in_order(arrows, oriented)))
                continue
            adjacencies = [each for each, _ in unmet if each.kind == ADJACENCY]
            self._failures.update(adjacencies if arrows else [link])
            if (dead_ends := dead_ends - 1) < 0:
                return None
        raise _clash(
            f"no network has {self._hardest()} and obeys the rest of it, within the parent limit"
        )

    def _in_order(self, arrows: list[Pair], oriented: list[Pair]) -> list[Pair]:
        """Those that suit the adjacencies first. After a restart, the order is partly random."""
        spread, preferred = len(arrows) * self._restarted * self._random.random() ** 4, {*oriented}
        place = {arrow: k + 2 * spread * self._random.random() for k, arrow in enumerate(arrows)}
        return sorted(arrows, key=lambda arrow: (arrow not in preferred, place[arrow]))

    def _branches(self, network: PartialNetwork, arrows: list[Pair]) -> Iterator[PartialNetwork]:
        """Each adds one of the arrows, and excludes those that earlier branches have tried."""
        for tail, head in arrows:
            if network.permitted[head] >> tail & 1:
                yield network.with_arrow(tail, head)
                # What failed with one unused variable would fail with any like it.
                alike = [v for v in self._twins[tail] if network.is_isolated(v)]
                network = network.excluding(alike if tail in alike else [tail], head)

    def _hardest(self) -> str:
        links = [str(link) for link, _ in self._failures.most_common()]
        return ", ".join(links[:_LINKS_SHOWN] + ["..."] * (len(links) > _LINKS_SHOWN))

    def _undecided(self) -> ClashError:
        reason = (self._watch.reason or "time_limit").replace("_", " ")
        error = ClashError(
            f"the search for a network that has {self._hardest()} and obeys the rest of the "
            f"knowledge was stopped ({reason}); allow more time, or require some of its arrows"
        )
        error.certain = False
        return error


def _twins(constraints: Constraints) -> list[list[int]]:
    """For each variable, those that the knowledge does not tell from it, itself included."""
    linked = _linked(constraints)
    forbidden, limits = constraints.forbidden, constraints.max_parents
    classes: dict[object, list[int]] = {}
    twins = []
    for v in range(len(limits)):
        key = v if v in linked else (limits[v], forbidden[v].tobytes(), forbidden[:, v].tobytes())
        classes.setdefault(key, []).append(v)
        twins.append(classes[key])
    return twins


def _without_idle_variables(network: PartialNetwork, twins: list[list[int]]) -> PartialNetwork:
    """No path needs a variable with room for one parent, if it gets round no forbidden arrow."""
    constraints = network.constraints
    idle: list[int] = []
    forbidden, linked = constraints.forbidden, _linked(constraints)
    detours = forbidden.copy()  # The forbidden arrows that a longer path may replace.
    for first, last in constraints.forbidden_paths:
        detours[last, first] = False
    for v, alike in enumerate(twins):
        single = v == alike[0] and v not in linked and constraints.max_parents[v] <= 1
        if single and not detours[np.ix_(~forbidden[:, v], ~forbidden[v])].any():
            idle += filter(network.is_isolated, alike)
    for head in range(len(twins)) if idle else ():
        network = network.excluding(idle, head)
    return network


def _linked(constraints: Constraints) -> set[int]:
    return {v for pair in (*constraints.adjacent, *constraints.forbidden_paths) for v in pair}


def _clash(cause: str) -> ClashError:
    return ClashError(f"the knowledge is contradictory: {cause}")
