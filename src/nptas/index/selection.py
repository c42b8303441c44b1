"""Picking the highest few of many values, without unpredictable branches."""

import numpy as np

from nptas.index.buffers import INT32, at_least
from nptas.index.jit import Record, Rows, inlined, kernel


@kernel
def highest(work: Record, values: Rows, wanted: int) -> Rows:
    """The positions, ascending, of the `wanted` highest values above zero.

    Values that agree in their first 20 bits are tied, and the earlier position wins.
    """
    keys = at_least(work.keys, INT32, len(values))
    top = np.int32(0)
    for at in range(len(values)):
        key = np.int32(np.float64(values[at]).view(np.int64) >> 32)  # ordered as the values are
        keys[at] = key
        top = max(top, key)
    # Bisect for the key at which `wanted` is reached; each count is a few vector instructions.
    low, high, above = 1, top + 1, 0
    reached = _count_from(keys, low)
    step = 1 << 22  # a factor of 16: the answer is seldom far below the top
    while reached > wanted and high - low > 1:
        middle = max((low + high) >> 1, high - step)
        count = _count_from(keys, middle)
        if count >= wanted:
            low, reached = middle, count
        else:
            high, above, step = middle, count, 2 * step
    chosen = at_least(work.chosen, INT32, wanted + 1)
    ties = wanted - above
    found = 0
    for at in range(len(keys)):
        chosen[np.uint64(found)] = at
        tied = (keys[at] >= low) & (keys[at] < high)
        found += (keys[at] >= high) | (tied & (ties > 0))
        ties -= tied
    return chosen[:found]


@inlined
def _count_from(keys: Rows, lowest: int) -> int:
    bound, count = np.int32(lowest), np.int32(0)
    for at in range(len(keys)):
        count = np.int32(count + (keys[at] >= bound))
    return int(count)


@kernel
def sort_best_first(positions: Rows, values: Rows) -> None:
    """A Shell sort of positions by falling value, then rising position."""
    gap = 1
    while gap < len(positions) // 9:
        gap = 3 * gap + 1
    while gap > 0:
        for end in range(gap, len(positions)):
            moving, at = positions[end], end
            while at >= gap and _before(values, moving, positions[at - gap]):
                positions[at] = positions[at - gap]
                at -= gap
            positions[at] = moving
        gap //= 3


@inlined
def _before(values: Rows, first: int, second: int) -> bool:
    one, other = values[np.uint64(first)], values[np.uint64(second)]
    return bool(one > other or (one == other and first < second))
