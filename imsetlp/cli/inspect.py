"""`imsetlp inspect`."""

from typing import TYPE_CHECKING, Any

import click

from imsetlp.cli.reading import reading_options

if TYPE_CHECKING:
    from imsetlp.data import Column, Table

_STATES_SHOWN = 6


@click.command()
@click.argument("data")
@reading_options
def inspect(data: str, **reading: Any) -> None:
    """Show how each column would be read, and learn nothing.

    Where something is in doubt, this shows the likeliest reading and the options that give it.
    """
    from imsetlp.data.doubts import lines_of
    from imsetlp.data.options import checked
    from imsetlp.data.read import likeliest_reading
    from imsetlp.report.tables import aligned
    from imsetlp.report.words import spelt
    from imsetlp.runtime.threads import thread_count

    table, doubts = likeliest_reading(data, "any", checked(reading), thread_count(None), True)
    rows = [("column", "read as", "blanks", "values"), *(_row(table, c) for c in table.columns)]
    rows += [(name, "left out", "", "") for name in table.reading["columns_left_out"]]
    lines = [_heading(table), "", *aligned([list(map(spelt, row)) for row in rows], "llrl", "")]
    if notes := table.reading.get("notes"):
        lines += ["", *notes]
    if doubts:
        lines += ["", "In doubt:", *lines_of(doubts)]
    click.echo("\n".join(map(spelt, lines)))


def _heading(table: "Table") -> str:
    dropped = f" ({count:,} dropped)" if (count := table.reading["rows_dropped"]) else ""
    found = [f"{key} {value!r}" for key, value in table.reading["format"].items() if value]
    layout = f"; {', '.join(found)}" if found else ""
    return f"{table.source}: {table.rows:,} rows{dropped}{layout}"


def _row(table: "Table", column: "Column") -> tuple[str, str, str, str]:
    import numpy as np

    from imsetlp.data import ContinuousColumn
    from imsetlp.data.labels import listed

    blanks = f"{table.reading['missing_values'].get(column.name, 0):,}"
    if isinstance(column, ContinuousColumn):
        span = f"{np.nanmin(column.values):.6g} to {np.nanmax(column.values):.6g}"
        return column.name, "measurements", blanks, "" if "sample_size" in table.reading else span
    kind = "scale" if column.ordered else "codes or scale" if column.numbered else "categories"
    return (
        column.name,
        kind,
        blanks,
        f"{len(column.states):,}: {listed(column.states, _STATES_SHOWN)}",
    )
