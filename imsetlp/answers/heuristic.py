"""A good network from a local search, with no proof."""

import functools
from collections.abc import Callable

import numpy as np

from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.problem import ListedProblem, Problem, TableProblem
from imsetlp.runtime.watch import Watch
from imsetlp.scores.custom import LocalScore, SetScore
from imsetlp.scores.families import any_network
from imsetlp.scores.on_demand import FamilyScorer
from imsetlp.scores.parent_limit import predicted_seconds
from imsetlp.scores.subsets import count_subsets
from imsetlp.solvers.heuristics.climbing import climb, hill_climbing, tabu_search
from imsetlp.solvers.heuristics.equivalence import equivalence_search
from imsetlp.solvers.heuristics.landscape import Best, Landscape, Network
from imsetlp.solvers.heuristics.moves import Walk
from imsetlp.solvers.heuristics.order_search import order_search

_SEARCHES = {"hc": hill_climbing, "tabu": tabu_search, "ges": equivalence_search}
# What the search over orders scores in advance, at most: predicted seconds, and families.
_CHEAP_SECONDS, _FEW_FAMILIES = 2.0, 5_000_000


def check_heuristic(problem: Problem, method: str) -> None:
    """Refuse, before any scoring, a method that cannot answer the question."""
    if method != "ges":
        return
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
    offer: Callable[[DAG, float], None],
) -> None:
    """Offer the start, which the question must allow, and then each better network."""
    with watch.phase("scoring"):
        land, random = landscape_of(problem, watch), np.random.default_rng(seed)
        best = Best(
            _first_network(problem, land, start),
            lambda network, score: offer(land.dag(network), score),
        )
        if not best.consider(best.network, land.score(best.network)):
            climb(Walk(land, best.network, random), best)
        if best.score == -np.inf:
            raise InputError(
                f"--method {method} (method=) found no network that obeys the knowledge and has a "
                "score; give one as --start (start=), or choose --method auto"
            )
    with watch.phase("solving"):
        if method == "order":
            cheap = functools.partial(problem.candidates, _cheap_limit(problem), watch)
            order_search(land, best, random, cheap, isinstance(problem, ListedProblem))
        else:
            _SEARCHES[method](land, best, random)


def landscape_of(problem: Problem, watch: Watch) -> Landscape:
    constraints = problem.constraints.limited_to(problem.max_parents)
    useless = problem.sparing(constraints).forbidden | np.eye(len(problem.names), dtype=np.bool_)
    # A user's function may have no value for a set beyond the limit.
    any_family = isinstance(problem, TableProblem) and not isinstance(
        problem.criterion, SetScore | LocalScore
    )
    return Landscape(_scorer(problem, watch), constraints, ~useless, watch, any_family)


def _scorer(problem: Problem, watch: Watch) -> FamilyScorer:
    if isinstance(problem, TableProblem):
        return FamilyScorer.of_table(problem.table, problem.criterion, watch)
    if isinstance(problem, ListedProblem):
        plain = problem.candidates(problem.max_parents, watch)
        listed = plain.local_scores(problem.model_constraints)
        assert listed is not None, "a list needs no scoring, so nothing stops it"
        return FamilyScorer.of_list(listed.families)
    vector = problem.data_vector(None, watch)
    assert vector is not None, "the same holds for a data vector"
    return FamilyScorer.of_sets(vector.set_values)


def _first_network(problem: Problem, land: Landscape, start: DAG | None) -> Network:
    def numbered(dag: DAG) -> Network:
        return tuple(tuple(sorted(own)) for own in problem.constraints.parents_in(dag))

    network = numbered(start or problem.witness)
    # A list need not hold the parent sets of the witness, nor the empty ones.
    if isinstance(problem, ListedProblem) and land.score(network) == -np.inf:
        scores = problem.local_scores(problem.max_parents, land.watch)
        if scores and ((choice := any_network(scores.families)) >= 0).all():
            dag = scores.dag(choice)
            return network if problem.breach(dag) else numbered(dag)
    return network


def _cheap_limit(problem: Problem) -> int:
    """The highest parent limit up to which scoring every family costs little."""
    if not isinstance(problem, TableProblem):
        return problem.max_parents
    n = len(problem.names)
    for limit in range(1, problem.max_parents + 1):
        if (
            n * count_subsets(n - 1, limit) > _FEW_FAMILIES
            or predicted_seconds(problem.table, problem.criterion, limit) > _CHEAP_SECONDS
        ):
            return limit - 1
    return problem.max_parents
