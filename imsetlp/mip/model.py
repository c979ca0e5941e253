"""One description of a mixed integer programme, which serves every solver and file."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from imsetlp.runtime.arrays import Floats, Ints

Sense = Literal["==", "<=", ">="]

_SIGN = {"<=": -1, "==": 0, ">=": 1}  # also PuLP's codes
_ROUNDING = 1e-11


class Column(NamedTuple):
    name: str
    cost: float
    lower: float
    upper: float
    integer: bool = True


class Constraint(NamedTuple):
    columns: Ints
    coefficients: Floats
    sense: Sense
    bound: float

    def violation(self, values: Floats) -> float:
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
        """The problem, less the constant, which PuLP would lose; and its variables in order."""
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
        for number, (columns, coefficients, sense, bound) in enumerate(self.rows):
            terms = zip(map(variables.__getitem__, columns), coefficients.tolist(), strict=True)
            left = pulp.LpAffineExpression(terms)
            problem.addConstraint(pulp.LpConstraint(left, _SIGN[sense], f"r{number}", bound))
        return problem, variables


def constraint(coefficients: Floats, sense: Sense, bound: float) -> Constraint:
    """A row, from a coefficient for each column."""
    columns = np.flatnonzero(np.abs(coefficients) > _ROUNDING)
    return Constraint(columns, coefficients[columns], sense, float(bound))


def distinct(rows: Iterable[Constraint]) -> list[Constraint]:
    """The rows, less repeats and those with no column."""
    by_content = {
        (row.columns.tobytes(), row.coefficients.tobytes(), row.sense, row.bound): row
        for row in rows
        if len(row.columns)
    }
    return list(by_content.values())


def column_name(letter: str, variables: Iterable[int]) -> str:
    """Variables go by number, so the name is safe in a file whatever the table calls them."""
    return letter + "_" + "_".join(map(str, variables))
