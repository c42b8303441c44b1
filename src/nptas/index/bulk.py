"""Whole indexes: setting one up, reading it out and freeing it."""

import numpy as np

from nptas.index.batches import Columns, Names
from nptas.index.buffers import BUFFER, FLOAT64, extend, release, rows
from nptas.index.jit import Record, Rows, entry
from nptas.index.layout import (
    BLOCK,
    FACTS,
    ITEM,
    LONGEST_SESSION,
    NAME_SHARD,
    NAME_SHARDS,
)
from nptas.index.pages import (
    clicks_of,
    drop_first_page,
    name_of,
    session_at,
)
from nptas.index.weights import distance_weight


@entry
def set_up(index: Record) -> None:
    extend(index.name_shards, NAME_SHARD, NAME_SHARDS)
    by_distance = extend(index.distance_weights, FLOAT64, 2 * LONGEST_SESSION + BLOCK)
    for at in range(len(by_distance)):
        by_distance[at] = distance_weight(index.method, abs(at - LONGEST_SESSION))


@entry
def export(index: Record, places: Rows) -> tuple[Names, Rows, Columns]:
    """The sessions at the given places, other than forgotten ones, as `load` takes them."""
    sessions = clicks = letters = 0
    for place in places:
        if len(clicks_of(index, place)) > 0:
            sessions += 1
            clicks += len(clicks_of(index, place))
            letters += len(name_of(index, place))
    text, name_bounds = np.empty(letters, np.uint8), np.empty(sessions + 1, np.int64)
    bounds = np.empty(sessions + 1, np.int64)
    item, context = np.empty(clicks, np.int32), np.empty(clicks, np.int32)
    time, dwell, lead = np.empty(clicks), np.empty(clicks), np.empty(clicks, np.float32)
    sessions = clicks = letters = bounds[0] = name_bounds[0] = 0
    for place in places:
        if len(clicks_of(index, place)) == 0:
            continue
        for click in clicks_of(index, place):
            item[clicks], context[clicks] = click.item, click.context
            time[clicks] = session_at(index, place).start + click.offset
            dwell[clicks], lead[clicks] = click.dwell, click.lead
            clicks += 1
        for letter in name_of(index, place):
            text[letters] = letter
            letters += 1
        sessions += 1
        bounds[sessions], name_bounds[sessions] = clicks, letters
    return Names(text, name_bounds), bounds, Columns(item, context, time, dwell, lead)


@entry
def release_index(index: Record) -> None:
    while index.pages.size > 0:
        drop_first_page(index)
    for item in rows(index.items, ITEM):
        release(item.postings)
    for facts in rows(index.facts, FACTS):
        release(facts.categories)
    for shard in rows(index.name_shards, NAME_SHARD):
        release(shard.slots)


@entry
def release_buffers(buffers: Rows) -> None:
    for buffer in buffers:
        release(buffer)


def buffers_of(record: Rows) -> Rows:
    """A view of the BUFFER fields with which a one-record array begins."""
    count = sum(record.dtype[name] == BUFFER for name in record.dtype.names)
    return record.view(np.uint8)[: count * BUFFER.itemsize].view(BUFFER)
