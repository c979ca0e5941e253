"""Explicit vector loops. LLVM's own spend most of their time getting ready, when this short.

Arrays are flat. Each loop runs on to the end of its last block.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

BLOCK_BYTES = 64
COUNTED_LANES = 16  # in a block of `count_lanes`
COMBINED_LANES = 32  # in a block of `combine_rows`

_INDEX = ir.IntType(64)


class _Vectors:
    """Writes the instructions for blocks of so many lanes."""

    def __init__(self, context: Any, builder: Any, lanes: int, element: Any = _INDEX) -> None:
        self._context, self._builder, self._lanes = context, builder, lanes
        self.kind = ir.VectorType(element, lanes)

    def entry(self, kind: Any, array: Any, *offsets: Any) -> Any:
        address = self._context.make_array(kind)(self._context, self._builder, array).data
        for offset in offsets:
            address = self._builder.gep(address, [offset])
        return address

    def load(self, entry: Any) -> Any:
        return self._builder.zext(self._builder.load(self._block(entry), align=1), self.kind)

    def store(self, values: Any, entry: Any) -> None:
        self._builder.store(values, self._block(entry), align=1)

    def repeated(self, value: Any) -> Any:
        value = self._builder.trunc(value, self.kind.element)
        first = self._builder.insert_element(self.kind(None), value, _INDEX(0))
        zeros = ir.VectorType(ir.IntType(32), self._lanes)(None)
        return self._builder.shuffle_vector(first, first, zeros)

    @contextmanager
    def blocks(self, width: Any) -> Iterator[Any]:
        with cgutils.for_range_slice(self._builder, _INDEX(0), width, _INDEX(self._lanes)) as loop:
            yield loop[0]

    def _block(self, entry: Any) -> Any:
        kind = ir.VectorType(entry.type.pointee, self._lanes)
        return self._builder.bitcast(entry, kind.as_pointer())


def _add_lanes(
    _typing: Any, target: Any, at: Any, source: Any, start: Any, factor: Any, width: Any
) -> Any:
    """target[at:][:width] += factor * source[start:][:width]. Sums wrap around."""
    bits = target.dtype.bitwidth

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        sums, at, terms, start, factor, width = arguments
        vectors = _Vectors(context, builder, 8 * BLOCK_BYTES // bits, ir.IntType(bits))
        factors = vectors.repeated(factor)
        with vectors.blocks(width) as lane:
            entry = vectors.entry(target, sums, at, lane)
            added = builder.mul(vectors.load(vectors.entry(source, terms, start, lane)), factors)
            vectors.store(builder.add(vectors.load(entry), added), entry)

    return types.void(target, types.int64, source, *[types.int64] * 3), emit


def _subtract_lanes(_typing: Any, counts: Any, at: Any, whole: Any, part: Any, width: Any) -> Any:
    """counts[at:][:width] = counts[whole:][:width] − counts[part:][:width], in 64 bits."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        array, *starts, width = arguments
        vectors = _Vectors(context, builder, COUNTED_LANES)
        with vectors.blocks(width) as lane:
            rest, *terms = (vectors.entry(counts, array, start, lane) for start in starts)
            vectors.store(builder.sub(*map(vectors.load, terms)), rest)

    return types.void(counts, *[types.int64] * 4), emit


def _count_lanes(
    _typing: Any,
    counts: Any,
    at: Any,
    words: Any,
    stride: Any,
    span: Any,
    masks: Any,
    shift: Any,
    width: Any,
) -> Any:
    """Count the bits that each lane shares with both of the lanes `masks`.

    `words` is a matrix whose rows are `stride` apart. Over the rows w in `span`, and for masks
    a and b, counts[at + lane] = Σ popcount(words[w, lane] & words[w, a] & words[w, b]) << shift[w].
    """

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        target, at, matrix, stride, rows, lanes, shifts, width = arguments
        vectors = _Vectors(context, builder, COUNTED_LANES)
        popcount = ir.FunctionType(vectors.kind, [vectors.kind])
        name = f"llvm.ctpop.v{COUNTED_LANES}i64"
        popcount = cgutils.get_or_insert_function(builder.module, popcount, name)
        total = cgutils.alloca_once(builder, vectors.kind)
        with vectors.blocks(width) as lane:
            builder.store(vectors.kind(None), total)
            first, end = cgutils.unpack_tuple(builder, rows)
            with cgutils.for_range_slice(builder, first, end, _INDEX(1)) as (word, _):
                row = vectors.entry(words, matrix, builder.mul(word, stride))
                one, other = (builder.gep(row, [k]) for k in cgutils.unpack_tuple(builder, lanes))
                mask = vectors.repeated(builder.and_(builder.load(one), builder.load(other)))
                shared = builder.and_(vectors.load(builder.gep(row, [lane])), mask)
                weight = vectors.repeated(builder.load(vectors.entry(shift, shifts, word)))
                weighted = builder.shl(builder.call(popcount, [shared]), weight)
                builder.store(builder.add(builder.load(total), weighted), total)
            vectors.store(builder.load(total), vectors.entry(counts, target, at, lane))

    index, pair = types.int64, types.UniTuple(types.int64, 2)
    return types.void(counts, index, words, index, pair, pair, shift, index), emit


def _combine_rows(
    _typing: Any, target: Any, matrix: Any, at: Any, factors: Any, rows: Any, count: Any, width: Any
) -> Any:
    """target[:width] = Σ factors[k] * matrix[at + rows[k]:][:width] over k < count, in 32 bits."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        sums, entries, at, weights, starts, count, width = arguments
        vectors = _Vectors(context, builder, COMBINED_LANES, ir.FloatType())
        total = cgutils.alloca_once(builder, vectors.kind)
        with vectors.blocks(width) as lane:
            builder.store(vectors.kind(None), total)
            with cgutils.for_range(builder, count) as loop:
                start = builder.load(vectors.entry(rows, starts, loop.index))
                factor = vectors.repeated(builder.load(vectors.entry(factors, weights, loop.index)))
                term = vectors.load(vectors.entry(matrix, entries, at, lane, start))
                builder.store(builder.fadd(builder.load(total), builder.fmul(factor, term)), total)
            vectors.store(builder.load(total), vectors.entry(target, sums, lane))

    return types.void(target, matrix, types.int64, factors, rows, types.int64, types.int64), emit


add_lanes, subtract_lanes, count_lanes, combine_rows = map(
    intrinsic, (_add_lanes, _subtract_lanes, _count_lanes, _combine_rows)
)
