"""Row generation: solve, add the rows that the point violates, and solve again."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from imsetlp.errors import InputError
from imsetlp.mip.model import Constraint, Formulation, distinct
from imsetlp.mip.solver import Solver
from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.runtime.bits import random_state
from imsetlp.runtime.watch import Watch
from imsetlp.scores.families import any_network
from imsetlp.solvers.branch_and_cut.clusters import likely_pairs, violated_clusters
from imsetlp.solvers.branch_and_cut.cuts import Cuts
from imsetlp.solvers.branch_and_cut.point import Point, point_of, rounded_order
from imsetlp.solvers.heuristics.annealing import Annealer, quick_choice
from imsetlp.solvers.incumbent import tolerance
from imsetlp.solvers.solve import Solution

# A row is added only if it is violated by this much, well above any solver's own tolerance.
_LEAST_VIOLATION = 1e-4
# A family with less weight than this is not part of the point.
_LEAST_WEIGHT = 1e-6
# The points that are separated: these shares of the way from the incumbent to the solver's point.
_SEPARATION_SHARES = (1.0, 0.5, 0.2, 0.02)
# The solver's own error is taken to be at most this share of the tolerance of a proof.
_SOLVER_ERROR_SHARE = 0.25
# A fractional point arrives with as few as eight digits.
_RELAXED_ERROR = 1e-6
# Solvers fail on costs far above the first. Past the second, a float's last digit is over 1e-6.
_SAFE_COST, _LARGEST_COST = 1e9, 1e10


@dataclass
class Statistics:
    """How much work row generation took."""

    relaxed_rounds: int = 0
    integer_rounds: int = 0
    nodes: int = 0
    root_bound: float | None = None  # of the last linear programme before the first integer one


class RowGeneration:
    """Solves a formulation with a general solver.

    Linear relaxations are cheap, so they find the first rows. Once their point violates none,
    integer programmes take over, until the optimum of the model is the score of a network.
    """

    def __init__(self, formulation: Formulation, solver: Solver, watch: Watch) -> None:
        self._formulation, self._solver, self._watch = formulation, solver, watch
        self._families = families = formulation.scores.families
        self._random, self.statistics = random_state(), Statistics()
        # A search over orders needs each variable's empty parent set, which a file may not list.
        orderable = np.logical_or.reduceat(
            families.parents[:, 0] == families.n, families.start[:-1]
        )
        self._orders = Annealer(families, watch.stop) if orderable.all() else None
        self._choice = quick_choice(families) if self._orders else any_network(families)
        self._bound = float(families.score[families.best].sum())

    def run(self, cuts: Cuts, gap: float = 0.0) -> Solution:
        """Start from some rank cuts, and go on until the bound is within `gap` of a network."""
        formulation, relaxed = self._formulation, True
        self._report()
        self._add(formulation.first_rows())
        self._add(formulation.rank_rows(likely_pairs(self._families)))
        self._add(formulation.rank_rows(cuts))
        while not self._watch.stopped and self._bound - self._score > max(gap, self._tolerance):
            if (values := self._solve(relaxed)) is None:
                break
            before, added = self._score, self._add(self._violated(values))
            self._report()
            # A better network may allow a finer unit, and so a tighter bound from the same rows.
            if not added and not relaxed and self._score == before:
                break
            relaxed = relaxed and added
        if self._bound < self._score - self._tolerance:
            raise self._solver.failure("its optimum is below the score of a known network")
        return Solution(self._choice, self._score, max(self._bound, self._score))

    @property
    def _score(self) -> float:
        return float(self._families.score[self._choice].sum())

    @property
    def _tolerance(self) -> float:
        return tolerance(self._score)

    def _report(self) -> None:
        self._watch.report(score=self._score, bound=max(self._bound, self._score))

    def _add(self, rows: Iterable[Constraint]) -> bool:
        """Add rows to the model, and say whether any of them is new."""
        model = self._formulation.model
        before = len(model.rows)
        in_time = itertools.takewhile(lambda _: not self._watch.stopped, rows)
        model.rows = distinct(itertools.chain(model.rows, in_time))
        return len(model.rows) > before

    def _solve(self, relaxed: bool) -> Floats | None:
        """Solve the model and return its point. It is a relaxation, so its optimum is a bound."""
        model, statistics = self._formulation.model, self.statistics
        costs = self._formulation.costs_to_beat(self._score)
        unit = self._unit_for(costs)
        point = self._solver.solve(model.with_costs(costs / unit), relaxed, self._watch)
        if point is None:
            return None
        values = point.values if relaxed else np.rint(point.values)
        optimum = model.constant + float(costs @ values)
        unseen = (unit - 1) * tolerance(0.0) * _SOLVER_ERROR_SHARE  # hidden by a coarse unit
        if relaxed:
            statistics.relaxed_rounds += 1
            statistics.root_bound = optimum
            error = _RELAXED_ERROR * float(np.abs(costs) @ np.abs(values))
            self._bound = min(self._bound, optimum + error + unseen)
        else:
            statistics.integer_rounds += 1
            statistics.nodes += point.nodes or 0
            # Rounding may have cost something that the solver counted on.
            unrounded = model.constant + float(costs @ point.values)
            if self._solver.closes_the_gap:
                self._bound = min(self._bound, max(optimum, unrounded) + unseen)
        return values

    def _unit_for(self, costs: Floats) -> float:
        """Large costs go to the solver in a coarser unit, as far as the tolerance allows one."""
        largest = float(np.abs(costs).max(initial=0.0))
        coarsest = self._tolerance / tolerance(0.0)
        if largest > _LARGEST_COST * coarsest:
            raise InputError(
                f"the programme has a cost of {largest:.3g}, in which a general solver would lose "
                f"the digits of a score near {self._score:.6g}; use smaller penalties, or leave "
                "out --formulation (formulation=) and --solver (solver=)"
            )
        return float(np.clip(largest / _SAFE_COST, 1.0, coarsest))

    def _violated(self, values: Floats) -> Iterator[Constraint]:
        """Rows that the point violates. Those found nearer the incumbent tend to bind for good."""
        x = np.bincount(self._choice, minlength=self._families.size).astype(np.float64)
        best = self._formulation.values_of(x)
        for share in _SEPARATION_SHARES:
            for row in self._separate(share * values + (1 - share) * best):
                if row.violation(values) > _LEAST_VIOLATION:
                    yield row

    def _separate(self, values: Floats) -> Iterator[Constraint]:
        x, specific = self._formulation.family_weights(values)
        support = np.flatnonzero(x > _LEAST_WEIGHT)
        point = point_of(self._families.take(support), x[support])
        self._offer_networks(support, point)
        yield from specific
        yield from self._formulation.rank_rows(violated_clusters(point, self._random))

    def _offer_networks(self, support: Ints, point: Point) -> None:
        if self._orders:
            order, _ = rounded_order(point, self._random)
            self._offer(self._orders.improve(order, np.zeros(2))[1])
        if ((within := any_network(point.families)) >= 0).all():
            self._offer(support[within])

    def _offer(self, choice: Ints) -> None:
        if self._families.score[choice].sum() > self._score:
            self._choice = choice
