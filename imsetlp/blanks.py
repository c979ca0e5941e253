"""Learning from a table with blanks: filling them in, and what can then be claimed."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from imsetlp.data import Table
from imsetlp.data.incomplete import incomplete_rows, with_cases_apart
from imsetlp.graphs import DAG
from imsetlp.problem import KnowledgeSource, TableProblem
from imsetlp.result_parts import Status
from imsetlp.runtime.watch import Progress, Watch
from imsetlp.scores.catalogue import Score
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.parent_limit import ParentLimit
from imsetlp.solvers.optimum import Optimum
from imsetlp.solvers.tuning import SEARCH

if TYPE_CHECKING:
    from imsetlp.networks.fitted.structural_em import Completion


def fill_blanks(
    table: Table,
    score: Score,
    max_parents: ParentLimit,
    knowledge: KnowledgeSource,
    watch: Watch,
    seconds: float = SEARCH.seconds,
    seed: int = 0,
    progress: Callable[[Progress], object] | None = None,
) -> "Completion":
    """Structural EM. The search over orders serves its rounds, each for a share of `seconds`."""
    from imsetlp.networks.fitted.structural_em import structural_em
    from imsetlp.solvers.heuristics.methods import search

    table.refuse_blanks_in_experiments()
    cases, share = with_cases_apart(table), SEARCH.share_for_a_filling * seconds

    def solve(filled: Table, criterion: Criterion, start: DAG | None) -> DAG:
        problem = TableProblem(filled, criterion, max_parents, knowledge, watch)
        optimum = Optimum(problem.search_constraints, watch)
        search(problem, "order", seed, start, watch, optimum.offer, share)
        return found.dag if (found := optimum.found()) else problem.witness

    with watch.phase("filling"), watch.muted():
        done = watch.run(lambda: structural_em(cases, score, watch, solve, seed), progress)
    return done._replace(blanks=table.blanks)


def advice_on_blanks(table: Table, status: Status, exact: bool) -> str | None:
    """What stands in for the usual next step, where that would promise a proof."""
    if status == "heuristic":
        return "For an exact last search, leave out --method."
    if status != "unproven" or not exact:
        return None
    complete = table.rows - int(incomplete_rows(table).sum())
    kept = f"--missing drop keeps {complete:,} of {table.rows:,}" if complete else "there are none"
    return f"A proof needs complete rows, and {kept}."
