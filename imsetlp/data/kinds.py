"""Whether a column holds categories, measurements or no variable at all, or is in doubt."""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

from imsetlp.data.cells import Cells
from imsetlp.data.cleaning import MISSING_WORDS
from imsetlp.data.doubts import DoubtError, doubt
from imsetlp.data.labels import label_of, number_of, quoted
from imsetlp.data.options import Accepts

# Up to so many different whole numbers may be codes.
FEW_STATES = 20
# A column identifies its rows if this share of its labels occur once.
_NEARLY_ALL = 0.8
# So does one with more labels than this, if they have under two rows each.
_MANY_LABELS = 100
# Words in no more than this share of a column of whole numbers are slips.
_RARE = 0.01
# Words in up to this share of the labels may be slips among measurements.
_SPOILT = 0.15
# The codes of a sampled network stay below this, and use this share of their range.
_LARGEST_CODE, _DENSE = 200, 0.6
_SUGGESTED_INTERVALS = 3
_UNITS = "%$€£ \xa0"
_SIGNS = {"?", ".", "-", "--"}
_IDENTIFIER_NAME = re.compile(r"(.*[^A-Za-z])?(?i:id|index|rownames?)|.*[a-z]I[dD]")
_CODE_NAME = re.compile(r"(?i)(.*[^a-z])?(zip|(zip|post)?code)")
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?[- ][A-Z][a-z]{2,8}[- ]\d{2,4}|[A-Z][a-z]{2,8} \d\d?, \d{4})([ T]\d.*)?"
)
_KEEP = "--discrete (discrete=) reads it as categories"
OFFER_OF_LAGS = "--lags 1 (lags=) reads the rows as a time series"
_DROP = "--drop (drop=) leaves it out"


def is_measurement(cells: Cells) -> bool:
    """Whether the numbers are fractional, or too many to be plainly categories."""
    return cells.numeric and (len(cells.labels) > FEW_STATES or cells.fractional)


def no_variable(cells: Cells, counts: NDArray[np.float64] | None) -> str | None:
    """What the column holds, if that is plainly no variable. `counts` are the cases in each row."""
    if not len(cells.labels):
        return "nothing but blanks"
    if cells.declared or len(cells.labels) <= FEW_STATES or cells.fractional:
        return None
    if not cells.numeric:
        # Measurements with a unit or a slip among them are all different too.
        if not _nearly_all_differ(cells, counts) or _are_spoilt_numbers(cells):
            return None
        return "dates" if are_dates(cells) else "names, identifiers or free text"
    if _IDENTIFIER_NAME.fullmatch(cells.name) and _nearly_all_differ(cells, None):
        return "identifiers"
    if (
        _are_consecutive(cells)
        and cells.labels.min() in (0, 1)
        and _nearly_all_differ(cells, counts)
    ):
        return "row numbers"
    return None


def are_codes(columns: list[Cells]) -> bool:
    """Whether a table is categories throughout, with their states numbered from 0 or 1."""
    if not all(cells.numeric and len(cells.labels) and not cells.fractional for cells in columns):
        return False
    large = [cells.labels for cells in columns if len(cells.labels) > FEW_STATES]
    return (
        2 * len(large) < len(columns)
        and all(cells.labels.min() >= 0 and cells.labels.max() < _LARGEST_CODE for cells in columns)
        and all(codes.min() <= 1 and len(codes) >= _DENSE * codes.max() for codes in large)
    )


def is_continuous(cells: Cells, accepts: Accepts, counts: NDArray[np.float64] | None) -> bool:
    """The kind of a column on which the user has not ruled."""
    if not cells.numeric:
        if accepts != "continuous":
            _doubt_words(cells)
        return accepts == "continuous"
    if cells.fractional:
        if accepts == "discrete":
            example = label_of(cells.labels[np.argmax(np.floor(cells.labels) < cells.labels)])
            raise _for_intervals(cells, f"holds fractional numbers such as {example}")
        return True
    if len(cells.labels) <= FEW_STATES:
        if accepts != "continuous":
            _doubt_rounded_codes(cells)
        return accepts == "continuous"
    if accepts != "discrete":
        return True
    if _nearly_all_differ(cells, counts):
        raise _for_intervals(cells, f"has {len(cells.labels):,} numbers that nearly all occur once")
    return False


def doubt_measurements(cells: Cells) -> None:
    """Doubt whole numbers that would be taken for measurements, but may name things."""
    if cells.fractional:
        return
    if _are_consecutive(cells):
        what = "numbers the rows, like an identifier"
    elif _IDENTIFIER_NAME.fullmatch(cells.name) or _CODE_NAME.fullmatch(cells.name):
        what = f"holds {len(cells.labels):,} different whole numbers, and is named like a code"
    else:
        return
    raise doubt(
        f"column {cells.name!r} {what}; {_DROP}, {_KEEP}, and --continuous (continuous=) as "
        "measurements",
        drop=[cells.name],
    )


def _for_intervals(cells: Cells, what: str) -> DoubtError:
    return doubt(
        f"column {cells.name!r} {what}, but the score is for categories; --discretize "
        f"(discretize=) cuts it into intervals, {_KEEP}, {_DROP}",
        discretize={cells.name: _SUGGESTED_INTERVALS},
    )


def _nearly_all_differ(cells: Cells, counts: NDArray[np.float64] | None) -> bool:
    cases = cells.counts() if counts is None else np.maximum(cells.counts(), cells.counts(counts))
    many = not cells.numeric and len(cases) > _MANY_LABELS and cases.mean() < 2
    return bool(many or (cases == 1).mean() >= _NEARLY_ALL)


def _are_consecutive(cells: Cells) -> bool:
    span = float(cells.labels.max()) - float(cells.labels.min()) + 1
    return len(cells.labels) == len(cells.codes) == span


def are_dates(cells: Cells) -> bool:
    return not cells.numeric and len(cells.labels) > 0 and all(map(_DATE.fullmatch, cells.labels))


def _doubt_rounded_codes(cells: Cells) -> None:
    if (
        cells.stored is None
        and cells.labels.dtype.kind == "f"
        and (abs(cells.labels) > 2**53).any()
    ):
        raise doubt(
            f"column {cells.name!r} holds whole numbers too long to tell apart by value; {_KEEP}",
            discrete=[cells.name],
        )


def _doubt_words(cells: Cells) -> None:
    labels = cells.texts()
    if are_dates(cells):
        raise doubt(
            f"column {cells.name!r} holds dates such as {labels[0]!r}; {_DROP}, {_KEEP}, "
            f"and {OFFER_OF_LAGS}",
            drop=[cells.name],
        )
    _doubt_stray_words(cells)
    spellings: dict[str, str] = {}
    for label in labels:
        other = spellings.setdefault(_folded(label), label)
        if other != label:
            raise doubt(
                f"column {cells.name!r} holds {other!r} and {label!r}, which differ only in letter "
                "case, spacing or a full stop; spell them alike, or keep them apart with "
                "--discrete (discrete=)",
                discrete=[cells.name],
            )


def _folded(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")


def _loose_numbers(labels: list[str]) -> list[int | float | None]:
    """The number in each label, allowing for a unit and either decimal mark."""
    bare = [label.strip(_UNITS) for label in labels]
    return [number_of(label, ".") or number_of(label.replace(",", ".")) for label in bare]


def _are_spoilt_numbers(cells: Cells) -> bool:
    labels = cells.labels[:_MANY_LABELS].tolist()
    return _loose_numbers(labels).count(None) <= len(labels) * _SPOILT


def _doubt_stray_words(cells: Cells) -> None:
    """Doubt a word among measurements, or a rare one among whole numbers; 1, 2, more is fine."""
    labels = cells.texts()
    numbers = _loose_numbers(labels)
    words = [code for code, number in enumerate(numbers) if number is None]
    measured = len(labels) - len(words) > FEW_STATES or any(n % 1 for n in numbers if n)
    if measured and not words:
        raise doubt(
            f"column {cells.name!r} holds numbers with units or mixed decimal marks "
            f"({quoted(labels, 3)}); save them as plain numbers, or {_DROP}, {_KEEP}",
            drop=[cells.name],
        )
    if len(words) in (0, len(labels)):
        return
    rows, in_words = len(cells.codes), cells.counts()[words].sum()
    # A word for missing gets here only when the user has said that it is a state.
    strays = [code for code in words if measured or labels[code] not in MISSING_WORDS]
    rare = rows > 3 and in_words <= max(1, _RARE * rows)
    signs = all(labels[code] in _SIGNS for code in words)
    if strays and (rare or signs or (measured and 2 * len(words) <= len(labels))):
        found = [labels[code] for code in strays]
        # Several words with digits, such as (0.5) or <3, are numbers in another notation.
        notation = sum(any(map(str.isdigit, word)) for word in found) > 1
        listable = len(found) <= FEW_STATES and not notation and "," not in "".join(found)
        raise doubt(
            f"column {cells.name!r} holds {quoted(found, 3)} ({cells.first_row(strays[0])}) "
            f"among numbers; --na (na=) says what means missing, {_KEEP}",
            **({"na": found} if listable else {"drop": [cells.name]}),
        )
