"""Picking the highest few of many values, without unpredictable branches."""

import numpy as np

from nptas.index.buffers import FLOAT64, INT32, at_least
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.vectors import bits, count_bits, load, lowest_bit, repeat, store

_KEYS, _VALUES = 64, 24  # compared at once


@kernel
def highest(work: Record, values: Rows, wanted: int) -> Rows:
    """The positions, ascending, of the `wanted` highest values above zero.

    Values that agree in their first 20 bits are tied, and the earlier position wins.
    """
    keys = at_least(work.keys, INT32, len(values) + _KEYS)[: len(values)]
    top = np.int32(0)
    for at in range(len(values)):
        key = np.int32(np.float64(values[at]).view(np.int64) >> 32)  # ordered as the values are
        keys[at] = key
        top = max(top, key)
    store(keys, len(keys), repeat(np.int32(0), _KEYS))
    # Bisect for the key at which `wanted` is reached.
    low, high = 1, top + 1
    reached = _count_from(keys, low)
    step = 1 << 22  # a factor of 16: the answer is seldom far below the top
    while reached > wanted and high - low > 1:
        middle = max((low + high) >> 1, high - step)
        count = _count_from(keys, middle)
        enough = count >= wanted
        low, reached = (middle, count) if enough else (low, reached)
        high, step = (high, step) if enough else (middle, min(2 * step, 1 << 31))
    at = len(keys)
    while reached > wanted:  # drop the last ties
        at -= 1
        tied = keys[np.uint64(at)] == low
        keys[np.uint64(at)] -= tied
        reached -= tied
    chosen, found = at_least(work.chosen, INT32, reached), 0
    for begin in range(0, len(keys), _KEYS):
        mask = bits(load(keys, begin, _KEYS) >= low)
        while mask:
            chosen[np.uint64(found)] = begin + lowest_bit(mask)
            mask, found = mask & (mask - 1), found + 1
    return chosen


@inlined
def _count_from(keys: Rows, lowest: int) -> int:
    count = begin = 0
    while begin < len(keys):
        count += count_bits(bits(load(keys, begin, _KEYS) >= lowest))
        begin += _KEYS
    return count


@kernel
def best_first(work: Record, values: Rows, positions: Rows) -> Rows:
    """Ascending positions of values above zero, sorted by falling value. Ties keep their order."""
    count = len(positions)
    own, ordered = (
        at_least(work.ranked, FLOAT64, count + _VALUES),
        at_least(work.keys, INT32, count),
    )
    store(own, count, repeat(0.0, _VALUES))
    for at in range(count):
        own[at], ordered[at] = values[np.uint32(positions[at])], -1
    for at in range(count):
        rank = begin = 0  # counting the higher ones beats sorting, up to a thousand or so
        while begin < count:
            rank += count_bits(bits(load(own, begin, _VALUES) > own[at]))
            begin += _VALUES
        while ordered[np.uint64(rank)] >= 0:
            rank += 1
        ordered[np.uint64(rank)] = positions[at]
    return ordered
