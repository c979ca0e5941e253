"""Tetrad's knowledge format: sections of tiers, arrows, and groups of arrows."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import combinations, takewhile
from typing import NamedTuple

from imsetlp.errors import InputError, located
from imsetlp.graphs import Arrow
from imsetlp.knowledge.arrow_lists import arrows_between, variable
from imsetlp.knowledge.statements import Knowledge

_TIERS, _MORE_TIERS = "addtemporal", "tierstructure"
_PAIRS, _GROUPS = ("forbiddirect", "requiredirect"), ("forbiddengroup", "requiredgroup")
_SECTIONS = (_TIERS, _MORE_TIERS, *_PAIRS, *_GROUPS)
_HEADING = re.compile(rf"^[^\S\n]*(/knowledge|{'|'.join(_SECTIONS)})\b(.*)", re.I | re.M)
_TIER = re.compile(r"\s*([0-9]{1,9})([*-]*)(?:[\s,]+(.*))?")
_COMMENTS = ("//", "#")
# A word is quoted, or else runs up to the next delimiter.
_SPACED_WORD = re.compile(r'"([^"]*)"|([^\s,]+)')
_COMMA_WORD = re.compile(r'"([^"]*)"|([^\s,][^,]*)')


class _Section(NamedTuple):
    kind: str
    lines: dict[int, str]


@dataclass
class _Tier:
    members: list[str] = field(default_factory=list)
    marks: str = ""


def is_tetrad(text: str) -> bool:
    return _HEADING.search(text) is not None


def from_tetrad(text: str, names: tuple[str, ...]) -> Knowledge:
    commas = re.search(r"(?im)^\s*/knowledge\b.*comma", text)
    reader = _Reader(names, _COMMA_WORD if commas else _SPACED_WORD)
    require: list[Arrow] = []
    forbid: list[Arrow] = []
    temporal: dict[int, str] = {}
    for kind, lines in _sections(text, reader):
        required = kind.startswith("require")
        if kind == _TIERS:
            temporal |= lines
        elif kind == _MORE_TIERS:
            tiers = reader.tiers(lines)
            forbid += [*_backward_arrows(tiers), *_marked_arrows(tiers)]
        else:
            read = reader.pairs if kind in _PAIRS else reader.groups
            (require if required else forbid).extend(read(lines, required))
    tiers = reader.tiers(temporal)
    return Knowledge(
        require=require,
        forbid=[*forbid, *_marked_arrows(tiers)],
        tiers=[tier.members for tier in tiers.values() if tier.members],
    )


@dataclass(frozen=True)
class _Reader:
    names: Collection[str]
    word: re.Pattern[str]

    def words(self, line: str) -> list[str]:
        words = (quoted or bare.strip() for quoted, bare in self.word.findall(line))
        return list(
            takewhile(lambda word: word in self.names or not word.startswith(_COMMENTS), words)
        )

    def matching(self, *words: str) -> list[str]:
        """The variables that the words name. `*` stands for any text."""
        found = []
        for word in words:
            if "*" not in word or word in self.names:
                found.append(variable(word, self.names))
                continue
            pattern = re.sub(r"[?\[]", r"[\g<0>]", word)
            if not (matches := [name for name in self.names if fnmatch.fnmatchcase(name, pattern)]):
                raise InputError(f"{word!r} matches no variable")
            found += matches
        return found

    def tiers(self, lines: dict[int, str]) -> dict[int, _Tier]:
        """By number, rising. A tier may take several lines."""
        tiers: dict[int, _Tier] = defaultdict(_Tier)
        tier_of: dict[str, int] = {}
        for number, line in lines.items():
            with located(f"line {number}"):
                if not (match := _TIER.fullmatch(line)):
                    raise _not_a_section("a tier's number, as in '1 A B', '2* C' or '3- D'", line)
                index = int(match[1])
                tiers[index].marks += match[2]
                for name in self.matching(*self.words(match[3] or "")):
                    if tier_of.setdefault(name, index) != index:
                        raise InputError(f"{name!r} is in tier {tier_of[name]} already")
                    tiers[index].members.append(name)
        return dict(sorted(tiers.items()))

    def pairs(self, lines: dict[int, str], required: bool) -> Iterator[Arrow]:
        for number, line in lines.items():
            with located(f"line {number}"):
                if len(words := self.words(line)) != 2:
                    raise _not_a_section("two names, in quotes if they hold spaces", line)
                tails, heads = map(self.matching, words)
                yield from arrows_between(tails, heads, required)

    def groups(self, lines: dict[int, str], required: bool) -> Iterator[Arrow]:
        """A line of tails, and then a line of heads."""
        tails: list[str] = []
        for number, line in lines.items():
            with located(f"line {number}"):
                members = self.matching(*self.words(line))
                if tails:
                    yield from arrows_between(tails, members, required)
                tails = [] if tails else members
        if tails:
            raise InputError(f"line {max(lines)}: the group lacks its second line, of the heads")


def _sections(text: str, reader: _Reader) -> list[_Section]:
    sections: list[_Section] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not (words := reader.words(line)):
            continue
        with located(f"line {number}"):
            heading = None if words[0] in reader.names else _HEADING.match(line)
            if heading is None and not sections:
                raise InputError(f"expected one of {', '.join(_SECTIONS)}, not {line[:60]!r}")
            if heading is None:
                sections[-1].lines[number] = line
            elif (kind := heading[1].lower()) in _SECTIONS:
                if kind != _MORE_TIERS and reader.words(heading[2]):  # Only that one has a title.
                    raise InputError(f"{kind} must stand alone on its line")
                sections.append(_Section(kind, {}))
    return sections


def _not_a_section(expected: str, line: str) -> InputError:
    return InputError(f"expected a section's name or {expected}, not {line.strip()[:60]!r}")


def _backward_arrows(tiers: dict[int, _Tier]) -> Iterator[Arrow]:
    for earlier, later in combinations(tiers.values(), 2):
        yield from arrows_between(later.members, earlier.members, required=False)


def _marked_arrows(tiers: dict[int, _Tier]) -> Iterator[Arrow]:
    """`*` forbids the arrows within a tier, and `-` those that skip the next one."""
    for index, tier in tiers.items():
        for other, heads in tiers.items():
            if ("*" in tier.marks and other == index) or ("-" in tier.marks and other > index + 1):
                yield from arrows_between(tier.members, heads.members, required=False)
