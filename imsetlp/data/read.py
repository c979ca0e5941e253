"""Reading a table, from top to bottom."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar, Unpack, cast, get_args

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.cells import Cells, Sheet
from imsetlp.data.cleaning import (
    MISSING_WORDS,
    PLACEHOLDERS,
    among_states,
    cleaned,
    placeholders_among_numbers,
    without_labels,
)
from imsetlp.data.doubts import Doubt, DoubtError, doubt, refusal, settled
from imsetlp.data.experiments import Experiments
from imsetlp.data.kinds import OFFER_OF_LAGS, are_codes, no_variable
from imsetlp.data.labels import listed, quoted
from imsetlp.data.options import Accepts, ReadingOptions, Settings, checked
from imsetlp.data.selection import (
    as_cases,
    column_for,
    missing_policy,
    selected,
    under_missing_policy,
    weighting_of,
    weights_of,
    with_names,
)
from imsetlp.data.series import as_series
from imsetlp.data.sources import Source
from imsetlp.data.table import Column, ContinuousColumn, DiscreteColumn, Table
from imsetlp.data.timeline import time_and_series
from imsetlp.data.variables import Coder, Rulings, kind_of
from imsetlp.errors import InputError
from imsetlp.names import in_order
from imsetlp.runtime.threads import thread_count

Outcome = TypeVar("Outcome")
_NAMES_IN_A_NOTE = 12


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
    A large text file is parsed on several cores, unless `threads` is 1. A Table is returned as
    it is. Whatever is wrong or ambiguous raises InputError, which lists all the doubts at once.

    >>> table = read_table({"rain": ["yes", "no", "no"], "mm": [4.5, 0.0, 0.2]})
    >>> table.names
    ('mm', 'rain')
    >>> table.reading["columns"]["rain"]
    {'kind': 'discrete', 'states': ['no', 'yes']}
    """
    if accepts not in get_args(Accepts):
        raise InputError(f"accepts= takes discrete, continuous or any, not {accepts!r}")
    settings = checked(options)
    if not isinstance(data, Table):
        data, doubts = likeliest_reading(data, accepts, settings, thread_count(threads), blanks)
        if doubts:
            raise refusal(data.source, doubts, settings)
    elif inapplicable := [option for option in settings if not _holds(data, option, settings)]:
        raise InputError(f"{data.source}: it is already read, so {inapplicable[0]}= cannot apply")
    elif data.blanks and not blanks:
        raise InputError(
            f"{data.source}: it has blanks, and complete rows are needed; read it again with "
            "missing='drop' or missing='level'"
        )
    _check_kinds(data, accepts)
    return data


def _holds(table: Table, option: str, settings: Settings) -> bool:
    """A table's weights are counts of cases already."""
    return option == "weighting" and (table.weights is None or settings["weighting"] == "counts")


def likeliest_reading(
    data: object, accepts: Accepts, settings: Settings, threads: int, blanks: bool
) -> tuple[Table, list[Doubt]]:
    """The table with every doubt settled in the likeliest way, and those doubts.

    One doubt can hide another, so the source is read again under their remedies until none is
    left. The options that the message offers are therefore known to work.
    """
    source, doubts = Source(data), list[Doubt]()
    while True:
        current = cast(Settings, settled(settings, doubts))
        try:
            sheet = source.sheet(current, threads)
            try:
                return _table_of(sheet, source.name, accepts, current, blanks), doubts
            except DoubtError as error:
                raise DoubtError(*(_in_context(d, sheet, current) for d in error.doubts)) from None
        except InputError as error:
            found = list(error.doubts) if isinstance(error, DoubtError) else []
            if settled({}, doubts + found) == settled({}, doubts):
                causes = [*(each.text for each in doubts), str(error)]
                message = f"{source.name}: {'. Also, '.join(dict.fromkeys(causes))}"
                raise InputError(" ".join(message.splitlines())) from None
            doubts += found


def _in_context(found: Doubt, sheet: Sheet, settings: Settings) -> Doubt:
    """The doubt, with a remedy that goes with the other settings."""
    options = dict(found.options)
    if "na" in options and "na" not in settings:
        # Naming one word for missing makes states of the others, so all in use are named.
        texts = [cells for cells in sheet.columns if not cells.numeric and not cells.declared]
        words = [w for w in MISSING_WORDS if sheet.held(w) or any(w in c.labels for c in texts)]
        signs = _placeholders(texts, settings.get("decimal") or sheet.format.get("decimal"))
        options["na"] = [*words, *signs, *options["na"]]
    if "discretize" in options and "discretize" not in settings:
        options["discretize"] = max(options["discretize"].values())
    return replace(found, options=options)


def _table_of(
    sheet: Sheet, source: str, accepts: Accepts, settings: Settings, blanks: bool
) -> Table:
    if sheet.sample_size and accepts == "discrete":
        raise InputError(
            "it is a covariance or correlation matrix, but the score is for categories"
        )
    found = with_names(sheet.columns)
    names = [cells.name for cells in found]
    rulings, notes = Rulings.of(settings, names), list(sheet.notes)
    decimal = settings.get("decimal") or sheet.format.get("decimal")
    weights_name, weights = weights_of(found, settings, decimal)
    set_in = column_for("interventions", found, settings)
    time, series = time_and_series(found, settings, decimal)
    others = {weights_name, *(cells.name for cells in (set_in, time, series) if cells)}

    columns = selected(found, settings, *others)
    columns, na = _cleaned(columns, rulings, settings.get("na"), decimal, notes)
    columns = _variables_among(columns, rulings, settings, weights, notes)

    missing = missing_policy(settings.get("missing"), blanks and "lags" not in settings)
    columns, weights, kept, counts = under_missing_policy(missing, columns, weights)
    if missing == "keep" and (empty := [c.name for c in columns if c.empty.all()]):
        raise doubt(f"there are only blanks in {quoted(empty)}", drop=empty)
    weights, weighting = as_cases(weights, settings.get("weighting"))

    unruled = [cells for cells in columns if cells.name not in rulings]
    codes = not rulings.continuous and are_codes(unruled)
    variables = _each(Coder(rulings, accepts, weights, missing, codes).variable, columns)
    records = {column.name: record for column, record in variables}

    measured = {column.name for column, _ in variables if isinstance(column, ContinuousColumn)}
    whole = [c.name for c in unruled if c.name in measured and not c.fractional]
    if whole and accepts == "any":
        notes.append(
            f"Whole numbers read as measurements: {listed(whole, _NAMES_IN_A_NOTE)}; "
            "--discrete (discrete=) reads a column as categories."
        )
    if missing == "keep" and (ticks := [c.name for c, _ in variables if _is_tick(c, counts)]):
        notes.append(
            f"Only one state besides blanks, and so no edges: {listed(ticks, _NAMES_IN_A_NOTE)}. "
            "If a blank means no, --missing level (missing=) makes it a state."
        )
    if weights is not None:
        notes.append(_weights_note(weighting["weighting"], weighting["weights_total"], weights))
    rows = int(kept.sum())
    reading = {
        "format": sheet.format,
        "columns": records,
        "columns_left_out": list(in_order(set(names) - {*others, *records})),
        "rows_read": sheet.rows,
        "rows_dropped": sheet.rows - rows,
        "na": na,
        "missing": missing,
        "missing_values": counts,
        "blanks": sum(counts.values()) if missing == "keep" else 0,
        "weights": weights_name or weights is not None,
        **weighting,
    }
    # Other code pages pass for Windows-1252, so of the detected encodings it alone is a guess.
    guessed = sheet.format.get("encoding") == "cp1252" and not settings.get("encoding")
    optional = {"notes": notes, "sample_size": sheet.sample_size, "encoding_guessed": guessed}
    reading |= {key: value for key, value in optional.items() if value}
    experiments = Experiments.of(set_in, names, records).at(kept) if set_in else None
    coded = tuple(column for column, _ in variables)
    table = Table(coded, rows, weights, source, reading, experiments)
    if "lags" in settings:
        return as_series(table, kept, settings, time, series, decimal)
    return table


def _is_tick(column: Column, blanks: dict[str, int]) -> bool:
    """Whether the column is like a form's box, which is either ticked or left blank."""
    return isinstance(column, DiscreteColumn) and len(column.states) == 1 and column.name in blanks


def _each(step: Callable[[Cells], Outcome], columns: Iterable[Cells]) -> list[Outcome]:
    """The step's outcome for each column, or else the doubts about them all."""
    outcomes, doubts = [], list[Doubt]()
    for cells in columns:
        try:
            outcomes.append(step(cells))
        except DoubtError as error:
            doubts += error.doubts
    if doubts:
        raise DoubtError(*doubts)
    return outcomes


def _cleaned(
    columns: list[Cells],
    rulings: Rulings,
    na: list[str] | None,
    decimal: str | None,
    notes: list[str],
) -> tuple[list[Cells], list[str] | None]:
    """The columns with their missing values taken out, and the `na` that reads them so again."""

    def clean(cells: Cells) -> Cells:
        if signs:
            cells = without_labels(cells, signs)
        if cells.name in rulings.states:
            return among_states(cells, rulings.states[cells.name], na, decimal)
        return cleaned(cells, na, decimal)

    open_columns = [cells for cells in columns if cells.name not in rulings.discrete]
    signs = _placeholders(open_columns, decimal) if na is None else []
    columns = _each(clean, columns)
    labelled = [cells for cells in columns if not cells.numeric]
    if signs:
        notes.append(f"{quoted(signs)} is read as missing, since it stands among numbers.")
        words = [word for word in MISSING_WORDS if not any(word in c.labels for c in labelled)]
        return columns, [*signs, *words]
    if na is None and (asking := [c.name for c in labelled if not c.declared and "?" in c.labels]):
        notes.append(
            f"'?' is read as a state of {listed(asking)}; --na '?' (na=) makes it missing."
        )
    return columns, na


def _placeholders(columns: list[Cells], decimal: str | None) -> list[str]:
    found = {word for cells in columns for word in placeholders_among_numbers(cells, decimal)}
    return [word for word in PLACEHOLDERS if word in found]


def _variables_among(
    columns: list[Cells],
    rulings: Rulings,
    settings: Settings,
    weights: NDArray[np.float64] | None,
    notes: list[str],
) -> list[Cells]:
    """Without the columns that are plainly no variables, unless the user asked for them."""
    counting = weights is not None and weighting_of(weights, settings.get("weighting")) == "counts"
    left_out: dict[str, list[str]] = {}
    for cells in columns:
        if cells.name not in rulings and (
            held := no_variable(cells, weights if counting else None)
        ):
            left_out.setdefault(held, []).append(cells.name)
    names = [name for group in left_out.values() for name in group]
    advice = "--discrete or --continuous (discrete=, continuous=) keeps such a column"
    if names and (len(names) == len(columns) or "columns" in settings):
        what = [f"column {quoted(group)} holds {held}" for held, group in left_out.items()]
        if len(names) == len(columns):
            raise InputError(f"there are no variables, as {' and '.join(what)}; {advice}")
        raise doubt(f"{' and '.join(what)}; {advice}", drop=names)
    for held, group in left_out.items():
        notes.append(f"Left out for holding {held}: {listed(group, _NAMES_IN_A_NOTE)}.")
    if "dates" in left_out and "lags" not in settings:
        notes.append(f"The rows are taken to be independent; {OFFER_OF_LAGS}.")
    return [cells for cells in columns if cells.name not in names]


def _weights_note(weighting: str, total: float, cases: NDArray[np.float64]) -> str:
    opening = f"The weights total {total:,.10g}, and are read as"
    if weighting == "counts":
        return f"{opening} counts of cases; for a survey's, say --weighting relative (weighting=)."
    return (
        f"{opening} relative, with an effective sample size of {cases.sum():,.1f}; "
        "--weighting counts (weighting=) takes them as they are."
    )


def _check_kinds(table: Table, accepts: Accepts) -> None:
    unfit = [column for column in table.columns if accepts not in ("any", kind_of(column))]
    if unfit:
        names = [column.name for column in unfit]
        raise InputError(
            f"{table.source}: column {quoted(names)} is {kind_of(unfit[0])}, but the score is for "
            f"{accepts} data; choose another score, name the column in --{accepts} ({accepts}=), "
            "or leave it out with --drop (drop=)"
        )
