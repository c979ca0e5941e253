"""Each variable's table of probabilities, or its regressions, as a card on the page."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from imsetlp.data.labels import listed
from imsetlp.errors import InputError
from imsetlp.networks.fitted import FittedNetwork
from imsetlp.report.page.assumptions import described
from imsetlp.report.tables import Column, TextTable
from imsetlp.report.words import interval, shown, with_parents
from imsetlp.result_parts import ResultRecord

# A card is cut short beyond these, and starts folded if it has more than _OPEN_ROWS.
_MOST_ROWS, _MOST_STATES, _OPEN_ROWS = 64, 16, 16


class Card(NamedTuple):
    """`rows` counts those of the whole table, of which `table` holds the first."""

    title: str
    table: TextTable | None = None
    rows: int = 0
    note: str = ""

    @property
    def is_open(self) -> bool:
        return self.rows <= _OPEN_ROWS


def variable_cards(
    result: ResultRecord, fit: Callable[[], FittedNetwork] | None
) -> tuple[str, list[Card]]:
    """A remark on where the numbers come from, and a card for each variable."""
    remark = "The tables need the data: imsetlp show RESULT --data DATA -o FILE.html (data=)."
    try:
        network = fit() if fit else None
    except InputError as error:
        network, remark = None, f"The tables could not be fitted: {error}."
    if network is None:
        return remark, [_bare_card(name, result) for name in result.parents]
    remark = (
        f"Posterior means after {network.cases:,.15g} cases, for one DAG of the equivalence class. "
        f"Priors: {described(network.priors)}."
    )
    return remark, [_fitted_card(name, network) for name in result.parents]


def _bare_card(name: str, result: ResultRecord) -> Card:
    column = result.data.get("columns", {}).get(name, {})
    states = [*map(shown, column.get("states", ()))]
    note = listed(states, _MOST_STATES) if states else column.get("kind", "")
    return Card(with_parents(name, result.parents[name], "|"), note=note)


def _fitted_card(name: str, network: FittedNetwork) -> Card:
    title = with_parents(name, network.parents[name], "|")
    if not all(member in network.states for member in (name, *network.parents[name])):
        return _regressions(title, network.coefficients(name))
    try:
        return _probabilities(title, network.table(name), network.states[name])
    except InputError as error:
        return Card(title, note=f"Not shown: {error}.")


def _probabilities(title: str, frame: pd.DataFrame, states: tuple[str, ...]) -> Card:
    """The frame has a row for each state; the card, a column."""
    values = frame["probability"].to_numpy().reshape(-1, len(states))
    given = frame.index[: _MOST_ROWS * len(states) : len(states)]
    columns = [Column(shown(str(parent))) for parent in frame.index.names[:-1]]
    columns += [Column(f"P({shown(state)})", _probability) for state in states[:_MOST_STATES]]
    rows = [
        (*_labels(place)[:-1], *row[:_MOST_STATES])
        for place, row in zip(given, values, strict=False)
    ]
    narrowed = f"Cut short: the first {_MOST_STATES} of {len(states):,} states."
    return Card(
        title, TextTable(columns, rows), len(values), narrowed * (len(states) > _MOST_STATES)
    )


def _regressions(title: str, frame: pd.DataFrame) -> Card:
    columns = [Column(shown(str(level))) for level in frame.index.names]
    columns += [Column(heading, str) for heading in ("estimate", "2.5%", "97.5%")]
    rows = [
        (*_labels(place), *interval(*numbers[:3]))
        for place, *numbers in frame.head(_MOST_ROWS).itertuples()
    ]
    return Card(title, TextTable(columns, rows), len(frame))


def _labels(place: Any) -> list[str]:
    """The parts of a row's place in an index of one level or of several."""
    return [shown(str(label)) for label in (place if isinstance(place, tuple) else [place])]


def _probability(value: float) -> str:
    return format(value, ".3f" if value >= 0.001 else ".0e")
