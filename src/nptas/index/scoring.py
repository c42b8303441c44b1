"""Step three of a query: let the neighbors vote for their items."""

import math

import numpy as np

from nptas.index.buffers import FLOAT64, INT32, at_least, row, rows
from nptas.index.jit import Record, Rows, kernel
from nptas.index.layout import ITEM, VOTE
from nptas.index.pages import clicks_of
from nptas.index.weights import candidate_weight


@kernel
def cast_votes(index: Record, work: Record, terms: Rows, neighbors: Rows) -> Rows:
    """One VOTE for each item of each neighbor, neighbor by neighbor."""
    room = 0
    for neighbor in neighbors:
        room += len(clicks_of(index, neighbor.place))
    votes, count = at_least(work.votes, VOTE, room), 0
    by_distance = rows(index.distance_weights, FLOAT64)
    mix, gap_rate = index.method.distance_mix, 1.0 / index.method.dwell_gap_scale
    for neighbor in neighbors:
        clicks, term = clicks_of(index, neighbor.place), terms[np.uint64(neighbor.anchor)]
        anchor = 0
        for position in range(len(clicks)):
            anchor = position if clicks[position].item == term.item else anchor
        anchor_share = np.float64(clicks[np.uint64(anchor)].share)
        strength = neighbor.similarity * term.anchor_weight
        for position in range(len(clicks)):
            click, vote = clicks[position], votes[np.uint64(count)]
            nearness = by_distance[np.uint64(abs(position - anchor))]
            weight = candidate_weight(mix, nearness, click.share - anchor_share, gap_rate)
            vote.item, vote.weight = click.item, strength * weight  # eq. 10
            count += click.share >= 0
        neighbor.anchor_position, neighbor.votes_end = anchor, count
    return votes[:count]


@kernel
def total_votes(index: Record, work: Record, votes: Rows) -> tuple[Rows, Rows]:
    """The items voted for, in order of their first vote, and their scores."""
    totals = at_least(work.totals, FLOAT64, index.items.size)
    candidates, count = at_least(work.candidates, INT32, len(votes)), 0
    for vote in votes:
        total = totals[np.uint64(vote.item)]
        candidates[np.uint64(count)] = vote.item
        count += (total == 0) & (vote.weight > 0)
        totals[np.uint64(vote.item)] = total + vote.weight  # eq. 11
    scores = at_least(work.scores, FLOAT64, count)
    for at in range(count):
        item = np.uint64(candidates[at])
        scores[at], totals[item] = totals[item], 0.0
    if index.method.idf_weight > 0:
        for at in range(count):
            idf = math.log(index.sessions / row(index.items, ITEM, candidates[at]).sessions)
            scores[at] *= 1.0 + index.method.idf_weight * idf
    return candidates[:count], scores
