"""Running a dynamic network forward in time."""

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from imsetlp.data import ReadingOptions
from imsetlp.data.known import read_known
from imsetlp.data.labels import quoted
from imsetlp.data.series import lagged_name, past_of
from imsetlp.data.table import entries_of
from imsetlp.errors import InputError, check_whole
from imsetlp.graphs.reachability import ancestors
from imsetlp.networks.inference.drawing import Columns, generator

if TYPE_CHECKING:
    from imsetlp.networks.fitted.network import FittedNetwork

# Steps that a sample discards, so that it forgets its start.
_SETTLING_STEPS = 500
# The paths behind a forecast. They put the ends of a 95% interval within about 3% of a deviation.
_PATHS = 10_000
_LARGEST = 1e100


def unrolled(network: "FittedNetwork", steps: int, random: np.random.Generator) -> Columns:
    """One series of the present variables."""
    past = {name: network.families[name].draw({}, 1, random) for name in past_of(network.reading)}
    slices = _slices(network, past, 1, random)
    for _ in range(_SETTLING_STEPS):
        first = next(slices)
    series = {name: np.empty(steps, values.dtype) for name, values in first.items()}
    for step, present in zip(range(steps), slices, strict=False):
        for name, values in present.items():
            series[name][step] = values[0]
    return series


def forecast(
    network: "FittedNetwork",
    history: object,
    steps: int,
    tails: tuple[float, float],
    seed: int,
    reading: ReadingOptions,
) -> pd.DataFrame:
    if not (past := past_of(network.reading)):
        raise InputError("a forecast needs a network that was learnt with --lags (lags=)")
    steps, random = (
        check_whole("steps", steps, least=1),
        generator(_PATHS, len(network.names), seed),
    )
    ending = read_known(history, network.reading, blanks=True, ending=True, **reading).table
    if ending.blanks:
        raise InputError(
            f"{ending.source}: a forecast starts from its last rows, which have blanks"
        )
    last = {column.name: entries_of(column) for column in ending.columns}
    start = {own: np.repeat(last[name][-lag], _PATHS) for own, (name, lag) in past.items()}
    rows = [
        {"step": step, "variable": name, **summary}
        for step, present in zip(
            range(1, steps + 1), _slices(network, start, _PATHS, random), strict=False
        )
        for name in network.reading["lags"]["present"]
        for summary in _summaries(present[name], network.states.get(name), tails)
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


def _slices(
    network: "FittedNetwork", past: Columns, paths: int, random: np.random.Generator
) -> Iterator[Columns]:
    """The present variables of so many paths, one step after another."""
    lags = past_of(network.reading)
    order = [name for name in network.dag.topological_order if name not in lags]
    while True:
        columns = dict(past)
        for name in order:
            columns[name] = network.families[name].draw(columns, paths, random)
            if not np.abs(columns[name]).max() < _LARGEST:
                raise InputError(
                    f"{name!r} grows without limit under this network; learn from its differences"
                )
        yield {name: columns[name] for name in order}
        past = {own: columns[lagged_name(name, lag - 1)] for own, (name, lag) in lags.items()}


def _summaries(
    values: Any, states: tuple[str, ...] | None, tails: tuple[float, float]
) -> list[Mapping[str, Any]]:
    if states is None:
        lower, upper = np.quantile(values, tails)
        return [{"mean": values.mean(), "lower": lower, "upper": upper}]
    shares = np.bincount(values, minlength=len(states)) / len(values)
    return [{"state": own, "probability": share} for own, share in zip(states, shares, strict=True)]
