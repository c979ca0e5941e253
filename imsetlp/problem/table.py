"""The question about a table."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from imsetlp.data import Column, DiscreteColumn, Table
from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.knowledge.constraints import Ban
from imsetlp.problem.base import KnowledgeSource, Problem
from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.watch import Watch
from imsetlp.scores.criterion import Criterion, CriterionRecord, SetFunction
from imsetlp.scores.parent_limit import (
    ParentLimit,
    affordable_limit,
    check_scores_fit,
    predicted_seconds,
)
from imsetlp.scores.pruning import ScoresOfChild, with_arrow_scores
from imsetlp.scores.set_function import SetValues
from imsetlp.scores.subsets import subsets_of
from imsetlp.scores.vectors import DataVector

_QUICK_SECONDS = 0.5


class TableProblem(Problem):
    def __init__(
        self,
        table: Table,
        criterion: Criterion,
        max_parents: ParentLimit,
        knowledge: KnowledgeSource = None,
    ) -> None:
        heads, tails = (
            np.unique(ends).tolist() for ends in criterion.forbidden_arrows(table).nonzero()
        )
        reason = f"{criterion.name} has no arrow from a continuous variable to a discrete one"
        super().__init__(table.names, knowledge, Ban(tails, heads, reason))
        self.table, self.criterion = table, criterion
        self._set_limit(max_parents)
        if max_parents == "auto":
            affordable = affordable_limit(table, criterion, self._survivors)
            self.max_parents = max(affordable, _most_parents(self.witness))

    def check_fits(self, threads: int) -> None:
        """Refuse to score all families if there is no room for them."""
        numbers = self.criterion.numbers_per_set(self.table)
        check_scores_fit(len(self.names), self.max_parents, threads, numbers)

    @property
    def score_equivalent(self) -> bool:
        return self.criterion.score_equivalent

    @cached_property
    def constant(self) -> tuple[str, ...]:
        if not self.criterion.ignores_constants:
            return ()
        rewarded = self.arrow_scores > 0
        return tuple(
            column.name
            for v, column in enumerate(self.table.columns)
            if _is_constant(column) and not (rewarded[v].any() or rewarded[:, v].any())
        )

    def data_record(self) -> dict[str, Any]:
        return self.table.record()

    def criterion_record(self) -> dict[str, Any]:
        return CriterionRecord.of(self.criterion, self.table)

    def data_vector(self, max_parents: int | None, watch: Watch) -> DataVector | None:
        criterion, n = self._set_function(), len(self.names)
        max_parents = self._at_most_all(max_parents)
        check_scores_fit(n, max_parents, 0, criterion.numbers_per_set(self.table), as_sets=True)
        whole, subsets = criterion.value(self.table, range(n)), subsets_of(n, max_parents + 1)
        values = criterion.set_values(self.table, subsets, watch)
        if watch.stopped:
            return None
        if (edges := self.arrow_scores).any():
            values += subsets.pair_sums(edges)
            whole += float(edges.sum()) / 2
        record, rows = self.criterion_record(), self.table.rows
        return DataVector(
            self.names, SetValues(subsets, values), whole, record, rows, self.constant
        )

    def preview_limits(self) -> list[int]:
        limits, following = [], predicted_seconds(self.table, self.criterion, self.max_parents)
        for limit in range(self.max_parents - 1, 0, -1):
            if following < _QUICK_SECONDS:
                break
            seconds = predicted_seconds(self.table, self.criterion, limit)
            if seconds < following / 15:
                limits.append(limit)
                following = seconds
        return limits[::-1]

    @cached_property
    def arrow_scores(self) -> Floats:
        return self.criterion.arrow_scores(self.table)

    def _family_scores(self, max_parents: int, watch: Watch) -> ScoresOfChild:
        scores_of = self.criterion.family_scores(self.table, max_parents, watch)
        return with_arrow_scores(scores_of, self.arrow_scores, max_parents)

    def _local_score(self, child: int, parents: Sequence[int]) -> float:
        prior = float(self.arrow_scores[child, list(parents)].sum())
        return float(self.criterion.local_score(self.table, child, parents)) + prior

    def _survivors(self, max_parents: int) -> int:
        """With no knowledge, so that the limit is the same with it and without."""
        plain = TableProblem(self.table, self.criterion, max_parents)
        scores = plain.local_scores(max_parents, Watch())
        return scores.families.size if scores else 0

    def _set_function(self) -> SetFunction:
        """The criterion, provided that its data vector states the whole problem."""
        criterion = self.criterion
        if not isinstance(criterion, SetFunction):
            cause = f"{criterion.name} is not score equivalent"
        elif not criterion.score_equivalent:
            cause = "the structure prior favours one direction of an edge"
        elif criterion.forbidden_arrows(self.table).any():
            cause = f"on mixed data {criterion.name} forbids arrows from continuous to discrete"
        else:
            return criterion
        raise InputError(f"{cause}, so it has no data vector")


def _is_constant(column: Column) -> bool:
    return isinstance(column, DiscreteColumn) and len(column.states) == 1


def _most_parents(dag: DAG) -> int:
    return max(map(len, dag.parents.values()))
