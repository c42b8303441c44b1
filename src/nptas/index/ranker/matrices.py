"""Small float32 matrices. BLAS would cost more to call than the work takes."""

import numpy as np

from nptas.index.buffers import FLOAT32, view
from nptas.index.jit import Rows, inlined, kernel
from nptas.index.vectors import load, store

# A tile's sums stay in registers, and are enough to keep the multipliers busy.
TILE_ROWS, TILE_COLUMNS = 8, 16


@inlined
def flat(matrix: Rows) -> Rows:
    return view(np.int64(matrix.ctypes.data), FLOAT32, matrix.size)


@inlined
def clear(matrix: Rows) -> None:
    values = flat(matrix)
    for at in range(len(values)):
        values[at] = 0


@kernel
def add_product(left: Rows, right: Rows, out: Rows) -> None:
    """`out += left @ right`. `out` is whole tiles; only `left` may be transposed."""
    depth, width = right.shape
    for top in range(0, len(out), TILE_ROWS):
        for side in range(0, width, TILE_COLUMNS):
            corner = top * width + side
            a, b, c, d = _load_rows(out, corner, width)
            e, f, g, h = _load_rows(out, corner + 4 * width, width)
            for step in range(depth):
                across = load(right, step * width + side, TILE_COLUMNS)
                a, b, c, d = _add_rows(a, b, c, d, across, left, top, step)
                e, f, g, h = _add_rows(e, f, g, h, across, left, top + 4, step)
            _store_rows(out, corner, width, a, b, c, d)
            _store_rows(out, corner + 4 * width, width, e, f, g, h)


@inlined
def _load_rows(out: Rows, at: int, width: int) -> tuple[Rows, Rows, Rows, Rows]:
    return (
        load(out, at, TILE_COLUMNS),
        load(out, at + width, TILE_COLUMNS),
        load(out, at + 2 * width, TILE_COLUMNS),
        load(out, at + 3 * width, TILE_COLUMNS),
    )


@inlined
def _add_rows(
    a: Rows, b: Rows, c: Rows, d: Rows, across: Rows, left: Rows, top: int, step: int
) -> tuple[Rows, Rows, Rows, Rows]:
    return (
        a + across * left[np.uint64(top), step],
        b + across * left[np.uint64(top + 1), step],
        c + across * left[np.uint64(top + 2), step],
        d + across * left[np.uint64(top + 3), step],
    )


@inlined
def _store_rows(out: Rows, at: int, width: int, a: Rows, b: Rows, c: Rows, d: Rows) -> None:
    store(out, at, a)
    store(out, at + width, b)
    store(out, at + 2 * width, c)
    store(out, at + 3 * width, d)
