"""The forms in which many texts, sessions and clicks pass to and from the kernels."""

import struct
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nptas.index.jit import Rows, inlined
from nptas.index.layout import EVENT


class Names(NamedTuple):
    """Session names end to end: number n is `text[bounds[n]:bounds[n + 1]]`."""

    text: Rows
    bounds: Rows


class Queries(NamedTuple):
    """Sessions to answer: number n is `events[bounds[n]:bounds[n + 1]]`."""

    events: Rows
    bounds: Rows
    session: Rows  # into Names, so as not to be its own neighbor; negative if it has none
    due: Rows  # how many Updates come before it


class Updates(NamedTuple):
    """New clicks, and dwell times of earlier ones."""

    events: Rows
    session: Rows  # into Names
    dwell_only: Rows


class Columns(NamedTuple):
    """Stored clicks, one entry each."""

    item: Rows
    context: Rows
    time: Rows
    dwell: Rows
    lead: Rows


# The bytes of one EVENT, from its item, context, time and dwell.
pack_event = struct.Struct("iidd").pack


def encode_name(name: str) -> bytes:
    return name.encode(errors="surrogatepass")


def decode_name(text: Rows) -> str:
    return bytes(text).decode(errors="surrogatepass")


def pack_names(names: Sequence[str]) -> Names:
    joined = "".join(names)
    sized = names if joined.isascii() else map(encode_name, names)
    lengths = np.fromiter(map(len, sized), np.int64, len(names))
    return Names(np.frombuffer(encode_name(joined), np.uint8).copy(), bounds_of(lengths))


def unpack_names(names: Names) -> list[str]:
    whole, spans = decode_name(names.text), pairwise(names.bounds.tolist())
    if whole.isascii():
        return [whole[begin:end] for begin, end in spans]
    return [decode_name(names.text[begin:end]) for begin, end in spans]


def bounds_of(lengths: Rows) -> Rows:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def unnamed_queries(events: Rows, bounds: Rows) -> Queries:
    count = len(bounds) - 1
    return Queries(events, bounds, np.full(count, -1, np.int32), np.zeros(count, np.int64))


def some_queries(queries: Queries, part: slice) -> Queries:
    bounds = queries.bounds[part.start : part.stop + 1]
    return Queries(queries.events, bounds, queries.session[part], queries.due[part])


@inlined
def name_at(names: Names, number: int) -> Rows:
    return names.text[names.bounds[number] : names.bounds[number + 1]]


NO_NAMES = pack_names([])
NO_UPDATES = Updates(np.empty(0, EVENT), np.empty(0, np.int32), np.empty(0, np.bool_))
