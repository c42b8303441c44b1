"""The kernels that Python calls to change an index or to ask it."""

from nptas.index.answers import answer
from nptas.index.batches import Names, Queries, Updates, name_at
from nptas.index.buffers import INT32, assign, row
from nptas.index.jit import Record, Rows, entry
from nptas.index.layout import FACTS, NO_SESSION
from nptas.index.names import find_session
from nptas.index.updates import apply_event, forget_session, reserve_items


@entry
def observe(index: Record, name: Rows, event: Rows, dwell_only: bool) -> bool:
    return apply_event(index, name, event[0], dwell_only)


@entry
def locate_session(index: Record, name: Rows) -> int:
    return find_session(index, name)


@entry
def forget(index: Record, place: int) -> None:
    forget_session(index, place)


@entry
def describe_items(
    index: Record, count: int, items: Rows, times: Rows, categories: Rows, bounds: Rows
) -> None:
    """Make room for `count` items, and set some items' (published, expires) and categories."""
    reserve_items(index, count)
    for at in range(len(items)):
        facts = row(index.facts, FACTS, items[at])
        facts.published, facts.expires = times[at, 0], times[at, 1]
        index.any_expiry |= facts.expires == facts.expires
        assign(facts.categories, INT32, categories[bounds[at] : bounds[at + 1]])


@entry
def answer_one(
    index: Record,
    work: Record,
    events: Rows,
    own_place: int,
    given: Rows,
    k: int,
    items: Rows,
    scores: Rows,
) -> int:
    return answer(index, work, events, own_place, given, items[:k], scores[:k])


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
) -> None:
    """Answer each query into a row of `items` and `scores`, after the updates due before it."""
    done = 0
    for at in range(len(queries.session)):
        while done < queries.due[at]:
            name = name_at(names, updates.session[done])
            apply_event(index, name, updates.events[done], updates.dwell_only[done])
            done += 1
        session = queries.session[at]
        place = find_session(index, name_at(names, session)) if session >= 0 else NO_SESSION
        events = queries.events[queries.bounds[at] : queries.bounds[at + 1]]
        answer(index, work, events, place, given[at], items[at], scores[at])
