"""The one exception that bad input raises, and the checks that settings and files share."""

import math
import numbers
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager


class InputError(ValueError):
    """The data, a file or a setting cannot be used. The message is one line and names the cause."""


class ListedError(InputError):
    """Several causes at once, which a terminal shows as `lines` in place of the message."""

    lines: Sequence[str] = ()


@contextmanager
def located(place: object) -> Iterator[None]:
    """Begin the message of any InputError in this block with its place, such as a file."""
    try:
        yield
    except InputError as error:
        error.args = (f"{place}: {error}",)  # It keeps its class, which callers may catch.
        raise error from None


def check_number(
    name: str, value: object, *, above: float = -math.inf, least: float = -math.inf
) -> float:
    """The setting as a finite float."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = float(value)
        if math.isfinite(number) and number > above and number >= least:
            return number
    limit = f" above {above:g}" if above > -math.inf else ""
    limit += f" of at least {least:g}" if least > -math.inf else ""
    raise InputError(f"{name} must be a finite number{limit}, not {value!r}")


def check_whole(name: str, value: object, *, least: int) -> int:
    """The setting as an int."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool) and int(value) >= least:
        return int(value)
    raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def check_distinct(what: str, names: Iterable[object], advice: str = "") -> None:
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise InputError(f"{what} {repeated[0]!r} is given twice{advice}")
