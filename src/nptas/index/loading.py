"""Fills an empty index with many sessions. It ends as it would click by click, but in passes."""

import numpy as np

from nptas.index.batches import Columns, Names, name_at
from nptas.index.buffers import INT32, prefetch, reserve, row, rows
from nptas.index.clock import tick
from nptas.index.jit import Record, Rows, entry, inlined, kernel
from nptas.index.layout import ITEM, LONGEST_SESSION, PAGE_SESSIONS, POSTING, TRIM
from nptas.index.names import enter_names
from nptas.index.pages import add_session, clicks_of, reserve_page, resize_session, set_lead
from nptas.index.postings import post
from nptas.index.ranker.activity import expect_click
from nptas.index.trending import rank_item
from nptas.index.updates import counted_time, expire, reserve_items, tally

_AHEAD = 4  # sessions


@entry
def run_clock(clock: Record, session: Rows, time: Rows) -> Rows:
    """Each click's lead on the clock. Sessions are numbered in order of first appearance."""
    lead, opened = np.empty(len(time), np.float32), 0
    for at in range(len(time)):
        opens = session[at] == opened
        lead[at] = tick(clock, time[at], opens)
        opened += opens
    return lead


@entry
def load(index: Record, names: Names, bounds: Rows, order: Rows, columns: Columns) -> None:
    """Session n has the rows `order[bounds[n]:bounds[n + 1]]` of the columns, in time order."""
    if len(columns.item) > 0:
        reserve_items(index, columns.item.max() + 1)
    _lay_out(index, names, bounds, order, columns)
    enter_names(index, np.int64(0))
    _count(index)
    for item in rows(index.items, ITEM):
        reserve(item.postings, POSTING, item.sessions * (index.method.neighbors > 0))
    _post_all(index)
    expire(index, index.clicks)


@kernel
def _lay_out(index: Record, names: Names, bounds: Rows, order: Rows, columns: Columns) -> None:
    count = len(bounds) - 1
    for number in range(count):
        end = bounds[number + 1]
        begin = end - _kept(end - bounds[number])
        start = columns.time[order[begin]]
        place = add_session(index, name_at(names, number), start)
        if place % PAGE_SESSIONS == 0:
            stop, room = min(number + PAGE_SESSIONS, count), 0
            for later in range(number, stop):
                room += _kept(bounds[later + 1] - bounds[later])
            reserve_page(index, place, room, names.bounds[stop] - names.bounds[number])
        resize_session(index, place, np.int64(0), end - begin)
        clicks = clicks_of(index, place)
        for at in range(len(clicks)):
            click, source = clicks[at], order[begin + at]
            click.item, click.context = columns.item[source], columns.context[source]
            click.dwell, click.offset = columns.dwell[source], columns.time[source] - start
            set_lead(index, place, at, columns.lead[source])
            if index.method.counts_activity:
                expect_click(index, np.int64(click.item), counted_time(index, place, at))


@inlined
def _kept(length: int) -> int:
    """Of a session that is trimmed whenever it outgrows LONGEST_SESSION."""
    return length - max(0, length - LONGEST_SESSION + TRIM - 1) // TRIM * TRIM


@kernel
def _count(index: Record) -> None:
    index.loading = True
    for place in range(index.end):
        _prefetch_items(index, place + _AHEAD)
        tally(index, place, np.int64(0), np.int64(1))
    index.loading = False
    for item in range(index.items.size):
        rank_item(index, item)


@kernel
def _post_all(index: Record) -> None:
    for place in range(index.end):
        _prefetch_items(index, place + 2 * _AHEAD)
        for click in clicks_of(index, min(place + _AHEAD, index.end - 1)):
            postings = row(index.items, ITEM, click.item).postings
            prefetch(postings, POSTING, postings.size)
            prefetch(index.positions, INT32, click.item)
        post(index, place)


@inlined
def _prefetch_items(index: Record, place: int) -> None:
    for click in clicks_of(index, min(place, index.end - 1)):
        prefetch(index.items, ITEM, click.item)
