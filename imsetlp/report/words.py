"""Names and counts, as every text writes them."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence

from imsetlp.names import in_order

# Controls, surrogates, line separators, and the marks that reverse the text around them.
_HIDDEN_CATEGORIES = {"Cc", "Cs", "Zl", "Zp"}
_HIDDEN = set("\ufffe\uffff\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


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
