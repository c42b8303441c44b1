"""Copies sessions out of the index: a few at once, or all while clicks go on arriving.

A whole copy is of the moment when it began. Each page is then owed to it, and whoever is about
to change an owed page copies it first.
"""

import numpy as np

from nptas.index.batches import Columns, Names
from nptas.index.buffers import BYTE, FLOAT32, FLOAT64, INT32, row, view
from nptas.index.jit import Record, Rows, entry, inlined, kernel
from nptas.index.layout import BLOCK, PAGE, PAGE_BITS, PAGE_SESSIONS
from nptas.index.pages import clicks_of, lead_of, name_of, session_at


@entry
def export(index: Record, places: Rows) -> tuple[Names, Rows, Columns]:
    """The sessions at the given places, as `load` takes them."""
    bounds, name_bounds = np.zeros(len(places) + 1, np.int64), np.zeros(len(places) + 1, np.int64)
    for at in range(len(places)):
        bounds[at + 1] = bounds[at] + len(clicks_of(index, places[at]))
        name_bounds[at + 1] = name_bounds[at] + len(name_of(index, places[at]))
    columns, text = _empty_columns(bounds[-1]), np.empty(name_bounds[-1], np.uint8)
    for at in range(len(places)):
        _write_session(index, places[at], columns, bounds[at], text, name_bounds[at])
    return Names(text, name_bounds), bounds, columns


@entry
def begin_copy(index: Record) -> tuple[Rows, Rows, Rows, Columns]:
    """Arrays that will hold the names, and each place's counts of letters and of clicks.

    The caller keeps them alive until `copy_pages` has copied the last page.
    """
    clicks = letters = 0
    for number in range(index.pages.size):
        page = row(index.pages, PAGE, number)
        page.owed, page.copy_place = True, number << PAGE_BITS
        page.copy_click, page.copy_letter = clicks, letters
        clicks, letters = clicks + page.clicks.size - BLOCK, letters + page.names.size
    columns, text = _empty_columns(clicks), np.empty(letters, np.uint8)
    name_lengths, lengths = np.empty(index.end, np.int32), np.empty(index.end, np.int32)
    target = index.target
    target.item, target.context = columns.item.ctypes.data, columns.context.ctypes.data
    target.time, target.dwell = columns.time.ctypes.data, columns.dwell.ctypes.data
    target.lead, target.text = columns.lead.ctypes.data, text.ctypes.data
    target.name_lengths, target.lengths = name_lengths.ctypes.data, lengths.ctypes.data
    return text, name_lengths, lengths, columns


@entry
def copy_pages(index: Record, first_serial: int, count: int) -> int:
    """Copy what is owed of some pages. Returns the serial to go on from, or -1 at the end."""
    begin = max(0, first_serial - index.base_serial)
    end = min(index.end, begin + count * PAGE_SESSIONS)
    for place in range(begin, end, PAGE_SESSIONS):
        before_change(index, place)
    return index.base_serial + end if end < index.end else -1


@inlined
def before_change(index: Record, place: int) -> None:
    number = place >> PAGE_BITS
    if number < index.pages.size and row(index.pages, PAGE, number).owed:
        _copy_page(index, number)


@kernel
def _copy_page(index: Record, number: int) -> None:
    page, target, first = row(index.pages, PAGE, number), index.target, number << PAGE_BITS
    click, letter, size = page.copy_click, page.copy_letter, 1 << 50  # sizes are not checked
    columns = Columns(
        view(target.item, INT32, size),
        view(target.context, INT32, size),
        view(target.time, FLOAT64, size),
        view(target.dwell, FLOAT64, size),
        view(target.lead, FLOAT32, size),
    )
    for slot in range(page.sessions.size - 1):
        place, at = first + slot, page.copy_place + slot
        _write_session(index, place, columns, click, view(target.text, BYTE, size), letter)
        length, letters = len(clicks_of(index, place)), len(name_of(index, place))
        view(target.lengths, INT32, size)[at] = length
        view(target.name_lengths, INT32, size)[at] = letters
        click, letter = click + length, letter + letters
    page.owed = False


@inlined
def _empty_columns(size: int) -> Columns:
    item, context = np.empty(size, np.int32), np.empty(size, np.int32)
    return Columns(item, context, np.empty(size), np.empty(size), np.empty(size, np.float32))


@inlined
def _write_session(
    index: Record, place: int, columns: Columns, at: int, text: Rows, letter_at: int
) -> None:
    start = session_at(index, place).start
    for position, click in enumerate(clicks_of(index, place)):
        columns.item[at], columns.context[at] = click.item, click.context
        columns.time[at], columns.dwell[at] = start + click.offset, click.dwell
        columns.lead[at] = lead_of(index, place, position)
        at += 1
    for letter in name_of(index, place):
        text[letter_at] = letter
        letter_at += 1
