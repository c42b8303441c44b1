"""The past sessions that share items with the current one, found by merging their postings."""

from typing import NamedTuple

import numpy as np

from nptas.index.buffers import FLOAT64, INT32, at_least, row, rows, view
from nptas.index.jit import Record, Rows, inlined
from nptas.index.layout import ITEM, POSTING
from nptas.index.postings import locate
from nptas.index.vectors import bits, count_bits, load, repeat, store

# A tag is ONE_SHARED for each shared item, plus the number of the latest shared term: the anchor.
SHARED_SHIFT = 16
ONE_SHARED = 1 << SHARED_SHIFT
ANCHOR = ONE_SHARED - 1
_RUN = 16  # matches that are compared and copied at once


class Matches(NamedTuple):
    """Newest first. The arrays have room for a _RUN past the last one."""

    places: Rows
    overlaps: Rows  # the sum of eq. 4
    tags: Rows


@inlined
def postings_of(index: Record, item: int) -> Rows:
    if item < 0:
        return view(0, POSTING, 0)
    return rows(row(index.items, ITEM, item).postings, POSTING)


@inlined
def newest_matches(
    index: Record, work: Record, terms: Rows, horizon: int, most: int
) -> tuple[Matches, int]:
    """The `most` newest from the place `horizon` on, and how many there are."""
    posted = 0
    for term in terms:
        posted += len(postings_of(index, term.item))
    room = 2 * min(most, posted) + 2 * _RUN
    address = np.int64(at_least(work.matches, FLOAT64, 6 * room).ctypes.data)
    found, added, spare, count = address, address + 16 * room, address + 32 * room, 0
    for anchor in range(len(terms)):
        postings = postings_of(index, terms[anchor].item)[-most:]
        postings = postings[locate(index, postings, horizon)[0] :]
        new = len(postings)
        if new == 0:
            continue
        _as_matches(index, postings, terms[anchor].weight, anchor, _at(added, room))
        if new > count:
            found, added, count, new = added, found, new, count
        if new > 0:
            count = _merge(_at(found, room), count, _at(added, room), new, _at(spare, room), most)
            found, spare = spare, found
        if count == most:
            horizon = _at(found, room).places[count - 1]
    return _at(found, room), count


@inlined
def _at(address: int, room: int) -> Matches:
    places, tags = view(address, INT32, room), view(address + 4 * room, INT32, room)
    return Matches(places, view(address + 8 * room, FLOAT64, room), tags)


@inlined
def _as_matches(index: Record, postings: Rows, weight: float, anchor: int, out: Matches) -> None:
    last, base = len(postings) - 1, index.base_serial
    for at in range(len(postings)):
        posting = postings[np.uint64(last - at)]
        out.places[at], out.overlaps[at] = posting.serial - base, weight * posting.weight
    for at in range(len(postings)):
        out.tags[at] = ONE_SHARED + anchor


@inlined
def _merge(long: Matches, length: int, short: Matches, few: int, out: Matches, most: int) -> int:
    """Copy runs of the longer list between the shorter's entries. Returns the merged count."""
    store(long.places, length, repeat(np.int32(-1), _RUN))
    taken = run = count = 0
    for at in range(few):
        place, tag = short.places[at], short.tags[at]
        while long.places[np.uint64(run + _RUN - 1)] > place:
            _copy(long, taken, out, count)
            run += _RUN
            taken, count = run, count + run - taken
        _copy(long, taken, out, count)
        newer = run + count_bits(bits(load(long.places, run, _RUN) > place))
        count += newer - taken
        if count >= most:
            return most
        twin, into = np.uint64(newer), np.uint64(count)
        same = long.places[twin] == place
        both = tag + long.tags[twin] - max(tag & ANCHOR, long.tags[twin] & ANCHOR)
        overlap = np.int64(np.float64(long.overlaps[twin]).view(np.int64) * same).view(np.float64)
        out.places[into], out.tags[into] = place, tag + same * (both - tag)
        out.overlaps[into] = short.overlaps[at] + overlap
        taken, count = newer + same, count + 1
    rest = min(length - taken, most - count)
    for at in range(0, rest, _RUN):
        _copy(long, taken + at, out, count + at)
    return count + rest


@inlined
def _copy(source: Matches, begin: int, target: Matches, at: int) -> None:
    store(target.places, at, load(source.places, begin, _RUN))
    store(target.overlaps, at, load(source.overlaps, begin, _RUN))
    store(target.tags, at, load(source.tags, begin, _RUN))
