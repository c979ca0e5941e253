"""Dividing the networks that obey the knowledge into cases in which few good DAGs break it.

A diagram holds every DAG above the threshold, whether it obeys or not. Where knowledge about paths
costs much, those that do not are countless. So the problem is first split as for the optimum.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.subproblems import Subproblem
from imsetlp.runtime.watch import Watch
from imsetlp.scores.candidates import Candidates
from imsetlp.scores.families import admits_a_network
from imsetlp.solvers.solve import Search

if TYPE_CHECKING:
    from imsetlp.solvers.branch_and_cut.cuts import Cuts

# A case whose best DAG beats the optimum by no more than this is quicker to list than to split.
_HARMLESS_LEAD = 0.5
# Few lists reach this far below the optimum, so the search of a case ends once its bound is there.
_FAR = 10.0


class Case(NamedTuple):
    constraints: Constraints
    ceiling: float  # on all DAGs of the families that the constraints allow
    cuts: "Cuts | None"


def cases_of(
    constraints: Constraints, candidates: Candidates, best: float, cuts: "Cuts | None", watch: Watch
) -> Iterator[Case]:
    """Each network that obeys is in some case, unless the watch stops.

    `best` is the score of the best of them. Scores include the rewards for required adjacencies.
    """
    if constraints.local:
        yield Case(constraints, best, cuts)
        return
    waiting = [(Subproblem.whole(constraints), cuts)]
    while waiting and not watch.stopped:
        subproblem, cuts = waiting.pop()
        scores = candidates.local_scores(subproblem.constraints)
        if scores is None or not admits_a_network(scores.families):
            continue
        search = Search(scores.families, watch, cutoff=best - _FAR)
        solution = search.run("auto", 0.0, cuts)
        dag, cuts = scores.dag(solution.choice), search.cuts() or cuts
        if solution.score > best + _HARMLESS_LEAD and constraints.breach(dag):
            waiting += [(smaller, cuts) for smaller in subproblem.without(dag)]
        else:
            yield Case(subproblem.constraints, solution.bound, cuts)
