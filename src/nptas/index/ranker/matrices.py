"""A small matrix product. BLAS would cost a dependency, and more to call than the work takes."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nptas.index.jit import Rows, inlined

TILE_ROWS, TILE_COLUMNS = 4, 16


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
    """Keeps a tile in vector registers, which no loop that Numba compiles will do.

    Each matrix is its address followed by its strides in bytes.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, right, out = (cgutils.unpack_tuple(builder, matrix) for matrix in arguments[:3])
        vector = ir.VectorType(ir.FloatType(), TILE_COLUMNS)
        to_all = ir.Constant(ir.VectorType(cgutils.int32_t, TILE_COLUMNS), None)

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
                factors = builder.insert_element(vector(ir.Undefined), factor, cgutils.int32_t(0))
                factors = builder.shuffle_vector(factors, factors, to_all)
                product = builder.fmul(factors, across, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for target, total in zip(targets, sums, strict=True):
            builder.store(builder.load(total), target, align=4)

    return types.void(left, right, out, depth), generate
