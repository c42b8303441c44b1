"""Step three of a query: let the neighbors vote for their items."""

import math

import numpy as np

from nptas.index.buffers import FLOAT64, INT32, at_least, row, rows, view
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import CLICK, ITEM, VOTE
from nptas.index.pages import clicks_of
from nptas.index.weights import candidate_weight

_CLICK_BYTES = CLICK.itemsize


@kernel
def cast_votes(index: Record, work: Record, terms: Rows, neighbors: Rows) -> tuple[Rows, Rows]:
    """One VOTE for each click of each neighbor, and its weight. An item's repeats weigh 0."""
    votes = _gather(index, work, terms, neighbors)
    weights = at_least(work.weights, FLOAT64, len(votes))
    nearness = at_least(work.nearness, FLOAT64, len(votes))
    share_gaps = at_least(work.share_gaps, FLOAT64, len(votes))
    by_distance = rows(index.distance_weights, FLOAT64)
    for at in range(len(votes)):
        vote = votes[at]
        neighbor = neighbors[np.uint32(vote.neighbor)]
        vote.distance = at - neighbor.anchor_vote
        weights[at] = neighbor.strength * (vote.share >= 0)
        nearness[at] = by_distance[np.uint32(abs(vote.distance))]
        share_gaps[at] = vote.share - votes[np.uint32(neighbor.anchor_vote)].share
    mix, gap_rate = index.method.distance_mix, 1.0 / index.method.dwell_gap_scale
    for at in range(len(votes)):
        weights[at] *= candidate_weight(mix, nearness[at], share_gaps[at], gap_rate)  # eq. 10
    return votes, weights


@inlined
def _gather(index: Record, work: Record, terms: Rows, neighbors: Rows) -> Rows:
    """Line the neighbors' clicks up. Loops over each short session would mostly be mispredicted."""
    count = 0
    for neighbor in neighbors:
        clicks, term = clicks_of(index, neighbor.place), terms[np.uint16(neighbor.anchor)]
        neighbor.origin = np.int64(clicks.ctypes.data) - count * _CLICK_BYTES
        neighbor.strength, neighbor.anchor_item = (
            neighbor.similarity * term.anchor_weight,
            term.item,
        )
        neighbor.anchor_vote = count
        count += len(clicks)
    votes, owners = at_least(work.votes, VOTE, count), at_least(work.owners, INT32, count)
    for at in range(count):
        owners[at] = 0
    for number in range(len(neighbors)):
        owners[np.uint32(neighbors[number].anchor_vote)] = number
    number = 0
    for at in range(count):
        number = max(number, owners[at])
        neighbor, vote = neighbors[np.uint32(number)], votes[at]
        click = view(neighbor.origin + at * _CLICK_BYTES, CLICK, 1)[0]
        vote.item, vote.neighbor, vote.share = click.item, number, click.share
        neighbor.anchor_vote = max(neighbor.anchor_vote, at * (click.item == neighbor.anchor_item))
    work.vote_count = count
    return votes


@inlined
def anchor_click(neighbor: Record) -> Record:
    return view(neighbor.origin + neighbor.anchor_vote * _CLICK_BYTES, CLICK, 1)[0]


@kernel
def total_votes(index: Record, work: Record, votes: Rows, weights: Rows) -> tuple[Rows, Rows]:
    """The items voted for, in order of their first vote, and their scores."""
    totals = at_least(work.totals, FLOAT64, index.items.size)
    candidates, count = at_least(work.candidates, INT32, len(votes)), 0
    for at in range(len(votes)):
        item = np.uint32(votes[at].item)
        total = totals[item]
        candidates[np.uint64(count)] = item
        count += (total == 0) & (weights[at] > 0)
        totals[item] = total + weights[at]  # eq. 11
    scores = at_least(work.scores, FLOAT64, count)
    for at in range(count):
        item = np.uint64(candidates[at])
        scores[at], totals[item] = totals[item], 0.0
    if index.method.idf_weight > 0:
        for at in range(count):
            idf = math.log(index.sessions / row(index.items, ITEM, candidates[at]).sessions)
            scores[at] *= 1.0 + index.method.idf_weight * idf
    return candidates[:count], scores
