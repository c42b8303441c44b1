"""The ranker's view of the neighbors: their votes, weighted in several ways at once."""

import math

import numpy as np

from nptas.index.buffers import FLOAT32, FLOAT64, INT32, at_least, rows
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.layout import BLOCK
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
from nptas.index.ranker.matrices import clear
from nptas.index.scoring import clicks_in
from nptas.index.vectors import load, repeat, store, where
from nptas.index.weights import decay

_FEW_VOTES = 0.05
_PER_DIFFERENCE = 0.25
_TRAIT_SETS = 1 << FIELDS
_NOWHERE = -(1 << 31)  # the anchor's own side
_COUNTING = np.arange(BLOCK, dtype=np.int32)


@kernel
def add_votes(index: Record, work: Record, neighbors: Rows, traits: int, case: Record) -> None:
    """For each lane, the share of the neighbors in which the item is next, later or earlier."""
    scratch = at_least(work.lanes, FLOAT32, 2 * _TRAIT_SETS + SCORE + LANES * len(neighbors))
    alike, rare = scratch[:_TRAIT_SETS], scratch[_TRAIT_SETS : 2 * _TRAIT_SETS]
    scales, lanes = scratch[2 * _TRAIT_SETS :], scratch[2 * _TRAIT_SETS + SCORE :]
    _tabulate_likeness(index, traits, alike, rare)
    _weigh_neighbors(index, work, neighbors, traits, alike, rare, lanes)
    owners, sides = _place_votes(work, neighbors)
    votes, slots, features = rows(work.votes, INT32), rows(work.slots, INT32), case.features
    for at in range(work.vote_count):
        slot = slots[np.uint32(votes[at])] - 1
        target = min(np.uint32(slot | sides[at] >> 31), np.uint32(MOST_CANDIDATES)) * FEATURES
        target += sides[at] & ~_NOWHERE
        store(features, target, load(features, target, LANES) + load(lanes, owners[at], LANES))
    clear(features[MOST_CANDIDATES])
    support = repeat(np.float32(0), LANES)
    for number in range(len(neighbors)):
        support = support + load(lanes, number * LANES, LANES)
    store(scales, 0, support)
    for lane in range(LANES):
        case.session[SUPPORT + lane] = math.log(scales[lane] + _FEW_VOTES)
        scales[lane] = scales[lane + LATER] = scales[lane + EARLIER] = 1 / (scales[lane] + 1)
    for begin in range(0, case.count * FEATURES, FEATURES):
        store(features, begin, (load(features, begin, SCORE) + _FEW_VOTES) * load(scales, 0, SCORE))


@inlined
def _place_votes(work: Record, neighbors: Rows) -> tuple[Rows, Rows]:
    """For each vote, where its neighbor's lanes begin, and on which side of the anchor it lies."""
    owners = at_least(work.owners, INT32, work.vote_count + BLOCK)
    sides = at_least(work.sides, INT32, work.vote_count + BLOCK + 1)
    votes, first = rows(work.votes, INT32), 0
    for number in range(len(neighbors)):
        length, anchor = neighbors[number].length, neighbors[number].anchor_position
        item, at = votes[np.uint64(first + anchor)], 0
        sides[np.uint64(first)] = EARLIER if anchor > 0 else _NOWHERE
        while True:
            # Each click settles the side of the one after it. Any click on the anchor has a next.
            following = load(_COUNTING, 0, BLOCK) + (at + 1)
            side = where(following > anchor, repeat(np.int32(LATER), BLOCK), EARLIER)
            side = where(following == anchor, repeat(np.int32(_NOWHERE), BLOCK), side)
            side = where(
                load(votes, first + at, BLOCK) == item, repeat(np.int32(NEXT), BLOCK), side
            )
            store(sides, first + at + 1, side)
            store(owners, first + at, repeat(np.int32(number * LANES), BLOCK))
            at += BLOCK
            if at >= length:
                break
        first += length
    return owners, sides


@inlined
def _weigh_neighbors(
    index: Record, work: Record, neighbors: Rows, traits: int, alike: Rows, rare: Rows, lanes: Rows
) -> None:
    best = 1e-300
    for neighbor in neighbors:
        best = max(best, neighbor.similarity)
    scale, rate = 1 / best, 1 / (3 * index.method.trending_scale)
    # In three passes, so that the arithmetic in the middle vectorises.
    count, now = len(neighbors), index.clock.now
    recents = at_least(work.nearness, FLOAT64, count)
    differing = at_least(work.keys, INT32, count)
    for number in range(count):
        neighbor = neighbors[number]
        anchor = clicks_in(neighbor)[np.uint32(neighbor.anchor_position)]
        recents[number] = session_at(index, neighbor.place).start + anchor.offset
        differing[number] = traits ^ traits_of(index, anchor.context)
    for number in range(count):
        fields = 0
        for field in range(FIELDS):
            fields |= (trait(differing[number], field) != 0) << field
        differing[number] = fields
        # The floors here and below keep float32 from going denormal, which is slow.
        recents[number] = decay(-min(max((now - recents[number]) * rate, 0.0), 10.0))
    for number in range(count):
        neighbor, own = neighbors[number], lanes[np.uint64(number * LANES) :]
        similarity = np.float32(max(neighbor.similarity * scale, 1e-12))
        on_current, fields = np.float32(neighbor.anchor == 0), np.uint32(differing[number])
        recent = on_current * np.float32(recents[number])
        cube = recent * recent * recent
        own[0], own[1], own[2], own[3] = similarity, on_current, cube * cube, recent
        own[4] = similarity - on_current * similarity
        own[5] = np.float32(neighbor.shared > 1) * similarity
        own[6], own[7] = alike[fields] * similarity, rare[fields] * similarity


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
