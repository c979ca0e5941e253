"""Choosing how to list a problem's families: score them all, or only those that bounds leave."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple, NoReturn

import numpy as np

from imsetlp.errors import InputError
from imsetlp.problem import Problem, TableProblem
from imsetlp.runtime.watch import Watch
from imsetlp.scores.candidates import BoundedCandidates, Candidates
from imsetlp.scores.columns import are_discrete
from imsetlp.scores.conditioning import are_past
from imsetlp.scores.families import LocalScores
from imsetlp.scores.likelihood import PenalisedLikelihood
from imsetlp.scores.parent_limit import check_scores_fit, scores_fit, scoring_seconds
from imsetlp.solvers.tuning import LISTING, SEARCH


class Listing(NamedTuple):
    candidates: Callable[[], Candidates]  # This is what takes the time.
    seconds: float  # as predicted, on the fixed scale
    bounded: bool = False


def listing_seconds(problem: Problem, max_parents: int, watch: Watch) -> float:
    """To score every family up to a limit. They are infinite if the scores would not fit."""
    if not isinstance(problem, TableProblem):
        return 0.0
    table, criterion = problem.table, problem.criterion
    seconds, n = scoring_seconds(table, criterion, max_parents), len(problem.names)
    numbers = criterion.numbers_per_set(table)
    fits = seconds < math.inf and scores_fit(n, max_parents, watch.threads, numbers)
    return seconds if fits else math.inf


def plain_listing(problem: Problem, watch: Watch, budget: float) -> Listing | None:
    """Scoring every family, unless that is not worth so many seconds."""
    seconds = listing_seconds(problem, problem.max_parents, watch)
    if seconds == math.inf or seconds > LISTING.share_for_all_sets * budget:
        return None
    return Listing(functools.partial(problem.candidates, problem.max_parents, watch), seconds)


def cheapest_listing(problem: Problem, watch: Watch, budget: float) -> Listing | None:
    """The quicker of the two ways, unless neither is worth so many seconds."""
    plain = listing_seconds(problem, problem.max_parents, watch)
    if (
        isinstance(problem, TableProblem)
        and plain > LISTING.quick_seconds
        and problem.max_parents > LISTING.few_parents
        and (counted := problem.forms.bounded)
    ):
        from imsetlp.scores.bounds import BoundedWalk

        walk = BoundedWalk(counted, problem.arrow_scores, problem.max_parents, watch)
        share = LISTING.share_for_dirichlet if counted.score.ess else LISTING.share_for_likelihood
        most = min(plain, share * budget, LISTING.longest_seconds)
        if (seconds := walk.estimate(problem.search_constraints, most)) < math.inf:
            own = walk, problem.local_score, problem.constraints, problem.witness, watch
            return Listing(functools.partial(BoundedCandidates, *own), seconds, bounded=True)
    return plain_listing(problem, watch, budget)


def listed_families(problem: Problem, watch: Watch) -> LocalScores | None:
    """The families that can be in a best network, or None if the watch stops first.

    Raises:
        InputError: If they are too many, and a limit has to be named.
    """
    check_has_optimum(problem)
    listing = cheapest_listing(problem, watch, SEARCH.seconds if problem.budgeted else math.inf)
    if watch.stopped:
        return None
    if listing is None:
        refuse_listing(problem, watch)
    return listing.candidates().local_scores(problem.search_constraints)


def quick_limit(problem: Problem, watch: Watch, seconds: float = LISTING.quick_seconds) -> int:
    """The highest parent limit up to which all families are quickly scored. It may be 0."""
    limit = 0
    while limit < problem.max_parents:
        if listing_seconds(problem, limit + 1, watch) > seconds:
            break
        limit += 1
    return limit


def helping_limit(problem: Problem, watch: Watch) -> int:
    """Up to which families are listed merely to help the search over orders, and pricing."""
    if is_priced_series(problem):
        return max(1, quick_limit(problem, watch, LISTING.seconds_to_help_a_series))
    return quick_limit(problem, watch)


def is_priced_series(problem: Problem) -> bool:
    """Arrows from the past lie on no cycle, so pricing closes in a few rounds."""
    return (
        isinstance(problem, TableProblem)
        and bool(are_past(problem.table).any())
        and problem.forms.regression is not None
    )


def check_has_optimum(problem: Problem) -> None:
    """Refuse a Gaussian likelihood that some network would make infinite."""
    if (
        isinstance(problem, TableProblem)
        and isinstance(problem.criterion, PenalisedLikelihood)
        and not are_discrete(problem.table).any()
        and problem.limit_in_force is None
    ):
        constraints = problem.constraints
        allowed = np.count_nonzero(~constraints.forbidden, axis=1) - 1
        most_parents = int(np.minimum(allowed, constraints.max_parents).max())
        problem.criterion.check_has_maximum(problem.table, most_parents)


def refuse_listing(problem: Problem, watch: Watch) -> NoReturn:
    """Say that the families cannot be listed, and under which limit they could."""
    if isinstance(problem, TableProblem) and not problem.budgeted:
        numbers = problem.criterion.numbers_per_set(problem.table)
        check_scores_fit(len(problem.names), problem.max_parents, watch.threads, numbers)
    limit = max(1, quick_limit(problem, watch))
    raise InputError(
        "this needs a list of the families, and with no parent limit there are too many; "
        f"name one, such as --max-parents {limit} (max_parents={limit})"
    )
