"""Names and states in the files of other programs, most of which take only identifiers.

What a format cannot hold is respelt, and comments in the file list the originals. Other programs
skip the comments, and our readers restore the network as it was.
"""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote

from imsetlp.networks.fixed.discrete import DiscreteNetwork

# One comment is the mark, the variable, perhaps the state, and the original, with colons between.
_MARK = "imsetlp-original-1"
_COMMENT = re.compile(rf"{_MARK}((?::[\w%.~]*){{2,3}})")
# Without these, "<5" and ">5" would look alike.
_SYMBOLS = {"<": "lt", ">": "gt", "=": "eq", "+": "plus", "%": "pct"}
_MINUS_SIGN = re.compile(r"(?<![\w.])[-−](?=\.?\d)|[-−]$")


class Rule(NamedTuple):
    """Which labels a format takes as its names, or as its states."""

    whole: str  # a pattern that such a label matches
    character: str  # a pattern for the characters that it may hold
    reserved: str = "(?!)"  # a pattern for the parts that some reader takes for a keyword
    ignores_case: bool = False

    def allows(self, label: str) -> bool:
        return bool(re.fullmatch(self.whole, label)) and not re.search(self.reserved, label)

    def respelt(self, label: str) -> str:
        """A label that is allowed, and still says what it said."""
        text = "".join(map(self._respelt_character, _MINUS_SIGN.sub("minus", label)))
        text = re.sub(r"[_\s]+", "_", text).strip("_")
        text = re.sub(self.reserved, r"\g<0>_", text)
        return text if self.allows(text) else f"x{text}"

    def _respelt_character(self, character: str) -> str:
        if re.fullmatch(self.character, character):
            return character
        if not character.isalnum():
            return _SYMBOLS.get(character, "_")
        unaccented = re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", character))
        return unaccented or {"ß": "ss"}.get(character, f"u{ord(character):04x}")


class Spelling(NamedTuple):
    """What each name, and each state of each variable, becomes."""

    names: dict[str, str]
    states: dict[str, dict[str, str]]

    @classmethod
    def under(
        cls, states: Mapping[str, Iterable[str]], of_names: Rule, of_states: Rule
    ) -> "Spelling":
        return cls(_spelt(states, of_names), {v: _spelt(states[v], of_states) for v in states})

    @classmethod
    def restoring(cls, network: DiscreteNetwork, text: str) -> "Spelling":
        """Back from the labels of a network, to the originals that its file lists."""
        listed = (tuple(map(unquote, found.split(":")[1:])) for found in _COMMENT.findall(text))
        original = {fields[:-1]: fields[-1] for fields in listed}
        names = {name: original.get((name,), name) for name in network.names}
        if len(set(names.values())) < len(names):  # The file was edited, and its comments were not.
            names = {name: name for name in names}
        states = {v: {s: original.get((v, s), s) for s in network.states[v]} for v in names}
        return cls(names, states)

    def applied_to(self, network: DiscreteNetwork) -> DiscreteNetwork:
        if not self.changes():
            return network
        new = self.names
        return DiscreteNetwork(
            {new[name]: [new[parent] for parent in network.parents[name]] for name in new},
            {new[name]: self.states[name].values() for name in new},
            {new[name]: network.tables[name] for name in new},
        )

    def changes(self) -> list[tuple[str, ...]]:
        """(new name, old name) for a variable, and (new name, new state, old state) for a state."""
        names = [(new, old) for old, new in self.names.items()]
        states = [
            (self.names[v], new, old) for v in self.names for old, new in self.states[v].items()
        ]
        return [change for change in (*names, *states) if change[-2] != change[-1]]

    def comments(self) -> list[str]:
        """Single words, which no reader can take for syntax. XML forbids "--" in a comment."""
        encoded = ([quote(label, safe="") for label in change] for change in self.changes())
        return [f"{_MARK}:{':'.join(fields).replace('-', '%2D')}" for fields in encoded]


def _spelt(labels: Iterable[str], rule: Rule) -> dict[str, str]:
    """Distinct spellings. The labels that are allowed as they stand have the first choice."""
    spelling = dict.fromkeys(labels, "")
    folded = str.casefold if rule.ignores_case else str
    taken: set[str] = set()
    for label in sorted(spelling, key=rule.allows, reverse=True):
        first = label if rule.allows(label) else rule.respelt(label)
        numbered = (rule.respelt(f"{first}_{number}") for number in itertools.count(2))
        candidates = itertools.chain([first], numbered)
        spelling[label] = next(each for each in candidates if folded(each) not in taken)
        taken.add(folded(spelling[label]))
    return spelling
