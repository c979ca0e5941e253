"""Reading a table, from top to bottom."""

from typing import Unpack, get_args

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.cells import Cells, Sheet
from imsetlp.data.cleaning import cleaned
from imsetlp.data.coding import numbers_of
from imsetlp.data.options import Accepts, ReadingOptions, Settings, checked
from imsetlp.data.rows import checked_weights, missing_policy, under_missing_policy
from imsetlp.data.selection import resolved, selected, with_names
from imsetlp.data.sources import sheet_of, source_name
from imsetlp.data.table import Table
from imsetlp.data.variables import Rulings, kind_of, variable_of
from imsetlp.errors import InputError
from imsetlp.names import in_order
from imsetlp.runtime.threads import thread_count


def read_table(
    data: object,
    accepts: Accepts = "any",
    *,
    threads: int | None = None,
    blanks: bool = False,
    **options: Unpack[ReadingOptions],
) -> Table:
    """Read a file, a DataFrame, a polars or Arrow table or a 2-D array into coded columns.

    `accepts` is the kind of column that the criterion can score. The path "-" is standard input.
    `blanks` says that the caller can use incomplete rows, which are then kept by default.
    A large text file is parsed on `threads`, by default one for each core. A Table is returned as
    it is. Whatever is wrong or ambiguous raises InputError.

    >>> table = read_table({"rain": ["yes", "no", "no"], "mm": [4.5, 0.0, 0.2]})
    >>> table.names
    ('mm', 'rain')
    >>> table.reading["columns"]["rain"]
    {'kind': 'discrete', 'states': ['no', 'yes']}
    """
    if accepts not in get_args(Accepts):
        raise InputError(f"accepts= takes discrete, continuous or any, not {accepts!r}")
    settings = checked(options)
    source = data.source if isinstance(data, Table) else source_name(data)
    try:
        if not isinstance(data, Table):
            data = _table_of(
                sheet_of(data, settings, thread_count(threads)), source, accepts, settings, blanks
            )
        elif settings:
            raise InputError(f"it is already read, so {next(iter(settings))}= cannot apply")
        elif data.blanks and not blanks:
            raise InputError("it has blanks, and complete rows are needed; read it with missing=")
        _check_kinds(data, accepts)
    except InputError as error:
        raise InputError(" ".join(f"{source}: {error}".splitlines())) from None
    return data


def _table_of(
    sheet: Sheet, source: str, accepts: Accepts, settings: Settings, blanks: bool
) -> Table:
    if not sheet.columns or not (rows := len(sheet.columns[0].codes)):
        raise InputError("there are no rows")
    found = with_names(sheet.columns)
    names = [cells.name for cells in found]
    na, decimal = settings.get("na"), settings.get("decimal") or sheet.format.get("decimal")
    weights_name, weights = weights_of(found, settings, decimal, rows)
    columns = [cleaned(cells, na, decimal) for cells in selected(found, settings, weights_name)]

    missing = missing_policy(settings.get("missing"), blanks)
    columns, weights, _, counts = under_missing_policy(missing, columns, weights)
    if weights is not None and not weights.any():
        raise InputError("every row has weight 0")

    if missing == "keep" and (empty := [c.name for c in columns if not len(c.labels)]):
        raise InputError(f"column {empty[0]!r} is blank throughout; --drop (drop=) leaves it out")

    rulings = Rulings.of(settings, names)
    variables = {
        cells.name: variable_of(cells, rulings, accepts, weights, missing) for cells in columns
    }
    kept = len(columns[0].codes)
    reading = {
        "format": sheet.format,
        "columns": {name: record for name, (_, record) in variables.items()},
        "columns_left_out": list(in_order(set(names) - {weights_name, *variables})),
        "rows_read": rows,
        "rows_dropped": rows - kept,
        "na": na,
        "missing": missing,
        "missing_values": counts,
        "blanks": sum(counts.values()) if missing == "keep" else 0,
        "weights": weights_name or weights is not None,
    }
    # Other code pages pass for Windows-1252, so of the detected encodings it alone is a guess.
    if sheet.format.get("encoding") == "cp1252" and not settings.get("encoding"):
        reading["encoding_guessed"] = True
    return Table(tuple(column for column, _ in variables.values()), kept, weights, source, reading)


def weights_of(
    columns: list[Cells], settings: Settings, decimal: str | None, rows: int
) -> tuple[str | None, NDArray[np.float64] | None]:
    """The name of the column of weights, if there is one, and the weights."""
    given = settings.get("weights")
    if not isinstance(given, str):
        return None, None if given is None else checked_weights(given, rows)
    by_name = {cells.name: cells for cells in columns}
    name, *others = resolved("weights", [given], by_name)
    if others:
        raise InputError(f"--weights (weights=) takes one column, not {given!r}")
    cells = cleaned(by_name[name], settings.get("na"), decimal)
    return name, checked_weights(numbers_of(cells), rows)


def _check_kinds(table: Table, accepts: Accepts) -> None:
    for column in table.columns:
        if accepts not in ("any", kind_of(column)):
            raise InputError(
                f"column {column.name!r} is {kind_of(column)}, but the score is for {accepts} "
                f"data; choose another score, name the column in --{accepts} ({accepts}=), or "
                "leave it out with --drop (drop=)"
            )
