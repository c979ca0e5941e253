"""What the labels of a column stand for: missing values, numbers, or states that are known."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.cells import Cells, recoded
from imsetlp.data.doubts import doubt
from imsetlp.data.labels import decimal_marks, label_of, number_of
from imsetlp.errors import InputError
from imsetlp.names import places

MISSING_WORDS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")
# Among numbers these mean missing too, as in the UCI collection, SAS and Stata.
PLACEHOLDERS = ("?", ".")


def missing_words(na: list[str] | None) -> list[str]:
    """The labels that mean missing among numbers."""
    return list(MISSING_WORDS) if na is None else na


def cleaned(cells: Cells, na: list[str] | None, decimal: str | None) -> Cells:
    """With the labels for missing taken out, and as numbers if all the others are."""
    refuse_compound(cells)
    if na:
        cells = without_labels(cells, na)
    if cells.numeric or cells.declared:
        return cells
    present = cells if na is not None else without_labels(cells, list(MISSING_WORDS))
    numbers = as_numbers(present, decimal)
    if numbers.numeric:
        return without_labels(numbers, na) if na else numbers
    if present is not cells:
        code = next(code for code, label in enumerate(cells.labels) if label in MISSING_WORDS)
        word = cells.labels[code]
        raise doubt(
            f"column {cells.name!r} holds {word!r} ({cells.first_row(code)}), which may be a state "
            f"or mean missing; say --na {word!r} (na={word!r}) if it is missing, "
            'or --na "" (na=[]) if it is a state',
            na=[word],
        )
    return cells


def refuse_compound(cells: Cells) -> None:
    if cells.stored == "compound":
        raise doubt(
            f"column {cells.name!r} holds lists or other compound values", drop=[cells.name]
        )


def placeholders_among_numbers(cells: Cells, decimal: str | None) -> list[str]:
    if cells.numeric or cells.declared:
        return []
    found = [word for word in PLACEHOLDERS if word in cells.labels]
    others = (
        [label for label in cells.labels if label not in (*found, *MISSING_WORDS)] if found else []
    )
    numbers = others and all(number_of(label, decimal or ".") is not None for label in others)
    return found if numbers else []


def as_numbers(cells: Cells, decimal: str | None) -> Cells:
    """With numbers for labels if every label spells one, else unchanged."""
    if cells.numeric:
        return cells
    labels = cells.texts()
    if not labels or not all(any(map(str.isdigit, label)) for label in labels):
        return cells
    marks = [decimal] if decimal else ["."]
    if not decimal and any("," in label for label in labels):
        marks = decimal_marks(labels) or marks
    numbers = [number_of(label, marks[0]) for label in labels]
    if None in numbers:  # A file with decimal commas may have a column with points.
        return as_numbers(cells, None) if decimal == "," else cells
    if len(marks) > 1:
        example = next(label for label in labels if "," in label)
        raise doubt(
            f"in column {cells.name!r} the comma of {example!r} may mark decimals or thousands; "
            "give the decimal mark with --decimal (decimal=)",
            decimal=".",
        )
    return cells.relabelled(np.array(numbers))


def without_labels(cells: Cells, labels: list[str]) -> Cells:
    if not cells.numeric:
        unwanted = set(map(label_of, labels))
        return cells.without(np.array([label in unwanted for label in cells.labels], dtype=bool))
    numbers = []
    for label in labels:
        with suppress(ValueError):
            numbers.append(float(label))
    return cells.without(np.isin(cells.labels, numbers))


def numbers_of(cells: Cells) -> NDArray[np.float64]:
    """The value in each row, NaN where it is missing."""
    cells = as_numbers(replace(cells, declared=False), None)
    if not cells.numeric and len(cells.labels):
        words = (code for code, label in enumerate(cells.labels) if number_of(label) is None)
        code = next(words, 0)
        raise doubt(
            f"column {cells.name!r} holds {cells.labels[code]!r} ({cells.first_row(code)}) where "
            "numbers are needed; --na (na=) says that it means missing, --drop (drop=) leaves "
            "the column out",
            drop=[cells.name],
        )
    values = cells.labels.astype(np.float64, copy=False)
    if cells.labels_are_rows:
        return values
    return (np.append(values, np.nan) if cells.empty.any() else values).take(cells.codes)


def among_states(
    cells: Cells, states: list[str], na: list[str] | None, decimal: str | None
) -> Cells:
    """Declared with these states, followed by any labels that are none of them.

    A label matches a state by its spelling, or else by the number that it spells.
    """
    refuse_compound(cells)
    cells = without_labels(
        cells, [w for w in MISSING_WORDS if w not in states] if na is None else na
    )
    cells = cells.relabelled(cells.labels) if cells.fractional else cells
    numbers = [number_of(state) for state in states]
    spellings, spelt = Counter[float | None](n for n in numbers if n is not None), places(states)
    valued = {number: place for place, number in enumerate(numbers) if spellings[number] == 1}
    labels, new_codes = list(states), []
    for code, label in enumerate(cells.texts()):
        number = number_of(label, decimal)
        if cells.numeric and spellings[number] > 1:
            raise InputError(
                f"in column {cells.name!r} the number {label} ({cells.first_row(code)}) may be any "
                "of several states that spell it; give the column as text"
            )
        new_codes.append(spelt.get(label, valued.get(number, len(labels))))
        if new_codes[-1] == len(labels):
            labels.append(label)
    codes = recoded(cells.codes, new_codes)
    return replace(cells, labels=np.array(labels, object), codes=codes, declared=True)


def strangers(cells: Cells, states: list[str]) -> list[int]:
    """The codes of the labels in use that `among_states` put after these states."""
    if len(cells.labels) == len(states):
        return []
    return [len(states) + int(extra) for extra in np.flatnonzero(cells.counts()[len(states) :])]
