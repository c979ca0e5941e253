"""What the three formulations have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from imsetlp.mip.model import Constraint, Model
from imsetlp.runtime.arrays import Floats
from imsetlp.scores.families import LocalScores
from imsetlp.solvers.branch_and_cut.cuts import Cuts

NEGLIGIBLE = 1e-6


class Formulation(ABC):
    """Coordinates in which the networks made of some families are integer points.

    The model starts as a relaxation: every network meets its rows, and has its score there.
    """

    scores: LocalScores
    model: Model

    def first_rows(self) -> Iterable[Constraint]:
        """Rows that generation would soon need."""
        return []

    def costs_to_beat(self, score: float) -> Floats:
        """Costs under which no network scores less, and none comes to beat `score`."""
        return self.model.costs

    @abstractmethod
    def values_of(self, x: Floats) -> Floats:
        """The point that has some weights x[i,P]."""

    @abstractmethod
    def rank_rows(self, cuts: Cuts) -> Iterable[Constraint]:
        """Rank cuts, cluster rows among them, in these coordinates."""

    @abstractmethod
    def family_weights(self, values: Floats) -> tuple[Floats, Iterable[Constraint]]:
        """The x[i,P] behind a point, whole at an integer point; or some, and why not all."""

    @abstractmethod
    def complete_model(self) -> Model:
        """The model with all that it takes to make each integer point a network."""
