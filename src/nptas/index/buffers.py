"""Growable arrays that can be fields of a record.

The index is many small buffers, so growing or shrinking one never copies much, and a kernel
reaches all of them from one argument. A zeroed BUFFER is empty. A view from `rows` is valid
until its buffer next changes size.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import carray, types
from numba.core import cgutils
from numba.extending import intrinsic

from nptas.index.jit import Record, Rows, inlined, kernel

BUFFER = np.dtype(
    [
        ("address", "i8"),  # of the first row
        ("size", "i8"),  # in rows
        ("block", "i8"),  # where the allocation begins; rows removed in front leave a gap
        ("capacity", "i8"),  # bytes allocated
    ]
)
BYTE, INT32, FLOAT32, FLOAT64 = map(np.dtype, ("u1", "i4", "f4", "f8"))

# To copy a large buffer would be a pause, so it gets much room, which takes no memory until it is
# used. From 32 MiB on, glibc mostly maps a block by itself, and then moves it without copying.
_LARGE, _MAPPED = 1 << 20, 40 << 20

_reallocate = types.ExternalFunction("PyMem_RawRealloc", types.intp(types.intp, types.intp))
_free = types.ExternalFunction("PyMem_RawFree", types.void(types.intp))


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], cgutils.voidptr_t)

    return types.voidptr(types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def _move(typing: Any, target: Any, source: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, source = (builder.inttoptr(at, cgutils.voidptr_t) for at in arguments[:2])
        cgutils.raw_memmove(builder, target, source, arguments[2], 1)

    return types.void(types.intp, types.intp, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # read, keep, data
        values = [builder.inttoptr(arguments[0], cgutils.voidptr_t), *hints]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), values
        )

    return types.void(types.intp), generate


@inlined
def view(address: int, dtype: Any, size: int) -> Rows:
    return carray(_pointer(address), size, dtype)


@inlined
def rows(buffer: Record, dtype: Any) -> Rows:
    return view(buffer.address, dtype, buffer.size)


@inlined
def span(buffer: Record, dtype: Any, begin: int, end: int) -> Rows:
    """`rows(buffer, dtype)[begin:end]` without the cost of clipping the slice."""
    width = rows(buffer, dtype).itemsize
    return view(buffer.address + begin * width, dtype, end - begin)


@inlined
def row(buffer: Record, dtype: Any, at: int) -> Record:
    return rows(buffer, dtype)[np.uint64(at)]


@inlined
def prefetch(buffer: Record, dtype: Any, at: int) -> None:
    """Start fetching a row into the processor's cache. It need not exist."""
    _prefetch(buffer.address + at * rows(buffer, dtype).itemsize)


@inlined
def insert(buffer: Record, dtype: Any, at: int, count: int) -> Rows:
    """Open `count` zeroed rows before row `at`, and return them."""
    _open(buffer, rows(buffer, dtype).itemsize, np.int64(at), np.int64(count))
    return span(buffer, dtype, at, at + count)


@inlined
def extend(buffer: Record, dtype: Any, count: int) -> Rows:
    return insert(buffer, dtype, buffer.size, count)


@inlined
def remove(buffer: Record, dtype: Any, at: int, count: int) -> None:
    _close(buffer, rows(buffer, dtype).itemsize, np.int64(at), np.int64(count))


@inlined
def at_least(buffer: Record, dtype: Any, size: int) -> Rows:
    """The first `size` rows, after adding zeroed ones as needed. For buffers that do not shrink."""
    if buffer.size < size:
        _grow(buffer, rows(buffer, dtype).itemsize, np.int64(size))
    return span(buffer, dtype, 0, size)


@inlined
def reserve(buffer: Record, dtype: Any, size: int) -> None:
    """Allocate for `size` rows at once, rather than in many small steps."""
    width = rows(buffer, dtype).itemsize
    if size > buffer.size:
        _refit(buffer, width, size * width)


@inlined
def assign(buffer: Record, dtype: Any, values: Rows) -> None:
    buffer.size = 0
    target = extend(buffer, dtype, len(values))
    for at in range(len(values)):
        target[at] = values[at]


@kernel
def release(buffer: Record) -> None:
    _free(buffer.block)
    buffer.address = buffer.size = buffer.block = buffer.capacity = 0


@kernel
def _open(buffer: Record, width: int, at: int, count: int) -> None:
    needed = (buffer.size + count) * width
    if buffer.address + needed > buffer.block + buffer.capacity:
        _refit(buffer, width, _with_room(needed, width))
    gap = buffer.address + at * width
    if at < buffer.size:
        _move(gap + count * width, gap, (buffer.size - at) * width)
    opened = view(gap, BYTE, count * width)
    for byte in range(len(opened)):
        opened[byte] = 0
    buffer.size += count


@kernel
def _grow(buffer: Record, width: int, size: int) -> None:
    if size * width > max(buffer.capacity, _LARGE):
        _refit(buffer, width, max(4 * size * width, _MAPPED))
    _open(buffer, width, buffer.size, size - buffer.size)


@kernel
def _close(buffer: Record, width: int, at: int, count: int) -> None:
    after = buffer.size - at - count
    if at < after:  # move the shorter side, so that expiry from the front is cheap
        _move(buffer.address + count * width, buffer.address, at * width)
        buffer.address += count * width
    else:
        _move(buffer.address + at * width, buffer.address + (at + count) * width, after * width)
    buffer.size -= count
    used = buffer.size * width
    if used == 0:
        release(buffer)
    elif buffer.capacity > used + used // 4 + 8 * width:
        _refit(buffer, width, _with_room(used, width))


@inlined
def _with_room(needed: int, width: int) -> int:
    return needed + needed // 16 + 2 * width  # little slack: memory per click is a promise


@kernel
def _refit(buffer: Record, width: int, capacity: int) -> None:
    _move(buffer.block, buffer.address, buffer.size * width)
    buffer.address = buffer.block
    block = _reallocate(buffer.block, capacity)
    if block == 0:
        raise MemoryError("the session index cannot grow")
    buffer.address = buffer.block = block
    buffer.capacity = capacity
