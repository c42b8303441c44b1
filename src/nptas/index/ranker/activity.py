"""Decayed counts of each item's clicks: by kind at several scales, and by the visitor's traits."""

import numpy as np

from nptas.index.buffers import INT32, at_least, row
from nptas.index.jit import Record, inlined, kernel
from nptas.index.ranker.layout import (
    ACTIVITY,
    COUNTER_SCALES,
    COUNTERS,
    ENTRIES,
    FIELDS,
    FOLLOW_ONS,
    PROFILE,
    PROFILE_SCALE,
    RETURNS,
    SCALES,
    TRAIT_BITS,
    TRAITS,
)
from nptas.index.weights import decay

# Item n has row n + 1 of the counters, and the whole site has row 0.
SITE = -1
RATES = 1.0 / np.array(COUNTER_SCALES)
_SCALE_COUNT = len(SCALES)


@inlined
def activity_of(index: Record, item: int) -> Record:
    return row(index.activity, ACTIVITY, item + 1)


@inlined
def profile_of(index: Record, item: int) -> Record:
    return row(index.profiles, PROFILE, item + 1)


@inlined
def traits_of(index: Record, context: int) -> int:
    """A query's context that the index has no code for comes as its packed traits, inverted."""
    if context < 0:
        return ~context
    return row(index.traits, INT32, context) if context < index.traits.size else 0


@inlined
def trait(traits: int, field: int) -> int:
    return (traits >> (field * TRAIT_BITS)) & (TRAITS - 1)


@kernel
def reserve_counters(index: Record) -> None:
    at_least(index.activity, ACTIVITY, index.items.size + 1)
    if index.method.has_traits:
        at_least(index.profiles, PROFILE, index.items.size + 1)


@kernel
def count_activity(
    index: Record, click: Record, time: float, position: int, repeats: int, sign: int
) -> None:
    """Count a click, or take it back with a sign of -1."""
    kind = FOLLOW_ONS if position > 0 else ENTRIES
    traits = traits_of(index, click.context)
    for item in (np.int64(click.item), SITE):
        activity = activity_of(index, item)
        counts = activity.counts
        # Either the counts age up to the click, or the click ages up to the counts.
        ahead = (time - activity.time) / index.method.trending_scale
        if ahead > 0 or activity.time == 0:
            activity.time = time
            for counter in range(COUNTERS):
                counts[counter] *= decay(-abs(ahead) * RATES[counter])
            if index.method.has_traits:
                _age_profile(profile_of(index, item), decay(-abs(ahead) / PROFILE_SCALE))
            ahead = 0.0
        for counter in range(kind, kind + _SCALE_COUNT):
            counts[counter] = max(0.0, counts[counter] + sign * decay(ahead * RATES[counter]))
        if repeats > 0:
            counts[RETURNS] = max(0.0, counts[RETURNS] + sign * decay(ahead * RATES[RETURNS]))
        if index.method.has_traits:
            _add_to_profile(profile_of(index, item), traits, sign * decay(ahead / PROFILE_SCALE))


@inlined
def _age_profile(profile: Record, factor: float) -> None:
    counts, single = profile.counts, np.float32(factor if factor > 1e-15 else 0.0)
    for at in range(TRAITS):
        # Denormal numbers are slow.
        counts[at] = counts[at] * single if counts[at] > np.float32(1e-15) else np.float32(0)


@inlined
def _add_to_profile(profile: Record, traits: int, amount: float) -> None:
    counts = profile.counts
    counts[0] = max(0.0, counts[0] + amount)
    for field in range(FIELDS):
        if trait(traits, field) > 0:
            counts[trait(traits, field)] = max(0.0, counts[trait(traits, field)] + amount)
