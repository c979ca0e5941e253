"""The linear relaxation of the integer programme, with a chosen class of inequalities.

All three formulations are solved in family variables. The equalities and the specific rows say
exactly that u comes from family weights (see `lattice`), and the other rows and the objective are
linear in u. So the bound is the same, and the specific rows need never be listed.
"""

import itertools
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Unpack, get_args

import highspy
import numpy as np

from imsetlp.data import ReadingOptions
from imsetlp.errors import InputError, check_choice
from imsetlp.mip import CutClass, FormulationName, formulation_named
from imsetlp.mip.family import FamilyFormulation
from imsetlp.mip.formulations import check_formulation
from imsetlp.mip.inequalities import RankInequality, SupermodularInequality, rank_inequalities
from imsetlp.mip.lattice import padded
from imsetlp.mip.model import constraint
from imsetlp.mip.relaxed import BindingRow, Family, Relaxation
from imsetlp.mip.separation import RankSearch, cluster_cuts, support_of, violated_bounds
from imsetlp.problem import Problem, pose
from imsetlp.runtime.arrays import Floats
from imsetlp.runtime.watch import Progress, Watch
from imsetlp.scores.catalogue import Score
from imsetlp.scores.extensions import Members
from imsetlp.scores.families import LocalScores
from imsetlp.scores.parent_limit import ParentLimit
from imsetlp.scores.vectors import DataVector
from imsetlp.solvers.branch_and_cut.cuts import Cuts, blank_cuts, joined
from imsetlp.solvers.branch_and_cut.point import Point
from imsetlp.solvers.incumbent import tolerance
from imsetlp.solvers.listing import listed_families
from imsetlp.solvers.solve import root_cuts

# A smaller multiplier is what rounding left of a zero.
_LEAST_MULTIPLIER = 1e-7
# A row with less slack than this is likely to be violated again soon.
_LEAST_SLACK = 0.1
# A vertex has rational weights. This finds them, or else comes within 1e-6 of them.
_LARGEST_DENOMINATOR = 10**6


def relax(
    data: object,
    *,
    formulation: FormulationName | None = None,
    cuts: CutClass = "cluster",
    score: Score = None,
    max_parents: ParentLimit = "auto",
    threads: int | None = None,
    progress: Callable[[Progress], object] | None = None,
    **reading: Unpack[ReadingOptions],
) -> Relaxation:
    """Solve the linear relaxation: its bound, its point, and its binding rows.

    Args:
        formulation: "standard", "characteristic" or, by default, "family".
        cuts: "none", "cluster" for all cluster inequalities, or "rank" for those and the rank
            inequalities: all of them up to seven variables, and beyond that those that a heuristic
            finds. Other arguments are as in `learn`.

    >>> data = {"rain": ["y", "n"] * 10, "wet": ["y", "n"] * 10}
    >>> [round(relax(data, score="bdeu", cuts=cuts).bound, 2) for cuts in ("none", "cluster")]
    [-5.15, -18.18]
    """
    name, watch = formulation_named(formulation), Watch(threads=threads)
    check_choice("cuts", cuts, get_args(CutClass))
    problem = pose(data, score, max_parents, watch, **reading)
    check_formulation(name, problem)
    if name == "characteristic" and not problem.score_equivalent:
        raise InputError(
            "the characteristic formulation needs score-equivalent local scores; "
            "use --formulation family (formulation='family')"
        )
    return watch.run_whole(lambda: _relaxation(problem, name, cuts, watch), progress)


class FamilyRelaxation:
    """The linear programme in family variables, which HiGHS keeps warm as rows are added."""

    def __init__(self, scores: LocalScores) -> None:
        self._names, self._families = scores.names, scores.families
        members = np.column_stack([self._families.child, self._families.parents])
        self._members = np.asfortranarray(members, np.int64)  # Sums along its rows are faster so.
        self._rows: list[SupermodularInequality] = []
        self._loss_at_last_drop = 0.0
        self._highs = highs = highspy.Highs()
        highs.setOptionValue("output_flag", False)
        model, size = FamilyFormulation(scores).model, self._families.size
        # The equalities keep each weight below 1. A bound would take over the rows' multipliers.
        highs.addVars(size, np.zeros(size), np.full(size, np.inf))
        highs.changeColsCost(size, np.arange(size), -model.costs)
        for row in model.rows:
            highs.addRow(1, 1, len(row.columns), row.columns, row.coefficients)

    def solve(self, formulation: FormulationName, cuts: CutClass, watch: Watch) -> None:
        """Add rows until none of the class is violated. "characteristic" also has c(S) ≤ 1."""
        names, search = self._names, RankSearch(watch.stop)

        def add_while_violated(cuts_at: Callable[[Point], Cuts]) -> None:
            while not watch.stopped:
                point = self._optimum()
                bounds = violated_bounds(names, point) if formulation == "characteristic" else []
                if not (violated := [*bounds, *rank_inequalities(names, cuts_at(point))]):
                    return
                self._drop_slack_rows()
                self._add(violated)

        no_cuts = blank_cuts(0, len(names))
        if cuts == "rank":  # These often close the gap, and spare hundreds of rounds of clusters.
            self._add(rank_inequalities(names, root_cuts(self._families, watch)))
        add_while_violated((lambda _: no_cuts) if cuts == "none" else cluster_cuts)
        if cuts == "rank":
            add_while_violated(lambda point: search.cuts(point, self.binding_cuts()))

    def binding_cuts(self) -> Cuts:
        """The cluster and rank rows that have a positive multiplier."""
        cuts = [row.cut for row, _ in self.binding() if isinstance(row, RankInequality)]
        return joined([blank_cuts(0, len(self._names)), *cuts])

    def point(self) -> Point:
        return support_of(self._families, np.array(self._highs.getSolution().col_value))

    def binding(self) -> list[tuple[SupermodularInequality, float]]:
        """The rows with a positive multiplier, the largest first."""
        duals = self._highs.getSolution().row_dual[len(self._names) :]
        pairs = [(row, -dual) for row, dual in zip(self._rows, duals, strict=True)]
        return sorted((p for p in pairs if p[1] > _LEAST_MULTIPLIER), key=lambda pair: -pair[1])

    def peaks(self) -> Floats:
        """Each variable's best score, once its families have paid for the rows that they use."""
        prices = sum(y * self._coefficients(row) for row, y in self.binding())
        return self._families.best_of_each(self._families.score - prices)

    def bound(self) -> float:
        """It rests on the multipliers alone, and so holds whatever the error of the solver."""
        return float(self.peaks().sum() + sum(y * row.m(self._names) for row, y in self.binding()))

    def _coefficients(self, row: SupermodularInequality) -> Floats:
        """⟨m, u⟩ ≥ 0 says that Σ x[i,P] (m(P ∪ {i}) − m(P)) ≤ m(N)."""
        return row.on_sets(self._members) - row.on_sets(self._members[:, 1:])

    def _add(self, rows: Iterable[SupermodularInequality]) -> None:
        for row in rows:
            columns, weights, _, limit, _ = constraint(
                self._coefficients(row), "<=", row.m(self._names)
            )
            self._highs.addRow(-np.inf, limit, len(columns), columns, weights)
            self._rows.append(row)

    def _drop_slack_rows(self) -> None:
        """They only slow the solver. Dropping them only after progress rules out a cycle."""
        highs, first = self._highs, len(self._names)
        loss, before = highs.getObjectiveValue(), self._loss_at_last_drop
        if loss <= before + tolerance(loss):
            return
        slack = np.array(highs.getLp().row_upper_) - highs.getSolution().row_value > _LEAST_SLACK
        dropped = np.flatnonzero(slack)
        highs.deleteRows(len(dropped), dropped)
        self._rows = list(itertools.compress(self._rows, ~slack[first:]))
        self._loss_at_last_drop = loss

    def _optimum(self) -> Point:
        self._highs.run()
        if (status := self._highs.getModelStatus()) != highspy.HighsModelStatus.kOptimal:
            ending = self._highs.modelStatusToString(status)
            raise InputError(f"HiGHS could not solve the relaxation: it ended with {ending!r}")
        return self.point()


def _relaxation(
    problem: Problem, name: FormulationName, cuts: CutClass, watch: Watch
) -> Relaxation | None:
    with watch.phase("scoring"):
        scores = listed_families(problem, watch)
        vector = problem.data_vector(problem.max_parents, watch) if name == "standard" else None
    if scores is None or watch.stopped:
        return None
    with watch.phase("solving"):
        programme = FamilyRelaxation(scores)
        programme.solve(name, cuts, watch)
    if watch.stopped:
        return None
    settings = {"formulation": name, "cuts": cuts, "score": problem.criterion_record()}
    return Relaxation(
        bound=programme.bound(),
        names=scores.names,
        families=_exact_weights(scores.names, programme.point()),
        rows=tuple(itertools.starmap(BindingRow, programme.binding())),
        specific_levels={} if vector is None else _specific_levels(programme, vector),
        settings=settings | {"max_parents": problem.limit_in_force},
        data=problem.data_record(),
    )


def _exact_weights(names: tuple[str, ...], point: Point) -> dict[Family, Fraction]:
    """Fractions that add up to 1 for each variable, so that u meets the equalities exactly."""
    families = point.families
    weights: dict[Family, Fraction] = {}
    for child, name in enumerate(names):
        own = {
            (name, tuple(names[p] for p in families.parents_of(family))): Fraction(
                point.x[family]
            ).limit_denominator(_LARGEST_DENOMINATOR)
            for family in range(families.start[child], families.start[child + 1])
        }
        own[max(own, key=own.__getitem__)] += 1 - sum(own.values())
        weights |= {family: weight for family, weight in own.items() if weight}
    return weights


def _specific_levels(
    programme: FamilyRelaxation, vector: DataVector
) -> dict[frozenset[str], float]:
    """The multipliers of the specific rows, as a level for each set.

    Let a set's level be what its variables fall short of their peaks, at the prices of the binding
    rows, when they form a complete graph. A family's shortfall is then the rise along its arc, so
    levels never fall towards supersets, and the sets from any level upwards are a specific class.
    """
    subsets, n = vector.set_values.subsets, len(vector.names)
    sets: list[Members] = list(subsets.tuples(0, subsets.total))
    members = padded(sets, n)
    alone = np.append(programme.peaks() - vector.set_values.parentless_scores(), 0.0)
    levels = alone[members].sum(axis=1) - vector.coordinates()
    for row, multiplier in programme.binding():
        levels += multiplier * row.on_sets(members)
    level: dict[Members, float] = {(): 0.0}
    for own, value in sorted(zip(sets, levels.tolist(), strict=True), key=lambda p: len(p[0]))[1:]:
        below = max(level[smaller] for smaller in itertools.combinations(own, len(own) - 1))
        level[own] = value if value > below + _LEAST_MULTIPLIER else below
    return {frozenset(vector.names[v] for v in own): value for own, value in level.items()}
