"""Checks what a caller asks, and puts it into the index's terms."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from numbers import Integral
from typing import Any, TypedDict

import numpy as np

from nptas.clicks.ids import Id, id_text
from nptas.clicks.log import UNTIL_NEXT_CLICK, Clicks, Indices
from nptas.clicks.times import parse_duration, parse_time
from nptas.errors import NptasError
from nptas.index.batches import Queries, bounds_of, pack_event, unnamed_queries
from nptas.index.jit import Rows
from nptas.index.layout import EVENT, LONGEST_LIST, LONGEST_SESSION
from nptas.index.workspace import NO_FILTER, Filter
from nptas.models.store import Context, Store

_NO_TIMES, _NO_DWELL = repeat(math.nan), repeat(UNTIL_NEXT_CLICK)


class Filters(TypedDict, total=False):
    """Limits on a list. They hold for filled items too."""

    exclude: Iterable[Id] | None
    only: Iterable[Id] | None
    categories: Iterable[Id] | None  # an item needs one of them
    max_age: float | str | None  # since its publish time; an item without one is left out
    now: Any  # the time at which ages and expiry are judged; by default the model's clock


def list_length(k: Any, store: Store) -> int:
    if type(k) is int and 1 <= k <= LONGEST_LIST:
        return k
    if not isinstance(k, Integral) or int(k) < 1:
        raise NptasError(f"k is a whole number of at least 1, not {k!r}")
    if int(k) > LONGEST_LIST < len(store.items):
        raise NptasError(f"k is at most {LONGEST_LIST:,}, not {k:,}")
    return min(int(k), LONGEST_LIST)


def dwell_seconds(value: Any) -> float:
    try:
        seconds = math.nan if value is None else float(value)
    except (TypeError, ValueError):
        seconds = -1
    if seconds < 0 or seconds > 1e12:
        raise NptasError(f"a dwell time is a number of seconds from 0 up, not {value!r}")
    return seconds


def encode_filter(store: Store, filters: Filters) -> Filter:
    if not filters:
        return NO_FILTER
    for name in filters.keys() - Filters.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {name!r}")
    exclude, only, categories = map(filters.get, ("exclude", "only", "categories"))
    max_age, now = filters.get("max_age"), filters.get("now")
    if categories is not None:
        known = (store.category_codes.get(id_text(name)) for name in _several(categories))
        if not store.catalog:
            raise NptasError("filtering by category needs a catalogue, and the model has none")
        categories = np.array([code for code in known if code is not None], np.int32)
    return Filter(
        None if exclude is None else store.items.encode_many(_several(exclude)),
        None if only is None else store.items.encode_many(_several(only)),
        categories,
        math.inf if max_age is None else parse_duration(max_age),
        math.nan if now is None else parse_time(now),
    )


def encode_session(
    store: Store,
    items: Iterable[Id],
    times: Iterable[Any] | None = None,
    dwell: Iterable[float | None] | None = None,
    context: Context | None = None,
) -> bytes:
    """The session's latest clicks in time order, as packed EVENT rows."""
    items = _several(items)
    stays: Iterable[float] = _NO_DWELL
    if dwell is not None:
        stays = list(map(dwell_seconds, _several(dwell)))
        if len(stays) == len(items) - 1:  # the click being read has none yet
            stays.append(math.nan)
        _check_length("dwell", stays, items)
    stamps: Iterable[float] = _NO_TIMES
    if times is not None:
        stamps = list(map(parse_time, _several(times)))
        _check_length("times", stamps, items)
    if len(items) > LONGEST_SESSION or (times is not None and stamps != sorted(stamps)):
        clicks = list(zip(items, stamps, stays, strict=False))
        if times is not None:
            clicks.sort(key=lambda click: click[1])
        items, stamps, stays = zip(*clicks[-LONGEST_SESSION:], strict=True)
    visitor = -1 if context is None else store.find_context(context)
    return b"".join(
        map(pack_event, store.items.encode_session(items), repeat(visitor), stamps, stays)
    )


def encode_sessions(store: Store, sessions: Iterable[Iterable[Id]]) -> Queries:
    lists: list[Any] = sessions if isinstance(sessions, list) else list(sessions)
    if not {list, tuple}.issuperset(map(type, lists)):
        lists = list(map(_latest_items, lists))
    lengths = np.fromiter(map(len, lists), np.int64, len(lists))
    if lengths.max(initial=0) > LONGEST_SESSION:
        return encode_sessions(store, map(_latest_items, lists))
    bounds = bounds_of(lengths)
    events = np.empty(bounds[-1], EVENT)
    events["context"], events["time"], events["dwell"] = -1, math.nan, UNTIL_NEXT_CLICK
    events["item"] = store.items.encode_many(list(chain.from_iterable(lists)))
    queries = unnamed_queries(events, bounds)
    _number_unknown_items(queries)
    return queries


def _latest_items(items: Any) -> Sequence[Id]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise NptasError(f"each session of a batch is a list of items, not {items!r}")
    return list(items)[-LONGEST_SESSION:]


def encode_log(store: Store, clicks: Clicks) -> Queries:
    """Each session of a log as a query, at its last click."""
    items = store.items.encode_many(clicks.item_ids)
    contexts = np.array([store.find_context(context) for context in clicks.contexts], np.int32)
    queries = prefixes(clicks, clicks.bounds[1:] - 1, items, contexts)
    _number_unknown_items(queries)
    return queries


def prefixes(clicks: Clicks, ends: Indices, items: Rows, contexts: Rows) -> Queries:
    """Sessions as they stood at some of their clicks, given as positions in `by_session`.

    `items` and `contexts` translate the log's codes.
    """
    read = clicks.by_session[ends]
    session = clicks.session[read]
    lengths = np.minimum(ends + 1 - clicks.bounds[session], LONGEST_SESSION)
    bounds = bounds_of(lengths)
    rows = clicks.by_session[np.arange(bounds[-1]) + np.repeat(ends + 1 - bounds[1:], lengths)]
    events = events_of(clicks, rows, items, contexts)
    running = clicks.dwell_known_at[rows] > np.repeat(clicks.time[read], lengths) + 1e-6
    running[bounds[1:] - 1] = True  # the click being read
    events["dwell"][running] = clicks.pending_dwell
    return Queries(events, bounds, session, np.zeros(len(ends), np.int64))


def events_of(clicks: Clicks, rows: Indices, items: Rows, contexts: Rows) -> Rows:
    events = np.empty(len(rows), EVENT)
    events["item"], events["context"] = items[clicks.item[rows]], contexts[clicks.context[rows]]
    events["time"], events["dwell"] = clicks.time[rows], clicks.dwell[rows]
    return events


def _number_unknown_items(queries: Queries) -> None:
    """Renumber negative codes from -1 down within each session, as the kernels need."""
    item = queries.events["item"]
    unknown = np.flatnonzero(item < 0)
    session = np.searchsorted(queries.bounds, unknown, side="right")
    pairs, number = np.unique(session << 32 | -item[unknown], return_inverse=True)
    item[unknown] = np.searchsorted(pairs, session << 32) - number - 1


def _several(values: Any) -> Sequence[Any]:
    """One id on its own is taken as a list of one, never as its letters."""
    if type(values) is list:
        return values
    return [values] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)


def _check_length(name: str, values: Sequence[float], items: Sequence[Id]) -> None:
    if len(values) != len(items):
        raise NptasError(f"{name} has {len(values)} entries for {len(items)} items")
