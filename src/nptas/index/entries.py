"""The kernels that Python calls to change an index or to ask it.

Those called once a click or query take records by address and rows as bytes, since Numba needs
microseconds to check the type of a record.
"""

import numpy as np

from nptas.index.answers import answer
from nptas.index.batches import Names, Queries, Updates, name_at
from nptas.index.buffers import BYTE, INT32, assign, at_least, row, view
from nptas.index.jit import Record, Rows, entry, inlined
from nptas.index.layout import EVENT, FACTS, INDEX, NO_SESSION, WORKSPACE
from nptas.index.names import find_session
from nptas.index.pages import clicks_of, session_at
from nptas.index.ranker.layout import CASE, NETWORK
from nptas.index.updates import apply_event, forget_session, reserve_items

_EVENT_BYTES = EVENT.itemsize


@inlined
def _rows_in(data: bytes, dtype: Record) -> Rows:
    given = np.frombuffer(data, dtype)
    return view(np.int64(given.ctypes.data), dtype, len(given))


@inlined
def _line(matrix: Rows, at: int) -> Rows:
    """`matrix[at]`, without the atomic reference counts that threads would contend for."""
    return view(
        np.int64(matrix.ctypes.data) + at * matrix.strides[0], matrix.dtype, matrix.shape[1]
    )


@entry
def observe(index_address: int, name: bytes, event: bytes, dwell_only: bool) -> bool:
    index = view(index_address, INDEX, 1)[0]
    return apply_event(index, _rows_in(name, BYTE), _rows_in(event, EVENT)[0], dwell_only)


@entry
def locate_session(index_address: int, name: bytes) -> int:
    return find_session(view(index_address, INDEX, 1)[0], _rows_in(name, BYTE))


@entry
def forget(index: Record, place: int) -> None:
    forget_session(index, place)


@entry
def describe_items(
    index: Record, count: int, items: Rows, times: Rows, categories: Rows, bounds: Rows
) -> None:
    """Make room for `count` items, and set some items' (published, expires) and categories."""
    reserve_items(index, count)
    for category in categories:
        index.category_count = max(index.category_count, category + 1)
    for at in range(len(items)):
        facts = row(index.facts, FACTS, items[at])
        facts.published, facts.expires = times[at, 0], times[at, 1]
        index.any_expiry |= facts.expires == facts.expires
        assign(facts.categories, INT32, categories[bounds[at] : bounds[at + 1]])


@entry
def add_traits(index: Record, traits: Rows) -> None:
    """Say what traits the next new contexts have."""
    for packed in traits:
        at_least(index.traits, INT32, index.traits.size + 1)[-1] = packed


@entry
def set_network(index: Record, network: Rows) -> None:
    assign(index.network, NETWORK, network)


@entry
def answer_one(
    index_address: int,
    work_address: int,
    name: bytes,
    clicks: bytes,
    stored: bool,
    given: Rows,
    k: int,
) -> int:
    """Answer into the workspace, for the given clicks or for those `stored` under the name."""
    index, work = view(index_address, INDEX, 1)[0], view(work_address, WORKSPACE, 1)[0]
    place = find_session(index, _rows_in(name, BYTE)) if len(name) > 0 else NO_SESSION
    events = _rows_in(clicks, EVENT)
    if stored and place != NO_SESSION:
        events = _stored_events(index, work, place)
    return answer(index, work, events, place, given, work.items[:k], work.item_scores[:k])


@inlined
def _stored_events(index: Record, work: Record, place: int) -> Rows:
    clicks = clicks_of(index, place)
    events = at_least(work.events, EVENT, len(clicks))
    for at in range(len(clicks)):
        event, click = events[at], clicks[at]
        event.item, event.context, event.dwell = click.item, click.context, click.dwell
        event.time = session_at(index, place).start + click.offset
    return events


@entry
def play(
    index: Record,
    work: Record,
    names: Names,
    updates: Updates,
    queries: Queries,
    given: Rows,
    items: Rows,
    scores: Rows,
    cases: Rows,
    first: int,
) -> int:
    """Answer queries from `first` on into rows of `items` and `scores`, each after its updates.

    Unless `cases` is empty, it gets what the ranker saw. Returns how far it got.
    """
    done = queries.due[first - 1] if first > 0 else 0
    for at in range(first, len(queries.session)):
        while done < queries.due[at]:
            name = name_at(names, updates.session[done])
            apply_event(index, name, updates.events[done], updates.dwell_only[done])
            done += 1
        session = queries.session[at]
        place = find_session(index, name_at(names, session)) if session >= 0 else NO_SESSION
        begin, end = queries.bounds[at], queries.bounds[at + 1]
        events = view(
            np.int64(queries.events.ctypes.data) + begin * _EVENT_BYTES, EVENT, end - begin
        )
        answer(index, work, events, place, _line(given, at), _line(items, at), _line(scores, at))
        if len(cases) > 0:
            cases[at] = row(work.case, CASE, 0)
        if work.interrupted:
            work.interrupted = False
            return at + 1
    return len(queries.session)
