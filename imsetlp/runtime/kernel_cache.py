"""numba's cache on disk, made to bear full disks, read-only folders and several processes."""

import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core import caching, event

from imsetlp.runtime.compiling import COMPILE_CLOCK

# No kernel takes this long to compile, so the process that holds its lock has stalled.
_LONGEST_WAIT_SECONDS = 60


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """The cache of one kernel. Whatever goes wrong with the files costs only a compilation."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._lock: Any = None

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or else None, with the lock held until `save_overload`."""
        if found := _load(self._opened(_ReadOnlyCache), signature, context):
            return found
        if (cache := self._writable) is None:
            return None
        if found := _load(cache, signature, context):
            return found
        self._wait_for_lock(cache)
        if found := _load(cache, signature, context):
            self._lock.release(force=True)
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if (cache := self._writable) is None:
            return
        try:
            _clear_if_outdated(cache)
            cache.save_overload(signature, compiled)
        except Exception:
            # The index is written first, and must not point to code that was never saved.
            with contextlib.suppress(OSError):
                _index_of(cache).unlink()
        finally:
            self._lock.release(force=True)

    @functools.cached_property
    def _writable(self) -> Any:
        return self._opened(caching.FunctionCache)

    def _opened(self, kind: Any) -> Any:
        """None if there is no folder for it."""
        with contextlib.suppress(RuntimeError):
            return kind(self._function)

    def _wait_for_lock(self, cache: Any) -> None:
        """Another process may be compiling this very kernel."""
        from filelock import FileLock

        path = _index_of(cache).with_suffix(".lock")
        self._lock = self._lock or FileLock(path, thread_local=False)
        COMPILE_CLOCK.start()
        try:
            with contextlib.suppress(OSError, NotImplementedError):
                self._lock.acquire(_LONGEST_WAIT_SECONDS)
        finally:
            COMPILE_CLOCK.stop()


def _load(cache: Any, signature: Any, context: Any) -> Any:
    # numba unpickles the index before it checks its age, so one from another version of this
    # package may name a class that is gone. A file may also be cut short.
    with contextlib.suppress(Exception):
        # `load_overload` would first import all that the compiler needs, SciPy included, and
        # compile numba's allocator. Kernels allocate nothing, so they load without either.
        return cache and cache._load_overload(signature, context)


def _clear_if_outdated(cache: Any) -> None:
    """numba would reuse the old files' names, and a reader could meet the new index first."""
    with contextlib.suppress(Exception):
        if cache._cache_file._load_index():
            return
    index = _index_of(cache)
    for file in index.parent.glob(f"{index.stem}.*nb[ic]"):
        file.unlink()


def _index_of(cache: Any) -> Path:
    return Path(cache._cache_file._index_path)


class _ReadOnly:
    """numba passes over a folder that it cannot write to, such as one in a container's image."""

    def ensure_cache_path(self) -> None:
        pass


class _ChosenFolder(_ReadOnly, caching.UserProvidedCacheLocator):  # type: ignore[misc]
    pass


class _PackageFolder(_ReadOnly, caching.InTreeCacheLocator):  # type: ignore[misc]
    pass


class _ReadOnlyFolders(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_ChosenFolder, _PackageFolder)


class _ReadOnlyCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _ReadOnlyFolders


class _Compilations(event.Listener):  # type: ignore[misc]
    def on_start(self, _event: object) -> None:
        COMPILE_CLOCK.start()

    def on_end(self, _event: object) -> None:
        COMPILE_CLOCK.stop()


event.register("numba:compile", _Compilations())
