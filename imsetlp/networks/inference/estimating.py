"""Numbers from a network, with their sampling errors and their credible intervals."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from imsetlp.networks.inference.conditioning import Distribution, Model
from imsetlp.runtime.arrays import Floats

# An answer that is not exact is the pool of this many independent runs, whose spread is its error.
_RUNS = 16
# The posterior draws behind an interval. The most put each end within about 2% of its width.
_LEAST_DRAWS, _MOST_DRAWS = 100, 2000
# The cells that the draws should take in all, and those beyond which the interval is left out.
_USUAL_WORK, _MOST_WORK = 2**25, 2**28
# A parameter counts for this many cells, since all its draws are held in memory at once.
_CELLS_OF_A_PARAMETER = 16

# From a model, its number of draws and a seed: the distribution under each setting that is asked.
Solve = Callable[[Model, int, int], list[Distribution]]
# From those distributions, the numbers to report: [row, number].
Summarise = Callable[[list[Distribution]], Floats]


class Estimate(NamedTuple):
    """A number at the fitted parameters, its credible interval, and its error from sampling."""

    value: float
    lower: float | None = None
    upper: float | None = None
    error: float | None = None


class Posterior(NamedTuple):
    """`draws` gives a model with so many sets of parameter values, each of `size` numbers."""

    draws: Callable[[int], Model]
    size: int


def estimated(
    model: Model,
    posterior: Posterior | None,
    solve: Solve,
    summarise: Summarise,
    level: float,
    seed: int,
) -> list[Estimate]:
    first = solve(model, 1, seed * _RUNS)
    values = of_first = summarise(first)[0]
    lower = upper = errors = [None] * len(values)
    if not all(found.exact for found in first):
        runs = [first, *(solve(model, 1, seed * _RUNS + run) for run in range(1, _RUNS))]
        settings = [_stacked(own) for own in zip(*runs, strict=True)]
        errors = (summarise(settings).std(axis=0, ddof=1) / math.sqrt(_RUNS)).tolist()
        values = summarise([own.mixed(1) for own in settings])[0]
    work = sum(found.work for found in first)
    work += _CELLS_OF_A_PARAMETER * posterior.size if posterior else 0
    if posterior and work * _LEAST_DRAWS <= _MOST_WORK:
        count = min(_MOST_DRAWS, max(_LEAST_DRAWS, _USUAL_WORK // work))
        raw = summarise(solve(posterior.draws(count), count, seed * _RUNS))
        # The draws share the first run's random numbers, and so its error, which is taken off.
        possible = np.minimum(raw.min(axis=0), values), np.maximum(raw.max(axis=0), values)
        draws = np.clip(raw + (values - of_first), *possible)
        lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0).tolist()
    return list(map(Estimate, values.tolist(), lower, upper, errors))


def _stacked(runs: tuple[Distribution, ...]) -> Distribution:
    logs, table, moments = (np.concatenate(own) for own in zip(*(r[:3] for r in runs), strict=True))
    return Distribution(logs, table, moments, False, runs[0].work)
