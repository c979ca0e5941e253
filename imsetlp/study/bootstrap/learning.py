"""Learning each resample, with the whole table's cuts and no work that is known to be in vain.

Where a proof over all networks is out of a resample's reach, a default run spends most of its time
on finding that out and on a long search over orders. It then proves its network best up to some
parent limit. Once the first resample has shown that, the others go straight to such a proof. They
take the long way only if their best network presses against the limit, or if a short search beyond
it finds a better one.
"""

from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TYPE_CHECKING, Self

from imsetlp.data import Table
from imsetlp.graphs import DAG
from imsetlp.learn import answer
from imsetlp.problem import KnowledgeSource, TableProblem
from imsetlp.request import Request
from imsetlp.result import Result
from imsetlp.runtime.watch import Watch
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.parent_limit import ParentLimit
from imsetlp.solvers.incumbent import tolerance
from imsetlp.solvers.listing import listing_seconds
from imsetlp.solvers.tuning import LISTING, SEARCH
from imsetlp.study.bootstrap.result import Resample

if TYPE_CHECKING:
    from imsetlp.solvers.branch_and_cut.cuts import Cuts

# Resampling moves the network far more than a longer search of one resample would.
_LONG_WAY = Request(effort=0.1)
# Enough for a few rounds that grow each parent set past the limit.
_SHORT_SEARCH = Request(effort=0.003, method="order")
# A proof under a stated limit has no budget. Up to here, the dynamic programme bounds its time.
_MOST_VARIABLES = 26


@dataclass(frozen=True)
class ResampleLearner:
    """`limits` are the parent limits to solve under in turn, before the long way is taken.

    No resample starts from the whole table's network, which would draw unproven ones towards it.
    """

    criterion: Criterion
    max_parents: ParentLimit
    knowledge: KnowledgeSource
    time_limit: float | None = None
    threads: int = 1
    cuts: "Cuts | None" = None
    limits: tuple[int, ...] = ()

    def after_trying(self, first: Table) -> Self:
        """The same, with the limits that suit one resample, if there are any."""
        if self.max_parents != "auto" or self.time_limit is not None or first.blanks:
            return self
        problem = TableProblem(first, self.criterion, "auto", self.knowledge)

        def affordable(limit: int) -> bool:
            seconds = listing_seconds(problem, limit, Watch())
            return seconds <= LISTING.share_for_all_sets * _LONG_WAY.effort * SEARCH.seconds

        bounded = len(problem.names) <= _MOST_VARIABLES and problem.constraints.local
        if not bounded or affordable(problem.max_parents):
            return self
        result = self._run(first, "auto", _LONG_WAY)
        if result.status == "interrupted":
            raise KeyboardInterrupt
        if (proved := result.proof.max_parents) is None:
            return self
        lowest = max(proved, _most_parents(result) + 1)
        return replace(self, limits=tuple(takewhile(affordable, (lowest, lowest + 1))))

    def learn(self, table: Table) -> Resample:
        found, proved = [], 0
        for limit in self.limits:
            found.append(within := self._run(table, limit, Request()))
            proved = limit if within.status == "optimal" else proved
            if proved == limit > _most_parents(within):
                found.append(beyond := self._run(table, "auto", _SHORT_SEARCH, within.dag))
                if beyond.score <= within.score + tolerance(within.score):
                    return Resample(within.essential_graph, "unproven", proved)
                break
        result = self._run(table, self.max_parents, _LONG_WAY)
        if result.status == "optimal":
            return Resample(result.essential_graph, result.status)
        best = max([result, *found], key=lambda own: own.score)
        proved = max(proved, result.proof.max_parents or 0)
        return Resample(best.essential_graph, result.status, proved or None)

    def _run(
        self, table: Table, limit: ParentLimit, request: Request, start: DAG | None = None
    ) -> Result:
        question = table, self.criterion, limit, self.knowledge
        watch = Watch(self.time_limit, self.threads)
        return answer(*question, request, watch, start, cuts=self.cuts)[0]


def _most_parents(result: Result) -> int:
    return max(map(len, result.parents.values()))
