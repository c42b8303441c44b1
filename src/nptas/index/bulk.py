"""Whole indexes: setting one up, and freeing it."""

import numpy as np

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
    drop_first_page,
)
from nptas.index.weights import distance_weight


@entry
def set_up(index: Record) -> None:
    extend(index.name_shards, NAME_SHARD, NAME_SHARDS)
    by_distance = extend(index.distance_weights, FLOAT64, 2 * LONGEST_SESSION + BLOCK)
    for at in range(len(by_distance)):
        by_distance[at] = distance_weight(index.method, abs(at - LONGEST_SESSION))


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
