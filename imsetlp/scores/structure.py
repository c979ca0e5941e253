"""Prior beliefs about the graph."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from imsetlp.errors import InputError, check_number
from imsetlp.graphs import Arrow
from imsetlp.names import places
from imsetlp.runtime.arrays import Floats


@dataclass(frozen=True)
class StructurePrior:
    """A log prior that is a sum over a graph's arrows, and zero for the empty graph.

    Each arrow costs `edge_cost`. One that has a probability p scores its log odds, ln(p / (1 − p)),
    instead: `edges` gives p for a pair in either direction, and `arrows` for one (tail, head).

    >>> prior = StructurePrior(edge_cost=2, edges={("a", "b"): 0.5})
    >>> prior.arrow_scores(["a", "b", "c"])[0].tolist()
    [0.0, 0.0, -2.0]
    """

    edge_cost: float = 0.0
    edges: Mapping[Arrow, float] = field(default_factory=dict)
    arrows: Mapping[Arrow, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "edge_cost", check_number("edge_cost", self.edge_cost))
        if abs(self.edge_cost) > 1e9:
            raise InputError(f"edge_cost must be within ±1e9, not {self.edge_cost:g}")
        object.__setattr__(self, "edges", _probabilities("edges", self.edges))
        object.__setattr__(self, "arrows", _probabilities("arrows", self.arrows))
        self._log_odds()

    @property
    def symmetric(self) -> bool:
        """Whether both directions of every edge score alike."""
        odds = self._log_odds()
        return all(odds.get((b, a), -self.edge_cost) == own for (a, b), own in odds.items())

    def arrow_scores(self, names: Sequence[str]) -> Floats:
        """[child, parent]: what an arrow adds."""
        place = places(names)
        scores = np.full((len(names), len(names)), -self.edge_cost)
        np.fill_diagonal(scores, 0.0)
        for (tail, head), odds in self._log_odds().items():
            for unknown in (name for name in (tail, head) if name not in place):
                raise InputError(f"the structure prior names {unknown!r}, which is not a variable")
            scores[place[head], place[tail]] = odds
        return scores

    def settings(self) -> dict[str, Any]:
        return {
            "edge_cost": self.edge_cost,
            "edges": [[*pair, chance] for pair, chance in self.edges.items()],
            "arrows": [[*pair, chance] for pair, chance in self.arrows.items()],
        }

    @classmethod
    def from_settings(cls, record: Mapping[str, Any]) -> Self:
        edges, arrows = ({(a, b): p for a, b, p in record[key]} for key in ("edges", "arrows"))
        return cls(record["edge_cost"], edges, arrows)

    def _log_odds(self) -> dict[Arrow, float]:
        reversed_edges = [((b, a), chance) for (a, b), chance in self.edges.items()]
        odds: dict[Arrow, float] = {}
        for arrow, chance in [*self.edges.items(), *reversed_edges, *self.arrows.items()]:
            if arrow in odds:
                raise InputError(f"the structure prior gives {arrow} two probabilities")
            odds[arrow] = math.log(chance / (1 - chance))
        return odds


def _probabilities(name: str, given: object) -> dict[Arrow, float]:
    if not isinstance(given, Mapping):
        raise InputError(f"{name} must map pairs of names to probabilities")
    checked = {}
    for pair, chance in given.items():
        if not isinstance(pair, tuple) or len(pair) != 2 or pair[0] == pair[1]:
            raise InputError(f"{name} takes pairs of two different names, not {pair!r}")
        if not 0 < check_number(f"the probability of {pair}", chance) < 1:
            raise InputError(f"the probability of {pair} must be above 0 and below 1, not {chance}")
        checked[str(pair[0]), str(pair[1])] = float(chance)
    return checked
