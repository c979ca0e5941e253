"""The posterior over all graphs: the probability of each arrow, and of one equivalence class."""

import math
import operator
from collections.abc import Callable
from itertools import permutations
from typing import Any

import numpy as np

from imsetlp.analysis.summing import DagSpace, DagSum
from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.graphs.essential import separated_arrows
from imsetlp.graphs.numbered import Pair, arrows_in
from imsetlp.problem import Problem
from imsetlp.result_parts import ArrowProbability, Posterior
from imsetlp.runtime.arrays import Flags, Floats, Ints
from imsetlp.runtime.watch import Watch
from imsetlp.scores.subsets import subsets_of

# Each further variable triples the time of the sum.
MOST_VARIABLES = 18
# A sample holds several matrices of all the arrows, and a result lists every arrow.
MOST_SAMPLED_VARIABLES = 250
_MARGINAL_LIKELIHOODS = ("bdeu", "bde", "lml", "bge", "mixed", "k2", "bds")
_OPTION = "--posterior (posterior=)"


def check_posterior(problem: Problem) -> None:
    """Refuse, before any scoring, a question whose posterior can be neither summed nor sampled."""
    if (criterion := problem.criterion_record()) is None:
        raise InputError(f"{_OPTION} needs every parent set, and a .jkl file lists only some")
    if criterion["name"] not in _MARGINAL_LIKELIHOODS:
        raise InputError(
            f"{_OPTION} needs a marginal likelihood, and the score {criterion['name']!r} is none; "
            f"--score (score=) may be {', '.join(_MARGINAL_LIKELIHOODS)}"
        )
    if (n := len(problem.names)) > MOST_SAMPLED_VARIABLES:
        raise InputError(
            f"{_OPTION} takes at most {MOST_SAMPLED_VARIABLES} variables, not {n}; choose some "
            "with --columns (columns=), or list the best networks with --top (top=)"
        )
    if problem.constraints.about_paths:
        raise InputError(f"{_OPTION} does not go with knowledge of ancestors, such as 'A~>B'")


def posterior(problem: Problem, dag: DAG, watch: Watch) -> Posterior | None:
    """The record for a result whose network is `dag`, or None if the watch stops first."""
    graphs = _all_graphs(problem, watch)
    if watch.stopped:
        return None
    members = _class_of(problem.constraints.parents_in(dag), graphs)
    for arrow in separated_arrows(dag, problem.targets):  # No member has one of these reversed.
        tail, head = map(problem.names.index, arrow)
        members.scores[tail, members.parents[tail] >> head & 1 == 1] = -np.inf
    prior, joint = problem.arrow_scores, DagSum(graphs, watch.stop)
    jobs: list[Callable[[], Any]] = [
        joint.arrow_probabilities,
        lambda: DagSum(_scored_by(prior, graphs), watch.stop).log_total,
        lambda: DagSum(members, watch.stop).log_total,
        # Exact: no partial sum passes the number of orders, and 18! is below 2^53.
        lambda: DagSum(_scored_by(0 * prior, members), watch.stop).total,
    ]
    arrows, log_prior, log_class, class_size = watch.map(operator.call, jobs)
    if watch.stopped:
        return None
    return Posterior(
        arrows=[
            ArrowProbability(tail=tail, head=head, probability=float(arrows[child, parent]))
            for (parent, tail), (child, head) in permutations(enumerate(problem.names), 2)
        ],
        optimal_class=min(1.0, math.exp(log_class - joint.log_total)),
        optimal_class_size=int(class_size),
        log_evidence=joint.log_total - log_prior,
    )


def _all_graphs(problem: Problem, watch: Watch) -> DagSpace:
    n = len(problem.names)
    bits = 2.0 ** np.arange(n)
    parent_sets = subsets_of(n - 1, problem.max_parents)
    parents = [parent_sets.fold(np.add, np.delete(bits, child)) for child in range(n)]
    scores = watch.map(problem.family_scores(problem.max_parents, watch), range(n))
    partners = _neighbours(n, problem.constraints.adjacent)
    return DagSpace(np.array(parents, np.int64), np.array(scores), partners)


def _scored_by(arrows: Floats, graphs: DagSpace) -> DagSpace:
    """The same graphs, each scored by the sum of `arrows[child, parent]` alone."""
    scores = np.where(graphs.scores > -np.inf, 0.0, -np.inf)
    for child, parent in np.argwhere(arrows):
        scores[child] += arrows[child, parent] * (graphs.parents[child] >> parent & 1)
    return graphs._replace(scores=scores)


def _class_of(parents: list[list[int]], graphs: DagSpace) -> DagSpace:
    """Those of the graphs that have the adjacencies and immoralities of one DAG."""
    neighbours = _neighbours(len(parents), arrows_in(parents))
    allowed = [_in_class(graphs.parents[v], own, v, neighbours) for v, own in enumerate(parents)]
    return DagSpace(graphs.parents, np.where(allowed, graphs.scores, -np.inf), neighbours)


def _in_class(candidates: Ints, parents: list[int], child: int, neighbours: Ints) -> Flags:
    """Which parent sets lie among the child's neighbours, and give it the same immoralities."""
    own = sum(1 << parent for parent in parents)
    fits: Flags = candidates & ~neighbours[child] == 0
    for v, near in enumerate(neighbours):
        strangers, chosen = ~(near | 1 << v), candidates >> v & 1
        fits &= chosen * (candidates & strangers) == (own >> v & 1) * (own & strangers)
    return fits


def _neighbours(n: int, pairs: list[Pair]) -> Ints:
    masks = np.zeros(n, np.int64)
    for a, b in pairs:
        masks[a] |= 1 << b
        masks[b] |= 1 << a
    return masks
