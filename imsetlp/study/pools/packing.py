"""A call as bytes that another machine can run, with the files that it names."""

import dataclasses
import functools
import hashlib
import io
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

from imsetlp.scores.criterion import Criterion


class Files(dict[Path, bytes]):
    """Each file as it was when first asked for, so that a later edit reaches no task."""

    def __missing__(self, path: Path) -> bytes:
        return self.setdefault(path, path.read_bytes())

    def packed(self, function: Callable[..., object], *arguments: object) -> bytes:
        """A call, with the contents of every Path in it, so that it needs no shared disk."""
        _Packer(stream := io.BytesIO(), self).dump(functools.partial(function, *arguments))
        return stream.getvalue()


class _Packer(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, files: Files) -> None:
        super().__init__(stream)
        self._files = files

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Path):
            return _unpacked_file, (value.name, self._files[value])
        if isinstance(value, Criterion):  # Its parameters travel, and not what it has cached.
            return functools.partial(type(value), **parameters_of(value)), ()
        return NotImplemented


def digest(*parts: bytes) -> str:
    """A short fingerprint. Saved rows hold these, so the recipe must not change."""
    of_parts = b"".join(hashlib.sha256(part).digest() for part in parts)
    return hashlib.sha256(of_parts).hexdigest()[:16]


def parameters_of(criterion: Criterion) -> dict[str, Any]:
    return {field.name: getattr(criterion, field.name) for field in dataclasses.fields(criterion)}


def _unpacked_file(name: str, content: bytes) -> Path:
    """A copy under the worker's own folder."""
    folder = Path(digest(content)).absolute()
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    return folder / name
