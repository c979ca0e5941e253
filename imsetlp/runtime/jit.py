"""How kernels are compiled.

Kernels allocate nothing: their callers pass the work space. That turns off reference counting,
which halves the time to compile and makes calls between small functions free.
"""

import contextlib
import functools
import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc
from numba.extending import register_jitable

from imsetlp.runtime.compiling import COMPILE_CLOCK

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SHARED_FILES = [
    str(Path(__file__).with_name(f"{name}.py")) for name in ("jit", "bits", "lanes", "callbacks")
]
_STEP_FILES: set[str] = set()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use. It releases the GIL."""
    return cast(Function, _cached(numba.njit(nogil=True, **_OPTIONS)(_stamped(function))))


def step(function: Function) -> Function:
    """Mark a function that kernels call. It is compiled into them."""
    return _as_step(function, forceinline=True)


def rare_step(function: Function) -> Function:
    """A step that is kept out of line, so that it does not slow the loop around it."""
    return _as_step(function)


def summing_step(function: Function) -> Function:
    """A step that may add floats in any order, so that its sums use vector instructions."""
    return _as_step(function, fastmath={"reassoc", "contract"})


@functools.cache
def function_pointer(function: Callable[..., float], arguments: tuple[Any, ...] = ()) -> Any:
    """Compile a function, by default of floats, so that one compiled kernel can call any such."""
    arguments = arguments or (numba.float64,) * function.__code__.co_argcount
    options = {"error_model": "numpy", "_nrt": False}
    pointer = _cached(CFunc(_stamped(function), (arguments, numba.float64), {}, options))
    pointer.compile()
    return pointer


def _as_step(function: Function, **options: Any) -> Function:
    _STEP_FILES.add(function.__code__.co_filename)
    return cast(Function, register_jitable(**_OPTIONS, **options)(function))


class _Compilations(event.Listener):  # type: ignore[misc]
    def on_start(self, _event: object) -> None:
        COMPILE_CLOCK.start()

    def on_end(self, _event: object) -> None:
        COMPILE_CLOCK.stop()


event.register("numba:compile", _Compilations())


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """numba's cache on disk. If the disk is full or the files are unreadable, kernels compile."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:
            # numba unpickles the index before it checks its age, so one from another version of
            # this package may name a class that is gone. A file may also be cut short.
            self._forget()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            # The index is written first, and must not point to code that was never saved.
            self._forget()

    def _forget(self) -> None:
        with contextlib.suppress(OSError):
            Path(self._cache_file._index_path).unlink()


def _cached(compiled: Any) -> Any:
    # With no writable folder there is no cache, and every run compiles.
    with contextlib.suppress(RuntimeError):
        compiled._cache = _OptionalCache(compiled.__wrapped__)
    return compiled


def _stamped(function: Function) -> Function:
    """Put a digest of all that the function's code depends on into its name.

    numba's cache watches one file only. It also writes its index before the code, so a process
    killed between the two would leave the index pointing to an older version of the same name.
    """
    files = set(_SHARED_FILES)
    pending: list[Any] = [function]
    while pending:
        for value in list(pending.pop().__globals__.values()):
            if inspect.isfunction(value) and value.__code__.co_filename in _STEP_FILES - files:
                files.add(value.__code__.co_filename)
                pending.append(value)
    files.add(function.__code__.co_filename)
    stamp = zlib.crc32(numba.__version__.encode(), sum(map(_digest, files)))
    function.__qualname__ = f"{function.__name__}_{stamp:x}"
    return function


@functools.cache
def _digest(path: str) -> int:
    return zlib.crc32(Path(path).read_bytes())
