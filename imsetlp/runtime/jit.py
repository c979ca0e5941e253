"""How kernels are compiled.

Kernels allocate nothing: their callers pass the work space. That turns off reference counting,
which halves the time to compile and makes calls between small functions free.
"""

import functools
import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.ccallback import CFunc

# The import tells numba the type of a function pointer, which it otherwise learns on compiling.
from numba.experimental import function_type  # noqa: F401
from numba.extending import register_jitable

from imsetlp.runtime.kernel_cache import KernelCache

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


def _cached(compiled: Any) -> Any:
    compiled._cache = KernelCache(compiled.__wrapped__)
    return compiled


def _stamped(function: Function) -> Function:
    """numba's cache watches one file only, so the others that it needs go into its name."""
    files = set(_SHARED_FILES)
    pending: list[Any] = [function]
    while pending:
        for value in list(pending.pop().__globals__.values()):
            if inspect.isfunction(value) and value.__code__.co_filename in _STEP_FILES - files:
                files.add(value.__code__.co_filename)
                pending.append(value)
    files.discard(function.__code__.co_filename)
    function.__qualname__ = f"{function.__name__}_{sum(map(_digest, files)):x}"
    return function


@functools.cache
def _digest(path: str) -> int:
    return zlib.crc32(Path(path).read_bytes())
