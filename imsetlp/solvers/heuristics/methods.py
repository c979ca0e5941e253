"""The heuristics by name, set up for a problem. They find good networks, and prove nothing."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.problem import ListedProblem, Problem, TableProblem
from imsetlp.runtime.budget import Budget
from imsetlp.runtime.watch import Watch
from imsetlp.scores.candidates import Candidates
from imsetlp.scores.custom import LocalScore, SetScore
from imsetlp.scores.families import any_network
from imsetlp.solvers.heuristics.climbing import RESTARTS, climb, hill_climbing, tabu_search
from imsetlp.solvers.heuristics.equivalence import equivalence_search
from imsetlp.solvers.heuristics.landscape import Best, Landscape, Network
from imsetlp.solvers.heuristics.moves import Walk
from imsetlp.solvers.listing import helping_limit, listed_families, listing_seconds
from imsetlp.solvers.tuning import SEARCH

if TYPE_CHECKING:
    from imsetlp.scores.neighbours import NeighbourScorer
    from imsetlp.solvers.heuristics.order_search import OrderSearch

Offer = Callable[[DAG, float], None]

# Scoring a family's neighbours in Python takes this long on the fixed scale, and this many times
# as long as it would to score as many families wholesale.
_SECONDS_A_CALL, _SLOWER_ONE_BY_ONE = 1e-3, 30.0


def check_heuristic(problem: Problem, method: str) -> None:
    """Refuse, before any scoring, a method that cannot solve the problem."""
    if method != "ges":
        return
    if problem.conditioned:
        raise InputError(
            "--method ges (method=) is for independent rows that were only observed; "
            "choose hc, tabu or order"
        )
    if isinstance(problem, ListedProblem):
        cause = "a .jkl file lists only some parent sets"
    elif not problem.score_equivalent:
        criterion = problem.criterion_record() or {}
        prior = " with this structure prior" * ("structure_prior" in criterion)
        cause = f"the score {criterion['name']!r}{prior} is not score equivalent"
    else:
        return
    raise InputError(
        f"--method ges (method=) needs one score for each equivalence class, but {cause}; "
        "choose hc, tabu or order"
    )


def search(
    problem: Problem,
    method: str,
    seed: int,
    start: DAG | None,
    watch: Watch,
    offer: Offer,
    budget: float = SEARCH.seconds,
    restarts: int | None = None,
) -> None:
    """Offer the start, which the problem must allow, and then each better network.

    Only `order` counts its work against the budget. The others stop when they are done.
    """
    with watch.phase("scoring"):
        land, random = landscape_of(problem, watch), np.random.default_rng(seed)
        best = first_network(problem, land, start, offer)
        if best.score == -np.inf:
            raise InputError(
                f"--method {method} (method=) found no network that obeys the knowledge and has a "
                "score; give one as --start (start=), or choose --method auto"
            )
    with watch.phase("solving"):
        if method == "order":
            small = functools.cache(lambda limit: problem.candidates(limit, watch))
            own = Budget(SEARCH.share_for_orders * budget)
            order_search(problem, land, best, small, random, own).run()
        elif method == "ges":
            equivalence_search(land, best, random)
        else:
            climber = hill_climbing if method == "hc" else tabu_search
            climber(land, best, random, RESTARTS if restarts is None else restarts)


def landscape_of(problem: Problem, watch: Watch) -> Landscape:
    constraints = problem.constraints.limited_to(problem.max_parents)
    useless = problem.search_constraints.forbidden | np.eye(len(problem.names), dtype=np.bool_)
    # A user's function may have no value for a set beyond the limit.
    any_family = isinstance(problem, TableProblem) and not isinstance(
        problem.criterion, SetScore | LocalScore
    )
    scorer = problem.family_scorer(watch)
    return Landscape(scorer, constraints, ~useless, watch, any_family, problem.parent_cost)


def first_network(problem: Problem, land: Landscape, start: DAG | None, offer: Offer) -> Best:
    """The start or the witness. If that has no score, a climb looks for a network that has."""
    network = _numbered(problem, start or problem.witness)
    # A list need not hold the parent sets of the witness, nor the empty ones.
    if isinstance(problem, ListedProblem) and land.score(network) == -np.inf:
        scores = listed_families(problem, land.watch)
        if scores and ((choice := any_network(scores.families)) >= 0).all():
            dag = scores.dag(choice)
            network = network if problem.breach(dag) else _numbered(problem, dag)
    best = Best(network, lambda better, score: offer(land.dag(better), score))
    if not best.consider(network, land.score(network)):
        climb(Walk(land, network, np.random.default_rng(0)), best)
    return best


def order_search(
    problem: Problem,
    land: Landscape,
    best: Best,
    candidates: Callable[[int], Candidates],
    random: np.random.Generator,
    budget: Budget,
) -> "OrderSearch":
    """`candidates` gives the families up to a parent limit."""
    from imsetlp.solvers.heuristics.order_search import OrderSearch

    limit = helping_limit(problem, land.watch)
    small, seconds = lambda: candidates(limit), listing_seconds(problem, limit, land.watch)
    scorer = _neighbour_scorer(problem, land) if isinstance(problem, TableProblem) else None
    return OrderSearch(land, best, scorer, small, seconds, random, budget)


def _neighbour_scorer(problem: TableProblem, land: Landscape) -> "NeighbourScorer":
    from imsetlp.scores.neighbours import NeighbourScorer

    arrows = np.where(land.useful, problem.arrow_scores, -np.inf)
    if compiled := problem.forms.neighbour_scorer(arrows):
        return compiled
    pairs = problem.criterion.predicted_seconds(problem.table, min(1, land.n - 1))
    return NeighbourScorer.of_function(
        lambda child, parents: (land.scorer.score(child, parents), land.toggled(child, parents)),
        land.n,
        _SECONDS_A_CALL + _SLOWER_ONE_BY_ONE * pairs / land.n,
    )


def _numbered(problem: Problem, dag: DAG) -> Network:
    return tuple(tuple(sorted(own)) for own in problem.constraints.parents_in(dag))
