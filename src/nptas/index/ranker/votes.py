"""The ranker's view of the neighbors: their votes, weighted in several ways at once."""

import math

import numpy as np

from nptas.index.buffers import FLOAT32, INT32, at_least, rows, span, view
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import VOTE
from nptas.index.pages import session_at
from nptas.index.ranker.activity import SITE, profile_of, trait, traits_of
from nptas.index.ranker.layout import (
    EARLIER,
    FEATURES,
    FIELDS,
    LANES,
    LATER,
    MOST_CANDIDATES,
    NEXT,
    SCORE,
    SUPPORT,
)
from nptas.index.ranker.matrices import add_scaled, clear, flat
from nptas.index.scoring import anchor_click
from nptas.index.weights import decay

_FEW_VOTES = 0.05
_PER_DIFFERENCE = 0.25
_TRAIT_SETS = 1 << FIELDS


@kernel
def add_votes(index: Record, work: Record, neighbors: Rows, traits: int, case: Record) -> None:
    """For each lane, the share of the neighbors in which the item is next, later or earlier."""
    scratch = at_least(work.lanes, FLOAT32, 2 * _TRAIT_SETS + SCORE + LANES * len(neighbors))
    alike, rare = scratch[:_TRAIT_SETS], scratch[_TRAIT_SETS : 2 * _TRAIT_SETS]
    totals, lanes = scratch[2 * _TRAIT_SETS :][:SCORE], scratch[2 * _TRAIT_SETS + SCORE :]
    _tabulate_likeness(index, traits, alike, rare)
    _weigh_neighbors(index, neighbors, traits, alike, rare, lanes)
    features, slots = flat(case.features), rows(work.slots, INT32)
    after_anchor_of = -1
    for vote in span(work.votes, VOTE, 0, work.vote_count):
        follows = vote.neighbor == after_anchor_of
        side = NEXT + (not follows) * (LATER + (vote.distance <= 0) * (EARLIER - LATER))
        slot = slots[np.uint32(vote.item)] - 1
        wanted = (slot >= 0) & ((vote.distance != 0) | follows)
        target = (MOST_CANDIDATES + wanted * (slot - MOST_CANDIDATES)) * FEATURES + side
        add_scaled(_from(features, target), _from(lanes, vote.neighbor * LANES), 1, LANES)
        on_anchor = vote.item == neighbors[np.uint32(vote.neighbor)].anchor_item
        after_anchor_of = on_anchor * (vote.neighbor + 1) - 1
    clear(case.features[MOST_CANDIDATES])
    clear(totals)
    for number in range(len(neighbors)):
        add_scaled(totals, _from(lanes, number * LANES), 1, LANES)
    for lane in range(LANES):
        case.session[SUPPORT + lane] = math.log(totals[lane] + _FEW_VOTES)
        totals[lane] = totals[lane + LATER] = totals[lane + EARLIER] = 1 / (totals[lane] + 1)
    for slot in range(case.count):
        votes = case.features[slot]
        for vote_at in range(len(totals)):
            votes[vote_at] = (votes[vote_at] + np.float32(_FEW_VOTES)) * totals[vote_at]


@inlined
def _from(values: Rows, begin: int) -> Rows:
    return view(np.int64(values.ctypes.data) + 4 * begin, FLOAT32, LANES)


@inlined
def _weigh_neighbors(
    index: Record, neighbors: Rows, traits: int, alike: Rows, rare: Rows, lanes: Rows
) -> None:
    best = 1e-300
    for neighbor in neighbors:
        best = max(best, neighbor.similarity)
    scale, rate = 1 / best, 1 / (3 * index.method.trending_scale)
    for number in range(len(neighbors)):
        neighbor, own = neighbors[number], _from(lanes, number * LANES)
        anchor = anchor_click(neighbor)
        age = index.clock.now - session_at(index, neighbor.place).start - anchor.offset
        differences, differing = traits ^ traits_of(index, anchor.context), 0
        for field in range(FIELDS):
            differing |= (trait(differences, field) != 0) << field
        # The floors keep float32 from going denormal, which is slow.
        similarity, on_current = max(neighbor.similarity * scale, 1e-12), neighbor.anchor == 0
        recent = on_current * decay(-min(max(age * rate, 0.0), 10.0))
        own[0], own[1], own[2], own[3] = similarity, on_current, recent**6, recent
        own[4], own[5] = (not on_current) * similarity, (neighbor.shared > 1) * similarity
        own[6], own[7] = alike[differing] * similarity, rare[differing] * similarity


@inlined
def _tabulate_likeness(index: Record, traits: int, alike: Rows, rare: Rows) -> None:
    """By the set of fields in which two visitors differ: their likeness, plain and by rarity."""
    alike[0], rare[0] = 1, 0
    for field in range(FIELDS):
        rarity = 0.0
        if trait(traits, field) > 0:
            site = profile_of(index.audiences, SITE)
            rarity = (site[0] + 1) / (site[trait(traits, field)] + 1)
        for others in range(1 << field):
            alike[others | 1 << field] = alike[others] * _PER_DIFFERENCE
            rare[others | 1 << field] = rare[others]
            rare[others] += rarity
    whole = rare[0] + 1e-9
    for differing in range(_TRAIT_SETS):
        rare[differing] /= whole
