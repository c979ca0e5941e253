"""The study file: its schema, and one clear line for each mistake in it."""

import os
import re
import sys
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from imsetlp.data import ReadingOptions
from imsetlp.data.files import contents, decoded
from imsetlp.errors import InputError, located
from imsetlp.formats import STUDY_FILE
from imsetlp.names import nearest_name

MOST_RUNS = 1_000_000

Item = TypeVar("Item")
Schema = TypeVar("Schema", bound=Struct)
Keys = dict[str, Any]
Text = Annotated[str, Meta(min_length=1, pattern=r"^[^\x00]*$")]
Count = Annotated[int, Meta(ge=1)]
Amount = Annotated[float, Meta(gt=0, le=sys.float_info.max)]
Seeds = Annotated[list[Annotated[int, Meta(ge=0)]], Meta(min_length=1)]
Texts = Annotated[list[Text], Meta(min_length=1)]

# msgspec's words for types, and TOML's.
_TYPE_WORDS = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


class ProblemKeys(Struct, kw_only=True):
    """The keys that stand at the top of the file, or in a [[data]] table for that data alone."""

    criteria: Text | Keys | list[Text | Keys] = []
    max_parents: int | str = "auto"
    knowledge: Text | Keys | None = None
    seeds: Annotated[int, Meta(ge=1, le=MOST_RUNS)] | Seeds = 1


class DataTable(ProblemKeys, kw_only=True):
    """A [[data]] table. Its options for reading a file are gathered under `reading`."""

    file: Text | None = None
    network: Text | None = None
    random: Keys | None = None
    name: Text | None = None
    rows: Count | Annotated[list[Count], Meta(min_length=1)] | None = None
    truth: Text | None = None
    reading: Keys = {}


class ProgramTable(Struct, kw_only=True, frozen=True):
    """A [[programs]] table."""

    name: Text
    command: Annotated[tuple[Text, ...], Meta(min_length=1)]
    input: Literal["jkl", "mps", "lp"] = "jkl"
    family: Text | None = None
    optimal: Text | None = None


class StudyFile(ProblemKeys, kw_only=True):
    format_version: int = 1
    title: Text | None = None
    methods: Text | list[Text] | None = None
    formulations: Text | Texts | None = None
    solvers: Text | Texts | None = None
    time_limit: Amount = 600.0
    memory_limit_mb: Amount = 4000.0
    threads: Count = 1
    data: list[Keys] = []
    programs: list[Keys] = []


def read_study_file(path: Path) -> tuple[StudyFile, list[DataTable]]:
    """The file's top, and its [[data]] tables with what they inherit from it."""
    try:
        keys = tomllib.loads(decoded(contents(path), None))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"it is not TOML: {error}") from None
    STUDY_FILE.check_version(keys.get("format_version", 1))
    if not isinstance(keys.get("data"), list) or not keys["data"]:
        raise InputError("it needs at least one table headed [[data]]")
    study = converted(keys, StudyFile)
    inherited = {key: keys[key] for key in ProblemKeys.__struct_fields__ if key in keys}
    tables = []
    for number, own in enumerate(study.data, 1):
        with located(f"[[data]] number {number}"):
            tables.append(_data_table(inherited | own))
    return study, tables


def listed(given: Item | list[Item]) -> list[Item]:
    """One value stands for a list of one."""
    return given if isinstance(given, list) else [given]


def check_known(what: str, name: object, known: Collection[str]) -> str:
    if isinstance(name, str) and name in known:
        return name
    nearest = nearest_name(str(name), known)
    advice = f"did you mean {nearest!r}?" if nearest else f"there are {', '.join(known)}"
    raise InputError(f"there is no {what} {name!r}; {advice}")


def check_keys(table: Keys, known: Collection[str]) -> Keys:
    """Refuse an unknown key, and suggest the nearest known one, which msgspec would not."""
    return {check_known("key", key, known): value for key, value in table.items()}


def path_in(folder: Path, given: str) -> Path:
    # Unlike Path.expanduser, this does not raise on a file's name that begins with "~".
    return folder / os.path.expanduser(given)  # noqa: PTH111


def _data_table(keys: Keys) -> DataTable:
    own = [key for key in DataTable.__struct_fields__ if key != "reading"]
    misplaced = [key for key in keys if key in StudyFile.__struct_fields__ and key not in own]
    if misplaced:
        raise InputError(
            f"{misplaced[0]} is for the whole study, so it goes above the first [[data]]"
        )
    check_keys(keys, [*own, *ReadingOptions.__annotations__])
    reading = {key: value for key, value in keys.items() if key not in own}
    return converted(
        {key: keys[key] for key in own if key in keys} | {"reading": reading}, DataTable
    )


def converted(keys: Keys, schema: type[Schema]) -> Schema:
    """A table of the file, checked against its schema."""
    try:
        return msgspec.convert(check_keys(keys, schema.__struct_fields__), schema)
    except msgspec.ValidationError as error:
        complaint, _, place = str(error).partition(" - at `$.")
        complaint = re.sub("`(.*?)`", _in_words, complaint)
        message = f"{place.rstrip('`')}: {complaint[0].lower()}{complaint[1:]}"
        raise InputError(message.removeprefix(": ")) from None


def _in_words(types: re.Match[str]) -> str:
    names = [name for name in types[1].split(" | ") if name != "null"]
    return " or ".join(_TYPE_WORDS.get(name, name) for name in names)
