"""What the best network would lose without each of its edges, and what the knowledge cost."""

from typing import TYPE_CHECKING

from imsetlp.graphs import DAG, Arrow
from imsetlp.graphs.essential import separated_arrows
from imsetlp.knowledge.constraints import Ban, Constraints
from imsetlp.knowledge.orienting import oriented
from imsetlp.knowledge.witness import ClashError, witness
from imsetlp.problem import Problem
from imsetlp.result_parts import Margin
from imsetlp.runtime.watch import Watch
from imsetlp.scores.candidates import Candidates
from imsetlp.solvers.optimum import Found, Optimum, by_own_solver
from imsetlp.solvers.solve import Method, shared_cuts

if TYPE_CHECKING:
    from imsetlp.solvers.branch_and_cut.cuts import Cuts


class Variations:
    """Solves the question again under other constraints, from the best network and its cuts."""

    def __init__(
        self,
        problem: Problem,
        candidates: Candidates,
        best: Found,
        cuts: "Cuts | None",
        method: Method,
        watch: Watch,
    ) -> None:
        self._problem, self._candidates, self._best = problem, candidates, best
        self._watch = watch
        scores = candidates.local_scores(problem.search_constraints)
        cuts = shared_cuts(scores.families, method, watch, cuts) if scores else None
        self._prove = by_own_solver(method, 0.0, cuts)

    def knowledge_cost(self) -> float | None:
        """None if the watch stops."""
        free = self._best_under(self._problem.model_constraints)
        return None if self._watch.stopped or not free else max(0.0, free.score - self._best.score)

    def margins(self) -> list[Margin] | None:
        """None if the watch stops."""
        problem, dag = self._problem, self._best.dag
        arrows, given = dag.arrows, separated_arrows(dag, problem.targets)
        compelled = set(
            oriented(dag, problem.constraints, given).arrows if problem.has_classes else arrows
        )
        margins = self._watch.map(lambda arrow: self._margin(arrow, arrow in compelled), arrows)
        return None if self._watch.stopped else margins

    def _margin(self, arrow: Arrow, compelled: bool) -> Margin:
        tail, head = ([self._problem.names.index(name)] for name in arrow)
        turned = self._problem.constraints.banning(Ban(tail, head))
        otherwise = self._best_under(turned) if compelled else None
        if otherwise and not _adjacent(otherwise.dag, *arrow):
            apart: Found | None = otherwise
        else:
            apart = self._best_under(turned.banning(Ban(head, tail)))
        return Margin(
            tail=arrow[0],
            head=arrow[1],
            compelled=compelled,
            adjacency=self._loss(apart),
            direction=self._loss(otherwise),
        )

    def _loss(self, found: Found | None) -> float | None:
        return None if found is None else max(0.0, self._best.score - found.score)

    def _best_under(self, constraints: Constraints) -> Found | None:
        """None if no network obeys, or if the watch stops."""
        if self._watch.stopped or _contradictory(
            constraints, self._problem.max_parents, self._watch
        ):
            return None
        optimum = Optimum(self._problem.isolating_constants(constraints), self._watch)
        optimum.search(self._candidates, self._prove, 0.0, self._best.dag)
        return optimum.found()


def _adjacent(dag: DAG, one: str, other: str) -> bool:
    return one in dag.parents[other] or other in dag.parents[one]


def _contradictory(constraints: Constraints, max_parents: int, watch: Watch) -> bool:
    """The search would find that out too, but only by trying every case."""
    try:
        witness(constraints, max_parents, watch)
    except ClashError as error:
        return error.certain
    return False
