"""Which labels of a column mean missing, and whether the others are numbers."""

from contextlib import suppress

import numpy as np

from imsetlp.data.cells import Cells
from imsetlp.data.labels import decimal_marks, label_of, number_of
from imsetlp.errors import InputError

MISSING_WORDS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")


def missing_words(na: list[str] | None) -> list[str]:
    """The labels that mean missing among numbers."""
    return list(MISSING_WORDS) if na is None else na


def cleaned(cells: Cells, na: list[str] | None, decimal: str | None) -> Cells:
    """With the labels for missing taken out, and as numbers if all the others are."""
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
        raise InputError(
            f"column {cells.name!r} holds {word!r} ({cells.first_row(code)}), which may be a state "
            f"or mean missing; say --na {word!r} (na={word!r}) if it is missing, "
            'or --na "" (na=[]) if it is a state'
        )
    return cells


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
        raise InputError(
            f"in column {cells.name!r} the comma of {example!r} may mark decimals or thousands; "
            "give the decimal mark with --decimal (decimal=)"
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
