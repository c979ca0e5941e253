"""GOBNILP's .dat format: a row of names, a row of arities, then states numbered from 0."""

import re

import numpy as np

from imsetlp.data.cells import Cells, Sheet
from imsetlp.data.delimited import read_delimited
from imsetlp.data.limits import check_states
from imsetlp.data.options import Settings
from imsetlp.errors import InputError

_ADVICE = "if the file has no row of arities, name its delimiter with --delimiter (delimiter=)"


def read_dat(content: memoryview, settings: Settings, threads: int) -> Sheet:
    uncommented = re.sub(rb"(?m)^#[^\r\n]*", b"", content)
    sheet = read_delimited(memoryview(uncommented), settings | {"delimiter": " "}, threads)
    return Sheet([_with_arity(cells) for cells in sheet.columns], sheet.format)


def _with_arity(cells: Cells) -> Cells:
    if cells.labels.dtype.kind != "i" or cells.empty.any():
        raise InputError(f"column {cells.name!r} is not an arity above whole numbers; {_ADVICE}")
    values = cells.labels[cells.codes]
    arity, states = int(values[0]), values[1:]
    check_states(cells.name, arity)
    outside = np.flatnonzero((states < 0) | (states >= arity))
    if len(outside):
        raise InputError(
            f"column {cells.name!r} has arity {arity}, but holds {states[outside[0]]} "
            f"in data row {outside[0] + 1}; {_ADVICE}"
        )
    labels = np.array([str(state) for state in range(arity)], dtype=object)
    return Cells(cells.name, labels, states.astype(np.int32), declared=True)
