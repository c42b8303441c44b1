"""Where sessions' clicks and names lie."""

import numpy as np

from nptas.index.buffers import (
    BYTE,
    FLOAT32,
    INT32,
    at_least,
    extend,
    insert,
    release,
    remove,
    reserve,
    row,
    rows,
    span,
)
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import BLOCK, CLICK, PAGE, PAGE_BITS, PAGE_SESSIONS, SESSION

_SLOT = PAGE_SESSIONS - 1


@inlined
def serial_of(index: Record, place: int) -> np.uint32:
    return np.uint32(index.base_serial + place)


@inlined
def place_of(index: Record, serial: int) -> int:
    """Negative once the session's page has expired."""
    return np.int64(np.int32(np.int64(serial) - index.base_serial))


@inlined
def _page(index: Record, place: int) -> Record:
    return row(index.pages, PAGE, place >> PAGE_BITS)


@inlined
def session_at(index: Record, place: int) -> Record:
    page, slot = _page(index, place), place & _SLOT
    return row(page.sessions, SESSION, slot)


@inlined
def clicks_of(index: Record, place: int) -> Rows:
    """In time order. Empty for a session that has been forgotten."""
    page, slot = _page(index, place), place & _SLOT
    begin, end = row(page.sessions, SESSION, slot), row(page.sessions, SESSION, slot + 1)
    return span(page.clicks, CLICK, begin.begin, end.begin)


@inlined
def lead_of(index: Record, place: int, position: int) -> float:
    leads = rows(_page(index, place).leads, FLOAT32)
    return leads[session_at(index, place).begin + position] if len(leads) > 0 else np.float32(0)


@inlined
def set_lead(index: Record, place: int, position: int, lead: float) -> None:
    """Of a click that has just been opened."""
    if lead != 0:
        page = _page(index, place)
        leads = at_least(page.leads, FLOAT32, page.clicks.size)
        leads[session_at(index, place).begin + position] = lead


@inlined
def name_of(index: Record, place: int) -> Rows:
    page, slot = _page(index, place), place & _SLOT
    begins = rows(page.name_begins, INT32)
    return span(page.names, BYTE, begins[slot], begins[slot + 1])


@kernel
def add_session(index: Record, name: Rows, start: float) -> int:
    place: int = index.end
    if place % PAGE_SESSIONS == 0:
        page = extend(index.pages, PAGE, 1)[0]
        extend(page.clicks, CLICK, BLOCK)
        extend(page.sessions, SESSION, 1)
        extend(page.name_begins, INT32, 1)
        page.latest_start = _page(index, place - 1).latest_start if place > 0 else start
    page = _page(index, place)
    stored = extend(page.names, BYTE, len(name))
    for at in range(len(name)):
        stored[at] = name[at]
    extend(page.name_begins, INT32, 1)[0] = page.names.size
    extend(page.sessions, SESSION, 1)[0].begin = page.clicks.size - BLOCK
    set_start(index, place, start)
    index.end += 1
    index.sessions += 1
    return place


@inlined
def reserve_page(index: Record, place: int, clicks: int, letters: int) -> None:
    page = _page(index, place)
    reserve(page.clicks, CLICK, clicks + BLOCK)
    reserve(page.names, BYTE, letters)
    reserve(page.sessions, SESSION, PAGE_SESSIONS + 1)
    reserve(page.name_begins, INT32, PAGE_SESSIONS + 1)


@inlined
def set_start(index: Record, place: int, start: float) -> None:
    session_at(index, place).start = start
    for page in span(index.pages, PAGE, place >> PAGE_BITS, index.pages.size):
        if page.latest_start >= start:
            break
        page.latest_start = start


@inlined
def first_place_since(index: Record, time: float) -> int:
    """A place before which every session began before `time`."""
    low, high = 0, index.pages.size
    while low < high:
        middle = (low + high) >> 1
        if row(index.pages, PAGE, middle).latest_start < time:
            low = middle + 1
        else:
            high = middle
    return low << PAGE_BITS


@kernel
def resize_session(index: Record, place: int, position: int, change: int) -> None:
    """Open `change` zeroed clicks at `position`, or remove that many if it is negative."""
    page, slot = _page(index, place), place & _SLOT
    sessions = rows(page.sessions, SESSION)
    _resize(page.clicks, CLICK, sessions[slot].begin + position, change)
    if page.leads.size > 0:
        _resize(page.leads, FLOAT32, sessions[slot].begin + position, change)
    for later in span(page.sessions, SESSION, slot + 1, len(sessions)):
        later.begin += change
    index.clicks += change


@inlined
def _resize(buffer: Record, dtype: Record, at: int, change: int) -> None:
    if change > 0:
        insert(buffer, dtype, at, change)
    else:
        remove(buffer, dtype, at, -change)


@kernel
def drop_first_page(index: Record) -> None:
    page = row(index.pages, PAGE, 0)
    release(page.sessions)
    release(page.clicks)
    release(page.name_begins)
    release(page.names)
    release(page.leads)
    remove(index.pages, PAGE, 0, 1)
    index.base_serial += PAGE_SESSIONS
    index.oldest -= PAGE_SESSIONS
    index.end -= PAGE_SESSIONS
