"""What an edge costs beyond the flat edge cost, where its columns can mislead the criterion.

Each surcharge depends only on the two columns' own distributions, which shuffling leaves alone.
It takes back what two independent columns of those shapes could gain. None is negative.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from imsetlp.data import Table
from imsetlp.errors import check_number
from imsetlp.runtime.arrays import Floats
from imsetlp.scores.columns import categories, state_counts, weights_of
from imsetlp.scores.gamma import log_rising
from imsetlp.scores.gaussian.moments import measurements, table_moments


@dataclass(frozen=True)
class Surcharges:
    """Numbers for each column, from which the surcharge on each pair follows.

    Args:
        gain: What a category gains under BDeu from parents that leave each row alone in its cell.
        share: How far it goes, as a parent, towards leaving each row alone. An edge costs the gain
            of one end times the share of the other, whichever way round is more.
        rarity: BDeu joins two categories that are both nearly constant. An edge costs the sum of
            their rarities, if that is positive.
        outlier: Two measurements gain the product of these if their farthest values meet in a row.
    """

    gain: Mapping[str, float] = field(default_factory=dict)
    share: Mapping[str, float] = field(default_factory=dict)
    rarity: Mapping[str, float] = field(default_factory=dict)
    outlier: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for key, given in list(vars(self).items()):
            checked = {name: check_number(f"the {key} of {name!r}", x) for name, x in given.items()}
            object.__setattr__(self, key, checked)

    @classmethod
    def of(cls, discrete: Table, measured: Table, ess: float) -> Self:
        """For a table's categories, under BDeu with this `ess`, and its measurements."""
        counts = {column.name: state_counts(discrete, column) for column in categories(discrete)}
        has_rows = not measured.reading.get("sample_size")  # A covariance matrix has none.
        return cls(
            gain={name: _isolation_gain(own, ess) for name, own in counts.items()},
            share={name: _isolating_share(own) for name, own in counts.items()},
            rarity={name: _rarity(own) for name, own in counts.items()},
            outlier=_outliers(measured) if measured.columns and has_rows else {},
        )

    def costs(self, names: Sequence[str]) -> Floats:
        """A symmetric matrix."""

        def by_name(numbers: Mapping[str, float], absent: float = 0.0) -> Floats:
            return np.array([numbers.get(name, absent) for name in names], np.float64)

        isolation = np.outer(by_name(self.gain), by_name(self.share))
        rarity, outlier = by_name(self.rarity, -math.inf), by_name(self.outlier)
        coincidence = np.add.outer(rarity, rarity).clip(0) + np.outer(outlier, outlier)
        return np.asarray(np.maximum(isolation, isolation.T) + coincidence)

    def settings(self) -> dict[str, dict[str, float]]:
        named = {own.name: getattr(self, own.name) for own in fields(self)}
        return {key: dict(numbers) for key, numbers in named.items() if numbers}


def _isolation_gain(counts: Floats, ess: float) -> float:
    """Alone in its cell, a row scores −ln r under BDeu, whatever its state.

    For a column with even counts, that is more than it scores with no parents, where it pays for
    r − 1 parameters.
    """
    total, arity = float(counts.sum()), len(counts)
    cells = math.fsum(log_rising(ess / arity, count) for count in counts.tolist())
    return max(0.0, -total * math.log(arity) - (cells - log_rising(ess, total)))


def _isolating_share(counts: Floats) -> float:
    """Rows stand alone once the chance that two share a cell is 1 / N. Parents multiply theirs."""
    if (total := float(counts.sum())) <= 1:
        return 0.0
    sharing = math.fsum(counts * np.maximum(counts - 1, 0)) / (total * (total - 1))
    return max(0.0, math.log(max(sharing, 1 / total)) / math.log(1 / total))


def _rarity(counts: Floats) -> float:
    """With a and b rows outside their commonest states, two columns gain about ln(N / ab)."""
    total = float(counts.sum())
    return math.log(total) / 2 - math.log1p(total - counts.max())


def _outliers(measured: Table) -> dict[str, float]:
    """A row that lies y and z standard deviations out adds y·z / N to a correlation r.

    An edge gains about N·r² / 2.
    """
    total, mean, scatter = table_moments(measured)
    farthest = np.abs(measurements(measured)[weights_of(measured) > 0] - mean).max(axis=0)
    # A row of little weight may lie farther out than its share of the scatter tells.
    leverage = np.minimum(farthest**2 / scatter.diagonal(), 1.0)
    return dict(zip(measured.names, (leverage * math.sqrt(total / 2)).tolist(), strict=True))
