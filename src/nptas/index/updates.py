"""Every change to the index: adding clicks, reporting dwell times, forgetting and expiring."""

import numpy as np

from nptas.index.buffers import INT32, at_least, row
from nptas.index.clock import tick
from nptas.index.copying import before_change
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import FACTS, ITEM, LONGEST_SESSION, NO_SESSION, PAGE_SESSIONS, TRIM
from nptas.index.names import enter_names, erase_name, find_session
from nptas.index.pages import (
    add_session,
    clicks_of,
    drop_first_page,
    lead_of,
    resize_session,
    session_at,
    set_lead,
    set_start,
)
from nptas.index.postings import post, unpost
from nptas.index.ranker.activity import count_activity, reserve_counters
from nptas.index.trending import count_click

# A session's further clicks on one item do not count, so one visitor cannot make it trend.
COUNTED_REPEATS = 3
# How many expired clicks one new click clears away at most.
EXPIRY_STEP = 200


@kernel
def reserve_items(index: Record, count: int) -> None:
    if count > index.items.size:
        for facts in at_least(index.facts, FACTS, count)[index.items.size :]:
            facts.published = facts.expires = np.nan
        at_least(index.items, ITEM, count)
        at_least(index.positions, INT32, count)
    if index.method.counts_activity and index.activity.size <= index.items.size:
        reserve_counters(index)


@kernel
def apply_event(index: Record, name: Rows, event: Record, dwell_only: bool) -> bool:
    """Add a click, or set an earlier one's dwell time. False if that click is not there."""
    place = find_session(index, name)
    before_change(index, index.end if place == NO_SESSION else place)
    if dwell_only:
        return place != NO_SESSION and _set_dwell(index, place, event)
    lead = tick(index.clock, event.time, place == NO_SESSION)
    if place == NO_SESSION:
        place = add_session(index, name, event.time)
        enter_names(index, place)
    _store_click(index, place, event, lead)
    post(index, place)
    expire(index, np.int64(EXPIRY_STEP))
    return True


@kernel
def _store_click(index: Record, place: int, event: Record, lead: float) -> None:
    """Put a click into its session and count it. The caller then posts the session."""
    reserve_items(index, event.item + 1)
    if len(clicks_of(index, place)) == LONGEST_SESSION:
        _drop_oldest(index, place, np.int64(TRIM))
    session, clicks = session_at(index, place), clicks_of(index, place)
    offset = np.float32(event.time - session.start)
    position = len(clicks)
    while position > 0 and clicks[position - 1].offset > offset:
        position -= 1
    tally(index, place, position, np.int64(-1))  # a late click changes what follows it
    resize_session(index, place, position, np.int64(1))
    click = clicks_of(index, place)[position]
    click.item, click.context, click.dwell = event.item, event.context, event.dwell
    click.offset = offset
    set_lead(index, place, position, lead)
    if offset < 0:
        _restart(index, place, event.time)
    tally(index, place, position, np.int64(1))


@inlined
def _set_dwell(index: Record, place: int, event: Record) -> bool:
    """Of the session's clicks on the item, take the nearest in time; with no time, the latest."""
    clicks = clicks_of(index, place)
    offset = event.time - session_at(index, place).start
    chosen, nearest = -1, np.inf
    for position in range(len(clicks)):
        distance = abs(clicks[position].offset - offset)
        if clicks[position].item == event.item and not distance > nearest:
            chosen, nearest = position, distance
    if chosen >= 0:
        clicks[chosen].dwell = event.dwell
        post(index, place)
    return chosen >= 0


@kernel
def forget_session(index: Record, place: int) -> None:
    before_change(index, place)
    _drop_oldest(index, place, len(clicks_of(index, place)))
    erase_name(index, place)
    index.sessions -= 1


@kernel
def expire(index: Record, budget: int) -> None:
    """Forget the oldest sessions that are past retention, up to about `budget` clicks."""
    cutoff = index.clock.now - index.method.retention
    while budget > 0 and index.oldest < index.end - 1:
        clicks = clicks_of(index, index.oldest)
        budget -= max(1, len(clicks))
        if len(clicks) > 0:
            date = session_at(index, index.oldest).start
            if date > index.clock.now:  # a stray must not hold up those behind it
                date = counted_time(index, index.oldest, np.int64(0))
            if date >= cutoff and index.clicks <= index.method.max_clicks:
                return
            forget_session(index, index.oldest)
        index.oldest += 1
        if index.oldest == PAGE_SESSIONS:
            before_change(index, np.int64(0))
            drop_first_page(index)


@inlined
def counted_time(index: Record, place: int, position: int) -> float:
    time = session_at(index, place).start + clicks_of(index, place)[position].offset
    return time - lead_of(index, place, position)


@kernel
def _drop_oldest(index: Record, place: int, count: int) -> None:
    unpost(index, place)
    tally(index, place, np.int64(0), np.int64(-1))
    resize_session(index, place, np.int64(0), -count)
    clicks = clicks_of(index, place)
    if len(clicks) > 0:
        _restart(index, place, session_at(index, place).start + clicks[0].offset)
        tally(index, place, np.int64(0), np.int64(1))


@kernel
def _restart(index: Record, place: int, start: float) -> None:
    """Date a session by what is now its first click."""
    session, clicks = session_at(index, place), clicks_of(index, place)
    for click in clicks:
        click.offset = session.start + click.offset - start
    clicks[0].offset = 0.0
    set_start(index, place, start)


@kernel
def tally(index: Record, place: int, begin: int, sign: int) -> None:
    """Add a session's clicks from `begin` on to the per-item counters, or take them back."""
    clicks = clicks_of(index, place)
    for position in range(begin, len(clicks)):
        click = clicks[position]
        repeats = 0
        for earlier in range(position):
            repeats += clicks[earlier].item == click.item
        if repeats == 0:
            row(index.items, ITEM, click.item).sessions += sign
        if repeats < COUNTED_REPEATS:
            time = counted_time(index, place, position)
            count_click(index, np.int64(click.item), time, sign)
            if index.method.counts_activity:
                count_activity(index, clicks, position, time, repeats, sign)
