"""A mixed integer programme as every solver and file takes it, and what a formulation adds."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Floats, Ints

if TYPE_CHECKING:  # The solver's process imports this module, and should not wait for numba.
    from imsetlp.scores.families import LocalScores
    from imsetlp.solvers.branch_and_cut.cuts import Cuts

Sense = Literal["==", "<=", ">="]

_SIGN = {"<=": -1, "==": 0, ">=": 1}  # also PuLP's codes
# A smaller coefficient is what rounding left of a zero.
_ROUNDING = 1e-11
# PuLP refuses a longer name of a row than 100 characters, and a count may yet be added.
_LONGEST_ROW_NAME = 90


class Column(NamedTuple):
    """A variable of the programme, with its coefficient in the objective and its bounds."""

    name: str
    cost: float
    lower: float
    upper: float
    integer: bool = True


class Constraint(NamedTuple):
    """A row of the programme: Σ coefficient · column is `sense` to `bound`.

    The `name` gives its kind and its set, for a reader of the exported file.
    """

    columns: Ints
    coefficients: Floats
    sense: Sense
    bound: float
    name: str = "row"

    def violation(self, values: Floats) -> float:
        """By how much a point breaks the row. It is at most 0 if the point meets it."""
        excess = float(values[self.columns] @ self.coefficients) - self.bound
        return abs(excess) if self.sense == "==" else -_SIGN[self.sense] * excess


@dataclass
class Model:
    """Maximise the constant plus the columns' costs."""

    columns: list[Column]
    constant: float
    rows: list[Constraint]

    @property
    def costs(self) -> Floats:
        return np.array([column.cost for column in self.columns])

    def with_costs(self, costs: Floats) -> "Model":
        pairs = zip(self.columns, costs.tolist(), strict=True)
        return replace(self, columns=[column._replace(cost=cost) for column, cost in pairs])

    def to_pulp(self, relaxed: bool = False) -> tuple[Any, list[Any]]:
        """PuLP's programme and its variables, in order. The constant is left out: PuLP loses it."""
        import pulp

        problem = pulp.LpProblem("imsetlp", pulp.LpMaximize)
        variables = [
            problem.add_variable(
                name, lower, upper, pulp.LpInteger if integer and not relaxed else pulp.LpContinuous
            )
            for name, _, lower, upper, integer in self.columns
        ]
        problem.setObjective(
            pulp.LpAffineExpression(zip(variables, self.costs.tolist(), strict=True))
        )
        for name, (columns, coefficients, sense, bound, _) in zip(
            _unique_names(self.rows), self.rows, strict=True
        ):
            terms = zip(map(variables.__getitem__, columns), coefficients.tolist(), strict=True)
            left = pulp.LpAffineExpression(terms)
            problem.addConstraint(pulp.LpConstraint(left, _SIGN[sense], name, bound))
        return problem, variables


class Formulation(ABC):
    """A choice of columns in which each network of the scored families is an integer point.

    `model` starts as a relaxation: every network meets its rows and has its score as the
    objective, but other integer points may meet them too. Row generation cuts those off.
    """

    scores: "LocalScores"
    model: Model

    def first_rows(self) -> Iterable[Constraint]:
        """Rows to add before the first solve, because generation would soon need them."""
        return []

    def costs_to_beat(self, score: float) -> Floats:
        """The costs to give the solver, once a network with this score is known.

        They may overrate a network that scores less, but never so far that it beats `score`.
        """
        return self.model.costs

    @abstractmethod
    def values_of(self, x: Floats) -> Floats:
        """The values of the columns at the point with the family weights x[i,P]."""

    @abstractmethod
    def rank_rows(self, cuts: "Cuts") -> Iterable[Constraint]:
        """Rank cuts, which include the cluster rows, written in these columns."""

    @abstractmethod
    def family_weights(self, values: Floats) -> tuple[Floats, Iterable[Constraint]]:
        """The family weights x[i,P] that give a point, which are whole at an integer point.

        If no weights give it, they account for as much of it as they can, and come with rows that
        the point violates.
        """

    @abstractmethod
    def complete_model(self) -> Model:
        """A model in which every integer point is a network, so that it needs no further rows."""


def constraint(coefficients: Floats, sense: Sense, bound: float, name: str = "row") -> Constraint:
    """A row, from a coefficient for each column."""
    columns = np.flatnonzero(np.abs(coefficients) > _ROUNDING)
    return Constraint(columns, coefficients[columns], sense, float(bound), name)


def distinct(rows: Iterable[Constraint]) -> list[Constraint]:
    """The rows without repeats, and without those that have no column."""
    by_content: dict[object, Constraint] = {}
    for row in rows:
        if len(row.columns):
            content = row.columns.tobytes(), row.coefficients.tobytes(), row.sense, row.bound
            by_content.setdefault(content, row)
    return list(by_content.values())


def column_name(letter: str, variables: Iterable[int]) -> str:
    """A name such as x_3_0_2. Numbers are safe in any file, and the table's own names are not."""
    return letter + "_" + "_".join(map(str, variables))


def cut_name(cuts: "Cuts", cut: int) -> str:
    """The cut's kind and its variables, as in cluster_0_2."""
    return column_name(
        "cluster" if cuts.classes[cut] == 1 else "rank", cuts.label[cut].nonzero()[0]
    )


def class_name(minimal: Iterable[Iterable[int]]) -> str:
    """A specific row's minimal sets, as in specific_1__0_2 for {1} and {0, 2}."""
    return "specific" + "_".join(column_name("", members) for members in minimal)


def _unique_names(rows: Iterable[Constraint]) -> Iterator[str]:
    """A long name is cut short, and a repeated one is numbered, as in rank_0_1_2_n2."""
    seen: Counter[str] = Counter()
    for row in rows:
        seen[name := row.name[:_LONGEST_ROW_NAME]] += 1
        yield name if seen[name] == 1 else f"{name}_n{seen[name]}"
