"""The JSON in which a network is saved."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from imsetlp.data.writing import write_plain
from imsetlp.errors import InputError, check_version
from imsetlp.formats import output_extension


class Format(NamedTuple):
    """`noun` and `command` tell a user what such a file holds, and how to make one."""

    name: str
    version: int
    noun: str
    command: str

    def header(self) -> dict[str, Any]:
        return {"format": self.name, "format_version": self.version}

    def claims(self, record: Mapping[str, Any]) -> bool:
        return bool(record.get("format") == self.name)

    def check(self, record: Mapping[str, Any]) -> None:
        if not self.claims(record):
            raise InputError(f"it is not {self.noun}; `{self.command}` makes one")
        check_version(record["format_version"], self.version)


FITTED = Format("imsetlp-network", 1, "a fitted network", "imsetlp fit")
AVERAGED = Format("imsetlp-averaged-network", 1, "an averaged network", "imsetlp fit --average")


def write_json(path: str | os.PathLike[str], record: Mapping[str, Any]) -> None:
    output_extension(path, [".json"])
    write_plain(Path(path), f"{json.dumps(record)}\n".encode())
