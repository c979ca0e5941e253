"""Prior beliefs about the graph."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from imsetlp.errors import InputError, check_number
from imsetlp.graphs import Arrow
from imsetlp.names import places
from imsetlp.runtime.arrays import Floats
from imsetlp.scores.surcharges import Surcharges

# Larger costs would swamp the scores in rounding.
_LARGEST_COST = 1e9


class _Unstated(float):
    """An edge cost of zero that the user did not ask for."""


@dataclass(frozen=True)
class StructurePrior:
    """A log prior that is a sum over a graph's arrows, and zero for the empty graph.

    Each arrow costs `edge_cost`. One that has a probability p scores its log odds, ln(p / (1 − p)),
    instead: `edges` gives p for a pair in either direction, and `arrows` for one (tail, head).

    The default criterion adds `surcharges` to the cost, which it works out from the table.

    >>> prior = StructurePrior(edge_cost=2, edges={("a", "b"): 0.5})
    >>> prior.arrow_scores(["a", "b", "c"])[0].tolist()
    [0.0, 0.0, -2.0]
    """

    edge_cost: float = _Unstated(0)
    edges: Mapping[Arrow, float] = field(default_factory=dict)
    arrows: Mapping[Arrow, float] = field(default_factory=dict)
    surcharges: Surcharges = field(default_factory=Surcharges, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        if self.states_a_cost:
            object.__setattr__(self, "edge_cost", check_number("edge_cost", self.edge_cost))
        if abs(self.edge_cost) > _LARGEST_COST:
            raise InputError(f"edge_cost must be within ±1e9, not {self.edge_cost:g}")
        object.__setattr__(self, "edges", _probabilities("edges", self.edges))
        object.__setattr__(self, "arrows", _probabilities("arrows", self.arrows))
        self._log_odds()

    @property
    def states_a_cost(self) -> bool:
        """Whether `edge_cost` was given, even as zero. It then replaces the default's."""
        return not isinstance(self.edge_cost, _Unstated)

    @property
    def symmetric(self) -> bool:
        """Whether both directions of every edge score alike."""
        names = list({name for arrow in self.arrows for name in arrow})
        scores = replace(self, edges={}).arrow_scores(names)
        return bool((scores == scores.T).all())

    def arrow_scores(self, names: Sequence[str]) -> Floats:
        """[child, parent]: what an arrow adds."""
        place, odds = places(names), self._log_odds()
        if unknown := [name for arrow in odds for name in arrow if name not in place]:
            raise InputError(f"the structure prior names {unknown[0]!r}, which is not a variable")
        scores: Floats = -self.edge_cost - self.surcharges.costs(names)
        np.fill_diagonal(scores, 0.0)
        for (tail, head), own in odds.items():
            scores[place[head], place[tail]] = own
        return scores

    def settings(self) -> dict[str, Any]:
        surcharges = self.surcharges.settings()
        return {
            "edge_cost": float(self.edge_cost),
            "edges": [[*pair, chance] for pair, chance in self.edges.items()],
            "arrows": [[*pair, chance] for pair, chance in self.arrows.items()],
            **({"surcharges": surcharges} if surcharges else {}),
        }

    @classmethod
    def from_settings(cls, record: Mapping[str, Any]) -> Self:
        edges, arrows = ({(a, b): p for a, b, p in record[key]} for key in ("edges", "arrows"))
        surcharges = Surcharges(**record.get("surcharges", {}))
        return cls(record["edge_cost"], edges, arrows, surcharges=surcharges)

    def description(self) -> str:
        """The prior in a few words."""
        parts = []
        if (varies := bool(self.surcharges.settings())) or self.edge_cost:
            parts.append(f"an edge cost of {self.edge_cost:.3g}{' or more' * varies}")
        if count := len(self.edges) + len(self.arrows):
            parts.append(f"{count} prior {'probability' if count == 1 else 'probabilities'}")
        return " and ".join(parts) or "no edge cost"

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
