"""Sixteen float32 values as one value in compiled code, on any processor that LLVM knows.

Numba's own vectoriser gives up on butterflies and searches, and spends longer entering a short
loop than in it. The intrinsics here can be called only from compiled code, and check no bounds.
Their values support +, − and ×, lane by lane.

Numba's cache does not see a change in this file: delete the callers' `__pycache__` after one.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16
Lanes: TypeAlias = Any  # For annotations: a value that exists only in compiled code.
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_MATRIX = types.float32[:, ::1]
# An intrinsic's callers omit its first argument, which a type checker cannot know.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic


class _LanesType(types.Type):
    pass


_LANES = _LanesType("float32x16")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def aligned_empty(rows: int, columns: int) -> np.ndarray:
    """Return a float32 matrix that starts on a cache line. This one is called from Python."""
    spare = np.empty(rows * columns + LANES, np.float32)
    start = -(spare.ctypes.data // spare.itemsize) % LANES
    return spare[start : start + rows * columns].reshape(rows, columns)


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Return matrix[row, column : column + LANES]."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, *values), align=4)

    return _LANES(_MATRIX, types.intp, types.intp), emit


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    """Set matrix[row, column : column + LANES]."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, *values[:3]), align=4)

    return types.void(_MATRIX, types.intp, types.intp, _LANES), emit


@intrinsic
def broadcast(_: Any, value: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), values[0], cgutils.int32_t(0))
        return _permute(builder, first, [0] * LANES)

    return _LANES(types.float32), emit


@intrinsic
def square_root(_: Any, lanes: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        root = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32")
        return builder.call(root, values)

    return _LANES(_LANES), emit


@intrinsic
def larger(_: Any, left: Any, right: Any) -> Any:
    """Return the larger value in each lane."""
    return _LANES(_LANES, _LANES), lambda _, builder, __, values: _larger(builder, *values)


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    """Return the largest of the lanes' values."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        result = values[0]
        for distance in (8, 4, 2, 1):
            partners = _permute(builder, result, [lane ^ distance for lane in range(LANES)])
            result = _larger(builder, result, partners)
        return builder.extract_element(result, cgutils.int32_t(0))

    return types.float32(_LANES), emit


@intrinsic
def bits_above(_: Any, left: Any, right: Any) -> Any:
    """Return an integer whose bit i is set if `left` exceeds `right` in lane i."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(_LANES, _LANES), emit


@intrinsic
def trailing_zeros(_: Any, bits: Any) -> Any:
    """Return the place of the lowest bit that is set, or 64 if there is none."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return types.uint64(types.uint64), emit


def _address(context: Any, builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    array = context.make_array(_MATRIX)(context, builder, matrix)
    item = cgutils.get_item_pointer(context, builder, _MATRIX, array, [row, column])
    return builder.bitcast(item, _VECTOR.as_pointer())


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _permute(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(cgutils.int32_t, LANES)(order))


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    @type_callable(function)
    def infer(_: Any) -> Any:
        return lambda left, right: _LANES if left == right == _LANES else None

    @lower_builtin(function, _LanesType, _LanesType)
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=["contract"])


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
