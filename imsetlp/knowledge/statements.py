"""Knowledge as the user states it, by name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from imsetlp.errors import InputError, check_whole

ARROW, ADJACENCY, ANCESTOR = "->", "--", "~>"

_BACKWARDS = {"<-": ARROW, "<~": ANCESTOR}
_MARK = re.compile(r"(<-+>|-+>|<-+|--+|~+>|<~+)")

LinkLike: TypeAlias = str | Sequence[object]


class Link(NamedTuple):
    """An arrow, an adjacency, or a directed path, from one variable to another."""

    tail: str
    kind: str
    head: str

    def __str__(self) -> str:
        return f"{self.tail!r} {self.kind} {self.head!r}"


@dataclass(frozen=True, init=False)
class Knowledge:
    """Conditions that the network must meet.

    Args:
        require: Links that it must have: "A->B" is an arrow, "A--B" an arrow either way, and
            "A~>B" a directed path. ("A", "B") is an arrow, and ("A", "--", "B") suits any name.
        forbid: Links that it must not have, in the same forms.
        allow: A superstructure: the only edges that it may have, besides the required ones.
            ("A", "B") and "A--B" allow an arrow either way, and "A->B" only that arrow.
        tiers: Lists of names, earliest first. No arrow leads to an earlier tier.
        roots: Variables with no parents.
        leaves: Variables with no children.
        max_parents: A limit for some variables, by name. The overall limit holds too.

    >>> known = Knowledge(require=["smoke->cancer"], roots=["age"]) + Knowledge(forbid="age--sex")
    >>> known.to_dict()
    {'require': [['smoke', '->', 'cancer']], 'forbid': [['age', '--', 'sex']], 'roots': ['age']}
    """

    require: tuple[Link, ...]
    forbid: tuple[Link, ...]
    allow: tuple[Link, ...] | None
    tiers: tuple[tuple[str, ...], ...]
    roots: tuple[str, ...]
    leaves: tuple[str, ...]
    max_parents: Mapping[str, int]

    def __init__(
        self,
        *,
        require: str | Iterable[LinkLike] = (),
        forbid: str | Iterable[LinkLike] = (),
        allow: str | Iterable[LinkLike] | None = None,
        tiers: Iterable[str | Iterable[object]] = (),
        roots: str | Iterable[object] = (),
        leaves: str | Iterable[object] = (),
        max_parents: Mapping[Any, int] | None = None,
    ) -> None:
        vars(self).update(
            require=tuple(dict.fromkeys(map(_link, _items("require", require)))),
            forbid=tuple(dict.fromkeys(map(_link, _items("forbid", forbid)))),
            allow=None if allow is None else _allowed(allow),
            tiers=_tiers(tiers),
            roots=_names("roots", roots),
            leaves=_names("leaves", leaves),
            max_parents=_limits({} if max_parents is None else max_parents),
        )

    @property
    def names(self) -> tuple[str, ...]:
        """The variables that it speaks of."""
        links = self.require + self.forbid + (self.allow or ())
        ends = [name for link in links for name in (link.tail, link.head)]
        tiered = [name for tier in self.tiers for name in tier]
        return tuple(dict.fromkeys([*ends, *tiered, *self.roots, *self.leaves, *self.max_parents]))

    def to_dict(self) -> dict[str, Any]:
        """In the plain types of JSON. `Knowledge(**record)` reads it back."""
        record = {
            "require": [list(link) for link in self.require],
            "forbid": [list(link) for link in self.forbid],
            "tiers": [list(tier) for tier in self.tiers],
            "roots": list(self.roots),
            "leaves": list(self.leaves),
            "max_parents": dict(self.max_parents),
        }
        # An empty list of allowed edges is a statement too.
        allowed = {} if self.allow is None else {"allow": [list(link) for link in self.allow]}
        return {key: value for key, value in record.items() if value} | allowed

    def __bool__(self) -> bool:
        return bool(self.names) or self.allow is not None

    def __add__(self, other: "Knowledge") -> "Knowledge":
        if self.tiers and other.tiers and self.tiers != other.tiers:
            raise InputError("the knowledge has two lists of tiers; give them as one")
        limits = sorted([*self.max_parents.items(), *other.max_parents.items()], reverse=True)
        allowed = [each.allow for each in (self, other) if each.allow is not None]
        return Knowledge(
            require=self.require + other.require,
            forbid=self.forbid + other.forbid,
            allow=sum(allowed, ()) if allowed else None,
            tiers=self.tiers or other.tiers,
            roots=self.roots + other.roots,
            leaves=self.leaves + other.leaves,
            max_parents=dict(limits),
        )


def _items(what: str, given: object) -> list[Any]:
    if isinstance(given, str):
        return [given]
    if not isinstance(given, Iterable) or isinstance(given, Mapping) or hasattr(given, "columns"):
        raise InputError(f"{what} takes a list, not {type(given).__name__}")
    return list(given)


def _names(what: str, given: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(str, _items(what, given))))


def _in_order(what: str, given: object) -> list[Any]:
    if isinstance(given, set | frozenset):
        raise InputError(f"{what} takes a list or a tuple, since a set has no order")
    return _items(what, given)


def _link(given: object, kind_of_pair: str = ARROW) -> Link:
    parts = (
        _parts_of_text(given) if isinstance(given, str) else [*map(str, _in_order("a link", given))]
    )
    if len(parts) == 2:
        parts.insert(1, kind_of_pair)
    if len(parts) == 3 and parts[1] in _BACKWARDS:
        parts = [parts[2], _BACKWARDS[parts[1]], parts[0]]
    if len(parts) != 3 or parts[1] not in (ARROW, ADJACENCY, ANCESTOR) or not all(parts):
        raise InputError(
            f"{given!r} is not one link: write A->B for an arrow, A--B for an arrow either way, "
            "or A~>B for a path, in quotes on a command line"
        )
    if parts[0] == parts[2]:
        raise InputError(f"{given!r} links a variable to itself")
    return Link(*parts)


def _allowed(given: object) -> tuple[Link, ...]:
    links = tuple(dict.fromkeys(_link(each, ADJACENCY) for each in _items("allow", given)))
    if paths := [link for link in links if link.kind == ANCESTOR]:
        raise InputError(f"allow lists edges, and {paths[0]} is a path")
    return links


def _parts_of_text(text: str) -> list[str]:
    parts = [part.strip() for part in _MARK.split(text)]
    if len(parts) == 3:
        # As in "A --> B". A name that ends in a dash, such as "CD4-", needs a space after it.
        parts[1] = re.sub(r"-+(?=>)|(?<=<)-+", "-", parts[1]).replace("---", ADJACENCY)
    return parts


def _tiers(given: object) -> tuple[tuple[str, ...], ...]:
    tiers = tuple(_names("a tier", tier) for tier in _in_order("tiers", given))
    seen: set[str] = set()
    for tier in tiers:
        if repeated := seen.intersection(tier):
            raise InputError(f"the knowledge puts {min(repeated)!r} in two tiers")
        seen.update(tier)
    return tiers


def _limits(given: object) -> dict[str, int]:
    if not isinstance(given, Mapping):
        raise InputError("the knowledge's max_parents must map names to limits")
    return {
        str(name): check_whole(f"the parent limit of {name!r}", limit, least=0)
        for name, limit in given.items()
    }
