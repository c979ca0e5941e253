"""Running a dynamic network forward in time."""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice, tee
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from imsetlp.data import ReadingOptions
from imsetlp.data.known import read_known
from imsetlp.data.labels import quoted
from imsetlp.data.series import changes_of, lagged_name, past_of
from imsetlp.data.table import entries_of
from imsetlp.errors import InputError, check_whole
from imsetlp.graphs.reachability import ancestors
from imsetlp.networks.inference.drawing import Columns, generator
from imsetlp.networks.inference.estimating import Posterior
from imsetlp.networks.inference.families import Conditional
from imsetlp.networks.inference.parameters import DRAW

if TYPE_CHECKING:
    from imsetlp.networks.fitted.network import FittedNetwork

# Steps that a sample discards, so that it forgets its start.
_SETTLING_STEPS = 500
# The paths behind a forecast. They put the ends of a 95% interval within about 3% of a deviation.
_PATHS = 10_000
# The sets of parameter values that the paths share, and the most numbers in all of them.
_LEAST_DRAWS, _MOST_DRAWS, _MOST_PARAMETERS = 100, 2000, 2**24
_LARGEST = 1e100


def unrolled(network: "FittedNetwork", steps: int, random: np.random.Generator) -> Columns:
    """One series of the source's columns. Those that were differenced start from 0."""
    past = {name: network.families[name].draw({}, 1, random) for name in past_of(network.reading)}
    slices = map(_finite, _slices(network, network.families, past, 1, random))
    for _ in range(_SETTLING_STEPS):
        first = next(slices)
    series = {name: np.empty(steps, values.dtype) for name, values in first.items()}
    for step, present in enumerate(islice(slices, steps)):
        for name, values in present.items():
            series[name][step] = values[0]
    for change, name in changes_of(network.reading).items():
        series[name] = series.pop(change).cumsum()
    return series


def forecast(
    network: "FittedNetwork",
    posterior: Posterior,
    history: object,
    steps: int,
    tails: tuple[float, float],
    seed: int,
    reading: ReadingOptions,
) -> pd.DataFrame:
    """Estimates come from paths at the fitted parameters, and intervals from the posterior's."""
    if not past_of(network.reading):
        raise InputError("a forecast needs a network that was learnt with --lags (lags=)")
    steps = check_whole("steps", steps, least=1)
    random = generator(_PATHS, len(network.names), seed)
    ending = read_known(history, network.reading, blanks=True, ending=True, **reading).table
    if ending.blanks:
        raise InputError(
            f"{ending.source}: a forecast starts from its last rows, which have blanks"
        )
    last = {column.name: entries_of(column) for column in ending.columns}
    doubtful: Iterator[Columns]
    fitted: Iterator[Columns] = map(_finite, _continued(network, network.families, 1, last, random))
    draws = min(_MOST_DRAWS, _MOST_PARAMETERS // posterior.size)
    if draws < _LEAST_DRAWS or last.keys() <= network.states.keys():
        fitted, doubtful = tee(fitted)
    else:
        doubtful = _continued(network, posterior.draws(draws).families, draws, last, random)
    rows = [
        {"step": step, "variable": name, **summary}
        for step, own, wider in zip(range(1, steps + 1), fitted, doubtful, strict=False)
        for name in last
        for summary in _summaries(own[name], wider[name], network.states.get(name), tails)
    ]
    frame = pd.DataFrame(rows)
    order = ("step", "variable", "mean", "lower", "upper", "state", "probability")
    return frame[[column for column in order if column in frame]]


def check_past_is_given(
    network: "FittedNetwork", asked: Collection[str], given: Collection[str], do: Collection[str]
) -> None:
    """The network does not say how past variables go together, so none can be summed out."""
    past = past_of(network.reading)
    parents = {name: () if name in do else own for name, own in network.parents.items()}
    needed = past.keys() & {*asked, *ancestors(parents, [*asked, *given])}
    alone = len(asked) == 1 and not given and not do and needed == set(asked)
    if alone:
        return
    if needed.intersection(asked):
        raise InputError("the network is conditional on the past, so it cannot infer that")
    if lacking := sorted(needed.difference(given, do)):
        raise InputError(
            f"the network is conditional on the past; give {quoted(lacking)} with --given (given=)"
        )


def _continued(
    network: "FittedNetwork",
    families: Mapping[str, Conditional],
    draws: int,
    last: Columns,
    random: np.random.Generator,
) -> Iterator[Columns]:
    """The source's columns along paths from its `last` rows. Changes are added up again."""
    changed = changes_of(network.reading)
    history = {**last, **{change: np.diff(last[name]) for change, name in changed.items()}}
    past = past_of(network.reading).items()
    start = {own: np.repeat(history[name][-lag], _PATHS) for own, (name, lag) in past}
    levels = {name: last[name][-1] for name in changed.values()}
    start[DRAW] = np.arange(_PATHS) % draws
    for present in _slices(network, families, start, _PATHS, random):
        levels = {name: levels[name] + present[change] for change, name in changed.items()}
        yield {**present, **levels}


def _slices(
    network: "FittedNetwork",
    families: Mapping[str, Conditional],
    start: Columns,
    paths: int,
    random: np.random.Generator,
) -> Iterator[Columns]:
    """The present variables of so many paths, one step after another."""
    columns, past = dict(start), past_of(network.reading)
    order = [name for name in network.dag.topological_order if name not in past]
    moving_back = {own: lagged_name(name, lag - 1) for own, (name, lag) in past.items()}
    while True:
        for name in order:
            columns[name] = families[name].draw(columns, paths, random)
            if name not in network.states:  # A few of the posterior's draws may explode.
                columns[name] = np.minimum(np.maximum(columns[name], -_LARGEST), _LARGEST)
        yield {name: columns[name] for name in order}
        columns |= {own: columns[later] for own, later in moving_back.items()}


def _finite(present: Columns) -> Columns:
    for name, values in present.items():
        if not np.abs(values).max() < _LARGEST:
            raise InputError(
                f"{name!r} grows without limit under this network; learn again with "
                "--difference (difference=)"
            )
    return present


def _summaries(
    values: Any, doubtful: Any, states: tuple[str, ...] | None, tails: tuple[float, float]
) -> list[Mapping[str, Any]]:
    if states is None:
        lower, upper = np.quantile(doubtful, tails)
        return [{"mean": values.mean(), "lower": lower, "upper": upper}]
    shares = np.bincount(values, minlength=len(states)) / len(values)
    return [{"state": own, "probability": share} for own, share in zip(states, shares, strict=True)]
