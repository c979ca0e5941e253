"""Knowledge from a file: Tetrad's format, a table of arrows, or JSON."""

import dataclasses
import json
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

from imsetlp.data.files import contents, decoded
from imsetlp.errors import InputError, check_choice, located
from imsetlp.knowledge.arrow_lists import Role, from_arrow_list
from imsetlp.knowledge.constraints import Constraints
from imsetlp.knowledge.statements import Knowledge
from imsetlp.knowledge.tetrad import from_tetrad, is_tetrad


def read_knowledge(
    path: str | os.PathLike[str], names: Iterable[str], role: Role | None = None
) -> Knowledge:
    """Read a knowledge file. Its content says which format it has.

    Args:
        path: A file in Tetrad's format, a from/to table, or the JSON of `Knowledge.to_dict()`.
        names: The variables, against which names are checked and wildcards matched.
        role: "require" for a table that is a whitelist, "forbid" for a blacklist, and "allow" for
            a superstructure, which lists the only edges allowed.

    >>> _ = Path("whitelist.csv").write_text("from,to\\nsmoke,tar\\n")
    >>> read_knowledge("whitelist.csv", ["smoke", "tar"], role="require").to_dict()
    {'require': [['smoke', '->', 'tar']]}
    """
    if role is not None:
        check_choice("role", role, get_args(Role))
    with located(path):
        return _knowledge_in(_text_of(contents(Path(path))), tuple(map(str, names)), role)


def _text_of(content: bytes) -> str:
    try:
        text = decoded(content, None)
    except InputError:  # Its advice is for the options of a table of data.
        raise InputError("it is not plain text; save it as CSV or text, in UTF-8") from None
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def _knowledge_in(text: str, names: tuple[str, ...], role: Role | None) -> Knowledge:
    is_json = text.lstrip().startswith("{")
    if not (is_json or is_tetrad(text)):
        return from_arrow_list(text, names, role)
    if role is not None:
        raise InputError("it is not a from/to table; give it with --knowledge (knowledge=)")
    return _from_json(text, names) if is_json else from_tetrad(text, names)


def _from_json(text: str, names: tuple[str, ...]) -> Knowledge:
    try:
        record = json.loads(text, object_pairs_hook=_each_key_once)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: it is not JSON: {error.msg}") from None
    except RecursionError:
        raise InputError("its JSON is nested too deeply") from None
    keys = [field.name for field in dataclasses.fields(Knowledge)]
    if unknown := [key for key in record if key not in keys]:
        raise InputError(f"it has the key {unknown[0]!r}, and knowledge has only {', '.join(keys)}")
    knowledge = Knowledge(**record)
    Constraints.of(knowledge, names)  # So that a misspelt name is reported with its file.
    return knowledge


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise InputError(f"it has the key {key!r} {count} times; join them")
    return dict(pairs)
