"""Every format that imsetlp saves: its name and version, and how its files are checked.

A format keeps its version when it gains an optional key. One whose meaning changes gets the next
version here, and its reader migrates the earlier ones. docs/formats.md lists them for users.
"""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from operator import methodcaller
from pathlib import Path
from typing import Any, Self, TypeVar, dataclass_transform

import msgspec

from imsetlp.data.files import contents
from imsetlp.data.writing import check_plain
from imsetlp.errors import InputError, located
from imsetlp.runtime.extras import needing

Loaded = TypeVar("Loaded")
JsonObject = dict[str, Any]


@dataclass(frozen=True)
class Format:
    """One kind of file. `noun` and `command` tell a user what it holds and how to make one."""

    name: str
    version: int
    noun: str
    command: str | None = None

    @property
    def mark(self) -> str:
        """The name and version in one string, for a comment or a metadata field."""
        return f"{self.name} {self.version}"

    def header(self) -> dict[str, Any]:
        """The keys with which a JSON record of this format begins."""
        return {"format": self.name, "format_version": self.version}

    def claims(self, record: object) -> bool:
        """Whether parsed JSON says that it is of this format, in any version."""
        return isinstance(record, Mapping) and record.get("format") == self.name

    def check(self, record: Any) -> int:
        """The record's version. Another format is refused, and so is a version to come."""
        if not self.claims(record):
            remedy = f"; `{self.command}` makes one" if self.command else ""
            raise InputError(f"it is not {self.noun}{remedy}")
        return self.check_version(record.get("format_version"))

    def check_version(self, found: object) -> int:
        """The version, if it is this one or an earlier one."""
        if type(found) is not int or found < 1:
            raise InputError(f"it is damaged: its format has version {found!r:.20}")
        if found > self.version:
            raise InputError(f"its format has version {found!r:.20}; upgrade imsetlp")
        return found


RESULT = Format("imsetlp-result", 2, "a result", "imsetlp learn -o FILE.json")
CERTIFICATE = Format("imsetlp-certificate", 2, "a certificate", "imsetlp learn --certificate FILE")
DATA_VECTOR = Format("imsetlp-data-vector", 1, "a data vector", "imsetlp vector")
FITTED_NETWORK = Format("imsetlp-network", 2, "a fitted network", "imsetlp fit")
AVERAGED_NETWORK = Format(
    "imsetlp-averaged-network", 2, "an averaged network", "imsetlp fit --average"
)
EVALUATION = Format("imsetlp-evaluation", 1, "a graph's score", "imsetlp score")
BOOTSTRAP = Format("imsetlp-bootstrap", 1, "a bootstrap", "imsetlp bootstrap -o FILE.json")
COMPARISON = Format("imsetlp-comparison", 1, "a comparison", "imsetlp compare -o FILE.json")
STUDY_FILE = Format("imsetlp-study", 1, "a study file")  # Users write it, and give no name.
STUDY_RUN = Format("imsetlp-study-run", 1, "the row of a run", "imsetlp study")
RELAXATION = Format("imsetlp-relaxation", 1, "a linear relaxation", "imsetlp relax")
SUITE = Format("imsetlp-suite", 1, "the manifest of a suite", "imsetlp suite")
SOLUTION = Format("imsetlp-solution", 1, "a solver's solution", "imsetlp solution")
SCORE_NAMES = Format("imsetlp-score-names", 1, "the names of a .jkl file", "imsetlp export")

# Marks inside files of other programs' formats.
MODEL = Format("imsetlp-model", 1, "a model that imsetlp exported", "imsetlp export")
GRAPH = Format("imsetlp-graph", 1, "a graph")
REPORT = Format("imsetlp-report", 1, "a report")


# An arrow's ends are saved as "from" and "to", but `from` cannot name an attribute.
_KEYS = {"tail": "from", "head": "to"}


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Record(dict[str, Any]):
    """A JSON object whose keys can also be read as typed attributes, as SciPy's results can.

    A subclass declares its fields as a dataclass does. A field with the default None is optional:
    where it is not given, it has no key.

    >>> class Link(Record):
    ...     tail: str
    ...     weight: float | None = None
    >>> link = Link(tail="rain")
    >>> link, link.tail, link.weight
    ({'from': 'rain'}, 'rain', None)
    """

    def __init_subclass__(cls) -> None:
        cls._optional = cls.__annotations__.keys() & vars(cls).keys()  # type: ignore[attr-defined]
        for name in cls.__annotations__:
            setattr(cls, name, property(methodcaller("get", _KEYS.get(name, name))))

    def __init__(self, saved: Any = (), /, **fields: Any) -> None:
        super().__init__(saved, **{_KEYS.get(name, name): value for name, value in fields.items()})

    @classmethod
    def from_dict(cls, saved: Any) -> Self:
        """The record that parsed JSON holds, checked against the fields. Other keys are kept."""
        checked = msgspec.convert(saved, _schema(cls), dec_hook=_nested_record)
        known = {name: getattr(checked, name) for name in cls.__annotations__}
        return cls(saved, **{name: known[name] for name in known if _KEYS.get(name, name) in saved})


@cache
def _schema(kind: Any) -> type[msgspec.Struct]:
    fields = [
        (name, hint, None) if name in kind._optional else (name, hint)
        for name, hint in kind.__annotations__.items()
    ]
    return msgspec.defstruct(kind.__name__, fields, kw_only=True, rename=_KEYS)


def _nested_record(kind: type[Record], saved: Any) -> Record:
    try:
        return kind.from_dict(saved)
    except msgspec.ValidationError as error:
        raise ValueError(error) from None  # To this, msgspec adds the place in the outer record.


def output_extension(path: str | os.PathLike[str], known: Sequence[str]) -> str:
    """Which of the known extensions an output has. Every writer asks this before its work starts.

    Any other is refused, since it names a file of another kind, which would be lost. A name with
    no extension, such as /dev/stdout, gets the first.

    >>> output_extension("Garden.SVG", (".json", ".svg"))
    '.svg'
    """
    check_plain(Path(path))
    extension = Path(path).suffix.lower() or known[0]
    if extension not in known:
        choices = f"{', '.join(known[:-1])} or {known[-1]}".removeprefix(" or ")
        raise InputError(
            f"{path}: this cannot be saved as {extension}; the name must end in {choices}"
        )
    if extension in (".png", ".pdf"):
        with needing("plot"):
            import matplotlib  # noqa: F401
    return extension


def load_json(path: str | os.PathLike[str], build: Callable[[Any], Loaded], what: str) -> Loaded:
    """What `build` makes of the file's JSON, with any fault as one line that names the file."""
    with located(path):
        try:
            return build(json.loads(contents(Path(path))))
        except InputError:
            raise
        except msgspec.ValidationError as error:
            raise InputError(f"it is damaged: {error}") from None
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
            raise InputError(f"it is not {what}, or it is damaged") from None


def json_text(record: Mapping[str, Any] | list[Any]) -> str:
    """A record as indented, strictly valid JSON."""
    return json.dumps(record, indent=2, allow_nan=False)
