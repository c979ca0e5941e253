"""From a certificate's question and its data to the problem that the checker sees.

The checker scores every family if it can. Otherwise it lists them itself, by the bounds of
`scores/bounds.py` or by pricing under the certificate's multipliers.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from imsetlp.certificates.checker import Problem
from imsetlp.certificates.cuts import valid_cuts
from imsetlp.certificates.data import Source
from imsetlp.certificates.format import Certificate, RejectedError, require
from imsetlp.certificates.parent_sets import AllSets, ListedSets, ParentSets
from imsetlp.data import Table, read_table
from imsetlp.knowledge.constraints import Ban, Constraints
from imsetlp.knowledge.statements import Knowledge
from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.watch import Watch
from imsetlp.scores.bounds import BoundedWalk
from imsetlp.scores.conditioning import bans_of_time, conditioned
from imsetlp.scores.criterion import Criterion
from imsetlp.scores.families import Families, LocalScores, joined_families, sorted_families
from imsetlp.scores.forms import Forms
from imsetlp.scores.gaussian.pricing import ChildPrices, Priced, Wanted, price_in_full, wanted_cases
from imsetlp.scores.parent_limit import check_scores_fit, scores_fit, scoring_seconds

# Scoring every family rests on no bound, so it is preferred while it takes no longer than this.
_PLAIN_SECONDS = 10.0
# A walk of more than a few days is refused, as scores are that do not fit in memory.
_LONGEST_SECONDS = 3e5
# Pricing adds scores and multipliers as floats, and allows this share of their sizes for rounding.
_ROUNDING, _LARGEST_SUM = 2.0**-44, 1e12


def problem_of(
    source: Source, criterion: Criterion | None, knowledge: Knowledge, certificate: Certificate
) -> Problem:
    n, constraints = len(source.names), Constraints.of(knowledge, source.names)
    limit, proof = certificate["question"]["max_parents"], certificate["proof"]
    require(0 <= proof.get("max_parents", 0) <= limit < n, "the parent limit is out of range")
    if isinstance(source, Table):
        assert criterion is not None
        return _TableFamilies(source, criterion, constraints, certificate).problem()
    require(not proof.keys() & {"max_parents", "pricing"}, "its kind of proof needs the table")
    if isinstance(source, LocalScores):
        listed = source.families
        return Problem(lambda v, _: ListedSets(v, listed, limit), None, limit, limit, constraints)
    require(limit < source.max_size, "the data vector does not cover the parent limit")
    values, stop = source.set_values.up_to(limit + 1), Watch().stop
    return Problem(
        lambda v, _: AllSets(v, values.family_scores(v, stop), n, limit),
        None,
        limit,
        limit,
        constraints,
    )


class _TableFamilies:
    def __init__(
        self, table: Table, criterion: Criterion, constraints: Constraints, certificate: Certificate
    ) -> None:
        self._table, self._n, self._watch = table, len(table.names), Watch(threads=None)
        criterion = criterion.for_table(read_table(table, criterion.accepts))
        self._criterion = criterion = conditioned(criterion, table)
        self._prior, self._forms = criterion.arrow_scores(table), Forms(table, criterion)
        self._certificate, self._proof = certificate, certificate["proof"]
        self._limit = self._proof.get("max_parents", certificate["question"]["max_parents"])
        bans = [
            Ban(np.flatnonzero(tails).tolist(), [head], f"{criterion.name} has no such arrow")
            for head, tails in enumerate(criterion.forbidden_arrows(table))
            if tails.any()
        ]
        self._constraints = constraints.banning(*bans, *bans_of_time(table))

    def problem(self) -> Problem:
        listing = self._priced if "pricing" in self._proof else self._bounded()
        # The list is made when it is first needed, by when the proof's figures have been checked.
        sets = self._all_sets() if listing is None else self._sets_of(functools.cache(listing))
        whole = listing is None and "max_parents" not in self._proof
        limit = self._certificate["question"]["max_parents"]
        return Problem(sets, None if whole else self._score, limit, self._limit, self._constraints)

    def _score(self, child: int, parents: list[int]) -> float:
        fit = self._criterion.local_score(self._table, child, parents)
        return float(fit + self._prior[child, parents].sum())

    def _all_sets(self) -> Callable[[int, object], ParentSets]:
        table, criterion, watch, limit = self._table, self._criterion, self._watch, self._limit
        check_scores_fit(self._n, limit, watch.threads, criterion.numbers_per_set(table))

        def score_all() -> Callable[[int], Floats] | None:
            scores_of = criterion.family_scores(table, limit, watch)
            return None if watch.stopped else scores_of

        def parent_sets(child: int, _candidates: object) -> AllSets:
            sets = AllSets(child, scores_of(child), self._n, limit)
            if self._prior[child].any():
                sets.scores += sets.sums(self._prior[child])
            return sets

        scores_of = watch.run_whole(score_all)
        return parent_sets

    def _sets_of(
        self, listing: Callable[[], Families | None]
    ) -> Callable[[int, list[list[int]]], ParentSets]:
        """The list holds the rewards for adjacencies. Candidates that it lacks are scored too."""
        n, rewards = self._n, np.pad(self._rewards, ((0, 0), (0, 1)))

        def parent_sets(child: int, candidates: list[list[int]]) -> ListedSets:
            listed = self._watch.run_whole(listing)
            own = listed.take(listed.child == child)
            own = own._replace(score=own.score - rewards[child, own.parents].sum(axis=1))
            known = {tuple(own.parents_of(family)) for family in range(own.size)}
            extra = [parents for parents in candidates if tuple(parents) not in known]
            padded = np.array([p + [n] * (n - len(p)) for p in extra], np.int64).reshape(-1, n)
            scores = np.array([self._score(child, parents) for parents in extra])
            named = sorted_families(n, np.full(len(extra), child), padded, scores)[0]
            return ListedSets(child, joined_families([own, named]), self._limit)

        return parent_sets

    @property
    def _rewards(self) -> Floats:
        return np.where(self._constraints.neighbours(), self._proof["adjacency_multiplier"], 0.0)

    def _bounded(self) -> Callable[[], Families | None] | None:
        """The bounded walk, if it is needed and would be the quicker."""
        table, criterion, limit = self._table, self._criterion, self._limit
        seconds = scoring_seconds(table, criterion, limit)
        if not scores_fit(self._n, min(limit, 64), 1, criterion.numbers_per_set(table)):
            seconds = math.inf
        if seconds <= _PLAIN_SECONDS or (counted := self._forms.bounded) is None:
            return None
        walk = BoundedWalk(counted, self._prior, limit, self._watch)
        if walk.estimate(self._constraints, min(seconds, _LONGEST_SECONDS)) == math.inf:
            return None
        reward = self._proof["adjacency_multiplier"]
        return lambda: walk.families(self._constraints, reward, 0.0, range(self._n))

    def _priced(self) -> Families | None:
        """The families with which a network could beat the claimed bound, under the multipliers."""
        step, cuts = self._proof["pricing"], valid_cuts(self._proof, self._n)
        numbers, y = step["cuts"], np.array(step["multipliers"], np.float64)
        require(
            len(y) == len(numbers)
            and not step["connected"]
            and (y >= 0).all()
            and all(0 <= cut < len(cuts.label) for cut in numbers),
            "the pricing has not one multiplier, from 0 up, for each of some cuts",
        )
        require(
            y.sum() + self._rewards.sum() < _LARGEST_SUM,
            "the multipliers of the pricing are so large that rounding would hide the scores",
        )
        if (regressions := self._forms.regression) is None:
            raise RejectedError("the criterion cannot be priced on this table")
        rows = cuts.label[numbers], cuts.rank[numbers] / cuts.denominator[numbers, None], y
        cases = wanted_cases(
            self._constraints.limited_to(self._limit), self._prior + self._rewards, 0.0
        )

        def search(peak: Floats, depth: float, rounding: float = 0.0) -> list[Priced]:
            def of_case(case: Wanted) -> Priced:
                own = regressions.for_child(case.child)
                own = own._replace(rounding=own.rounding + rounding)
                wanted = case._replace(least=peak[case.child] - depth, depth=depth)
                prices = ChildPrices.of(case.child, *rows)
                return price_in_full(own, prices, wanted, self._watch.stop)

            return self._watch.map(of_case, cases)

        peak = np.full(self._n, -np.inf)
        np.maximum.at(peak, [case.child for case in cases], [own.peak for own in search(peak, 0.0)])
        claimed = self._certificate["claim"]["bound"] + self._rewards.sum() / 2
        require(np.isfinite(peak).all() and abs(claimed) < _LARGEST_SUM, "the pricing has no peak")
        rounding = _ROUNDING * (np.abs(peak).sum() + y.sum() + abs(claimed))
        found = search(peak, max(0.0, peak.sum() - y.sum() - claimed) + rounding, rounding)
        return None if self._watch.stopped else joined_families([own.families for own in found])
