"""Parts of a table, as the criteria need them."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from imsetlp.data import DiscreteColumn, Table
from imsetlp.data.labels import quoted
from imsetlp.errors import InputError
from imsetlp.graphs import DAG
from imsetlp.names import in_order, places
from imsetlp.runtime.arrays import Flags, Floats

Derived = TypeVar("Derived", bound=Callable[..., Any])


def once_per_table(derive: Derived) -> Derived:
    """Remember `derive(table, *keys)` for as long as the table lives.

    What it returns must not refer to the table, or the table would live for ever.
    """
    known: WeakKeyDictionary[Table, dict[tuple[object, ...], Any]] = WeakKeyDictionary()

    @functools.wraps(derive)
    def remembered(table: Table, *keys: object) -> Any:
        own = known.setdefault(table, {})
        if keys not in own:
            own[keys] = derive(table, *keys)
        return own[keys]

    return cast(Derived, remembered)


def part_of(table: Table, members: Iterable[int]) -> Table:
    return replace(table, columns=tuple(table.columns[v] for v in members))


def are_discrete(table: Table) -> Flags:
    return np.array([isinstance(column, DiscreteColumn) for column in table.columns], np.bool_)


def categories(table: Table) -> Sequence[DiscreteColumn]:
    """The columns of a table that has no continuous one."""
    return cast(Sequence[DiscreteColumn], table.columns)


def arities(table: Table) -> list[int]:
    return [len(column.states) for column in categories(table)]


def states_in(table: Table) -> dict[str, tuple[str, ...]]:
    """The states of each discrete column."""
    return {c.name: c.states for c in table.columns if isinstance(c, DiscreteColumn)}


def weights_of(table: Table) -> Floats:
    return np.ones(table.rows) if table.weights is None else table.weights


def state_counts(table: Table, column: DiscreteColumn) -> Floats:
    """The weight of the rows in each state."""
    return np.bincount(column.codes, table.weights, len(column.states)).astype(np.float64)


def named(table: Table, members: Iterable[int]) -> str:
    """The names of some columns, for a message."""
    return quoted([table.columns[v].name for v in members], shown=12)


def check_names(table: Table, dag: DAG) -> None:
    """Refuse a graph whose variables are not exactly the columns."""
    if unknown := in_order(set(dag.names) - set(table.names)):
        hint = "; give the --lags (lags=) with which it was learnt" * ("[t-" in unknown[0])
        raise InputError(
            f"{table.source}: the graph has {unknown[0]!r}, which is not a column{hint}"
        )
    if absent := in_order(set(table.names) - set(dag.names)):
        raise InputError(
            f"{table.source}: the graph lacks the column {absent[0]!r}; "
            "--drop (drop=) leaves it out, unless it is the column for --interventions"
        )


def recoded(column: DiscreteColumn, states: Sequence[str], owner: str) -> DiscreteColumn:
    """The column, coded by the states of `owner`, which must include its own."""
    place = places(states)
    if lacking := [state for state in column.states if state not in place]:
        raise InputError(
            f"column {column.name!r} has the state {lacking[0]!r}, which {owner} lacks: "
            f"it has {quoted(states, shown=8)}"
        )
    codes = np.array([place[state] for state in column.states], np.int32)[column.codes]
    return DiscreteColumn(column.name, tuple(states), codes)


def with_notes(table: Table, notes: Sequence[str]) -> Table:
    """The table, with some sentences for the result to print."""
    known = table.reading.get("notes", [])
    if not (new := [note for note in notes if note not in known]):
        return table
    return replace(table, reading=table.reading | {"notes": [*known, *new]})


def with_states(table: Table, states: Mapping[str, Sequence[str]]) -> Table:
    """The table, with these states added to its categories where they lack them."""
    columns, records = list(table.columns), dict(table.reading.get("columns", {}))
    for v, column in enumerate(columns):
        if isinstance(column, DiscreteColumn) and (
            unseen := set(states.get(column.name, ())).difference(column.states)
        ):
            widened = column.states + in_order(unseen)
            columns[v] = replace(column, states=widened)
            records[column.name] = {**records.get(column.name, {}), "states": list(widened)}
    if tuple(columns) == table.columns:
        return table
    return replace(table, columns=tuple(columns), reading=table.reading | {"columns": records})
