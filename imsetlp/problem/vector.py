"""The question about a data vector."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from imsetlp.errors import InputError
from imsetlp.problem.base import KnowledgeSource, Problem
from imsetlp.runtime.watch import Watch
from imsetlp.scores.parent_limit import ParentLimit
from imsetlp.scores.pruning import ScoresOfChild
from imsetlp.scores.vectors import DataVector


class VectorProblem(Problem):
    def __init__(
        self,
        vector: DataVector,
        max_parents: ParentLimit,
        source: str,
        knowledge: KnowledgeSource = None,
    ) -> None:
        super().__init__(vector.names, knowledge)
        self._vector, self._source = vector, source
        self._set_limit(vector.max_size - 1 if max_parents == "auto" else max_parents)
        self._check_covers(self.max_parents)

    @property
    def constant(self) -> tuple[str, ...]:
        return self._vector.constant

    def data_record(self) -> dict[str, Any]:
        return {"source": self._source, "rows": self._vector.rows}

    def criterion_record(self) -> dict[str, Any]:
        return self._vector.criterion

    def data_vector(self, max_parents: int | None, watch: Watch) -> DataVector:
        if max_parents is None:
            return self._vector
        self._check_covers(max_parents := self._at_most_all(max_parents))
        return replace(self._vector, set_values=self._vector.set_values.up_to(max_parents + 1))

    def _family_scores(self, max_parents: int, watch: Watch) -> ScoresOfChild:
        values = self._vector.set_values.up_to(max_parents + 1)
        return functools.partial(values.family_scores, stop=watch.stop)

    def _local_score(self, child: int, parents: Sequence[int]) -> float:
        subsets, values = self._vector.set_values
        return float(values[subsets.number([*parents, child])] - values[subsets.number([*parents])])

    def _check_covers(self, max_parents: int) -> None:
        if max_parents >= (size := self._vector.max_size):
            raise InputError(
                f"{self._source}: it holds sets of up to {size} variables, "
                f"which cover at most {size - 1} parents"
            )
