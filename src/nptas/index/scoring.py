"""Step three of a query: let the neighbors vote for their items."""

import math

import numpy as np

from nptas.index.buffers import FLOAT32, FLOAT64, INT32, at_least, row, rows, view
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import BLOCK, CLICK, ITEM, LONGEST_SESSION
from nptas.index.pages import clicks_of
from nptas.index.vectors import bits, load, load_field, lowest_bit, repeat, store, where
from nptas.index.weights import candidate_weight

_BINS = 32


@kernel
def cast_votes(index: Record, work: Record, terms: Rows, neighbors: Rows) -> tuple[Rows, Rows]:
    """The item of each click of each neighbor, and its weight. Repeats weigh 0.

    Most sessions fit in one BLOCK. What it writes past a session's end, the next writes over.
    """
    count = 0
    for neighbor in neighbors:
        clicks = clicks_of(index, neighbor.place)
        neighbor.address, neighbor.length = clicks.ctypes.data, len(clicks)
        count += len(clicks)
    votes = at_least(work.votes, INT32, count + BLOCK)
    weights = at_least(work.weights, FLOAT64, count + BLOCK)
    nearness = at_least(work.nearness, FLOAT64, count + BLOCK)
    share_gaps = at_least(work.share_gaps, FLOAT32, count + BLOCK)
    by_distance, first = rows(index.distance_weights, FLOAT64), 0
    for neighbor in neighbors:
        clicks, term = clicks_in(neighbor), terms[np.uint16(neighbor.anchor)]
        neighbor.anchor_position = anchor = _last_position(clicks, term.item)
        strength = repeat(neighbor.similarity * term.anchor_weight, BLOCK)
        anchor_share, at = clicks[np.uint64(anchor)].share, 0
        unwanted = -1 if index.method.repeats else term.item
        while True:
            shares = load_field(clicks, at, BLOCK, "share")
            items = load_field(clicks, at, BLOCK, "item")
            store(votes, first + at, items)
            store(weights, first + at, where((shares >= 0) & (items != unwanted), strength, 0))
            store(nearness, first + at, load(by_distance, LONGEST_SESSION + at - anchor, BLOCK))
            store(share_gaps, first + at, shares - anchor_share)
            at += BLOCK
            if at >= len(clicks):
                break
        first += len(clicks)
    mix, gap_rate = index.method.distance_mix, 1.0 / index.method.dwell_gap_scale
    for at in range(count):
        weights[at] *= candidate_weight(mix, nearness[at], share_gaps[at], gap_rate)  # eq. 10
    work.vote_count = count
    return votes[:count], weights[:count]


@inlined
def clicks_in(neighbor: Record) -> Rows:
    """Once it has voted."""
    return view(neighbor.address, CLICK, np.int64(neighbor.length))


@inlined
def _last_position(clicks: Rows, item: int) -> int:
    """Of an item that the session holds. Only its last click has a share."""
    at = 0
    while True:
        same = load_field(clicks, at, BLOCK, "item") == item
        found = bits(same & (load_field(clicks, at, BLOCK, "share") >= 0))
        if found:
            return at + lowest_bit(found)
        at += BLOCK


@kernel
def total_votes(index: Record, work: Record, votes: Rows, weights: Rows) -> tuple[Rows, Rows]:
    """The items voted for, in order of their first vote, and their scores."""
    totals = at_least(work.totals, FLOAT64, _BINS + index.items.size)
    # Votes without weight go to bins. Adding them to their item would hold up its next vote.
    targets = at_least(work.owners, INT32, len(votes))
    for at in range(len(votes)):
        targets[at] = _BINS + votes[at] if weights[at] > 0 else at & (_BINS - 1)
    store(totals, 0, repeat(1.0, _BINS))
    candidates, count = at_least(work.candidates, INT32, len(votes)), 0
    for at in range(len(votes)):
        target = np.uint32(targets[at])
        total = totals[target]
        candidates[np.uint64(count)] = target
        totals[target] = total + weights[at]  # eq. 11
        count += np.float64(total).view(np.int64) == 0  # quicker than comparing floats
    scores = at_least(work.scores, FLOAT64, count)
    for at in range(count):
        target = np.uint32(candidates[at])
        scores[at], totals[target], candidates[at] = totals[target], 0.0, target - _BINS
    if index.method.idf_weight > 0:
        for at in range(count):
            idf = math.log(index.sessions / row(index.items, ITEM, candidates[at]).sessions)
            scores[at] *= 1.0 + index.method.idf_weight * idf
    return candidates[:count], scores
