"""Names for the array types that kernels exchange. One type a role keeps compilation short."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]
# Unsigned, because numba tests every signed index for a negative value.
Shorts = NDArray[np.uint16]
Indices = NDArray[np.uint32]

# In kernels, `int` leaves an unsigned number unsigned, and each literal is a type of its own.
int64 = cast(Callable[[Any], int], np.int64)


def aligned(
    size: int, kind: DTypeLike = np.float64, make: Callable[..., NDArray[Any]] = np.empty
) -> NDArray[Any]:
    """Space that starts on a cache line. Vectors that straddle two are much slower."""
    space = make(size + 64, kind)
    return space[-space.ctypes.data % 64 // space.itemsize :][:size]
