"""Three operations on rows of float32 matrices, written with LLVM's portable vector types.

Numba's own vectoriser leaves them scalar, or spends longer entering so short a loop than in it.
They can be called only from compiled code, take C-contiguous matrices, and check no bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


@intrinsic
def row_maximum(_: Any, matrix: Any, row: Any) -> Any:
    """Return the largest value in a row whose length is a multiple of LANES."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors, count = _row(context, builder, matrix, *arguments)
        largest = cgutils.alloca_once_value(builder, builder.load(vectors, align=4))
        with cgutils.for_range(builder, count) as loop:
            values = builder.load(builder.gep(vectors, [loop.index]), align=4)
            builder.store(_larger(builder, values, builder.load(largest)), largest)
        result = builder.load(largest)
        for distance in (8, 4, 2, 1):
            partners = _lane_numbers([lane ^ distance for lane in range(LANES)])
            result = _larger(builder, result, builder.shuffle_vector(result, result, partners))
        return builder.extract_element(result, cgutils.int32_t(0))

    return types.float32(matrix, types.intp), generate


@intrinsic
def bits_above(_: Any, matrix: Any, row: Any, vector: Any, threshold: Any) -> Any:
    """Return an integer whose bit i says if matrix[row, LANES * vector + i] > threshold."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors, _ = _row(context, builder, matrix, *arguments[:2])
        values = builder.load(builder.gep(vectors, [arguments[2]]), align=4)
        above = builder.fcmp_ordered(">", values, _broadcast(builder, arguments[3]))
        return builder.zext(builder.bitcast(above, ir.IntType(LANES)), ir.IntType(64))

    return types.uint64(matrix, types.intp, types.intp, types.float32), generate


@intrinsic
def add_scaled_row(_: Any, target: Any, row: Any, source: Any, source_row: Any, factor: Any) -> Any:
    """Add factor × the start of source[source_row] to target[row], a multiple of LANES long."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, count = _row(context, builder, target, *arguments[:2])
        terms, _ = _row(context, builder, source, *arguments[2:4])
        factors = _broadcast(builder, arguments[4])
        with cgutils.for_range(builder, count) as loop:
            place = builder.gep(sums, [loop.index])
            term = builder.load(builder.gep(terms, [loop.index]), align=4)
            product = builder.fmul(factors, term, flags=["contract"])
            total = builder.fadd(builder.load(place, align=4), product, flags=["contract"])
            builder.store(total, place, align=4)

    return types.void(target, types.intp, source, types.intp, types.float32), generate


def _row(context: Any, builder: Any, matrix_type: Any, matrix: Any, row: Any) -> tuple[Any, Any]:
    """Return a pointer to a row's vectors, and their number."""
    array = context.make_array(matrix_type)(context, builder, matrix)
    width = builder.extract_value(array.shape, 1)
    start = builder.gep(array.data, [builder.mul(row, width)])
    return builder.bitcast(start, _VECTOR.as_pointer()), builder.udiv(width, width.type(LANES))


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _broadcast(builder: Any, value: Any) -> Any:
    vector = builder.insert_element(_VECTOR(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(vector, vector, _lane_numbers([0] * LANES))


def _lane_numbers(numbers: list[int]) -> Any:
    return ir.VectorType(cgutils.int32_t, LANES)(numbers)
