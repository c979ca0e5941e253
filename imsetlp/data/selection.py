"""Which columns of a sheet are variables, and which columns the options name."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from imsetlp.data.cells import Cells
from imsetlp.data.labels import label_of, quoted
from imsetlp.data.options import Settings
from imsetlp.errors import InputError
from imsetlp.names import in_order, named_in, nearest_name

# What pandas calls a column with no name.
_UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)?")


def resolved(option: str, given: Iterable[str], names: Collection[str]) -> list[str]:
    """The columns that an option names."""
    wanted = [label_of(name) for name in named_in(map(label_of, given), names)]
    for name in wanted:
        if name not in names:
            nearest = nearest_name(name, names)
            hint = f"did you mean {nearest!r}?" if nearest else f"there are {quoted(names)}"
            raise InputError(f"--{option} ({option}=) names no column {name!r}; {hint}")
    return wanted


def with_names(columns: list[Cells]) -> list[Cells]:
    """Every column with a name; those with neither a name nor values are gone."""
    named = [
        cells if cells.name else replace(cells, name=f"Unnamed: {place}")
        for place, cells in enumerate(columns)
    ]
    return [cells for cells in named if len(cells.labels) or not _UNNAMED.fullmatch(cells.name)]


def selected(columns: list[Cells], settings: Settings, weights: str | None) -> list[Cells]:
    """The variables, in canonical order."""
    names = dict.fromkeys(cells.name for cells in columns)
    wanted = set(
        resolved("columns", settings["columns"], names) if "columns" in settings else names
    )
    wanted -= {weights, *resolved("drop", settings.get("drop", []), names)}
    if "columns" not in settings:
        wanted -= {cells.name for cells in columns if cells.name in wanted and _is_index(cells)}
    for name, count in Counter(cells.name for cells in columns).items():
        if count > 1 and (name in wanted or name == weights):
            raise InputError(f"the name {name!r} is used for {count} columns; rename them")
    if not wanted:
        raise InputError("there are no columns to read")
    by_name = {cells.name: cells for cells in columns}
    return [by_name[name] for name in in_order(wanted)]


def _is_index(cells: Cells) -> bool:
    """Whether this is the index that pandas or R wrote. Other unnamed columns are refused."""
    if not _UNNAMED.fullmatch(cells.name):
        return False
    first = cells.name.startswith("Unnamed: 0")
    if first and len(cells.labels) == len(cells.codes) and not cells.fractional:
        return True
    raise InputError(
        f"column {cells.name!r} has values but no name; name it, "
        f"leave it out with --drop {cells.name!r} (drop=), or give the line of the names "
        "with --header"
    )
