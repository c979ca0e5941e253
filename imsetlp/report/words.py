"""Names and numbers, as every text writes them."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from imsetlp.names import in_order

# Controls, surrogates, line separators, and the marks that reverse the text around them.
_HIDDEN_CATEGORIES = {"Cc", "Cs", "Zl", "Zp"}
_HIDDEN = set("\ufffe\uffff\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
# Numbers are written with an exponent unless their last digit lies between these powers of ten.
_PLAIN_POWERS = (-7, 5)


def is_visible(character: str) -> bool:
    return character not in _HIDDEN and unicodedata.category(character) not in _HIDDEN_CATEGORIES


def spelt(text: str, keeps: Callable[[str], bool] = is_visible) -> str:
    r"""The text with Python's escape for each character that cannot stay.

    >>> print(spelt("a\x07b"))
    a\x07b
    """
    return "".join(c if keeps(c) else c.encode("unicode_escape").decode() for c in text)


def shown(name: str) -> str:
    """A name as it is, or quoted where it could be taken for something else."""
    marks = (",", "  ", "<-", "->", "--")
    return name if name.isprintable() and not any(mark in name for mark in marks) else repr(name)


def listing(names: Iterable[str]) -> str:
    return ", ".join(map(shown, names))


def with_parents(child: str, parents: Sequence[str], mark: str = "<-") -> str:
    return f"{shown(child)} {mark} {listing(parents)}" if parents else shown(child)


def link(tail: str, head: str, directed: bool) -> str:
    ends = map(shown, (tail, head) if directed else in_order((tail, head)))
    return (" -> " if directed else " -- ").join(ends)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def minus_signs(number: str) -> str:
    """A number with true minus signs, for a page."""
    return number.replace("-", "−")


def interval(estimate: float, low: float, high: float) -> tuple[str, ...]:
    """The three numbers, all rounded at the second significant digit of the interval's width.

    >>> interval(123456.789, 123456.123, 123457.456), interval(0.51234, 0.49876, 0.5259)
    (('123456.8', '123456.1', '123457.5'), ('0.512', '0.499', '0.526'))
    >>> interval(2.5e-9, 1.04e-9, 6.2e-9)
    ('2.5e-09', '1.0e-09', '6.2e-09')
    """
    numbers = estimate, low, high
    if not (math.isfinite(estimate) and 0 < high - low < math.inf):
        return tuple(f"{number:.4g}" for number in numbers)
    last_digit = _power_of_ten(high - low) - 1
    # The interval of a skewed posterior can be so wide that the estimate would round to nothing.
    if low > 0 and estimate > 0:
        last_digit = min(last_digit, _power_of_ten(estimate) - 1)
    if _PLAIN_POWERS[0] <= last_digit <= _PLAIN_POWERS[1]:
        return tuple(f"{round(x, -last_digit):z.{max(0, -last_digit)}f}" for x in numbers)
    return tuple(f"{x:z.{max(0, _power_of_ten(x or high - low) - last_digit)}e}" for x in numbers)


def _power_of_ten(number: float) -> int:
    return math.floor(math.log10(abs(number)))
