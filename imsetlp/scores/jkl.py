"""Local scores in .jkl files, the format that GOBNILP and its peers exchange.

The number of variables; then for each its name and its number of parent sets; then for each set its
score, its size and its members. Any white space separates them.

GOBNILP and pygobnilp allow no comments and no quoting, and blip takes only numbers as names. So
when variables are numbered, their names go into a second file, which ends in .jkl.names.
"""

import hashlib
import itertools
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

import numpy as np

from imsetlp.data.files import contents, decoded, extension
from imsetlp.data.labels import quoted
from imsetlp.errors import InputError, located
from imsetlp.formats import SCORE_NAMES, json_text, load_json
from imsetlp.names import in_order, places
from imsetlp.runtime.files import write_atomically
from imsetlp.scores.families import MOST_VARIABLES, LocalScores, any_network, sorted_families

Value = TypeVar("Value")

_PLAIN_NAME = re.compile(r"[^\s#]\S*")
_OPENING_COMMENTS = re.compile(r"(?:\s*#.*)+")
_COMMENT = re.compile(r"(?m)^[ \t]*#(?!\S*[ \t]+\d+\s*$).*")
# Version 0.3 percent-encoded names with white space, and ended such a file with this line.
_ENCODED = "#imsetlp-percent-encoded-names-1"
# Enough of a file to get past its comments and see its first parent set.
_HEAD_BYTES = 2**16


def holds_local_scores(path: Path) -> bool:
    """Whether a file is named .jkl, or under any other name begins as such a file does."""
    if extension(path) == ".jkl":
        return True
    # A pipe can be read only once, and a large table should not be unpacked twice.
    if extension(path) in (".csv", ".tsv") or not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name)
        return False
    try:
        with path.open("rb") as stream:
            compressed = extension(path) != path.suffix.lower()
            head = contents(path)[:_HEAD_BYTES] if compressed else stream.read(_HEAD_BYTES)
        lines = (line.split() for line in head.decode("utf-8-sig", "replace").splitlines())
        (variables,), (_, sets), (score, size, *parents) = itertools.islice(
            (words for words in lines if words and not words[0].startswith("#")), 3
        )
        float(score)
        return variables.isdecimal() and sets.isdecimal() and int(size) == len(parents)
    except (OSError, ValueError):  # The reader of tables will say what is wrong with it.
        return False


def write_jkl(scores: LocalScores, path: Path, *, numbered: bool = False) -> None:
    """Write the exact scores. Variables are numbered if asked, or if a name is not one word."""
    names = scores.names
    if numbered or not all(_PLAIN_NAME.fullmatch(name) for name in names):
        scores = LocalScores(tuple(map(str, range(len(names)))), scores.families)
    text = format_jkl(scores)
    if scores.names != names:
        record = {**SCORE_NAMES.header(), "names": names, "scores_sha256": _digest(text)}
        write_atomically(_names_file(path), json_text(record).encode())
    write_atomically(path, text.encode())


def read_jkl(path: Path, encoding: str | None = None) -> LocalScores:
    """The scores in a file, under the names that `write_jkl` left beside it, if it did."""
    with located(path):
        text = decoded(contents(path), encoding)
    names: list[str] = []
    if _names_file(path).is_file():
        names, digest = load_json(_names_file(path), _names_and_digest, SCORE_NAMES.noun)
        if digest != _digest(text):  # Other scores have since been saved under this name.
            names = []
    with located(path):
        return parse_jkl(text, {str(number): name for number, name in enumerate(names)})


def _names_file(path: Path) -> Path:
    packed = extension(path) != path.suffix.lower()
    return path.with_name(f"{path.stem if packed else path.name}.names")


def _names_and_digest(record: Any) -> tuple[list[str], str]:
    SCORE_NAMES.check(record)
    return [str(name) for name in record["names"]], record["scores_sha256"]


def _digest(text: str) -> str:
    """It does not depend on how the lines end."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()


def format_jkl(scores: LocalScores) -> str:
    """The text of a file, for names that are single words."""
    families, names = scores.families, scores.names
    lines = [str(families.n)]
    for name, (first, end) in zip(names, itertools.pairwise(families.start), strict=True):
        lines.append(f"{name} {end - first}")
        for family in range(first, end):
            parents = [names[parent] for parent in families.parents_of(family)]
            lines.append(" ".join([str(families.score[family]), str(len(parents)), *parents]))
    return "\n".join(lines) + "\n"


def parse_jkl(text: str, renaming: Mapping[str, str] | None = None) -> LocalScores:
    """The scores in the text of a file. `renaming` maps its names to those to use."""
    words = _Words(_without_comments(text.replace("\r\n", "\n").replace("\r", "\n")))
    if text.rstrip().endswith(_ENCODED):
        words.words = [unquote(word) for word in words.words]
    n = words.take(_count, "the number of variables")
    if not 0 < n <= MOST_VARIABLES:
        raise words.error(f"there must be 1 to {MOST_VARIABLES:,} variables, not {n}")
    blocks: dict[str, tuple[list[float], list[list[str]]]] = {}
    for _ in range(n):
        name = words.take(str, "the name of a variable")
        if name in blocks:
            raise words.error(f"the variable {name!r} is listed twice")
        blocks[name] = _read_block(words, name)
    if words.position < len(words.words):
        words.position += 1
        raise words.error(f"the file goes on after its {n} variables")
    if renaming:
        blocks = {
            renaming.get(name, name): (scores, [[renaming.get(p, p) for p in own] for own in sets])
            for name, (scores, sets) in blocks.items()
        }
    return _local_scores(blocks)


def _without_comments(text: str) -> str:
    """The lines keep their numbers. After the first number, "#cars 2" is a variable's heading."""
    opening = _OPENING_COMMENTS.match(text)
    start = opening.end() if opening else 0
    return "\n" * text.count("\n", 0, start) + _COMMENT.sub("", text[start:])


def check_admits_a_dag(scores: LocalScores, limited: bool) -> None:
    if stuck := [scores.names[v] for v in np.flatnonzero(any_network(scores.families) < 0)]:
        within = " within the parent limit" if limited else ""
        raise InputError(
            f"it admits no DAG{within}: each of {quoted(stuck)} needs a parent among them"
        )


class _Words:
    def __init__(self, text: str) -> None:
        self.text, self.words, self.position = text, text.split(), 0

    def take(self, convert: Callable[[str], Value], expected: str) -> Value:
        self.position += 1
        if self.position > len(self.words):
            raise self.error(f"the file ends where {expected} should follow")
        try:
            return convert(self.words[self.position - 1])
        except ValueError:
            word = self.words[self.position - 1]
            raise self.error(f"expected {expected}, not {word[:40]!r}") from None

    def error(self, cause: str) -> InputError:
        """An error at the last word taken."""
        taken = itertools.islice(re.finditer(r"\S+", self.text), self.position)
        line = self.text.count("\n", 0, max((word.start() for word in taken), default=0)) + 1
        return InputError(f"line {line}: {cause}")


def _count(word: str) -> int:
    if not word.isdecimal():
        raise ValueError
    return int(word)


def _score(word: str) -> float:
    if not abs(score := float(word)) < 1e100:
        raise ValueError
    return score


def _read_block(words: _Words, name: str) -> tuple[list[float], list[list[str]]]:
    count = words.take(_count, f"the number of parent sets of {name!r}")
    if count == 0:
        raise words.error(f"it admits no DAG: {name!r} has no parent set")
    scores, parent_sets = [], []
    a_score, a_size = f"a finite score for {name!r}", f"the size of a parent set of {name!r}"
    for _ in range(count):
        scores.append(words.take(_score, a_score))
        size = words.take(_count, a_size)
        parent_sets.append(words.words[words.position : words.position + size])
        words.position += size
        if words.position > len(words.words):
            raise words.error(f"the file ends within a parent set of {name!r}")
    return scores, parent_sets


def _local_scores(blocks: dict[str, tuple[list[float], list[list[str]]]]) -> LocalScores:
    names = in_order(blocks)
    n, index = len(names), places(names)
    child = np.repeat(np.arange(n), [len(blocks[name][0]) for name in names])
    score = np.concatenate([blocks[name][0] for name in names])
    parent_sets = [members for name in names for members in blocks[name][1]]
    sizes = np.fromiter(map(len, parent_sets), np.int64)
    if sizes.max() >= n:
        raise InputError(f"a parent set of {names[child[sizes.argmax()]]!r} has too many members")
    parents = np.full((len(child), max(1, sizes.max())), n)
    parents[np.arange(parents.shape[1]) < sizes[:, None]] = [
        index.get(member, -1) for members in parent_sets for member in members
    ]
    parents.sort(axis=1)
    for wrong, cause in (
        (parents < 0, "names a variable that the file does not list"),
        (parents == child[:, None], "holds the variable itself"),
        ((parents[:, 1:] == parents[:, :-1]) & (parents[:, 1:] < n), "holds a parent twice"),
    ):
        if wrong.any():
            family = wrong.any(axis=1).argmax()
            members = " ".join(parent_sets[family])
            raise InputError(f"the parent set {members!r} of {names[child[family]]!r} {cause}")
    # Ties must not depend on the order of the file: smaller sets come first.
    order = np.lexsort((*parents.T, sizes))
    return LocalScores(names, sorted_families(n, child[order], parents[order], score[order])[0])
