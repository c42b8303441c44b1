"""Decayed click counts, kept in a heap so that the hottest items are always at hand.

A click adds exp(time / scale), held as a logarithm. All items decay alike, so their order
changes only when one of them is clicked.
"""

import math

import numpy as np

from nptas.index.buffers import INT32, at_least, row, rows
from nptas.index.filters import allowed
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import ITEM, TREND

# Heat is compared at this resolution, so that the order in which clicks were added breaks no tie.
_STEPS = 65536.0
_NEGLIGIBLE = 1e-9


@inlined
def log_add(total: float, term: float, sign: int) -> float:
    """log(exp(total) + sign * exp(term))."""
    if sign > 0:
        return max(total, term) + math.log(1.0 + math.exp(-abs(total - term)))
    return total + math.log(max(1.0 - math.exp(term - total), _NEGLIGIBLE))


@inlined
def count_click(index: Record, code: int, time: float, sign: int) -> None:
    """Count a click on an item, or take it back with a sign of -1."""
    item = row(index.items, ITEM, code)
    term = time / index.method.trending_scale
    item.heat = term if item.counted == 0 else log_add(item.heat, term, sign)
    item.counted += sign
    if not index.loading:
        rank_item(index, code)


@kernel
def rank_item(index: Record, code: int) -> None:
    """Move an item to where its heat belongs in the heap, into the heap, or out of it."""
    item = row(index.items, ITEM, code)
    if not item.ranked:
        if item.counted == 0:
            return
        item.heap_position = index.trends.size
        at_least(index.trends, TREND, index.trends.size + 1)
    item.ranked = item.counted > 0
    if item.ranked:
        _settle(index, item.heap_position, _rounded(item.heat), code)
        return
    last = row(index.trends, TREND, index.trends.size - 1)
    heat, moved = last.heat, last.item
    index.trends.size -= 1
    if moved != code:
        _settle(index, item.heap_position, heat, moved)


@inlined
def decayed_count(index: Record, code: int) -> float:
    return math.exp(
        row(index.items, ITEM, code).heat - index.clock.now / index.method.trending_scale
    )


@kernel
def hottest(index: Record, work: Record, wanted: int) -> Rows:
    """Up to `wanted` TREND rows of allowed items, hottest first."""
    best, found = at_least(work.best, TREND, wanted), 0
    heap = rows(index.trends, TREND)
    if wanted == 0 or len(heap) == 0:
        return best[:0]
    if work.has_only:
        for code in rows(work.only, INT32):
            item = row(index.items, ITEM, code)
            if item.counted > 0 and allowed(index, work, code):
                found = _offer(best, found, _rounded(item.heat), np.int64(code))
        return best[:found]
    queue = at_least(work.queue, INT32, len(heap))
    queue[0], head, tail = 0, 0, 1
    while head < tail:
        node = heap[queue[head]]
        if found < wanted or _hotter(node.heat, node.item, best[wanted - 1]):
            if allowed(index, work, node.item):
                found = _offer(best, found, node.heat, node.item)
            for child in range(2 * queue[head] + 1, min(2 * queue[head] + 3, len(heap))):
                queue[tail] = child
                tail += 1
        head += 1
    return best[:found]


@inlined
def _rounded(heat: float) -> int:
    return math.floor(heat * _STEPS + 0.5)


@inlined
def _hotter(heat: int, code: int, other: Record) -> bool:
    """Of two equally hot items, the one that appeared first wins."""
    return bool(heat > other.heat or (heat == other.heat and code < other.item))


@inlined
def _offer(best: Rows, found: int, heat: int, code: int) -> int:
    at = found
    while at > 0 and _hotter(heat, code, best[at - 1]):
        if at < len(best):
            best[at] = best[at - 1]
        at -= 1
    if at < len(best):
        best[at].heat, best[at].item = heat, code
    return min(found + 1, len(best))


@kernel
def _settle(index: Record, at: int, heat: int, code: int) -> None:
    """Put an item into the heap's hole at `at`, moving the hole up or down as needed."""
    heap, items = rows(index.trends, TREND), rows(index.items, ITEM)
    while True:
        other = (at - 1) >> 1
        if at == 0 or not _hotter(heat, code, heap[other]):
            other = 2 * at + 1
            if other + 1 < len(heap):
                other += _hotter(heap[other + 1].heat, heap[other + 1].item, heap[other])
            if other >= len(heap) or _hotter(heat, code, heap[other]):
                break
        heap[at] = heap[other]
        items[heap[at].item].heap_position = at
        at = other
    heap[at].heat, heap[at].item = heat, code
    items[code].heap_position = at
