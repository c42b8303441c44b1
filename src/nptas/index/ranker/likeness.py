"""Features from profiles: who reads a candidate, and what they read just before it."""

import numpy as np

from nptas.index.buffers import FLOAT32, at_least
from nptas.index.jit import Record, Rows, inlined, kernel
from nptas.index.ranker.activity import SITE, activity_of, as_trait, profile_of, trait
from nptas.index.ranker.layout import (
    AUDIENCE,
    FIELDS,
    LEADS_HERE,
    MOST_CANDIDATES,
    PROFILE_SCALE,
    SCALES,
    SOURCES,
    TRAIL,
    TRAIT_BITS,
    TRAITS,
)
from nptas.index.vectors import load, total
from nptas.index.weights import decay

# Every profile is taken to have this many more readers, who are like the site's.
_FEW_READERS = np.float32(3)


@kernel
def add_likeness(index: Record, work: Record, events: Rows, traits: int, case: Record) -> None:
    scratch = at_least(work.lanes, FLOAT32, 2 * TRAITS + MOST_CANDIDATES)
    rarity, lift, fresh = scratch[:TRAITS], scratch[TRAITS : 2 * TRAITS], scratch[2 * TRAITS :]
    now = activity_of(index, SITE).time
    rate = 1 / (SCALES[PROFILE_SCALE] * index.method.trending_scale)
    for slot in range(case.count):
        fresh[slot] = min(abs(now - activity_of(index, case.items[slot]).time) * rate, 30.0)
    for slot in range(case.count):
        fresh[slot] = decay(-np.float64(fresh[slot]))
    current, trail = max(events[-1].item, SITE) if len(events) else SITE, 0
    for event in events[-TRAIL:]:
        trail = trail << TRAIT_BITS | as_trait(event.item)
    if index.method.has_traits:
        _tabulate(index.audiences, current, rarity, lift)
        _compare(index.audiences, traits, FIELDS, rarity, lift, fresh, case, AUDIENCE)
    _tabulate(index.sources, current, rarity, lift)
    _compare(index.sources, trail, TRAIL, rarity, lift, fresh, case, SOURCES)
    for slot in range(case.count):
        case.features[slot, LEADS_HERE] = lift[as_trait(case.items[slot])]


@kernel
def _tabulate(profiles: Record, current: int, rarity: Rows, lift: Rows) -> None:
    """How rare each trait is on the site, and how much commoner at the current item."""
    site, own = profile_of(profiles, SITE), profile_of(profiles, current)
    per_click, per_reader = np.float32(1) / (site[0] + 1), np.float32(1) / (own[0] + _FEW_READERS)
    for value in range(len(rarity)):
        usual = (site[value] + np.float32(0.1)) * per_click
        rarity[value] = np.float32(1) / usual
        lift[value] = (own[value] + _FEW_READERS * usual) * per_reader / (usual + np.float32(0.002))
    lift[0] = 0


@inlined
def _compare(
    profiles: Record,
    traits: int,
    fields: int,
    rarity: Rows,
    lift: Rows,
    fresh: Rows,
    case: Record,
    begin: int,
) -> None:
    """How far each candidate's readers share each trait, and resemble the current item's."""
    site, lifts = profile_of(profiles, SITE), load(lift, 0, TRAITS)
    typical = (site[0] + np.float32(1)) / (total(lifts * load(site, 0, TRAITS)) + np.float32(1))
    for slot in range(case.count):
        readers, features = profile_of(profiles, case.items[slot]), case.features[slot]
        per_reader = np.float32(1) / (fresh[slot] * readers[0] + _FEW_READERS)
        for field in range(fields):
            value = trait(traits, field)
            if value > 0:
                alike = fresh[slot] * readers[value] * rarity[value] + _FEW_READERS
                features[begin + field] = alike * per_reader
        alike = fresh[slot] * total(lifts * load(readers, 0, TRAITS)) * typical + _FEW_READERS
        features[begin + fields] = alike * per_reader
