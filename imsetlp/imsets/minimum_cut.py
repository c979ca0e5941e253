"""The most violated specific row, by a minimum cut."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imsetlp.errors import InputError
from imsetlp.imsets.rows import MOST_VARIABLES

# scipy's flows are 32-bit integers. The finite capacities add up to about 2^30 at most.
_CAPACITY_BITS = 30
_UNBOUNDED = 2**31 - 1


def most_violated_specific_class(u: ArrayLike, tolerance: float = 1e-6) -> NDArray[np.intp] | None:
    """The sorted masks of the class 𝒜 whose row Σ_{T∈𝒜} u(T) ≤ 1 is most violated, or None.

    `u` holds 2^n numbers indexed by bit mask, for n ≤ 16. A class that is returned exceeds 1 by
    more than `tolerance`. The search rounds `u`: with k non-zero values, it can fall short of the
    largest violation by k · Σ|u| / 2^29. It is exact for integers with Σ|u| < 2^30.

    >>> most_violated_specific_class([0, 0.75, -1, 0.5]).tolist()
    [1, 3]
    """
    values = _checked_vector(u)
    # The empty set is in no class: it would only coarsen the rounding.
    values[0] = 0
    _, exponent = math.frexp(np.abs(values).sum())
    weights = np.rint(np.ldexp(values, _CAPACITY_BITS - exponent)).astype(np.int32)
    masks = _heaviest_closure(weights)
    return masks if values[masks].sum() > 1 + tolerance else None


def _checked_vector(u: ArrayLike) -> NDArray[np.float64]:
    values = np.array(u, dtype=np.float64)
    if values.ndim != 1 or values.size.bit_count() != 1:
        raise InputError(f"u must hold 2^n values, indexed by bit mask, not shape {values.shape}")
    if values.size > 2**MOST_VARIABLES:
        raise InputError(f"the search for a specific row is limited to {MOST_VARIABLES} variables")
    if not np.isfinite(values).all():
        raise InputError("u must hold finite values")
    return values


def _heaviest_closure(weights: NDArray[np.int32]) -> NDArray[np.intp]:
    """The smallest of the heaviest classes closed under supersets: Picard's (1976) reduction."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    size = len(weights)
    source, sink = size, size + 1
    gains, losses = np.flatnonzero(weights > 0), np.flatnonzero(weights < 0)
    bits = 1 << np.arange(size.bit_length() - 1)
    lower, absent = np.nonzero((np.arange(size)[:, None] & bits) == 0)
    tails = np.concatenate([np.full_like(gains, source), losses, lower])
    heads = np.concatenate([gains, np.full_like(losses, sink), lower | bits[absent]])
    capacities = np.concatenate([weights[gains], -weights[losses], np.full_like(lower, _UNBOUNDED)])
    network = csr_array((capacities, (tails, heads)), shape=(size + 2, size + 2), dtype=np.int32)
    residual = network - maximum_flow(network, source, sink).flow
    reached = breadth_first_order(residual > 0, source, return_predecessors=False)
    return np.sort(reached[reached != source]).astype(np.intp)
