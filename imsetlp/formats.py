"""Reading a saved object from a JSON file."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from imsetlp.data.files import contents
from imsetlp.errors import InputError, located

Loaded = TypeVar("Loaded")


def load_json(path: str | os.PathLike[str], build: Callable[[Any], Loaded], what: str) -> Loaded:
    """What `build` makes of the file's JSON, with any fault as one line that names the file."""
    with located(path):
        try:
            return build(json.loads(contents(Path(path))))
        except InputError:
            raise
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
            raise InputError(f"it is not {what}, or it is damaged") from None
