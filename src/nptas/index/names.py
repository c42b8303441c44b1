"""Finds a session by the bytes of its name.

A Python dict of millions of names stops for a large part of a second each time it grows. This
hash table is cut into shards that grow one at a time, and shed expired sessions as they do.
"""

import numpy as np

from nptas.index.buffers import extend, prefetch, release, row, rows
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import NAME_SHARD, NAME_SHARDS, NAME_SLOT, NO_SESSION
from nptas.index.pages import name_of, place_of, serial_of

ERASED = 0xFF  # occurs in no UTF-8 text
_AHEAD = 16  # sessions


@kernel
def find_session(index: Record, name: Rows) -> int:
    number, code = _hash(index, name)
    shard = row(index.name_shards, NAME_SHARD, number)
    slots = rows(shard.slots, NAME_SLOT)
    for probe in range(len(slots)):
        slot = slots[(code + probe) & (len(slots) - 1)]
        if slot.hash == 0:
            break
        place = place_of(index, slot.serial)
        if slot.hash == code and place >= 0 and _equal(name_of(index, place), name):
            return place
    return NO_SESSION


@kernel
def enter_names(index: Record, begin: int) -> None:
    """Make the sessions from a place on findable. Their names must not be in use."""
    each = (index.end - begin) // NAME_SHARDS
    for place in range(begin, index.end):
        if place + _AHEAD < index.end:
            number, code = _hash(index, name_of(index, place + _AHEAD))
            slots = row(index.name_shards, NAME_SHARD, number).slots
            prefetch(slots, NAME_SLOT, code & (slots.size - 1))
        number, code = _hash(index, name_of(index, place))
        shard = row(index.name_shards, NAME_SHARD, number)
        if 4 * shard.used >= 3 * shard.slots.size:
            _rebuild(index, shard, each)
        _put(shard, code, serial_of(index, place))


@kernel
def erase_name(index: Record, place: int) -> None:
    name = name_of(index, place)
    for at in range(len(name)):
        name[at] = ERASED


@inlined
def _hash(index: Record, name: Rows) -> tuple[int, int]:
    """The name's shard, and a non-zero code. Seeded, since visitors may choose their names."""
    state = index.hash_seed
    for byte in name:
        state = (state ^ np.uint64(byte)) * np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(29)
    shard = np.int64(state >> np.uint64(40)) % NAME_SHARDS
    return shard, np.int64(np.uint32(state)) | 1 << 31


@inlined
def _equal(first: Rows, second: Rows) -> bool:
    if len(first) != len(second):
        return False
    differences = 0
    for at in range(len(first)):
        differences += first[at] != second[at]
    return differences == 0


@inlined
def _put(shard: Record, code: int, serial: np.uint32) -> None:
    slots = rows(shard.slots, NAME_SLOT)
    at = code & (len(slots) - 1)
    while slots[at].hash != 0:
        at = (at + 1) & (len(slots) - 1)
    slots[at].hash, slots[at].serial = code, serial
    shard.used += 1


@kernel
def _rebuild(index: Record, shard: Record, expected: int) -> None:
    kept = np.empty(shard.used, NAME_SLOT)
    count = 0
    for slot in rows(shard.slots, NAME_SLOT):
        if slot.hash != 0 and place_of(index, slot.serial) >= index.oldest:
            kept[count] = slot
            count += 1
    size = 16
    while size < 2 * count or 3 * size < 4 * expected:
        size *= 2
    release(shard.slots)
    extend(shard.slots, NAME_SLOT, size)
    shard.used = 0
    for at in range(count):
        _put(shard, np.int64(kept[at].hash), kept[at].serial)
