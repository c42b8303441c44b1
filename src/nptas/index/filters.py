"""Which items a query may return. Every source of items asks `allowed`."""

import math

from nptas.index.buffers import BYTE, INT32, assign, at_least, row, rows, view
from nptas.index.jit import Record, Rows, entry, inlined, kernel
from nptas.index.layout import FACTS, INDEX, WORKSPACE

# Bits of a workspace's `marks`. TAKEN items are in the session or already in the list.
EXCLUDED, LISTED, TAKEN = 1, 2, 4


@entry
def set_filter(
    index_address: int,
    work_address: int,
    exclude: Rows,
    only: Rows,
    categories: Rows,
    given: tuple[bool, bool],
    max_age: float,
    now: float,
    known_items: int,
) -> None:
    """Replace the workspace's filter. `given` says whether `only` and `categories` apply."""
    index, work = view(index_address, INDEX, 1)[0], view(work_address, WORKSPACE, 1)[0]
    marks = at_least(work.marks, BYTE, index.items.size)
    for old in (work.exclude, work.only):
        for item in rows(old, INT32):
            marks[item] = 0
    _mark(marks, exclude, EXCLUDED, work.exclude)
    _mark(marks, only, LISTED, work.only)
    assign(work.categories, INT32, categories)
    work.has_only, work.has_categories = given
    work.max_age, work.now, work.known_items = max_age, now, known_items


@inlined
def _mark(marks: Rows, items: Rows, bit: int, distinct: Record) -> None:
    kept, count = at_least(distinct, INT32, len(items)), 0
    for item in items:
        if item >= 0 and not marks[item] & bit:
            marks[item] |= bit
            kept[count] = item
            count += 1
    distinct.size = count


@inlined
def allowed(index: Record, work: Record, item: int) -> bool:
    if row(work.marks, BYTE, item) != LISTED * work.has_only or item >= work.known_items:
        return False
    if index.any_expiry or work.has_categories or work.max_age < math.inf:
        return _facts_allow(index, work, row(index.facts, FACTS, item))
    return True


@kernel
def _facts_allow(index: Record, work: Record, facts: Record) -> bool:
    now = index.clock.now if math.isnan(work.now) else work.now
    if facts.expires <= now:
        return False
    if work.max_age < math.inf and not now - facts.published <= work.max_age:
        return False  # an item of unknown age fails too
    return not work.has_categories or share_category(facts.categories, work.categories)


@inlined
def share_category(first: Record, second: Record) -> bool:
    shared = False
    for one in rows(first, INT32):
        for other in rows(second, INT32):
            shared |= one == other
    return shared
