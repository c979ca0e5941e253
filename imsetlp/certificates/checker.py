"""Whether a certificate proves its claim.

A network that obeys the question scores at most the sum of

1. what is lost when each family gives way to a candidate that it holds, and
2. for each component, a bound on the networks that its candidates make there (see tree.py).

The components may be any division of the variables. Each heeds only the arrows within it, which
can only raise the bound. Where the families are too many to score, the checker leaves out those
that its own bounds or pricing rule out (see posing.py).
"""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from imsetlp.certificates.cuts import are_variables, valid_cuts
from imsetlp.certificates.format import (
    Certificate,
    Claim,
    Component,
    Proof,
    RejectedError,
    require,
    status_of,
    tolerance,
)
from imsetlp.certificates.parent_sets import ParentSets
from imsetlp.certificates.tree import Candidates, check_tree
from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.knowledge.constraints import Constraints
from imsetlp.runtime.arrays import Floats, Ints


class Problem(NamedTuple):
    """The question, with the data behind it."""

    # A variable's parent sets, given those that the certificate names as its candidates.
    parent_sets: Callable[[int, list[list[int]]], ParentSets]
    local_score: Callable[[int, list[int]], float] | None  # where `parent_sets` may lack a set
    max_parents: int
    covered: int  # the limit within which the proof holds
    constraints: Constraints


class _Variable(NamedTuple):
    score: float  # in the claimed network
    candidates: Candidates
    loss: float  # the most by which a family beats the best candidate that it holds


def check(certificate: Certificate, problem: Problem) -> None:
    """Raise RejectedError unless all that the certificate claims is true."""
    claim, proof, names = certificate["claim"], certificate["proof"], problem.constraints.names
    network = _network(claim, problem)
    components, multiplier = proof["components"], proof["adjacency_multiplier"]
    figures = [claim["score"], claim["bound"], multiplier, *(part["bound"] for part in components)]
    require((np.abs(figures) < 1e200).all(), "a score or a bound is too large or not a number")
    require(multiplier >= 0, "the multiplier of the required adjacencies is negative")
    require(
        sorted(v for part in components for v in part["variables"]) == list(range(len(names)))
        and all(0 < len(part["variables"]) == len(part["candidates"]) for part in components),
        "the components do not hold each variable once",
    )
    cuts = valid_cuts(proof, len(names))

    score, bound = Fraction(0), -Fraction(multiplier) * len(problem.constraints.adjacent)
    for number, part in enumerate(components):
        live = {}
        for v, sets in zip(part["variables"], part["candidates"], strict=True):
            own = _scored(v, network[v], sets, part, multiplier, problem)
            require(
                own.loss <= tolerance(claim["score"]),
                f"a parent set of {names[v]!r} was dropped, but holds no candidate as good",
            )
            live[v] = own.candidates
            score, bound = score + Fraction(own.score), bound + Fraction(own.loss)
        check_tree(part, live, cuts, f"component {number}")
        bound += Fraction(part["bound"])
    _check_figures(claim, proof, float(score), bound)


def _network(claim: Claim, problem: Problem) -> list[list[int]]:
    try:
        dag = DAG(claim["parents"])
    except InputError as error:
        raise RejectedError(f"the network is no DAG: {error}") from None
    require(dag.names == problem.constraints.names, "the network is not over the data's variables")
    if breach := problem.constraints.breach(dag):
        raise RejectedError(f"the network breaks the knowledge: {breach}")
    return problem.constraints.parents_in(dag)


def _scored(
    v: int,
    parents: list[int],
    candidates: list[list[int]],
    component: Component,
    multiplier: float,
    problem: Problem,
) -> _Variable:
    n, name = len(problem.constraints.names), problem.constraints.names[v]
    sets = _padded(v, candidates, problem.covered, problem, "a candidate")
    claimed = _padded(v, [parents], problem.max_parents, problem, "the network")
    offered = problem.parent_sets(v, candidates)
    if problem.local_score:
        score = problem.local_score(v, parents)
    else:
        score = offered.look_up(offered.scores, claimed)[0]
    require(np.isfinite(score), f"the parents of {name!r} in the network have no score")

    values = _under_knowledge(offered, v, multiplier, problem.constraints)
    own = Candidates(sets, offered.look_up(values, sets))
    require(np.isfinite(own.score).all(), f"a candidate of {name!r} is not an allowed parent set")
    best = offered.best_within(np.where(np.isin(sets, component["variables"]), sets, n), own.score)
    beaten = ~(values <= best)
    loss = np.nextafter(values[beaten] - best[beaten], np.inf).max(initial=0.0)
    return _Variable(float(score), own, float(loss))


def _padded(v: int, sets: list[list[int]], limit: int, problem: Problem, owner: str) -> Ints:
    names, width = problem.constraints.names, max(map(len, sets), default=0)
    require(width <= limit, f"{owner} gives {names[v]!r} too many parents")
    require(
        all(are_variables(own, len(names)) and v not in own for own in sets),
        f"{owner} gives {names[v]!r} parents that are no set of other variables",
    )
    rows = [own + [len(names)] * (width - len(own)) for own in sets]
    return np.array(rows, np.int64).reshape(len(sets), width)


def _under_knowledge(
    offered: ParentSets, v: int, multiplier: float, constraints: Constraints
) -> Floats:
    """Minus infinity for a set that breaks the knowledge. A required neighbour earns `multiplier`.

    A network that obeys earns it once for each required adjacency, which `check` takes back.
    """
    values, everyone = offered.scores.copy(), np.arange(len(constraints.names))
    for one, other in (pair for pair in constraints.adjacent if v in pair):
        earns = (offered.sums(1.0 * (everyone == one + other - v)) > 0) & np.isfinite(values)
        values[earns] = np.nextafter(values[earns] + multiplier, np.inf)
    if constraints.forbidden[v].any():
        values[offered.sums(1.0 * constraints.forbidden[v]) > 0] = -np.inf
    if constraints.required[v].any():
        values[
            offered.sums(1.0 * constraints.required[v]) < constraints.required[v].sum()
        ] = -np.inf
    if constraints.max_parents[v] < len(everyone) - 1:
        values[offered.sums(np.ones(len(everyone))) > constraints.max_parents[v]] = -np.inf
    return values


def _check_figures(claim: Claim, proof: Proof, score: float, bound: Fraction) -> None:
    require(
        abs(claim["score"] - score) <= tolerance(score),
        f"the network scores {score!r}, not {claim['score']!r}",
    )
    require(
        bound <= claim["bound"],
        f"the proof gives the bound {float(bound)!r}, not {claim['bound']!r}",
    )
    status = status_of(score, claim["bound"], proof)
    require(claim["status"] == status, f"the status is {status!r}, not {claim['status']!r:.40}")
