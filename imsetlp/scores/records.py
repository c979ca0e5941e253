"""A criterion's parameters as they stand in a saved result."""

import os
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from imsetlp.scores.structure import StructurePrior

# The only key of a parameter that is named but not saved. Its value is a file's name or a digest.
NOT_SAVED = "not_saved"
# The keys of a criterion's record that are not its parameters.
REMARKS = ("name", "score_equivalent", "forbidden_arrows", "description")


def recorded(value: Any) -> Any:
    """Numbers stand whole; a file, a table, a network or a function is only identified."""
    if isinstance(value, float | str | bool):
        return value
    if isinstance(value, StructurePrior):
        return value.settings()
    if isinstance(value, Mapping) and all(isinstance(item, float) for item in value.values()):
        return dict(value)
    if isinstance(value, Mapping) and all(map(_are_labels, value.values())):
        return {name: list(labels) for name, labels in value.items()}
    return {NOT_SAVED: _identity(value)}


def is_not_saved(record: object) -> bool:
    return isinstance(record, dict) and isinstance(record.get(NOT_SAVED), str)


def _are_labels(value: object) -> bool:
    return isinstance(value, tuple) and all(isinstance(item, str) for item in value)


def _identity(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return str(value)
    if isinstance(value, pd.DataFrame | pd.Series):
        digest = zlib.crc32(np.sort(pd.util.hash_pandas_object(value).to_numpy()).tobytes())
        return f"a table with the digest {digest:08x}"
    return str(getattr(value, "__qualname__", f"a {type(value).__name__}"))
