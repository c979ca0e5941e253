"""What forward sampling needs, in any kind of network."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from imsetlp.errors import InputError, check_whole
from imsetlp.names import in_order
from imsetlp.runtime.arrays import Floats, Ints
from imsetlp.runtime.memory import fits_in_memory, in_units

if TYPE_CHECKING:
    import pandas as pd

# By variable, the codes of a discrete one or the values of a continuous one.
Columns = Mapping[str, NDArray[Any]]


def generator(rows: int, variables: int, seed: int | None) -> np.random.Generator:
    """The source of randomness for a sample, once its size and seed are checked."""
    size = 8 * check_whole("the number of rows", rows, least=1) * (variables + 4)
    if not fits_in_memory(size):
        raise InputError(f"{rows:,} rows need {in_units(size)} of memory; draw fewer at a time")
    seed = None if seed is None else check_whole("seed", seed, least=0)
    return np.random.Generator(np.random.SFC64(seed))  # The fastest of NumPy's generators.


def configurations(columns: Columns, names: Sequence[str], shape: Sequence[int]) -> Ints:
    """Each row's place in a flattened table whose axes are the named columns; one 0 for none."""
    places = np.zeros(1, np.int64)
    for name, arity in zip(names, shape, strict=True):
        places = places * arity + columns[name]
    return places


def draw_states(
    table: Floats, parents: Sequence[str], columns: Columns, rows: int, random: np.random.Generator
) -> NDArray[np.int32]:
    """A state for each row, from the table's distribution for the parents' states in that row."""
    places = configurations(columns, parents, table.shape[:-1])
    cumulative = table.reshape(-1, table.shape[-1]).cumsum(axis=1)
    cumulative /= cumulative[:, -1:]  # So that rounding cannot draw a state of probability 0.
    uniform, codes = random.random(rows), np.zeros(rows, np.int32)
    for thresholds in np.ascontiguousarray(cumulative.T[:-1]):
        codes += uniform >= thresholds.take(places)
    return codes


def frame_of(columns: Columns, states: Mapping[str, Sequence[str]]) -> "pd.DataFrame":
    """The columns in canonical order, with a categorical for each one that has states."""
    import pandas as pd

    labelled = {
        name: pd.Categorical.from_codes(columns[name], pd.Index(states[name]), validate=False)
        for name in states.keys() & columns.keys()
    }
    return pd.DataFrame(
        {name: labelled.get(name, columns[name]) for name in in_order(columns)}, copy=False
    )
