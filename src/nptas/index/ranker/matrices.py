"""Small float32 vectors and matrices, in vector registers.

BLAS would cost more to call than the work takes, and Numba unrolls a loop of fixed length into
scalar steps.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nptas.index.buffers import FLOAT32, view
from nptas.index.jit import Rows, inlined

TILE_ROWS, TILE_COLUMNS = 4, 16


def _vectors(context: Any, builder: Any, kinds: Any, arrays: Any, width: Any) -> list[Any]:
    vector = ir.VectorType(ir.FloatType(), width.literal_value)
    arrays = (
        context.make_array(k)(context, builder, a) for k, a in zip(kinds, arrays, strict=False)
    )
    return [builder.bitcast(array.data, vector.as_pointer()) for array in arrays]


def _splat(builder: Any, value: Any, width: int) -> Any:
    first = ir.VectorType(value.type, width)(ir.Undefined)
    first = builder.insert_element(first, value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, width)(None))


def _add_times(builder: Any, total: Any, factor: Any, vector: Any) -> Any:
    product = builder.fmul(_splat(builder, factor, vector.type.count), vector, flags=["contract"])
    return builder.fadd(total, product, flags=["contract"])


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def add_scaled(typing: Any, target: Any, source: Any, factor: Any, width: Any) -> Any:
    """`target[:width] += factor * source[:width]`, for contiguous arrays and a constant width."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        into, added = _vectors(context, builder, (target, source), arguments, width)
        total, vector = builder.load(into, align=4), builder.load(added, align=4)
        builder.store(_add_times(builder, total, arguments[2], vector), into, align=4)

    return types.void(target, source, types.float32, width), generate


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def dot(typing: Any, first: Any, second: Any, width: Any) -> Any:
    """`first[:width] @ second[:width]`, for contiguous arrays and a constant width."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointers = _vectors(context, builder, (first, second), arguments, width)
        products = builder.fmul(*(builder.load(pointer, align=4) for pointer in pointers))
        single = ir.FloatType()
        add_up = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(single, [single, products.type]),
            f"llvm.vector.reduce.fadd.v{width.literal_value}f32",
        )
        return builder.call(add_up, [single(0), products], fastmath=["reassoc"])

    return types.float32(first, second, width), generate


@inlined
def flat(matrix: Rows) -> Rows:
    return view(np.int64(matrix.ctypes.data), FLOAT32, matrix.size)


@inlined
def clear(matrix: Rows) -> None:
    values = flat(matrix)
    for at in range(len(values)):
        values[at] = 0


@inlined
def add_product(left: Rows, right: Rows, out: Rows) -> None:
    """`out += left @ right` in float32. `out` is whole tiles; only `left` may be transposed."""
    for top in range(0, out.shape[0], TILE_ROWS):
        for side in range(0, out.shape[1], TILE_COLUMNS):
            _add_tile(
                (left.ctypes.data + top * left.strides[0], left.strides[0], left.strides[1]),
                (right.ctypes.data + 4 * side, right.strides[0]),
                (out.ctypes.data + top * out.strides[0] + 4 * side, out.strides[0]),
                right.shape[0],
            )


@intrinsic  # type: ignore[untyped-decorator]
def _add_tile(typing: Any, left: Any, right: Any, out: Any, depth: Any) -> Any:
    """Each matrix is its address followed by its strides in bytes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, right, out = (cgutils.unpack_tuple(builder, matrix) for matrix in arguments[:3])
        vector = ir.VectorType(ir.FloatType(), TILE_COLUMNS)

        def pointer(matrix: Any, kind: Any, *position: Any) -> Any:
            address = matrix[0]
            for steps, stride in zip(position, matrix[1:], strict=True):
                address = builder.add(address, builder.mul(steps, stride))
            return builder.inttoptr(address, kind.as_pointer())

        lines = [cgutils.intp_t(line) for line in range(TILE_ROWS)]
        targets = [pointer(out, vector, line) for line in lines]
        sums = [cgutils.alloca_once_value(builder, builder.load(t, align=4)) for t in targets]
        with cgutils.for_range(builder, arguments[3]) as loop:
            across = builder.load(pointer(right, vector, loop.index), align=4)
            for line, total in zip(lines, sums, strict=True):
                factor = builder.load(pointer(left, ir.FloatType(), line, loop.index))
                builder.store(_add_times(builder, builder.load(total), factor, across), total)
        for target, total in zip(targets, sums, strict=True):
            builder.store(builder.load(total), target, align=4)

    return types.void(left, right, out, depth), generate
