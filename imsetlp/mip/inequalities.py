"""Inequalities that every standard imset u meets, in a form that a person can read."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from imsetlp.graphs.sets import name_set, set_text, subsets
from imsetlp.mip.lattice import padded
from imsetlp.names import in_order
from imsetlp.runtime.arrays import Bytes, Floats, Ints
from imsetlp.solvers.branch_and_cut.cuts import Cuts

# A row on more variables has too many terms to print.
_MOST_VARIABLES_PRINTED = 5
# A smaller coefficient is what rounding left of a zero.
_ROUNDING = 1e-9
# Ranks that are closer count as equal when a cut is scaled.
_LEAST_STEP = 1e-3


class Inequality(ABC):
    """A linear inequality in u."""

    @property
    @abstractmethod
    def kind(self) -> str:
        """One of "specific", "cluster", "rank" and "characteristic"."""

    @abstractmethod
    def slack(self, u: Mapping[frozenset[str], Any]) -> float:
        """How far an imset is from breaking it. This is negative if the imset does."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The inequality in the plain types of JSON."""


@dataclass(frozen=True, repr=False)
class SpecificInequality(Inequality):
    """Σ u(T) ≤ 1, over the class of sets T that contain one of the `minimal` sets."""

    minimal: tuple[frozenset[str], ...]

    @property
    def kind(self) -> str:
        return "specific"

    def slack(self, u: Mapping[frozenset[str], Any]) -> float:
        in_class = (k for members, k in u.items() if any(map(members.issuperset, self.minimal)))
        return 1 - float(sum(in_class))

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "minimal": [list(in_order(sets)) for sets in self.minimal]}

    def __repr__(self) -> str:
        return (
            f"specific: Σ u(T) <= 1 over the supersets of {' '.join(map(set_text, self.minimal))}"
        )


@dataclass(frozen=True, repr=False, eq=False)
class SupermodularInequality(Inequality):
    """⟨m, u⟩ ≥ 0, for a supermodular m that is zero on the sets of fewer than two variables."""

    names: tuple[str, ...]

    @property
    @abstractmethod
    def variables(self) -> tuple[str, ...]:
        """Those on which m depends."""

    @abstractmethod
    def on_sets(self, members: Ints) -> Floats:
        """m at each row of variables' numbers. Rows are padded with the number of variables."""

    def m(self, members: Iterable[str]) -> float:
        """The supermodular function at a set of variables."""
        numbers = tuple(map(self.names.index, name_set(members)))
        return float(self.on_sets(padded([numbers], len(self.names)))[0])

    def slack(self, u: Mapping[frozenset[str], Any]) -> float:
        return sum(self.m(members) * float(value) for members, value in u.items())

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.kind, "variables": list(self.variables)}

    def __repr__(self) -> str:
        """On few variables, the row is spelt out in the characteristic imset c."""
        title = f"{self.kind} {set_text(self.variables)}"
        if len(self.variables) > _MOST_VARIABLES_PRINTED:
            return title
        left = " ".join(self._terms()).removeprefix("+ ")
        return f"{title}: {left} <= {self.m(self.variables):.4g}"

    def _terms(self) -> Iterator[str]:
        """The coefficient of c(S) is the Möbius transform of m at S."""
        value = {members: self.m(members) for members in subsets(self.variables)}
        for members in value:
            weight = sum((-1) ** len(members - t) * value[t] for t in value if t <= members)
            if abs(weight) > _ROUNDING:
                size = "" if abs(abs(weight) - 1) < _ROUNDING else f"{abs(weight):.4g} "
                yield f"{'+' if weight > 0 else '−'} {size}c{set_text(members)}"


@dataclass(frozen=True, repr=False, eq=False)
class RankInequality(SupermodularInequality):
    """A rank cut, whose m(T) = Σ_{i∈T} r(L(i)) − r(L(T)). With one class, it is a cluster row."""

    cut: Cuts

    @property
    def kind(self) -> str:
        return "cluster" if self.cut.classes[0] == 1 else "rank"

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(self.names[v] for v in np.flatnonzero(self.cut.label[0]))

    def on_sets(self, members: Ints) -> Floats:
        return supermodular_values(self.cut.label[0], self._rank, members)

    @cached_property
    def _rank(self) -> Floats:
        """Scaled so that its least step is 1, which makes the usual cuts whole."""
        rank: Floats = self.cut.rank[0, : 1 << self.cut.classes[0]]
        steps = np.diff(np.sort(rank))
        return rank / float(steps[steps > _LEAST_STEP].min())

    def to_dict(self) -> dict[str, Any]:
        if self.kind == "cluster":
            return super().to_dict()
        label = self.cut.label[0]
        return super().to_dict() | {
            "labels": label[label > 0].tolist(),
            "rank": self._rank.tolist(),
        }


@dataclass(frozen=True, repr=False, eq=False)
class CharacteristicBound(SupermodularInequality):
    """c(S) ≤ 1, whose m is 1 on the supersets of S."""

    members: tuple[int, ...]

    @property
    def kind(self) -> str:
        return "characteristic"

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(self.names[v] for v in self.members)

    def on_sets(self, members: Ints) -> Floats:
        held = np.isin(members, self.members).sum(axis=1)
        return np.asarray(held == len(self.members), float)


def rank_inequalities(names: tuple[str, ...], cuts: Cuts) -> list[RankInequality]:
    return [RankInequality(names, cuts.take(np.array([cut]))) for cut in range(cuts.size)]


def supermodular_values(label: Bytes, rank: Floats, members: Ints) -> Floats:
    """A rank cut's m at each row of `members`."""
    labels = label[members]
    values: Floats = rank[labels].sum(axis=1) - rank[np.bitwise_or.reduce(labels, axis=1)]
    return values
