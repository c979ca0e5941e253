"""What is believed about a category that has a measurement as a parent: a logistic regression."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from imsetlp.networks.fitted.design import Design
from imsetlp.networks.inference.drawing import Columns
from imsetlp.networks.inference.parameters import DRAW
from imsetlp.networks.inference.rows import Rows
from imsetlp.runtime.arrays import Floats

# The prior standard deviations of a slope, for a standardised term, and of an intercept. They keep
# the estimates finite when the terms separate the states, and otherwise hardly move them.
_SLOPE_DEVIATION, _INTERCEPT_DEVIATION = 2.5, 10.0
# With more coefficients than this, only the diagonal of their precision is kept.
_MOST_CORRELATED = 1024


@dataclass(frozen=True, eq=False)
class Logistic:
    """A normal distribution of the coefficients: after data, Laplace's approximation.

    The log odds of the states are intercepts + terms · slopes, with the terms standardised by
    `centre` and `unit`. Each state has its own slopes. An `ordered` child has one slope for each
    term, which every step up its scale adds again (the adjacent-category logit).

    `mode` holds the intercepts and then the slopes, term by term. `precision` is a stack of
    diagonal blocks: one, or one for each coefficient.
    """

    child: str
    design: Design
    arity: int
    ordered: bool
    centre: Floats
    unit: Floats
    mode: Floats
    precision: Floats

    @staticmethod
    def prior(child: str, design: Design, arity: int, ordered: bool, rows: Rows) -> "Logistic":
        terms = np.broadcast_to(design.matrix(rows.columns), (len(rows), design.size))
        centre = np.average(terms, axis=0, weights=rows.weights)
        unit = np.sqrt(np.average((terms - centre) ** 2, axis=0, weights=rows.weights))
        unit[np.array(design.indicators, np.bool_) | (np.ptp(terms, axis=0) == 0)] = 1
        # Along a scale, the steps' log odds add up. A contrast of two states has two slopes in it.
        intercepts = np.full(arity, _INTERCEPT_DEVIATION**2 * (arity if ordered else 1))
        slopes = np.full(design.size * (1 if ordered else arity), _SLOPE_DEVIATION**2)
        precisions = 1 / np.append(intercepts, slopes if ordered else slopes / 2)
        whole = len(precisions) <= _MOST_CORRELATED
        precision = np.diag(precisions)[None] if whole else precisions[:, None, None]
        mode = np.zeros(len(precisions))
        return Logistic(child, design, arity, ordered, centre, unit, mode, precision)

    @property
    def parents(self) -> tuple[str, ...]:
        return self.design.parents

    def updated(self, rows: Rows) -> Self:
        from scipy.optimize import minimize

        size = max(1.0, rows.total)
        blocks = [
            (self._terms(block.columns), block.columns[self.child], block.weights)
            for block in rows.blocks(len(self.mode))
        ]

        def loss(coefficients: Floats) -> tuple[float, Floats]:
            value, gradient = self._prior_loss(coefficients)
            for terms, codes, weights in blocks:
                logs = self._log_probabilities(terms, coefficients)
                seen = np.arange(len(codes)), codes
                errors = np.exp(logs) * weights[:, None]
                errors[seen] -= weights
                value -= float(weights @ logs[seen])
                gradient += np.append(errors.sum(axis=0), terms.T @ self._by_slope(errors))
            return value / size, gradient / size

        tolerances = {"ftol": 1e-14, "gtol": 1e-8, "maxiter": 2000}
        mode = minimize(loss, self.mode, jac=True, method="L-BFGS-B", options=tolerances).x
        information = sum(self._information(terms, weights, mode) for terms, _, weights in blocks)
        return replace(self, mode=mode, precision=self.precision + information)

    def probabilities_at(self, columns: Columns) -> Floats:
        """The probability of each state, along a last axis."""
        return np.exp(self._log_probabilities(self._terms(columns), self._at(columns)))

    def log_probability(self, columns: Columns) -> Floats:
        logs = self._log_probabilities(self._terms(columns), self._at(columns))
        logs, codes = np.broadcast_arrays(logs, columns[self.child][..., None])
        return np.take_along_axis(logs, codes[..., :1], axis=-1)[..., 0]

    def joint_log_probability(self, rows: Rows) -> float:
        after = self.updated(rows)
        before, now = (np.linalg.slogdet(own.precision).logabsdet.sum() for own in (self, after))
        likelihood = rows.weights @ after.log_probability(rows.columns)
        return float(likelihood - self._prior_loss(after.mode)[0] + (before - now) / 2)

    def draw(self, columns: Columns, count: int, random: np.random.Generator) -> NDArray[Any]:
        parents = Rows(
            {k: columns[k] for k in (*self.parents, DRAW) if k in columns}, np.ones(count)
        )
        codes = []
        for block in parents.blocks(self.arity + self.design.size):
            thresholds = self.probabilities_at(block.columns).cumsum(axis=1)[:, :-1]
            codes.append((random.random((len(block), 1)) >= thresholds).sum(axis=1))
        return np.concatenate(codes, dtype=np.int32)

    @property
    def size(self) -> int:
        return len(self.mode)

    def drawn(self, count: int, random: np.random.Generator | None) -> Self:
        """With so many sets of coefficients from the posterior or, with no `random`, the mode."""
        if not random:
            return self
        roots = np.linalg.cholesky(self.precision, upper=True)
        offsets = np.linalg.solve(roots, random.standard_normal((*roots.shape[:2], count)))
        return replace(self, mode=self.mode + offsets.reshape(-1, count).T)

    def summary(self, tails: tuple[float, float]) -> dict[str, Floats]:
        """For each state but the first, the intercept and the slopes of its log odds, in own units.

        The odds are against the first state, or on a scale against the step below.
        """
        from scipy.special import ndtri

        covariance = np.linalg.inv(self.precision)
        estimates, errors = [], []
        for state in range(1, self.arity):
            contrast = np.zeros(self.arity)
            contrast[[state, state - 1 if self.ordered else 0]] = 1, -1
            slopes = np.kron(np.diag(1 / self.unit), self._by_slope(contrast))
            weights = np.pad(slopes, ((1, 0), (self.arity, 0)))
            weights[0] = np.append(contrast, -self.centre @ slopes)
            blocks = weights.reshape(len(weights), len(covariance), -1).transpose(1, 0, 2)
            estimates.append(weights @ self.mode)
            errors.append(np.sqrt((blocks @ covariance * blocks).sum(axis=(0, 2))))
        estimate = np.array(estimates)
        lower, upper = (estimate + ndtri(tail) * np.array(errors) for tail in tails)
        return {"estimate": estimate, "lower": lower, "upper": upper}

    @cached_property
    def _steps(self) -> Floats:
        return np.arange(self.arity, dtype=np.float64) - (self.arity - 1) / 2

    def _by_slope(self, by_state: Floats) -> Floats:
        """Sum the last axis over the states, with the share that each has in each slope."""
        return by_state @ self._steps[:, None] if self.ordered else by_state

    def _at(self, columns: Columns) -> Floats:
        """The coefficients, which after `drawn` differ by row."""
        return self.mode if self.mode.ndim == 1 else self.mode[columns[DRAW]]

    def _terms(self, columns: Columns) -> Floats:
        return (self.design.matrix(columns) - self.centre) / self.unit

    def _log_probabilities(self, terms: Floats, coefficients: Floats) -> Floats:
        *rows, _ = coefficients.shape
        slopes = coefficients[..., self.arity :].reshape(*rows, self.design.size, -1)
        effects = np.einsum("...t,...ts->...s", terms, slopes) if rows else terms @ slopes
        logs = coefficients[..., : self.arity] + (
            effects * self._steps if self.ordered else effects
        )
        logs -= logs.max(axis=-1, keepdims=True)
        return np.asarray(logs - np.log(np.exp(logs).sum(axis=-1, keepdims=True)))

    def _prior_loss(self, coefficients: Floats) -> tuple[float, Floats]:
        """Minus the log density, up to a constant, and its gradient."""
        offset = coefficients - self.mode
        gradient = (self.precision @ offset.reshape(len(self.precision), -1, 1)).ravel()
        return float(offset @ gradient) / 2, gradient

    def _information(self, terms: Floats, weights: Floats, coefficients: Floats) -> Floats:
        """Fisher's, in the shape of `precision`: the covariance of the log odds' gradient."""
        chances = np.exp(self._log_probabilities(terms, coefficients))
        expected, weighted = self._by_slope(chances), terms * weights[:, None]
        if len(self.precision) > 1:
            squares = chances @ self._steps[:, None] ** 2 if self.ordered else chances
            slopes = (weighted * terms).T @ (squares - expected**2)
            return np.append(weights @ (chances - chances**2), slopes)[:, None, None]
        shares = self._by_slope(np.eye(self.arity))
        by_state = np.array([(weighted * own[:, None]).T @ terms for own in chances.T])
        slopes = np.einsum("sij,sa,sb->iajb", by_state, shares, shares, optimize=True)
        cross = np.einsum("si,sa->sia", chances.T @ weighted, shares).reshape(self.arity, -1)
        slopes = slopes.reshape(cross.shape[1], -1)
        second = np.block([[np.diag(weights @ chances), cross], [cross.T, slopes]])
        first = np.hstack(
            [chances, (terms[:, :, None] * expected[:, None]).reshape(len(terms), -1)]
        )
        return np.asarray(second - (first * weights[:, None]).T @ first)[None]
