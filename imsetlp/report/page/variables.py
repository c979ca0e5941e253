"""Each variable's table of probabilities, or its regressions."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product

from imsetlp.data.labels import listed
from imsetlp.errors import InputError
from imsetlp.formats import JsonObject
from imsetlp.networks.fitted import FittedNetwork
from imsetlp.networks.fitted.dirichlet import DirichletTable
from imsetlp.networks.fitted.regression import Regressions
from imsetlp.report.markup import Content, Markup, tag
from imsetlp.report.page.assumptions import described
from imsetlp.report.page.parts import note, number, table
from imsetlp.report.words import shown, with_parents
from imsetlp.result_parts import ResultRecord

_MOST_ROWS, _MOST_STATES = 64, 16
# Longer tables start folded.
_OPEN_ROWS = 16


def variables(result: ResultRecord, fit: Callable[[], FittedNetwork] | None) -> Content:
    try:
        network = fit() if fit else None
        remark = _remark(network)
    except InputError as error:
        network, remark = None, f"The tables could not be fitted: {error}."
    cards = (_card(name, result, network) for name in result.parents)
    return note(remark), tag("div", cards, class_="variables")


def _remark(network: FittedNetwork | None) -> str:
    if network is None:
        return "The tables need the data: imsetlp show RESULT --data DATA -o FILE.html (data=)."
    return (
        f"Posterior means after {network.cases:,.15g} cases, for one DAG of the equivalence class. "
        f"Priors: {described(network.priors)}."
    )


def _card(name: str, result: ResultRecord, network: FittedNetwork | None) -> Markup:
    title, rows = with_parents(name, result.parents[name], "|"), 0
    body: Content = _kind(result.data.get("columns", {}).get(name))
    if network:
        family = network.families[name]
        if isinstance(family, DirichletTable):
            rows, body = _probabilities(family, network)
        else:
            rows, body = _regressions(family, network)
    return tag("details", tag("summary", title), body, open="" if rows <= _OPEN_ROWS else None)


def _kind(column: JsonObject | None) -> Content:
    if column is None:
        return None
    states = [*map(shown, column.get("states", ()))]
    return note(listed(states, _MOST_STATES) if states else column["kind"])


def _probabilities(family: DirichletTable, network: FittedNetwork) -> tuple[int, Content]:
    states = network.states[family.child]
    values = family.probabilities.reshape(-1, len(states))
    rows = [
        (*given, *(number(p, ".3f" if p >= 0.001 else ".0e") for p in row[:_MOST_STATES]))
        for given, row in zip(_configurations(family.parents, network), values, strict=False)
    ]
    header = [*map(shown, family.parents), *(f"P({shown(s)})" for s in states[:_MOST_STATES])]
    narrowed = f"Cut short: the first {_MOST_STATES} of {len(states):,} states."
    body = table(header, rows, of=len(values))
    return len(values), (body, note(narrowed) if len(states) > _MOST_STATES else None)


def _regressions(family: Regressions, network: FittedNetwork) -> tuple[int, Content]:
    frame = network.coefficients(family.child)
    terms = frame.index.get_level_values(-1)[: len(family.regressors) + 2]
    places = product(_configurations(family.given, network), terms)
    rows = [
        (*given, shown(term), *map(number, values))
        for (given, term), values in zip(places, frame.to_numpy(), strict=False)
    ]
    header = [*map(shown, family.given), "term", "estimate", "2.5%", "97.5%"]
    return len(frame), table(header, rows, of=len(frame), most=_MOST_ROWS)


def _configurations(parents: Sequence[str], network: FittedNetwork) -> Iterator[tuple[str, ...]]:
    """The first few, with the last parent changing fastest."""
    return islice(product(*(map(shown, network.states[name]) for name in parents)), _MOST_ROWS)
