"""The question about a file of local scores."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from imsetlp.errors import InputError, located
from imsetlp.problem.base import KnowledgeSource, Problem
from imsetlp.runtime.watch import Watch
from imsetlp.scores.candidates import Candidates, ListedCandidates
from imsetlp.scores.families import LocalScores
from imsetlp.scores.jkl import check_admits_a_dag, read_jkl
from imsetlp.scores.parent_limit import ParentLimit
from imsetlp.scores.pruning import ScoresOfChild


class ListedProblem(Problem):
    """The best network among the parent sets that a score file lists."""

    def __init__(
        self,
        path: Path,
        max_parents: ParentLimit,
        encoding: str | None,
        knowledge: KnowledgeSource = None,
    ) -> None:
        self._path = path
        listed = read_jkl(path, encoding)
        with located(path):
            within = listed.families.sizes() <= (
                max_parents if isinstance(max_parents, int) else np.inf
            )
            self._families = listed.families.take(within)
            check_admits_a_dag(LocalScores(listed.names, self._families), not within.all())
        self.listed = listed
        super().__init__(listed.names, knowledge)
        self._set_limit(max_parents)

    @cached_property
    def score_equivalent(self) -> bool:
        """Whether each edge that is listed both ways gains the same both ways, up to rounding."""
        families, n = self._families, len(self.names)
        small = families.take(families.sizes() < 2)
        score = np.full((n, n + 1), np.nan)
        score[small.child, small.parents[:, 0]] = small.score
        gain = score[:, :n] - score[:, n:]
        return not (np.abs(gain - gain.T) > 1e-3 + 1e-8 * np.abs(families.score).max()).any()

    def data_record(self) -> dict[str, Any]:
        return {"source": str(self._path), "parent_sets": self._families.size}

    def candidates(self, max_parents: int, watch: Watch) -> Candidates:
        return ListedCandidates(self._families, self.constraints, self.witness)

    def _family_scores(self, max_parents: int, watch: Watch) -> ScoresOfChild:
        raise InputError(f"{self._path}: it lists only some parent sets; this needs the table")

    def _local_score(self, child: int, parents: Sequence[int]) -> float:
        return self._families.score_of(child, parents)
