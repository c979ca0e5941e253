"""Letting a kernel call a function that was compiled apart from it, or that runs in Python.

numba would compile the function into the kernel, once for each kind of function, and both would
take many times longer to compile. Here the kernel sees only two addresses.
"""

import ctypes
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from imsetlp.runtime.jit import function_pointer, kernel

_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)
_STATE_BYTES = 2**13


class Callback(NamedTuple):
    """A function of two whole numbers that returns a float. Kernels use it through `call`."""

    function: int
    state: int


class Callee:
    """Owns all that its `callback` points to, and so must outlive the kernels that use it."""

    def __init__(self, function: int, state: int, *owned: object) -> None:
        self.callback, self._owned = Callback(function, state), owned

    @classmethod
    def compiled(cls, function: Callable[[Any, int, int], float], state: object) -> "Callee":
        """The function's first argument points to `state`, which it reads as `pointer[0]`."""
        space = np.empty(_STATE_BYTES // 8, np.int64)
        _pack(space, state)
        arguments = types.CPointer(numba.typeof(state)), types.int64, types.int64
        return cls(function_pointer(function, arguments).address, space.ctypes.data, space, state)

    @classmethod
    def interpreted(cls, function: Callable[[int, int], float]) -> "Callee":
        """The function must not raise."""
        pointer = _PROTOTYPE(lambda _state, first, second: function(first, second))
        return cls(ctypes.cast(pointer, ctypes.c_void_p).value or 0, 0, pointer)


def _call(_typing: Any, callback: Any, _first: Any, _second: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        function, state = (builder.extract_value(arguments[0], place) for place in range(2))
        kind = ir.FunctionType(ir.DoubleType(), [ir.IntType(64)] * 3)
        return builder.call(builder.inttoptr(function, kind.as_pointer()), [state, *arguments[1:]])

    return types.float64(callback, types.int64, types.int64), emit


def _store(_typing: Any, space: Any, state: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        kind = context.get_data_type(state)
        assert context.get_abi_sizeof(kind) <= _STATE_BYTES
        data = context.make_array(space)(context, builder, arguments[0]).data
        context.pack_value(builder, state, arguments[1], builder.bitcast(data, kind.as_pointer()))

    return types.void(space, state), emit


call, _store_in = intrinsic(_call), intrinsic(_store)


@kernel
def _pack(space: Any, state: Any) -> None:
    _store_in(space, state)
