"""What every question can tell, whatever its data."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.knowledge.constraints import Ban, Constraints
from imsetlp.knowledge.statements import Knowledge
from imsetlp.knowledge.witness import witness
from imsetlp.names import in_order
from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.watch import Watch
from imsetlp.scores.candidates import Candidates, ScoredCandidates, obeying
from imsetlp.scores.families import LocalScores
from imsetlp.scores.parent_limit import ParentLimit
from imsetlp.scores.pruning import ScoresOfChild
from imsetlp.scores.structure import StructurePrior
from imsetlp.scores.vectors import DataVector

# Knowledge, a file of it, or a function of the variables' names that gives it.
KnowledgeSource: TypeAlias = (
    Knowledge | str | os.PathLike[str] | Callable[[tuple[str, ...]], Knowledge] | None
)


class Problem(ABC):
    """Data that have been read and checked, and can be turned into scored families."""

    max_parents: int  # n − 1 where there is no limit
    witness: DAG  # a network that the question allows

    def __init__(self, names: tuple[str, ...], knowledge: KnowledgeSource, *bans: Ban) -> None:
        self.names, self.knowledge = names, _knowledge_in(knowledge, names)
        self.constraints = Constraints.of(self.knowledge, names, *bans)
        self.model_constraints = Constraints.of(Knowledge(), names, *bans)

    @property
    def limit_in_force(self) -> int | None:
        """The parent limit, or None if it rules out no network."""
        return self.max_parents if self.max_parents < len(self.names) - 1 else None

    @property
    def score_equivalent(self) -> bool:
        return True

    @property
    def constant(self) -> tuple[str, ...]:
        """The variables with one state, at which no arrow can raise the score."""
        return ()

    @cached_property
    def arrow_scores(self) -> Floats:
        """[child, parent]: what the structure prior adds for an arrow."""
        record = (self.criterion_record() or {}).get("structure_prior")
        prior = StructurePrior.from_settings(record) if record else StructurePrior()
        return prior.arrow_scores(self.names)

    @abstractmethod
    def data_record(self) -> dict[str, Any]:
        """Where the data came from and how they were read, for the result."""

    def criterion_record(self) -> dict[str, Any] | None:
        return None

    def data_vector(self, max_parents: int | None, watch: Watch) -> DataVector | None:
        """The coordinates that networks within a parent limit need, or None if the watch stops."""
        raise InputError("local scores determine no data vector; that needs the table")

    def preview_limits(self) -> list[int]:
        """Lower limits that cost little beside the real one, and give a network early."""
        return []

    def family_scores(self, max_parents: int, watch: Watch) -> ScoresOfChild:
        """Every family's score, or minus infinity where the knowledge rules it out."""
        return obeying(self._family_scores(max_parents, watch), self.constraints, max_parents)

    def candidates(self, max_parents: int, watch: Watch) -> Candidates:
        scores_of = self._family_scores(max_parents, watch)
        return ScoredCandidates(scores_of, max_parents, self.constraints, self.witness, watch)

    def local_scores(self, max_parents: int, watch: Watch) -> LocalScores | None:
        """The families that can be in a best network, or None if the watch stops first."""
        return self.candidates(max_parents, watch).local_scores(self.sparing(self.constraints))

    def sparing(self, constraints: Constraints) -> Constraints:
        """With no needless arrow at a constant, on which rounding alone would decide."""
        needed = (constraints.required | constraints.neighbours()).nonzero()
        idle = {self.names.index(name) for name in self.constant}.difference(*needed)
        if not idle or constraints.ancestors:
            return constraints
        everyone = range(len(self.names))
        return constraints.banning(Ban(list(idle), everyone), Ban(everyone, list(idle)))

    def score_of(self, dag: DAG) -> float:
        """Minus infinity if one of its families has no score."""
        parents = self.constraints.parents_in(dag)
        return math.fsum(self._local_score(child, own) for child, own in enumerate(parents))

    def log_prior(self, dag: DAG) -> float:
        """The structure prior's share of a graph's score."""
        parents = self.constraints.parents_in(dag)
        return math.fsum(self.arrow_scores[v, p] for v, own in enumerate(parents) for p in own)

    def breach(self, dag: DAG) -> str | None:
        """Why the question does not allow a graph, or None if it does."""
        for name in in_order(set(dag.names) ^ set(self.names)):
            return f"{name!r} is only in the {'graph' if name in dag.names else 'data'}"
        for name, parents in dag.parents.items():
            if len(parents) > self.max_parents:
                return f"{name!r} has {len(parents)} parents, and the limit is {self.max_parents}"
        return self.constraints.breach(dag)

    @abstractmethod
    def _family_scores(self, max_parents: int, watch: Watch) -> ScoresOfChild: ...

    @abstractmethod
    def _local_score(self, child: int, parents: Sequence[int]) -> float: ...

    def _set_limit(self, max_parents: ParentLimit) -> None:
        self.max_parents = self._at_most_all(max_parents)
        self.witness = witness(self.constraints, self.max_parents)

    def _at_most_all(self, max_parents: ParentLimit) -> int:
        others = len(self.names) - 1
        return min(max_parents, others) if isinstance(max_parents, int) else others


def _knowledge_in(source: KnowledgeSource, names: tuple[str, ...]) -> Knowledge:
    if isinstance(source, str | os.PathLike):
        from imsetlp.knowledge.files import read_knowledge

        return read_knowledge(Path(source), names)
    knowledge = source(names) if callable(source) else source
    if not isinstance(knowledge, Knowledge | None):
        raise InputError(f"knowledge must be a Knowledge or a file, not {type(source).__name__}")
    return knowledge or Knowledge()
