"""Reading the keys of a study file, with a message for every mistake."""

import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from imsetlp.errors import InputError, located
from imsetlp.names import nearest_name

Item = TypeVar("Item")


def check_known(what: str, name: object, known: Collection[str]) -> str:
    if isinstance(name, str) and name in known:
        return name
    nearest = nearest_name(str(name), known)
    advice = f"did you mean {nearest!r}?" if nearest else f"there are {', '.join(known)}"
    raise InputError(f"there is no {what} {name!r}; {advice}")


def table_of(given: object, keys: Collection[str]) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f"expected a table of keys, not {given!r}")
    return {check_known("key", key, keys): value for key, value in given.items()}


def list_of(key: str, given: object, read: Callable[[Any], Item]) -> list[Item]:
    """One value stands for a list of one."""
    items = given if isinstance(given, list) else [given]
    if not items:
        raise InputError(f"{key} is empty")
    with located(key):
        return [read(item) for item in items]


def check_distinct(what: str, names: list[Any], advice: str = "") -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise InputError(f"{what} {name!r} is given twice{advice}")
        seen.add(name)


def text_of(key: str, given: object) -> str:
    if not isinstance(given, str) or not given.strip() or "\0" in given:
        raise InputError(f"{key} must be text, not {given!r}")
    return given


def path_of(key: str, given: object, folder: Path) -> Path:
    # Unlike Path.expanduser, this does not raise on a file's name that begins with "~".
    return folder / os.path.expanduser(text_of(key, given))  # noqa: PTH111
